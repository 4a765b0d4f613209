"""Detecting a file's format, and refusing the options that do not apply to it."""

import re
from collections.abc import Sequence

from subtab_cli.errors import InputError, UsageError
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sources.files.archives import TAR
from subtab_cli.table.storage.file import File
from subtab_cli.words import listing

#: Enough to get past white space before the first token of JSON.
_HEAD_BYTES = 4096
SQLITE = b"SQLite format 3\0"
_MAGIC = {
    "parquet": re.compile(rb"PAR1[\x00-\x1f]"),
    "arrow": re.compile(rb"ARROW1\0|\xff\xff\xff\xff"),
    "workbook": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "database": re.compile(SQLITE + rb"|.{8}DUCK.{4}\0\0", re.DOTALL),
}
_UNSUPPORTED = {
    b"%PDF-": "a PDF document",
    b"Obj\x01": "an Avro file",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
    b"version https://git-lfs": "a Git LFS pointer",
}
_JSON = re.compile(rb'(```\w*)?\s*(\{\s*("[^"]*"\s*:|\})|\[\s*(\{\s*["}]|\[|\]\s*$))')
_BINARY_SUFFIXES = (".parquet", ".pq", ".xlsx", ".arrow", ".feather", ".duckdb", ".sqlite")
#: A line that is an array of plain values, and the start of another.
_JSON_ROWS = re.compile(rb'\[\s*("[^"\n]*"|-?[\d.]+|null|true|false)\s*,.*\]\s*\n\s*\[')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
#: The options that only some formats have.
_OWN_OPTIONS = {
    "sheet": ("workbook",),
    "table": ("database", "workbook", "json"),
    "delimiter": ("delimited",),
    "encoding": ("delimited", "json"),
    "no_header": ("delimited", "workbook", "json"),
    "skip": ("delimited", "workbook"),
}


def is_empty(file: File) -> bool:
    return not (file.url or file.path.stat().st_size)


def is_database(file: File) -> bool:
    return bool(_MAGIC["database"].match(file.head(_HEAD_BYTES)))


def with_content(files: Sequence[File], empty: Sequence[bool], name: str) -> list[File]:
    """The files that are not `empty`. Raises if all are."""
    if all(empty):
        raise InputError(f"{name} is empty")
    if skipped := [file.name for file, skip in zip(files, empty, strict=True) if skip]:
        message = f"skipped {listing(skipped, most=3)}, with no bytes"
        report_event(EventKind.EMPTY_FILES, len(skipped), message)
    return [file for file, skip in zip(files, empty, strict=True) if not skip]


def has_other_suffix(file: File) -> bool:
    """Whether a file's suffix alone rules out delimited text."""
    return file.suffix in _BINARY_SUFFIXES + _JSON_SUFFIXES


def format_of(file: File) -> str:
    """A file's format, from its magic bytes, since a pipe has no suffix and one may be wrong."""
    if file.url:
        return "parquet"
    head = file.head(_HEAD_BYTES)
    for kind, magic in _MAGIC.items():
        if magic.match(head):
            return kind
    # Without its byte-order mark and NULs, the start of UTF-16 reads as ASCII does.
    text = head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"").lstrip()
    for magic_bytes, what in _UNSUPPORTED.items():
        if head.startswith(magic_bytes) or text.lower().startswith(magic_bytes):
            raise InputError(f"{file.name} is {what}, which subtab cannot read as a table")
    if TAR.match(head):
        return "archive"
    if file.suffix in _BINARY_SUFFIXES:
        raise InputError(f"cannot read {file.name}: it does not start as a {file.suffix} file does")
    is_json = file.suffix in _JSON_SUFFIXES or _JSON.match(text) or _JSON_ROWS.match(text)
    return "json" if is_json else "delimited"


def refuse_foreign_options(reading: Reading, kinds: set[str], name: str) -> None:
    for keyword, own in _OWN_OPTIONS.items():
        given = reading.get(keyword)
        if given is not None and given is not False and kinds.isdisjoint(own):
            raise UsageError(f"{option(keyword)} does not apply to the format of {name}")
