"""The default method: optimise coverage and diversity directly.

Hill climbing on a cheap upper bound proposes sets of columns, and each set gets a row search.
Alternating optimisation then refines them: the best columns for the rows, and the best rows for
the columns. Work is limited by counts and never by time, so results are reproducible.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from random import Random

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.preview.column_search import ColumnSearch
from subtab_cli.preview.problem import Problem, Selection
from subtab_cli.preview.row_search import CandidatePool, RowSearch, largest, polish

# These numbers trade score for time, and were chosen by experiment.
#: The most columns, and roughly the most items, among which rules are counted.
_POOL_COLUMNS, _POOL_ITEMS = 48, 130
#: The rows on which coverage is measured, and the rows that may be chosen.
_MEASURED_ROWS, _CANDIDATES = 1024, 3072
#: For each climb, the order of the Hill number (see `_least_matches`) and the weight of coverage.
#: Varying them leads to different local optima.
_CLIMBS = [(0.0, 1.0), (0.15, 0.8), (0.3, 1.0), (0.5, 0.7), (0.0, 0.6), (0.3, 0.6)]
#: The order of the Hill number outside the climbs.
_ORDER = 0.15
#: The random starts of each climb.
_STARTS = 2
#: The rounds of row swaps for each set of columns, and of alternating between rows and columns.
_SWAP_ROUNDS, _ALTERNATIONS = 2, 3
#: How many sets that differ from the best by one column are tried at the end.
_NEIGHBOURS = 4
#: With so few rows, single swaps get stuck sooner, and a second start costs little.
_FEW_ROWS = 6
#: The search counts only rules of three items, the shortest that the score allows.
_RULE_LENGTH = 3


def search(problem: Problem) -> Selection:
    ranked = _ranked(problem)
    pool = _pool_size(problem, ranked)
    ranked = ranked[: max(pool, problem.l)]
    candidates, positions = _candidate_pool(problem, ranked, pool)
    if problem.l < pool:
        best = _JointSearch(problem, candidates, ranked).run()
    else:
        best = _Solution(-np.inf, frozenset(range(problem.l)), [])
    columns = sorted(best.columns)
    chosen = [ranked[at] for at in columns]
    row_search = RowSearch(candidates, columns)
    rows = row_search.vary(polish(problem, row_search, best.rows, chosen))
    return Selection(tuple(positions[rows].tolist()), tuple(sorted(chosen)))


@dataclass(frozen=True)
class _Solution:
    value: float
    columns: frozenset[int]
    rows: list[int]


class _JointSearch:
    """The search for columns and rows together."""

    def __init__(self, problem: Problem, candidates: CandidatePool, pool: list[int]) -> None:
        self.problem, self.candidates, self.pool = problem, candidates, pool
        self.bounds = self._columns(candidates.rules)
        self.tried: dict[frozenset[int], _Solution] = {}

    def run(self) -> _Solution:
        random = Random(self.problem.seed)
        for order, coverage_weight in _CLIMBS:
            matches = _least_matches(self.problem, self.pool, order) / coverage_weight
            peaks = [self._climb(random, matches) for _ in range(_STARTS)]
            if untried := [peak for peak in peaks if peak[1] not in self.tried]:
                self._alternate(self._attempt(max(untried, key=itemgetter(0))[1], []))
        best = self._best()
        neighbours = self._neighbours(best)
        for _ in range(_NEIGHBOURS):
            if best is not self._best():
                best = self._best()
                neighbours = self._neighbours(best)
            if columns := next(neighbours, None):
                self._attempt(columns, best.rows)
        return self._best()

    def _climb(self, random: Random, matches: Floats) -> tuple[float, frozenset[int]]:
        """A local optimum of the bound, starting from enough random columns to form a rule."""
        forced, l = len(self.problem.forced), self.problem.l
        start = random.sample(range(forced, len(self.pool)), min(_RULE_LENGTH, l - forced))
        return self.bounds.climb([*range(forced), *start], l, matches)

    def _best(self) -> _Solution:
        return max(self.tried.values(), key=lambda found: found.value)

    def _columns(self, rules: Ints) -> ColumnSearch:
        return ColumnSearch(self.candidates, rules, len(self.pool), len(self.problem.forced))

    def _attempt(self, columns: frozenset[int], rows: list[int]) -> _Solution:
        rows_search, k = RowSearch(self.candidates, sorted(columns)), self.problem.k
        starts = [rows or rows_search.start(k)]
        if k <= _FEW_ROWS:
            starts.append(rows_search.start(k, [] if rows else starts[0][-1:]))
        value, rows = max(rows_search.improve(start, _SWAP_ROUNDS) for start in starts)
        self.tried[columns] = _Solution(value, columns, rows)
        return self.tried[columns]

    def _for_rows(self, rows: list[int]) -> tuple[ColumnSearch, Floats]:
        """A column search whose values are exact for these rows, and each column's matches."""
        candidates = self.candidates
        held = bitsets.pack(
            candidates.codes[:, rows][candidates.item_column] == candidates.item_code[:, None]
        )
        shown = bitsets.supports(held, candidates.rules) > 0
        codes = candidates.codes[:, rows]
        matches = ((codes[:, :, None] == codes[:, None]).sum(axis=(1, 2)) - len(rows)) / 2
        return self._columns(candidates.rules[shown]), matches

    def _alternate(self, found: _Solution) -> None:
        """Take the best columns for the rows and then the best rows, until a set repeats."""
        for _ in range(_ALTERNATIONS):
            exact, matches = self._for_rows(found.rows)
            _, columns = exact.climb(sorted(found.columns), self.problem.l, matches)
            if columns in self.tried:
                return
            found = self._attempt(columns, found.rows)

    def _neighbours(self, found: _Solution) -> Iterator[frozenset[int]]:
        """Untried sets one swap away, ordered by their value for these rows plus their bound."""
        own = sorted(found.columns)
        exact, matches = self._for_rows(found.rows)
        estimate = exact.swaps(own, matches)
        estimate += self.bounds.swaps(own, _least_matches(self.problem, self.pool, _ORDER))
        for flat in np.argsort(-estimate, axis=None, kind="stable")[: np.isfinite(estimate).sum()]:
            slot, column = divmod(int(flat), len(self.pool))
            if (columns := found.columns - {own[slot]} | {column}) not in self.tried:
                yield columns


def _least_matches(problem: Problem, columns: list[int], order: float) -> Floats:
    """For each column, the fewest pairs of the k rows that must share a bin.

    One row seldom has rare bins in several columns, so this uses an effective number of bins: the
    Hill number of an `order`. Order 0 counts every bin, and higher orders discount rare ones.
    """
    shares = (problem.coded.counts[column] / problem.coded.size for column in columns)
    bins = np.array([(own[own > 0] ** order).sum() ** (1 / (1 - order)) for own in shares])
    whole = np.arange(1, problem.k + 1)
    each, fuller = np.divmod(problem.k, whole)
    return np.interp(bins, whole, whole * each * (each - 1) / 2 + fuller * each)


def _weights(problem: Problem) -> tuple[float, float]:
    """What one covered cell of the sample adds to the score, and what one match subtracts."""
    alpha, pairs = problem.scorer.alpha, problem.k * (problem.k - 1) / 2
    cells = int(problem.scorer.describable.sum())
    return alpha / max(cells, 1), (1 - alpha) / max(pairs * problem.l, 1)


def _ranked(problem: Problem) -> list[int]:
    """The forced columns, then the free ones by the most that each could add alone."""
    cell_value, match_cost = _weights(problem)
    free, items = list(problem.free), problem.scorer.lattice.items
    cells = np.bincount(items.column, problem.scorer.describable, len(problem.coded.codes))
    potential = cell_value * cells[free] - match_cost * _least_matches(problem, free, _ORDER)
    return [*problem.forced, *(free[at] for at in np.argsort(-potential, kind="stable"))]


def _pool_size(problem: Problem, ranked: list[int]) -> int:
    """How many of the ranked columns to count rules among."""
    per_column = np.bincount(problem.scorer.lattice.items.column, minlength=max(ranked) + 1)
    affordable = int((per_column[ranked].cumsum() <= _POOL_ITEMS).sum())
    return min(_POOL_COLUMNS, max(affordable, 2 * problem.l), len(ranked))


def _candidate_pool(problem: Problem, columns: list[int], pool: int) -> tuple[CandidatePool, Ints]:
    """The candidates with the rules among the first `pool` columns, and their sample positions."""
    lattice, coded = problem.scorer.lattice, problem.coded
    position = np.full(len(coded.codes), len(columns))
    position[columns] = range(len(columns))
    pooled = position[lattice.items.column] < pool
    sets, counts = lattice.triples(pooled)
    rows = _candidate_rows(problem, columns)
    codes = coded.codes[columns].take(rows, axis=1)
    item_column, item_code = position[lattice.items.column[pooled]], lattice.items.code[pooled]
    measured = min(_MEASURED_ROWS, coded.size)
    cell_value, match_cost = _weights(problem)
    candidates = CandidatePool(
        codes=codes,
        bits=bitsets.pack(codes[item_column] == item_code.astype(codes.dtype)[:, None]),
        item_column=item_column,
        item_code=item_code,
        rules=(pooled.cumsum() - 1)[sets[lattice.confident(sets, counts)]],
        words=-(-measured // 64),
        cell_value=cell_value * coded.size / measured,
        match_cost=match_cost,
    )
    return candidates, rows


def _candidate_rows(problem: Problem, columns: list[int]) -> Ints:
    """The first rows, which are a random sample, and rows in rare bins, which add diversity."""
    coded, wanted = problem.coded, max(_CANDIDATES, 2 * problem.k)
    if coded.size <= wanted:
        return np.arange(coded.size)
    rarity = np.zeros(coded.size, np.float32)
    for column in columns:
        counts = coded.counts[column]
        rarity += (1 / np.sqrt(np.maximum(counts, 1), dtype=np.float32))[coded.codes[column]]
    rarity[: wanted // 2] = np.inf
    return np.sort(largest(rarity, wanted))
