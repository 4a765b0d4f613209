"""Closed and maximal itemsets, found without listing all the frequent ones.

The closure of an itemset adds every item that all its rows hold. Each closed itemset is the closure
of a free one (see `frequent`), and a maximal itemset is a closed one with no frequent superset.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Flags, Ints
from subtab_cli.mining.counting import SupportCounter
from subtab_cli.mining.frequent import ItemsetArrays, frequent_itemsets

#: This many pairs of an itemset and an item are tested at a time, which bounds the memory.
_CHUNK_FLAGS = 1 << 21


class ClosureFinder:
    def __init__(self, counter: SupportCounter, least: Ints) -> None:
        self.counter, self.least, items = counter, least, counter.items
        #: The supports of the frequent pairs, which rule out most extensions without counting.
        self.pairs = np.zeros((len(items), len(items)), np.min_scalar_type(items.size))
        for level in frequent_itemsets(items, least, longest=2)[1:]:
            a, b = level.sets.T
            self.pairs[a, b] = self.pairs[b, a] = level.counts

    def closed(self, free: Iterable[ItemsetArrays]) -> list[ItemsetArrays]:
        """The closures of some itemsets, each once, by length."""
        found: dict[int, list[ItemsetArrays]] = defaultdict(list)
        for part in self._chunks(free, "Closing itemsets"):
            members = self._extensions(part.sets, part.counts[:, None])
            np.put_along_axis(members, part.sets, True, axis=1)
            lengths = members.sum(axis=1)
            for length in np.unique(lengths).tolist():
                own = lengths == length
                sets = np.nonzero(members[own])[1].astype(part.sets.dtype)
                found[length].append(ItemsetArrays(sets.reshape(-1, length), part.counts[own]))
        return [_distinct(found[length]) for length in sorted(found)]

    def maximal(self, closed: Iterable[ItemsetArrays]) -> list[ItemsetArrays]:
        """The itemsets among these that have no frequent superset."""
        found = []
        for part in self._chunks(closed, "Extending itemsets"):
            needed = np.minimum(self.least[part.sets[:, :1]], self.least)
            found.append(part.take(self._extensions(part.sets, needed).sum(axis=1) == 0))
        return found

    def _chunks(self, levels: Iterable[ItemsetArrays], doing: str) -> Iterator[ItemsetArrays]:
        step = max(1, _CHUNK_FLAGS // max(len(self.least), 1))
        parts = [
            level.take(slice(at, at + step))
            for level in levels
            for at in range(0, len(level), step)
        ]
        return notes.track(parts, doing, len(parts))

    def _extensions(self, sets: Ints, needed: Ints) -> Flags:
        """For each itemset and each item outside it, whether at least `needed` rows hold both."""
        needed = np.broadcast_to(needed, (len(sets), len(self.least)))
        possible = np.ones(needed.shape, bool)
        np.put_along_axis(possible, sets, False, axis=1)
        # With targets, `pairs` has only the pairs that include a target, which is the first item.
        for members in sets.T if np.ptp(self.least) == 0 else sets.T[:1]:
            possible &= self.pairs[members] >= needed
        parent, item = np.nonzero(possible)
        grown = np.sort(np.column_stack([sets[parent], item.astype(sets.dtype)]), axis=1)
        order = grown[:, 0].argsort(kind="stable")
        parent, item = parent[order], item[order]
        possible[parent, item] = self.counter.supports(grown[order]) >= needed[parent, item]
        return possible


def _distinct(parts: list[ItemsetArrays]) -> ItemsetArrays:
    sets = np.concatenate([part.sets for part in parts])
    order = np.lexsort(sets.T[::-1])
    level = ItemsetArrays(sets, np.concatenate([part.counts for part in parts])).take(order)
    return level.take(np.append(True, (level.sets[1:] != level.sets[:-1]).any(axis=1)))
