"""Round places at which to cut a range of numbers or moments into a chart's bars."""

import math
from collections.abc import Iterable

import numpy as np

_HOUR = 3600
_DAY = 24 * _HOUR
_MONTH = 30.44 * _DAY
_SECONDS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, _DAY, 7 * _DAY)
_MONTHS = (1, 3, 12, 24, 60, 120, 600, 1200, 12_000)
_FIRST_MONDAY = 4 * _DAY


def even(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """Multiples of a round step, from `low` or below to above `high`.

    >>> even(0.12, 0.5, 5), even(3, 40, 4, whole=True)
    ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [0.0, 10.0, 20.0, 30.0, 40.0, 50.0])
    """
    least = max(high / most - low / most, 1 if whole else 1e-300, abs(high) * 1e-14)
    return multiples(low, high, step(least, whole))


def step(least: float, whole: bool = False) -> float:
    """The smallest round step of at least this size."""
    power = 10.0 ** math.floor(math.log10(least))
    factors = (1, 2, 5, 10) if whole else (1, 2, 2.5, 5, 10)
    return next(factor * power for factor in factors if factor * power >= least * (1 - 1e-9))


def multiples(low: float, high: float, unit: float) -> list[float]:
    return _tidy(at * unit for at in range(math.floor(low / unit), math.floor(high / unit) + 2))


def growing(low: float, high: float, most: int) -> list[float]:
    """Round numbers that grow by a steady factor, over a positive range.

    >>> growing(3, 400, 10)
    [2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0]
    """
    first, last = math.floor(math.log10(low)), math.floor(math.log10(high)) + 1
    decades = math.log10(high) - math.log10(low)
    factors = next((f for f in ((1, 2, 5), (1, 3)) if decades * len(f) <= most), (1,))
    powers = range(first, last + 1, math.ceil((last - first) / most))
    marks = _tidy(float(f"{factor}e{power}") for power in powers for factor in factors)
    start = max(int(np.searchsorted(marks, low, "right")) - 1, 0)
    return marks[start : int(np.searchsorted(marks, high, "right")) + 1]


def calendar(low: float, high: float, most: int, finest: int = 1) -> list[float]:
    """The starts of hours, days, weeks, months or years, as seconds since 1970."""
    low, high = math.floor(low), math.floor(high)
    for unit in _SECONDS:
        if unit >= finest and high - low <= unit * most:
            shifted = multiples(low - _FIRST_MONDAY, high - _FIRST_MONDAY, unit)
            return [mark + _FIRST_MONDAY for mark in shifted]
    months = next((n for n in _MONTHS if high - low <= n * _MONTH * most), None)
    if months is None or max(-low, high) > 1e13:
        return even(low, high, most)
    ends = np.array([low, high]).astype("datetime64[s]").astype("datetime64[M]").astype(int)
    start = ends[0] - (ends[0] + 1970 * 12) % months
    starts = np.arange(start, ends[1] + months + 1, months).astype("datetime64[M]")
    return starts.astype("datetime64[s]").astype(float).tolist()


def _tidy(marks: Iterable[float]) -> list[float]:
    return sorted({float(f"{mark:.15g}") for mark in marks} - {math.inf, -math.inf})
