"""The default method: rows that are a miniature of the table, in the columns that tell most.

Rows are chosen by k-medoids with balance constraints: they are added greedily and then swapped one
at a time, to lower the sum of their distortion and the mean distance from any row to its nearest
chosen one.
"""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.preview.column_ranking import ranked_columns
from subtab_cli.preview.distortion import MOST_STRATA, mid_ranks
from subtab_cli.preview.problem import Problem, Selection
from subtab_cli.table.sampling.encoded import EncodedColumn

# These sizes were chosen by experiment: larger ones cost time, and gain under 0.002 of distortion.
_CANDIDATES = 4096
#: The rows whose distance to the chosen ones is measured.
_REFERENCE_ROWS = 512
#: At each step, only this many candidates with the least distortion get their distances measured.
_SHORTLIST = 96
#: Swapping stops after this many tries, or when a whole round changes nothing.
_MOST_SWAPS = 60
#: Each class of a target brings this many candidates, however rare it is.
_CANDIDATES_PER_CLASS = 64

#: The weight of the distance against the distortion, which has weight 1. Chosen by experiment.
_DISTANCE_WEIGHT = 0.7
#: A target's proportions count as much as those of this many other columns.
_TARGET_WEIGHT = 4
#: The reward for a target's class that is not shown yet. It outweighs all other terms.
_NEW_CLASS = 10.0
#: A cell in the outer half percent of its column costs this much, as readers take it for typical.
_EXTREME_COST, _EXTREME_SHARE = 0.02, 0.005

#: Two cells are at most this far apart: different categories, or ranks half the column apart.
_FAR = 64


def miniature(problem: Problem) -> Selection:
    columns = ranked_columns(problem)[: problem.l]
    return Selection(representative_rows(problem, columns), tuple(columns))


def representative_rows(problem: Problem, columns: Sequence[int]) -> tuple[int, ...]:
    """The k rows that best keep the table's proportions in some columns."""
    search = _RowSearch(problem, columns)
    rows: list[int] = []
    distances = np.empty((problem.k, len(search.reference)), np.int32)
    for slot in range(problem.k):
        row, distances[slot] = search.best(rows, distances[:slot])
        rows.append(row)
    unchanged = 0
    for step in range(_MOST_SWAPS):
        slot = step % problem.k
        others = rows[:slot] + rows[slot + 1 :]
        row, distances[slot] = search.best(others, np.delete(distances, slot, 0), rows[slot])
        unchanged = unchanged + 1 if row == rows[slot] else 0
        rows[slot] = row
        if unchanged == problem.k:
            break
    return tuple(search.candidates[rows].tolist())


class _RowSearch:
    """Finds the best row to add to others. Rows are positions in `candidates`."""

    def __init__(self, problem: Problem, columns: Sequence[int]) -> None:
        self.k = problem.k
        classes = [at for at in problem.targets if not problem.coded.bins[at].ranged]
        self.candidates = _candidates(problem, [*classes, *(at for at, _ in problem.wanted)])
        self.reference = np.arange(min(_REFERENCE_ROWS, problem.coded.size))
        in_sample = problem.order[self.candidates]

        # Each stratum of each column, and each class of a target, gets one number.
        codes = [problem.strata(at) for at in columns]
        weights = [_TARGET_WEIGHT if at in problem.targets else 1 for at in columns]
        self.shares = np.concatenate([np.bincount(own, minlength=MOST_STRATA) for own in codes])
        self.shares = self.shares / problem.coded.size
        self.weights = np.repeat(weights, MOST_STRATA) / (2 * self.k * sum(weights))
        offsets = MOST_STRATA * np.arange(len(columns))[:, None]
        self.strata = np.array([own[self.candidates] for own in codes], np.intp) + offsets
        self.classes = _class_flags(problem, classes, self.candidates)

        cells = [problem.sample.cells[at] for at in columns]
        self.ordered = [own.ordered for own in cells]
        self.places = np.array([_places(own)[own.codes[in_sample]] for own in cells])
        # Narrow sums are quicker, and suffice for all but very many columns.
        self.sum_type = np.int16 if len(cells) * _FAR < 2**15 else np.int32
        self.fixed_cost = _EXTREME_COST * sum(_extreme(own)[own.codes[in_sample]] for own in cells)
        self.usual_distance = float(self._distances(self.reference[:32]).mean()) or 1.0

    def best(
        self, others: list[int], distances: Array, present: int | None = None
    ) -> tuple[int, Array]:
        """The best row beside `others`, and its distances. The `present` one wins a tie."""
        counts = np.bincount(self.strata[:, others].ravel(), minlength=len(self.shares))
        surplus = counts - self.k * self.shares
        change = (np.abs(surplus + 1) - np.abs(surplus)) * self.weights
        cost = change.take(self.strata).sum(axis=0) + self.fixed_cost
        if (unshown := ~self.classes[:, others].any(axis=1)).any():
            cost -= _NEW_CLASS * self.classes[unshown].sum(axis=0)
        cost[others] = np.inf
        # Rounding makes ties exact, so that every processor breaks them alike.
        listed = _least(cost.round(9), _SHORTLIST)
        listed = listed if present is None else np.append(present, listed)
        own = self._distances(listed)
        nearest = np.minimum(own, distances.min(axis=0)) if others else own
        total = cost[listed] + _DISTANCE_WEIGHT * nearest.mean(axis=1) / self.usual_distance
        winner = int(total.round(9).argmin())
        return int(listed[winner]), own[winner]

    def _distances(self, rows: Ints) -> Array:
        """Gower's distance from some candidates to each reference row."""
        total = np.zeros((len(rows), len(self.reference)), self.sum_type)
        for places, ordered in zip(self.places, self.ordered, strict=True):
            gaps = places[rows, None] - places[: len(self.reference)]
            total += (
                np.minimum(np.abs(gaps), np.int16(_FAR))
                if ordered
                else (gaps != 0) * np.int16(_FAR)
            )
        return total


def _least(costs: Floats, count: int) -> Ints:
    """The first `count` positions of a stable sort, without sorting the rest."""
    last = min(count, len(costs)) - 1
    near = np.flatnonzero(costs <= np.partition(costs, last)[last])
    return near[np.argsort(costs[near], kind="stable")[:count]]


def _candidates(problem: Problem, targets: Sequence[int]) -> Ints:
    """Random rows, followed by some of each class of the targets."""
    rows = [np.arange(min(problem.coded.size, max(_CANDIDATES, 2 * problem.k)))]
    for at in targets:
        codes, present = problem.coded.codes[at], np.flatnonzero(problem.coded.counts[at])
        rows += [np.flatnonzero(codes == code)[:_CANDIDATES_PER_CLASS] for code in present]
    # `np.unique` would import `numpy.ma`, which takes longer than this whole search.
    return np.flatnonzero(np.bincount(np.concatenate(rows)))


def _class_flags(problem: Problem, targets: Sequence[int], rows: Ints) -> Array:
    """For each class that must be shown, which rows are in it. A wanted class counts twice."""
    coded = problem.coded
    classes = [(at, code) for at in targets for code in np.flatnonzero(coded.counts[at]).tolist()]
    flags = [coded.codes[at, rows] == code for at, code in (*classes, *problem.wanted)]
    return np.array(flags, bool).reshape(-1, len(rows))


def _places(cells: EncodedColumn) -> Array:
    """A small integer for each code: its rank if the column is ordered, else any distinct one.

    The last two are for the codes of invalid and missing cells, which are far from all values.
    """
    if cells.ordered:
        return np.append(np.rint(mid_ranks(cells) * 2 * _FAR), [-_FAR, -2 * _FAR]).astype(np.int16)
    return np.arange(len(cells.values) + 2).astype(np.int16)


def _extreme(cells: EncodedColumn) -> Floats:
    """For each code, 1 if it is a value in the outer tails of an ordered column."""
    outer = np.abs(mid_ranks(cells) - 0.5) > 0.5 - _EXTREME_SHARE
    return np.append(outer & cells.ordered, [0.0, 0.0])
