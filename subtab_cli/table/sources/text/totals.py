"""Telling a row of totals from a row of data."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest

from subtab_cli.table.sources.text.shapes import Row, shape

# These limits were chosen by experiment.
#: A total may differ by this fraction from the sum of the cells, which may be rounded.
_TOLERANCE = 1e-4
#: Longer cells are cut before they are parsed as amounts, to bound the time.
_AMOUNT_LENGTH = 40
#: Without a plain label, a sum of fewer cells than this may be matched by chance.
_MIN_SUMMED = 3

_LABEL = re.compile(
    r"(grand |sub|overall )?totals?:?|sum|summe|gesamt|totale|totaal|итого|合计|合計", re.I
)
_LOOSE_LABEL = re.compile(rf"\b({_LABEL.pattern}|all|overall)(?!\w)", re.I)


def has_total_label(row: Row) -> bool:
    return bool(_LABEL.fullmatch(next(filter(None, row), "").strip("*")))


def may_be_total(row: Row) -> bool:
    """Whether a row has no label, or one like "All regions", so that its sums are worth testing."""
    return any(row) and (not row[0] or bool(_LOOSE_LABEL.search(row[0])))


def is_total(row: Row, others: Sequence[Row] | None, keyed: bool) -> bool:
    """Whether a row holds totals: by its label under numbers or dates (`keyed`), or by its sums.

    `others` holds all the other rows, or is None if the file is too long for that.
    """
    if not may_be_total(row) or any(map(has_total_label, others or ())):
        return False
    labelled = has_total_label(row)
    if labelled and keyed:
        return True
    rows = list(filter(any, others or ()))
    columns = [list(map(_amount, cells)) for cells in zip_longest(*rows, fillvalue="")]
    sums = sum(
        sum(map(bool, cells)) >= (1 if labelled else _MIN_SUMMED)
        and math.isclose(sum(cells) or math.nan, _amount(cell), rel_tol=_TOLERANCE)
        for cells, cell in zip(columns, row, strict=False)
    )
    if labelled or not sums:
        return bool(sums)
    numbers = sum(shape(cell) == "number" for cell in row)
    return (sums > 1 or numbers == 1) and all(other[0] for other in rows)


def _amount(cell: str) -> float:
    """A cell's number, with either decimal mark, or 0 if it holds none."""
    bare = re.sub("[$€£¥*]", "", cell[:_AMOUNT_LENGTH]).strip()
    found = re.fullmatch(r"(-?[\d.,' ]*?\d)(?:[.,](\d\d?|\d{4,}))?", bare)
    return float(f"{re.sub(r'[^-0-9]', '', found[1])}.{found[2] or 0}") if found else 0
