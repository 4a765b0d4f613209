"""Sets of rows as bitsets of 64-bit words, and the sizes of many intersections at once.

In `bits`, line i holds the rows of item i. In `sets`, each line holds the items of one itemset.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from subtab_cli.arrays import Array, Bits, Flags, Ints

#: Words handled at a time: enough to hide Python's overhead, few enough to stay in the cache.
_BLOCK = 1 << 15
#: Bitsets of up to this many words are so quick to intersect that no shortcut pays.
SHORT_WORDS = 16
#: From this many words, a loop in Python is quicker than `reduceat`.
_LONG_WORDS = 128
#: Pairs are counted for this many sets at a time, so that only one triangle is computed.
_PANEL = 512
#: Half of the 24 bits in which a 32-bit float holds whole numbers.
_COUNT_BITS = 12


def pack(flags: Flags) -> Bits:
    """Booleans along the last axis as bits, padded with zeros to whole words."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view(np.uint64)


def unpack(bits: Bits, rows: int) -> Flags:
    bytes_ = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(bytes_, axis=-1, count=rows, bitorder="little").view(bool)


def count(bits: Bits) -> Ints:
    """The size of each set."""
    # With 32-bit totals, einsum adds short lines about twice as fast as `sum` does.
    total = np.uint32 if bits.shape[-1] < 1 << 26 else np.uint64
    return np.einsum("...i->...", np.bitwise_count(bits), dtype=total).astype(np.int64)


def intersections(bits: Bits, sets: Ints) -> Iterator[tuple[slice, Bits]]:
    """The rows that hold each itemset, a block at a time. Yields its slice of `sets` too."""
    step = max(1, _BLOCK // max(bits.shape[1], 1))
    for start in range(0, len(sets), step):
        members = sets[start : start + step].T
        rows = bits[members[0]]
        for member in members[1:]:
            rows &= bits[member[0]] if step == 1 else bits[member]
        yield slice(start, start + step), rows


def flags_at(bits: Bits, rows: Ints) -> Flags:
    """Whether each set holds each of some rows."""
    return (bits.view(np.uint8)[:, rows >> 3] >> (rows & 7).astype(np.uint8) & 1).view(bool)


def supports(bits: Bits, sets: Ints) -> Ints:
    """The number of rows that hold each itemset. It is quickest if the lines are sorted."""
    counts = np.empty(len(sets), np.int64)
    if sets.shape[1] < 3 or bits.shape[1] <= SHORT_WORDS or len(sets) < 2:
        for block, rows in intersections(bits, sets):
            counts[block] = count(rows)
        return counts
    # Consecutive itemsets often differ only in their last item, so each prefix is intersected once.
    fresh = np.append(True, (sets[1:, :-1] != sets[:-1, :-1]).any(axis=1))
    starts, parent = np.append(np.flatnonzero(fresh), len(sets)), fresh.cumsum() - 1
    step = max(1, _BLOCK // bits.shape[1])
    for block, shared in intersections(bits, sets[fresh, :-1]):
        end = starts[block.start + len(shared)]
        for start in range(starts[block.start], end, step):
            part = slice(start, min(start + step, end))
            rows = bits[sets[part, -1]]
            rows &= shared if len(shared) == 1 else shared[parent[part] - block.start]
            counts[part] = count(rows)
    return counts


def overlaps(a: Bits, b: Bits) -> Ints:
    """The number of rows that each set of `a` shares with each set of `b`."""
    shared = np.zeros((len(a), len(b)), np.uint16 if a.shape[1] < 1024 else np.uint32)
    step = max(1, _BLOCK // max(len(b), 1))
    words = np.ascontiguousarray(b.T)
    for start in range(0, len(a), step):
        block = shared[start : start + step]
        for own, other in zip(a[start : start + step].T, words, strict=True):
            block += np.bitwise_count(own[:, None] & other)
    return shared


def pair_supports(bits: Bits, total: DTypeLike = np.int64) -> Ints:
    """The size of the intersection of each two sets. It is a matrix product, so BLAS does it.

    A short type for the `total` saves much time and memory where there are thousands of sets.
    """
    pairs = np.zeros((len(bits), len(bits)), total)
    # A block stays in the cache, and its counts fit in `_COUNT_BITS`.
    words = 63 if len(bits) > 256 else 16
    for start in range(0, bits.shape[1], words):
        block = bits[:, start : start + words]
        flags = unpack(block, 64 * block.shape[1]).astype(np.float32)
        for first in range(0, len(bits), _PANEL):
            panel = pairs[first : first + _PANEL, : first + _PANEL]
            _add_products(panel, flags[first : first + _PANEL], flags[: first + _PANEL])
    for first in range(_PANEL, len(bits), _PANEL):
        pairs[:first, first : first + _PANEL] = pairs[first : first + _PANEL, :first].T
    return pairs


def _add_products(into: Ints, left: Array, right: Array) -> None:
    """Add `left @ right.T`, for matrices of 0 and 1.

    A 32-bit float holds two counts exactly, so two lines of `left` share each multiplication.
    """
    half = len(left) // 2
    both = left[half:].copy()
    both[:half] += left[:half] * (1 << _COUNT_BITS)
    counts = (both @ right.T).astype(np.int32)
    into[:half] += (counts[:half] >> _COUNT_BITS).astype(into.dtype)
    into[half:] += (counts & (1 << _COUNT_BITS) - 1).astype(into.dtype)


def triple_supports(bits: Bits, item: int, others: Ints) -> Ints:
    """For each two of the `others`, the number of rows that hold both and the item."""
    rows = np.flatnonzero(unpack(bits[item], 64 * bits.shape[1]))
    return pair_supports(pack(flags_at(bits[others], rows)))


def unite(into: Bits, keys: Ints, bits: Bits, sets: Ints) -> None:
    """Add the rows of itemset i to line `keys[i]` of `into`. The keys must be sorted."""
    for block, rows in intersections(bits, sets):
        own = keys[block]
        starts = np.flatnonzero(np.concatenate([[True], own[1:] != own[:-1]]))
        if bits.shape[1] < _LONG_WORDS:
            into[own[starts]] |= np.bitwise_or.reduceat(rows, starts)
        else:
            for start, stop in zip(starts, [*starts[1:], len(own)], strict=True):
                into[own[start]] |= np.bitwise_or.reduce(rows[start:stop])
