"""The exact values at some ranks of a column, by refining a histogram."""

import math
from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table

#: Up to this many values are counted one by one. A range that holds more is cut into bars.
MOST_EXACT = 250_000
_BARS = 4096


def at_ranks(
    table: Table, values: str, ranks: Ints, ranges: Sequence[tuple[float, float]], held: int
) -> Floats:
    """The exact values at these ranks, from 0, among the finite doubles `x` of `values`.

    `values` is a relation on `t`. `ranges` are a guess at where the ranks lie, and hold about
    `held` values. A wrong guess costs one more scan.
    """
    while True:
        lows, highs, counts = _groups(table, values, _disjoint(ranges), held <= MOST_EXACT)
        at = counts.cumsum().searchsorted(ranks, side="right")
        if (lows[at] == highs[at]).all():
            return lows[at]
        at = np.unique(at)
        ranges = list(zip(lows[at].tolist(), highs[at].tolist(), strict=True))
        held = int(counts[at][lows[at] < highs[at]].sum())


def _groups(
    table: Table, values: str, ranges: list[tuple[float, float]], exact: bool
) -> list[Floats]:
    """The least, the greatest and the count of each of some ascending groups of the values.

    All that lies between two ranges is one group.
    """
    places, bars = [], []
    for at, (low, high) in enumerate(ranges):
        places.append(
            f"WHEN x < {literal(low)} THEN {2 * at} WHEN x <= {literal(high)} THEN {2 * at + 1}"
        )
        # Halving first keeps the difference from overflowing.
        width = high / 2 - low / 2
        bar = f"floor((x / 2 - {literal(low / 2)}) / {literal(width)} * {_BARS})"
        bars.append(f"WHEN {2 * at + 1} THEN {'x' if exact or not width else bar}")
    placed = f"SELECT x, CASE {' '.join(places)} END AS place FROM {values}"
    parts = table.engine.gather(
        table,
        f"SELECT place, CASE place {' '.join(bars)} END AS bar, min(x) AS low, max(x) AS high, "
        f"count(*) AS n FROM ({placed}) GROUP BY 1, 2",
    )
    merged = f"SELECT min(low), max(high), sum(n)::BIGINT FROM {parts} GROUP BY place, bar"
    return table.engine.arrays(f"{merged} ORDER BY 1")


def _disjoint(ranges: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """
    >>> _disjoint([(4, 5), (1, 2), (2, 3)])
    [(1, 3), (4, 5)]
    """
    joined = [(-math.inf, -math.inf)]
    for low, high in sorted(ranges):
        if low <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    return joined[1:]
