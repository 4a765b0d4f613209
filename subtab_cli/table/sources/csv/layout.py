"""Finding where the table starts and ends in a delimited file, and the names of its columns."""

import codecs
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, takewhile

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sources.csv import footer, header
from subtab_cli.table.sources.csv.dialect import (
    ALIGNED,
    MAX_ALIGNED_TITLES,
    Layout,
    find_dialect,
    is_prose,
    usual_width,
)
from subtab_cli.table.sources.csv.error_messages import is_error_message
from subtab_cli.table.sources.csv.lines import (
    Dialect,
    Record,
    describe_line,
    read_lines,
    split_loosely,
)
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import check_width
from subtab_cli.words import plural

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_LINE_ENDS = frozenset(("\n", "\r\n", "\r"))

# These limits were chosen by experiment.
#: The footer is looked for in this many last lines, within this many last bytes.
_TAIL_LINES, _TAIL_BYTES = 20, 1 << 13
#: The number of records that a possible title is compared with.
_COMPARED_RECORDS = 20
#: If more than this share of rows have a value in an unnamed last column, it is a real column and
#: not a trailing delimiter.
_MAX_OVERFLOW_SHARE = 0.1
#: The number of characters of a line that a note quotes.
_QUOTED_LENGTH = 40


def find_layout(file: File, reading: Reading, *, from_sheet: bool = False) -> Layout:
    """A UTF-8 file's layout.

    `from_sheet` means that the file was converted from a spreadsheet, so an unnamed last column is
    never put down to a trailing delimiter.
    """
    start, delimiter = _start(file, reading)
    found, head = find_dialect(file, start, delimiter)
    dialect = found or Dialect(",")
    rows = [record.cells if found else [",".join(record.cells)] for record in head]
    if not any(map(any, rows)):
        raise InputError(f"{file.name} is empty")
    width = usual_width(rows)
    check_width(width, file.name)
    first = next(at for at, row in enumerate(rows) if any(row))
    if reading.get("skip") is None:
        _join_split_titles(rows, head, first, dialect, width)
        first = header.title_rows(rows, width)
        _report_titles(file, head[:first], rows[:first])
    names, body = _names(file, head, rows, first, width, reading)
    check_width(len(names), file.name)
    begin = head[body].start if body < len(head) else head[-1].end
    whole = head[-1].end == file.path.stat().st_size
    end = _end(file, begin, dialect, rows[body:], len(names), whole)
    newline = "\r\n" if head[first].text.endswith("\r\n") else "\n"
    trailing = not from_sheet and _has_trailing_delimiter(names, head[body:], dialect)
    if body > first and not trailing:
        _report_unnamed(file, head[body:], len(rows[first]), names)
    return Layout(dialect, tuple(names), begin, end, newline, trailing)


def _start(file: File, reading: Reading) -> tuple[int, str | None]:
    """The byte at which to look for the table, and any delimiter that the user or file gives."""
    if (given := reading.get("delimiter")) is not None:
        given = _NAMED.get(given.lower(), given)
        if len(given) != 1 or not given.isascii() or given in '"\r\n\0':
            raise UsageError(
                f'{option("delimiter")} takes one ASCII character or "tab", not "{given}"'
            )
    start = len(codecs.BOM_UTF8) if file.head(3) == codecs.BOM_UTF8 else 0
    start += sum(map(len, islice(read_lines(file, start), reading.get("skip") or 0)))
    start += sum(map(len, takewhile(_LINE_ENDS.__contains__, read_lines(file, start))))
    line = next(read_lines(file, start), "")
    if for_excel := re.fullmatch(r'"?sep=([ !#-~\t])"?\1*[\r\n]+', line):
        return start + len(line), given or for_excel[1]
    return start, given


def _join_split_titles(
    rows: list[list[str]], head: Sequence[Record], top: int, dialect: Dialect, width: int
) -> None:
    """Rejoin, in place, title lines that were split into cells at their commas or spaces."""
    if _is_sentence(head[top], head[top + 1 :], width):
        rows[top] = [f"{dialect.delimiter} ".join(rows[top])]
    if dialect in ALIGNED:
        for at in range(top, min(top + MAX_ALIGNED_TITLES, len(rows))):
            if len(rows[at]) in (width, width - 1):  # a header may be one name short
                break
            rows[at] = [" ".join(rows[at])]


def _is_sentence(line: Record, below: Sequence[Record], width: int) -> bool:
    """Whether a first line's delimiters are punctuation, as in the title "Sales, March 2024"."""
    records = [record for record in below[:_COMPARED_RECORDS] if record.fields]
    if width == 1 or len(records) < 2 or not is_prose(line.fields) or is_prose(records[0].fields):
        return False
    names, *rows = (record.cells for record in records)
    if len(names) != width or not header.is_all_text(names):
        return False
    return len(line.fields) != width or header.is_clear_header(names, rows)


def _report_titles(file: File, records: Sequence[Record], rows: Sequence[list[str]]) -> None:
    # A title such as "Failed payments" is no error, so only what `is_error_message` accepts is one.
    lines = [
        (EventKind.ERROR_MESSAGES if is_error_message(row) else EventKind.TITLE_LINES, record, row)
        for record, row in zip(records, rows, strict=True)
        if any(row)
    ]
    _report_skipped(file, lines, "above", f"; {option('skip')} overrides")


def _report_skipped(
    file: File, lines: Sequence[tuple[EventKind, Record, list[str]]], side: str, hint: str = ""
) -> None:
    """Report one event for each kind of skipped line, which quotes the first of that kind."""
    by_kind = defaultdict(list)
    for kind, record, row in lines:
        by_kind[kind].append((record, row))
    for kind, own in by_kind.items():
        record, row = own[0]
        skipped = f"skipped {plural(len(own), 'line')} {side} the table"
        where = describe_line(file, record.start)
        report_event(kind, len(own), f"{skipped}, from {where}: {_quote(row)}{hint}")


def _names(
    file: File,
    head: Sequence[Record],
    rows: Sequence[list[str]],
    first: int,
    width: int,
    reading: Reading,
) -> tuple[list[str], int]:
    """The columns' names, and the index of the row at which the data starts."""
    names, below = rows[first], [row for row in rows[first + 1 :] if any(row)]
    if reading.get("no_header"):
        return [""] * max(width, len(names)), first
    if reading.get("skip") is None and not header.is_header(names, below):
        hint = f"{option('skip', 0)} makes it the header"
        note(f"found no header, so the first line is a row; {hint}")
        return [""] * max(width, len(names)), first
    if all(re.fullmatch("'[^']+'", name) for name in names):
        names = [name[1:-1] for name in names]
    if _has_row_labels(names, below, width):
        short = f"the header on {describe_line(file, head[first].start)} is one name short"
        message = f"{short}, so the first column is taken to name the rows"
        report_event(EventKind.RENAMED_COLUMNS, 1, message)
        names = ["", *names]
    else:
        names = _resized(names, below, width)
    if not below or rows[first + 1] is not below[0]:
        return names, first + 1
    if header.is_horizontal_rule(below[0]):
        return names, first + 2
    if header.is_units(below[0], below[1:]):
        where = describe_line(file, head[first + 1].start)
        report_event(EventKind.TITLE_LINES, 1, f"skipped {where} as units: {_quote(below[0])}")
        return names, first + 2
    return names, first + 1


def _has_row_labels(names: Sequence[str], below: Sequence[list[str]], width: int) -> bool:
    """Whether each row starts with a distinct label that has no name in the header, as R writes."""
    if len(below) < 2 or any(len(row) < width for row in below):
        return False
    return len({row[0] for row in below if len(row) == len(names) + 1 and row[-1]}) == len(below)


def _resized(names: list[str], below: Sequence[list[str]], width: int) -> list[str]:
    """The header with empty names added or removed, if the rows below agree on another width."""
    named = len(names)
    if below and all(len(row) == width for row in below) and not any(names[width:]):
        names = names[:width]
    if len(below) == 1 and not any(below[0][named:]):
        return [*names, *[""] * (len(below[0]) - len(names))]
    if len(below) < 2 or any(len(row) < width for row in below):
        return names
    return [*names, *[""] * (width - len(names))]


def _has_trailing_delimiter(names: Sequence[str], body: Sequence[Record], dialect: Dialect) -> bool:
    """Whether the last column exists only because lines end in a delimiter."""
    if names[-1] or not any(names) or dialect.delimiter == " ":
        return False
    lines = [record.text.rstrip("\r\n") for record in body if len(record.fields) == len(names)]
    others = sum(not line.endswith(dialect.delimiter) for line in lines)
    return 2 * others < len(lines) and others <= max(1, _MAX_OVERFLOW_SHARE * len(lines))


def _report_unnamed(file: File, body: Sequence[Record], named: int, names: Sequence[str]) -> None:
    """Report the first rows that have cells in columns which `_resized` added to the header."""
    if len(names) <= named or names[-1]:
        return
    rows = [record for record in body if any(record.cells)]
    if long := [record for record in rows if any(record.cells[named : len(names)])]:
        message = (
            f"{len(long):,} of the first {len(rows):,} rows have more cells than the header, "
            f"first on {describe_line(file, long[0].start)}: the rest are in unnamed columns"
        )
        report_event(EventKind.LONG_ROWS, len(long), message)


def _end(
    file: File, start: int, dialect: Dialect, body: Sequence[list[str]], width: int, whole: bool
) -> int:
    """The byte at which the rows end and any footer starts."""
    tail = _tail(file, start, dialect)
    rows = [record.cells for record in tail]
    kept = len(tail) - footer.footer_rows(rows, body, width, whole)
    skipped = zip(tail[kept:], rows[kept:], strict=True)
    lines = [(footer.kind_of_footer(row), record, row) for record, row in skipped if any(row)]
    _report_skipped(file, lines, "below")
    data = [row for row in rows[:kept] if any(row)]
    if data and footer.has_total_label(data[-1]) and sum(map(footer.has_total_label, data)) == 1:
        note(f"kept the last row, {_quote(data[-1])}, which may hold totals")
    # Blank lines at the end, or before the footer, need no note.
    while kept and not tail[kept - 1].text.strip(" \r\n\x1a"):
        kept -= 1
    return tail[kept].start if kept < len(tail) else file.path.stat().st_size


def _tail(file: File, start: int, dialect: Dialect) -> list[Record]:
    """The last lines after byte `start`, each as a record."""
    size = file.path.stat().st_size
    begin = max(start, size - _TAIL_BYTES)
    lines = list(read_lines(file, begin))[begin > start :][-_TAIL_LINES:]
    # A line with an odd number of quotes may be the end of a cell that spans lines.
    odd = [at for at, line in enumerate(lines) if line.count('"') % 2]
    lines = lines[odd[-1] + 1 :] if odd else lines
    records, position = [], size - sum(map(len, lines))
    for line in lines:
        records.append(Record(split_loosely(line, dialect), position, line))
        position += len(line)
    return records


def _quote(row: Sequence[str]) -> str:
    # Inner quotes are replaced, so that the code that masks quoted text finds its end.
    text = ", ".join(filter(None, row)).replace('"', "'")
    return f'"{text if len(text) <= _QUOTED_LENGTH else text[: _QUOTED_LENGTH - 1] + "…"}"'
