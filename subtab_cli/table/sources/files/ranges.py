"""Reading byte ranges of files, on disk or behind a URL."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from subtab_cli.errors import InputError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.storage.file import File

T = TypeVar("T")
R = TypeVar("R")

#: So many requests wait for a server at once, which hides most of their latency.
CONCURRENT_REQUESTS = 16


def map_reads(read: Callable[[T], R], things: Iterable[T], files: Sequence[File]) -> list[R]:
    """Call a function that reads from some files for each thing, at once if any is remote."""
    if not any(file.url for file in files):
        return list(map(read, things))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(CONCURRENT_REQUESTS) as pool:
        return list(pool.map(read, things))


def seekable_sizes(engine: Engine, files: Sequence[File]) -> list[int]:
    """Each file's size, or an empty list if a server does not answer requests for ranges."""
    sizes = map_reads(partial(_seekable_size, engine), files, files)
    return [] if None in sizes else [size or 0 for size in sizes]


def _seekable_size(engine: Engine, file: File) -> int | None:
    if not file.url:
        return file.path.stat().st_size
    from subtab_cli.table.sources.files.remote import seekable_size

    return seekable_size(engine, file)


def read_range(engine: Engine, file: File, start: int, stop: int) -> bytes:
    """The bytes from `start` up to `stop`, which must be within the file."""
    if file.url:
        from subtab_cli.table.sources.files.remote import fetch_range

        data = fetch_range(engine, file, start, stop) if start < stop else b""
    else:
        with file.path.open("rb") as stream:
            stream.seek(start)
            data = stream.read(stop - start)
    if len(data) != stop - start:
        raise InputError(f"{file.name} changed while it was read")
    return data
