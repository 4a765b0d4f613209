"""Heuristics for the top of a delimited file: which lines are titles, the header and units."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from subtab_cli.table.schema.formats import MISSING_WORDS
from subtab_cli.table.sources.csv.error_messages import is_error_message

Row = Sequence[str]

#: Opens and closes a Markdown code block, in which chat assistants return CSV.
CODE_FENCE = "```"

# These limits were chosen by experiment.
#: The number of rows from which a column's shape is judged.
_SHAPE_ROWS = 20
#: A column holds values if fewer than one in this many of its cells are text.
_TEXT_ONE_IN = 3
#: The header must be within this many rows of the top.
_MAX_TITLE_ROWS = 60
#: To judge whether a row is a title, at most this many rows below it are looked at.
_LOOKAHEAD_ROWS = 12
#: A first row of consecutive numbers is data if one of this many next rows is like it.
_SIMILAR_ROWS = 3
_MAX_UNIT_LENGTH = 15
_YEARS = range(1800, 2101)
#: Only the start of a cell is matched against `_SHAPE`, so that long cells cost no more time.
_SHAPE_LENGTH = 100

_SHAPE = re.compile(
    r"(?P<date>\d{1,4}([-/.])\d\d?\2\d{1,4}(?:[ T].*)?|\d\d?:\d\d.*|\d{4}-\d\d"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}(?: .*)?|[a-z]{3,9} \d\d?, \d{4}(?: .*)?)"
    r"|(?P<number>[-+−(]?[$€£]?\.?\d[\d.,'\s]*(?:e[-+]?\d+)?[-%)]?)"
    r"|(?P<boolean>true|false)",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"[\[(].*[\])]|-*")
_UNIT = re.compile(
    r"[\[(].+[\])]|[%‰$€£¥°].*|(?:[nuµμmcdhkMG]?(?:m|g|s|l|L|Pa|bar|Wh?|V|A|Hz|J|N|mol|B)"
    r"|h|hrs?|min|sec|K|t|ft|in|mi|lbs?|oz|pct|ppm|rpm|mph|kcal|deg ?[CF]?|USD|EUR|GBP|CHF|pcs"
    r"|seconds|minutes|hours|days|years)"
    r"[23²³]?(?:[/ ].+)?"
)


def shape(cell: str) -> str | None:
    """Roughly what a cell holds: "date", "number", "boolean" or "text". None if it is missing."""
    if cell.lower() in MISSING_WORDS:
        return None
    found = _SHAPE.fullmatch(cell[:_SHAPE_LENGTH])
    return str(found.lastgroup) if found else "text"


def value_columns(rows: Sequence[Row]) -> dict[int, str]:
    """The shape of each column, by position, whose first rows are mostly not text."""
    shapes = {}
    for at, cells in enumerate(zip_longest(*rows[:_SHAPE_ROWS], fillvalue="")):
        counts = Counter(filter(None, map(shape, cells)))
        if counts and _TEXT_ONE_IN * counts["text"] < counts.total():
            shapes[at] = counts.most_common(1)[0][0]
    return shapes


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def is_all_text(row: Row) -> bool:
    return set(map(shape, row)) == {"text"}


def is_clear_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether there are columns of numbers, dates or booleans, and the row has text above each."""
    columns = [at for at in value_columns(below) if at < len(row) and row[at]]
    return bool(columns) and all(shape(row[at]) == "text" for at in columns)


def title_rows(rows: Sequence[Row], width: int) -> int:
    """The number of rows above the header, or above the data if there is no header."""
    top = next((at for at, row in enumerate(rows) if any(row)), 0)
    for at, row in enumerate(rows[top:_MAX_TITLE_ROWS], top):
        below = rows[at + 1 :]
        if any(row) and not _is_title(row, below, width):
            return top if _is_sparse_start(rows[top:at], row, below, width) else at
    return top


def _is_title(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether a row is above the table, whose rows have `width` cells."""
    following = next(filter(any, below), None)
    fence = row[0].startswith(CODE_FENCE)
    if following is None:
        return fence
    if width == 1:
        # A first line such as "ERROR: ..." is skipped, unless the next line has ": " too, which
        # suggests that the file is a log.
        return fence or (is_error_message(row) and ": " not in following[0])
    return (
        len(row) == 1
        or (count_filled(row) == 1 and bool(row[0]))
        or _is_comment(row, following, width)
        or _starts_metadata_block(row, below, width)
        or _is_date_line(row, following, width)
        or _is_above_fuller_header(row, below, width)
    )


def _is_comment(row: Row, following: Row, width: int) -> bool:
    """A single line that starts with # and is as wide as the table is a header, not a comment."""
    several = row[0].startswith("# ") and following[0].startswith("# ")
    return several or (row[0].startswith("#") and len(row) != width)


def _starts_metadata_block(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether lines such as "Account,123" start here, followed by a blank line and the header."""
    blank = next((at for at, other in enumerate(below[:_LOOKAHEAD_ROWS]) if not any(other)), None)
    if not row[0] or blank is None or not (table := list(filter(any, below[blank:]))):
        return False
    names, *data = table
    narrower = max(map(count_filled, [row, *below[:blank]])) < count_filled(names)
    return (narrower and is_all_text(names)) or (width == 2 and is_clear_header(names, data))


def _is_date_line(row: Row, following: Row, width: int) -> bool:
    """Whether a row is like "Exported,2024-01-31", directly above a wider header."""
    labelled_date = count_filled(row) == 2 < width and bool(row[0]) and shape(row[1]) == "date"
    return labelled_date and count_filled(following) >= width and is_all_text(following)


def _is_above_fuller_header(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether a row with gaps or repeats, such as names of column groups, is above a header."""
    sparse = len(set(filter(None, row))) < width - 1 or len(row) < width
    nearby = enumerate(below[:_LOOKAHEAD_ROWS])
    full = next((at for at, other in nearby if count_filled(other) >= width), None)
    if not sparse or full is None:
        return False
    if full > 0 and len(row) >= width and count_filled(row) > 2:
        return False  # names of groups would be directly above the header
    return is_all_text(below[full]) and is_clear_header(below[full], below[full + 1 :])


def _is_sparse_start(titles: Sequence[Row], row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether the supposed titles belong to the table: they have its width, and data follows."""
    full = width > 1 and bool(titles) and all(len(title) == width for title in titles)
    return full and (count_filled(row) == 1 or not is_header(row, below))


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row holds names. It does unless its cells are values like those below."""
    below = [other for other in below if any(other)]
    columns = {at: own for at, own in value_columns(below or [row]).items() if at < len(row)}
    shapes = {at: shape(row[at]) for at in columns}
    if not any(shapes.values()) or any(shapes[at] not in (None, columns[at]) for at in columns):
        return True
    if not below:
        return 2 * len(columns) <= len(row) or _has_numbered_names(row)
    if all(_is_year(row[at]) for at in columns):
        # Years are names only if the cells below them are not years too.
        cells = [other[at] for other in below[:_SHAPE_ROWS] for at in columns if at < len(other)]
        if len(columns) == 1:
            return len(row) > 1 and not any(cell.isdecimal() and len(cell) > 3 for cell in cells)
        if 2 * sum(map(_is_year, cells)) > len(cells):
            return False
    return _has_numbered_names(row) and not any(map(_has_numbered_names, below[:_SIMILAR_ROWS]))


def _is_year(cell: str) -> bool:
    return len(cell) == len("2024") and cell.isdecimal() and int(cell) in _YEARS


def _has_numbered_names(row: Row) -> bool:
    """Whether a row's numbers are sorted years, or count up from 0, or from 1 after a label."""
    cells = [cell for cell in row if shape(cell) == "number"]
    if not cells or not all(cell.isdecimal() and len(cell) <= len("2024") for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {after - before for before, after in pairwise(numbers)}
    if all(map(_is_year, cells)):
        return bool(steps) and (min(steps) > 0 or max(steps) < 0)
    labelled = numbers[0] == 1 and len(numbers) > 2 and shape(row[0]) != "number"
    return steps == {1} and (numbers[0] == 0 or labelled)


def is_horizontal_rule(row: Row) -> bool:
    """Whether a row holds only runs of dashes or equals signs."""
    return any(row) and all(re.fullmatch(r"(:?-{3,}:?|={3,})?", cell) for cell in row)


def is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the header holds units of measurement."""
    columns = value_columns(below)
    units = [cell for at, cell in enumerate(row) if at in columns and cell]
    others = [cell for at, cell in enumerate(row) if at not in columns]
    if not is_all_text(units) or max(map(len, units)) > _MAX_UNIT_LENGTH:
        return False
    # Other words, such as "unknown" or "?", are more likely bad cells in a row of data.
    known = any(map(_UNIT.fullmatch, units)) or (len(row) > 1 and set(units) == {"-"})
    return known and all(map(_BRACKETED.fullmatch, others))
