"""The records in evenly spread byte ranges of large delimited files.

Every record that starts in a range is taken, so long and short rows have the same chance. Where
quotes are near, they prove where a range's records start. Elsewhere a proof takes a long search.
It is made for every range if there is a sign of long quoted cells, and else only on request.
"""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import ceil
from statistics import fmean
from threading import Lock

from subtab_cli.notes import note
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.spread import LARGE_BYTES, Span, spread_spans
from subtab_cli.table.sources.csv.boundaries import Body, UnclearError, has_odd_run
from subtab_cli.table.sources.csv.dialect import Layout
from subtab_cli.table.sources.csv.outline import Outline, read_outline
from subtab_cli.table.sources.files.ranges import map_reads, read_range
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import LONGEST_ROW
from subtab_cli.table.table import sample_size

#: The number of ranges. With fewer, the shares in a file that is sorted in runs would be noisy.
RANGES = 500
#: Opening a file costs some milliseconds, so past this many files there are only so many ranges.
_MOST_FILES = 150
#: Of the files that no range falls in, so many with a first line of their own are opened too.
_MOST_OTHER_HEADERS = 20
#: The ranges hold a little more than the sample, since the length of a row is only a guess.
_SURPLUS = 1.1
#: Long rows make the sample smaller, once it has this many bytes.
_MOST_SAMPLE_BYTES = 24 << 20
#: If a larger share of the ranges is unclear, the others would not be a fair sample.
_MOST_UNCLEAR = 0.05
#: How far the first search for a quote goes. It is made for every range, so it is short.
NEAR = 1 << 14
#: How far a proof searches behind a URL, so that a dozen of them stay within `LARGE_BYTES`.
_REMOTE_REACH = 16_000_000
#: The bytes on each side of a range that come with it, and mostly hold the ends of its lines.
_MARGIN = 1 << 13


@dataclass(frozen=True)
class ParsedSpan:
    """The records that start in a span, as parsed from a `boundary` that may be `proved`."""

    span: Span
    boundary: int
    proved: bool
    records: list[bytes]


class RangeReader:
    """Reads ranges of files of these `sizes`. `outlines` has those of the files that it opened."""

    def __init__(
        self, engine: Engine, files: Sequence[File], sizes: Sequence[int], reading: Reading
    ) -> None:
        self._engine, self._files, self._sizes, self._reading = engine, files, sizes, reading
        self._reach = _REMOTE_REACH if any(file.url for file in files) else LONGEST_ROW
        self._bytes_read, self._lock = 0, Lock()
        self.outlines: dict[int, Outline] = {}

    def ranges(self) -> list[ParsedSpan]:
        """The ranges in order. Raises `UnclearError` if they would not be a sample to trust."""
        spans = self._spans()
        self._open(span.file for span in spans)
        others, unchecked = self._with_other_columns()
        spans = sorted([*spans, *others])
        found = map_reads(partial(self._range, reach=NEAR), spans, self._files)
        heads = (outline.records for outline in self.outlines.values())
        records = chain(*heads, *(each.records for each in found if each))
        if any(len(record) > NEAR and record.count(b"\n") > 1 for record in records):
            found = map_reads(self._proved, found, self._files)
        if found.count(None) > _MOST_UNCLEAR * len(found) or self._bytes_read > LARGE_BYTES:
            raise UnclearError
        if unchecked:
            note(
                f"{unchecked:,} of {len(self._files):,} files may have other columns; "
                f"{option('exact')} reads them too"
            )
        return [each for each in found if each]

    def prove(self, ranges: Iterable[ParsedSpan]) -> bool:
        """Whether all the records of some ranges are surely rows of their files."""
        open_ = sorted({(each.span.file, each.boundary) for each in ranges if not each.proved})

        def holds(at: int) -> bool:
            file, boundary = open_[at]
            layout, read = (
                self.outlines[file].layout,
                partial(read_range, self._engine, self._files[file]),
            )
            # The boundary before this one is checked too, so the search may stop there.
            start = open_[at - 1][1] if at and open_[at - 1][0] == file else layout.start
            body = Body(read, start, layout.end, layout.dialect.delimiter)
            return body.boundary(boundary, self._reach)[0] == boundary

        try:
            return all(map_reads(holds, range(len(open_)), self._files))
        except UnclearError:
            return False

    def _spans(self) -> list[Span]:
        """Spans that together hold about a sample, going by the first rows of the largest file."""
        largest = self._sizes.index(max(self._sizes))
        self._open([largest])
        outline = self.outlines[largest]
        row_bytes = fmean(map(len, outline.records or [b"\n"]))
        total = min(sample_size(outline.layout.width) * row_bytes * _SURPLUS, _MOST_SAMPLE_BYTES)
        count = RANGES if len(self._files) <= _MOST_FILES else _MOST_FILES
        return spread_spans(self._sizes, count, ceil(total / count), self._reading.get("seed", 0))

    def _with_other_columns(self) -> tuple[list[Span], int]:
        """The first row of each file that adds a column, and how many files were not checked.

        The last files come first, since a column that was added lately is only in those.
        """
        rest = [at for at, size in enumerate(self._sizes) if size and at not in self.outlines][::-1]
        checked = rest[:_MOST_FILES] if any(file.url for file in self._files) else rest
        known = {outline.header.rstrip(b"\r\n") for outline in self.outlines.values()}
        length = 2 * max(map(len, known)) + _MARGIN

        def first_line(file: int) -> bytes:
            start = read_range(self._engine, self._files[file], 0, min(length, self._sizes[file]))
            return start.lstrip(b"\r\n").partition(b"\n")[0].rstrip(b"\r")

        by_line = defaultdict(list)
        for file, line in zip(checked, map_reads(first_line, checked, self._files), strict=True):
            if line and line not in known:
                by_line[line].append(file)
        names = {name for outline in self.outlines.values() for name in outline.layout.names}
        spans = []
        for line, (file, *_) in list(by_line.items())[:_MOST_OTHER_HEADERS]:
            with suppress(UnclearError):
                self._open([file])
                layout = self.outlines[file].layout
                if not names.issuperset(layout.names):
                    names.update(layout.names)
                    spans.append(Span(file, layout.start, layout.start + 1))
                del by_line[line]
        return spans, len(rest) - len(checked) + sum(map(len, by_line.values()))

    def _open(self, files: Iterable[int]) -> None:
        """Find the outlines of some files. Most have the same header as the one opened first."""
        new = [file for file in dict.fromkeys(files) if file not in self.outlines]
        usual = next(iter(self.outlines.values()), None)

        def start_of(file: int) -> bytes:
            return self._read(file, 0, min(len(usual.header) if usual else 0, self._sizes[file]))

        for file, start in zip(new, map_reads(start_of, new, self._files), strict=True):
            size, read = self._sizes[file], partial(self._read, file)
            self.outlines[file] = (
                usual.resized(size)
                if usual and start and start == usual.header
                else read_outline(self._engine, self._files[file], size, read, self._reading)
            )

    def _proved(self, found: ParsedSpan | None) -> ParsedSpan | None:
        return found if found is None or found.proved else self._range(found.span, self._reach)

    def _range(self, span: Span, reach: int) -> ParsedSpan | None:
        """None if the quotes around a span leave its records unclear."""
        layout = self.outlines[span.file].layout
        start, stop = max(span.start, layout.start), min(span.stop, layout.end)
        if start >= stop:
            return ParsedSpan(span, start, True, [])
        first = max(layout.start, start - NEAR - _MARGIN)
        try:
            block = self._read(span.file, first, min(stop + _MARGIN, layout.end))

            def read(low: int, high: int) -> bytes:
                held = first <= low and high <= first + len(block)
                return (
                    block[low - first : high - first] if held else self._read(span.file, low, high)
                )

            body = Body(read, layout.start, layout.end, layout.dialect.delimiter)
            boundary, proved = body.boundary(start, reach)
            proved = proved or reach == self._reach
            # A lone quote may be the end of a cell that began far away.
            if not proved and has_odd_run(read(boundary, stop)):
                return self._range(span, self._reach)
            records = body.records(boundary, start, stop)
        except UnclearError:
            return None
        return ParsedSpan(span, boundary, proved, _rows_among(records, layout))

    def _read(self, file: int, start: int, stop: int) -> bytes:
        with self._lock:
            self._bytes_read += stop - start
        if self._bytes_read > LARGE_BYTES:
            raise UnclearError
        return read_range(self._engine, self._files[file], start, stop)


def _rows_among(records: Sequence[bytes], layout: Layout) -> list[bytes]:
    """Without blank lines, repeated headers and comments, so that each record becomes a row."""
    blank = f"{layout.dialect.delimiter} \t\r\n\x1a".encode()
    starts = [start.encode("latin-1") for start in layout.suspect_starts]
    skipped = (*starts, *(BOM_UTF8 + start for start in starts))
    return [each for each in records if each.strip(blank) and not each.startswith(skipped)]
