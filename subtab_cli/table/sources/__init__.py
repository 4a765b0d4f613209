"""Reading files, streams and frames as tables. Each format's reader loads when it is needed."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.table.engine import Engine
from subtab_cli.table.formats import FORMATS
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.sources.joining import clash, joined_names
from subtab_cli.table.sources.limits import check_width
from subtab_cli.table.sources.parquet import read_parquet, types_clash
from subtab_cli.table.sources.paths import File, locate, name_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing

_MAGIC = {
    "parquet": re.compile(rb"PAR1[\x00-\x1f]"),
    "arrow": re.compile(rb"ARROW1\0|\xff\xff\xff\xff"),
    "workbook": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "database": re.compile(rb".{8}DUCK.{4}\0\0", re.DOTALL),
}
_UNREAD = {
    b"SQLite format 3\0": "a SQLite database",
    b"%PDF-": "a PDF document",
    b"Obj\x01": "an Avro file",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
    b"version https://git-lfs": "a Git LFS pointer",
}
_JSON = re.compile(rb'(```\w*)?\s*(\{\s*("[^"]*"\s*:|\})|\[\s*(\{\s*["}]|\[|\]\s*$))')
#: The options that only some formats have.
_OWN_OPTIONS = {
    "sheet": ("workbook",),
    "table": ("database",),
    "delimiter": ("delimited",),
    "encoding": ("delimited", "json"),
    "no_header": ("delimited", "workbook"),
    "skip": ("delimited", "workbook"),
}


def source_name(data: Data) -> str:
    """What messages call a source."""
    if data is None:
        return "the query's input"
    if _is_frame(data):
        return f"the {type(data).__name__}"
    names = list(map(name_of, _sources(data)))
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def read_source(engine: Engine, data: Data, reading: Reading, *, glance: bool) -> Table:
    """One table of all that `data` names. With `glance`, it may hold only the sample's rows."""
    name = source_name(data)
    if _is_frame(data):
        from subtab_cli.table.sources.arrow import read_frame

        _refuse_foreign_options(reading, set(), name)
        return _retyped(read_frame(engine, data, name), reading)
    files = _with_content(locate(engine, _sources(data)), name)
    runs = [(kind, list(run)) for kind, run in groupby(files, _format_of)]
    _refuse_foreign_options(reading, {kind for kind, _ in runs}, name)
    glance = glance and len(runs) == 1
    table = _join([_read(engine, kind, run, name, reading, glance) for kind, run in runs], name)
    check_width(table.width, name)
    return table


def _read(
    engine: Engine, kind: str, files: list[File], name: str, reading: Reading, glance: bool
) -> Table:
    if kind == "parquet":
        runs = [[file] for file in files] if types_clash(engine, files) else [files]
        return _retyped(_join([read_parquet(engine, run, name) for run in runs], name), reading)
    if kind == "arrow":
        from subtab_cli.table.sources.arrow import read_arrow

        return _retyped(read_arrow(engine, files, name), reading)
    if kind == "database":
        from subtab_cli.table.sources.database import read_database

        tables = [read_database(engine, file, reading.get("table")) for file in files]
        return _retyped(_join(tables, name), reading)
    if kind == "json":
        from subtab_cli.table.sources.documents import read_json

        return read_json(engine, files, name, reading)
    from subtab_cli.table.sources.delimited import read_delimited

    if kind == "workbook":
        from subtab_cli.table.sources.workbook import sheet_as_csv

        files = [sheet_as_csv(engine, file, reading.get("sheet")) for file in files]
        reading = {**reading, "delimiter": ",", "encoding": None}
    return read_delimited(engine, files, name, reading, glance)


def _join(tables: Sequence[Table], name: str) -> Table:
    """The rows of several tables, in order. A column whose types clash is typed as text is."""
    if len(tables) == 1:
        return tables[0]
    from subtab_cli.table.staging import stage
    from subtab_cli.table.storing import retype

    names = joined_names([table.names for table in tables])
    types = defaultdict(list)
    for column in (column for table in tables for column in table.columns):
        types[column.name.lower()].append(column.type)
    mixed = {key for key, own in types.items() if clash(own)}

    def select(table: Table) -> str:
        cells = (
            f"{c.text} AS {c.sql}" if c.name.lower() in mixed else c.sql for c in table.columns
        )
        return f"(SELECT {', '.join(cells)} FROM ({table.sql}))"

    joined = stage(tables[0].engine, " UNION ALL BY NAME ".join(map(select, tables)), name)
    return retype(joined, {}, {own: FORMATS for own in names if own.lower() in mixed})


def _retyped(table: Table, reading: Reading) -> Table:
    """A table that came with types, after the options that change them."""
    if not any(map(reading.get, ("types", "null", "date_format", "decimal"))):
        return table
    from subtab_cli.table.storing import retype

    return retype(table, reading, {})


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


def _with_content(files: list[File], name: str) -> list[File]:
    filled = [file for file in files if file.url or file.path.stat().st_size]
    empty = [file.name for file in files if not (file.url or file.path.stat().st_size)]
    if len(empty) == len(files):
        raise InputError(f"{name} is empty")
    if empty:
        note(f"skipped {listing(empty, most=3)}, with no bytes")
    return filled


def _format_of(file: File) -> str:
    """A file's format, by its first bytes, since a pipe has no suffix and a suffix may lie."""
    if file.url:
        return "parquet"
    head = file.head(4096)
    for kind, magic in _MAGIC.items():
        if magic.match(head):
            return kind
    # Without its byte-order mark and NULs, the start of UTF-16 reads as ASCII does.
    text = head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"").lstrip()
    for magic_bytes, what in _UNREAD.items():
        if head.startswith(magic_bytes) or text.lower().startswith(magic_bytes):
            raise InputError(f"{file.name} is {what}, which subtab cannot read as a table")
    if file.suffix in (".parquet", ".pq", ".xlsx", ".arrow", ".feather", ".duckdb"):
        raise InputError(f"cannot read {file.name}: it does not start as a {file.suffix} file does")
    named = file.suffix in (".json", ".jsonl", ".ndjson")
    return "json" if named or _JSON.match(text) else "delimited"


def _refuse_foreign_options(reading: Reading, kinds: set[str], name: str) -> None:
    for option, own in _OWN_OPTIONS.items():
        given = reading.get(option)
        if given is not None and given is not False and kinds.isdisjoint(own):
            raise UsageError(f"--{option.replace('_', '-')} does not apply to the format of {name}")
