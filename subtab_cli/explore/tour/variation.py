"""How much of a table's variation lies between some segments, as in an analysis of variance.

Each column becomes a few numeric *features*: its rank and whether it is missing, or else a flag for
each category. They are scaled so that every column has the same total variance. The share that
lies between segments is then η² for a column of numbers, and Goodman and Kruskal's τ for one of
categories.
"""

from functools import lru_cache

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.explore.tour.measures import MISSING_DISTANCE, Measures
from subtab_cli.stats.association import uncertainty_coefficients
from subtab_cli.stats.information import x_log_x

#: A column with less variance is not scaled up any further, since it is nearly constant. This is
#: about the variance of a category whose commonest value holds nine rows in ten.
_LEAST_VARIANCE = 0.2
#: The sets of columns whose weights are kept, which is enough for a few steps.
_CACHED_WEIGHTS = 1000


class Variation:
    """The features of a table's columns, and the weight of each."""

    def __init__(self, measures: Measures, pairs: Floats) -> None:
        """`pairs` has, for each two items, the share of the rows that hold both."""
        items, shares = measures.items, pairs.diagonal()
        ordered, gapped = np.flatnonzero(measures.ordered), np.flatnonzero(measures.has_missing)
        #: The column of each feature. The features are in the order of `SegmentStatistics.vectors`.
        self.owners: Ints = np.r_[ordered, gapped, items.columns[measures.categories]]
        own = items.columns[:, None]
        unscaled = np.hstack(
            [
                (own == ordered) * measures.positions[:, None],
                (own == gapped) & ~items.ranked[:, None],
                np.arange(len(items))[:, None] == measures.categories,
            ]
        )
        variances = np.bincount(self.owners, shares @ unscaled**2 - (shares @ unscaled) ** 2)
        scales = np.maximum(variances, _LEAST_VARIANCE)[self.owners] ** -0.5
        #: A row's flags for the items, times this matrix, give its features.
        self.loadings: Floats = unscaled * scales
        #: A segment's vector times this gives its mean features. A gap counts for less here than in
        #: a vector, or else the map of a sparse table would show little but its gaps.
        self.from_vectors: Floats = scales * len(items.names)
        self.from_vectors[len(ordered) : len(ordered) + len(gapped)] /= MISSING_DISTANCE
        terms = -x_log_x(pairs)
        #: Theil's U: at [a, b], the share of column b's entropy that column a explains.
        self.redundancy = uncertainty_coefficients(measures.by_column(measures.by_column(terms).T))
        # Columns that repeat each other share their weight, or else they would outvote the rest.
        weights = 1 / np.sqrt((self.redundancy**2).sum(axis=0))
        #: The weight of each column. They sum to 1.
        self.weights: Floats = weights / weights.sum()
        self.news = lru_cache(_CACHED_WEIGHTS)(self._news)

    def _news(self, named: frozenset[int]) -> Floats:
        """The weight of each feature, less the part that the `named` columns give away.

        It is no news that segments differ in the columns that define them, or in copies of those.
        A near copy shares only some of its bins' edges, so the square is taken to discount it more.
        """
        known = self.redundancy[list(named)].max(axis=0, initial=0)
        return (self.weights * (1 - known) ** 2)[self.owners]


def between(sizes: Ints, sums: Floats, starts: Ints) -> Floats:
    """For each run of groups and each feature, the sum of squares between those groups.

    The groups have `sizes` and `sums`, and a run begins at each of `starts`.

    >>> between(np.array([2, 2, 5]), np.array([[0.0], [4.0], [1.0]]), np.array([0, 2])).tolist()
    [[4.0], [0.0]]
    """
    rows = sizes[:, None]
    pooled = np.add.reduceat(sums, starts) ** 2 / np.add.reduceat(rows, starts)
    return np.maximum(np.add.reduceat(sums**2 / rows, starts) - pooled, 0)
