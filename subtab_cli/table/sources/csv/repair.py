"""One pass over a delimited file that counts rows, locates sampled rows and repairs bad ones.

DuckDB is safe only on well-formed CSV, which `blocks.record_ends` defines. Such a file is read in
place. Any other is copied, with its well-formed blocks unchanged and the others rewritten.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.errors import InputError
from subtab_cli.notes import note, working
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sources.csv.blocks import has_record_starting, record_ends
from subtab_cli.table.sources.csv.dialect import Layout, is_prose
from subtab_cli.table.sources.csv.lines import (
    Dialect,
    Quoting,
    Record,
    describe_line,
    line_number,
    read_records,
    split_loosely,
)
from subtab_cli.table.sources.csv.sampling import SampleCandidates
from subtab_cli.table.sources.text.second_table import LOOKAHEAD_ROWS, starts_table
from subtab_cli.table.sources.text.skipped import report_other_table
from subtab_cli.table.storage.file import File
from subtab_cli.words import plural

#: The bytes that are validated at a time. Chosen by experiment, for speed.
BLOCK = 1 << 19
#: A second table is looked for after this many blank lines, since some files have one to each row.
_MAX_SEARCHED_BLANKS = 50
#: The byte-order mark as Latin-1, which each of several files that were joined may start with.
_BOM = "\xef\xbb\xbf"
#: A row of the wrong width is split again in each way of quoting whose character it holds.
_SIGNS = {None: '"', Quoting.LINE: '"', Quoting.BACKSLASH: "\\", Quoting.SINGLE: "'"}
#: How a comment starts. A spreadsheet's errors, such as #N/A and #REF!, are cells.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|(//|--|[;%]) ")

_NOTES = {
    "requoted": "{rows} had the right width only with other quotes or a backslash as an escape, "
    "first on {line}",
    "empty": "skipped {rows} with no cells, first on {line}",
    "comment": "skipped {rows} as comments, first on {line}",
    "repeat": "skipped {rows} repeating the header or a title, first on {line}",
    "short": "{rows} with too few cells, first on {line}: the rest are missing",
    "long": '{rows} with too many cells, first on {line}: the rest are in the column "extra"',
    "shifted": "{rows} with too many cells, first on {line}: the rest are blank, so cells "
    "may have shifted",
    "overflow": "{rows} with too many cells, first on {line}: other lines end in a delimiter, so "
    "cells may have shifted into the unnamed last column",
    "cut": "{rows} cut off inside a quoted cell, on {line}",
    "quote": "{rows} with a stray quote, first on {line}: it is kept as text",
    "span": "{rows} with a quoted cell whose lines look like rows, first on {line}: "
    "they are read as one cell, so check for stray quotes",
}
_KINDS = {
    "empty": EventKind.EMPTY_ROWS,
    "comment": EventKind.COMMENT_LINES,
    "repeat": EventKind.REPEATED_HEADERS,
    **dict.fromkeys(("short", "cut"), EventKind.SHORT_ROWS),
    **dict.fromkeys(("long", "shifted", "overflow"), EventKind.LONG_ROWS),
    **dict.fromkeys(("quote", "span"), EventKind.STRAY_QUOTES),
}


@dataclass(frozen=True, eq=False)
class WellFormedFile:
    """A well-formed file at `path`, which is `file` itself or its repaired copy."""

    file: File
    layout: Layout
    path: Path
    names: tuple[str, ...]
    has_header: bool
    rows: int
    #: An upper bound on the bytes in a row.
    longest: int
    #: For each row that may be in the sample: its number, and its start and end in `path`.
    candidates: Array
    #: For each block: its end in `file`, and the number of rows up to there.
    stops: Array
    #: For each kind of fault: the number of rows that have it, and where the first starts.
    faults: dict[str, tuple[int, int]]
    #: Whether some quoted cell has a line break.
    multiline: bool

    def report(self) -> None:
        for fault, (count, first) in self.faults.items():
            line = describe_line(self.file, first)
            message = _NOTES[fault].format(rows=plural(count, "row"), line=line)
            if fault in _KINDS:
                report_event(_KINDS[fault], count, message)
            else:
                note(message)


class _TooNarrowError(Exception):
    """A row has too many cells, so the pass must start again with a column for them."""


class _SecondTableError(Exception):
    """Another table follows the blank record that is its argument, so the pass must end there."""


@dataclass
class _Repairer:
    """Rewrites malformed records. With `extra`, a column holds their surplus cells."""

    file: File
    layout: Layout
    extra: bool
    faults: dict[str, tuple[int, int]] = field(default_factory=dict)
    _lines: list[str] = field(default_factory=list)

    def repair(self, start: int, stop: int) -> tuple[bytes, Array, int]:
        """Repair the records that start from byte `start` and before byte `stop`.

        Returns their new bytes, the end of each in those bytes, and the position of the next record
        in the file.
        """
        # `csv.writer` quotes a cell with CR or LF only if its line terminator has that character.
        writer = csv.writer(self, delimiter=self.layout.dialect.delimiter, lineterminator="\r\n")
        self._lines.clear()
        for record in read_records(self.file, start, self.layout.dialect):
            for row in self._rows(record):
                if (fields := self._fields(row)) is not None:
                    writer.writerow(fields)
            if (start := record.end) >= stop:
                break
        ends = np.cumsum(np.fromiter(map(len, self._lines), np.int64))
        return "".join(self._lines).encode("latin-1"), ends, start

    def write(self, line: str) -> None:
        """Take a line from `csv.writer`, and give it the file's own line end."""
        self._lines.append(line[:-2] + self.layout.newline)

    def _rows(self, record: Record) -> list[Record]:
        """The record, or its separate lines if two stray quotes have joined several rows."""
        if '"' not in record.text or record.text.count("\n", 0, -1) == 0:
            return [record]
        rows, start = [], record.start
        for line in io.StringIO(record.text, newline="\n"):
            rows.append(Record(split_loosely(line, self.layout.dialect), start, line, loose=True))
            start += len(line)
            if not 1 < len(rows[-1].fields) == self.layout.width:
                return [record]
        if len(record.fields) != self.layout.width:
            return rows
        if len(rows) > 2:
            self._count("span", record)
        return [record]

    def _fields(self, record: Record) -> list[str] | None:
        fields, width, dialect = record.fields, self.layout.width, self.layout.dialect
        if fault := self._why_no_row(record):
            self._count(fault, record)
            return None
        if len(fields) != width and (requoted := self._requoted(record)):
            fields = requoted
            self._count("requoted", record)
        if record.loose:
            self._check_quote(record)
        if len(fields) < width:
            self._count("short", record)
        elif width == 1:
            fields = [dialect.delimiter.join(fields)]
        elif len(fields) > width and "".join(fields[width:]).strip(" \t"):
            if not self.extra:
                raise _TooNarrowError
            self._count("long", record)
            return [*fields[:width], dialect.delimiter.join(fields[width:])]
        elif len(fields) > width and dialect.delimiter != " ":
            self._count("shifted", record)
        elif self.layout.trailing_delimiter and fields[-1].strip(" \t"):
            self._count("overflow", record)
        return [*fields[:width], *[""] * (width + self.extra - min(width, len(fields)))]

    def _requoted(self, record: Record) -> list[str] | None:
        """A row's fields in a way of quoting of which the first lines may have given no sign."""
        dialect = self.layout.dialect
        bare = record.text.strip(dialect.delimiter + "\r\n")
        if record.loose or "\n" in bare:
            return None
        ways = [way for way, sign in _SIGNS.items() if sign in bare]
        others = (split_loosely(record.text, replace(dialect, quoting=way)) for way in ways)
        return next((own for own in others if len(own) == self.layout.width), None)

    def _why_no_row(self, record: Record) -> str | None:
        layout, mark = self.layout, self.layout.dialect.delimiter
        bare, misfit = record.text.strip(mark + "\r\n"), len(record.fields) != layout.width
        if not bare or ((misfit or layout.dialect.spaced) and not bare.strip(mark + " \t\x1a")):
            self._check_end(record)
            return "empty"
        # With several cells, a line such as "#1 hit,4" may be a row that is cut short,
        # unless rows start with a number or a date.
        is_text = is_prose(record.fields) or (misfit and record.text.startswith(("# ", "##")))
        is_misfit = misfit and (len(record.fields) == 1 or layout.keyed)
        if layout.comments and (is_text or is_misfit) and _COMMENT.match(record.text):
            return "comment"
        return "repeat" if layout.repeats_top(record.text.removeprefix(_BOM)) else None

    def _check_end(self, blank: Record) -> None:
        layout = self.layout
        if layout.values is None or self.faults.get("empty", (0, 0))[0] > _MAX_SEARCHED_BLANKS:
            return
        records = islice(read_records(self.file, blank.end, layout.dialect), LOOKAHEAD_ROWS)
        rows = [record.cells for record in records if record.start < layout.end]
        if starts_table(rows, layout.names, layout.values):
            raise _SecondTableError(blank)

    def _check_quote(self, record: Record) -> None:
        if len(record.fields) != self.layout.width > 1:
            line = line_number(self.file, record.start)
            raise InputError(f"{self.file.name}: a quote on line {line:,} is not closed")
        if (
            record.fields[-1].startswith('"')
            and record.end == self.layout.end
            and _has_open_quote(record)
        ):
            self._count("cut", record)
        elif any('"' in cell for cell in record.fields):
            self._count("quote", record)

    def _count(self, fault: str, record: Record) -> None:
        count, first = self.faults.get(fault, (0, record.start))
        self.faults[fault] = (count + 1, first)


def _has_open_quote(record: Record) -> bool:
    return record.text.count('"') % 2 == 1


def make_well_formed(
    engine: Engine,
    file: File,
    layout: Layout,
    candidates: SampleCandidates | None = None,
    before: int = 0,
) -> WellFormedFile:
    """Make a file well-formed. `before` is the number of rows in the source's earlier files."""
    extra = False
    while True:
        try:
            return _one_pass(engine, _Repairer(file, layout, extra), candidates, before)
        except _TooNarrowError:
            extra = True
        except _SecondTableError as error:
            (blank,) = error.args
            report_other_table(file.name, line_number(file, blank.end))
            layout = replace(layout, end=blank.start)


def _one_pass(
    engine: Engine, repairer: _Repairer, candidates: SampleCandidates | None, before: int
) -> WellFormedFile:
    file, layout = repairer.file, repairer.layout
    path, copy = file.path, None
    position, rows, longest = layout.start, 0, min(layout.start, BLOCK)
    picked = [np.empty((0, 3), np.int64)]
    has_header, stops, multiline = layout.start > 0, [], False
    with ExitStack() as stack:
        stack.enter_context(working(f"reading {file.name}", lambda: position / max(layout.end, 1)))
        if not _is_only_table(file, layout):
            path, position, has_header = engine.scratch(), 0, False
            copy = stack.enter_context(path.open("wb"))
        for block, ends, changed, stop in _blocks(repairer):
            if changed and copy is None:
                path = engine.scratch()
                copy = stack.enter_context(path.open("wb"))
                _copy(file, layout.start, position, copy)
                picked = [spans - (0, layout.start, layout.start) for spans in picked]
                position, has_header = position - layout.start, False
            if copy is not None:
                copy.write(block)
            bounds = np.concatenate(([0], ends))
            if candidates is not None:
                numbers = candidates.between(before + rows, before + rows + len(ends))
                at = numbers - (before + rows)
                picked.append(
                    np.array([numbers, position + bounds[at - 1], position + bounds[at]]).T
                )
            longest = max(longest, len(block) if len(block) <= BLOCK else np.diff(bounds).max())
            multiline = multiline or _has_quoted_break(bytes(block), len(ends))
            position, rows = position + len(block), rows + len(ends)
            stops.append((stop, rows))
    names = (*layout.names, "extra") if repairer.extra else layout.names
    spans = np.concatenate(picked), np.array(stops, np.int64).reshape(-1, 2)
    layout = replace(layout, values=None)
    return WellFormedFile(
        file,
        layout,
        path,
        names,
        has_header,
        rows,
        int(longest),
        *spans,
        repairer.faults,
        multiline,
    )


def _has_quoted_break(block: bytes, records: int) -> bool:
    if b'"' not in block:
        return False
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) > records


def _is_only_table(file: File, layout: Layout) -> bool:
    """Whether the file has no titles or footer, and at most a well-formed header above its rows."""
    if layout.end < file.path.stat().st_size or layout.start > BLOCK:
        return False
    header = file.head(layout.start).removeprefix(b"\xef\xbb\xbf")
    ends = record_ends(header, layout) if header else None
    return layout.start == 0 or (ends is not None and ends.tolist() == [len(header)])


def _blocks(repairer: _Repairer) -> Iterator[tuple[bytes | memoryview, Array, bool, int]]:
    """The file as blocks of well-formed records.

    Each comes with the ends of its records, whether it was changed, and the position of the next
    block in the file.
    """
    layout, start = repairer.layout, repairer.layout.start
    prefixes = [text.encode("latin-1") for text in (_BOM, *layout.suspect_starts)]
    is_standard = layout.dialect == Dialect(layout.dialect.delimiter)
    with repairer.file.path.open("rb", buffering=0) as stream:
        while start < layout.end:
            stream.seek(start)
            block = stream.read(min(BLOCK, layout.end - start))
            stop = start + len(block)
            if stop == start:
                raise InputError(f"{repairer.file.name} changed while it was read")
            ends = record_ends(block, layout) if is_standard else None
            if ends is None or has_record_starting(block, ends, prefixes):
                repaired, ends, start = repairer.repair(start, stop)
                yield repaired, ends, True, start
                continue
            start += int(ends[-1])
            if repairer.extra:
                yield *_widened(block, ends, layout), True, start
            else:
                yield memoryview(block)[: ends[-1]], ends, False, start


def _widened(block: bytes, ends: Array, layout: Layout) -> tuple[bytes, Array]:
    """Add an empty last field to each of a block's well-formed records."""
    data = np.frombuffer(block, np.uint8)[: ends[-1]]
    wider = np.insert(data, ends - len(layout.newline), ord(layout.dialect.delimiter))
    return wider.tobytes(), ends + np.arange(1, len(ends) + 1)


def _copy(file: File, start: int, end: int, out: BinaryIO) -> None:
    with file.path.open("rb") as stream:
        stream.seek(start)
        for position in range(start, end, BLOCK):
            out.write(stream.read(min(BLOCK, end - position)))
