"""Uniformity and diversity, computed from histograms: a segment's row count for each item.

A number or date is replaced by the middle rank of its bin, so that outliers cannot dominate.
"""

import math
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.explore.tour.items import ItemIndex
from subtab_cli.stats.information import x_log_x

#: The distance between a missing cell and a present one, in standard deviations.
MISSING_DISTANCE = 2.0
#: A floor on the spread, which keeps the uniformity of identical rows finite.
LEAST_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class SegmentStatistics:
    """The statistics of several segments, with one array row for each.

    `spreads` has each column's spread. `vectors` has each segment's mean ranks, missing shares and
    category shares; diversity is the least Manhattan distance between two of them. Two `keys` are
    equal if and only if the segments have the same rows.
    """

    sizes: Ints
    spreads: Floats
    vectors: Floats
    keys: list[bytes]

    @property
    def uniformity(self) -> Floats:
        return 1 / np.maximum(self.spreads.mean(axis=1), LEAST_SPREAD)


class Measures:
    """Computes `SegmentStatistics` from histograms."""

    def __init__(self, items: ItemIndex, whole: Ints) -> None:
        """`whole` is the histogram of all rows."""
        self.items = items
        self.ordered = items.ranked[items.starts]
        self.categories = np.flatnonzero(~self.ordered[items.columns])
        self.positions = np.zeros(len(items))
        for column in np.flatnonzero(self.ordered):
            scale = np.flatnonzero((items.columns == column) & items.ranked)
            shares = whole[scale] / whole[scale].sum()
            # Uniform ranks have a variance of 1/12, so this scales their deviation to 1.
            self.positions[scale] = (shares.cumsum() - shares / 2 - 0.5) * math.sqrt(12)
        _, self._category_starts, widths = np.unique(
            items.columns[self.categories], return_index=True, return_counts=True
        )
        self._most_entropy = np.log(np.maximum(widths, 2))
        self.has_missing = self.ordered & (self.by_column(whole * ~items.ranked) > 0)

    def by_column(self, values: Array) -> Array:
        """Sum the values of each column's items, along the last axis."""
        return np.add.reduceat(values, self.items.starts, axis=-1)

    def statistics(self, histograms: Ints) -> SegmentStatistics:
        """The statistics of one segment for each histogram.

        The spread of an ordered column is its standard deviation. That of a categorical column is
        its entropy, divided by the largest possible entropy.
        """
        sizes = histograms[:, self.items.within(0)].sum(axis=1)
        rows = sizes[:, None]
        placed = histograms * self.positions
        means = self.by_column(placed) / rows
        absent = 1 - self.by_column(histograms * self.items.ranked) / rows
        variances = self.by_column(placed * self.positions) / rows - means**2
        spreads = np.sqrt(np.maximum(variances, 0) + MISSING_DISTANCE**2 * absent * (1 - absent))
        shares = histograms[:, self.categories] / rows
        if len(self.categories):
            terms = -x_log_x(shares)
            entropies = np.add.reduceat(terms, self._category_starts, axis=1)
            spreads[:, ~self.ordered] = entropies / self._most_entropy
        vectors = np.hstack(
            [means[:, self.ordered], MISSING_DISTANCE * absent[:, self.has_missing], shares]
        )
        # The items that occur in a segment form the tightest description of its rows, which
        # identifies those rows whatever description led to them.
        keys = [held.tobytes() for held in np.packbits(histograms > 0, axis=1)]
        return SegmentStatistics(sizes, spreads, vectors / len(self.ordered), keys)


def distances(vectors: Floats) -> Floats:
    """The pairwise Manhattan distances, with infinity on the diagonal so that `min` skips it."""
    between = np.abs(vectors[:, None] - vectors).sum(axis=-1)
    between.flat[:: len(vectors) + 1] = np.inf
    return between


def diversity(vectors: Floats) -> float:
    """The distance between the closest two segments, or 0 if there are not two."""
    return float(distances(vectors).min()) if len(vectors) > 1 else 0.0
