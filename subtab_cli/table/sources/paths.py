"""From what the user typed to plain local files that can be read more than once."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from subtab_cli import files
from subtab_cli.errors import InputError, UsageError, did_you_mean
from subtab_cli.notes import note
from subtab_cli.table.engine import Engine
from subtab_cli.table.sources.streams import spool, unpacked
from subtab_cli.table.sql import literals
from subtab_cli.words import listing

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+]+)://")
_PACKED = {".gz", ".zst", ".zstd", ".bz2", ".xz", ".zip"}
_TABLES = {
    *(".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".json", ".jsonl", ".ndjson"),
    *(".arrow", ".arrows", ".feather", ".ipc", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
}
# Their folders hold deleted rows too, and only a log says which.
_VERSIONED = {
    "_delta_log/*": "Delta Lake",
    ".hoodie/*": "Hudi",
    "metadata/*.metadata.json": "Iceberg",
}


@dataclass(frozen=True)
class File:
    """`name` is for messages. `partitions` are the KEY=VALUE folders on the way to the file.

    While a file has a `url`, its `path` cannot be opened. Only Parquet is read that way.
    """

    path: Path
    name: str
    partitions: dict[str, str | None] = field(default_factory=dict)
    url: str | None = None

    @property
    def location(self) -> Path | str:
        """What to give `file_list`."""
        return self.url or self.path

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(size)

    @property
    def suffix(self) -> str:
        return _suffix(Path(self.name))


def name_of(source: Any) -> str:
    if hasattr(source, "read"):
        return name if isinstance(name := getattr(source, "name", None), str) else "the stream"
    return "standard input" if source == "-" else without_secrets(os.fspath(source))


def without_secrets(text: str) -> str:
    """Text whose URLs show no user, password or query string.

    >>> without_secrets("cannot open 'https://me:pw@host/a.csv?token=1'")
    "cannot open 'https://host/a.csv'"
    """
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"""(?i)(https?://[^?\s]*)\?[^\s'"]*""", r"\1", text)


def locate(engine: Engine, sources: Sequence[Any]) -> list[File]:
    """The files that paths, globs, folders and streams hold. A stream is copied to scratch."""
    found = [file for source in sources for file in _locate(engine, source)]
    if len(sources) > 1 and all(str(file.path) == file.name for file in found):
        # The shell may have expanded the glob.
        root = os.path.commonpath([file.path.absolute().parent for file in found])
        found = [replace(f, partitions=partitions(f.path, root) | f.partitions) for f in found]
    return found


def at_hand(engine: Engine, file: File) -> File:
    """A located file, downloaded unless it can be scanned where it is, and unpacked."""
    if file.url:
        from subtab_cli.table.sources.remote import fetch

        file = fetch(engine, file)
    return file if file.url else replace(file, path=unpacked(engine, file.path, file.name))


def _locate(engine: Engine, source: Any) -> list[File]:
    name = name_of(source)
    if source == "-":
        files.protect(0)
        source = sys.stdin
    if hasattr(source, "read"):
        return [File(spool(engine, getattr(source, "buffer", source), name), name)]
    if (scheme := _URL.match(name)) and scheme[1] != "file":
        from subtab_cli.table.sources.remote import locate_remote

        return locate_remote(engine, source)
    return _locate_path(engine, unquote(name[scheme.end() :]) if scheme else name)


def _locate_path(engine: Engine, name: str) -> list[File]:
    path = Path(name if os.path.lexists(name) else os.path.expanduser(name))
    if name and path.is_dir():
        return _found(_in_folder(path), path)
    if path.is_file():
        return _found([path], path.parent)
    if name and path.exists():
        with path.open("rb") as stream:
            return [File(spool(engine, stream, name), name)]
    root = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
    matches = (
        [Path(match) for match in sorted(glob.glob(str(path), recursive=True))] if name else []
    )
    if not matches:
        near = map(str, path.parent.iterdir()) if path.parent.is_dir() and root == path else ()
        raise InputError(f"cannot read {name}: no such file{did_you_mean(name, near)}")
    within = (_in_folder(match) if match.is_dir() else [match] for match in matches)
    paths = dict.fromkeys(path for paths in within for path in paths if path.name != "_SUCCESS")
    return _found(paths, root)


def _found(paths: Iterable[Path], root: Path) -> list[File]:
    found = [File(path, str(path), partitions(path, root)) for path in paths]
    for file in found:
        files.protect(file.path)
    return found


def _in_folder(folder: Path) -> list[Path]:
    return tables_among(filter(Path.is_file, folder.rglob("*")), folder, str(folder))


def tables_among(paths: Iterable[Path], folder: Path, name: str) -> list[Path]:
    """Those of all the files in a folder that hold its rows, in order."""
    inside = {path: path.relative_to(folder) for path in sorted(paths)}
    for marker, kind in _VERSIONED.items():
        if any(relative.match(marker) for relative in inside.values()):
            raise InputError(f"{name} is a {kind} table, which subtab cannot read; export it")
    visible = [path for path, relative in inside.items() if not any(map(_hidden, relative.parts))]
    tables = [path for path in visible if _suffix(path) in _TABLES]
    # Hive and Spark may write parts with no suffix.
    tables = tables or [path for path in visible if _suffix(path) in ("", ".txt")]
    if not tables:
        raise InputError(f"{name} holds no tables")
    if others := sorted(path.name for path in set(visible) - set(tables)):
        note(f"skipped {listing(others, most=3)} in {name}")
    return tables


def _hidden(part: str) -> bool:
    return part.startswith((".", "_", "~$")) and "=" not in part


def _suffix(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in _PACKED else path).suffix.lower()


def partitions(path: Path, root: str | Path) -> dict[str, str | None]:
    folders = Path(os.path.relpath(path.parent, root)).parts
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    nothing = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
    return {key: None if value in nothing else value for key, value in pairs}


def file_list(places: Iterable[Path | str]) -> str:
    """Paths and URLs as a SQL list in which DuckDB expands no glob."""
    texts = (place if isinstance(place, str) else str(place.absolute()) for place in places)
    return f"[{literals(t if t.startswith('http') else glob.escape(t) for t in texts)}]"


def pick(wanted: str, names: Sequence[str], what: str, file: File) -> str:
    """The one of a file's sheets or tables that the user named, in any letter case."""
    if wanted in names:
        return wanted
    if found := [name for name in names if name.casefold() == wanted.casefold()]:
        return found[0]
    hint = did_you_mean(wanted, names) or f"; it holds {listing(names, most=8)}"
    raise UsageError(f'no {what} "{wanted}" in {file.name}{hint}')
