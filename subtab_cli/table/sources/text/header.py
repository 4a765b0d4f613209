"""Heuristics for the top of a delimited file: which lines are titles, and which the header."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from subtab_cli.table.sources.text.error_messages import is_error_message
from subtab_cli.table.sources.text.names import names_groups
from subtab_cli.table.sources.text.shapes import (
    SHAPE_ROWS,
    Row,
    count_filled,
    is_all_text,
    is_clear_header,
    is_year,
    shape,
    value_columns,
)
from subtab_cli.table.sources.text.skipped import CODE_FENCE, PAGE_NUMBER

# These limits were chosen by experiment.
#: The header must be within this many rows of the top.
_MAX_TITLE_ROWS = 60
#: To judge whether a row is a title, at most this many rows below it are looked at.
_LOOKAHEAD_ROWS = 12
#: A first row of consecutive numbers is data if one of this many next rows is like it.
_SIMILAR_ROWS = 3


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
    if row[0][:1] != "#" and _starts_header(row, below):
        return False
    return (
        len(row) == 1
        or (count_filled(row) == 1 and bool(row[0]))
        or _is_misfit(row, below, width)
        or _is_comment(row, following, width)
        or _starts_metadata_block(row, below, width)
        or _is_stamped(row, following, width)
        or _is_above_fuller_header(row, below, width)
    )


def _starts_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row names groups of columns, or a table that a blank line parts from another."""
    if names_groups(row, below[0]) and is_clear_header(below[0], below[1:]):
        return True
    block = list(takewhile(any, below))
    is_table = 1 < len(block) < len(below) and {count_filled(row)} == set(map(count_filled, block))
    return is_table and count_filled(row) > 2 and is_clear_header(row, block[:1])


def _is_misfit(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether a row has one cell or too many, and the next is plainly the header."""
    names, *data = filter(any, below)
    if len(names) != width or not is_all_text(list(filter(None, names))):
        return False
    is_lone = 1 == count_filled(row) < count_filled(names) - 1
    return is_lone or (count_filled(row) > width and is_clear_header(names, data))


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


def _is_stamped(row: Row, following: Row, width: int) -> bool:
    """Whether a row is like "Exported,2024-01-31" or "Sales,,Page 1", above a wider header."""
    filled = list(filter(None, row))
    if not len(filled) == 2 < width or not row[0]:
        return False
    is_stamp = shape(filled[1]) == "date" or bool(PAGE_NUMBER.fullmatch(filled[1]))
    return is_stamp and count_filled(following) >= width and is_all_text(following)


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
    unlike = [own for at, own in shapes.items() if own not in (None, columns[at])]
    if not any(shapes.values()) or "text" in unlike or 2 * len(unlike) >= len(columns):
        return True
    if not below:
        return 2 * len(columns) <= len(row) or _has_numbered_names(row)
    if all(is_year(row[at]) for at in columns):
        # Years are names only if the cells below them are not years too.
        cells = [other[at] for other in below[:SHAPE_ROWS] for at in columns if at < len(other)]
        if len(columns) == 1:
            return len(row) > 1 and not any(cell.isdecimal() and len(cell) > 3 for cell in cells)
        if 2 * sum(map(is_year, cells)) > len(cells):
            return False
    return _has_numbered_names(row) and not any(map(_has_numbered_names, below[:_SIMILAR_ROWS]))


def _has_numbered_names(row: Row) -> bool:
    """Whether a row's numbers are sorted years, or count up from 0, or from 1 after a label."""
    cells = [cell for cell in row if shape(cell) == "number"]
    if not cells or not all(cell.isdecimal() and len(cell) <= len("2024") for cell in cells):
        return False
    numbers = list(map(int, cells))
    steps = {after - before for before, after in pairwise(numbers)}
    if all(map(is_year, cells)):
        return bool(steps) and (min(steps) > 0 or max(steps) < 0)
    labelled = numbers[0] == 1 and len(numbers) > 2 and shape(row[0]) != "number"
    return steps == {1} and (numbers[0] == 0 or labelled)
