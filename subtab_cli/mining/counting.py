"""The supports of very many itemsets.

Itemsets that start with the same item are counted within that item's rows alone. If it is their
rarest item, those are few, and the other items' bits are packed again for just those rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from subtab_cli.arrays import Array, Bits, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import Items
from subtab_cli.table.engine.chunks import Each

_CACHE_BYTES = 1 << 26
#: Planes are a second copy of the bits, so they are kept only if they take no more than this.
_PLANES_BYTES = 1 << 27
#: What packing one item's bit of one row again costs, in intersections of a word.
_REPACKING = 0.2


@dataclass
class _Cache:
    """What is kept of a chunk between counts. A cluster's workers get it empty each time."""

    room: int
    keeps_planes: bool
    planes: Array | None = None
    projected: dict[int, Bits] = field(default_factory=dict)


class Counter:
    def __init__(self, items: Items) -> None:
        self.items = items
        #: The words to intersect: a measure of work that no clock, cache or cluster affects.
        self.work = 0.0
        self._repacked: set[int] = set()
        chunks, small = len(items.bits.sizes), len(items) * items.words * 8 <= _PLANES_BYTES
        self._caches = Each(_Cache(_CACHE_BYTES // chunks, small) for _ in range(chunks))

    def supports(self, sets: Ints) -> Ints:
        """How many rows hold each line of `sets`. Lines ascend, and are best given sorted."""
        items = self.items
        if sets.shape[1] == 1:
            return items.count[sets[:, 0]]
        if items.words <= 16 or not len(sets):
            self.work += len(sets) * (items.words + 16)
            return items.supports(sets)
        bounds = [*np.flatnonzero(np.diff(sets[:, 0], prepend=-1)).tolist(), len(sets)]
        runs = [(a, b, self._plan(int(sets[a, 0]), b - a)) for a, b in pairwise(bounds)]
        return items.bits.total(_count, sets, runs, self._caches)

    def _plan(self, lead: int, sets: int) -> bool:
        """Whether it pays to repack the bits for so many itemsets that start with one item."""
        items = self.items
        share = items.count[lead] / items.size
        repacking = _REPACKING * 64 * share * (len(items) - lead // 8 * 8) + 16
        # Longer itemsets will follow, and gain from the same repacking.
        pays = repacking <= 3 * sets * (1 - share)
        if pays and lead not in self._repacked:
            self._repacked.add(lead)
            self.work += repacking * items.words
        self.work += sets * (items.words * (share if lead in self._repacked else 1) + 16)
        return bool(pays)


def _count(bits: Bits, sets: Ints, runs: list[tuple[int, int, bool]], cache: _Cache) -> Ints:
    """The supports within a chunk. Each run of itemsets shares its first item."""
    counts, planes = np.empty(len(sets), np.int64), cache.planes
    for start, stop, repack in runs:
        lead = int(sets[start, 0])
        projected = cache.projected.get(lead)
        if projected is None and repack:
            planes = _planes(bits) if planes is None else planes
            projected = _project(planes[lead // 8 :], bits[lead])
            if projected.nbytes <= cache.room:
                cache.projected[lead] = projected
                cache.room -= projected.nbytes
        if projected is None:
            counts[start:stop] = bitsets.supports(bits, sets[start:stop])
        else:
            counts[start:stop] = bitsets.supports(projected, sets[start:stop, 1:] - lead // 8 * 8)
    cache.planes = planes if cache.keeps_planes else None
    return counts


def _project(planes: Array, lead: Bits) -> Bits:
    """The bits of the planes' items in the rows of `lead` alone."""
    planes = planes.take(np.flatnonzero(bitsets.unpack(lead, len(lead) * 64)), axis=1)
    masked: Iterator[Array] = (planes & (1 << bit) for bit in range(8))
    packed = list(map(bitsets.pack, masked))
    return np.stack(packed, axis=1).reshape(len(planes) * 8, -1)


def _planes(bits: Bits) -> Array:
    """For each eight items, a byte per row that tells which of them the row holds."""
    planes = np.zeros((-(-len(bits) // 8), bits.shape[1] * 8), np.uint64)
    for item, line in enumerate(bits):
        planes[item // 8] |= bitsets.unpack(line, len(line) * 64).view(np.uint64) << (item % 8)
    return planes.view(np.uint8)
