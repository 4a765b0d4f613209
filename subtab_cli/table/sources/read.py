"""Choosing the reader for each file or frame. Readers are imported lazily, for a quick start."""

import os
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from typing import TYPE_CHECKING, Any

from subtab_cli.errors import UsageError
from subtab_cli.options.declare import only
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.opened import Opened
from subtab_cli.table.sampling import spread
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.columnar.parquet import read_parquet
from subtab_cli.table.sources.columnar.parquet_spread import with_source_numbers
from subtab_cli.table.sources.databases.connecting import (
    is_server_or_table,
    open_database,
    open_file,
)
from subtab_cli.table.sources.files.archives import without_archives
from subtab_cli.table.sources.files.joining import name_of_files
from subtab_cli.table.sources.files.kinds import (
    format_of,
    has_other_suffix,
    is_empty,
    refuse_foreign_options,
    with_content,
)
from subtab_cli.table.sources.files.listing import name_of
from subtab_cli.table.sources.files.paths import locate, materialize
from subtab_cli.table.sources.files.ranges import seekable_sizes
from subtab_cli.table.sources.lakes.finding import find_lake
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import check_width
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.table.sources.databases.database import Database


def source_name(data: Data) -> str:
    """What messages call a source."""
    if data is None:
        return "the query's input"
    if isinstance(data, Opened):
        return data.table.name
    if _is_frame(data):
        return f"the {type(data).__name__}"
    names = list(map(name_of, _sources(data)))
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def database_of(engine: Engine, data: Data) -> "Database | None":
    """The database that `data` names, if that is all it names. The caller closes it."""
    sources = [] if data is None or _is_frame(data) else _sources(data)
    if sources[1:] and any(map(is_server_or_table, sources)):
        raise UsageError(f"a database must be the only source, not {source_name(data)}")
    return open_database(engine, sources[0]) if len(sources) == 1 else None


def read_source(engine: Engine, data: Data, reading: Reading, need: Need = Need.ALL_ROWS) -> Table:
    """Read all of `data` as one table. With a lesser `need`, it may hold only a sample."""
    name = source_name(data)
    if _is_frame(data):
        from subtab_cli.table.sources.columnar.arrow import read_frame

        refuse_foreign_options(reading, set(), name)
        return _join([read_frame(engine, data, name)], name, reading)
    sources = _sources(data)
    if len(sources) == 1 and (lake := find_lake(engine, sources[0])):
        from subtab_cli.table.sources.lakes.read import read_lake

        refuse_foreign_options(reading, set(), name)
        need = Need.ALL_ROWS if changes_types(reading) else need
        return with_types(read_lake(engine, lake, need, reading.get("seed", 0)), reading)
    files = locate(engine, sources)
    if need >= Need.ESTIMATE and (table := _read_large_text(engine, files, name, reading)):
        return table
    if isinstance(engine, DistributedEngine) and (
        table := engine.read_text(files, name, reading, need >= Need.SAMPLE)
    ):
        return table
    files = [materialize(engine, file) for file in files]
    files, reading = without_archives(engine, files, reading)
    files = with_content(files, list(map(is_empty, files)), name)
    runs = [(kind, list(run)) for kind, run in groupby(files, format_of)]
    refuse_foreign_options(reading, {kind for kind, _ in runs}, name)
    if runs[1:]:  # tables of different formats can be joined only whole
        need, reading = Need.ALL_ROWS, only(Reading, reading)
    tables = [
        _read(engine, kind, run, name_of_files(run) if runs[1:] else name, reading, need)
        for kind, run in runs
    ]
    table = _join(tables, name, {"as_written": reading.get("as_written", ())})
    check_width(table.width, name)
    return table


def _read_large_text(
    engine: Engine, files: list[File], name: str, reading: Reading
) -> Table | None:
    """A sample from parts of large delimited files. A stream has been read whole already."""
    if any(has_other_suffix(file) or engine.is_scratch(file.path) for file in files):
        return None
    if sum(sizes := seekable_sizes(engine, files)) <= spread.LARGE_BYTES:
        return None
    from subtab_cli.table.sources.csv.spread import read_spread

    return read_spread(engine, files, sizes, name, reading)


def _read(
    engine: Engine, kind: str, files: list[File], name: str, reading: Reading, need: Need
) -> Table:
    if kind == "parquet":
        tables = read_parquet(engine, files, name, need, reading.get("seed", 0))
        table = _join(tables, name, reading)
        lost_numbers = tables[0].sample_only and not table.sample_only
        return with_source_numbers(table, tables) if lost_numbers else table
    if kind == "arrow":
        from subtab_cli.table.sources.columnar.arrow import read_arrow

        return _join(read_arrow(engine, files, name), name, reading)
    if kind == "database":
        tables = [_read_database(engine, file, reading.get("table")) for file in files]
        return _join(tables, name, reading)
    if kind == "json":
        from subtab_cli.table.sources.json.read import read_json

        return read_json(engine, files, name, reading)
    from subtab_cli.table.sources.csv.read import read_delimited

    if kind == "workbook":
        from subtab_cli.table.sources.workbook.read import sheet_as_csv

        files = [sheet_as_csv(engine, file, reading) for file in files]
        reading = {**reading, "delimiter": ",", "encoding": None}
    sample_only = need >= Need.SAMPLE
    return read_delimited(engine, files, name, reading, sample_only, tags=kind == "workbook")


def _read_database(engine: Engine, file: File, wanted: str | None) -> Table:
    """A whole table of a database that is piped in, or is one of several files."""
    from subtab_cli.table.sources.databases.database import Pushdown

    with closing(open_file(engine, file)) as database:
        return database.read(database.choose(wanted), Pushdown())


def changes_types(reading: Reading) -> bool:
    return any(map(reading.get, ("types", "null", "date_format", "decimal")))


def with_types(table: Table, reading: Reading) -> Table:
    """A typed table, with the options that change types applied."""
    return _join([table], table.name, reading)


def _join(tables: Sequence[Table], name: str, reading: Reading) -> Table:
    """Concatenate typed tables, and apply the options that change types."""
    if len(tables) == 1 and not changes_types(reading):
        return tables[0]
    from subtab_cli.table.sources.casting.union import union

    return union(tables, name, reading)


def _is_frame(data: Data) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect")


def _sources(data: Data) -> list[Any]:
    sources = list(data) if isinstance(data, list | tuple) else [data]
    for source in sources or [data]:
        if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
            raise UsageError(
                f"cannot read a {type(source).__name__}; give a path, a stream or a data frame"
            )
    return sources
