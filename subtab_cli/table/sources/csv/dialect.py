"""Where the table is in a delimited file, and how its cells are separated."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.options.reading import Reading
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sources.csv import header
from subtab_cli.table.sources.csv.lines import (
    Dialect,
    Record,
    read_lines,
    read_records,
    split_loosely,
)
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import check_width
from subtab_cli.words import plural

#: The first wins a tie: commas are common inside cells, and the others are not.
_DELIMITERS = "\t\x01\x1f;|,"
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_ALIGNED = (Dialect(" ", spaced=True), Dialect(" ", spaced=True, gaps=True))
_MOST_TITLES = 4
_LINE_ENDS = frozenset(("\n", "\r\n", "\r"))
_HEAD_RECORDS = 120
_HEAD_BYTES = 1 << 18
_TAIL_BYTES = 1 << 13
_TAIL_LINES = 20


@dataclass(frozen=True)
class Layout:
    """The rows lie from byte `start` to byte `end`. `names` may be empty or repeat."""

    dialect: Dialect
    names: tuple[str, ...]
    start: int
    end: int
    newline: str

    @property
    def width(self) -> int:
        return len(self.names)


def find_layout(file: File, reading: Reading) -> Layout:
    start, told = _start(file, reading)
    dialect, head = _find_dialect(file, start, told)
    single = dialect is None
    dialect = dialect or Dialect(",")
    rows = [[",".join(record.cells)] if single else record.cells for record in head]
    if not any(map(any, rows)):
        raise InputError(f"{file.name} is empty")
    width = 1 if single else _usual_width(rows)
    check_width(width, file.name)
    top = next(at for at, row in enumerate(rows) if any(row))
    if reading.get("skip") is None and _is_sentence(head[top], head[top + 1 :], width):
        rows[top] = [f"{dialect.delimiter} ".join(rows[top])]
    if reading.get("skip") is None and dialect in _ALIGNED:
        for at in range(top, min(top + _MOST_TITLES, len(rows))):
            if len(rows[at]) in (width, width - 1):  # a header may be one name short
                break
            rows[at] = [" ".join(rows[at])]
    first = top if reading.get("skip") is not None else header.title_rows(rows, width)
    if first > top:
        count = sum(map(any, rows[:first]))
        skipped = f"skipped {plural(count, 'line')} above the table, from {_quote(rows[top])}"
        report_event(EventKind.TITLE_LINES, count, f"{skipped}; --skip overrides")
    names, body = _names(rows, first, width, reading)
    check_width(len(names), file.name)
    begin = head[body].start if body < len(head) else head[-1].end
    whole = head[-1].end == file.path.stat().st_size
    end = _end(file, begin, dialect, rows[body:], len(names), whole)
    newline = "\r\n" if head[first].text.endswith("\r\n") else "\n"
    return Layout(dialect, tuple(names), begin, end, newline)


def _start(file: File, reading: Reading) -> tuple[int, str | None]:
    """The byte at which to look for the table, and the delimiter if the user or the file says."""
    skip, told = reading.get("skip") or 0, reading.get("delimiter")
    if skip < 0:
        raise UsageError("--skip takes a number of lines, 0 or more")
    if told is not None:
        told = _NAMED.get(told.lower(), told)
        if len(told) != 1 or not told.isascii() or told in '"\r\n\0':
            raise UsageError(f'--delimiter takes one ASCII character or "tab", not "{told}"')
    start = len(codecs.BOM_UTF8) if file.head(3) == codecs.BOM_UTF8 else 0
    start += sum(map(len, islice(read_lines(file, start), skip)))
    start += sum(map(len, takewhile(_LINE_ENDS.__contains__, read_lines(file, start))))
    line = next(read_lines(file, start), "")
    if for_excel := re.fullmatch(r'"?sep=([ !#-~\t])"?\1*[\r\n]+', line):
        return start + len(line), told or for_excel[1]
    return start, told


def _head(file: File, start: int, dialect: Dialect) -> Iterator[Record]:
    filled = 0
    for record in islice(read_records(file, start, dialect), 20 * _HEAD_RECORDS):
        yield record
        filled += bool(record.fields)
        if filled == _HEAD_RECORDS or (filled > 4 and record.end > start + _HEAD_BYTES):
            return


def _find_dialect(file: File, start: int, told: str | None) -> tuple[Dialect | None, list[Record]]:
    """The dialect, or None for a single column, and the first records in it."""
    if told == " ":
        tried = {each: list(_head(file, start, each)) for each in (*_ALIGNED, Dialect(" "))}
        return max(tried.items(), key=lambda pair: _agreement(pair[1]))
    plain = list(_head(file, start, Dialect(told or ",")))
    text = "".join(record.text for record in plain)
    heads = {
        mark: plain if mark == (told or ",") else list(_head(file, start, Dialect(mark)))
        for mark in told or _DELIMITERS
        if mark == told or mark in text
    }
    if any(_agreement(head) == 1 and not _is_prose(_first(head)) for head in heads.values()):
        # One delimiter explains every line, so no other may take the first for a title.
        heads = {mark: head for mark, head in heads.items() if len(_first(head)) > 1}
    mark = max(heads, key=lambda mark: _score(heads[mark], mark), default=None)
    if told is None and (mark is None or _is_one_column(heads[mark], mark)):
        for dialect in _ALIGNED:
            if _is_aligned(spaced := list(_head(file, start, dialect))):
                note("read spaces as the delimiter; --delimiter overrides")
                return dialect, spaced
        return None, plain
    assert mark is not None
    later = [field for record in heads[mark][:20] for field in record.fields[1:] if field]
    # Splitting a quoted cell at its own delimiters leaves a few pieces that start with no space.
    padded = later and sum(field[0] == " " for field in later) > 0.8 * len(later)
    if padded and all(field[:1] in " " for field in _first(heads[mark])[1:]):
        return Dialect(mark, True), list(_head(file, start, Dialect(mark, True)))
    return Dialect(mark), heads[mark]


def _first(head: Sequence[Record]) -> Sequence[str]:
    return next((record.fields for record in head if record.fields), ())


def _is_prose(fields: Sequence[str]) -> bool:
    """Whether a space follows each delimiter."""
    return len(fields) > 1 and all(field[:1] == " " for field in fields[1:])


def _is_sentence(line: Record, below: Sequence[Record], width: int) -> bool:
    """Whether a first line's delimiters are punctuation, as in the title "Sales, March 2024"."""
    records = [record for record in below[:20] if record.fields]
    if width == 1 or len(records) < 2 or not _is_prose(line.fields) or _is_prose(records[0].fields):
        return False
    names, *rows = (record.cells for record in records)
    if len(names) != width or set(map(header.shape, names)) != {"text"}:
        return False
    return len(line.fields) != width or header.names_columns(names, rows)


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of fields above one, with the later rows counting a little more."""
    widths: Counter[int] = Counter()
    for at, row in enumerate(rows):
        if len(row) > 1:
            widths[len(row)] += 1000 + at
    return max(widths, key=widths.__getitem__, default=1)


def _agreement(head: Sequence[Record]) -> float:
    """The share of the records that have the usual width, or -2 if they have one cell."""
    records = [record for record in head if record.fields]
    if (width := _usual_width([record.fields for record in records])) == 1:
        return -2
    return sum(len(r.fields) == width and not r.loose for r in records) / len(records)


def _score(head: Sequence[Record], mark: str) -> float:
    """High if the records agree in width, and no other delimiter is left inside their cells."""
    if (agreeing := _agreement(head)) < 0:
        return agreeing
    records = [record for record in head if record.fields]
    others = re.compile(f"[{re.escape(_DELIMITERS.replace(mark, ''))}]")
    cells = [(field, r.text) for r in records[:30] for field in r.fields[:50]]
    unsplit = sum(
        bool(others.search(field))
        and f'"{field[:20]}' not in text
        and header.shape(field) == "text"
        for field, text in cells
    )
    return agreeing - unsplit / len(cells)


def _is_one_column(head: Sequence[Record], mark: str) -> bool:
    """Whether the delimiter is only punctuation in some cells, under a header that has none."""
    rows = [record.cells for record in head]
    while rows and len(rows[0]) == 1 and rows[0][0].startswith(("# ", "```")):
        rows, head = rows[1:], head[1:]
    filled = [row for row in rows if any(row)]
    width = _usual_width(filled)
    if not filled or width == 1:
        return True
    if len(filled[0]) > 1:
        return False
    wide = next(at for at, row in enumerate(rows) if len(row) == width)
    agreeing = sum(len(row) == width for row in rows[wide:]) / max(1, sum(map(any, rows[wide:])))
    if header.names_columns(rows[wide], rows[wide + 1 :]) and agreeing > 0.5:
        return False
    if wide and not any(rows[wide - 1]):
        return agreeing <= 0.5
    prose = head[wide].fields[1].startswith(" ")
    return agreeing < 0.9 or prose or (width == 2 and mark != "\t") or wide == len(rows) - 1


def _is_aligned(head: Sequence[Record]) -> bool:
    """Whether, below any titles, spaces part each line into as many cells, some of them numbers."""
    rows = [list(filter(None, record.cells)) for record in head if record.fields]
    rows = [row for row in rows if not header.is_rule(row)]
    if len(rows) > 5 * _MOST_TITLES:
        titles = takewhile(lambda row: len(row) != len(rows[-1]), rows[:_MOST_TITLES])
        rows = rows[len(list(titles)) :]
    if len(rows) < 3 or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return False
    shapes = list(header.value_columns(rows[1:]).values())
    return shapes.count("number") > 1 and header.shape(" ".join(rows[1])) != "date"


def _names(
    rows: Sequence[list[str]], first: int, width: int, reading: Reading
) -> tuple[list[str], int]:
    """The columns' names, and the row at which the data starts."""
    names, below = rows[first], [row for row in rows[first + 1 :] if any(row)]
    if reading.get("no_header"):
        return [""] * max(width, len(names)), first
    if reading.get("skip") is None and not header.is_header(names, below):
        note("found no header, so the first line is a row; --skip 0 makes it the header")
        return [""] * max(width, len(names)), first
    if all(re.fullmatch("'[^']+'", name) for name in names):
        names = [name[1:-1] for name in names]
    names = _fitted(names, below, width)
    if below and rows[first + 1] is below[0] and header.is_units(below[0], below[1:]):
        if not header.is_rule(below[0]):
            skipped = f"skipped the line under the header, {_quote(below[0])}, as units"
            report_event(EventKind.TITLE_LINES, 1, skipped)
        return names, first + 2
    return names, first + 1


def _fitted(names: list[str], below: Sequence[list[str]], width: int) -> list[str]:
    """The header at the `width` of the rows below it, if they all differ from it alike."""
    named = len(names)
    if below and all(len(row) == width for row in below) and not any(names[width:]):
        names = names[:width]
    if len(below) == 1 and not any(below[0][named:]):
        return [*names, *[""] * (len(below[0]) - len(names))]
    if len(below) < 2 or any(len(row) < width for row in below):
        return names
    labels = {row[0] for row in below if len(row) == named + 1 and row[-1]}
    if len(labels) == len(below):
        message = "the header is one name short, so the first column is taken to name the rows"
        report_event(EventKind.RENAMED_COLUMNS, 1, message)
        return ["", *names]
    if count := sum(any(row[named:width]) for row in below):
        message = f"{count:,} of the first {len(below):,} rows have more cells than the header"
        report_event(EventKind.LONG_ROWS, count, f"{message}: the rest are in unnamed columns")
    return [*names, *[""] * (width - len(names))]


def _end(
    file: File, start: int, dialect: Dialect, body: Sequence[list[str]], width: int, whole: bool
) -> int:
    """The byte at which the rows end and any footer starts."""
    size = file.path.stat().st_size
    begin = max(start, size - _TAIL_BYTES)
    lines = list(read_lines(file, begin))[begin > start :][-_TAIL_LINES:]
    # A line with an odd number of quotes may be the end of a cell that spans lines.
    odd = [at for at, line in enumerate(lines) if line.count('"') % 2]
    lines = lines[odd[-1] + 1 :] if odd else lines
    last = [Record(split_loosely(line, dialect), 0, line).cells for line in lines]
    count = header.footer_rows(last, body, width, whole)
    if footer := [row for row in last[len(last) - count :] if any(row)]:
        failed = any(map(header.is_error_message, footer))
        kind = EventKind.ERROR_MESSAGES if failed else EventKind.FOOTER_LINES
        skipped = f"skipped {plural(len(footer), 'line')} below the table, from {_quote(footer[0])}"
        report_event(kind, len(footer), skipped)
    kept = [row for row in last[: len(last) - count] if any(row)]
    if kept and header.labels_total(kept[-1]) and sum(map(header.labels_total, kept)) == 1:
        note(f"kept the last row, {_quote(kept[-1])}, which may hold totals")
    # Blank lines at the end, or before the footer, need no note.
    while count < len(lines) and not lines[-count - 1].strip(" \r\n\x1a"):
        count += 1
    return size - sum(map(len, lines[len(lines) - count :]))


def _quote(row: Sequence[str]) -> str:
    text = ", ".join(filter(None, row)).replace('"', "'")  # so that masking finds its end
    return f'"{text if len(text) <= 40 else text[:39] + "…"}"'
