"""Moving cuts to edges that a person would write."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime

from subtab_cli.arrays import Array, Floats
from subtab_cli.table.schema.column import Kind

#: An edge may move this share of the rows of the smaller range beside it.
_SLACK = 0.12
_SECONDS = (86400, 21600, 3600, 900, 300, 60, 10, 1)
_YEARS = (datetime(2, 1, 1, tzinfo=UTC).timestamp(), datetime(9980, 1, 1, tzinfo=UTC).timestamp())


def round_edges(
    values: Floats, counts: Array, cuts: list[int], kind: Kind, slack: float = _SLACK
) -> list[float]:
    """For each cut, the roundest number that parts nearly the same rows."""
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
    for pair in _around(near, max(abs(low), abs(high)), kind):
        if inside := [edge for edge in pair if low < edge <= high]:
            return min(inside, key=lambda edge: abs(edge - near))
    return near


def _around(near: float, size: float, kind: Kind) -> Iterator[tuple[float, float]]:
    """The marks on either side of a number, on ever finer scales."""
    if kind.temporal:
        if kind is not Kind.TIME and _YEARS[0] < near < _YEARS[1]:
            yield from _months_around(near)
        for step in _SECONDS:
            yield near // step * step, near // step * step + step
        size = 1
    top = math.ceil(math.log10(size or 1))
    for power in range(min(top, 307), max(top - 16, -300), -1):
        for digit in (10, 5):
            if kind is Kind.INTEGER and digit * 10.0**power < 1:
                return
            below = math.floor(near / (digit * 10.0**power)) * digit
            yield float(f"{below}e{power}"), float(f"{below + digit}e{power}")


def _months_around(near: float) -> Iterator[tuple[float, float]]:
    def start(month: int) -> float:
        return datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC).timestamp()

    moment = datetime.fromtimestamp(near, UTC)
    month = moment.year * 12 + moment.month - 1
    for step in (120, 60, 12, 3, 1):
        below = month // step * step
        yield start(max(below, 12)), start(below + step)
