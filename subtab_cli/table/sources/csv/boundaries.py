"""Finding the records in the middle of a delimited file, without reading from its start.

A line end is the end of a record unless it is inside quotes. An even run of quotes never changes
that. An odd run after an ordinary character either closes a cell or is plain text, so what follows
it is outside quotes in both cases. A line end therefore provably ends a record if the last odd run
before it is of that kind, or if there is none within the longest cell that can be.

A line also starts a record if its first odd run is followed by an ordinary character. That run
cannot close a cell, so the reader never takes the line for the rest of one.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from subtab_cli.table.storage.limits import LONGEST_ROW

_ODD_RUN = re.compile(rb'"(?<!"")(?:"")*+(?!")')
#: A search starts with few bytes, since what it looks for is mostly near, and then takes more.
#: The largest step still fits a processor's cache.
_FIRST_STEP, _LARGEST_STEP, _GROWTH = 1 << 12, 1 << 20, 4
#: The search for a boundary gives up after so many lines whose quotes could open or close a cell.
_MOST_AMBIGUOUS_LINES = 20


class UnclearError(Exception):
    """Where the records are cannot be told from the bytes nearby."""


def has_odd_run(data: bytes) -> bool:
    return _ODD_RUN.search(data) is not None


@dataclass(frozen=True)
class Body:
    """The rows of a file, from a record that starts at byte `start` up to byte `end`."""

    read: Callable[[int, int], bytes]
    start: int
    end: int
    delimiter: str

    def boundary(self, position: int, reach: int) -> tuple[int, bool]:
        """The start of a record at or before `position`, and whether that is proved.

        If it is not, there is no odd run of quotes within `reach` bytes before it. It is then
        right unless a quoted cell is longer than that.
        """
        quote = None
        for _ in range(_MOST_AMBIGUOUS_LINES):
            line = self._line_start(position)
            if quote is not None and self._opens_cell(line, quote):
                return line, True
            if (quote := self._last_odd_run(line, reach)) is None:
                return line, line - reach <= self.start
            before = self.read(quote - 1, quote) if quote > self.start else b"\n"
            if self._is_ordinary(before):
                return line, True
            position = quote
        raise UnclearError

    def records(self, boundary: int, start: int, stop: int) -> list[bytes]:
        """The records that start from byte `start` and before `stop`, parsed from a `boundary`."""
        found, position = [], boundary
        lines = self._lines(boundary, stop)
        while position < stop and (record := next(lines, b"")):
            if b'"' in record:
                record = self._quoted_record(record, lines)
            if position >= start:
                found.append(record)
            position += len(record)
        return found

    def _is_ordinary(self, character: bytes) -> bool:
        return character not in (self.delimiter.encode(), b"\r", b"\n", b"")

    def _opens_cell(self, line: int, quote: int) -> bool:
        """Whether text follows the first odd run of a line, which has such a run at `quote`."""
        data = self.read(line, min(quote + _FIRST_STEP, self.end))
        run = _ODD_RUN.search(data)
        return run is not None and self._is_ordinary(data[run.end() : run.end() + 1])

    def _quoted_record(self, first: bytes, rest: Iterator[bytes]) -> bytes:
        taken = []

        def feed() -> Iterator[str]:
            for line in chain([first], rest):
                taken.append(line)
                yield line.decode("latin-1")

        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        try:
            next(csv.reader(feed(), delimiter=self.delimiter, strict=True))
        except csv.Error as error:
            raise UnclearError from error
        return b"".join(taken)

    def _lines(self, position: int, stop: int) -> Iterator[bytes]:
        """The lines from `position` on. Those up to `stop` are surely needed."""
        rest, step = b"", _FIRST_STEP
        while position < self.end:
            until = min(max(position, stop) + step, self.end)
            # The last line waits, since it may be cut, even between CR and LF.
            *lines, rest = (rest + self.read(position, until)).splitlines(keepends=True)
            yield from lines
            if len(rest) > LONGEST_ROW:
                raise UnclearError
            position, step = until, min(step * _GROWTH, _LARGEST_STEP)
        yield rest

    def _line_start(self, position: int) -> int:
        for start, data in self._backwards(position, LONGEST_ROW):
            if (at := data.rfind(b"\n")) >= 0:
                return start + at + 1
        if position - LONGEST_ROW > self.start:
            raise UnclearError
        return self.start

    def _last_odd_run(self, line: int, reach: int) -> int | None:
        """Where the last odd run of quotes before a line starts, if there is one within reach."""
        carried = b""
        for start, data in self._backwards(line, reach):
            if not carried and b'"' not in data:
                continue
            # The run at the start of these bytes may go on before them.
            data += carried
            whole = data.lstrip(b'"') if start > self.start else data
            carried = data[: len(data) - len(whole)]
            if run := _ODD_RUN.search(whole[::-1]):
                return start + len(data) - run.end()
        return None

    def _backwards(self, position: int, reach: int) -> Iterator[tuple[int, bytes]]:
        """The bytes within `reach` before a position, in pieces, each with its start."""
        first, step = max(self.start, position - reach), _FIRST_STEP
        while position > first:
            start = max(first, position - step)
            yield start, self.read(start, position)
            position, step = start, min(step * _GROWTH, _LARGEST_STEP)
