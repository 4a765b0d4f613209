"""Uniformity and diversity, as functions of histograms: a segment's count of each item.

A number or date stands at its bin's middle rank, so that a heavy tail cannot rule the measures.
"""

import math
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.explore.tour.items import Items

#: How far a missing cell is from a present one, in standard deviations.
ABSENCE = 2.0
#: Keeps the uniformity of identical rows finite.
LEAST_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class Profiles:
    """One line for each segment. Two `keys` are equal just if the segments have the same rows."""

    sizes: Ints
    spreads: Floats
    vectors: Floats
    keys: list[bytes]

    @property
    def uniformity(self) -> Floats:
        return 1 / np.maximum(self.spreads.mean(axis=1), LEAST_SPREAD)


class Measures:
    def __init__(self, items: Items, whole: Ints) -> None:
        """`whole` is the histogram of all rows."""
        self.items = items
        self.ordered = items.ranked[items.starts]
        self.categories = np.flatnonzero(~self.ordered[items.columns])
        self.positions = np.zeros(len(items))
        for column in np.flatnonzero(self.ordered):
            scale = np.flatnonzero((items.columns == column) & items.ranked)
            shares = whole[scale] / whole[scale].sum()
            # Evenly spread ranks have a standard deviation of 1 on this scale.
            self.positions[scale] = (shares.cumsum() - shares / 2 - 0.5) * math.sqrt(12)
        _, self._category_starts, widths = np.unique(
            items.columns[self.categories], return_index=True, return_counts=True
        )
        self._most_entropy = np.log(np.maximum(widths, 2))
        self._gaps = self.ordered & (self.by_column(whole * ~items.ranked) > 0)

    def by_column(self, values: Array) -> Array:
        return np.add.reduceat(values, self.items.starts, axis=-1)

    def profiles(self, histograms: Ints) -> Profiles:
        """Each column's spread, and a vector of means whose Manhattan distance is diversity.

        An ordered column spreads by its standard deviation, and a categorical one by its entropy
        as a share of the most that it could be.
        """
        sizes = histograms[:, self.items.within(0)].sum(axis=1)
        rows = sizes[:, None]
        placed = histograms * self.positions
        means = self.by_column(placed) / rows
        absent = 1 - self.by_column(histograms * self.items.ranked) / rows
        variances = self.by_column(placed * self.positions) / rows - means**2
        spreads = np.sqrt(np.maximum(variances, 0) + ABSENCE**2 * absent * (1 - absent))
        shares = histograms[:, self.categories] / rows
        if len(self.categories):
            terms = -shares * np.log(np.maximum(shares, 1e-300))
            entropies = np.add.reduceat(terms, self._category_starts, axis=1)
            spreads[:, ~self.ordered] = entropies / self._most_entropy
        vectors = np.hstack([means[:, self.ordered], ABSENCE * absent[:, self._gaps], shares])
        # The items that all of a segment's rows hold are its closed itemset.
        closures = np.packbits(histograms == rows, axis=1)
        keys = [closure.tobytes() for closure in closures]
        return Profiles(sizes, spreads, vectors / len(self.ordered), keys)


def distances(vectors: Floats) -> Floats:
    """The Manhattan distance between each two lines. A line is infinitely far from itself."""
    between = np.abs(vectors[:, None] - vectors).sum(axis=-1)
    between.flat[:: len(vectors) + 1] = np.inf
    return between


def diversity(vectors: Floats) -> float:
    """The distance between the closest two segments, or 0 if there are not two."""
    return float(distances(vectors).min()) if len(vectors) > 1 else 0.0
