"""The cells that rules describe, found without listing the rules.

A rule's supersets hold in fewer rows, so for each item only itemsets that are no rule yet are
grown, and only while they hold a row in which the item is not yet described.
"""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Bits, Flags, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.lattice import Lattice
from subtab_cli.table.engine.chunks import added

_CHUNK_FLAGS = 1 << 15
_COMMONEST = 40


@dataclass(frozen=True, eq=False)
class _Frontier:
    """Itemsets led by the item that they may describe. Each grows by items `after` a number."""

    sets: Ints
    group: Ints
    after: Ints

    def take(self, chosen: Ints | Flags | slice) -> "_Frontier":
        return _Frontier(self.sets[chosen], self.group[chosen], self.after[chosen])


def described(lattice: Lattice, groups: Flags, budget: int) -> tuple[Ints, bool]:
    """For each item, the number of rows in which it is part of a rule that lies within a group.

    A group is a line of flags over the items. Also returns whether the answer is complete: the
    search gives up after `budget` frequent itemsets.
    """
    items, search = len(lattice.items), _Search(lattice, groups, budget)
    # In a wide table the commonest partners describe nearly all, and leave little to the rest.
    if items > 2 * _COMMONEST:
        search.run(partners=_COMMONEST)
    search.run(partners=items)
    return search.counts, search.budget >= 0


class _Search:
    def __init__(self, lattice: Lattice, groups: Flags, budget: int) -> None:
        self.lattice, self.groups, self.budget = lattice, groups, budget
        #: For each item, the rows in which it is described so far, and how many those are.
        self.found = lattice.items.bits.zeros()
        self.counts = np.zeros(len(lattice.items), np.int64)
        #: Whether each item still has rows in which it is not described.
        self.open = np.ones(len(lattice.items), bool)

    def run(self, partners: int) -> None:
        """Try the rules of each item with the first so many items, a level at a time."""
        frontier = self._pairs(partners)
        step = max(1, _CHUNK_FLAGS // max(partners, 1))
        while len(frontier.sets):
            grown, wasted = [], 0
            while len(frontier.sets):
                if self.budget < 0:
                    return
                chunk, frontier = frontier.take(slice(step)), frontier.take(slice(step, None))
                wasted += int((~self.open[chunk.sets[:, 0]]).sum())
                grown.append(self._grow(chunk, partners))
                # Dropping the itemsets of finished items is a pass over all, so it waits its turn.
                if 200 * wasted > len(frontier.sets):
                    frontier, wasted = frontier.take(self.open[frontier.sets[:, 0]]), 0
            frontier = _join(grown)

    def _grow(self, chunk: _Frontier, partners: int) -> _Frontier:
        """Note the rules that one more item makes, and return the itemsets that are none yet."""
        lattice, items = self.lattice, self.lattice.items
        chunk = chunk.take(items.bits.total(_can_add, self.found, chunk.sets))
        allowed = self.groups[chunk.group, :partners] & (np.arange(partners) > chunk.after[:, None])
        parent, sets, counts = lattice.extend(chunk.sets, allowed)
        self.budget -= len(sets)
        is_rule = lattice.confident(sets, counts)
        if is_rule.any():
            rules = sets[is_rule]
            rules = rules[rules[:, 0].argsort(kind="stable")]
            owners = np.flatnonzero(np.bincount(rules[:, 0]))
            self.counts[owners] = added(self.found.change(_describe, items.bits, rules, owners))
            self.open[owners] = self.counts[owners] < items.count[owners]
        return _Frontier(sets, chunk.group[parent], sets[:, -1]).take(~is_rule)

    def _pairs(self, partners: int) -> _Frontier:
        """Each open item with each partner, the commonest first, since they describe the most."""
        lattice = self.lattice
        parts = []
        for group, among in enumerate(self.groups):
            others, owners = np.flatnonzero(among[:partners]), np.flatnonzero(among & self.open)
            least = np.minimum.outer(lattice.least(others[:, None]), lattice.least(owners[:, None]))
            partner, item = np.nonzero(lattice.reach[np.ix_(others, owners)] >= least)
            partner, item = others[partner], owners[item]
            # Where the partner is the target that qualifies the pair, any third item may follow.
            follows = lattice.least(partner[:, None]) < lattice.least(item[:, None])
            after = np.where(follows, -1, partner)
            parts.append(_Frontier(np.stack([item, partner], 1), np.full(len(item), group), after))
        return _join(parts)


def _describe(found: Bits, bits: Bits, rules: Ints, owners: Ints) -> Ints:
    bitsets.unite(found, rules[:, 0], bits, rules)
    return bitsets.count(found[owners])


def _can_add(bits: Bits, found: Bits, sets: Ints) -> Flags:
    useful = np.empty(len(sets), bool)
    for block, rows in bitsets.intersections(bits, sets):
        useful[block] = (rows & ~found[sets[block, 0]]).any(axis=1)
    return useful


def _join(parts: list[_Frontier]) -> _Frontier:
    fields = zip(*((part.sets, part.group, part.after) for part in parts), strict=True)
    return _Frontier(*map(np.concatenate, fields))
