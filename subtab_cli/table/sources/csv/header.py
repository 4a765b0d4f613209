"""Telling a table's rows from the titles, names, units and footers around them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from subtab_cli.table.schema.formats import MISSING_WORDS

Row = Sequence[str]

_BODY_ROWS = 20
_MOST_TITLES = 60
_SHAPE = re.compile(
    r"(?P<date>\d{1,4}([-/.])\d\d?\2\d{1,4}(?:[ T].*)?|\d\d?:\d\d.*|\d{4}-\d\d"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}(?: .*)?|[a-z]{3,9} \d\d?, \d{4}(?: .*)?)"
    r"|(?P<number>[-+−(]?[$€£]?\.?\d[\d.,'\s]*(?:e[-+]?\d+)?[-%)]?)"
    r"|(?P<truth>true|false)",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|totale|totaal|итого|合计|合計", re.I)
_REMARK = re.compile(r"[#*(©`]|.*: |(source|note|end of|generated|exported|copyright)", re.I)
#: How databases and their clients start the message that ends a failed export.
_ERROR = re.compile(
    r"(\w+: )?(\w*(error|exception)|fatal|panic)( \d+)?( \(\w+\))?( at line \d+)?:"
    r"|ORA-\d{5}|Msg \d+, Level|Traceback \(",
    re.I,
)
_BRACKETED = re.compile(r"[\[(].*[\])]|-*")
_UNIT = re.compile(
    r"[\[(].+[\])]|[%‰$€£¥°].*|(?:[nuµμmcdhkMG]?(?:m|g|s|l|L|Pa|bar|Wh?|V|A|Hz|J|N|mol|B)"
    r"|h|hrs?|min|sec|K|t|ft|in|mi|lbs?|oz|pct|ppm|rpm|mph|kcal|deg ?[CF]?|USD|EUR|GBP|CHF|pcs"
    r"|seconds|minutes|hours|days|years)"
    r"[23²³]?(?:[/ ].+)?"
)


def shape(cell: str) -> str | None:
    """Roughly what a cell holds: a date, a number, a truth value or text. None if it is missing."""
    if cell.lower() in MISSING_WORDS:
        return None
    found = _SHAPE.fullmatch(cell[:100])
    return str(found.lastgroup) if found else "text"


def value_columns(rows: Sequence[Row]) -> dict[int, str]:
    """The shape of each column in which the first rows mostly hold something other than text."""
    shapes = {}
    for at, cells in enumerate(zip_longest(*rows[:_BODY_ROWS], fillvalue="")):
        counts = Counter(filter(None, map(shape, cells)))
        if counts and 3 * counts["text"] < counts.total():
            shapes[at] = counts.most_common(1)[0][0]
    return shapes


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def names_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is plainly a header: it has text above every column of values."""
    columns = [at for at in value_columns(below) if at < len(row) and row[at]]
    return bool(columns) and all(shape(row[at]) == "text" for at in columns)


def title_rows(rows: Sequence[Row], width: int) -> int:
    """How many rows stand above the header, or above the data if there is no header."""
    top = next((at for at, row in enumerate(rows) if any(row)), 0)
    for at, row in enumerate(rows[top:_MOST_TITLES], top):
        below = rows[at + 1 :]
        if any(row) and not _is_title(row, below, width):
            return top if _is_sparse_start(rows[top:at], row, below, width) else at
    return top


def _is_title(row: Row, below: Sequence[Row], width: int) -> bool:
    if not any(map(any, below)) or width == 1:
        return row[0].startswith("```")
    filled, following = _filled(row), next(filter(any, below))
    comments = row[0].startswith("# ") and following[0].startswith("# ")
    if comments or (row[0].startswith("#") and len(row) != width):
        return True
    if len(row) == 1 or (filled == 1 and row[0]):
        return True
    gap = next((at for at, other in enumerate(below[:12]) if not any(other)), None)
    block = [row, *below[: gap or 0]]
    if row[0] and gap is not None and (rest := [other for other in below[gap:] if any(other)]):
        # Details of an export, such as "Account,123", which a blank line sets off from the table.
        narrow = max(map(_filled, block)) < _filled(rest[0]) and set(map(shape, rest[0])) == {
            "text"
        }
        if narrow or (width == 2 and names_columns(rest[0], rest[1:])):
            return True
    detail = filled == 2 < width and row[0] and shape(row[1]) == "date"
    if detail and _filled(following) >= width and set(map(shape, following)) == {"text"}:
        return True  # such as "Exported,2024-01-31"
    # Names of groups, or more details, above the real names.
    sparse = len(set(filter(None, row))) < width - 1 or len(row) < width
    names = next((at for at, other in enumerate(below[:12]) if _filled(other) >= width), None)
    if not sparse or names is None or (names and len(row) >= width and filled > 2):
        return False
    return set(map(shape, below[names])) == {"text"} and names_columns(
        below[names], below[names + 1 :]
    )


def _is_sparse_start(titles: Sequence[Row], row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether what looked like titles is the table's own start, since data and no header follow."""
    full = bool(titles) and all(len(title) == width for title in titles)
    return full and (_filled(row) == 1 or not is_header(row, below))


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """A first row holds names, unless its cells are values like those below them."""
    below = [other for other in below if any(other)]
    columns = {at: own for at, own in value_columns(below or [row]).items() if at < len(row)}
    shapes = {at: shape(row[at]) for at in columns}
    if not any(shapes.values()) or any(shapes[at] not in (None, columns[at]) for at in columns):
        return True
    if not below:
        return 2 * len(columns) <= len(row) or _numbers_columns(row)
    if all(_is_year(row[at]) for at in columns):
        # Years name columns of other things, and one alone must stand out from what is below it.
        cells = [other[at] for other in below[:_BODY_ROWS] for at in columns if at < len(other)]
        if len(columns) == 1:
            return len(row) > 1 and not any(cell.isdecimal() and len(cell) > 3 for cell in cells)
        if 2 * sum(map(_is_year, cells)) > len(cells):
            return False
    return _numbers_columns(row) and not any(map(_numbers_columns, below[:3]))


def _is_year(cell: str) -> bool:
    return len(cell) == 4 and cell.isdecimal() and 1800 <= int(cell) <= 2100


def _numbers_columns(row: Row) -> bool:
    """Whether a row's numbers are years in order, or count its columns."""
    cells = [cell for cell in row if shape(cell) == "number"]
    if not cells or not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {after - before for before, after in pairwise(numbers)}
    if all(map(_is_year, cells)):
        return bool(steps) and (min(steps) > 0 or max(steps) < 0)
    labelled = numbers[0] == 1 and len(numbers) > 2 and shape(row[0]) != "number"
    return steps == {1} and (numbers[0] == 0 or labelled)


def is_rule(row: Row) -> bool:
    """Whether a row is only a line that is drawn across the table."""
    return any(row) and all(re.fullmatch(r"(:?-{3,}:?|={3,})?", cell) for cell in row)


def is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the header holds units, or only rules the names off."""
    if is_rule(row):
        return True
    columns = value_columns(below)
    units = [cell for at, cell in enumerate(row) if at in columns and cell]
    others = [cell for at, cell in enumerate(row) if at not in columns]
    if not units or not all(shape(cell) == "text" and len(cell) < 16 for cell in units):
        return False
    # Other words, such as "unknown" or "?", are more likely bad cells in a row of data.
    known = any(map(_UNIT.fullmatch, units)) or (len(row) > 1 and set(units) == {"-"})
    return known and all(map(_BRACKETED.fullmatch, others))


def footer_rows(last: Sequence[Row], body: Sequence[Row], width: int, whole: bool) -> int:
    """How many `last` rows are remarks or totals. `body` is the data's start, or the `whole`."""
    keyed = 0 in value_columns(body[: max(1, len(body) - 3)])
    count = 0
    for at in reversed(range(len(last))):
        row = last[at]
        if not any(row):
            continue
        apart = any(not any(other) for other in last[max(0, at - 4) : at])
        above = body[: len(body) - (len(last) - at)] if whole else None
        if not (_is_remark(row, width, keyed, apart) or _is_total(row, above, keyed)):
            break
        count = len(last) - at
    return count


def _is_remark(row: Row, width: int, keyed: bool, apart: bool) -> bool:
    """`keyed` rows start with a number or a date. A row is `apart` after a blank line."""
    if width == 1 or shape(row[0]) != "text":
        return row[0] == "```"
    alone, short = _filled(row) == 1, len(row) < width
    marked, prose = bool(_REMARK.match(row[0])), " " in row[0]
    if alone:
        return (
            (marked and (short or apart or keyed))
            or (prose and keyed)
            or (apart and ((short and keyed) or len(row[0].split()) > 2))
        )
    return short and apart and (marked or (prose and keyed))


def is_error_message(row: Row) -> bool:
    """
    >>> [is_error_message([text]) for text in ("ERROR 2013 (HY000): Lost", "Error bars: 95%")]
    [True, False]
    """
    return bool(_ERROR.match(", ".join(row)))


def labels_total(row: Row) -> bool:
    return bool(_TOTAL.fullmatch(next(filter(None, row), "")))


def _is_total(row: Row, above: Sequence[Row] | None, keyed: bool) -> bool:
    """A row labelled as the total, in a column of values or with a sum that proves it."""
    if not labels_total(row) or any(map(labels_total, above or ())):
        return False
    if keyed:
        return True
    sums = [sum(map(_amount, cells)) for cells in zip_longest(*(above or ()), fillvalue="")]
    return any(
        total and math.isclose(total, _amount(cell), rel_tol=1e-4)
        for total, cell in zip(sums, row, strict=False)
    )


def _amount(cell: str) -> float:
    """A cell's number, whichever its separators are, or 0."""
    if not (found := re.fullmatch(r"(-?[\d.,' ]*?\d)(?:[.,](\d\d?|\d{4,}))?", cell[:40])):
        return 0
    return float(f"{re.sub(r'[^-0-9]', '', found[1])}.{found[2] or 0}")
