"""The best ways to cut a segment in two, as in a regression tree with many outputs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.space import SegmentSpace

#: The most columns that name a segment of the map, and the most values that a cut lists.
MOST_CONDITIONS, _MOST_VALUES = 3, 3
#: Only a column's commonest values are combined, which bounds the number of cuts.
_COMBINED_VALUES = 9
#: Each further value in a list, or an `or missing`, multiplies a cut's gain by this, so that it is
#: chosen only where it is clearly better.
_LONGER_LIST = 0.9
#: Missing and invalid cells under this share of a segment are left off the map, to keep names
#: short. With three conditions, the map so loses under 9% of the rows.
_LOST_SHARE = 0.03
#: The smallest segment of the map, as a share of the rows.
_LEAST_SHARE = 0.03
#: The part of its weight that a column keeps when it is itself cut, or given away by the cut.
_OWN_WEIGHT = 0.3
#: With a target, the weight of all other columns together. It is small, so that they only decide
#: between cuts that the target rates alike.
_BESIDE_TARGET = 0.02
#: Without a target, cuts are rated on about this many rows. More changed few maps, and take longer.
_RATED_ROWS = 8000


@dataclass(frozen=True)
class Split:
    """Two parts of a segment. `gain` is the weighted share of the table's variation between them.

    It is `real` if they differ by more than chance, and not only in the column that is cut.
    """

    parts: tuple[Description, Description]
    gain: float
    real: bool


class Splitter:
    """Rates all cuts of a segment at once. A cut sets some of a column's items against the rest."""

    def __init__(self, space: SegmentSpace, aside: Collection[int] = ()) -> None:
        """The columns in `aside` are never cut."""
        self.space, items, variation = space, space.items, space.variation
        self._least = max(space.least, _LEAST_SHARE * space.size)
        columns = (column for column in range(len(items.names)) if column not in aside)
        cuts = [each for column in columns for each in self._cuts(column)]
        self._columns = np.array([items.column(own[0]) for own, _ in cuts], np.intp)
        self._brevity = _LONGER_LIST ** np.array([extra for _, extra in cuts])
        self._sides = np.zeros((len(cuts), len(items)), np.float32)
        for side, (own, _) in zip(self._sides, cuts, strict=True):
            side[list(own)] = 1
        # Multiples of the golden ratio spread evenly, and never fall in step with periodic data.
        spread = np.arange(space.size) * (5**0.5 - 1) / 2 % 1
        self._rated = spread * space.size < (_RATED_ROWS if space.target is None else np.inf)
        self._flags = space.flags[self._rated].astype(np.float32)
        self._features = self._flags @ variation.loadings.astype(np.float32)
        self._news = np.array(
            [variation.news(frozenset([column])) for column in range(len(items.names))]
        )
        self._weights = self._news + _OWN_WEIGHT * (variation.news(frozenset()) - self._news)
        freedom = len(items.names)
        if space.target is not None:
            self._features = np.hstack([self._features, space.target.astype(np.float32)])
            fully = np.ones((len(items.names), space.target.shape[1]))
            self._news = np.hstack([0 * self._news, fully])
            self._weights = np.hstack([_BESIDE_TARGET * self._weights, fully])
            freedom = space.target.shape[1]
        # The gain that the best of all cuts may reach by chance, by Laurent and Massart's bound on
        # the tail of a chi-squared variable.
        surprise = np.log(len(cuts) + 1) / freedom
        tail = 1 + 2 * np.sqrt(surprise) + 2 * surprise
        self._chance = tail / len(self._flags)

    def best(self, segment: Description, most: int) -> list[Split]:
        """The best cut in each column, for the `most` columns where that gains most."""
        space, items = self.space, self.space.items
        (histogram,) = space.histograms([segment])
        kept = self._kept(segment, histogram)
        counts = (histogram * kept).astype(float)
        inside = self._sides @ counts.astype(np.float32)
        outside = space.measures.by_column(counts)[self._columns] - inside
        cuts = np.flatnonzero(np.minimum(inside, outside) >= self._least)
        squares, columns = self._between(segment, kept, cuts), self._columns[cuts]
        # Rounding makes equal gains tie, whatever the order in which their sums were taken.
        gains = ((squares * self._weights[columns]).sum(axis=1) * self._brevity[cuts]).round(5)
        real = (squares * self._news[columns]).sum(axis=1) > self._chance
        smaller = np.minimum(inside, outside)[cuts]

        def parts(at: int) -> tuple[Description, Description]:
            own, side = kept & (items.columns == columns[at]), self._sides[cuts[at]] > 0
            first, second = (self._part(segment, own & on, histogram) for on in (side, ~side))
            return first, second

        def rows(at: int) -> set[bytes]:
            return {space.rows(part).tobytes() for part in parts(at)}

        found: list[Split] = []
        used = np.zeros(len(items.names), bool)
        for at in np.lexsort((-gains, ~real)).tolist():
            if len(found) < most and not used[columns[at]]:
                # Of the columns that cut the rows alike, the first is likely the plainest.
                alike = (smaller == smaller[at]) & (self._brevity[cuts] >= self._brevity[cuts[at]])
                same = [each for each in np.flatnonzero(alike).tolist() if rows(each) == rows(at)]
                found.append(Split(parts(same[0]), float(gains[at]), bool(real[at])))
                used[columns[same]] = True
        return found

    def _cuts(self, column: int) -> Iterator[tuple[Description, int]]:
        """One side of each cut of a column, and how many more words than usual it takes."""
        items, whole = self.space.items, self.space.whole
        own = items.within(column)
        ranked = tuple(item for item in own if items.ranked[item])
        gaps = tuple(item for item in own if not items.valued[item])
        if gaps:
            yield gaps, 0
        for at in range(1, len(ranked)):
            yield ranked[:at], 0
            if gaps:
                yield ranked[:at] + gaps, 1
        values = [] if ranked else [i for i in own if items.valued[i] and items.describing[i]]
        yield from (((item,), 0) for item in values)
        common = sorted(sorted(values, key=lambda item: -whole[item])[:_COMBINED_VALUES])
        for length in range(2, _MOST_VALUES + 1):
            yield from ((side, length - 1) for side in combinations(common, length))

    def _kept(self, segment: Description, histogram: Ints) -> Flags:
        """The items that a part of the segment may hold, in the columns that may be cut."""
        space, items = self.space, self.space.items
        named = items.by_column(segment)
        kept = np.full(len(items), len(named) < MOST_CONDITIONS)
        kept[[item for column in named for item in items.within(column)]] = False
        gaps = space.measures.by_column(histogram * ~items.valued)
        few = gaps < _LOST_SHARE * space.measures.by_column(histogram)
        kept &= items.valued | (~few[items.columns] & (histogram > 0))
        kept[list(segment)] = True
        return kept

    def _between(self, segment: Description, kept: Flags, cuts: Ints) -> Floats:
        """For each cut and feature, the share of the table's variance between the two sides."""
        rows = self.space.members(segment)[self._rated]
        flags, sides = self._flags[rows], self._sides[cuts]
        counts, sums = flags.sum(axis=0) * kept, (flags.T @ self._features[rows]) * kept[:, None]
        by_column, columns = self.space.measures.by_column, self._columns[cuts]
        size, total = (sides @ counts).astype(float)[:, None], (sides @ sums).astype(float)
        other_size = by_column(counts)[columns, None] - size
        other_total = by_column(sums.T).T[columns] - total
        gaps = total / np.maximum(size, 1) - other_total / np.maximum(other_size, 1)
        return gaps**2 * size * other_size / np.maximum(size + other_size, 1) / len(self._flags)

    def _part(self, segment: Description, side: Flags, histogram: Ints) -> Description:
        """The segment within one side of a cut. If few categories occur there, it lists those."""
        items, held = self.space.items, side & (histogram > 0)
        listed = held.sum() <= _MOST_VALUES and items.describing[held].all()
        if listed and not items.ranked[side].any():
            side = held
        return items.narrowed(segment, np.flatnonzero(side).tolist())
