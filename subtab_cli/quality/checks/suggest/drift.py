"""Predicting which columns will hold different values in later batches, though nothing is wrong."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.columns import name_hints
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.sampling.encoded import FEW_VALUES, MISSING, EncodedColumn
from subtab_cli.table.schema.column import Kind

#: Adjacent rows are alike if their correlation is above this. Chosen by experiment.
_ALIKE = 0.6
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
    #: The same column in the sample of each batch.
    batches: Sequence[EncodedColumn]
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
    if cells.column.kind.temporal or calendar_span(cells):
        return True
    if name_hints.names_batch(name) or role_of(cells) in (Role.COUNTER, Role.IDENTIFIER):
        return True
    if not cells.ordered:
        if _disjoint(batches[0], batches[-1]):
            return True
        texts = cells.values[:: len(cells.values) // _SEARCHED_TEXTS + 1].tolist()
        dated = sum(text.lower() in _MONTHS_AND_DAYS or bool(_DATED.search(text)) for text in texts)
        return name_hints.names_date_part(name) or dated >= _DATED_SHARE * len(texts)
    serial = name_hints.names_sequence(name) and len(cells.values) > _MANY_SERIALS
    return serial or far_from_zero(cells) or all(map(_sorted, batches)) or _advances(batches)


def find_clock(columns: Sequence[EncodedColumn]) -> EncodedColumn | None:
    """The column that best says when each row happened: a date or time, or else a counter."""
    usable = [each for each in columns if each.ordered and len(each.values)]
    times = [each for each in usable if each.column.kind in (Kind.DATE, Kind.TIMESTAMP)]
    if times:
        # The fullest, and of those the first whose values lie closest together.
        return min(
            times, key=lambda each: (-round(each.counts.sum() / len(each.codes), 2), _era(each))
        )
    if not any(
        calendar_span(each) or name_hints.names_date_part(each.column.name) for each in usable
    ):
        return None
    moving = [each for each in usable if len(each.values) > FEW_VALUES and is_moving(each, [each])]
    return max(moving, key=lambda each: (_sorted(each), len(each.values)), default=None)


def _era(cells: EncodedColumn) -> int:
    """The order of magnitude of the days that the middle half of some times span."""
    low, high = np.nanquantile(cells.numbers, [0.25, 0.75], method="nearest")
    return int(np.log10(1 + np.nan_to_num(high - low) / SECONDS_PER_DAY))


def is_autocorrelated(cells: EncodedColumn, clock: EncodedColumn | None) -> bool:
    """Whether rows that are adjacent, in the table or in time, have similar values."""
    if clock is None:  # without a time, similar neighbours are taken to come from sorting
        return False
    orders = cells.codes, cells.codes[np.argsort(clock.codes, kind="stable")]
    return any(_autocorrelation(codes[codes >= 0], cells.ordered) > _ALIKE for codes in orders)


def has_outages(subject: TrainingColumn) -> bool:
    """Whether a measure's gaps come in runs of adjacent rows, as when a sensor is off."""
    gaps = (subject.cells.codes == MISSING).astype(int)
    return subject.autocorrelated and _autocorrelation(gaps, ordered=False) > _ALIKE


def _autocorrelation(codes: Ints, ordered: bool) -> float:
    """The lag-1 correlation of ranks, or for categories, Cohen's kappa of adjacent rows."""
    if len(codes) < _FEWEST_COMPARED or codes.min() == codes.max():
        return 0.0
    if not ordered:
        chance = float(((np.bincount(codes) / len(codes)) ** 2).sum())
        return (float((codes[1:] == codes[:-1]).mean()) - chance) / (1 - chance)
    centred = codes - codes.mean()
    return float((centred[1:] * centred[:-1]).sum() / (centred**2).sum())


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


def _advances(batches: Sequence[EncodedColumn]) -> bool:
    """Whether each batch's values start where those of the one before end."""
    ends = [(own.values[0], own.values[-1]) for own in batches if own.ordered and len(own.values)]
    return len(ends) > 1 and all(a[0] < b[0] and a[1] <= b[0] for a, b in pairwise(sorted(ends)))


def _disjoint(first: EncodedColumn, last: EncodedColumn) -> bool:
    """Whether two batches share few categories."""
    if first is last or min(first.counts.sum(), last.counts.sum()) < _FEWEST_COMPARED:
        return False
    known = set(first.values.tolist())
    seen = [value in known for value in last.values.tolist()]
    return bool(last.counts[seen].sum() < _SHARED_CATEGORIES * last.counts.sum())
