"""Round edges: numbers and moments that a person would write.

`round_edges` and `roundest` move cuts that were chosen in another way. The `_marks` functions
cover a whole range with steps, as on a chart's axis.
"""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import numpy as np

from subtab_cli.arrays import Array, Floats
from subtab_cli.binning.transforms import SECONDS_PER_HOUR as HOUR
from subtab_cli.table.predicates import SECONDS_PER_DAY as DAY
from subtab_cli.table.predicates import STEPS
from subtab_cli.table.schema.column import Kind

#: Rounding an edge may move this share of the rows of the smaller range beside it. Chosen by
#: experiment.
_SLACK = 0.12
#: The multiples of seconds, and of months, to which a moment is rounded, the roundest first.
_ROUND_SECONDS = (DAY, 6 * HOUR, HOUR, 900, 300, 60, 10, 1)
_ROUND_MONTHS = (120, 60, 12, 3, 1)
#: The steps between the marks of a time axis, in seconds and then in months, the finest first.
_STEP_SECONDS = (1, 5, 15, 60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY)
_STEP_MONTHS = (1, 3, 12, 24, 60, 120, 600, 1200, 12_000)
_MEAN_MONTH = 30.44 * DAY
#: 1970-01-05. Steps are counted from it, so that weeks start on Mondays.
_FIRST_MONDAY = 4 * DAY
#: The moments whose neighbouring decades `datetime` can represent.
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2, 9980))
#: Past these seconds from 1970, about 300,000 years, DuckDB has no timestamps.
_LAST_TIMESTAMP = 1e13
#: The powers of ten that doubles hold safely, and their number of significant digits.
_LEAST_POWER, _GREATEST_POWER, _DIGITS = -300, 307, 15
#: The factor that absorbs rounding errors when two doubles are compared.
_ALMOST = 1 - 1e-9


def round_edges(
    values: Floats, counts: Array, cuts: list[int], kind: Kind, slack: float = _SLACK
) -> list[float]:
    """For each cut, the roundest number that separates nearly the same rows."""
    rows = counts.cumsum()
    before = [0, *(int(rows[cut - 1]) for cut in cuts), int(rows[-1])]
    edges = []
    for at, cut in enumerate(cuts, 1):
        moved = slack * min(before[at] - before[at - 1], before[at + 1] - before[at])
        low = rows.searchsorted(before[at] - moved)
        high = rows.searchsorted(before[at] + moved, side="right")
        edges.append(roundest(float(values[low]), float(values[cut]), float(values[high]), kind))
    return edges


def roundest(low: float, near: float, high: float, kind: Kind = Kind.NUMBER) -> float:
    """The roundest number above `low` and up to `high`, and of those the closest to `near`.

    >>> roundest(17, 18, 23), roundest(0.31, 0.33, 0.36), roundest(0, 114, 114)
    (20.0, 0.35, 100.0)
    """
    for pair in _round_neighbours(near, max(abs(low), abs(high)), kind):
        if inside := [edge for edge in pair if low < edge <= high]:
            return min(inside, key=lambda edge: abs(edge - near))
    return near


def _round_neighbours(near: float, size: float, kind: Kind) -> Iterator[tuple[float, float]]:
    """The round numbers just below and above `near`, from coarse ones of about `size` to fine."""
    if kind.temporal:
        if kind is not Kind.TIME and _EARLIEST < near < _LATEST:
            yield from _month_neighbours(near)
        for step in _ROUND_SECONDS:
            yield near // step * step, near // step * step + step
        size = 1
    top = math.ceil(math.log10(size or 1))
    for power in range(min(top, _GREATEST_POWER), max(top - _DIGITS - 1, _LEAST_POWER), -1):
        for digit in (10, 5):
            if kind is Kind.INTEGER and digit * 10.0**power < 1:
                return
            below = math.floor(near / (digit * 10.0**power)) * digit
            yield float(f"{below}e{power}"), float(f"{below + digit}e{power}")


def _month_neighbours(near: float) -> Iterator[tuple[float, float]]:
    def start(month: int) -> float:
        return datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC).timestamp()

    moment = datetime.fromtimestamp(near, UTC)
    month = moment.year * 12 + moment.month - 1
    for step in _ROUND_MONTHS:
        below = month // step * step
        yield start(max(below, 12)), start(below + step)


def on_steps(kind: Kind, edges: Iterable[float]) -> list[float]:
    """Distinct ascending edges. Among integers or dates, each moves up to the next such value.

    That separates the same cells, and SQL would drop the hours of an edge compared with dates.
    """
    step = STEPS.get(kind)
    return sorted({float(math.ceil(edge / step) * step) if step else edge for edge in edges})


def round_step(least: float, whole: bool = False) -> float:
    """The smallest of 1, 2, 2.5 or 5 times a power of ten that reaches `least`.

    With `whole`, 2.5 is left out.
    """
    power = 10.0 ** math.floor(math.log10(least))
    factors = (1, 2, 5, 10) if whole else (1, 2, 2.5, 5, 10)
    return next(factor * power for factor in factors if factor * power >= least * _ALMOST)


def multiples(low: float, high: float, step: float) -> list[float]:
    """The multiples of a step, from `low` or below to above `high`."""
    return _tidy(at * step for at in range(math.floor(low / step), math.floor(high / step) + 2))


def linear_marks(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """The multiples of a round step that cover a range in about `most` steps or fewer.

    >>> linear_marks(0.12, 0.5, 5), linear_marks(3, 40, 4, whole=True)
    ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [0.0, 10.0, 20.0, 30.0, 40.0, 50.0])
    """
    finest = max(1 if whole else 10.0**_LEAST_POWER, abs(high) * 10.0 ** (1 - _DIGITS))
    return multiples(low, high, round_step(max(high / most - low / most, finest), whole))


def log_marks(low: float, high: float, most: int) -> list[float]:
    """Round numbers that cover a positive range in about equal steps on a log scale.

    >>> log_marks(3, 400, 10)
    [2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0]
    """
    first, last = math.floor(math.log10(low)), math.floor(math.log10(high)) + 1
    decades = math.log10(high) - math.log10(low)
    factors = next((f for f in ((1, 2, 5), (1, 3)) if decades * len(f) <= most), (1,))
    powers = range(first, last + 1, math.ceil((last - first) / most))
    marks = _tidy(float(f"{factor}e{power}") for power in powers for factor in factors)
    start = max(int(np.searchsorted(marks, low, "right")) - 1, 0)
    return marks[start : int(np.searchsorted(marks, high, "right")) + 1]


def calendar_marks(low: float, high: float, most: int, finest: int = 1) -> list[float]:
    """The starts of the hours, days, weeks, months or years that cover a range of moments.

    Moments are seconds since 1970, and no step is shorter than `finest` seconds.
    """
    low, high = math.floor(low), math.floor(high)
    for step in _STEP_SECONDS:
        if step >= finest and high - low <= step * most:
            shifted = multiples(low - _FIRST_MONDAY, high - _FIRST_MONDAY, step)
            return [mark + _FIRST_MONDAY for mark in shifted]
    months = next((n for n in _STEP_MONTHS if high - low <= n * _MEAN_MONTH * most), None)
    if months is None or max(-low, high) > _LAST_TIMESTAMP:
        return linear_marks(low, high, most)
    ends = np.array([low, high]).astype("datetime64[s]").astype("datetime64[M]").astype(int)
    start = ends[0] - (ends[0] + 1970 * 12) % months
    starts = np.arange(start, ends[1] + months + 1, months).astype("datetime64[M]")
    return starts.astype("datetime64[s]").astype(float).tolist()


def _tidy(marks: Iterable[float]) -> list[float]:
    """The distinct finite marks in order, without rounding errors such as 0.30000000000000004."""
    return sorted({float(f"{mark:.{_DIGITS}g}") for mark in marks} - {math.inf, -math.inf})
