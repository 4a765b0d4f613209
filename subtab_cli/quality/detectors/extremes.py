"""Extreme numbers and dates: strays that stand apart from all the rest, and long tails."""

import math
from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.stats.robust import hampel
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.words import rounded

TURN = 70

_FEWEST_ROWS = 20
#: Strays are at most this share of the rows, and their gap arises in a tail by at most this chance.
_STRAYS = 0.1
_CHANCE = 1e-4
_DWARFS = 50
_Z_SCORE = 4


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.ordered_fields:
        values, counts = field.open_numbers()
        if len(values) >= 2 and counts.sum() >= _FEWEST_ROWS and not field.type:
            yield from _strays(survey, field, values, counts)
            yield from _tails(field, *field.open_numbers())


def _strays(survey: Survey, field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    complete = field.tally.complete
    high = _fence(values, counts, complete)
    high = min(high, _second_hump(values, counts), _off_the_scale(values, counts))
    low = -_fence(-values[::-1], counts[::-1], complete)
    if field.column.kind.numeric and _wrong_sign(values, counts):
        low = max(low, -math.ulp(0))
    if field.column.kind.numeric and _odd_zeros(values, counts):
        low = max(low, 0.0)
    spread = field.summary.spread
    assert spread is not None
    ranges = [(-math.inf, low)] * (spread.low <= low) + [(high, math.inf)] * (spread.high >= high)
    ranges = [each for each in ranges if not _a_population(survey, field, *each)]
    if ranges:
        rest = values[(values > low) & (values < high)]
        message = f"far from all other values ({_say(field, rest[0])} to {_say(field, rest[-1])})"
        yield field.flag_range("extreme", Severity.WARNING, message, ranges)


def _a_population(survey: Survey, field: Field, low: float, high: float) -> bool:
    """Whether the rows that share a far value also share something rare, as slips would not."""
    numbers = field.cells.numbers
    rows = np.flatnonzero((numbers >= low) & (numbers <= high) & (numbers != 0))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    same = numbers[rows[1:]] == numbers[rows[:-1]]
    if same.sum() < max(5, len(rows) / 2):
        return False
    for other in survey.fields:
        cells = other.cells
        first, second = cells.codes[rows[1:][same]], cells.codes[rows[:-1][same]]
        if other is not field and (agree := (first == second) & (first >= 0)).mean() >= 0.85:
            usual = cells.counts[first[agree]].mean() / len(numbers)
            if usual < 0.3:
                return True
    return False


def _fence(values: Floats, counts: Ints, complete: bool) -> float:
    """The value from which the upper end stands apart, or infinity.

    Beyond the median, a tail is taken to fall as a power, by Hill's estimate. A gap counts if such
    a tail would hardly ever leave it with so many distinct values above.
    """
    (middle,) = quantiles(values, counts, [0.5])
    upper = values > middle
    logs, weights = np.log(values[upper] - middle), counts[upper]
    if len(logs) < 6 and (leap := _leap(values, counts)) < math.inf:
        return leap
    if len(logs) < 3:
        return math.inf
    above = weights[::-1].cumsum()[::-1] - weights
    gaps = np.diff(logs, append=logs[-1] if complete else math.inf)
    # In a column that is nearly all zeros, what lies past a gap may be most of the tail itself.
    few = above <= min(_STRAYS * counts.sum(), weights.sum() / 3)
    for at in np.flatnonzero((gaps >= math.log(2)) & few)[:20]:
        slope = _slope(logs[: at + 1], weights[: at + 1])
        needed = max(math.log(2), -math.log(_CHANCE) * slope / min(max(len(logs) - 1 - at, 1), 4))
        if gaps[at] >= needed:
            return float(middle + np.exp(logs[at] + needed))
    return math.inf


def _leap(values: Floats, counts: Ints) -> float:
    """Where a column has too few values to show a tail: the first that dwarfs all below it."""
    sizes = np.maximum(np.maximum.accumulate(np.abs(values)), values - values[0])[:-1]
    few = counts[::-1].cumsum()[::-1][1:] <= _STRAYS * counts.sum()
    far = np.flatnonzero(few & (sizes > 0) & (values[1:] >= _DWARFS * sizes))
    return float(values[far[0] + 1]) if len(far) else math.inf


def _off_the_scale(values: Floats, counts: Ints) -> float:
    """The first of a few values far past a short scale, such as 1 to 5, that ends abruptly."""
    steps = int(np.argmax(np.diff(values) != 1))
    beyond, last = counts[steps + 1 :].sum(), counts[steps]
    scale = values[0] in (0, 1) and 2 <= steps <= 12 and last >= 0.02 * counts.sum()
    far = values[steps + 1] - values[steps] > steps
    few = beyond <= min(last / 4, 0.03 * counts.sum())
    return float(values[steps + 1]) if scale and far and few else math.inf


def _second_hump(values: Floats, counts: Ints) -> float:
    """On a log scale, the start of a hump of many values far beyond the end of a skewed tail."""
    values, counts = values[values > 0], counts[values > 0]
    if counts.sum() < 200 or len(values) < 50:
        return math.inf
    low, high = quantiles(np.log(values), counts, [0.88, 0.94])
    # A tail that falls as a power halves with each such step, and most fall faster.
    valley, start = np.exp(high + max(high - low, 0.2) * np.array([4, 7]))
    between, beyond = counts[(values >= valley) & (values < start)].sum(), counts[values >= start]
    ample = len(beyond) >= 8 and beyond.sum() >= max(0.005 * counts.sum(), 2 * between)
    return float(start) if ample else math.inf


def _slope(logs: Floats, weights: Ints) -> float:
    """The mean excess of the top of a tail, on a log scale: 1 over its exponent."""
    if len(logs) < 2:
        return math.inf
    above = weights[::-1].cumsum()
    taken = min(len(logs) - 1, max(int(above.searchsorted(max(10, 0.02 * above[-1]))) + 1, 3))
    excess = logs[-taken:] - logs[-taken - 1]
    return float(np.average(excess, weights=weights[-taken:]))


def _wrong_sign(values: Floats, counts: Ints) -> bool:
    """Whether a few negative values lie apart from a column of positive ones, as if mirrored."""
    negative = int(values.searchsorted(0))
    if not 0 < counts[:negative].sum() <= 0.05 * counts.sum() or len(values) < 20:
        return False
    low, middle = quantiles(values[negative:], counts[negative:], [0.02, 0.5])
    (typical,) = quantiles(values[:negative], counts[:negative], [0.5])
    if max(-values[0], values[-1]) <= 1 and counts.sum() >= 200 and -typical >= middle / 3:
        # Shares may crowd against zero, and then a cliff there shows that it is their bound.
        (tenth,) = quantiles(values[negative:], counts[negative:], [0.1])
        if tenth > 0 and counts[(values >= -tenth) & (values < 0)].sum() <= 0.01 * counts.sum():
            return True
    # Where the values thin out through zero, as rates of change do, both signs are real.
    apart = values[negative] > 0 or low >= middle / 10
    return bool(apart and -values[negative - 1] >= low / 2 > 0 and -typical >= middle / 2)


def _odd_zeros(values: Floats, counts: Ints) -> bool:
    """Whether a few rows hold 0 in a column of sizes that otherwise stay well clear of it."""
    if values[0] != 0 or len(values) < 20 or counts[0] > 0.05 * counts.sum():
        return False
    low, middle = quantiles(values[1:], counts[1:], [0.01, 0.5])
    return bool(values[1] >= 0.25 * middle and low >= 0.5 * middle)


def _tails(field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    """What is extreme both by its z-score and by Hampel's X84, each at a cautious threshold."""
    spread = field.summary.spread
    if spread is None or len(values) <= 10:
        return
    middle, scale = hampel(values, counts)
    # The largest of n normal values lies near sqrt(2 ln n) deviations.
    reach = scale * max(5, math.sqrt(2 * math.log(field.summary.valid)) + 1)
    low = min(middle - reach, spread.mean - _Z_SCORE * spread.deviation)
    high = max(middle + reach, spread.mean + _Z_SCORE * spread.deviation)
    least, most = (values[0], values[-1]) if field.tally.complete else (spread.low, spread.high)
    sides = {f"below {_say(field, low)}": (-math.inf, low)} if least <= low else {}
    sides |= {f"above {_say(field, high)}": (high, math.inf)} if most >= high else {}
    if sides:
        message = f"a long tail {' and '.join(sides)}; the median is {_say(field, middle)}"
        yield field.flag_range("extreme", Severity.INFO, message, list(sides.values()))


def _say(field: Field, value: float) -> str:
    if field.column.kind.temporal:
        return field.column.spell(value // 86400 * 86400 if abs(value) > 1e6 else value // 1)
    return rounded(value)
