"""DISC: cutting sorted values so that the relaxation error is least.

Every function takes ascending distinct `values` with their `counts`. A cut is the position of
the first value on its right.
"""

import math
from bisect import insort
from functools import cache
from itertools import pairwise, starmap

import numpy as np

from subtab_cli.arrays import Array, Floats

#: A cluster is too large if it holds more than this many times an equal share of the rows, or more
#: than this share of them. Both were chosen by experiment.
_MOST_TIMES_EQUAL, _MOST_SHARE = 3, 0.9
#: The compressed scale is nearly linear for this share of the rows, those nearest to the median.
_LINEAR_SHARE = 0.25


def prefix_errors(values: Floats, counts: Array) -> Floats:
    """For each prefix of the values, its relaxation error times its number of rows."""
    offsets = np.abs(values - values[0])
    rows = counts.cumsum()
    return 2 * (counts * (offsets * rows - (counts * offsets).cumsum())).cumsum() / rows


def relaxation_error(values: Floats, counts: Array, cuts: list[int] | None = None) -> float:
    """The mean distance between two rows of one cluster, with clusters weighed by size.

    >>> values, counts = np.array([1.0, 2, 3, 100]), np.array([2, 1, 1, 2])
    >>> round(relaxation_error(values, counts, [3]), 2)
    0.58
    """
    spans = pairwise([0, *(cuts or []), len(values)])
    total = sum(prefix_errors(values[a:b], counts[a:b])[-1] for a, b in spans if a < b)
    return float(total / max(counts.sum(), 1))


def binary_cut(values: Floats, counts: Array) -> tuple[int, float]:
    """The best single cut, found in linear time, and how much it lowers the error times rows."""
    if len(values) < 2:
        return 0, 0.0
    return _best_cut(prefix_errors(values, counts), prefix_errors(values[::-1], counts[::-1]))


def _best_cut(left: Floats, right: Floats) -> tuple[int, float]:
    """`binary_cut`, given the errors of a cluster's prefixes and of its suffixes."""
    errors = left[:-1] + right[-2::-1]
    best = int(errors.argmin())
    return best + 1, float(left[-1] - errors[best])


def disc_cuts(values: Floats, counts: Array, parts: int) -> list[int]:
    """Cuts into `parts` clusters, or into fewer if there are fewer values.

    A greedy search: each step splits the cluster whose best cut lowers the error most. Then each
    cut is moved to the best place between its two neighbours, since later cuts change that place.
    """
    counts = counts.astype(float)
    known: dict[tuple[int, int], Floats] = {}

    def errors(start: int, stop: int, step: int) -> Floats:
        """A cluster's prefix errors, or for step -1 its suffix errors, cached by that end."""
        end = (start if step > 0 else stop, step)
        if len(known.get(end, ())) < stop - start:
            known[end] = prefix_errors(values[start:stop][::step], counts[start:stop][::step])
        return known[end][: stop - start]

    @cache
    def best(start: int, stop: int) -> tuple[float, int]:
        if stop - start < 2:
            return 0.0, start
        cut, gain = _best_cut(errors(start, stop, 1), errors(start, stop, -1))
        return gain, start + cut

    bounds = [0, len(values)]
    while len(bounds) <= parts and (chosen := max(starmap(best, pairwise(bounds))))[0] > 0:
        insort(bounds, chosen[1])
    for at in [*range(1, len(bounds) - 1), *range(len(bounds) - 3, 0, -1)]:
        bounds[at] = best(bounds[at - 1], bounds[at + 1])[1]
    return bounds[1:-1]


def unit_scale(values: Floats) -> float:
    """A divisor that keeps sums of distances from overflowing. As a power of two, it is exact."""
    return 2.0 ** (math.frexp(max(abs(values[0]), abs(values[-1])))[1] - 1)


def balanced_cuts(values: Floats, counts: Array, parts: int) -> list[int]:
    """DISC's cuts. If a heavy tail leaves most rows in one cluster, try an arcsinh scale too.

    That scale is linear near the median and logarithmic far from it. The cuts with the smaller
    largest cluster are returned.
    """
    rows = counts.cumsum()

    def largest(cuts: list[int]) -> float:
        ends = rows[[*(cut - 1 for cut in cuts), -1]]
        return float(max(ends[0], (ends[1:] - ends[:-1]).max(initial=0)) / rows[-1])

    scaled = values / unit_scale(values)
    plain = disc_cuts(scaled, counts, parts)
    if len(values) <= parts or largest(plain) <= min(_MOST_SHARE, _MOST_TIMES_EQUAL / parts):
        return plain
    offsets = scaled - scaled[rows.searchsorted(rows[-1] / 2)]
    order = np.abs(offsets).argsort()[1:]
    spread = counts[order].cumsum()
    unit = abs(offsets[order[spread.searchsorted(spread[-1] * _LINEAR_SHARE)]])
    compressed = disc_cuts(np.arcsinh(offsets / max(unit, 1e-300)), counts, parts)
    return min(plain, compressed, key=largest)
