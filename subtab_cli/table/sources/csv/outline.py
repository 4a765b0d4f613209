"""The layout of a large delimited file, from its first and last bytes alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

from subtab_cli.options.reading import Reading
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.csv.boundaries import Body, UnclearError
from subtab_cli.table.sources.csv.dialect import Layout
from subtab_cli.table.sources.csv.layout import find_layout
from subtab_cli.table.sources.csv.lines import Dialect
from subtab_cli.table.sources.drawn.read import is_drawn
from subtab_cli.table.sources.files.encoding import as_utf8
from subtab_cli.table.sources.files.kinds import format_of
from subtab_cli.table.storage.file import File

#: These are twice the bytes that `find_layout` looks at, at each end of a file.
_HEAD_BYTES, _TAIL_BYTES = 1 << 19, 1 << 14
#: The records that start within this many bytes show how long a row is.
_MEASURED_BYTES = 1 << 16


@dataclass(frozen=True)
class Outline:
    """A `layout` with the offsets of the file as it is encoded, and its first `records`.

    `header` is set if a single line precedes the rows and none follows them.
    """

    layout: Layout
    header: bytes
    records: list[bytes]

    def resized(self, size: int) -> "Outline":
        """The outline of another file that starts with the same `header`."""
        return replace(self, layout=replace(self.layout, end=size))


def read_outline(
    engine: Engine, file: File, size: int, read: Callable[[int, int], bytes], reading: Reading
) -> Outline:
    """Raises `UnclearError` unless the file is text that can be parsed from its middle."""
    head, tail = read(0, min(size, _HEAD_BYTES)), b""
    if size > _HEAD_BYTES:
        tail = read(max(_HEAD_BYTES, size - _TAIL_BYTES), size)
    if size > _HEAD_BYTES + _TAIL_BYTES:
        head, tail = head[: head.rfind(b"\n") + 1], tail.partition(b"\n")[2]
    ends = excerpt_file(engine, file, head + tail)
    # Compressed files and UTF-16 have NUL bytes.
    if not head or 0 in head or not _keeps_ascii(reading) or format_of(ends) != "delimited":
        raise UnclearError
    decoded = as_utf8(engine, ends, reading.get("encoding"))
    if is_drawn(decoded, reading):
        raise UnclearError
    layout = find_layout(decoded, reading)
    if layout.dialect != Dialect(layout.dialect.delimiter):  # the proofs hold for plain CSV only
        raise UnclearError
    # Decoding moves the offsets, but keeps the lines.
    text, lines = decoded.path.read_bytes(), (head + tail).splitlines(keepends=True)
    above = lines[: text.count(b"\n", 0, layout.start)]
    below = list(islice(reversed(lines), len(text[layout.end :].splitlines())))
    start, end = sum(map(len, above)), size - sum(map(len, below))
    if start > len(head) or b"\n" not in head or size - end > _TAIL_BYTES:
        raise UnclearError
    body = Body(read, start, end, layout.dialect.delimiter)
    return Outline(
        replace(layout, start=start, end=end),
        above[0] if len(above) == 1 and not below else b"",
        body.records(start, start, start + _MEASURED_BYTES),
    )


def excerpt_file(engine: Engine, file: File, data: bytes) -> File:
    """Some bytes of a file, in scratch. Its name tells that the lines in notes are its own."""
    path = engine.scratch()
    path.write_bytes(data)
    return File(path, f"the sample of {file.name}", file.partitions)


def _keeps_ascii(reading: Reading) -> bool:
    """Whether the given encoding, if any, has quotes and line ends where ASCII has them."""
    try:
        return bytes(range(128)).decode(reading.get("encoding") or "ascii") == "".join(
            map(chr, range(128))
        )
    except (LookupError, UnicodeError):  # reading the whole file reports it
        return False
