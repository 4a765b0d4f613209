"""DISC (distribution-sensitive clustering): trees of numbers, built from the top down.

Each node is cut where its parts have the least relaxation error, which is the mean distance between
two rows of a part.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.disc import binary_cut
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.scales import Compression
from subtab_cli.hierarchy.tree import MOST_LEVELS, LazyChildren, Node
from subtab_cli.options.tah import DEFAULT_LEAVES

#: Cuts a set of two or more points into parts.
Cutter = Callable[[Points, Ints], list[Ints]]

#: Leaves hold about two thirds of their size limit on average, so the limit is this much higher.
_LEAF_SLACK = 1.5
#: Utilities that differ by less than this share differ only by rounding, and count as equal.
_TOLERANCE = 1e-12


def grow(
    points: Points,
    cut: Cutter,
    *,
    nary: bool = False,
    leaf_size: int | None = None,
    leaves: int = DEFAULT_LEAVES,
    scale: Compression | None = None,
    groups: Ints | None = None,
) -> Node:
    """The tree whose leaves hold at most `leaf_size` distinct values. It is cut as it is read.

    Without a `leaf_size`, a column of many values gets about so many `leaves`. With a `scale`, the
    cuts are chosen on it, but the nodes keep the column's own values and errors. With `groups`,
    an ascending code for each point, the leaves are the groups instead.
    """
    size = len(points.counts)
    most = leaf_size or (1 if size <= leaves else math.ceil(_LEAF_SLACK * size / leaves))
    rated = replace(points, values=scale(points.values)) if scale else points

    def is_leaf(members: Ints) -> bool:
        return len(members) <= most if groups is None else groups[members[0]] == groups[members[-1]]

    def node(members: Ints, depth: int) -> Node:
        if is_leaf(members) or depth == MOST_LEVELS:
            return Node(points, members)

        def children() -> Iterator[Node]:
            parts = nary_partition(rated, members, cut) if nary else cut(rated, members)
            return (node(part, depth + 1) for part in parts)

        return Node(points, members, LazyChildren(children))

    return node(np.arange(size), 0)


def disc_cut(points: Points, members: Ints) -> list[Ints]:
    """The best binary cut of one column."""
    cut, _ = binary_cut(points.scaled[members, 0], points.counts[members])
    return [members[:cut], members[cut:]]


def category_utility(points: Points, members: Ints, parts: Sequence[Ints]) -> float:
    """The relaxation error that a partition saves, per part."""
    shares = np.array([points.counts[part].sum() for part in parts]) / points.counts[members].sum()
    error = shares @ [points.error(part) for part in parts]
    return float(points.error(members) - error) / len(parts)


def nary_partition(points: Points, members: Ints, cut: Cutter) -> list[Ints]:
    """Keep cutting the part with the greatest error, until the category utility would fall."""
    parts = cut(points, members)
    utility = category_utility(points, members, parts)
    while len(parts) < len(members):
        worst = max(range(len(parts)), key=lambda at: (points.error(parts[at]), len(parts[at])))
        finer = [*parts[:worst], *cut(points, parts[worst]), *parts[worst + 1 :]]
        if (gained := category_utility(points, members, finer)) < utility * (1 - _TOLERANCE):
            break
        parts, utility = finer, gained
    return parts
