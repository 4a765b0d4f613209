"""Proposing bounds for numbers and dates that allow for growth and seasons, but not for damage."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.row_checks import EXACT_INTEGERS, InRange
from subtab_cli.quality.checks.sample_checks import Median
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn, calendar_span, far_from_zero
from subtab_cli.quality.checks.suggest.tolerance import two_digits
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind

#: From fewer values than this, only a column's type and its rate of gaps are learned.
FEWEST_TO_LEARN = 20

_SECONDS_PER_YEAR = 365.2425 * SECONDS_PER_DAY
#: Adding a margin to larger numbers could overflow a double.
_LARGEST = 1e300
#: Bounds start from these quantiles, so that a few outliers cannot widen them.
_LOW, _HIGH = 0.01, 0.99
#: Dates may be at least this many years older than those seen. The bound is a multiple of five.
_YEARS_BACK, _YEAR_STEP = 10, 5

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: A value is far outside if it lies this many spans beyond all that were seen: for a short
#: tail, and for the longest.
_FAR_SPANS, _MOST_FAR_SPANS = 5, 100
#: The bulk of the values may move by this factor, or by this many spans.
_BULK_FACTOR, _BULK_SPANS = 3, 1.5
#: Or by this power of the ratio between its end and its median.
_TAIL_POWER = 0.7
#: The bulk lies between these quantiles.
_BULK = (0.02, 0.98)
#: A median may move by this factor, and by this power of the ratio between the batches' medians.
_MEDIAN_FACTOR, _MEDIAN_POWER = 2, 1.5
#: A median says little if more than these shares of the values are zero, or are negative.
_SPARSE, _SIGNED = 0.5, 0.1
#: Zeros are limited if at most this share of the values are zero.
_RARE_ZEROS = 0.1
#: A column that follows the seasons may fall below zero, unless its greatest values are this many
#: times its median, or this share of its values are zero. Then it is a quantity.
_SKEWED, _FLOOR_SHARE = 3, 0.02


def int_if_whole(number: float) -> float:
    """A whole number as an `int`, so that the file says 5 and not 5.0."""
    return int(number) if abs(number) < EXACT_INTEGERS and number == int(number) else float(number)


def propose_ranges(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    cells, columns, scope = subject.cells, (subject.name,), subject.filled
    numbers = cells.numbers[np.isfinite(cells.numbers)]
    too_few = len(numbers) < FEWEST_TO_LEARN
    if too_few or cells.column.kind is Kind.TIME or np.abs(numbers).max() > _LARGEST:
        return
    if bounds := _moving_range(cells, numbers) if subject.moving else None:
        yield CandidateCheck(bounds, Firmness.LAW, scope)
    if subject.moving or not numbers.any():
        return
    may_cross = _may_cross_zero(subject, numbers)
    far = _far_range(subject, numbers, may_cross)
    sparse = (numbers == 0).mean() > _SPARSE  # then few values are evidence for the bounds
    yield CandidateCheck(far, Firmness.LAW if sparse else Firmness.EXTREME, scope)
    if len(cells.values) <= FEW_VALUES:
        low, high = np.quantile(numbers, _BULK, method="nearest").tolist()
        if low < high and not subject.autocorrelated:  # a scale may gain a step or two
            steps = _range(subject, max(2 * low - high, min(low, 0)), 2 * high - low)
            yield CandidateCheck(steps, Firmness.HABIT, scope)
        return
    bulk = _bulk_range(subject, numbers, may_cross)
    yield CandidateCheck(bulk, Firmness.HABIT, scope)
    if median := _median(subject, numbers, may_cross):
        yield CandidateCheck(median, Firmness.FIXED)
    zero_is_outside = any(isinstance(b.min, int | float) and b.min > 0 for b in (far, bulk))
    crosses = may_cross or (subject.autocorrelated and numbers.min() < 0)
    if not (zero_is_outside or crosses) and (numbers == 0).mean() <= _RARE_ZEROS:
        # Values in a larger unit, and gaps that were filled with a default, land at or near zero.
        edge = two_digits(float(np.quantile(np.abs(numbers), _BULK[0], method="lower")), -1)
        name = cells.column.sql
        condition = f"abs({name}) >= {int_if_whole(edge)}" if edge else f"{name} <> 0"
        not_zero = Holds(columns=columns, condition=condition)
        yield CandidateCheck(not_zero, Firmness.HABIT, scope)


def _may_cross_zero(subject: TrainingColumn, numbers: Floats) -> bool:
    """Whether a column is a level that drifts, as a temperature does, and may change its sign."""
    low, median, high = np.quantile(numbers, [_LOW, 0.5, _HIGH])
    if not subject.autocorrelated or ((numbers == 0).mean() > _FLOOR_SHARE and low == 0):
        return False
    return bool(low < 0 or high < _SKEWED * median)


def _far_range(subject: TrainingColumn, numbers: Floats, may_cross: bool) -> InRange:
    """Bounds that no good value should reach."""
    low, high = np.quantile(numbers, [_LOW, _HIGH]).tolist()
    least, most = float(numbers.min()), float(numbers.max())
    span = max(most - least, abs(least), abs(most))
    # The further the extremes lie beyond the bulk, the further the next batch's may.
    spans = min(max(_FAR_SPANS, span / (max(abs(low), abs(high)) or span)), _MOST_FAR_SPANS)
    floor = least >= 0 and not (may_cross and low < _FAR_SPANS * (high - low))
    bottom = (
        0 if floor else least - spans * (max(float(np.median(numbers)) - least, high - low) or span)
    )
    ceiling = most <= 0 and not may_cross
    return _range(subject, bottom, 0 if ceiling else most + spans * span)


def _bulk_range(subject: TrainingColumn, numbers: Floats, may_cross: bool) -> InRange:
    """Bounds that nearly all good values keep, and that values in another unit leave."""
    low, high = np.quantile(numbers, _BULK).tolist()
    margin = _BULK_SPANS * (high - low)
    if may_cross:
        # One quiet stretch of a series says little about its swings, so its level counts too.
        bottom, top = min(low - 2 * margin, low / _BULK_FACTOR), high * _BULK_FACTOR
        return _range(subject, bottom, max(high + 2 * margin, top))
    if low >= 0:
        # A long tail varies more from batch to batch, so its margin grows with its length.
        middle = float(np.median(numbers[numbers > 0]))
        down, up = (
            max(_BULK_FACTOR, r**_TAIL_POWER) for r in (middle / (low or middle), high / middle)
        )
        return _range(subject, low / down, max(high, middle) * up)
    return _range(subject, low - margin, high + margin)


def _range(subject: TrainingColumn, low: float, high: float) -> InRange:
    bottom, top = two_digits(low, -1), two_digits(high, 1)
    if subject.cells.column.kind is Kind.INTEGER:
        bottom, top = float(np.ceil(bottom)), float(np.ceil(top))
    return InRange(columns=(subject.name,), min=int_if_whole(bottom), max=int_if_whole(top))


def _median(subject: TrainingColumn, numbers: Floats, may_cross: bool) -> Median | None:
    batches = (own.numbers for own in subject.batches if own.ordered)
    others = [each[np.isfinite(each) & (each != 0)] for each in batches]
    medians = [float(np.median(each)) for each in others if len(each) >= FEWEST_TO_LEARN]
    if (
        may_cross
        or not medians
        or (numbers == 0).mean() > _SPARSE
        or (numbers < 0).mean() > _SIGNED
        or min(medians) <= 0
    ):
        return None
    factor = _MEDIAN_FACTOR * (max(medians) / min(medians)) ** (_MEDIAN_POWER - 1)
    low, high = np.quantile(numbers[numbers > 0], [0.25, 0.75]).tolist()
    factor = max(factor, high / low)  # the median of widely spread values moves more
    factor *= _BULK_FACTOR if subject.autocorrelated else 1
    low, high = two_digits(min(medians) / factor, -1), two_digits(max(medians) * factor, 1)
    return Median(columns=(subject.name,), min=int_if_whole(low), max=int_if_whole(high))


def _moving_range(cells: EncodedColumn, numbers: Floats) -> InRange | None:
    """Bounds that still hold when a date, a part of one or a serial number has advanced."""
    columns = (cells.column.name,)
    if cells.column.kind.temporal:
        # Only a low bound, far back: it admits reloaded old data, and catches default dates such
        # as 1970-01-01.
        low, high = np.quantile(numbers, [_LOW, _HIGH]) / _SECONDS_PER_YEAR + 1970
        year = int(low - max(_YEARS_BACK, (high - low) / 2)) // _YEAR_STEP * _YEAR_STEP
        valid = date.min.year < year < date.max.year
        return InRange(columns=columns, min=date(year, 1, 1)) if valid else None
    if span := calendar_span(cells):
        # Months and days may count from 0 or from 1. A least value of 1 suggests the latter.
        return InRange(columns=columns, min=1 if numbers.min() == 1 else span[0], max=span[1])
    if far_from_zero(cells):  # about one digit fewer or more is allowed
        digits = len(str(int(numbers.min())))
        return InRange(columns=columns, min=10 ** (digits - 1) // 2, max=10 ** (digits + 1))
    return None
