"""Reading a source a second time, with each cell as it is spelled there."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from io import FileIO
from typing import Any, cast

from subtab_cli import notes
from subtab_cli.errors import InputError
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.scans.nesting import flattened, with_fields
from subtab_cli.table.sources.databases.connecting import is_server_or_table
from subtab_cli.table.sources.files.paths import locate
from subtab_cli.table.sources.read import read_source
from subtab_cli.table.table import Table

#: The options that say where the cells are, and not what they mean.
_LAYOUT = ("sheet", "table", "delimiter", "encoding", "no_header", "skip")


class _StreamCopy(FileIO):
    """A stream's bytes, in a file that can be read again."""


@contextmanager
def rereadable(data: Data) -> Iterator[Data]:
    """The same data, with a copy in place of each stream or pipe."""
    if not any(map(_is_stream, sources := _listed(data))):
        yield data
        return
    with closing(Engine()) as engine, ExitStack() as stack:

        def copy(source: Any) -> _StreamCopy:
            (file,) = locate(engine, [source])
            opened = stack.enter_context(_StreamCopy(file.path))
            opened.name = file.name
            return opened

        yield [copy(source) if _is_stream(source) else source for source in sources]


def as_written(table: Table, data: Data, reading: Reading) -> Table | None:
    """All rows of the `rereadable` data that gave a table, in its columns, but as typed there.

    None for a frame, a query or a database, whose cells have no spelling.
    """
    is_database = any(map(is_server_or_table, _listed(data)))
    if reading.get("sql") or not _listed(data) or is_database:
        return None
    for source in _listed(data):
        if isinstance(source, _StreamCopy):
            source.seek(0)
    layout = cast(Reading, {key: value for key, value in reading.items() if key in _LAYOUT})
    with _without_notes():
        again = flattened(read_source(table.engine, data, layout | {"as_written": table.names}))
    if again.source_rows != table.source_rows:
        raise InputError(f"{table.name} changed while it was read")
    again = with_fields(again, table.names)
    return again.select([again.position(name) for name in table.names])


def is_on_disk(data: Data) -> bool:
    """Whether the data is in this machine's files, so that reading it twice costs only time."""
    sources = _listed(data)
    return bool(sources) and not any(_is_stream(each) or "://" in str(each) for each in sources)


def _listed(data: Data) -> list[Any]:
    """The paths and streams, of which a frame has none."""
    if isinstance(data, list | tuple):
        return list(data)
    return [data] if isinstance(data, str | os.PathLike) or _is_stream(data) else []


def _is_stream(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return callable(getattr(source, "read", None))
    stored = os.path.isfile(source) or os.path.isdir(source)
    return source == "-" or (os.path.exists(source) and not stored)


@contextmanager
def _without_notes() -> Iterator[None]:
    """Drop the notes of this thread, which the first reading has given already."""
    thread = threading.get_ident()

    def of_others(record: logging.LogRecord) -> bool:
        return record.thread != thread

    notes.log.addFilter(of_others)
    try:
        yield
    finally:
        notes.log.removeFilter(of_others)
