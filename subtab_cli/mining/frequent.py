"""Frequent itemsets, one length at a time.

This is Apriori's join and prune on arrays, with two savings. An itemset with a subset in which
one item follows from the others needs no counting, for its support is the least of its subsets'
(Bastide et al., "Mining frequent patterns with counting inference"). The rest go to `Counter`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Flags, Ints
from subtab_cli.errors import LimitError
from subtab_cli.mining.counting import Counter
from subtab_cli.mining.items import Items

MOST_ITEMSETS = 5_000_000
_CHUNK = 1 << 17
#: An itemset of this length has more subsets than any limit allows.
_LONG = 32


@dataclass(frozen=True, eq=False)
class Level:
    """Itemsets of one length: ascending item numbers on each line, and the lines sorted."""

    sets: Ints
    counts: Ints

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, chosen: Ints | Flags | slice) -> "Level":
        return Level(self.sets[chosen], self.counts[chosen])


def padded(parts: list[Ints]) -> Ints:
    """Lines of several lengths in one array, filled up with -1."""
    width = max((part.shape[1] for part in parts), default=1)
    lines = np.full((sum(map(len, parts)), width), -1, parts[0].dtype if parts else np.int16)
    done = 0
    for part in parts:
        lines[done : done + len(part), : part.shape[1]] = part
        done += len(part)
    return lines


class TooMany(LimitError):
    def __init__(self, limit: int, things: str = "itemsets are frequent") -> None:
        super().__init__(f"over {limit:,} {things}; raise --min-support or lower --max-length")


def frequent_itemsets(
    items: Items, least: int | Ints, *, longest: int | None = None, limit: int = MOST_ITEMSETS
) -> list[Level]:
    """The itemsets that `least` rows hold, by length from 1. Past `limit`, raises `TooMany`.

    `least` may be one number for each item. An itemset then needs that of its first item.
    """
    needed = np.broadcast_to(least, len(items))
    size = _long_itemset(items, needed)
    if sum(math.comb(size - 1, more) for more in range(min(longest or size, size))) > limit:
        raise TooMany(limit)
    return list(Miner(Counter(items), needed, limit).levels(longest))


def _long_itemset(items: Items, least: Ints) -> int:
    """The length of one long frequent itemset, found greedily. All its subsets are frequent."""
    leads = np.flatnonzero(items.count >= least)
    if not len(leads):
        return 0
    lead = leads[items.count[leads].argmax()]
    others = np.arange(len(items)) if len(leads) == len(items) else np.arange(lead, len(items))
    others = others[np.argsort(-items.count[others], kind="stable")][:200]
    chosen, others = [lead], others[others != lead]
    while len(others) and len(chosen) < _LONG:
        grown = np.column_stack([np.tile(chosen, (len(others), 1)), others])
        others = others[items.supports(grown) >= least[leads].max()]
        chosen, others = [*chosen, *others[:1]], others[1:]
    return len(chosen)


@dataclass(frozen=True, eq=False)
class _Front:
    """The last level. `subsets[i, j]` is where itemset i less its item j is, one level down.

    An itemset is `free` if it holds in fewer rows than each of its subsets.
    """

    level: Level
    subsets: Ints
    free: Flags


class Miner:
    """Lists the frequent itemsets, or with `only_free` those that are free.

    Past `limit` itemsets, or past `budget` of the counter's work, it raises `TooMany`.
    """

    def __init__(
        self,
        counter: Counter,
        least: Ints,
        limit: int,
        budget: float = math.inf,
        only_free: bool = False,
    ) -> None:
        self.counter, self.items, self.least = counter, counter.items, least
        self.limit, self.budget, self.only_free = limit, budget, only_free
        self.found = 0
        # Where first items need different supports, the subset without one may not be listed.
        self.first = int(len(set(least.tolist())) > 1)

    def levels(self, longest: int | None = None) -> Iterator[Level]:
        items = self.items
        numbers: Ints = np.arange(len(items)).astype(np.int16 if len(items) < 2**15 else np.int32)
        singles = Level(numbers[:, None], items.count)
        front = _Front(singles, np.zeros((len(items), 1), np.int32), np.ones(len(items), bool))
        level = singles.take(items.count >= self.least)
        self.found = len(level)
        while len(level):
            yield level
            if level.sets.shape[1] == longest:
                return
            with notes.working(f"Counting itemsets of {level.sets.shape[1] + 1} items"):
                front = self._grow(front)
            level = front.level

    def _grow(self, front: _Front) -> _Front:
        sets, parents = front.level.sets, front.subsets[:, -1]
        keys = parents.astype(np.int64) * len(self.items) + sets[:, -1]
        later = parents.searchsorted(parents, side="right") - np.arange(len(sets)) - 1
        later[front.level.counts < self.least[sets[:, 0]]] = 0
        parts = []
        for left, right in _pairs(later):
            parts.append(self._join(front, keys, left, right))
            self.found += len(parts[-1].level)
            if self.found > self.limit or self.counter.work > self.budget:
                raise TooMany(self.limit)
        fields = ((p.level.sets, p.level.counts, p.subsets, p.free) for p in parts)
        sets, counts, subsets, free = map(np.concatenate, zip(*fields, strict=True))
        return _Front(Level(sets, counts), subsets, free)

    def _join(self, front: _Front, keys: Ints, left: Ints, right: Ints) -> _Front:
        """The frequent unions of pairs of itemsets that differ in their last items."""
        old, last = front.level, front.level.sets[:, -1]
        length = old.sets.shape[1]
        subsets = np.zeros((length + 1, len(left)), np.int32)
        subsets[-2], subsets[-1] = right, left
        subsets = subsets[:, self.items.column[last[left]] != self.items.column[last[right]]]
        for drop in range(self.first, length - 1):
            key = front.subsets[subsets[-1], drop].astype(np.int64) * len(self.items)
            key += last[subsets[-2]]
            subsets[drop] = keys.searchsorted(key).clip(max=len(keys) - 1)
            subsets = subsets[:, keys[subsets[drop]] == key]
        free = np.logical_and.reduce(front.free[subsets[self.first :]])
        sets = np.column_stack([old.sets[subsets[-1]], last[subsets[-2]]])
        bound = old.counts[subsets[self.first :]].min(axis=0)
        counts = bound.copy()
        counts[free] = self.counter.supports(sets[free])
        kept = counts >= self.least[sets[:, 0]]
        if self.only_free:
            kept &= counts < bound
        return _Front(Level(sets, counts).take(kept), subsets.T[kept], (counts < bound)[kept])


def _pairs(later: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Each position i with each of the `later[i]` that follow it, in chunks."""
    ends = later.cumsum()
    cuts = np.unique(ends.searchsorted(np.arange(_CHUNK, ends[-1], _CHUNK)))
    for part in np.split(np.arange(len(later)), cuts):
        left = part.repeat(later[part])
        starts = (later[part].cumsum() - later[part]).repeat(later[part])
        yield left, left + 1 + np.arange(len(left)) - starts
