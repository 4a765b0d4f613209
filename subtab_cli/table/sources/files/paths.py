"""Resolving paths, globs, URLs and streams to local files that can be read more than once."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from subtab_cli import files
from subtab_cli.errors import InputError, UsageError, did_you_mean
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.listing import Store, find, name_of, partitions
from subtab_cli.table.sources.files.streams import spool, unpacked
from subtab_cli.table.storage.file import File
from subtab_cli.words import listing

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]+)://")


def locate(engine: Engine, sources: Sequence[Any]) -> list[File]:
    """The files that paths, globs, folders and streams hold. A stream is copied to scratch."""
    found = []
    for protocol, run in groupby(sources, protocol_of):
        if protocol is None:
            found += [_copy_stream(engine, source) for source in run]
        elif protocol == "file":
            found += _locate_paths(list(map(local_path, run)))
        else:
            from subtab_cli.table.sources.files.remote import locate_remote

            found += locate_remote(engine, protocol, [url.partition("://")[2] for url in run])
    return found


def materialize(engine: Engine, file: File) -> File:
    """Download a file, unless it is Parquet that can be scanned remotely, and decompress it."""
    if file.url:
        from subtab_cli.table.sources.files.remote import fetch

        file = fetch(engine, file)
    return file if file.url else replace(file, path=unpacked(engine, file.path, file.name))


def protocol_of(source: Any) -> str | None:
    """`file` or the scheme of a URL. None for a stream, a pipe or a device."""
    if source == "-" or hasattr(source, "read"):
        return None
    if (scheme := _URL.match(os.fspath(source))) and scheme[1].lower() != "file":
        return scheme[1].lower()
    path = local_path(source)
    return None if path.exists() and not (path.is_file() or path.is_dir()) else "file"


def local_path(source: Any) -> Path:
    if not (name := os.fspath(source)):
        raise InputError("cannot read a file with no name: no such file")
    name = unquote(name[scheme.end() :]) if (scheme := _URL.match(name)) else name
    return Path(name if os.path.lexists(name) else os.path.expanduser(name))


def _copy_stream(engine: Engine, source: Any) -> File:
    name = name_of(source)
    if source == "-":
        files.protect(0)
        source = sys.stdin
    if hasattr(source, "read"):
        return File(spool(engine, getattr(source, "buffer", source), name), name)
    with local_path(source).open("rb") as stream:
        return File(spool(engine, stream, name), name)


def _locate_paths(paths: Sequence[Path]) -> list[File]:
    found = [File(path, str(path), partitions(path, root)) for root, path in find(Store(), paths)]
    for path in (*paths, *(file.path for file in found)):
        files.protect(path)
    return found


def pick(wanted: str, names: Sequence[str], what: str, source: str) -> str:
    """The one of a source's sheets or tables that the user named, in any letter case."""
    if wanted in names:
        return wanted
    if found := [name for name in names if name.casefold() == wanted.casefold()]:
        return found[0]
    hint = did_you_mean(wanted, names) or f"; it holds {listing(names, most=8)}"
    raise UsageError(f'no {what} "{wanted}" in {source}{hint}')
