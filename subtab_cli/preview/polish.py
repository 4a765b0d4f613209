"""The last step of the search: the best rows for the chosen columns, one of them a usual row."""

from random import Random

import numpy as np

from subtab_cli.arrays import Flags
from subtab_cli.preview.problem import Problem
from subtab_cli.preview.row_search import RowSearch
from subtab_cli.preview.weights import rare_bins

_RESTARTS = 3
#: The score that a usual row may cost. Diversity alone can fill a preview with odd rows.
_USUAL_ROW_WORTH = 0.01


def polish(problem: Problem, search: RowSearch, rows: list[int], columns: list[int]) -> list[int]:
    """Improve on `rows`, which may be none. `columns` are the search's, by table position."""
    k, random = problem.k, Random(problem.seed)
    value, rows = search.improve(search.start(k, rows), rounds=4)
    for _ in range(_RESTARTS):
        kept = {*random.sample(rows, k // 2), random.randrange(search.codes.shape[1])}
        value, rows = max((value, rows), search.improve(search.start(k, sorted(kept)), rounds=3))
    rare, odd = _oddness(problem, search, columns)
    if not odd[rows].all() or not rare[rows].any() or odd.all():
        return rows
    search.barred = odd
    usual = int(odd.argmin())
    starts = ([usual, *rows[1:]], [usual, *rows[:-1]], search.start(k, [usual]))
    with_usual, usual_rows = max(search.improve(start, rounds=4) for start in starts)
    return usual_rows if with_usual >= value - _USUAL_ROW_WORTH else rows


def _oddness(problem: Problem, search: RowSearch, columns: list[int]) -> tuple[Flags, Flags]:
    """Which candidates have a rare cell, and which have one or are less likely than most rows."""
    coded, size = problem.coded, search.codes.shape[1]
    rare, likelihood = np.zeros(size, bool), np.zeros(size)
    for column, codes in zip(columns, search.codes, strict=True):
        rare |= rare_bins(coded, column)[codes]
        likelihood += np.log(coded.counts[column][codes])
    fair = np.sort(likelihood[: 64 * search.arena.words])
    return rare, rare | (likelihood < fair[len(fair) // 2])
