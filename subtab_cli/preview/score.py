"""Cell coverage, diversity and their mix: definitions 3.6 and 3.7 and equation 3 of SubTab."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Ints
from subtab_cli.binning.coded import code_rows, code_sample, count_bins
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.idle import idle_columns
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.mining.coverage import described
from subtab_cli.mining.items import Thresholds, likely_items, table_items
from subtab_cli.mining.lattice import Lattice
from subtab_cli.preview.distortion import distortion, strata
from subtab_cli.results import Result
from subtab_cli.spelling import option
from subtab_cli.table.table import Table

#: The most frequent itemsets that an exact score may visit before it gives up.
EXACT_BUDGET = 50_000_000
#: The most triples of items that it may count. Their number grows with the cube of the columns, and
#: so many take about half a minute on a few thousand rows.
MOST_TRIPLES = 1_000_000_000
#: The most 64-bit words of bitsets that an estimate may read, which bounds a preview's time.
_ESTIMATE_WORDS = 60_000_000
#: An itemset is charged at least this many words, for the overhead of visiting it.
_LEAST_WORDS = 32


@dataclass(frozen=True)
class Score:
    coverage: float
    diversity: float
    combined: float


class Scorer:
    """Scores sub-tables against the rules of a lattice.

    If there are too many itemsets, an `exact` scorer raises a LimitError. Any other stops counting
    and sets `complete` to False.
    """

    def __init__(self, lattice: Lattice, alpha: float, *, exact: bool) -> None:
        self.lattice, self.alpha, self.exact = lattice, alpha, exact
        self.complete = True

    @cached_property
    def describable(self) -> Ints:
        """For each item, the number of its cells that any rule describes."""
        return self._described(np.ones((1, len(self.lattice.items)), bool))

    def score(self, codes: Ints, columns: Sequence[int]) -> Score:
        """Score some rows in `columns`. `codes[c, r]` is the bin of row r in table column c."""
        items = self.lattice.items
        shown = np.zeros(len(codes), bool)
        shown[list(columns)] = True
        groups = (items.code == codes[items.column].T) & shown[items.column]
        covered = int(self._described(groups).sum()) if len(groups) else 0
        coverage = covered / max(int(self.describable.sum()), covered, 1)
        spread = diversity(codes[shown])
        return Score(coverage, spread, self.alpha * coverage + (1 - self.alpha) * spread)

    def _described(self, groups: Flags) -> Ints:
        """For each item, its cells that are described by a rule within any one group of items."""
        words = max(self.lattice.items.words, _LEAST_WORDS)
        budget = EXACT_BUDGET if self.exact else _ESTIMATE_WORDS // words
        found, complete = described(self.lattice, groups, budget)
        if self.exact and not complete:
            raise LimitError(
                f"an exact score would take over {EXACT_BUDGET:,} itemsets or "
                f"{MOST_TRIPLES:,} triples; "
                f"raise {option('min_support')}, lower {option('min_confidence')} "
                f"or choose fewer {option('columns')}"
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


@dataclass(frozen=True)
class Evaluation(Result, view="evaluate.EvaluationView"):
    """A sub-table's exact score. `describable` is the number of cells that any rule describes."""

    rows: tuple[int, ...]
    columns: tuple[str, ...]
    score: Score
    describable: int
    total_rows: int
    distortion: float


def exact_scorer(table: Table, bins: Bins, thresholds: Thresholds, alpha: float) -> Scorer:
    """A scorer that uses the rules of all rows, at the cost of one scan."""
    coded = code_sample(table.sample, bins)
    wanted = likely_items(coded, table.size, thresholds, idle_columns(table))
    items = table_items(table, bins, wanted)
    return Scorer(Lattice(items, thresholds, MOST_TRIPLES), alpha, exact=True)


def evaluate_rows(
    table: Table, bins: Bins, scorer: Scorer, rows: Sequence[int], columns: Sequence[int]
) -> Evaluation:
    """Score the rows with these numbers in the columns at these positions."""
    score = scorer.score(_codes(table, bins, rows), columns)
    names = tuple(table.names[at] for at in columns)
    own = tuple(strata(table.sample.cells[at]) for at in columns)
    distorted = distortion(_codes(table, own, rows), count_bins(table, own))
    return Evaluation(
        tuple(rows), names, score, int(scorer.describable.sum()), table.size, distorted
    )


def _codes(table: Table, bins: Bins, rows: Sequence[int]) -> Ints:
    """The bin codes of the rows with these numbers, indexed by column and then by row."""
    if len(set(rows)) < len(rows):
        raise UsageError(f"row {next(r for r in rows if rows.count(r) > 1)} is given twice")
    found = code_rows(table, bins, rows)
    for row in rows:
        if row not in found:
            if table.conditions and 0 < row <= table.source_rows:
                raise UsageError(f"row {row} of {table.name} does not meet {option('where')}")
            raise UsageError(f"no row {row} in {table.name}; rows are numbered from 1")
    return np.array([found[row] for row in rows], np.intp).reshape(-1, len(bins)).T
