"""The default method: optimise coverage and diversity directly.

Column sets come from climbing on a cheap bound, and each gets a row search. The best are then
refined in turns: the best columns for the rows, the best rows for the columns. All work is
bounded by counts, never by the clock, so results repeat.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from random import Random

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.preview.column_search import ColumnSearch
from subtab_cli.preview.polish import polish
from subtab_cli.preview.problem import Choice, Problem
from subtab_cli.preview.row_search import Arena, RowSearch, largest

_POOL_COLUMNS = 48
_POOL_ITEMS = 130
_MEASURED_ROWS = 1024
_CANDIDATES = 3072
#: Each climb counts bins with one of these orders (see `_clashes`) and trusts coverage so far.
_CLIMBS = [(0.0, 1.0), (0.15, 0.8), (0.3, 1.0), (0.5, 0.7), (0.0, 0.6), (0.3, 0.6)]
_TRIES = 2
_NEIGHBOURS = 4
#: With so few rows, single swaps get stuck sooner, and a second start costs little.
_FEW_ROWS = 6
_ORDER = 0.15


def search(problem: Problem) -> Choice:
    ranked = _ranked(problem)
    pool = _pool_size(problem, ranked)
    ranked = ranked[: max(pool, problem.l)]
    arena, candidates = _arena(problem, ranked, pool)
    if problem.l < pool:
        best = _Joint(problem, arena, ranked).run()
    else:
        best = _Found(-np.inf, frozenset(range(problem.l)), [])
    columns = sorted(best.columns)
    chosen = [ranked[at] for at in columns]
    row_search = RowSearch(arena, columns)
    rows = row_search.vary(polish(problem, row_search, best.rows, chosen))
    return Choice(tuple(candidates[rows].tolist()), tuple(sorted(chosen)))


@dataclass(frozen=True)
class _Found:
    value: float
    columns: frozenset[int]
    rows: list[int]


class _Joint:
    """The search for columns and rows together."""

    def __init__(self, problem: Problem, arena: Arena, pool: list[int]) -> None:
        self.problem, self.arena, self.pool = problem, arena, pool
        self.bounds = self._columns(arena.rules)
        self.tried: dict[frozenset[int], _Found] = {}

    def run(self) -> _Found:
        random = Random(self.problem.seed)
        for order, trust in _CLIMBS:
            clashes = _clashes(self.problem, self.pool, order) / trust
            peaks = [self._climb(random, clashes) for _ in range(_TRIES)]
            if untried := [peak for peak in peaks if peak[1] not in self.tried]:
                self._settle(self._attempt(max(untried, key=itemgetter(0))[1], []))
        best = self._best()
        neighbours = self._neighbours(best)
        for _ in range(_NEIGHBOURS):
            if best is not self._best():
                best = self._best()
                neighbours = self._neighbours(best)
            if columns := next(neighbours, None):
                self._attempt(columns, best.rows)
        return self._best()

    def _climb(self, random: Random, clashes: Floats) -> tuple[float, frozenset[int]]:
        """A peak of the bound, from three columns taken by chance: fewer would make no rule."""
        forced, l = len(self.problem.forced), self.problem.l
        start = random.sample(range(forced, len(self.pool)), min(3, l - forced))
        return self.bounds.climb([*range(forced), *start], l, clashes)

    def _best(self) -> _Found:
        return max(self.tried.values(), key=lambda found: found.value)

    def _columns(self, rules: Ints) -> ColumnSearch:
        return ColumnSearch(self.arena, rules, len(self.pool), len(self.problem.forced))

    def _attempt(self, columns: frozenset[int], rows: list[int]) -> _Found:
        rows_search, k = RowSearch(self.arena, sorted(columns)), self.problem.k
        starts = [rows or rows_search.start(k)]
        if k <= _FEW_ROWS:
            starts.append(rows_search.start(k, [] if rows else starts[0][-1:]))
        value, rows = max(rows_search.improve(start, rounds=2) for start in starts)
        self.tried[columns] = _Found(value, columns, rows)
        return self.tried[columns]

    def _given(self, rows: list[int]) -> tuple[ColumnSearch, Floats]:
        """The exact value of any columns for these rows."""
        arena = self.arena
        held = bitsets.pack(arena.codes[:, rows][arena.item_column] == arena.item_code[:, None])
        shown = bitsets.supports(held, arena.rules) > 0
        codes = arena.codes[:, rows]
        clashes = ((codes[:, :, None] == codes[:, None]).sum(axis=(1, 2)) - len(rows)) / 2
        return self._columns(arena.rules[shown]), clashes

    def _settle(self, found: _Found) -> None:
        """Take the best columns for the rows and the best rows for those, until neither moves."""
        for _ in range(3):
            exact, clashes = self._given(found.rows)
            _, columns = exact.climb(sorted(found.columns), self.problem.l, clashes)
            if columns in self.tried:
                return
            found = self._attempt(columns, found.rows)

    def _neighbours(self, found: _Found) -> Iterator[frozenset[int]]:
        """Untried sets one swap away, the best first by their value now and their bound."""
        own = sorted(found.columns)
        exact, clashes = self._given(found.rows)
        hope = exact.swaps(own, clashes)
        hope += self.bounds.swaps(own, _clashes(self.problem, self.pool, _ORDER))
        for flat in np.argsort(-hope, axis=None, kind="stable")[: np.isfinite(hope).sum()]:
            slot, column = divmod(int(flat), len(self.pool))
            if (columns := found.columns - {own[slot]} | {column}) not in self.tried:
                yield columns


def _clashes(problem: Problem, columns: list[int], order: float) -> Floats:
    """For each column, the fewest pairs of the k rows that must share a bin.

    Rare bins of several columns seldom meet in one row, so bins are counted by the Hill number
    of an `order`: 0 counts them all, and nearer to 1 the rare ones count for less.
    """
    shares = (problem.coded.counts[column] / problem.coded.size for column in columns)
    bins = np.array([(own[own > 0] ** order).sum() ** (1 / (1 - order)) for own in shares])
    whole = np.arange(1, problem.k + 1)
    each, fuller = np.divmod(problem.k, whole)
    return np.interp(bins, whole, whole * each * (each - 1) / 2 + fuller * each)


def _weights(problem: Problem) -> tuple[float, float]:
    """What one covered cell of the sample adds to the score, and what one clash takes."""
    alpha, pairs = problem.scorer.alpha, problem.k * (problem.k - 1) / 2
    cells = int(problem.scorer.describable.sum())
    return alpha / max(cells, 1), (1 - alpha) / max(pairs * problem.l, 1)


def _ranked(problem: Problem) -> list[int]:
    """The forced columns, then the free ones by the most that each could add alone."""
    cell, clash = _weights(problem)
    free, items = list(problem.free), problem.scorer.lattice.items
    cells = np.bincount(items.column, problem.scorer.describable, len(problem.coded.codes))
    promise = cell * cells[free] - clash * _clashes(problem, free, _ORDER)
    return [*problem.forced, *(free[at] for at in np.argsort(-promise, kind="stable"))]


def _pool_size(problem: Problem, ranked: list[int]) -> int:
    """How many of the ranked columns the search can afford to know the rules of."""
    per_column = np.bincount(problem.scorer.lattice.items.column, minlength=max(ranked) + 1)
    affordable = int((per_column[ranked].cumsum() <= _POOL_ITEMS).sum())
    return min(_POOL_COLUMNS, max(affordable, 2 * problem.l), len(ranked))


def _arena(problem: Problem, columns: list[int], pool: int) -> tuple[Arena, Ints]:
    """An arena with the rules among the first `pool` columns, and its candidates' positions."""
    lattice, coded = problem.scorer.lattice, problem.coded
    position = np.full(len(coded.codes), len(columns))
    position[columns] = range(len(columns))
    pooled = position[lattice.items.column] < pool
    sets, counts = lattice.triples(pooled)
    rows = _candidates(problem, columns)
    codes = coded.codes[columns].take(rows, axis=1)
    item_column, item_code = position[lattice.items.column[pooled]], lattice.items.code[pooled]
    measured = min(_MEASURED_ROWS, coded.size)
    cell, clash = _weights(problem)
    arena = Arena(
        codes=codes,
        bits=bitsets.pack(codes[item_column] == item_code.astype(codes.dtype)[:, None]),
        item_column=item_column,
        item_code=item_code,
        rules=(pooled.cumsum() - 1)[sets[lattice.confident(sets, counts)]],
        words=-(-measured // 64),
        cell=cell * coded.size / measured,
        clash=clash,
    )
    return arena, rows


def _candidates(problem: Problem, columns: list[int]) -> Ints:
    """The first rows, which are a fair sample, and rows in rare bins, which add diversity."""
    coded, wanted = problem.coded, max(_CANDIDATES, 2 * problem.k)
    if coded.size <= wanted:
        return np.arange(coded.size)
    rarity = np.zeros(coded.size, np.float32)
    for column in columns:
        counts = coded.counts[column]
        rarity += (1 / np.sqrt(np.maximum(counts, 1), dtype=np.float32))[coded.codes[column]]
    rarity[: wanted // 2] = np.inf
    return np.sort(largest(rarity, wanted))
