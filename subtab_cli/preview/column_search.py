"""Climbing over sets of columns, valued by the coverage of some rules less a cost per column.

With all rules and the fewest clashes that the columns' bins allow, the value is a bound on what
any rows can score. With the rules that given rows show and their clashes, it is their score.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.preview.row_search import Arena


class ColumnSearch:
    """Works on the arena's first `size` columns, of which the first `forced` are in every set."""

    def __init__(self, arena: Arena, rules: Ints, size: int, forced: int) -> None:
        self.arena, self.forced = arena, forced
        a, b, c = np.sort(arena.item_column[rules], axis=1).T
        keys = (a * size + b) * size + c
        order = keys.argsort()
        lines = (np.diff(keys[order], prepend=-1) != 0).cumsum()
        #: For each three columns that make rules, the rows in which they do. Line 0 is empty.
        self.ruled = np.zeros((lines.max(initial=0) + 1, arena.words), np.uint64)
        bitsets.unite(self.ruled, lines, arena.bits[:, : arena.words].copy(), rules[order])
        self.line = np.zeros((size, size, size), np.int32)
        for turn in permutations([a[order], b[order], c[order]]):
            self.line[turn] = lines

    def additions(self, columns: Sequence[int], clashes: Floats) -> Floats:
        """The value of the columns with each further one."""
        at = np.array(columns, np.intp)
        joined = np.bitwise_or.reduce(self.ruled.take(self.line[at[:, None], at], axis=0))
        already = np.bitwise_or.reduce(joined[:, at], axis=1)
        old = bitsets.count(joined | already[:, None]).sum(axis=0)
        new = bitsets.count(np.bitwise_or.reduce(joined))
        value = self.arena.cell * (old + new) - self.arena.clash * (clashes + clashes[at].sum())
        value[at] = -np.inf
        return value

    def swaps(self, columns: Sequence[int], clashes: Floats) -> Floats:
        """The value after replacing each column with each other one."""
        values = np.full((len(columns), len(clashes)), -np.inf)
        for slot, column in enumerate(columns):
            if column >= self.forced:
                values[slot] = self.additions([*columns[:slot], *columns[slot + 1 :]], clashes)
        return values

    def climb(self, start: Sequence[int], l: int, clashes: Floats) -> tuple[float, frozenset[int]]:
        """Fill `start` up to l columns greedily, then swap while the value rises. Returns both."""
        columns = list(start)
        while len(columns) < l:
            columns.append(int(self.additions(columns, clashes).argmax()))
        slot, settled, reached = -1, 0, 0.0
        while settled < l:
            slot, settled = (slot + 1) % l, settled + 1
            if columns[slot] >= self.forced:
                value = self.additions([*columns[:slot], *columns[slot + 1 :]], clashes)
                reached = float(value.max())
                if reached > value[columns[slot]] + 1e-9:
                    columns[slot], settled = int(value.argmax()), 1
        return reached, frozenset(columns)
