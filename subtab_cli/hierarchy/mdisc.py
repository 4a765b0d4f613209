"""M-DISC (multi-attribute DISC) and greedy M-DISC: the best cut along one of several columns."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.binning.disc import binary_cut
from subtab_cli.hierarchy.domains import Points

#: Up to this many points, a matrix of all pairwise distances is the fastest way to rate the cuts.
_FEW = 384
#: Rating all cuts takes time in proportion to points x columns². Above either limit, they are rated
#: on `_FEW` evenly spaced points instead.
_MOST_WORK = 500_000
_MOST_COLUMNS = 8


def greedy_cut(points: Points, members: Ints) -> list[Ints]:
    """The cut that saves the most relative error in its own column."""
    rated = []
    for axis, values in enumerate(points.scaled[members].T):
        distinct, codes = np.unique(values, return_inverse=True)
        cut, gain = binary_cut(distinct, np.bincount(codes, points.counts[members]))
        if cut:
            rated.append((-gain / points.spreads[axis], axis, distinct[cut]))
    return _split(points, members, *min(rated)[1:])


def mdisc_cut(points: Points, members: Ints) -> list[Ints]:
    """The cut that leaves the least relative error in all columns together."""
    width, rated = len(points.columns), members
    if len(members) > _FEW and (width > _MOST_COLUMNS or len(members) * width**2 > _MOST_WORK):
        rated = members[np.linspace(0, len(members) - 1, _FEW).astype(int)]
    _, axis, low, high = min(_best_cuts(points, rated))
    # Points that were not rated may lie between `low` and `high`. Cut at the widest gap there.
    values = points.scaled[members, axis]
    between = np.sort(values[(low <= values) & (values <= high)])
    return _split(points, members, axis, between[np.diff(between).argmax() + 1])


def _split(points: Points, members: Ints, axis: int, edge: float) -> list[Ints]:
    below = points.scaled[members, axis] < edge
    return [members[below], members[~below]]


def _best_cuts(points: Points, members: Ints) -> Iterator[tuple[float, int, float, float]]:
    """The best cut of each column that varies.

    Each is the error that remains, the column's axis, and the values just below and above the cut.
    """
    scaled, counts = points.scaled[members], points.counts[members].astype(float)
    values = (scaled - scaled.min(axis=0)) / points.spreads
    few = len(members) <= _FEW
    if few:
        matrix = sum(np.abs(x[:, None] - x) for x in values.T) * counts
        to_all = matrix.sum(axis=1)
    else:
        to_all = sum(_distances_to_all(x, counts) for x in values.T)
    for axis, along in enumerate(scaled.T):
        order = along.argsort(kind="stable")
        rows, edges = counts[order], along[order]
        if few:
            place = order.argsort()
            earlier = (matrix * (place < place[:, None])).sum(axis=1)[order]
        else:
            earlier = sum(_distances_to_earlier(x, rows) for x in values[order].T)
        left = (rows * earlier).cumsum() / rows.cumsum()
        right = (rows * (to_all[order] - earlier))[::-1].cumsum() / rows[::-1].cumsum()
        errors = np.where(edges[:-1] < edges[1:], left[:-1] + right[-2::-1], np.inf)
        if np.isfinite(errors[best := int(errors.argmin())]):
            yield float(errors[best]), axis, float(edges[best]), float(edges[best + 1])


def _distances_to_all(values: Floats, counts: Floats) -> Floats:
    """For each point, the sum of its distances to all rows, by prefix sums."""
    order = values.argsort(kind="stable")
    rows, sums = counts[order].cumsum(), (counts * values)[order].cumsum()
    return (values[order] * (2 * rows - rows[-1]) - (2 * sums - sums[-1]))[order.argsort()]


def _distances_to_earlier(values: Floats, counts: Floats) -> Floats:
    """For each point, the sum of its distances to the rows of the points before it.

    That needs the count and the sum of the earlier values that are smaller. They are found by
    divide and conquer, as when counting inversions: for each bit of the positions, the second half
    of every block adds up the smaller values of the first half.

    >>> _distances_to_earlier(np.array([5.0, 1, 3]), np.array([1.0, 2, 1])).tolist()
    [0.0, 4.0, 6.0]
    """
    amounts = np.stack([counts, counts * values])
    smaller, running = np.zeros_like(amounts), np.zeros((2, len(values) + 1))
    order = values.argsort(kind="stable")
    for bit in reversed(range((len(values) - 1).bit_length())):
        later = (order >> bit) & 1
        np.cumsum(amounts[:, order] * (1 - later), axis=1, out=running[:, 1:])
        starts = order >> (bit + 1) << (bit + 1)
        smaller[:, order] += later * (running[:, 1:] - running[:, starts])
        order = order[(order >> bit).argsort(kind="stable")]
    rows, sums = 2 * smaller - (amounts.cumsum(axis=1) - amounts)
    return values * rows - sums
