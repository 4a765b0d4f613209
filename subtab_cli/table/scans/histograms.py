"""Histograms with bars of equal width, from counts of values."""

import math

import numpy as np

from subtab_cli.arrays import Array, Floats
from subtab_cli.table.predicates import STEPS
from subtab_cli.table.schema.column import Column

#: With this many possible values, one more or less in a bar does not show.
_MANY_STEPS = 1000
#: So many values are placed in one step, which then works within the processor's cache.
_VALUES_AT_ONCE = 1 << 14


def bar_counts(values: Floats, counts: Array, low: float, high: float, bars: int) -> Floats:
    """The rows in each bar from `low` to `high`. Values beyond those count for the outer bars.

    >>> bar_counts(np.arange(50_000.0), np.ones(50_000), 0, 40_000, 4).tolist()
    [10000.0, 10000.0, 10000.0, 20000.0]
    """
    # Halving first keeps the differences from overflowing.
    span, found = high / 2 - low / 2 or 1, np.zeros(bars)
    for start in range(0, len(values), _VALUES_AT_ONCE):
        some = slice(start, start + _VALUES_AT_ONCE)
        places = (values[some].clip(low, high) / 2 - low / 2) / span
        found += np.bincount(np.minimum(places * bars, bars - 1).astype(int), counts[some], bars)
    return found


def whole_steps(column: Column, low: float, high: float) -> int | None:
    """The steps from `low` to `high` in a column of whole numbers or days, if they are few."""
    steps = (high - low) / STEPS.get(column.kind, math.nan)
    return round(steps) if steps < _MANY_STEPS else None


def bar_widths(column: Column, low: float, high: float, bars: int) -> Floats:
    """The possible values in each bar, by which its count is divided when it is drawn.

    Otherwise twelve months in five bars would seem to differ only because some bars hold three.
    """
    steps = whole_steps(column, low, high)
    if steps is None or steps < bars:
        return np.ones(bars)
    return bar_counts(np.arange(steps + 1.0), np.ones(steps + 1), 0, steps, bars)
