"""Parquet files as a table that is scanned in place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import FORMATS
from subtab_cli.table.sql import ROW, literals, unique_names
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.limits import check_width
from subtab_cli.table.table import Table


def scan_parquet(engine: Engine, files: Sequence[File], name: str) -> Table:
    listed = file_list(file.location for file in files)
    # Most writers leave NaN out of min/max statistics. Without `can_have_nan`, DuckDB would skip
    # row groups whose NaNs match a filter.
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
    """SQL for the Hive partition columns, which come from KEY=VALUE folders.

    Each gets the first standard type that parses all its values, or stays text.
    """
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
