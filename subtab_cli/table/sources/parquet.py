"""Parquet files, which are scanned in place."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from subtab_cli.table.column import Column
from subtab_cli.table.engine import Engine
from subtab_cli.table.formats import FORMATS
from subtab_cli.table.sources.footers import Footer, read_footers
from subtab_cli.table.sources.joining import joined_names, report_renamed
from subtab_cli.table.sources.limits import check_width
from subtab_cli.table.sources.pandas_index import with_index
from subtab_cli.table.sources.paths import File, file_list
from subtab_cli.table.sources.widening import FLOATS, widened
from subtab_cli.table.sql import ROW, literals, unique_names
from subtab_cli.table.table import Table

_Run = Sequence[tuple[File, Footer]]


def read_parquet(engine: Engine, files: Sequence[File], name: str) -> list[Table]:
    """A user's files, with the columns that their folders add, in as few tables as is safe."""
    tables = []
    described = zip(files, read_footers(engine, files), strict=True)
    for (needs_arrow, _), alike in groupby(described, _way_to_read):
        run = list(alike)
        if needs_arrow:
            from subtab_cli.table.sources.arrow import read_through_arrow

            tables += read_through_arrow(engine, [file for file, _ in run], name)
        elif _scans_as_one(engine, run):
            tables.append(_read_run(engine, run, name))
        else:
            runs = groupby(run, lambda each: each[1].fields)
            tables += [_read_run(engine, list(same), name) for _, same in runs]
    return tables


def _way_to_read(described: tuple[File, Footer]) -> tuple[bool, object]:
    file, footer = described
    return footer.needs_arrow, footer.index.run_key(file)


def _read_run(engine: Engine, run: _Run, name: str) -> Table:
    files = [file for file, _ in run]
    hidden = {field for _, footer in run for field in footer.index.hidden}
    headers = dict.fromkeys((footer.fields, tuple(file.partitions)) for file, footer in run)
    joined_names(
        [[*(own for own, _ in fields if own not in hidden), *keys] for fields, keys in headers]
    )
    table, first = scan_parquet(engine, files, name), run[0][1]
    report_renamed([own for own, _ in first.fields], table.names)
    return with_index(engine.split(table, files), first.index.levels, hidden)


def _scans_as_one(engine: Engine, run: _Run) -> bool:
    """Whether one scan of all the files is sure to change no value."""
    types = defaultdict(list)
    for fields in dict.fromkeys(footer.fields for _, footer in run):
        for own, type_ in fields:
            types[own.lower()].append(type_)
    wanted = {own: widened(found) for own, found in types.items() if len(set(found)) > 1}
    if not wanted:
        return True
    files = [file for file, _ in run]
    # pandas turns integers into doubles in the files where one is missing, and most are small.
    numbers = [own for own in wanted if {*types[own]} - {'"NULL"'} == {"BIGINT", "DOUBLE"}]
    if numbers and _fit_doubles(engine, files, numbers):
        wanted |= dict.fromkeys(numbers, "DOUBLE")
    if None in wanted.values():
        return False
    scanned = {c.name.lower(): c.type for c in scan_parquet(engine, files, files[0].name).columns}
    return wanted.items() <= scanned.items()


def _fit_doubles(engine: Engine, files: Sequence[File], names: Sequence[str]) -> bool:
    """Whether the statistics prove that doubles hold all the integers of some columns."""
    low, high = FLOATS["DOUBLE"]
    small = " AND ".join(
        f"try_cast(stats_{end}_value AS BIGINT) BETWEEN {low} AND {high}" for end in ("min", "max")
    )
    return not engine.run(
        f"SELECT 1 FROM parquet_metadata({file_list(file.location for file in files)}) "
        f"WHERE type = 'INT64' AND lower(path_in_schema) IN ({literals(names)}) "
        f"AND ({small}) IS NOT true LIMIT 1"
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
