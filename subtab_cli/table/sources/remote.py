"""Files behind a URL, through fsspec. Parquet is scanned where it is, and the rest is copied."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from subtab_cli.errors import InputError, SubtabError
from subtab_cli.table.engine import Engine
from subtab_cli.table.faults import first_line
from subtab_cli.table.sources.paths import File, name_of, partitions, tables_among, without_secrets
from subtab_cli.table.sources.streams import spool

_WEB = ("http", "https")


def locate_remote(engine: Engine, url: str) -> list[File]:
    """The files that a URL names. Except over HTTP, it may be a glob or a folder."""
    protocol, name = url.partition("://")[0].lower(), name_of(url)
    system = _system(engine, url)
    if protocol in _WEB:
        return [_file(url, {})]
    with _refusing(name):
        root, keys = _keys(system, url.partition("://")[2].rstrip("/"), name)
    return [_file(f"{protocol}://{key}", partitions(Path(key), root)) for key in keys]


def fetch(engine: Engine, file: File) -> File:
    """A copy of a file in scratch, unless it is Parquet that can be scanned where it is."""
    url = str(file.url)
    system = _system(engine, url)
    with _refusing(file.name):
        if _is_parquet_in_reach(system, url):
            return file
        streaming = {"block_size": 0} if url.lower().startswith("http") else {}
        with system.open(url, "rb", **streaming) as stream:
            return replace(file, path=spool(engine, stream, file.name), url=None)


def _system(engine: Engine, url: str) -> Any:
    protocol = url.partition("://")[0].lower()
    return engine.mount("http" if protocol in _WEB else protocol)


def _file(url: str, folders: dict[str, str | None]) -> File:
    return File(Path(name_of(url)), name_of(url), folders, url)


def _keys(system: Any, key: str, name: str) -> tuple[Path, list[str]]:
    """The keys that one names, and the folder below which their partitions start."""
    if system.isfile(key):
        return Path(key).parent, [key]
    root = Path(*takewhile(lambda part: not glob.has_magic(part), Path(key).parts))
    if glob.has_magic(key):
        found = system.glob(key, detail=True)
        keys = sorted(own for own, info in found.items() if info["type"] == "file")
        keys = [own for own in keys if not own.endswith("/_SUCCESS")]
    else:
        keys = [own for own in system.find(key) if not own.endswith("/")]
        keys = keys and [path.as_posix() for path in tables_among(map(Path, keys), root, name)]
    if not keys:
        raise FileNotFoundError(name)
    return root, keys


def _is_parquet_in_reach(system: Any, url: str) -> bool:
    """Whether a file is Parquet, on a server that gives any part of it on request."""
    with system.open(url, "rb", cache_type="none") as stream:
        try:
            stream.seek(-4, 2)
            return bool(stream.read(4) == b"PAR1")
        except (ValueError, TypeError):  # no ranges, or no known length
            return False


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    """Each file system has errors of its own, and no base class is common to them."""
    try:
        yield
    except SubtabError:
        raise
    except Exception as error:
        raise InputError(f"cannot read {name}: {_reason(error)}") from None


def _reason(error: Exception) -> str:
    # fsspec calls every failed HTTP request a missing file, and keeps the real cause behind it.
    cause = error.__cause__ if isinstance(error, FileNotFoundError) else error
    if status := getattr(cause, "status", None):
        return f"HTTP {status} {getattr(cause, 'message', '')}".strip()
    if not isinstance(cause, Exception) or (cause is not error and hasattr(cause, "response")):
        return "no such file"
    return without_secrets(first_line(cause))
