"""Counting the supports of very many itemsets, with projected databases.

Itemsets that start with the same item can only hold in that item's rows. If those rows are few, the
other items' bitsets are projected on them, which gives much shorter bitsets to intersect.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from subtab_cli.arrays import Array, Bits, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import Items
from subtab_cli.table.engine.chunks import PerChunk

#: The memory for projections that are kept for the next level.
_CACHE_BYTES = 1 << 26
#: `_planes` is a second copy of the bitsets, so it is kept only up to this size.
_PLANES_BYTES = 1 << 27
#: Costs, in intersections of one word, found by experiment: of projecting one bit,
_PROJECTION_COST = 0.2
#: and the overhead of one itemset or projection.
_OVERHEAD = 16
#: A projection is expected to serve this many times the itemsets at hand, since longer ones follow.
_REUSE = 3


@dataclass
class _Cache:
    """A chunk's projections, with `room` bytes left. On a cluster it is empty at each count."""

    room: int
    keeps_planes: bool
    planes: Array | None = None
    projected: dict[int, Bits] = field(default_factory=dict)


class SupportCounter:
    def __init__(self, items: Items) -> None:
        self.items = items
        #: The estimated cost so far, in words. Unlike time, it is the same on every machine.
        self.work = 0.0
        self._projected: set[int] = set()
        chunks, small = len(items.bits.sizes), len(items) * items.words * 8 <= _PLANES_BYTES
        self._caches = PerChunk(_Cache(_CACHE_BYTES // chunks, small) for _ in range(chunks))

    def supports(self, sets: Ints) -> Ints:
        """The support of each line of ascending item numbers. Sorted lines are the quickest."""
        items = self.items
        if sets.shape[1] == 1:
            return items.count[sets[:, 0]]
        if items.words <= bitsets.SHORT_WORDS or not len(sets):
            self.work += len(sets) * (items.words + _OVERHEAD)
            return items.supports(sets)
        bounds = [*np.flatnonzero(np.diff(sets[:, 0], prepend=-1)).tolist(), len(sets)]
        runs = [(a, b, self._should_project(int(sets[a, 0]), b - a)) for a, b in pairwise(bounds)]
        return items.bits.total(_count, sets, runs, self._caches)

    def _should_project(self, first_item: int, sets: int) -> bool:
        """Whether it pays to project for this many itemsets with one first item. Adds to `work`."""
        items = self.items
        share = items.count[first_item] / items.size
        cost = _PROJECTION_COST * 64 * share * (len(items) - first_item // 8 * 8) + _OVERHEAD
        pays = cost <= _REUSE * sets * (1 - share)
        if pays and first_item not in self._projected:
            self._projected.add(first_item)
            self.work += cost * items.words
        self.work += sets * (
            items.words * (share if first_item in self._projected else 1) + _OVERHEAD
        )
        return bool(pays)


def _count(bits: Bits, sets: Ints, runs: list[tuple[int, int, bool]], cache: _Cache) -> Ints:
    """The supports within a chunk. A run is a start, a stop, and whether to project."""
    counts, planes = np.empty(len(sets), np.int64), cache.planes
    for start, stop, project in runs:
        first_item = int(sets[start, 0])
        projected = cache.projected.get(first_item)
        if projected is None and project:
            planes = _planes(bits) if planes is None else planes
            projected = _project(planes[first_item // 8 :], bits[first_item])
            if projected.nbytes <= cache.room:
                cache.projected[first_item] = projected
                cache.room -= projected.nbytes
        if projected is None:
            counts[start:stop] = bitsets.supports(bits, sets[start:stop])
        else:
            counts[start:stop] = bitsets.supports(
                projected, sets[start:stop, 1:] - first_item // 8 * 8
            )
    cache.planes = planes if cache.keeps_planes else None
    return counts


def _project(planes: Array, first_item: Bits) -> Bits:
    """The bitsets of the items in `planes`, restricted to the rows of `first_item`."""
    planes = planes.take(np.flatnonzero(bitsets.unpack(first_item, len(first_item) * 64)), axis=1)
    masked: Iterator[Array] = (planes & (1 << bit) for bit in range(8))
    packed = list(map(bitsets.pack, masked))
    return np.stack(packed, axis=1).reshape(len(planes) * 8, -1)


def _planes(bits: Bits) -> Array:
    """The bitsets with eight items in a byte for each row, so that rows are quick to select."""
    planes = np.zeros((-(-len(bits) // 8), bits.shape[1] * 8), np.uint64)
    for item, line in enumerate(bits):
        planes[item // 8] |= bitsets.unpack(line, len(line) * 64).view(np.uint64) << (item % 8)
    return planes.view(np.uint8)
