"""Proposing bounds for numbers and dates that allow for drift but catch a change of unit."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.binning.edges import roundest
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.row_checks import EXACT_INTEGERS, InRange
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Novelty
from subtab_cli.quality.checks.suggest.drift import TrainingColumn, calendar_span, far_from_zero
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Kind

#: From fewer values than this, only a column's type and its rate of gaps are learned.
FEWEST_TO_LEARN = 20

_SECONDS_PER_YEAR = 365.2425 * SECONDS_PER_DAY
#: Adding a margin to larger numbers could overflow a double.
_LARGEST = 1e300
#: Bounds start from these quantiles, so that a few outliers cannot widen them.
_LOW, _HIGH = 0.01, 0.99
#: Two common changes of unit that bounds are meant to catch. benchmarks/check.py injects similar
#: ones, so its detection rates favour these values.
_POUNDS_PER_KILOGRAM, _CENTS_PER_EURO = 2.2, 100
#: Dates may be at least this many years older than those seen. The bound is a multiple of five.
_YEARS_BACK, _YEAR_STEP = 10, 5

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: A bound is the roundest number between this share of its margin and all of it.
_LEAST_MARGIN = 0.6
#: A margin is at least this share of the span between the two quantiles.
_SPAN_MARGIN = 0.25
#: A tail is short if the upper quartile, in the smaller unit, is above this share of its end.
_SHORT_TAIL = 0.7
#: The upper margin of a short tail may be cut down to this share.
_SHORT_TAIL_MARGIN = 0.3
#: For positive values, a lower bound below this share of the low quantile would catch too little.
_LOWEST_RATIO = 1 / 3
#: If fewer values than this share differ from the commonest, their tail is poorly known.
_FEW_OTHERS = 0.2
#: An autocorrelated column's margin is at least this many spans, and up to this much more is
#: allowed in order to reach a round number.
_DRIFT_SPANS, _DRIFT_ROUNDING = 1.5, 1.4
#: If the range catches less than this share of the values in a larger unit, try a second check.
_CAUGHT_BY_RANGE = 0.6
#: That check forbids the span around zero that holds at most this share of the good values.
_NEAR_ZERO_SHARE = 0.04
#: It is proposed if it catches at least this share of the values in a larger unit.
_CAUGHT_NEAR_ZERO = 0.5


def int_if_whole(number: float) -> float:
    """A whole number as an `int`, so that the file says 5 and not 5.0."""
    return int(number) if abs(number) < EXACT_INTEGERS and number == int(number) else float(number)


def propose_ranges(subject: TrainingColumn, scope: float, listed: bool) -> Iterator[CandidateCheck]:
    """If a column's values are `listed`, it gets a range only if some of them are outliers."""
    cells = subject.cells
    numbers = cells.numbers[np.isfinite(cells.numbers)]
    too_few = len(numbers) < FEWEST_TO_LEARN
    if too_few or cells.column.kind is Kind.TIME or np.abs(numbers).max() > _LARGEST:
        return
    if subject.moving or len(cells.values) == 1:
        if not listed and (bounds := _moving_range(cells, numbers)):
            yield CandidateCheck(bounds, scope, Novelty.OUTLIER)
        return
    bottom, top = (_scale_bounds if subject.autocorrelated else _quantile_bounds)(numbers, cells)
    if not listed or numbers.min() < bottom or numbers.max() > top:
        bounds = InRange(columns=(subject.name,), min=bottom, max=top)
        yield CandidateCheck(bounds, scope, Novelty.CATEGORY if listed else Novelty.OUTLIER)
    shrunk = numbers[numbers != 0] / _CENTS_PER_EURO
    shrunk = shrunk.round() if cells.column.kind is Kind.INTEGER else shrunk
    if len(shrunk) >= FEWEST_TO_LEARN and not subject.autocorrelated:
        caught = ~np.isin(shrunk, numbers) if listed else shrunk < bottom
        if caught.mean() < _CAUGHT_BY_RANGE:
            yield from _not_near_zero(subject, numbers, shrunk)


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


def _scale_bounds(numbers: Floats, cells: EncodedColumn) -> tuple[float, float]:
    """Wide bounds for an autocorrelated column, which only a change of unit should cross."""
    low, high = np.quantile(numbers, [_LOW, _HIGH]).tolist()
    margin = max(_DRIFT_SPANS * (high - low), abs(low), abs(high))
    top = _roundest(high + margin, high + _DRIFT_ROUNDING * margin, cells)
    if low > 0:
        return _roundest(low / 8, low / 4, cells), top
    return 0 if low == 0 else _roundest(low - _DRIFT_ROUNDING * margin, low - margin, cells), top


def _quantile_bounds(numbers: Floats, cells: EncodedColumn) -> tuple[float, float]:
    """Round bounds beyond the outer quantiles, by about as far as those are from the median."""
    mode = cells.values[cells.counts.argmax()]
    others = numbers[numbers != mode]
    # If most cells hold one value, such as 0, the quantiles are those of the other cells.
    body = others if 0 < len(others) < len(numbers) / 2 else numbers
    low, median, upper_quartile, high = np.quantile(body, [_LOW, 0.5, 0.75, _HIGH]).tolist()
    if body is others and np.isfinite(mode):
        low, high = min(low, mode), max(high, mode)
    least = _SPAN_MARGIN * (high - low) or abs(high) or 1.0
    down, up = max(median - low, least), max(high - median, least)
    bottom = _roundest(low - down, low - _LEAST_MARGIN * down, cells)
    if low > 0 and bottom < _LOWEST_RATIO * low:
        bottom = _roundest(low / 4, low / 2, cells)
    # A short tail gets a smaller margin, so that in a smaller unit a quarter of the values fail.
    converted = _POUNDS_PER_KILOGRAM * upper_quartile
    margin = up
    if len(others) < _FEW_OTHERS * len(numbers):
        margin = max(up, high)
    elif converted > _SHORT_TAIL * high:
        margin = min(max(converted - high, _SHORT_TAIL_MARGIN * up), up)
    top = _roundest(high + _LEAST_MARGIN * margin, high + margin, cells)
    return max(bottom, 0) if low >= 0 else bottom, top


def _not_near_zero(
    subject: TrainingColumn, numbers: Floats, shrunk: Floats
) -> Iterator[CandidateCheck]:
    """A check that forbids small values, if good ones are rarely small and the `shrunk` ones are.

    Zero itself stays allowed if it is common.
    """
    cells, name = subject.cells, subject.cells.column.sql
    sizes, shrunk_sizes, when = np.abs(numbers), np.abs(shrunk), None
    if (sizes == 0).mean() > _NEAR_ZERO_SHARE:
        sizes, shrunk_sizes = sizes[sizes > 0], shrunk_sizes[shrunk_sizes > 0]
        when = f"{name} <> 0"
    if not len(shrunk_sizes):
        return
    # Twice the top decile of the shrunk values is enough to catch nearly all of them.
    needed = 2 * np.quantile(shrunk_sizes, 0.9) or 1
    reach = min(np.quantile(sizes, _NEAR_ZERO_SHARE, method="lower"), needed)
    if not reach:
        return
    edge = _roundest(_LEAST_MARGIN * reach, reach, cells) or int_if_whole(reach)
    if edge <= reach and (shrunk_sizes < edge).sum() >= _CAUGHT_NEAR_ZERO * len(shrunk):
        condition = f"{name} >= {edge}" + (f" OR {name} <= -{edge}" if numbers.min() < 0 else "")
        check = Holds(columns=(subject.name,), condition=condition, when=when)
        yield CandidateCheck(check, len(sizes) / len(cells.codes), Novelty.NEAR_ZERO)


def _roundest(low: float, high: float, cells: EncodedColumn) -> float:
    """The number with the fewest significant digits between two limits."""
    if cells.column.kind is Kind.INTEGER:
        low, high = np.floor(low) - 0.5, np.ceil(high)
    near = (low + high) / 2
    return int_if_whole(roundest(low, near, high, cells.column.kind) if low < high else near)
