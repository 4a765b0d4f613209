"""Frequent itemsets, one length at a time.

`Miner` is Apriori's join and prune on arrays, with counting inference (Bastide et al., "Mining
frequent patterns with counting inference"). An itemset is free if it holds in fewer rows than each
of its subsets. If any subset is not free, the itemset's support is the least of its subsets', so
it needs no counting. `apriori_itemsets` gives the same result from the library efficient-apriori.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Bits, Flags, Ints
from subtab_cli.errors import LimitError
from subtab_cli.mining import bitsets
from subtab_cli.mining.counting import SupportCounter
from subtab_cli.mining.items import Items
from subtab_cli.spelling import option

#: All itemsets are held in memory, so this bounds it.
MOST_ITEMSETS = 5_000_000
#: Candidates are made and counted about this many at a time.
_CHUNK = 1 << 17
#: An itemset of this length has more subsets than any limit allows.
_LONG = 32
#: The greedy search for a long itemset tries only this many of the commonest items.
_GREEDY_ITEMS = 200
#: efficient-apriori takes about 100 bytes for each item of each row, and is slow.
_APRIORI_CELLS = 10_000_000
_APRIORI_ITEMSETS = 200_000


@dataclass(frozen=True, eq=False)
class ItemsetArrays:
    """Itemsets of one length, with their supports.

    Each line of `sets` has ascending item numbers, and the lines are sorted.
    """

    sets: Ints
    counts: Ints

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, chosen: Ints | Flags | slice) -> "ItemsetArrays":
        return ItemsetArrays(self.sets[chosen], self.counts[chosen])


def padded(parts: list[Ints]) -> Ints:
    """Stack arrays of different widths, filling short lines with -1."""
    width = max((part.shape[1] for part in parts), default=1)
    lines = np.full((sum(map(len, parts)), width), -1, parts[0].dtype if parts else np.int16)
    done = 0
    for part in parts:
        lines[done : done + len(part), : part.shape[1]] = part
        done += len(part)
    return lines


class TooMany(LimitError):
    def __init__(self, limit: int, things: str = "itemsets are frequent") -> None:
        remedy = f"raise {option('min_support')} or lower {option('max_length')}"
        super().__init__(f"over {limit:,} {things}; {remedy}")


def frequent_itemsets(
    items: Items, least: int | Ints, *, longest: int | None = None, limit: int = MOST_ITEMSETS
) -> list[ItemsetArrays]:
    """The itemsets that at least `least` rows hold, by length. Raises `TooMany` past `limit`.

    `least` may be one number for each item. An itemset then needs its first item's number.
    """
    needed = np.broadcast_to(least, len(items))
    # All subsets of a frequent itemset are frequent, so a long one proves there are too many.
    size = _long_itemset(items, needed)
    if sum(math.comb(size - 1, more) for more in range(min(longest or size, size))) > limit:
        raise TooMany(limit)
    return list(Miner(SupportCounter(items), needed, limit).levels(longest))


def _long_itemset(items: Items, least: Ints) -> int:
    """The length of one long frequent itemset, found greedily."""
    firsts = np.flatnonzero(items.count >= least)
    if not len(firsts):
        return 0
    first_item = firsts[items.count[firsts].argmax()]
    others = (
        np.arange(len(items)) if len(firsts) == len(items) else np.arange(first_item, len(items))
    )
    others = others[np.argsort(-items.count[others], kind="stable")][:_GREEDY_ITEMS]
    chosen, others = [first_item], others[others != first_item]
    while len(others) and len(chosen) < _LONG:
        grown = np.column_stack([np.tile(chosen, (len(others), 1)), others])
        others = others[items.supports(grown) >= least[firsts].max()]
        chosen, others = [*chosen, *others[:1]], others[1:]
    return len(chosen)


@dataclass(frozen=True, eq=False)
class _LinkedLevel:
    """A level with what is needed to build the next.

    `subsets[i, j]` is the position, in the level before, of itemset i without its item j.
    """

    level: ItemsetArrays
    subsets: Ints
    free: Flags


class Miner:
    """Lists the frequent itemsets, or with `only_free` those that are free.

    It raises `TooMany` past `limit` itemsets, or once the counter's `work` exceeds `budget`.
    """

    def __init__(
        self,
        counter: SupportCounter,
        least: Ints,
        limit: int,
        budget: float = math.inf,
        only_free: bool = False,
    ) -> None:
        self.counter, self.items, self.least = counter, counter.items, least
        self.limit, self.budget, self.only_free = limit, budget, only_free
        self.found = 0
        # With targets, the subset without the first item may not be listed, so pruning skips it.
        self.first_dropped = int(len(set(least.tolist())) > 1)

    def levels(self, longest: int | None = None) -> Iterator[ItemsetArrays]:
        items = self.items
        numbers: Ints = np.arange(len(items)).astype(np.int16 if len(items) < 2**15 else np.int32)
        singles = ItemsetArrays(numbers[:, None], items.count)
        linked = _LinkedLevel(
            singles, np.zeros((len(items), 1), np.int32), np.ones(len(items), bool)
        )
        level = singles.take(items.count >= self.least)
        self.found = len(level)
        while len(level):
            yield level
            if level.sets.shape[1] == longest:
                return
            with notes.working(f"Counting itemsets of {level.sets.shape[1] + 1} items"):
                linked = self._grow(linked)
            level = linked.level

    def _grow(self, linked: _LinkedLevel) -> _LinkedLevel:
        """The next level. Each itemset is joined with the later ones that share its prefix."""
        sets, parents = linked.level.sets, linked.subsets[:, -1]
        keys = parents.astype(np.int64) * len(self.items) + sets[:, -1]
        later = parents.searchsorted(parents, side="right") - np.arange(len(sets)) - 1
        later[linked.level.counts < self.least[sets[:, 0]]] = 0
        parts = []
        for left, right in _pairs(later):
            parts.append(self._join(linked, keys, left, right))
            self.found += len(parts[-1].level)
            if self.found > self.limit or self.counter.work > self.budget:
                raise TooMany(self.limit)
        fields = ((p.level.sets, p.level.counts, p.subsets, p.free) for p in parts)
        sets, counts, subsets, free = map(np.concatenate, zip(*fields, strict=True))
        return _LinkedLevel(ItemsetArrays(sets, counts), subsets, free)

    def _join(self, linked: _LinkedLevel, keys: Ints, left: Ints, right: Ints) -> _LinkedLevel:
        """The frequent unions of pairs of itemsets that differ in their last items."""
        old, last = linked.level, linked.level.sets[:, -1]
        length = old.sets.shape[1]
        subsets = np.zeros((length + 1, len(left)), np.int32)
        subsets[-2], subsets[-1] = right, left
        subsets = subsets[:, self.items.column[last[left]] != self.items.column[last[right]]]
        for drop in range(self.first_dropped, length - 1):
            key = linked.subsets[subsets[-1], drop].astype(np.int64) * len(self.items)
            key += last[subsets[-2]]
            subsets[drop] = keys.searchsorted(key).clip(max=len(keys) - 1)
            subsets = subsets[:, keys[subsets[drop]] == key]
        free = np.logical_and.reduce(linked.free[subsets[self.first_dropped :]])
        sets = np.column_stack([old.sets[subsets[-1]], last[subsets[-2]]])
        bound = old.counts[subsets[self.first_dropped :]].min(axis=0)
        counts = bound.copy()
        counts[free] = self.counter.supports(sets[free])
        kept = counts >= self.least[sets[:, 0]]
        if self.only_free:
            kept &= counts < bound
        return _LinkedLevel(
            ItemsetArrays(sets, counts).take(kept), subsets.T[kept], (counts < bound)[kept]
        )


def _pairs(later: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Each position i paired with each of the next `later[i]` positions, in chunks."""
    ends = later.cumsum()
    cuts = np.unique(ends.searchsorted(np.arange(_CHUNK, ends[-1], _CHUNK)))
    for part in np.split(np.arange(len(later)), cuts):
        left = part.repeat(later[part])
        starts = (later[part].cumsum() - later[part]).repeat(later[part])
        yield left, left + 1 + np.arange(len(left)) - starts


def apriori_itemsets(items: Items, least: Ints, longest: int | None) -> list[ItemsetArrays]:
    """What `frequent_itemsets` gives, from efficient-apriori, the SubTab paper's miner."""
    slow, quick = option("miner", "apriori"), option("miner", "bitset")
    if max(items.count.sum(), items.size) > _APRIORI_CELLS:
        raise LimitError(f"{slow} takes up to {_APRIORI_CELLS:,} cells; use {quick}")
    # The library has no limit and could run for days, so the quick miner checks the size first.
    try:
        frequent_itemsets(items, least, longest=longest, limit=_APRIORI_ITEMSETS)
    except TooMany:
        raise TooMany(_APRIORI_ITEMSETS, f"itemsets are too many for {slow}") from None
    longest = longest or len(items)
    bits = items.in_rows(np.arange(items.size))
    with notes.working("Running efficient-apriori"):
        if len(set(least.tolist())) == 1:
            found = _run_apriori(bits, items.size, int(least[0]), longest, 0)
        else:  # Each target needs another support, so its rows are mined separately.
            found = {}
            for first_item in np.flatnonzero(items.count >= least).tolist():
                within = bits[first_item + 1 :] & bits[first_item]
                rest = _run_apriori(
                    within, items.size, int(least[first_item]), longest - 1, first_item + 1
                )
                found[first_item,] = int(items.count[first_item])
                found |= {(first_item, *others): count for others, count in rest.items()}
    levels = []
    for length in sorted(set(map(len, found))):
        sets = sorted(members for members in found if len(members) == length)
        levels.append(
            ItemsetArrays(np.array(sets, np.int16), np.array([found[each] for each in sets]))
        )
    return levels


def _run_apriori(
    bits: Bits, size: int, least: int, longest: int, first: int
) -> dict[tuple[int, ...], int]:
    """The support of each frequent itemset. The lines of `bits` are the items from `first` on."""
    from efficient_apriori import itemsets_from_transactions

    if least > size or not longest:
        return {}
    rows = [(np.flatnonzero(row) + first).tolist() for row in bitsets.unpack(bits, size).T]
    # Half a row less, so that rounding cannot decide an itemset that just reaches the support.
    levels, _ = itemsets_from_transactions(rows, (least - 0.5) / size, max_length=longest)
    return {members: count for level in levels.values() for members, count in level.items()}
