"""Detecting a file's delimiter: the one that gives its first records the most consistent width."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from subtab_cli.table.sources.csv.lines import Dialect, Quoting, Record, read_records
from subtab_cli.table.sources.text.error_messages import is_error_message
from subtab_cli.table.sources.text.shapes import is_clear_header, shape
from subtab_cli.table.sources.text.skipped import CODE_FENCE, PAGE_NUMBER
from subtab_cli.table.storage.file import File

#: The earlier one wins a tie, since commas are common inside cells and the others are not.
_DELIMITERS = "\t\x01\x1f;|,"
#: A way of quoting is tried only if the first lines hold its sign.
_SIGNS = {
    Quoting.BACKSLASH: re.compile(r"\\[\t;|,\"\r\n]"),
    Quoting.LINE: re.compile(r'^"(?:[^"\n]|"")*[\t;|,](?:[^"\n]|"")*";*\r?$', re.MULTILINE),
    Quoting.SINGLE: re.compile(r"(?:^|[\t;|,] ?)'.*'(?:[\t;|,\r]|$)", re.MULTILINE),
}

#: Stands for a page's number in a title.
ANY_PAGE = "\0"

# These limits were chosen by experiment.
#: The head of a file is this many records that are not blank, within `_HEAD_LINES` records.
_HEAD_RECORDS = 120
_HEAD_LINES = 20 * _HEAD_RECORDS
#: With long records the head ends after this many bytes, once it has `_MIN_HEAD_RECORDS`.
_HEAD_BYTES = 1 << 18
_MIN_HEAD_RECORDS = 5
#: How many records, fields and characters are searched for other delimiters.
_SCORED_RECORDS, _SCORED_FIELDS, _SCORED_LENGTH = 30, 50, 20
#: A space belongs to the delimiter if over this share of the fields of the first records start
#: with one. It is below 1 since a quoted cell that is split by mistake gives pieces with none.
_PADDED_SHARE = 0.8
_PADDED_RECORDS = 20
#: The share of rows that must have the usual width for a first line of one cell to be a title:
#: if a header or a blank line follows it, and otherwise.
_WIDE_SHARE, _WIDE_SHARE_UNMARKED = 0.5, 0.9
#: A record's weight in the vote on the width. Its position is added, so later ones win a tie.
_VOTE = 1000
#: The score of a delimiter that splits nothing. Other scores are from -1 to 1.
_NO_SPLIT = -2


@dataclass(frozen=True)
class Layout:
    """Where a file's table is: from byte `start` to byte `end`. `names` may be empty or repeat."""

    dialect: Dialect
    names: tuple[str, ...]
    start: int
    end: int
    newline: str
    #: Whether lines end in a delimiter, so that a cell in the last column is one too many.
    trailing_delimiter: bool = False
    #: The lines above the rows as written, which are skipped where they come again.
    top_lines: frozenset[str] = frozenset()
    #: Whether a line that starts with # may be a comment, since the first rows do not start so.
    comments: bool = False
    #: Whether rows start with a number or a date, so that a misfit that starts with # is no row.
    keyed: bool = False
    #: Whether cells hold escapes such as \n and \t, as PostgreSQL and MySQL write them.
    escapes: bool = False
    #: Whether the file is a copy of a table that a program drew.
    drawn: bool = False
    #: Whether cells are written as ="00123", which keeps a spreadsheet from changing them.
    formulas: bool = False
    #: The positions of the columns of numbers or dates, while a second table may yet be found.
    values: tuple[int, ...] | None = None

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def suspect_starts(self) -> list[str]:
        """How the lines start that may be no rows, although they are well formed."""
        tops = ((line + self.newline).partition(ANY_PAGE)[0] for line in self.top_lines)
        return [*["# "] * self.comments, *filter(None, tops)]

    def repeats_top(self, line: str) -> bool:
        """Whether a line is the header or a title again."""
        line = line.rstrip("\r\n")
        is_paged = self._has_pages and PAGE_NUMBER.sub(ANY_PAGE, line) in self.top_lines
        return is_paged or line in self.top_lines

    @cached_property
    def _has_pages(self) -> bool:
        return any(ANY_PAGE in line for line in self.top_lines)


def find_dialect(file: File, start: int, given: str | None) -> tuple[Dialect | None, list[Record]]:
    """The dialect, or None for a single column, and the first records from byte `start`.

    `given` is the delimiter if it is known already.
    """
    default = _head(file, start, Dialect(given or ","))
    heads = {given: default} if given else _candidates(file, start, default)
    tried = {Dialect(delimiter): head for delimiter, head in heads.items()}
    for plain, head in list(tried.items()):
        for dialect in _quotings(plain, head):
            if _is_better(other := _head(file, start, dialect), head, dialect, bool(given)):
                tried = {dialect: other} | tried
    best = max(tried, key=lambda each: _score(tried[each], each.delimiter), default=None)
    if best is None or (not given and _is_one_column(tried[best], best.delimiter)):
        return None, default
    if _is_padded(tried[best]):
        spaced = replace(best, spaced=True)
        return spaced, _head(file, start, spaced)
    return best, tried[best]


def _quotings(plain: Dialect, head: Sequence[Record]) -> list[Dialect]:
    text, spaced = "".join(record.text for record in head), _is_padded(head)
    return [
        Dialect(plain.delimiter, spaced, way) for way, sign in _SIGNS.items() if sign.search(text)
    ]


def _is_better(head: list[Record], plain: list[Record], dialect: Dialect, given: bool) -> bool:
    """Whether a way of quoting, which gives this `head`, fits better than the `plain` one."""
    gain = _consistency(head) - _consistency(plain)
    if dialect.quoting is Quoting.LINE:
        # A column of names such as "Lee, Ann" is in quotes too.
        first = _first_fields(head)
        return gain > 0 and len(first) > 1 and not is_prose(first) and not given
    if dialect.quoting is Quoting.SINGLE and not given and gain == 0:
        texts = [cell for record in plain[1:] for cell in record.cells if shape(cell) == "text"]
        return 2 * sum(cell[0] == cell[-1] == "'" for cell in texts) > len(texts)
    return gain > 0


def _head(file: File, start: int, dialect: Dialect) -> list[Record]:
    def records() -> Iterator[Record]:
        filled = 0
        for record in islice(read_records(file, start, dialect), _HEAD_LINES):
            yield record
            filled += bool(record.fields)
            long = filled >= _MIN_HEAD_RECORDS and record.end > start + _HEAD_BYTES
            if long or filled == _HEAD_RECORDS:
                return

    return list(records())


def _candidates(file: File, start: int, by_comma: list[Record]) -> dict[str, list[Record]]:
    """The first records as split by each delimiter that is worth scoring."""
    text = "".join(record.text for record in by_comma)
    heads = {
        delimiter: by_comma if delimiter == "," else _head(file, start, Dialect(delimiter))
        for delimiter in _DELIMITERS
        if delimiter in text
    }
    if any(_consistency(own) == 1 and not is_prose(_first_fields(own)) for own in heads.values()):
        # One delimiter fits every line, so drop those for which the first line would be a title.
        return {delimiter: own for delimiter, own in heads.items() if len(_first_fields(own)) > 1}
    return heads


def _is_padded(head: Sequence[Record]) -> bool:
    """Whether a space follows the delimiter throughout, as in "a, b, c"."""
    later = [field for record in head[:_PADDED_RECORDS] for field in record.fields[1:] if field]
    padded = sum(field[0] == " " for field in later) > _PADDED_SHARE * len(later)
    return padded and all(field[:1] in " " for field in _first_fields(head)[1:])


def _first_fields(head: Sequence[Record]) -> Sequence[str]:
    return next((record.fields for record in head if record.fields), ())


def is_prose(fields: Sequence[str]) -> bool:
    """Whether a space follows each delimiter, as it follows punctuation."""
    return len(fields) > 1 and all(field[:1] == " " for field in fields[1:])


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of fields among rows that have several, or else 1."""
    widths: Counter[int] = Counter()
    for at, row in enumerate(rows):
        if len(row) > 1:
            widths[len(row)] += _VOTE + at
    return max(widths, key=widths.__getitem__, default=1)


def _consistency(head: Sequence[Record]) -> float:
    """The share of the records that have the usual width and valid quotes."""
    records = [record for record in head if record.fields]
    if (width := usual_width([record.fields for record in records])) == 1:
        return _NO_SPLIT
    return sum(len(r.fields) == width and not r.loose for r in records) / len(records)


def _score(head: Sequence[Record], delimiter: str) -> float:
    """The consistency, less the share of cells that are unquoted text with another delimiter."""
    if (consistency := _consistency(head)) == _NO_SPLIT:
        return consistency
    records = [record for record in head if record.fields][:_SCORED_RECORDS]
    others = re.compile(f"[{re.escape(_DELIMITERS.replace(delimiter, ''))}]")
    cells = [(field, r.text) for r in records for field in r.fields[:_SCORED_FIELDS]]
    unsplit = sum(
        bool(others.search(field))
        and f'"{field[:_SCORED_LENGTH]}' not in text
        and shape(field) == "text"
        for field, text in cells
    )
    return consistency - unsplit / len(cells)


def _is_one_column(head: Sequence[Record], delimiter: str) -> bool:
    """Whether the delimiter is only punctuation in some cells, under a header that has none."""
    rows = [record.cells for record in head]
    while rows and _is_preamble(rows[0]):
        rows, head = rows[1:], head[1:]
    filled = [row for row in rows if any(row)]
    width = usual_width(filled)
    if width == 1:
        return True
    if len(filled[0]) > 1:
        return False
    wide = next(at for at, row in enumerate(rows) if len(row) == width)
    share = sum(len(row) == width for row in rows[wide:]) / max(1, sum(map(any, rows[wide:])))
    if is_clear_header(rows[wide], rows[wide + 1 :]) and share > _WIDE_SHARE:
        return False
    if sum(map(any, rows[:wide])) > 2 * len(rows[wide:]):
        return True
    if wide and not any(rows[wide - 1]):
        return share <= _WIDE_SHARE
    prose = head[wide].fields[1].startswith(" ")
    pairs = width == 2 and delimiter != "\t"  # such as "1,5" or "Lee,Ann"
    return share < _WIDE_SHARE_UNMARKED or prose or pairs or wide == len(rows) - 1


def _is_preamble(row: Sequence[str]) -> bool:
    comment = len(row) == 1 and row[0].startswith(("# ", CODE_FENCE))
    return comment or is_error_message(row[:1])
