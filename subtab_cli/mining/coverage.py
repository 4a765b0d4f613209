"""Counting the cells that rules describe, without listing the rules.

A cell is described if its item is part of a rule that holds in its row. This is the denominator of
SubTab's cell coverage. For each item, a breadth-first search grows the itemsets that contain it.
An itemset stops growing once it is a rule, since its supersets hold in no other rows, or once the
item is already described in all its rows.
"""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Bits, Flags, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.lattice import Lattice
from subtab_cli.table.engine.chunks import added

#: This many pairs of an itemset and an item are tried at a time. Small steps let pruning act early.
_CHUNK_FLAGS = 1 << 15
#: A step takes at least this many itemsets, or Python's overhead would be most of its time.
_FEWEST_GROWN = 32
#: In a wide table, rules with this many of the commonest items describe nearly all cells.
_COMMONEST = 40
#: Pruning is a pass over the frontier, so it waits until one in this many itemsets was wasted.
_PRUNE_RATIO = 200


@dataclass(frozen=True, eq=False)
class _Frontier:
    """The itemsets that are still to be grown. Each starts with the item that it may describe.

    Itemset i may only gain items of the group `group[i]` with numbers above `after[i]`.
    """

    sets: Ints
    group: Ints
    after: Ints

    def take(self, chosen: Ints | Flags | slice) -> "_Frontier":
        return _Frontier(self.sets[chosen], self.group[chosen], self.after[chosen])


def described(lattice: Lattice, groups: Flags, budget: int) -> tuple[Ints, bool]:
    """For each item, the number of rows in which it is part of a rule that lies within a group.

    Each line of `groups` marks the items of a group. Also returns whether the answer is
    complete, since the search stops after `budget` frequent itemsets, or in too large a lattice.
    """
    items, search = len(lattice.items), _CoverageSearch(lattice, groups, budget)
    # A first search among the commonest items leaves little for the full search to do.
    if items > 2 * _COMMONEST:
        search.run(partners=_COMMONEST)
    search.run(partners=items)
    return search.counts, search.budget >= 0


class _CoverageSearch:
    def __init__(self, lattice: Lattice, groups: Flags, budget: int) -> None:
        self.lattice, self.groups, self.budget = lattice, groups, budget
        #: For each item, the rows in which it is described so far, and how many those are.
        self.found = lattice.items.bits.zeros()
        self.counts = np.zeros(len(lattice.items), np.int64)
        #: Whether each item still has rows in which it is not described.
        self.open = np.ones(len(lattice.items), bool)

    def run(self, partners: int) -> None:
        """Search, a level at a time, the itemsets that join an item with the first `partners`."""
        frontier = self._pairs(partners)
        if self.lattice.prepare(len(frontier.sets) * partners):
            frontier = self._pairs(partners)
        step = max(_FEWEST_GROWN, _CHUNK_FLAGS // max(partners, 1))
        while len(frontier.sets):
            grown, wasted = [], 0
            while len(frontier.sets):
                if self.budget < 0:
                    return
                if partners > _COMMONEST and self.lattice.too_large:
                    self.budget = -1
                    return
                chunk, frontier = frontier.take(slice(step)), frontier.take(slice(step, None))
                wasted += int((~self.open[chunk.sets[:, 0]]).sum())
                grown.append(self._grow(chunk, partners))
                if _PRUNE_RATIO * wasted > len(frontier.sets):
                    frontier, wasted = frontier.take(self.open[frontier.sets[:, 0]]), 0
            frontier = _join(grown)

    def _grow(self, chunk: _Frontier, partners: int) -> _Frontier:
        """Add one item to each itemset. Records those that are rules, and returns the others."""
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
        """Each open item with each partner. Common partners, which describe most, come first."""
        lattice = self.lattice
        parts = []
        for group, among in enumerate(self.groups & lattice.partnered()):
            others, owners = np.flatnonzero(among[:partners]), np.flatnonzero(among & self.open)
            reach = lattice.reach[others].take(owners, axis=1)
            enough = reach >= lattice.least(owners[:, None])
            partner, item = np.nonzero(enough | (reach >= lattice.least(others[:, None])[:, None]))
            partner, item = others[partner], owners[item]
            # If the partner is the target that sets the pair's support, any item may be added.
            follows = lattice.least(partner[:, None]) < lattice.least(item[:, None])
            after = np.where(follows, -1, partner)
            parts.append(_Frontier(np.stack([item, partner], 1), np.full(len(item), group), after))
        return _join(parts)


def _describe(found: Bits, bits: Bits, rules: Ints, owners: Ints) -> Ints:
    """Mark each rule's rows for its first item. Returns the new totals of those `owners`."""
    bitsets.unite(found, rules[:, 0], bits, rules)
    return bitsets.count(found[owners])


def _can_add(bits: Bits, found: Bits, sets: Ints) -> Flags:
    """Whether each itemset holds in a row in which its first item is not yet described."""
    useful = np.empty(len(sets), bool)
    for block, rows in bitsets.intersections(bits, sets):
        useful[block] = (rows & ~found[sets[block, 0]]).any(axis=1)
    return useful


def _join(parts: list[_Frontier]) -> _Frontier:
    fields = zip(*((part.sets, part.group, part.after) for part in parts), strict=True)
    return _Frontier(*map(np.concatenate, fields))
