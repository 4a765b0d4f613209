"""PKI (pattern-based knowledge induction): trees of categories, built from the bottom up.

Two categories are correlated if their rows have the same values in other columns. Each round merges
the most correlated ones, as in agglomerative clustering. `rules` counts the correlations' inputs.
"""

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.hierarchy.profiles import Profiles
from subtab_cli.hierarchy.tree import Node

#: Each n-ary round multiplies the correlation threshold by `_DECAY` or less. After `_ROUNDS` the
#: threshold is near 0, so the remaining nodes are merged at once.
_DECAY = 0.9
_ROUNDS = 30
#: Profiles are rounded to multiples of this. Their dot products are then exact, so the tree does
#: not depend on the order in which the machine sums them.
_GRAIN = 2.0**-24
#: Less than any correlation. It marks a pair that must not be chosen.
_EXCLUDED = -1.0


def pki_tree(categories: Profiles, *, nary: bool = False) -> Node:
    """The tree of the values that have rules. There must be one."""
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
        del correlations  # frees the matrix before the next round makes its own
        counts = np.array([node.count for node in nodes])
        order = [at for group in groups for at in group]
        starts = np.cumsum([0, *map(len, groups[:-1])])
        sums = np.add.reduceat(counts[order, None] * profiles[order], starts)
        profiles = sums / np.add.reduceat(counts[order], starts)[:, None]
        nodes = [Node.over(nodes[at] for at in g) if len(g) > 1 else nodes[g[0]] for g in groups]
        rounds += 1
    return nodes[0]


def _correlations(profiles: Floats) -> Floats:
    grained = np.round(profiles / _GRAIN) * _GRAIN
    correlations = grained @ grained.T
    np.fill_diagonal(correlations, _EXCLUDED)
    return correlations


def pairs(correlations: Floats) -> list[list[int]]:
    """Pair the values greedily, the most correlated first. Uncorrelated ones stay single.

    This is the nearest-neighbour chain algorithm: it follows best partners until two values are
    each other's best. That gives the same pairs as sorting all pairs would, in less time.
    """
    free = np.ones(len(correlations), dtype=bool)
    groups = []
    for start in range(len(free)):
        chain = [start] if free[start] else []
        while chain:
            candidates = correlations[chain[-1]] * free
            best = int(candidates.argmax())
            if candidates[best] > 0 and chain[-2:-1] != [best]:
                chain.append(best)
                continue
            group = [chain.pop(), chain.pop()] if candidates[best] > 0 else [chain.pop()]
            free[group] = False
            groups.append(sorted(group))
    return sorted(groups)


def cliques(correlations: Floats, threshold: float) -> list[list[int]]:
    """Groups in which every pair's correlation reaches the threshold, grown greedily."""
    free = np.ones(len(correlations), dtype=bool)
    groups = []
    for seed in np.argsort(-correlations.max(axis=1), kind="stable").tolist():
        if not free[seed]:
            continue
        group, weakest = [seed], np.where(free, correlations[seed], _EXCLUDED)
        while weakest[best := int(weakest.argmax())] >= threshold:
            group.append(best)
            weakest = np.minimum(weakest, correlations[best])
        free[group] = False
        groups.append(sorted(group))
    return sorted(groups)
