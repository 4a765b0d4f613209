"""Parquet files, which are scanned in place."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.casting.widening import FLOATS, widened
from subtab_cli.table.sources.columnar.pandas_index import with_index
from subtab_cli.table.sources.columnar.parquet_metadata import ParquetMetadata, read_metadata
from subtab_cli.table.sources.columnar.parquet_spread import plan_spread
from subtab_cli.table.sources.files.joining import (
    first_of_each,
    joined_names,
    name_of_files,
    report_renamed,
)
from subtab_cli.table.sql import literals
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.parquet import RowSelection, scan_parquet
from subtab_cli.table.table import Table

_Run = Sequence[tuple[File, ParquetMetadata]]


def read_parquet(
    engine: Engine, files: Sequence[File], name: str, need: Need = Need.ALL_ROWS, seed: int = 0
) -> list[Table]:
    """The files with their partition columns, as one table for each run that can share a scan."""
    if need >= Need.SPREAD:
        # Parsing the footers again for each query would take longer than reading the rows.
        engine.run("SET parquet_metadata_cache = true")
    every, spread = read_metadata(engine, files), None
    if need >= Need.SPREAD and not any(metadata.needs_arrow for metadata in every):
        spread = plan_spread(engine, files, max(len(metadata.fields) for metadata in every), seed)
    tables: list[Table] = []

    def name_of(run: _Run) -> str:
        return name if len(run) == len(files) else name_of_files([file for file, _ in run])

    def read(run: _Run) -> Table:
        same_schema = len({metadata.fields for _, metadata in run}) == 1
        rows = spread.selection([file for file, _ in run], same_schema) if spread else None
        return _read_run(engine, run, name_of(run), rows)

    for (needs_arrow, _), alike in groupby(zip(files, every, strict=True), _way_to_read):
        run = list(alike)
        if needs_arrow:
            from subtab_cli.table.sources.columnar.arrow import read_through_arrow

            tables += read_through_arrow(engine, [file for file, _ in run], name_of(run))
        elif _scans_as_one(engine, run):
            tables.append(read(run))
        else:
            runs = [list(same) for _, same in groupby(run, lambda each: each[1].fields)]
            tables += map(read, runs)
    return tables


def _way_to_read(described: tuple[File, ParquetMetadata]) -> tuple[bool, object]:
    file, metadata = described
    return metadata.needs_arrow, metadata.index.run_key(file)


def _read_run(engine: Engine, run: _Run, name: str, rows: RowSelection | None) -> Table:
    files = [file for file, _ in run]
    hidden = {field for _, metadata in run for field in metadata.index.hidden}
    headers = first_of_each(((own.fields, tuple(file.partitions)), file) for file, own in run)
    joined_names(
        [
            (file.name, [*(own for own, _ in fields if own not in hidden), *keys])
            for (fields, keys), file in headers.items()
        ]
    )
    table, first = scan_parquet(engine, files, name, rows), run[0][1]
    report_renamed([own for own, _ in first.fields], table.names, files[0].name)
    if isinstance(engine, DistributedEngine) and rows is None:
        table = engine.split(table, files)
    return with_index(table, first.index.levels, hidden)


def _scans_as_one(engine: Engine, run: _Run) -> bool:
    """Whether DuckDB can combine the files' types in one scan without changing a value."""
    types = defaultdict(list)
    for fields in dict.fromkeys(metadata.fields for _, metadata in run):
        for own, type_ in fields:
            types[own.lower()].append(type_)
    wanted = {own: widened(found) for own, found in types.items() if len(set(found)) > 1}
    if not wanted:
        return True
    files = [file for file, _ in run]
    # This mix is common, since pandas writes integers as doubles if one of them is missing.
    numbers = [own for own in wanted if {*types[own]} - {'"NULL"'} == {"BIGINT", "DOUBLE"}]
    if numbers and _fit_doubles(engine, files, numbers):
        wanted |= dict.fromkeys(numbers, "DOUBLE")
    if None in wanted.values():
        return False
    scanned = {c.name.lower(): c.type for c in scan_parquet(engine, files, files[0].name).columns}
    return wanted.items() <= scanned.items()


def _fit_doubles(engine: Engine, files: Sequence[File], names: Sequence[str]) -> bool:
    """Whether the row groups' statistics show that all the columns' integers fit in doubles."""
    low, high = FLOATS["DOUBLE"]
    small = " AND ".join(
        f"try_cast(stats_{end}_value AS BIGINT) BETWEEN {low} AND {high}" for end in ("min", "max")
    )
    return not engine.run(
        f"SELECT 1 FROM parquet_metadata({file_list(file.location for file in files)}) "
        f"WHERE type = 'INT64' AND lower(path_in_schema) IN ({literals(names)}) "
        f"AND ({small}) IS NOT true LIMIT 1"
    )
