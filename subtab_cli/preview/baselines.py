"""SubTab's baselines that try many sub-tables and keep the best: RAN, MAB and Greedy."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator
from random import Random

import numpy as np

from subtab_cli.errors import LimitError
from subtab_cli.mining import bitsets
from subtab_cli.preview.problem import Problem, Selection
from subtab_cli.spelling import option

#: The rows that the bandit uses as arms. UCB must try each arm once, so they have to be few.
_ARMS = 256
#: The rows that Greedy chooses from and measures gains on. Its memory grows with their square.
_GREEDY_ROWS = 1024
#: The most columns for Greedy, whose number of rules grows with their cube.
_GREEDY_COLUMNS = 50
#: Without a time budget: the sub-tables that RAN and MAB try, and the column sets of Greedy.
_SUBTABLE_TRIES, _COLUMN_SET_TRIES = 500, 100


def tries(budget: float | None, count: int) -> Iterator[int]:
    """Yield 0, 1, 2 and so on for `budget` seconds but at least once, or else `count` times."""
    if budget is None:
        return iter(range(count))
    deadline = time.monotonic() + budget
    return itertools.takewhile(lambda at: not at or time.monotonic() < deadline, itertools.count())


def random_search(problem: Problem, budget: float | None) -> Selection:
    """RAN: the best of many uniformly drawn sub-tables."""
    random = Random(problem.seed)
    drawn = (
        Selection(
            tuple(random.sample(range(problem.coded.size), problem.k)), _draw(problem, random)
        )
        for _ in tries(budget, _SUBTABLE_TRIES)
    )
    return max(drawn, key=lambda choice: problem.score(choice).combined)


def bandit(problem: Problem, budget: float | None) -> Selection:
    """MAB: rows and columns are arms, chosen by UCB and rewarded with the coverage."""
    random = np.random.default_rng(problem.seed % 2**32)
    rows = min(problem.coded.size, max(_ARMS, 2 * problem.k))
    pulls, rewards = np.zeros((2, rows + len(problem.free)))

    def play(round_: int) -> tuple[float, Selection]:
        bound = (rewards + np.sqrt(2 * math.log(round_ + 1) * pulls)) / np.maximum(pulls, 1)
        order = np.lexsort((random.random(len(pulls)), -np.where(pulls > 0, bound, np.inf)))
        own_rows = order[order < rows][: problem.k]
        own_columns = order[order >= rows][: problem.l - len(problem.forced)]
        free = (problem.free[arm - rows] for arm in own_columns)
        choice = Selection(tuple(own_rows.tolist()), (*problem.forced, *free))
        score, arms = problem.score(choice), np.concatenate([own_rows, own_columns])
        pulls[arms] += 1
        rewards[arms] += score.coverage
        return score.combined, choice

    return max(map(play, tries(budget, _SUBTABLE_TRIES)), key=lambda played: played[0])[1]


def greedy(problem: Problem, budget: float | None) -> Selection:
    """Algorithm 1: greedy rows for each set of columns in turn. It ignores diversity."""
    others = itertools.combinations(problem.free, problem.l - len(problem.forced))
    return _best_greedy(problem, ((*problem.forced, *free) for free in others), budget)


def semi_greedy(problem: Problem, budget: float | None) -> Selection:
    """Algorithm 1 with the sets of columns in a random order, so that it can stop at any time."""

    def unseen() -> Iterator[tuple[int, ...]]:
        random, seen = Random(problem.seed), set[tuple[int, ...]]()
        while len(seen) < math.comb(len(problem.free), problem.l - len(problem.forced)):
            if (columns := _draw(problem, random)) not in seen:
                seen.add(columns)
                yield columns

    return _best_greedy(problem, unseen(), budget)


def _draw(problem: Problem, random: Random) -> tuple[int, ...]:
    free = random.sample(problem.free, problem.l - len(problem.forced))
    return (*problem.forced, *sorted(free))


def _best_greedy(
    problem: Problem, column_sets: Iterable[tuple[int, ...]], budget: float | None
) -> Selection:
    if problem.l > _GREEDY_COLUMNS:
        limit = f"the greedy methods show at most {_GREEDY_COLUMNS} columns"
        raise LimitError(f"{limit}; lower {option('l')}")
    tried = zip(tries(budget, _COLUMN_SET_TRIES), column_sets, strict=False)
    choices = (Selection(greedy_rows(problem, columns), columns) for _, columns in tried)
    return max(choices, key=lambda choice: problem.score(choice).coverage)


def greedy_rows(problem: Problem, columns: tuple[int, ...]) -> tuple[int, ...]:
    """Add, k times, the row whose rules of three items describe the most new cells."""
    lattice, size = problem.scorer.lattice, max(_GREEDY_ROWS, problem.k)
    items, codes = lattice.items, problem.coded.codes[:, :size]
    holds = codes[items.column] == items.code[:, None]
    sets, counts = lattice.triples(np.isin(items.column, columns))
    slot = {column: at for at, column in enumerate(columns)}
    # cover[r, c] is the bitset of rows whose cell in column c is covered if row r is shown.
    cover = np.zeros((codes.shape[1], len(columns), -(-codes.shape[1] // 64)), np.uint64)
    for rule in sets[lattice.confident(sets, counts)]:
        rows = holds[rule].all(axis=0)
        slots = [slot[column] for column in items.column[rule].tolist()]
        cover[np.flatnonzero(rows)[:, None], slots] |= bitsets.pack(rows)
    cover = cover.reshape(len(cover), -1)
    chosen: list[int] = []
    for _ in range(problem.k):
        gains = bitsets.count(cover)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        cover &= ~cover[chosen[-1]]
    return tuple(chosen)
