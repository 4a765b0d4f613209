"""Extreme numbers and dates: outliers beyond a gap in the values, and long tails."""

import math
from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.quality.assessment import Reason
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.quality.suspects import findings
from subtab_cli.stats.robust import hampel
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.words import rounded

TURN = 70

# The thresholds below were chosen by experiment.
#: Fewer rows, or distinct values, than this show no distribution.
_FEWEST_ROWS = _FEWEST_VALUES = 20
#: Outliers are at most this share of the rows, and this share of the upper half's rows.
_OUTLIER_SHARE, _TAIL_SHARE = 0.1, 1 / 3
#: The tail would leave the gap before the outliers with at most this probability.
_GAP_PROBABILITY = 1e-4
#: So many gaps are tested. Each distinct value beyond a gap adds evidence, up to so many.
_TESTED_GAPS, _MOST_EVIDENCE = 20, 4
#: Hill's estimator takes the top of a tail: this share of its rows, and so many rows and so many
#: distinct values at least.
_HILL_SHARE, _HILL_ROWS, _HILL_VALUES = 0.02, 10, 3
#: With fewer distinct values than this in a tail, a value so many times all others is an outlier.
_SHORT_TAIL, _JUMP = 6, 50
#: Outliers are a real subgroup if so many repeat a value, this share of those agree in another
#: column, and their value there is in under that share of all rows.
_SUBGROUP_ROWS, _SUBGROUP_AGREEMENT, _SUBGROUP_SHARE = 5, 0.85, 0.3
#: A rating scale has at most so many steps, and this share of the rows has its top value.
_SCALE_STEPS, _SCALE_TOP_SHARE = 12, 0.02
#: Values off a scale are at most this share of all rows, and of those with its top value.
_OFF_SCALE_SHARE, _OFF_SCALE_SHARE_OF_TOP = 0.03, 0.25
#: A second mode is looked for from so many rows and distinct values on.
_MODE_ROWS, _MODE_VALUES = 200, 50
#: The rows above the second quantile are half of those above the first. The distance between the
#: two on a log scale, or the given least one, is the step in which a tail is measured.
_HALVING_QUANTILES, _LEAST_STEP = (0.88, 0.94), 0.2
#: The valley before a second mode starts and ends after so many steps.
_VALLEY_STEPS = (4, 7)
#: A second mode has so many distinct values and this share of the rows at least.
_SECOND_MODE_VALUES, _SECOND_MODE_SHARE = 8, 0.005
#: Negative values or zeros are errors only up to this share of the rows.
_SIGN_SHARE = 0.05
#: The quantiles that stand for the lowest positive values, in the tests of signs and of zeros.
_LOW_FOR_SIGNS, _LOW_FOR_ZEROS = 0.02, 0.01
#: Positive values stay clear of zero if their low quantile is this share of their median.
_CLEAR_OF_ZERO = 0.1
#: Zero bounds a column of so many proportions if the range that holds this share of the positive
#: values holds, mirrored, at most that share of all rows.
_BOUND_ROWS, _ABOVE_ZERO_SHARE, _BELOW_ZERO_SHARE = 200, 0.1, 0.01
#: Proportions with a wrong sign are typically this share of the median in size, at least.
_MIRRORED_SIZE = 1 / 3
#: Zeros are errors if the least other value, and the low quantile, are these shares of the median.
_LEAST_OF_MEDIAN, _LOW_OF_MEDIAN = 0.25, 0.5
#: A long tail needs more distinct values than this, and passes so many standard deviations and
#: so many robust ones.
_LONG_TAIL_VALUES, _Z_SCORE, _ROBUST_DEVIATIONS = 10, 4, 5
#: More seconds than this are a date, and not a time of day.
_LONGEST_TIME = 1e6


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.ordered_fields:
        values, counts = field.open_numbers()
        if len(values) >= 2 and counts.sum() >= _FEWEST_ROWS and not field.type:
            yield from _outliers(survey, field, values, counts)
            yield from _long_tails(field, *field.open_numbers())
    more = findings(survey, Reason.MAGNITUDE, "extreme", "far from the usual values")
    # A rule's range also covers the rows that the model did not score.
    ranged = {field.name for field in survey.fields if field.claimed_ranges}
    yield from (one for one in more if survey.sample.whole or one.suspects[0] not in ranged)


def _outliers(survey: Survey, field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    complete = field.tally.complete
    high = _fence(values, counts, complete)
    high = min(high, _second_mode(values, counts), _off_the_scale(values, counts))
    low = -_fence(-values[::-1], counts[::-1], complete)
    if field.column.kind.numeric and _wrong_sign(values, counts):
        low = max(low, -math.ulp(0))
    if field.column.kind.numeric and _odd_zeros(values, counts):
        low = max(low, 0.0)
    spread = field.summary.spread
    assert spread is not None
    ranges = [(-math.inf, low)] * (spread.low <= low) + [(high, math.inf)] * (spread.high >= high)
    ranges = [each for each in ranges if not _is_subgroup(survey, field, *each)]
    if ranges:
        rest = values[(values > low) & (values < high)]
        message = (
            f"far from all other values ({_wording(field, rest[0])} to {_wording(field, rest[-1])})"
        )
        yield field.flag_range("extreme", Severity.WARNING, message, ranges)


def _is_subgroup(survey: Survey, field: Field, low: float, high: float) -> bool:
    """Whether outliers with equal values also share a rare value in another column.

    Errors would not, so such rows are taken as real.
    """
    numbers = field.cells.numbers
    rows = np.flatnonzero((numbers >= low) & (numbers <= high) & (numbers != 0))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    same = numbers[rows[1:]] == numbers[rows[:-1]]
    if same.sum() < max(_SUBGROUP_ROWS, len(rows) / 2):
        return False
    for other in survey.fields:
        cells = other.cells
        first, second = cells.codes[rows[1:][same]], cells.codes[rows[:-1][same]]
        agree = (first == second) & (first >= 0)
        if other is not field and agree.mean() >= _SUBGROUP_AGREEMENT:
            usual = cells.counts[first[agree]].mean() / len(numbers)
            if usual < _SUBGROUP_SHARE:
                return True
    return False


def _fence(values: Floats, counts: Ints, complete: bool) -> float:
    """The value from which on the upper end consists of outliers, or infinity.

    The tail above the median is modelled as a power law, with Hill's estimator. Outliers lie beyond
    a gap that such a tail would hardly ever leave. The gap must at least double the distance from
    the median.
    """
    (middle,) = quantiles(values, counts, [0.5])
    upper = values > middle
    logs, weights = np.log(values[upper] - middle), counts[upper]
    if len(logs) < _SHORT_TAIL and (jump := _jump(values, counts)) < math.inf:
        return jump
    if len(logs) < _HILL_VALUES:
        return math.inf
    above = weights[::-1].cumsum()[::-1] - weights
    gaps = np.diff(logs, append=logs[-1] if complete else math.inf)
    # The second limit matters where nearly all values are equal, so that the tail is small.
    few = above <= min(_OUTLIER_SHARE * counts.sum(), _TAIL_SHARE * weights.sum())
    for at in np.flatnonzero((gaps >= math.log(2)) & few)[:_TESTED_GAPS]:
        slope = _hill_estimate(logs[: at + 1], weights[: at + 1])
        evidence = min(max(len(logs) - 1 - at, 1), _MOST_EVIDENCE)
        needed = max(math.log(2), -math.log(_GAP_PROBABILITY) * slope / evidence)
        if gaps[at] >= needed:
            return float(middle + np.exp(logs[at] + needed))
    return math.inf


def _jump(values: Floats, counts: Ints) -> float:
    """The first value that is many times all those below it, or infinity."""
    sizes = np.maximum(np.maximum.accumulate(np.abs(values)), values - values[0])[:-1]
    few = counts[::-1].cumsum()[::-1][1:] <= _OUTLIER_SHARE * counts.sum()
    far = np.flatnonzero(few & (sizes > 0) & (values[1:] >= _JUMP * sizes))
    return float(values[far[0] + 1]) if len(far) else math.inf


def _off_the_scale(values: Floats, counts: Ints) -> float:
    """The first of a few values far beyond a rating scale, such as 1 to 5, or infinity."""
    steps = int(np.argmax(np.diff(values) != 1))
    beyond, last = counts[steps + 1 :].sum(), counts[steps]
    scale = values[0] in (0, 1) and 2 <= steps <= _SCALE_STEPS
    scale = scale and last >= _SCALE_TOP_SHARE * counts.sum()
    far = values[steps + 1] - values[steps] > steps
    few = beyond <= min(_OFF_SCALE_SHARE_OF_TOP * last, _OFF_SCALE_SHARE * counts.sum())
    return float(values[steps + 1]) if scale and far and few else math.inf


def _second_mode(values: Floats, counts: Ints) -> float:
    """The start of a second mode far beyond the end of a skewed tail, or infinity."""
    values, counts = values[values > 0], counts[values > 0]
    if counts.sum() < _MODE_ROWS or len(values) < _MODE_VALUES:
        return math.inf
    low, high = quantiles(np.log(values), counts, _HALVING_QUANTILES)
    # A power-law tail halves with each step, and most tails shrink faster.
    valley, start = np.exp(high + max(high - low, _LEAST_STEP) * np.array(_VALLEY_STEPS))
    between, beyond = counts[(values >= valley) & (values < start)].sum(), counts[values >= start]
    fewest = max(_SECOND_MODE_SHARE * counts.sum(), 2 * between)
    ample = len(beyond) >= _SECOND_MODE_VALUES and beyond.sum() >= fewest
    return float(start) if ample else math.inf


def _hill_estimate(logs: Floats, weights: Ints) -> float:
    """Hill's estimate of 1 over a tail's exponent: the mean excess of its largest logarithms."""
    if len(logs) < 2:
        return math.inf
    above = weights[::-1].cumsum()
    rows = max(_HILL_ROWS, _HILL_SHARE * above[-1])
    taken = min(len(logs) - 1, max(int(above.searchsorted(rows)) + 1, _HILL_VALUES))
    excess = logs[-taken:] - logs[-taken - 1]
    return float(np.average(excess, weights=weights[-taken:]))


def _wrong_sign(values: Floats, counts: Ints) -> bool:
    """Whether a few negative values look like the column's positive ones with a wrong sign."""
    negative = int(values.searchsorted(0))
    if (
        not 0 < counts[:negative].sum() <= _SIGN_SHARE * counts.sum()
        or len(values) < _FEWEST_VALUES
    ):
        return False
    low, middle = quantiles(values[negative:], counts[negative:], [_LOW_FOR_SIGNS, 0.5])
    (typical,) = quantiles(values[:negative], counts[:negative], [0.5])
    if (
        max(-values[0], values[-1]) <= 1
        and counts.sum() >= _BOUND_ROWS
        and -typical >= _MIRRORED_SIZE * middle
    ):
        # Proportions can be dense just above zero. Then zero is their bound if few lie just below.
        (near,) = quantiles(values[negative:], counts[negative:], [_ABOVE_ZERO_SHARE])
        below = counts[(values >= -near) & (values < 0)].sum()
        if near > 0 and below <= _BELOW_ZERO_SHARE * counts.sum():
            return True
    # If the values pass through zero without a gap, as rates of change do, both signs are real.
    apart = values[negative] > 0 or low >= _CLEAR_OF_ZERO * middle
    return bool(apart and -values[negative - 1] >= low / 2 > 0 and -typical >= middle / 2)


def _odd_zeros(values: Floats, counts: Ints) -> bool:
    """Whether a few rows hold 0 in a column whose other values are all far above it."""
    if values[0] != 0 or len(values) < _FEWEST_VALUES or counts[0] > _SIGN_SHARE * counts.sum():
        return False
    low, middle = quantiles(values[1:], counts[1:], [_LOW_FOR_ZEROS, 0.5])
    return bool(values[1] >= _LEAST_OF_MEDIAN * middle and low >= _LOW_OF_MEDIAN * middle)


def _long_tails(field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    """Info on the values that are extreme both by their z-score and by Hampel's X84 rule."""
    spread = field.summary.spread
    if spread is None or len(values) <= _LONG_TAIL_VALUES:
        return
    middle, scale = hampel(values, counts)
    # The largest of n normal values lies near sqrt(2 ln n) deviations.
    reach = scale * max(_ROBUST_DEVIATIONS, math.sqrt(2 * math.log(field.summary.valid)) + 1)
    low = min(middle - reach, spread.mean - _Z_SCORE * spread.deviation)
    high = max(middle + reach, spread.mean + _Z_SCORE * spread.deviation)
    least, most = (values[0], values[-1]) if field.tally.complete else (spread.low, spread.high)
    sides = {f"below {_wording(field, low)}": (-math.inf, low)} if least <= low else {}
    sides |= {f"above {_wording(field, high)}": (high, math.inf)} if most >= high else {}
    if sides:
        message = f"a long tail {' and '.join(sides)}; the median is {_wording(field, middle)}"
        yield field.flag_range("extreme", Severity.INFO, message, list(sides.values()))


def _wording(field: Field, value: float) -> str:
    if field.column.kind.temporal:
        unit = SECONDS_PER_DAY if abs(value) > _LONGEST_TIME else 1
        return field.column.spell(value // unit * unit)
    return rounded(value)
