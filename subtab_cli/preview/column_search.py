"""Hill climbing over sets of columns, valued by the coverage of some rules minus their matches.

Given all rules and the fewest matches that the columns' bins allow, the value is an upper bound
on the score of any rows. Given the rules and matches of particular rows, it is their score.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.preview.row_search import LEAST_GAIN, CandidatePool


class ColumnSearch:
    """Chooses among the first `size` columns. The first `forced` of them are in every set."""

    def __init__(self, candidates: CandidatePool, rules: Ints, size: int, forced: int) -> None:
        self.candidates, self.forced = candidates, forced
        a, b, c = np.sort(candidates.item_column[rules], axis=1).T
        keys = (a * size + b) * size + c
        order = keys.argsort()
        lines = (np.diff(keys[order], prepend=-1) != 0).cumsum()
        #: For each triple of columns with rules, the rows in which one holds. Entry 0 is empty.
        self.rule_rows = np.zeros((lines.max(initial=0) + 1, candidates.words), np.uint64)
        bitsets.unite(
            self.rule_rows, lines, candidates.bits[:, : candidates.words].copy(), rules[order]
        )
        #: The entry of `rule_rows` for any three columns, in any order.
        self.line = np.zeros((size, size, size), np.int32)
        for turn in permutations([a[order], b[order], c[order]]):
            self.line[turn] = lines

    def additions(self, columns: Sequence[int], matches: Floats) -> Floats:
        """For each other column, the value of `columns` with it added."""
        at = np.array(columns, np.intp)
        joined = np.bitwise_or.reduce(self.rule_rows.take(self.line[at[:, None], at], axis=0))
        already = np.bitwise_or.reduce(joined[:, at], axis=1)
        old = bitsets.count(joined | already[:, None]).sum(axis=0)
        new = bitsets.count(np.bitwise_or.reduce(joined))
        cost = self.candidates.match_cost * (matches + matches[at].sum())
        value = self.candidates.cell_value * (old + new) - cost
        value[at] = -np.inf
        return value

    def swaps(self, columns: Sequence[int], matches: Floats) -> Floats:
        """The value after replacing each column with each other one."""
        values = np.full((len(columns), len(matches)), -np.inf)
        for slot, column in enumerate(columns):
            if column >= self.forced:
                values[slot] = self.additions([*columns[:slot], *columns[slot + 1 :]], matches)
        return values

    def climb(self, start: Sequence[int], l: int, matches: Floats) -> tuple[float, frozenset[int]]:
        """The value and columns after filling `start` greedily and swapping while that helps."""
        columns = list(start)
        while len(columns) < l:
            columns.append(int(self.additions(columns, matches).argmax()))
        slot, settled, reached = -1, 0, 0.0
        while settled < l:
            slot, settled = (slot + 1) % l, settled + 1
            if columns[slot] >= self.forced:
                value = self.additions([*columns[:slot], *columns[slot + 1 :]], matches)
                reached = float(value.max())
                if reached > value[columns[slot]] + LEAST_GAIN:
                    columns[slot], settled = int(value.argmax()), 1
        return reached, frozenset(columns)
