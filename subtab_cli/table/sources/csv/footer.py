"""Heuristics for the end of a delimited file: which lines are remarks, totals or errors."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest

from subtab_cli.table.events import EventKind
from subtab_cli.table.sources.csv.error_messages import is_error_message, mentions_error
from subtab_cli.table.sources.csv.header import CODE_FENCE, Row, count_filled, shape, value_columns

# These limits were chosen by experiment.
#: The last rows of a short file may be its footer, so they do not show what its data is like.
_SUSPECT_ROWS = 3
#: A blank line separates this many lines after it from the table.
_SEPARATED_ROWS = 4
#: Text of this many words is taken for a sentence.
_SENTENCE_WORDS = 3
#: A total may differ by this fraction from the sum of the cells, which may be rounded.
_TOTAL_TOLERANCE = 1e-4
#: Longer cells are cut before they are parsed as amounts, to bound the time.
_AMOUNT_LENGTH = 40

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|totale|totaal|итого|合计|合計", re.I)
_ROW_COUNT = re.compile(r"\(?[\d,.]+ (rows?|records?|row\(s\))( affected| selected)?\.?\)?", re.I)
#: A line that starts like this is about the data, whatever words follow.
_ANNOTATION = re.compile(r"©|(sources?|notes?|copyright)\b", re.I)
_REMARK = re.compile(rf"{_ANNOTATION.pattern}|[#*`]|(end of|generated|exported)\b", re.I)
#: The start of a line that may be a remark: a label with a colon, a symbol or a usual word.
_MARKER = re.compile(r".*?: |[#*(©`] ?|source|note|end of|generated|exported|copyright", re.I)


def footer_rows(last: Sequence[Row], body: Sequence[Row], width: int, whole: bool) -> int:
    """How many of the file's `last` rows are a footer.

    `body` holds the first rows of the data. `whole` says that it holds all of them.
    """
    typical = body[: max(1, len(body) - _SUSPECT_ROWS)]
    keyed = 0 in value_columns(typical)
    first_cells = [row[0] for row in typical if len(row) >= width and row[0]]
    count = _error_rows(last, first_cells, width, keyed)
    for at in reversed(range(len(last) - count)):
        row = last[at]
        if not any(row):
            continue
        separated = any(not any(other) for other in last[max(0, at - _SEPARATED_ROWS) : at])
        above = body[: len(body) - (len(last) - at)] if whole else None
        remark = _is_remark(row, width, keyed, separated)
        if remark and not (separated or keyed) and _resembles_data(row[0], first_cells):
            break  # a row that was cut short
        if not (remark or _is_total(row, above, keyed)):
            break
        count = len(last) - at
    return count


def kind_of_footer(row: Row) -> EventKind:
    """The form of a footer line. Learned checks accept only the forms that good batches had."""
    text = ", ".join(filter(None, row))
    if is_error_message(row) or (mentions_error(row) and not _ANNOTATION.match(text)):
        return EventKind.ERROR_MESSAGES
    if has_total_label(row):
        return EventKind.TOTAL_ROWS
    if _ROW_COUNT.fullmatch(text):
        return EventKind.ROW_COUNT_LINES
    return EventKind.FOOTER_LINES if _REMARK.match(text) else EventKind.UNKNOWN_LINES


def _error_rows(last: Sequence[Row], first_cells: Sequence[str], width: int, keyed: bool) -> int:
    """How many last rows are an error message, which may have as many cells as a row of data."""
    if not (keyed or width == 1) or any(mentions_error([cell]) for cell in first_cells):
        return 0
    filled = [at for at, row in enumerate(last) if any(row)]
    for at in reversed(filled[-_SUSPECT_ROWS:]):
        cell = last[at][0]
        if is_error_message([cell]) or (keyed and mentions_error([cell]) and " " in cell):
            return 0 if _resembles_data(cell, first_cells) else len(last) - at
        if shape(cell) != "text" or len(cell.split()) < _SENTENCE_WORDS:
            break  # not a further line of a message
    return 0


def _resembles_data(cell: str, first_cells: Sequence[str]) -> bool:
    """Whether a cell that starts like a remark may be one of the first column's values.

    It may if it is a single word, if another cell starts in the same way, or if it has a label
    with a colon as most cells do.
    """
    if not (marker := _MARKER.match(cell)) or _ROW_COUNT.fullmatch(cell) or cell == CODE_FENCE:
        return False
    same = cell.isalpha() or any(other.startswith(marker[0]) for other in first_cells)
    labelled = marker[0].endswith(": ") and not _ANNOTATION.match(cell)
    return same or (labelled and 2 * sum(": " in own for own in first_cells) > len(first_cells))


def _is_remark(row: Row, width: int, keyed: bool, separated: bool) -> bool:
    """Whether a row is text below the table.

    `keyed` says that rows of data start with a number or a date, and `separated` that a blank line
    is shortly above this row.
    """
    if width == 1 or shape(row[0]) != "text":
        return row[0] == CODE_FENCE
    short, marked = len(row) < width, bool(_MARKER.match(row[0]))
    prose_under_keys = keyed and " " in row[0]
    if count_filled(row) > 1:
        return short and separated and (marked or prose_under_keys)
    if separated:
        sentence = len(row[0].split()) >= _SENTENCE_WORDS
        return marked or prose_under_keys or sentence or (short and keyed)
    return prose_under_keys or (marked and (short or keyed))


def has_total_label(row: Row) -> bool:
    return bool(_TOTAL.fullmatch(next(filter(None, row), "")))


def _is_total(row: Row, above: Sequence[Row] | None, keyed: bool) -> bool:
    """Whether a row is labelled as a total, and is under numbers or dates or holds a column's sum.

    `above` holds all the rows above it, or is None if the file is too long for that.
    """
    if not has_total_label(row) or any(map(has_total_label, above or ())):
        return False
    if keyed:
        return True
    sums = [sum(map(_amount, cells)) for cells in zip_longest(*(above or ()), fillvalue="")]
    return any(
        total and math.isclose(total, _amount(cell), rel_tol=_TOTAL_TOLERANCE)
        for total, cell in zip(sums, row, strict=False)
    )


def _amount(cell: str) -> float:
    """A cell's number, with either decimal mark, or 0 if it holds none."""
    found = re.fullmatch(r"(-?[\d.,' ]*?\d)(?:[.,](\d\d?|\d{4,}))?", cell[:_AMOUNT_LENGTH])
    return float(f"{re.sub(r'[^-0-9]', '', found[1])}.{found[2] or 0}") if found else 0
