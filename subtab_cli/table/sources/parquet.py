"""Parquet files, which are scanned in place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from subtab_cli.table.column import Column
from subtab_cli.table.engine import Engine
from subtab_cli.table.formats import FORMATS
from subtab_cli.table.sources.joining import clash
from subtab_cli.table.sources.limits import check_width
from subtab_cli.table.sources.paths import File, file_list
from subtab_cli.table.sql import ROW, literals, unique_names
from subtab_cli.table.table import Table

_LONGEST_DECIMAL = 38


def read_parquet(engine: Engine, files: Sequence[File], name: str) -> Table:
    """A user's files, with the columns that their folders add."""
    table = scan_parquet(engine, files, name)
    schema = f"parquet_schema({file_list(file.location for file in files)})"
    long = f"FROM {schema} WHERE precision > {_LONGEST_DECIMAL}"
    if "DOUBLE" in str([c.type for c in table.columns]) and engine.run(
        f"SELECT name {long} LIMIT 1"
    ):
        # DuckDB would round these decimals to doubles.
        from subtab_cli.table.sources.arrow import read_through_arrow

        return read_through_arrow(engine, files, name)
    return engine.split(table, files)


def types_clash(engine: Engine, files: Sequence[File]) -> bool:
    """Whether one scan of all the files might change values of a column that they type apart."""
    if len(files) == 1:
        return False
    listed = file_list(file.location for file in files)
    found = engine.run(
        f"SELECT lower(name), list(DISTINCT duckdb_type) FROM parquet_schema({listed}) "
        """WHERE duckdb_type <> '"NULL"' GROUP BY ALL"""
    )
    clashing = {name: set(types) for name, types in found if clash(types)}
    if not clashing or any(types - {"INTEGER", "BIGINT", "DOUBLE"} for types in clashing.values()):
        return bool(clashing)
    # pandas turns integers into doubles in the files where one is missing, and most are small.
    small = " AND ".join(
        f"try_cast(stats_{end}_value AS BIGINT) BETWEEN {-(2**53)} AND {2**53}"
        for end in ("min", "max")
    )
    return bool(
        engine.run(
            f"SELECT 1 FROM parquet_metadata({listed}) WHERE type = 'INT64' "
            f"AND lower(path_in_schema) IN ({literals(clashing)}) AND ({small}) IS NOT true LIMIT 1"
        )
    )


def scan_parquet(engine: Engine, files: Sequence[File], name: str) -> Table:
    listed = file_list(file.location for file in files)
    # Most writers leave NaN out of their statistics, by which DuckDB would then skip such rows.
    fixed = "hive_partitioning = false, can_have_nan = true"
    scan = f"read_parquet({listed}, union_by_name = {len(files) > 1}, {fixed})"
    described = engine.describe(f"FROM {scan}")
    check_width(len(described), name)
    names = unique_names(given for given, _ in described)
    types = ("VARCHAR" if type_ == '"NULL"' else type_ for _, type_ in described)
    cells = {
        Column(own, type_): f"c{at}" if type_ == described[at][1] else f"c{at}::{type_}"
        for at, (own, type_) in enumerate(zip(names, types, strict=True))
    }
    # The scan's columns are renamed so that none hides DuckDB's own `file_row_number`.
    aliases = ", ".join(f"c{at}" for at in range(len(cells)))
    cells |= _partition_cells(engine, files, names)
    sizes = file_rows(engine, files)
    start = _by_file(literals(accumulate(sizes[:-1], initial=1))) if len(files) > 1 else "1"
    selected = ", ".join(f"{sql} AS {column.sql}" for column, sql in cells.items())
    source = f"SELECT file_row_number + {start} AS {ROW}, {selected} FROM {scan} AS f({aliases})"
    return Table(engine, name, source, sum(sizes), len(cells), tuple(cells))


def file_rows(engine: Engine, files: Sequence[File]) -> list[int]:
    listed = file_list(file.location for file in files)
    return [n for (n,) in engine.run(f"SELECT num_rows FROM parquet_file_metadata({listed})")]


def _by_file(values: str) -> str:
    return f"[{values}][file_index::BIGINT + 1]"


def _partition_cells(engine: Engine, files: Sequence[File], own: list[str]) -> dict[Column, str]:
    """The columns that folders add, each in the first usual format to fit all its values."""
    taken, cells = set(map(str.lower, own)), {}
    for key in dict.fromkeys(key for file in files for key in file.partitions):
        if key.lower() in taken:
            continue
        taken.add(key.lower())
        values = [file.partitions.get(key) for file in files]
        present = set(filter(None, values))
        column, typed = (
            Column(unique_names([key])[0], "VARCHAR"),
            f"[{literals(values)}]::VARCHAR[]",
        )
        for format_ in FORMATS:
            if format_.usual and format_.exact and present and all(map(format_.resembles, present)):
                parsed = f"list_transform({typed}, lambda v: {format_.value('v')})"
                if engine.run(f"SELECT list_count({parsed}) = list_count({typed})")[0][0]:
                    column, typed = replace(column, type=format_.type), parsed
                    break
        cells[column] = f"({typed})[file_index::BIGINT + 1]"
    return cells
