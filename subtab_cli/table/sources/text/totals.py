"""Telling a row of totals from a row of data."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest

from subtab_cli.table.schema.money import CURRENCY
from subtab_cli.table.sources.text.shapes import Row, shape

# These limits were chosen by experiment.
#: A total may differ by this fraction from the sum of the cells, which may be rounded. With a plain
#: label it may differ by the second, as percentages do that add up to 99.9.
_TOLERANCE, _LABELLED_TOLERANCE = 1e-4, 2e-3
#: Longer cells are cut before they are parsed as amounts, to bound the time.
_AMOUNT_LENGTH = 40
#: Without a plain label, a sum of fewer cells than this may be matched by chance.
_MIN_SUMMED = 3
#: So may small round sums, as in 10, 20, 30 and 60. Together, the sums must have this many
#: significant digits or this many cells.
_SURE_DIGITS, _SURE_CELLS = 3, 6
#: In a file too long to sum, a total is this many times the sum of the first and last rows.
_FAR_ABOVE = 10

_LABEL = re.compile(
    r"(?:(grand |sub|overall )?totals?|sum|(gesamt)?summe|gesamt(ergebnis)?|insgesamt"
    r"|total[et]|totaal|total g[eé]n[eé]ral|razem|celkem|toplam"
    r"|итого|всего|[合总]计|[合総總]計|합계):?",
    re.I,
)
_LABEL_WITH_WORDS = re.compile(rf"(.* )?({_LABEL.pattern})( .*)?", re.I)
_LOOSE_LABEL = re.compile(rf"\b({_LABEL.pattern}|all|overall)(?!\w)", re.I)


def has_total_label(row: Row) -> bool:
    return bool(_LABEL.fullmatch(next(filter(None, row), "").strip("*")))


def may_be_total(row: Row) -> bool:
    """Whether a row has no label, or one like "All regions", so that its sums are worth testing."""
    return any(row) and (not row[0] or bool(_LOOSE_LABEL.search(row[0])))


def is_total(row: Row, others: Sequence[Row], *, keyed: bool, whole: bool) -> bool:
    """Whether a row holds totals: by its label under numbers or dates (`keyed`), or by its sums.

    `others` holds all the other rows if `whole`, and else the first and last of a long file.
    """
    if not may_be_total(row) or any(map(has_total_label, others)):
        return False
    labelled, rows = has_total_label(row), list(filter(any, others))
    if keyed and (labelled or (_LABEL_WITH_WORDS.fullmatch(row[0]) and resembles_total(row, rows))):
        return True
    if not whole:
        columns = _with_columns(row, rows)
        return labelled and any(abs(n) > _FAR_ABOVE * sum(map(abs, own)) > 0 for n, own in columns)
    sums = [
        (total, cells)
        for total, cells in _with_columns(row, rows)
        if math.isclose(sum(cells), total, rel_tol=_LABELLED_TOLERANCE if labelled else _TOLERANCE)
        and (labelled or len(cells) >= _MIN_SUMMED)
    ]
    if labelled or not sums:
        return bool(sums)
    digits = sum(len(re.sub(r"\D", "", str(total)).strip("0")) for total, _ in sums)
    is_sure = digits >= _SURE_DIGITS or sum(len(cells) for _, cells in sums) >= _SURE_CELLS
    numbers = sum(shape(cell) == "number" for cell in row)
    return is_sure and (len(sums) > 1 or numbers == 1) and all(other[0] for other in rows)


def resembles_total(row: Row, some: Sequence[Row]) -> bool:
    """Whether a row is labelled as a total, or has numbers as large as the sums of `some` rows."""
    reaches = [
        len(cells) >= _MIN_SUMMED and abs(total) >= abs(sum(cells))
        for total, cells in _with_columns(row, some)
    ]
    return has_total_label(row) or (may_be_total(row) and 2 * sum(reaches) > len(reaches))


def _with_columns(row: Row, rows: Sequence[Row]) -> list[tuple[float, list[float]]]:
    """Each of a row's numbers, with those of the other `rows` in its column. Zeros are left out."""
    columns = zip(map(_amount, row), zip_longest(*rows, fillvalue=""), strict=False)
    return [(own, list(filter(None, map(_amount, cells)))) for own, cells in columns if own]


def _amount(cell: str) -> float:
    """A cell's number, with either decimal mark, or 0 if it holds none."""
    bare = re.sub(rf"{CURRENCY}|[*)\s]", "", cell[:_AMOUNT_LENGTH])
    bare = re.sub("^[(−]", "-", bare)
    found = re.fullmatch(r"(-?[\d.,']*?\d)(?:[.,](\d\d?|\d{4,}))?", bare)
    return float(f"{re.sub(r'[^-0-9]', '', found[1])}.{found[2] or 0}") if found else 0
