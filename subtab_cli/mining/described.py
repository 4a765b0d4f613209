"""The cells that rules describe, found without listing the rules.

A rule's supersets hold in fewer rows, so for each item only itemsets that are no rule yet are
grown, and only while they hold a row in which the item is not yet described.
"""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Bits, Flags, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.lattice import Lattice

_CHUNK_FLAGS = 1 << 16


@dataclass(frozen=True, eq=False)
class _Frontier:
    """Itemsets led by the item that they may describe. Each grows by items `after` a number."""

    sets: Ints
    group: Ints
    after: Ints

    def take(self, chosen: Ints | Flags | slice) -> "_Frontier":
        return _Frontier(self.sets[chosen], self.group[chosen], self.after[chosen])


def described(lattice: Lattice, groups: Flags, budget: int) -> tuple[Bits, bool]:
    """For each item, the rows in which it is part of a rule whose items lie within one group.

    A group is a line of flags over the items. Also returns whether the answer is complete: the
    search gives up after `budget` frequent itemsets.
    """
    bits = lattice.items.bits
    found = np.zeros_like(bits)
    missed = lattice.items.count.copy()
    frontier = _pairs(lattice, groups)
    step = max(1, _CHUNK_FLAGS // max(len(bits), 1))
    while len(frontier.sets):
        grown = []
        while len(frontier.sets):
            chunk, frontier = frontier.take(slice(step)), frontier.take(slice(step, None))
            chunk = chunk.take(_can_add(chunk.sets, bits, found))
            allowed = groups[chunk.group] & (np.arange(len(bits)) > chunk.after[:, None])
            parent, sets, counts = lattice.extend(chunk.sets, allowed)
            is_rule = lattice.confident(sets, counts)
            rules = sets[is_rule]
            rules = rules[rules[:, 0].argsort(kind="stable")]
            bitsets.unite(found, rules[:, 0], bits, rules)
            grown.append(_Frontier(sets, chunk.group[parent], sets[:, -1]).take(~is_rule))
            if (budget := budget - len(sets)) < 0:
                return found, False
            owners = np.flatnonzero(np.bincount(rules[:, 0]))
            missed[owners] = lattice.items.count[owners] - bitsets.count(found[owners])
            if not missed[owners].all():
                frontier = frontier.take(missed[frontier.sets[:, 0]] > 0)
        frontier = _join(grown)
    return found, True


def _pairs(lattice: Lattice, groups: Flags) -> _Frontier:
    """Each item with each partner, the commonest partners first, since they describe the most."""
    parts = []
    for group, among in enumerate(groups):
        pairs = lattice.frequent_pairs(among)
        led = _Frontier(pairs, np.full(len(pairs), group), pairs[:, 1])
        # An item that is no target's needs one as its partner, and may then take any third.
        after = np.full(len(pairs), -1) if lattice.thresholds.targets else pairs[:, 0]
        parts += [led, _Frontier(pairs[:, ::-1], led.group, after)]
    frontier = _join(parts)
    return frontier.take(frontier.sets[:, 1].argsort(kind="stable"))


def _can_add(sets: Ints, bits: Bits, found: Bits) -> Flags:
    useful = np.empty(len(sets), bool)
    for block, rows in bitsets.intersections(bits, sets):
        useful[block] = (rows & ~found[sets[block, 0]]).any(axis=1)
    return useful


def _join(parts: list[_Frontier]) -> _Frontier:
    fields = zip(*((part.sets, part.group, part.after) for part in parts), strict=True)
    return _Frontier(*map(np.concatenate, fields))
