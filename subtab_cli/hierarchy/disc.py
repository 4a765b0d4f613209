"""DISC trees: a set of points is partitioned, and then each of its parts."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.disc import binary_cut
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.tree import Node

#: Cuts a set of two or more points in two.
Cutter = Callable[[Points, Ints], list[Ints]]

#: By default, so many values are split down to single ones, and more into about as many leaves.
LEAVES = 256
DEEPEST = 64


def grow(
    points: Points,
    cut: Cutter,
    *,
    nary: bool = False,
    leaf_size: int | None = None,
    toward: Sequence[int] | None = None,
) -> Node:
    """The tree whose leaves hold at most `leaf_size` distinct values.

    With `toward`, only the nodes above those members are split.
    """
    size = len(points.counts)
    most = leaf_size or (1 if size <= LEAVES else math.ceil(1.5 * size / LEAVES))

    def node(members: Ints, depth: int) -> Node:
        aside = toward is not None and not np.isin(toward, members).any()
        if len(members) <= most or depth == DEEPEST or aside:
            return Node(points, members)
        parts = nary_partition(points, members, cut) if nary else cut(points, members)
        return Node(points, members, tuple(node(part, depth + 1) for part in parts))

    return node(np.arange(size), 0)


def disc_cut(points: Points, members: Ints) -> list[Ints]:
    """The best binary cut of one column."""
    cut, _ = binary_cut(points.scaled[members, 0], points.counts[members])
    return [members[:cut], members[cut:]]


def category_utility(points: Points, members: Ints, parts: Sequence[Ints]) -> float:
    """The relaxation error that a partition saves, per part."""
    rows = [points.counts[part].sum() for part in parts]
    error = np.average([points.error(part) for part in parts], weights=rows)
    return float(points.error(members) - error) / len(parts)


def nary_partition(points: Points, members: Ints, cut: Cutter) -> list[Ints]:
    """Cut the part with the greatest error again, until the category utility would fall."""
    parts = cut(points, members)
    utility = category_utility(points, members, parts)
    while len(parts) < len(members):
        worst = max(range(len(parts)), key=lambda at: (points.error(parts[at]), len(parts[at])))
        finer = [*parts[:worst], *cut(points, parts[worst]), *parts[worst + 1 :]]
        if (gained := category_utility(points, members, finer)) < utility * (1 - 1e-12):
            break
        parts, utility = finer, gained
    return parts
