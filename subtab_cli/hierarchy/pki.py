"""Pattern-based knowledge induction: clustering categories that imply the same other values."""

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.tree import Node

#: Each n-ary round lowers its threshold to this share. After `_ROUNDS`, all that is left joins.
_DECAY = 0.9
_ROUNDS = 30
#: Products of multiples of this add up exactly, so no order of summing can break a tie.
_GRAIN = 2.0**-24
_TAKEN = -1.0


def cluster(categories: Categories, *, nary: bool = False) -> Node:
    """The tree of a column's values. Those without rules share one leaf under the root."""
    nodes = [Node(categories, member) for member in categories.known[:, None]]
    profiles, threshold, rounds = categories.profiles, np.inf, 0
    while len(nodes) > 1:
        correlations = _correlations(profiles)
        if not correlations.max() > 0 or (nary and rounds == _ROUNDS):
            groups = [list(range(len(nodes)))]
        elif nary:
            threshold = _DECAY * min(threshold, correlations.max())
            groups = cliques(correlations, threshold)
        else:
            groups = pairs(correlations)
        del correlations
        counts = np.array([node.count for node in nodes])
        order = [at for group in groups for at in group]
        starts = np.cumsum([0, *map(len, groups[:-1])])
        sums = np.add.reduceat(counts[order, None] * profiles[order], starts)
        profiles = sums / np.add.reduceat(counts[order], starts)[:, None]
        nodes = [Node.over(nodes[at] for at in g) if len(g) > 1 else nodes[g[0]] for g in groups]
        rounds += 1
    if len(rare := np.flatnonzero(categories.seen == 0)):
        nodes.append(Node(categories, rare))
    return Node.over(nodes) if len(nodes) > 1 else nodes[0]


def _correlations(profiles: Floats) -> Floats:
    grained = np.round(profiles / _GRAIN) * _GRAIN
    correlations = grained @ grained.T
    np.fill_diagonal(correlations, _TAKEN)
    return correlations


def pairs(correlations: Floats) -> list[list[int]]:
    """Pair the values greedily, the most correlated first. Uncorrelated ones stay single.

    Two values that are each other's best partner are paired by the greedy order too, so
    following best partners finds the same pairs without sorting them all.
    """
    free = np.ones(len(correlations), dtype=bool)
    groups = []
    for start in range(len(free)):
        chain = [start] if free[start] else []
        while chain:
            offers = correlations[chain[-1]] * free
            best = int(offers.argmax())
            if offers[best] > 0 and chain[-2:-1] != [best]:
                chain.append(best)
                continue
            group = [chain.pop(), chain.pop()] if offers[best] > 0 else [chain.pop()]
            free[group] = False
            groups.append(sorted(group))
    return sorted(groups)


def cliques(correlations: Floats, threshold: float) -> list[list[int]]:
    """Groups in which every pair reaches the threshold, grown from the best pairs."""
    free = np.ones(len(correlations), dtype=bool)
    groups = []
    for seed in np.argsort(-correlations.max(axis=1), kind="stable").tolist():
        if not free[seed]:
            continue
        group, weakest = [seed], np.where(free, correlations[seed], _TAKEN)
        while weakest[best := int(weakest.argmax())] >= threshold:
            group.append(best)
            weakest = np.minimum(weakest, correlations[best])
        free[group] = False
        groups.append(sorted(group))
    return sorted(groups)
