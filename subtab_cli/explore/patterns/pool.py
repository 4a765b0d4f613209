"""A weighted sample of all frequent patterns, at a cost that does not depend on their number.

Patterns grow an item at a time. Where a length has too many, some are kept and stand for the
rest. A pattern of n items can be reached from n shorter ones, so it takes 1/n of each one's weight.
"""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.explore.patterns.space import Patterns, Space, joined

#: Where the items' rows take more words than this, fewer patterns are kept, to cost the same.
_WORK, _NARROWEST = 6000, 50


@dataclass(frozen=True, eq=False)
class Pool:
    """Each pattern stands for `weights` frequent patterns, so sums over them are unbiased."""

    patterns: Patterns
    weights: Floats

    @property
    def total(self) -> float:
        """About how many patterns are frequent."""
        return float(self.weights.sum())

    def typical(self, count: int, rng: np.random.Generator) -> Patterns:
        """Patterns that are spread as all frequent ones are, in random order. Some may repeat."""
        if not len(self.patterns):
            return self.patterns
        return self.patterns[rng.permutation(_systematic(self.weights / self.total * count, rng))]


def draw_pool(space: Space, breadth: int, rng: np.random.Generator) -> Pool:
    """Up to `breadth` patterns of each length. The pool is complete if no length has more."""
    words = len(space.frequent) * space.bits.shape[1]
    breadth = min(breadth, max(_NARROWEST, _WORK * breadth // max(words, 1)))
    level = space.of([()])
    weights: Floats = np.ones(1)
    levels, all_weights = [space.of([])], [weights[:0]]
    for length in range(1, space.longest + 1):
        parent, item, keys = space.extensions(level)
        if not len(keys):
            break
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        kept, weights = _thin(np.bincount(same, weights[parent]) / length, breadth, rng)
        level = space.extended(level[parent[first[kept]]], item[first[kept]])
        levels.append(level)
        all_weights.append(weights)
    return Pool(joined(levels), np.concatenate(all_weights))


def _thin(weights: Floats, most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Which to keep, and their new weights, by priority sampling, which keeps sums unbiased."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    priority = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priority, most)
    kept = np.sort(order[:most])
    return kept, np.maximum(weights[kept], priority[order[most]])


def _systematic(expected: Floats, rng: np.random.Generator) -> Ints:
    """Each position about as often as expected."""
    ends = np.cumsum(expected)
    points = np.arange(round(ends[-1])) + rng.random()
    return np.minimum(np.searchsorted(ends, points), len(ends) - 1)
