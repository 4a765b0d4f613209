"""The objective of `diff`: how far a column's histogram differs between two sides."""

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats, Ints
from subtab_cli.segments.objectives import Objective
from subtab_cli.stats.information import x_log_x


class Shift(Objective):
    """A segment differs if the rows' `classes` change between the sides in it more than elsewhere.

    The sums are the rows, and then those of each class on the first side and on the `second`.
    """

    def __init__(self, classes: Ints, second: Flags) -> None:
        used, classes = np.unique(classes, return_inverse=True)
        self._count = len(used)
        self._cells = classes + self._count * second
        self.known = np.ones(len(second), bool)

    def sums(self, rows: Ints, codes: Ints, size: int) -> Floats:
        places = codes + (self._cells[rows] * size)[:, None]
        counts = np.bincount(places.ravel(), minlength=2 * self._count * size).reshape(-1, size)
        return np.vstack([counts.sum(axis=0), counts]).astype(float)

    def evidence(self, inside: Floats, total: Floats) -> Floats:
        outside = total - inside
        (own, free), (other, other_free), (whole, all_free) = (
            _likelihood_ratio(sums[1:].reshape(2, self._count, -1))
            for sums in (inside, outside, total)
        )
        gain = _beyond_chance(own + other - whole, np.maximum(free + other_free - all_free, 1))
        # What chance adds is taken off before the two sets' changes for each row are compared.
        higher = (own - free / 2) * outside[0] > (other - other_free / 2) * inside[0]
        return np.where(higher, gain, -gain)


def shift_evidence(counts: Array) -> Floats:
    """The evidence, in nats, that two sides differ. `counts` are by side, class and any more axes.

    >>> [round(float(shift_evidence(np.array([[50, 50], b])))) for b in ([52, 48], [90, 10])]
    [0, 18]
    """
    return _beyond_chance(*_likelihood_ratio(counts))


def _likelihood_ratio(counts: Array) -> tuple[Floats, Floats]:
    """Half of the G statistic, and its degrees of freedom."""
    classes, sides = counts.sum(axis=0), counts.sum(axis=1)
    ratio = x_log_x(counts).sum(axis=(0, 1)) + x_log_x(sides.sum(axis=0))
    ratio -= x_log_x(classes).sum(axis=0) + x_log_x(sides).sum(axis=0)
    return ratio, np.maximum((classes > 0).sum(axis=0) - 1, 1)


def _beyond_chance(ratio: Floats, freedom: Floats) -> Floats:
    """Minus the logarithm of Chernoff's bound on the chance of so high a likelihood ratio."""
    excess = np.maximum(2 * ratio / freedom, 1)
    return freedom / 2 * (excess - 1 - np.log(excess))
