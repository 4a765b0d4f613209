"""Heuristics for the end of a delimited file: which lines are remarks, totals or errors."""

import re
from collections.abc import Sequence
from itertools import takewhile

from subtab_cli.table.sources.text.error_messages import is_error_message, mentions_error
from subtab_cli.table.sources.text.names import is_horizontal_rule
from subtab_cli.table.sources.text.shapes import Row, count_filled, shape, value_columns
from subtab_cli.table.sources.text.skipped import ANNOTATION, CODE_FENCE, ROW_COUNT
from subtab_cli.table.sources.text.totals import has_total_label, is_total

# These limits were chosen by experiment.
#: The last rows of a short file may be its footer, so they do not show what its data is like.
_SUSPECT_ROWS = 3
#: A blank line separates this many lines after it from the table.
_SEPARATED_ROWS = 4
#: Text of this many words is taken for a sentence.
_SENTENCE_WORDS = 3

#: A row with such a label is part of the footer only if it is below a row of totals.
_STATISTIC = re.compile(r"(average|avg|mean|median|min|max|count):?", re.I)
#: The start of a line that may be a remark: a label with a colon, a symbol or a usual word.
_MARKER = re.compile(r".*?: |[#*(©`] ?|source|note|end of|generated|exported|copyright", re.I)


def footer_rows(last: Sequence[Row], body: Sequence[Row], width: int, whole: bool) -> int:
    """How many of the file's `last` rows are a footer.

    `body` holds the first rows of the data. `whole` says that it holds all of them.
    """
    typical = body[: max(1, len(body) - _SUSPECT_ROWS)]
    keyed = 0 in value_columns(typical)
    first_cells = [row[0] for row in typical if len(row) >= width and row[0]]
    count = max(_error_rows(last, first_cells, width, keyed), keyed * _summary_rows(last, body))
    for at in reversed(range(len(last) - count)):
        row = last[at]
        if not any(row) or _STATISTIC.fullmatch(row[0]):
            continue
        separated = any(not any(other) for other in last[max(0, at - _SEPARATED_ROWS) : at])
        above = body[: len(body) - (len(last) - at)] if whole else [*body, *last[:at]]
        remark = _is_remark(row, width, keyed, separated)
        if remark and not (separated or keyed) and _resembles_data(row[0], first_cells):
            break  # a row that was cut short
        if not (
            remark
            or (count and is_horizontal_rule(row))
            or is_total(row, above, keyed=keyed, whole=whole)
        ):
            break
        count = len(last) - at
    return count


def _summary_rows(last: Sequence[Row], body: Sequence[Row]) -> int:
    """How many last rows are like "Subtotal", "Tax" and "Total", below numbers or dates."""
    worded = list(takewhile(lambda row: shape("".join(row[:1])) in ("text", None), last[::-1]))
    count = max((at for at, row in enumerate(worded, 1) if has_total_label(row)), default=0)
    others = [row for row in (*body, *last) if any(row) and row not in worded]
    is_apart = all(row[0] and not has_total_label(row) for row in others)
    return count if is_apart and len(worded) < len(last) else 0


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
    if not (marker := _MARKER.match(cell)) or ROW_COUNT.fullmatch(cell) or cell == CODE_FENCE:
        return False
    same = cell.isalpha() or any(other.startswith(marker[0]) for other in first_cells)
    labelled = marker[0].endswith(": ") and not ANNOTATION.match(cell)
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
