"""Promising sets of columns, by climbing on a bound of their score.

The bound is the coverage of all rules among the columns plus the best diversity that their
numbers of bins allow.
"""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.mining import bitsets
from subtab_cli.preview.rowsearch import Arena

_WORDS = 8


class ColumnSearch:
    """Works on positions in `pool`, whose first `forced` columns are in every set."""

    def __init__(self, arena: Arena, pool: Sequence[int], forced: int, clashes: Floats) -> None:
        self.forced, self.cost = forced, arena.clash * clashes[list(pool)]
        size, words = len(pool), min(_WORDS, arena.words)
        self.cell = arena.cell * arena.words / words
        position = np.zeros(len(arena.codes), np.intp)
        position[list(pool)] = range(size)
        a, b, c = np.sort(position[arena.item_column[arena.rules]], axis=1).T
        keys = (a * size + b) * size + c
        order = keys.argsort()
        flat = np.zeros((size**3, words), np.uint64)
        bitsets.unite(flat, keys[order], arena.bits[:, :words].copy(), arena.rules[order])
        #: For any three columns, the rows in which their cells make a rule.
        self.ruled = flat.reshape(size, size, size, words)
        held = self.ruled[a, b, c]
        for turn in ((a, c, b), (b, a, c), (b, c, a), (c, a, b), (c, b, a)):
            self.ruled[turn] = held

    def additions(self, columns: Sequence[int], trust: float) -> Floats:
        """The bound of the columns with each further one; `trust` scales its coverage."""
        at = np.array(columns, np.intp)
        among = self.ruled[at[:, None], at]
        by_first = np.bitwise_or.reduce(among, axis=1)
        already = np.bitwise_or.reduce(by_first[:, at], axis=1)
        old = bitsets.count(by_first | already[:, None]).sum(axis=0)
        new = bitsets.count(np.bitwise_or.reduce(by_first, axis=0))
        bound = trust * self.cell * (old + new) - self.cost - self.cost[at].sum()
        bound[at] = -np.inf
        return bound

    def swaps(self, columns: Sequence[int], trust: float) -> Floats:
        """The bound after replacing each column with each other one."""
        bounds = np.full((len(columns), len(self.cost)), -np.inf)
        for slot, column in enumerate(columns):
            if column >= self.forced:
                bounds[slot] = self.additions([*columns[:slot], *columns[slot + 1 :]], trust)
        return bounds

    def climb(self, start: Sequence[int], l: int, trust: float) -> list[int]:
        """Fill `start` up to l columns greedily, then swap while the bound rises."""
        columns = list(start)
        while len(columns) < l:
            columns.append(int(self.additions(columns, trust).argmax()))
        slot, settled = 0, 0
        while settled < l:
            slot, settled = (slot + 1) % l, settled + 1
            if columns[slot] >= self.forced:
                bound = self.additions([*columns[:slot], *columns[slot + 1 :]], trust)
                if bound.max() > bound[columns[slot]] + 1e-9:
                    columns[slot], settled = int(bound.argmax()), 1
        return columns
