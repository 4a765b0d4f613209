"""Cell coverage, diversity and their mix: definitions 3.6 and 3.7 and equation 3 of SubTab."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Ints
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.mining.coverage import described
from subtab_cli.mining.lattice import Lattice

#: The frequent itemsets that an exact score may look at.
EXACT_BUDGET = 50_000_000
#: The words of bitsets that an estimate may look at.
_ESTIMATE_WORDS = 60_000_000


@dataclass(frozen=True)
class Score:
    coverage: float
    diversity: float
    combined: float


class Scorer:
    """Scores sub-tables against the rules of a lattice.

    Where there are too many itemsets, an `exact` scorer refuses; any other stops counting, and
    is then no longer `complete`.
    """

    def __init__(self, lattice: Lattice, alpha: float, *, exact: bool) -> None:
        if not 0 <= alpha <= 1:
            raise UsageError("--alpha must be from 0 to 1")
        self.lattice, self.alpha, self.exact = lattice, alpha, exact
        self.complete = True

    @cached_property
    def describable(self) -> Ints:
        """For each item, the number of its cells that any rule describes."""
        return self._described(np.ones((1, len(self.lattice.items)), bool))

    def score(self, codes: Ints, columns: Sequence[int]) -> Score:
        """Score the rows whose `codes`, a line for every column of the table, are given."""
        items = self.lattice.items
        shown = np.zeros(len(codes), bool)
        shown[list(columns)] = True
        groups = (items.code == codes[items.column].T) & shown[items.column]
        covered = int(self._described(groups).sum()) if len(groups) else 0
        coverage = covered / max(int(self.describable.sum()), covered, 1)
        spread = diversity(codes[shown])
        return Score(coverage, spread, self.alpha * coverage + (1 - self.alpha) * spread)

    def _described(self, groups: Flags) -> Ints:
        words = max(self.lattice.items.words, 32)
        budget = EXACT_BUDGET if self.exact else _ESTIMATE_WORDS // words
        found, complete = described(self.lattice, groups, budget)
        if self.exact and not complete:
            raise LimitError(
                f"an exact score would take over {EXACT_BUDGET:,} itemsets; "
                "raise --min-support, lower --min-confidence or choose fewer --columns"
            )
        self.complete &= complete
        return found


def diversity(codes: Ints) -> float:
    """The mean share of columns in which two distinct rows are in different bins; 0 for one row.

    >>> diversity(np.array([[0, 0, 1], [0, 1, 2]])) == 1 - 1 / 6
    True
    """
    columns, rows = codes.shape
    if rows < 2 or not columns:
        return 0.0
    alike = sum(int((n * (n - 1)).sum()) for n in map(np.bincount, codes))
    return 1 - alike / (columns * rows * (rows - 1))
