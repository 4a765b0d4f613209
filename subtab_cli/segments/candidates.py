"""Every condition that could narrow some rows, scored at once from one histogram of all bins."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.segments.dimensions import Among, Between, Clause, Dimension
from subtab_cli.segments.objectives import Objective

#: A condition names at most this many categories, so that it can be read.
_MOST_LISTED = 6
#: The cells that are counted in one call, which then works within the processor's cache.
_CELLS_AT_ONCE = 60_000
#: Added to a cost, so that of two conditions for the same rows the plainer one wins.
_LESS_PLAIN = 0.01


@dataclass(frozen=True)
class Runs:
    """Conditions as runs of neighbouring bins, from `start` to before `stop`, or all but those."""

    start: Ints
    stop: Ints
    negated: Flags
    cost: Floats

    @classmethod
    def of(cls, runs: Sequence[tuple[int, int, bool, float]]) -> "Runs":
        start, stop, negated, cost = np.array(runs, float).reshape(-1, 4).T
        return cls(start.astype(int), stop.astype(int), negated.astype(bool), cost)


class BinSpace:
    """The bins of all dimensions, numbered in one sequence, and the runs of them to try."""

    def __init__(self, dimensions: Sequence[Dimension], objective: Objective) -> None:
        self.dimensions, self.objective = dimensions, objective
        sizes = [len(each.bins) for each in dimensions]
        self.offsets = np.r_[0, np.cumsum(sizes)]
        self.size = int(self.offsets[-1])
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.codes = np.empty((len(objective.known), len(sizes)), np.min_scalar_type(self.size))
        #: The bins of categories, which are put in order of their evidence before runs are tried.
        self.named = np.zeros(self.size, bool)
        self.ranged = np.zeros(self.size, bool)
        runs = []
        for at, (each, first) in enumerate(zip(dimensions, self.offsets.tolist(), strict=False)):
            self.codes[:, at] = each.codes.astype(self.codes.dtype) + first
            count = each.bins.other + each.bins.ranged
            (self.ranged if each.ordered else self.named)[first : first + count] = True
            runs += [
                (first + start, first + stop, negated, cost + math.log(len(sizes)))
                for start, stop, negated, cost in _runs(each, count)
            ]
        self.runs = Runs.of(runs)

    def histogram(self, rows: Flags) -> Floats:
        """The objective's sums in each bin, over some rows."""
        at, step = np.flatnonzero(rows), max(_CELLS_AT_ONCE // self.codes.shape[1], 1)
        parts = (at[start : start + step] for start in range(0, max(len(at), 1), step))
        sums = (self.objective.sums(some, self.codes.take(some, 0), self.size) for some in parts)
        return np.sum(list(sums), axis=0)


def _runs(dimension: Dimension, count: int) -> list[tuple[int, int, bool, float]]:
    """The runs to try in a dimension with `count` ranges or categories, each with its cost.

    A cost is the logarithm of the number of conditions of that form, as in a Bonferroni correction.
    """
    invalid, missing = len(dimension.bins) - 2, len(dimension.bins) - 1
    single = math.log(max(count, 2))
    runs = [(missing, missing + 1, False, 0.0), (missing, missing + 1, True, _LESS_PLAIN)]
    runs += [(invalid, missing, False, 0.0)]
    if dimension.ordered:
        runs += [(0, cut, False, single) for cut in range(1, count)]
        runs += [(cut, count, False, single) for cut in range(1, count)]
        return runs + [(at, at + 1, False, single + 1) for at in range(1, count - 1)]
    runs += [(at, at + 1, False, single) for at in range(count)]
    runs += [(at, at + 1, True, single + _LESS_PLAIN) for at in range(count)]
    for listed in range(2, min(_MOST_LISTED, count - 1) + 1):
        cost = math.log(math.comb(count, min(listed, count // 2))) + listed * _LESS_PLAIN
        for start in (0, count - listed):
            runs += [(start, start + listed, no, cost + no * _LESS_PLAIN) for no in (False, True)]
    return runs


class Narrowings:
    """The conditions that could be added to some rows, with the sums of the rows that each keeps.

    `evidence` gives the signed evidence of sums.
    """

    def __init__(self, space: BinSpace, rows: Flags, evidence: Callable[[Floats], Floats]) -> None:
        self.space, runs = space, space.runs
        sums = space.histogram(rows)
        total = sums[:, : space.offsets[1]].sum(axis=1, keepdims=True)
        lean = np.full(space.size, np.inf)
        lean[space.named] = space.objective.evidence(sums[:, space.named], total)
        self._order = np.lexsort((lean, space.owner))
        self._held = sums[0] > 0
        below = np.zeros((len(sums), space.size + 1))
        np.cumsum(sums[:, self._order], axis=1, out=below[:, 1:])
        inside = below.take(runs.stop, 1) - below.take(runs.start, 1)
        inside = np.where(runs.negated, total - inside, inside)
        useful = np.flatnonzero((inside[0] > 0) & (inside[0] < total[0]))
        inside = inside.take(useful, 1)
        self.start, self.stop = runs.start[useful], runs.stop[useful]
        self.negated, self.cost = runs.negated[useful], runs.cost[useful]
        self.count, self.evidence = inside[0], evidence(inside)
        self.owner = space.owner[self.start]

    def best_each(self, scores: Floats, most: int) -> list[int]:
        """The positions of the `most` highest scores, with one for each dimension and direction."""
        order = np.argsort(-scores, kind="stable")
        _, firsts = np.unique((self.owner * 2 + (self.evidence > 0))[order], return_index=True)
        return [at for at in order[np.sort(firsts)[:most]].tolist() if scores[at] > -np.inf]

    def clause(self, at: int) -> Clause:
        space, start, stop = self.space, int(self.start[at]), int(self.stop[at])
        dimension, first = space.dimensions[self.owner[at]], int(space.offsets[self.owner[at]])
        cost = float(self.cost[at])
        if space.ranged[start]:
            bins = dimension.bins.bins
            return Between(dimension, cost, bins[start - first].low, bins[stop - first - 1].high)
        codes = self._order[start:stop]
        codes = codes[self._held[codes]] - first
        return Among(dimension, cost, tuple(sorted(codes.tolist())), bool(self.negated[at]))
