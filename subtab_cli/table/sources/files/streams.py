"""Copying streams and compressed files to uncompressed scratch files, up to a size limit."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from subtab_cli.errors import InputError, LimitError
from subtab_cli.notes import working
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.storage import limits

_CHUNK = 1 << 20
#: A copy stops before it leaves less than this free on the disk.
_SPARE_DISK = 64 << 20
#: A stream that starts with more zero bytes, such as /dev/zero, is refused before it fills a disk.
_MAX_LEADING_ZEROS = 1024
#: The length of the longest magic bytes in `_OPENERS`.
_MAGIC_BYTES = 10


def spool(engine: Engine, stream: Any, name: str, packed: int | None = None) -> Path:
    """Copy a stream to a scratch file. `packed` is its compressed size, if it is being unpacked."""
    path, most = engine.scratch(), limits.most_bytes(packed)
    room = shutil.disk_usage(path.parent).free - _SPARE_DISK
    read = stream.read if packed else getattr(stream, "read1", stream.read)
    with path.open("wb") as out, working(f"reading {name}"):
        while chunk := read(_CHUNK):
            chunk = chunk.encode() if isinstance(chunk, str) else chunk
            if not out.tell() and len(chunk) > _MAX_LEADING_ZEROS and not chunk.strip(b"\0"):
                raise InputError(f"{name} is not a table: it starts with nothing but zero bytes")
            if out.tell() + len(chunk) > most:
                verb = "unpacks to" if packed else "holds"
                raise LimitError(f"{name} {verb} over {limits.size_text(most)}; {limits.RAISE_IT}")
            if out.tell() > room:
                raise LimitError(f"no room for a copy of {name}; point TMPDIR at a larger disk")
            out.write(chunk)
    return path


def _open_zstd(path: Path) -> Any:
    import pyarrow

    return pyarrow.input_stream(str(path), compression="zstd")


def _opener(module: str) -> Callable[[Path], Any]:
    return lambda path: import_module(module).open(path)


_OPENERS: dict[bytes | tuple[bytes, ...], Callable[[Path], Any]] = {
    b"\x1f\x8b": _opener("gzip"),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): _open_zstd,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): _opener("bz2"),
    b"\xfd7zXZ\0": _opener("lzma"),
}


def unpacked(engine: Engine, path: Path, name: str) -> Path:
    """The path of a file's decompressed content. Its magic bytes identify the compression."""
    with path.open("rb") as raw:
        head = raw.read(_MAGIC_BYTES)
    opener = next((own for magic, own in _OPENERS.items() if head.startswith(magic)), None)
    if opener is None:
        return path
    with unpacking(name), opener(path) as stream:
        return spool(engine, stream, name, packed=path.stat().st_size)


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Turn the errors of a damaged or encrypted file into one line."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    damage = (zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
    try:
        yield
    except EOFError as error:
        raise InputError(f"cannot unpack {name}: it is truncated") from error
    except (OSError, RuntimeError, *damage) as error:
        raise InputError(f"cannot unpack {name}: {error}") from error
