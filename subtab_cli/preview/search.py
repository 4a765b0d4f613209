"""The default method: optimise coverage and diversity directly.

Column sets come from a cheap bound, each gets a row search, and the best is then refined by
swapping columns. All work is bounded by counts, never by the clock, so results repeat.
"""

from random import Random

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.preview.columnsearch import ColumnSearch
from subtab_cli.preview.problem import Choice, Problem
from subtab_cli.preview.rowsearch import Arena, RowSearch

_POOL_COLUMNS = 48
_POOL_ITEMS = 130
_MEASURED_ROWS = 1024
_CANDIDATES = 3072
_CLIMBS = 6
_NEIGHBOURS = 10


def search(problem: Problem) -> Choice:
    clashes = _fewest_clashes(problem)
    ranked = _ranked(problem, clashes)
    pool = _pool(problem, ranked)
    arena, rows = _arena(problem, pool, ranked[: max(len(pool), problem.l)])
    if problem.l >= len(pool):
        columns = ranked[: problem.l]
        rows_search = RowSearch(arena, columns)
        _, chosen = rows_search.improve(rows_search.start(problem.k), rounds=6)
    else:
        columns, chosen = _search_both(problem, arena, pool, clashes)
    return Choice(tuple(rows[chosen].tolist()), tuple(sorted(columns)))


def _search_both(
    problem: Problem, arena: Arena, pool: list[int], clashes: Floats
) -> tuple[list[int], list[int]]:
    bounds = ColumnSearch(arena, pool, len(problem.forced), clashes)
    tried: dict[frozenset[int], tuple[float, list[int], RowSearch]] = {}

    def attempt(columns: frozenset[int], rows: list[int] | None, rounds: int) -> None:
        rows_search = (
            tried[columns][2]
            if columns in tried
            else RowSearch(arena, [pool[at] for at in sorted(columns)])
        )
        found = rows_search.improve(rows or rows_search.start(problem.k), rounds)
        tried[columns] = (*found, rows_search)

    def leaders() -> list[frozenset[int]]:
        return sorted(tried, key=lambda columns: -tried[columns][0])

    random, forced = Random(problem.seed), list(range(len(problem.forced)))
    for climb in range(_CLIMBS):
        seeds = random.sample(range(len(forced), len(pool)), min(2, problem.l - len(forced)))
        trust = (1.0, 0.8, 0.6)[climb % 3]
        columns = frozenset(bounds.climb(forced + seeds, problem.l, trust))
        if columns not in tried:
            attempt(columns, None, 2)
    for _ in range(_NEIGHBOURS):
        best = leaders()[0]
        own = sorted(best)
        swaps = bounds.swaps(own, 0.8)
        for flat in np.argsort(-swaps, axis=None, kind="stable")[: len(tried) + problem.l + 1]:
            slot, column = divmod(int(flat), len(pool))
            neighbour = best - {own[slot]} | {column}
            if np.isfinite(swaps[slot, column]) and neighbour not in tried:
                attempt(neighbour, tried[best][1], 2)
                break
    for columns in leaders()[:2]:
        attempt(columns, tried[columns][1], 4)
    best = leaders()[0]
    return [pool[at] for at in best], tried[best][1]


def _fewest_clashes(problem: Problem) -> Floats:
    """For each column, the fewest pairs of the k rows that must share a bin."""
    bins = np.array([max(1, np.count_nonzero(counts)) for counts in problem.coded.counts])
    each, fuller = np.divmod(problem.k, bins)
    return bins * each * (each - 1) / 2 + fuller * each


def _weights(problem: Problem) -> tuple[float, float]:
    """What one covered cell of the sample adds to the score, and what one clash takes."""
    alpha, pairs = problem.scorer.alpha, problem.k * (problem.k - 1) / 2
    cells = int(problem.scorer.describable.sum())
    return alpha / max(cells, 1), (1 - alpha) / max(pairs * problem.l, 1)


def _ranked(problem: Problem, clashes: Floats) -> list[int]:
    """The forced columns, then the free ones by the most that each could add alone."""
    cell, clash = _weights(problem)
    items, describable = problem.scorer.lattice.items, problem.scorer.describable
    promise = cell * np.bincount(items.column, describable, len(clashes)) - clash * clashes
    return [*problem.forced, *sorted(problem.free, key=lambda column: -promise[column])]


def _pool(problem: Problem, ranked: list[int]) -> list[int]:
    """As many of the ranked columns as the search can afford to know the rules of."""
    per_column = np.bincount(problem.scorer.lattice.items.column, minlength=max(ranked) + 1)
    affordable = int((per_column[ranked].cumsum() <= _POOL_ITEMS).sum())
    return ranked[: min(_POOL_COLUMNS, max(affordable, 2 * problem.l))]


def _arena(problem: Problem, pool: list[int], shown: list[int]) -> tuple[Arena, Ints]:
    """The arena for the rules among `pool`, and the positions of its candidate rows."""
    lattice, coded = problem.scorer.lattice, problem.coded
    items = lattice.items
    pooled = np.zeros(len(coded.codes), bool)
    pooled[pool] = True
    sets, counts = lattice.triples(pooled[items.column])
    rows = _candidates(problem, shown)
    codes = coded.codes.take(rows, axis=1)
    measured = min(_MEASURED_ROWS, coded.size)
    cell, clash = _weights(problem)
    arena = Arena(
        codes=codes,
        bits=bitsets.pack(codes[items.column] == items.code[:, None]),
        item_column=items.column,
        rules=sets[lattice.confident(sets, counts)],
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
    return np.sort(np.argpartition(-rarity, wanted)[:wanted])
