"""Reading URLs through fsspec. Parquet is scanned remotely, and other formats are fetched."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from subtab_cli.errors import InputError, SubtabError
from subtab_cli.table.engine.errors import first_line
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.listing import Store, find, name_of, partitions
from subtab_cli.table.sources.files.streams import spool
from subtab_cli.table.storage.file import File

_WEB = ("http", "https")


class _Bucket(Store):
    """A remote file system, whose listings are cached to save requests."""

    def __init__(self, system: Any, protocol: str, keys: Sequence[str]) -> None:
        self._system, self._protocol = system, protocol
        # Path would drop the empty name from a key such as `a//b.csv`.
        self._typed = {Path(key): key.rstrip("/") for key in keys}
        self._buckets = {Path(key).parts[:1] for key in keys}
        self._listed: dict[Path, dict[str, bool]] = {}
        self._preloaded: set[Path] = set()

    def url(self, path: Path) -> str:
        return f"{self._protocol}://{self._typed.get(path, path.as_posix())}"

    def is_file(self, path: Path) -> bool:
        try:
            return bool(self._system.info(self.url(path))["type"] == "file")
        except OSError as error:
            # S3 may deny access to a key that does not exist, such as the text of a glob.
            if isinstance(error, FileNotFoundError) or glob.has_magic(str(path)):
                return False
            raise

    def is_folder(self, path: Path) -> bool:
        if path.parts[:1] not in self._buckets:  # a table's log is never in another bucket
            return False
        if path.parent in self._listed:
            return self._listed[path.parent].get(path.name, False)
        return bool(path.name and self._system.isdir(path.as_posix()))

    def is_link(self, path: Path) -> bool:
        return False

    def children(self, folder: Path) -> dict[str, bool]:
        if folder not in self._listed:
            entries = self._system.ls(folder.as_posix(), detail=True)
            self._listed[folder] = {
                Path(own["name"]).name: own["type"] == "directory"
                for own in entries
                if Path(own["name"]) != folder  # a folder may be stored as an empty object
            }
        return self._listed[folder]

    def preload(self, folder: Path) -> None:
        if not self._preloaded.isdisjoint((folder, *folder.parents)):
            return
        self._preloaded.add(folder)
        self._listed.setdefault(folder, {})
        for key in self._system.find(folder.as_posix()):
            path, is_folder = Path(key), key.endswith("/")
            if is_folder:
                self._listed.setdefault(path, {})
            while path != folder and path.name:
                siblings = self._listed.setdefault(path.parent, {})
                siblings[path.name] = is_folder or siblings.get(path.name, False)
                path, is_folder = path.parent, True

    def resolve(self, path: Path) -> Path:
        return path

    def name(self, path: Path) -> str:
        return name_of(self.url(path))


def locate_remote(engine: Engine, protocol: str, keys: Sequence[str]) -> list[File]:
    """The files that URLs name. Except over HTTP, each may be a glob or a folder."""
    with opened_bucket(engine, protocol, keys) as bucket:
        if protocol in _WEB:
            return [_file(f"{protocol}://{key}", {}) for key in keys]
        found = find(bucket, list(map(Path, keys)))
    return [_file(bucket.url(path), partitions(path, root)) for root, path in found]


@contextmanager
def opened_bucket(engine: Engine, protocol: str, keys: Sequence[str]) -> Iterator[_Bucket]:
    """The file system of some URLs. Any failure within the block is an `InputError`."""
    name = name_of(f"{protocol}://{keys[0]}") if len(keys) == 1 else f"the {protocol} files"
    with _as_input_error(name):
        system = _system(engine, protocol)
    with _as_input_error(name, system):
        yield _Bucket(system, protocol, keys)


def fetch(engine: Engine, file: File) -> File:
    """A copy of a file in scratch, unless it is Parquet that can be scanned where it is."""
    url, system = str(file.url), _system_of(engine, file)
    from subtab_cli.table.engine.filesystems import retrying_download

    with _as_input_error(file.name, system):
        if _size_and_end(system, url)[1] == b"PAR1":
            return file
        return replace(file, path=retrying_download(_download)(engine, system, file), url=None)


def seekable_size(engine: Engine, file: File) -> int | None:
    """The size of a file whose ranges can be fetched, or None for any other."""
    system = _system_of(engine, file)
    with _as_input_error(file.name, system):
        return _size_and_end(system, str(file.url))[0]


def fetch_range(engine: Engine, file: File, start: int, stop: int) -> bytes:
    system = _system_of(engine, file)
    with _as_input_error(file.name, system):
        return bytes(system.cat_file(file.url, start=start, end=stop))


def _download(engine: Engine, system: Any, file: File) -> Path:
    streaming = {"block_size": 0} if str(file.url).partition("://")[0] in _WEB else {}
    size = system.size(file.url)
    with system.open(file.url, "rb", cache_type="readahead", **streaming) as stream:
        path = spool(engine, stream, file.name)
    if path.stat().st_size < (size or 0):
        path.unlink()
        raise EOFError
    return path


def _system(engine: Engine, protocol: str) -> Any:
    return engine.mount("http" if protocol in _WEB else protocol)


def _system_of(engine: Engine, file: File) -> Any:
    return _system(engine, str(file.url).partition("://")[0])


def _file(url: str, folders: dict[str, str | None]) -> File:
    return File(Path(name_of(url)), name_of(url), folders, url)


def _size_and_end(system: Any, url: str) -> tuple[int | None, bytes]:
    """A file's size and its last four bytes, if its server supports range requests."""
    with system.open(url, "rb") as stream:
        try:
            stream.seek(max(stream.size - 4, 0))
            return stream.size, stream.read(4)
        except (ValueError, TypeError):  # no ranges, or no known length
            return None, b""


@contextmanager
def _as_input_error(name: str, system: Any = None) -> Iterator[None]:
    """Turn any exception into an `InputError`, since fsspec's errors have no common base class."""
    try:
        yield
    except SubtabError:
        raise
    except Exception as error:
        keyless = isinstance(error, PermissionError) and getattr(system, "anon", False)
        hint = "; it is not public, and no credentials were found" if keyless else ""
        raise InputError(f"cannot read {name}: {_reason(error)}{hint}") from None


def _reason(error: Exception) -> str:
    from subtab_cli.table.engine.filesystems import TRUNCATIONS

    # fsspec raises FileNotFoundError for every failed HTTP request, with the real error as cause.
    cause = error.__cause__ if isinstance(error, FileNotFoundError) else error
    if isinstance(cause, TRUNCATIONS):
        return "the download was cut short"
    if isinstance(cause, TimeoutError):
        return "the server does not answer"
    if status := getattr(cause, "status", None):
        return f"HTTP {status} {getattr(cause, 'message', '')}".strip()
    if not isinstance(cause, Exception) or (cause is not error and hasattr(cause, "response")):
        return "no such file"
    return first_line(cause)
