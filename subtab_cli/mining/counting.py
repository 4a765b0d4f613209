"""The supports of very many itemsets.

Itemsets that start with the same item are counted within that item's rows alone. If it is their
rarest item, those are few, and the other items' bits are packed again for just those rows.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from subtab_cli.arrays import Array, Bits, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import Items

#: Words that are intersected at a time, so that they stay in the cache.
_BLOCK = 1 << 15
#: The rows are counted in slabs of so many words, which bounds the working memory.
_SLAB = 1 << 13
_CACHE_BYTES = 1 << 26
#: Planes are a second copy of the bits, so those of all slabs are kept only up to this size.
_PLANES_BYTES = 1 << 27
#: What packing one item's bit of one row again costs, in intersections of a word.
_REPACKING = 0.2


class Counter:
    def __init__(self, items: Items) -> None:
        self.items = items
        #: The words that have been intersected: a measure of work that no clock affects.
        self.work = 0.0
        starts = range(0, items.bits.shape[1], _SLAB)
        self._slabs = [items.bits[:, start : start + _SLAB] for start in starts]
        self._planes: dict[int, Array] = {}
        self._projected: dict[tuple[int, int], Bits] = {}
        self._room = _CACHE_BYTES

    def supports(self, sets: Ints) -> Ints:
        """How many rows hold each line of `sets`. Lines ascend, and are best given sorted."""
        if sets.shape[1] == 1:
            return self.items.count[sets[:, 0]]
        counts = np.zeros(len(sets), np.int64)
        if self.items.bits.shape[1] <= 16:
            return self._count(self.items.bits, sets)
        bounds = [*np.flatnonzero(np.diff(sets[:, 0], prepend=-1)).tolist(), len(sets)]
        for slab in range(len(self._slabs)):
            for start, stop in pairwise(bounds):
                counts[start:stop] += self._count_led(slab, sets[start:stop])
        return counts

    def _count_led(self, slab: int, sets: Ints) -> Ints:
        """The supports, within a slab, of itemsets that share their first item."""
        lead, bits = int(sets[0, 0]), self._slabs[slab]
        skipped = lead // 8 * 8
        if (slab, lead) in self._projected:
            return self._count(self._projected[slab, lead], sets[:, 1:] - skipped)
        share = self.items.count[lead] / self.items.size
        repacking = _REPACKING * 64 * share * (len(bits) - skipped) + 16
        # Longer itemsets will follow, and gain from the same repacking.
        if repacking > 3 * len(sets) * (1 - share):
            return self._count(bits, sets)
        projected = self._project(slab, lead)
        self.work += repacking * bits.shape[1]
        if projected.nbytes <= self._room:
            self._projected[slab, lead] = projected
            self._room -= projected.nbytes
        return self._count(projected, sets[:, 1:] - skipped)

    def _project(self, slab: int, lead: int) -> Bits:
        """The bits, in the rows of `lead` alone, of the items from its group of eight onwards."""
        bits = self._slabs[slab]
        if slab not in self._planes:
            if self.items.bits.nbytes > _PLANES_BYTES:
                self._planes.clear()
            self._planes[slab] = _planes(bits)
        rows = np.flatnonzero(bitsets.unpack(bits[lead], bits.shape[1] * 64))
        planes: Array = self._planes[slab][lead // 8 :].take(rows, axis=1)
        masked: Iterator[Array] = (planes & (1 << bit) for bit in range(8))
        packed = list(map(bitsets.pack, masked))
        return np.stack(packed, axis=1).reshape(len(planes) * 8, -1)

    def _count(self, bits: Bits, sets: Ints) -> Ints:
        self.work += len(sets) * (bits.shape[1] + 16)
        if sets.shape[1] < 3 or bits.shape[1] <= 16 or not len(sets):
            return bitsets.supports(bits, sets)
        # Neighbours differ in their last item only, so the rest is intersected once for all.
        fresh = np.append(True, (sets[1:, :-1] != sets[:-1, :-1]).any(axis=1))
        starts, parent = np.append(np.flatnonzero(fresh), len(sets)), fresh.cumsum() - 1
        counts, step = np.empty(len(sets), np.int64), max(1, _BLOCK // bits.shape[1])
        for block, shared in bitsets.intersections(bits, sets[fresh, :-1]):
            end = starts[block.start + len(shared)]
            for start in range(starts[block.start], end, step):
                part = slice(start, min(start + step, end))
                rows = bits[sets[part, -1]]
                rows &= shared if len(shared) == 1 else shared[parent[part] - block.start]
                counts[part] = bitsets.count(rows)
        return counts


def _planes(bits: Bits) -> Array:
    """For each eight items, a byte per row that tells which of them the row holds."""
    planes = np.zeros((-(-len(bits) // 8), bits.shape[1] * 8), np.uint64)
    for item, line in enumerate(bits):
        planes[item // 8] |= bitsets.unpack(line, len(line) * 64).view(np.uint64) << (item % 8)
    return planes.view(np.uint8)
