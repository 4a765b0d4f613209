"""EDA4Sum's four operators, each of which leads from one segment to at most k others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, groupby

import numpy as np

from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.space import SegmentSpace, SegmentSummary
from subtab_cli.options.summarize import DISTRIB, FACET, NEIGHBORS, SUPERSET

#: A segment with more conditions is hard to read.
MOST_CONDITIONS = 6


@dataclass(frozen=True, eq=False)
class Move:
    """An operator, with its attribute if it takes one, and the segments that it gives."""

    operator: str
    column: int | None
    segments: tuple[Description, ...]
    fullness: float


#: Segments with their sizes.
_Sized = list[tuple[Description, int]]


class Origin:
    """A segment and the moves that start from it. Moves that give no segment are left out."""

    def __init__(self, space: SegmentSpace, segment: Description, operators: Sequence[str]) -> None:
        self.space, self.segment = space, segment
        histograms = space.histograms([segment])
        self.histogram, self.statistics = histograms[0], space.measures.statistics(histograms)
        self.size = int(self.statistics.sizes[0])
        #: The items that each named column allows.
        self.conditions = space.items.by_column(segment)
        self._ordered = [at for at, own in self.conditions.items() if space.items.ranked[own[0]]]
        self._facets = self._facet_items() if FACET in operators else {}
        self.moves = [
            Move(name, column, tuple(s for s, _ in found), space.fullness([n for _, n in found]))
            for name, column, found in self._results(operators)
            if found
        ]

    @cached_property
    def summaries(self) -> list[SegmentSummary]:
        """The summary that each move gives. One matrix product counts all facets."""
        if not self.moves:
            return []
        space = self.space
        items = [item for own in self._facets.values() for item in own]
        others = [each for move in self.moves[len(self._facets) :] for each in move.segments]
        histograms = np.vstack([space.split(self.segment, items), space.histograms(others)])
        groups = [move.segments for move in self.moves]
        return space.summaries(groups, space.measures.statistics(histograms))

    def _results(self, operators: Sequence[str]) -> Iterator[tuple[str, int | None, _Sized]]:
        """Each operator with its attribute and its segments. `summaries` needs the facets first."""
        counts, around = self.histogram.tolist(), self.space.items.around
        for column, items in self._facets.items():
            before, after = around(self.segment, column)
            yield FACET, column, [((*before, item, *after), counts[item]) for item in items]
        if SUPERSET in operators:
            yield SUPERSET, None, self._supersets()
        if DISTRIB in operators:
            yield DISTRIB, None, self._shifts() if self._ordered else self._siblings()
        for column in self._ordered if NEIGHBORS in operators else ():
            sides = (self._shifted([column], by) for by in (-1, 1))
            yield NEIGHBORS, column, self._large(sides)[: self.space.k]

    def _facet_items(self) -> dict[int, list[int]]:
        """by-facet: for each column that splits the segment, its k largest bins, in bin order."""
        if len(self.conditions) >= MOST_CONDITIONS:
            return {}
        space, counts = self.space, self.histogram.tolist()
        splitters = space.splitters(self.histogram, space.least).tolist()
        return {
            column: sorted(sorted(items, key=counts.__getitem__, reverse=True)[: space.k])
            for column, items in groupby(splitters, space.items.column)
        }

    def _supersets(self) -> _Sized:
        """by-superset: the k smallest proper supersets that dropping conditions gives.

        If there is none, the result is the whole table.
        """
        by_rows: dict[bytes, Description] = {}
        for length in range(1, len(self.conditions)):
            for conditions in combinations(self.conditions.values(), length):
                kept = tuple(chain(*conditions))
                by_rows.setdefault(self.space.rows(kept).tobytes(), kept)
        larger = [pair for pair in self._large(by_rows.values()) if pair[1] > self.size]
        larger.sort(key=lambda pair: pair[1])
        return larger[: self.space.k] or ([((), self.space.size)] if self.segment else [])

    def _shifts(self) -> _Sized:
        """by-distrib: all ordered conditions shifted together, for the k shortest shifts."""
        distances = {}
        for sign in (-1, 1):
            by = sign
            while shifted := self._shifted(self._ordered, by):
                distances[shifted] = abs(by)
                by += sign
        nearest = sorted(self._large(distances), key=lambda pair: distances[pair[0]])
        return sorted(nearest[: self.space.k])

    def _siblings(self) -> _Sized:
        """by-distrib with no ordered condition: the k nearest segments that differ in one value."""
        items = self.space.items
        found = self._large(
            items.narrowed(self.segment, [other])
            for column, own in self.conditions.items()
            for other in items.within(column)
            if other not in own and items.describing[other]
        )
        statistics = self.space.measures.statistics(self.space.histograms([s for s, _ in found]))
        gaps = np.abs(statistics.vectors - self.statistics.vectors).sum(axis=1)
        return [found[at] for at in gaps.round(9).argsort(kind="stable")[: self.space.k]]

    def _shifted(self, columns: Sequence[int], by: int) -> Description | None:
        """The segment with these conditions moved to the bin that is `by` beyond their own.

        It is None if a column ends first.
        """
        items, segment = self.space.items, self.segment
        for column in columns:
            ranked = [item for item in self.conditions[column] if items.ranked[item]]
            if (item := items.shifted(ranked[-1 if by > 0 else 0], by)) is None:
                return None
            segment = items.narrowed(segment, [item])
        return segment

    def _large(self, segments: Iterable[Description | None]) -> _Sized:
        """Those of the segments that reach the minimum size, with their sizes."""
        given = [segment for segment in segments if segment is not None]
        sized = zip(given, self.space.sizes(given), strict=True)
        return [(segment, size) for segment, size in sized if size >= self.space.least]
