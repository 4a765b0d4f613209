"""Ward's agglomerative clustering: each step makes the merge that adds the least variance."""

from collections.abc import Iterator, Sequence

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.hierarchy.tree import MOST_LEVELS, Node

#: Coordinates are rounded to multiples of this share of the greatest. Their dot products are then
#: exact, so the tree does not depend on the order in which the machine sums them.
_GRAIN = 2.0**-18
#: A node that cost at least this share of what its parent did is no cluster of its own, and its
#: children move up. The first share only catches near ties; the second is for n-ary trees.
_TIED, _TIED_IF_NARY = 0.99, 0.5


def ward_tree(nodes: Sequence[Node], points: Floats, weights: Floats, *, nary: bool) -> Node:
    """One tree over some nodes, each of which has a point and a weight."""
    tied = _TIED_IF_NARY if nary else _TIED
    # A cluster is held as its children, so that a run of ties builds one node and not many.
    clusters = [[node] for node in nodes]
    costs, heights = [-np.inf] * len(nodes), [0] * len(nodes)
    kept = 0
    for kept, merged, cost in merges(points, weights):
        children, height = [], 0
        for at in (kept, merged):
            dissolves = costs[at] >= tied * cost or heights[at] >= MOST_LEVELS
            children += clusters[at] if dissolves else [Node.joining(clusters[at])]
            height = max(height, heights[at] + (not dissolves))
        clusters[kept], costs[kept], heights[kept] = children, cost, height
    return Node.joining(clusters[kept])


def merges(points: Floats, weights: Floats) -> Iterator[tuple[int, int, float]]:
    """Each merge, as the cluster that grows, the one that it takes in, and the cost.

    This is the nearest-neighbour chain algorithm, with the Lance-Williams update of the costs.
    """
    weights = weights.astype(float)
    costs = _squared_distances(points)
    for at, line in enumerate(costs):
        line *= weights[at] * weights / (weights[at] + weights)
    np.fill_diagonal(costs, np.inf)
    gone = np.zeros(len(points))  # infinite for a cluster that was taken in
    chain: list[int] = []
    for _ in range(len(points) - 1):
        chain = chain or [0]
        while True:
            own = costs[chain[-1]] + gone
            best = int(own.argmin())
            if len(chain) > 1 and own[chain[-2]] <= own[best]:
                break
            chain.append(best)
        kept, merged = sorted([chain.pop(), chain.pop()])
        cost = float(costs[kept, merged])
        sums = (weights[kept] + weights) * costs[kept] + (weights[merged] + weights) * costs[merged]
        weights[kept] += weights[merged]
        # A merged cluster is never nearer than its parts were to each other, but for rounding.
        updated = ((sums - weights * cost) / (weights[kept] + weights)).clip(min=cost)
        costs[kept] = costs[:, kept] = updated
        gone[merged] = np.inf
        yield kept, merged, cost


def _squared_distances(points: Floats) -> Floats:
    grained = np.round(points / (np.abs(points).max(initial=0) or 1) / _GRAIN)
    distances = grained @ grained.T
    lengths = distances.diagonal().copy()
    distances *= -2
    distances += lengths
    distances += lengths[:, None]
    return distances
