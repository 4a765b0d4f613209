"""Files behind a URL, through fsspec. Parquet is scanned where it is, and the rest is copied."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from subtab_cli.errors import InputError, SubtabError
from subtab_cli.table.engine import Engine, first_line
from subtab_cli.table.sources.paths import File, name_of, partitions, tables_among, without_secrets
from subtab_cli.table.sources.streams import spool


def locate_remote(engine: Engine, url: str) -> list[File]:
    """The files that a URL names. Except over HTTP, it may be a glob or a folder."""
    protocol, name = url.partition("://")[0].lower(), name_of(url)
    web = protocol in ("http", "https")
    system = engine.mount("http" if web else protocol)
    with _refusing(name):
        if web:
            return [_fetch(engine, system, url, name, {})]
        root, keys = _keys(system, url.partition("://")[2].rstrip("/"), name)
        urls = (f"{protocol}://{key}" for key in keys)
        return [
            _fetch(engine, system, own, name_of(own), partitions(Path(key), root))
            for key, own in zip(keys, urls, strict=True)
        ]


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


def _fetch(
    engine: Engine, system: Any, url: str, name: str, folders: dict[str, str | None]
) -> File:
    if _is_parquet_in_reach(system, url):
        return File(Path(name), name, folders, url)
    streaming = {"block_size": 0} if url.lower().startswith("http") else {}
    with system.open(url, "rb", **streaming) as stream:
        return File(spool(engine, stream, name), name, folders)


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
