"""Predicting which columns will hold different values in later batches, though nothing is wrong."""

import calendar
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.columns import name_hints
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind

#: An effective sample size below this says too little about the next batch. A rule of thumb.
_FEWEST_INDEPENDENT = 30
#: An autocorrelation is significant beyond this many standard errors.
_STANDARD_ERRORS = 3
#: A text column holds dates if this share of its values, out of about this many, contain one.
_DATED_SHARE, _SEARCHED_TEXTS = 0.8, 200
#: A column named like a serial number is taken for one only if it has more values than this.
_MANY_SERIALS = 5 * FEW_VALUES
#: Years, epoch times and serial numbers are at least this large.
_LEAST_YEAR = 1900
#: Their least value is also at least this share of their greatest, as in 1960 to 2020.
_NARROW_RATIO = 0.97
#: Fewer distinct whole numbers than this are often in order by chance.
_FEWEST_SORTED = 3
#: A column of this many rows is nearly sorted if it has this correlation with the row number.
_TREND_ROWS, _TREND_CORRELATION = 100, 0.95
#: Two batches are compared only if each has this many values. A rule of thumb.
_FEWEST_COMPARED = 30
#: Two batches have different categories if they share less than this. Chosen by experiment.
_SHARED_CATEGORIES = 0.2

_MONTHS_AND_DAYS = {
    name.lower()
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
    for name in names
}
_DATED = re.compile(r"(?<!\d)(19|20)\d\d(\d\d){0,2}(?!\d)|\d\d?[-/.]\d\d?[-/.]\d\d")


@dataclass(frozen=True, eq=False)
class TrainingColumn:
    """A column in the pooled sample of the good batches."""

    cells: EncodedColumn
    bins: ColumnBins
    personal: bool
    #: Later batches will hold new values, as with dates and identifiers.
    moving: bool
    #: The values drift over time, as temperatures do, so only wide bounds are learned.
    autocorrelated: bool

    @property
    def name(self) -> str:
        return self.cells.column.name

    @property
    def filled(self) -> float:
        """The share of rows with a value."""
        return int(self.cells.counts.sum()) / len(self.cells.codes)

    @property
    def stable(self) -> bool:
        """Whether checks may name the column's values: they will recur, and are not personal."""
        return not (self.personal or self.moving or self.autocorrelated)


def calendar_span(cells: EncodedColumn) -> tuple[int, int] | None:
    """The values that a column may take if it is a part of a date, such as 0 to 12 for a month."""
    if not _whole_numbers(cells):
        return None
    spans = name_hints.date_part_spans(cells.column.name)
    return next((s for s in spans if s[0] <= cells.values[0] and cells.values[-1] <= s[1]), None)


def is_moving(cells: EncodedColumn, batches: Sequence[EncodedColumn]) -> bool:
    """Whether later batches will hold new values. `batches` has the column in each good batch."""
    if not len(cells.values):
        return False
    name = cells.column.name
    if cells.column.kind.temporal or calendar_span(cells) or _disjoint(batches[0], batches[-1]):
        return True
    if name_hints.names_batch(name) or role_of(cells) in (Role.COUNTER, Role.IDENTIFIER):
        return True
    if not cells.ordered:
        texts = cells.values[:: len(cells.values) // _SEARCHED_TEXTS + 1].tolist()
        dated = sum(text.lower() in _MONTHS_AND_DAYS or bool(_DATED.search(text)) for text in texts)
        return name_hints.names_date_part(name) or dated >= _DATED_SHARE * len(texts)
    serial = name_hints.names_sequence(name) and len(cells.values) > _MANY_SERIALS
    return serial or far_from_zero(cells) or all(map(_sorted, batches))


def is_autocorrelated(cells: EncodedColumn) -> bool:
    """Whether adjacent rows are so alike that the column's effective sample size is small.

    With a lag-1 autocorrelation r of the ranks, n rows count as n (1 - r) / (1 + r).
    """
    ranks = cells.codes[cells.codes >= 0]
    if not cells.column.kind.numeric or not cells.ordered or len(cells.values) <= FEW_VALUES:
        return False
    centred = ranks - ranks.mean()
    r = float((centred[1:] * centred[:-1]).sum() / (centred**2).sum())
    significant = r > _STANDARD_ERRORS / math.sqrt(len(ranks))
    return significant and len(ranks) * (1 - r) / (1 + r) < _FEWEST_INDEPENDENT


def far_from_zero(cells: EncodedColumn) -> bool:
    """Whether whole numbers are large and close together, as years and serial numbers are."""
    if not _whole_numbers(cells):
        return False
    return bool(cells.values[0] >= max(_LEAST_YEAR, _NARROW_RATIO * cells.values[-1]))


def _whole_numbers(cells: EncodedColumn) -> bool:
    numeric = cells.column.kind.numeric and cells.ordered and len(cells.values) > 0
    return numeric and bool((cells.values == np.floor(cells.values)).all())


def _sorted(cells: EncodedColumn) -> bool:
    """Whether values rise or fall with the row number, as running totals do."""
    codes = cells.codes[cells.codes >= 0]
    if len(cells.values) < (_FEWEST_SORTED if cells.column.kind is Kind.INTEGER else FEW_VALUES):
        return False
    steps = np.diff(codes)
    if abs(steps.sum()) == np.abs(steps).sum():
        return True
    if len(codes) < _TREND_ROWS:
        return False
    return bool(abs(np.corrcoef(codes, np.arange(len(codes)))[0, 1]) > _TREND_CORRELATION)


def _disjoint(first: EncodedColumn, last: EncodedColumn) -> bool:
    """Whether two batches share few categories, or their interdecile ranges do not overlap."""
    if first is last or min(first.counts.sum(), last.counts.sum()) < _FEWEST_COMPARED:
        return False
    if first.ordered and last.ordered:
        spans = [np.nanquantile(c.numbers, [0.1, 0.9], method="nearest") for c in (first, last)]
        return bool(spans[0][1] < spans[1][0] or spans[1][1] < spans[0][0])
    known = set(first.values.tolist())
    seen = [value in known for value in last.values.tolist()]
    return bool(last.counts[seen].sum() < _SHARED_CATEGORIES * last.counts.sum())
