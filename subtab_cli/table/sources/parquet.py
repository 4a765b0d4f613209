"""Parquet files, which are scanned in place."""

from itertools import accumulate
from pathlib import Path

from subtab_cli.table.column import Column
from subtab_cli.table.engine import Engine
from subtab_cli.table.sources.paths import file_list
from subtab_cli.table.sql import ROW, literals, unique_names
from subtab_cli.table.table import Table


def read_parquet(engine: Engine, paths: list[Path], name: str) -> Table:
    listed = file_list(paths)
    scan = f"read_parquet({listed}, union_by_name = {len(paths) > 1}, hive_partitioning = false)"
    described = engine.describe(f"FROM {scan}")
    names = unique_names(given for given, _ in described)
    columns = tuple(Column(own, type_) for own, (_, type_) in zip(names, described, strict=True))
    sizes = [
        size for (size,) in engine.run(f"SELECT num_rows FROM parquet_file_metadata({listed})")
    ]
    starts = literals(accumulate(sizes[:-1], initial=1))
    start = f"[{starts}][file_index::BIGINT + 1]" if len(paths) > 1 else "1"
    # The scan's columns are renamed so that none hides DuckDB's own `file_row_number`.
    aliases = ", ".join(f"c{at}" for at in range(len(columns)))
    cells = ", ".join(f"c{at} AS {column.sql}" for at, column in enumerate(columns))
    source = f"SELECT file_row_number + {start} AS {ROW}, {cells} FROM {scan} AS f({aliases})"
    return Table(engine, name, source, sum(sizes), len(columns), columns)
