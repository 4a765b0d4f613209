"""Parquet files as a table that is scanned in place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import FORMATS
from subtab_cli.table.sql import ROW, literals, unique_names
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.limits import check_width
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class RowSelection:
    """Some rows of some files, as pairs of a file's position and SQL on `file_row_number`."""

    conditions: Sequence[tuple[int, str]]
    #: Whether the files have one schema, which saves asking each for its own.
    same_schema: bool


@dataclass(frozen=True)
class Footer:
    """The sizes that the end of a Parquet file gives."""

    rows: int
    groups: int
    bytes: int

    @property
    def group_rows(self) -> float:
        return self.rows / max(self.groups, 1)


def scan_parquet(
    engine: Engine, files: Sequence[File], name: str, selection: RowSelection | None = None
) -> Table:
    """The files' table. With a `selection`, it holds only those rows, with their true numbers."""
    scan = _scan(files)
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
    sizes = [footer.rows for footer in read_footers(engine, files)]
    start = _by_file(literals(accumulate(sizes[:-1], initial=1))) if len(files) > 1 else "1"
    selected = ", ".join(f"{sql} AS {column.sql}" for column, sql in cells.items())
    if selection is not None:
        scan = _selected(engine, files, selection, described)
    source = f"SELECT file_row_number + {start} AS {ROW}, {selected} FROM {scan} AS f({aliases})"
    table = Table(engine, name, source, sum(sizes), len(cells), tuple(cells))
    return table if selection is None else replace(table, sample_only=True, partly_read=True)


def read_footers(engine: Engine, files: Sequence[File]) -> list[Footer]:
    listed = file_list(file.location for file in files)
    query = f"SELECT num_rows, num_row_groups, file_size_bytes FROM parquet_file_metadata({listed})"
    return [Footer(*sizes) for sizes in engine.run(query)]


def _scan(files: Sequence[File]) -> str:
    listed = file_list(file.location for file in files)
    # Most writers leave NaN out of min/max statistics. Without `can_have_nan`, DuckDB would skip
    # row groups whose NaNs match a filter.
    fixed = "hive_partitioning = false, can_have_nan = true"
    return f"read_parquet({listed}, union_by_name = {len(files) > 1}, {fixed})"


def _selected(
    engine: Engine,
    files: Sequence[File],
    selection: RowSelection,
    described: Sequence[tuple[str, str]],
) -> str:
    """A relation like the files' scan, whose columns are `described`, with only some rows.

    DuckDB skips row groups only for a plain range of row numbers, so each has a scan of its own.
    """
    branches = []
    for at, condition in selection.conditions or [(0, "false")]:
        scan = _scan([files[at]])
        own = described if selection.same_schema else engine.describe(f"FROM {scan}")
        aliases = {given.lower(): f"c{place}" for place, (given, _) in enumerate(own)}
        cells = (f"{aliases.get(given.lower(), 'NULL')}::{type_}" for given, type_ in described)
        branches.append(
            f"SELECT {'*' if own == described else ', '.join(cells)}, file_row_number, "
            f"{at} AS file_index FROM {scan} AS f({', '.join(aliases.values())}) WHERE {condition}"
        )
    return f"({' UNION ALL '.join(branches)})"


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
