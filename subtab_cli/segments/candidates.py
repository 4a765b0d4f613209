"""Every condition that could narrow some rows, scored at once from one histogram of all bins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.segments.dimensions import Among, Between, Clause, Dimension
from subtab_cli.segments.objectives import Objective

#: A condition names at most this many categories, so that it can be read.
_MOST_LISTED = 6
#: Ranges with two ends are tried between so many places, and their ends are then moved.
_RANGE_ENDS = 12
#: Neighbouring thresholds select nearly the same rows, so they cost only this share of what as
#: many independent conditions would. Chosen by experiment.
_THRESHOLD_COST = 0.7
#: The cells that are counted in one call, which then works within the processor's cache.
_CELLS_AT_ONCE = 60_000
#: The dimensions in a block. Every call of `Objective.sums` fills a histogram of all the bins, so
#: without blocks its time and memory would grow with the square of the columns.
_BLOCK_DIMENSIONS = 50


@dataclass(frozen=True)
class Runs:
    """Conditions as runs of neighbouring bins, from `start` to before `stop`, or all but those."""

    start: Ints
    stop: Ints
    negated: Flags
    cost: Floats

    @classmethod
    def of(cls, runs: Floats) -> "Runs":
        start, stop, negated, cost = runs.T
        return cls(start.astype(int), stop.astype(int), negated.astype(bool), cost)


class BinSpace:
    """The bins of all dimensions, numbered in one sequence, and the runs of them to try."""

    def __init__(
        self, dimensions: Sequence[Dimension], objective: Objective, tried: int = 0
    ) -> None:
        """If the dimensions were the best of more, `tried` is how many. Each adds to the cost."""
        self.dimensions, self.objective = dimensions, objective
        sizes = [len(each.bins) for each in dimensions]
        self.offsets = np.r_[0, np.cumsum(sizes)]
        self.size = int(self.offsets[-1])
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        #: The bins of categories, which are put in order of their evidence before runs are tried.
        self.named = np.zeros(self.size, bool)
        self.ranged = np.zeros(self.size, bool)
        runs, choice = [], math.log(tried or len(sizes))
        for each, first, size in zip(dimensions, self.offsets.tolist(), sizes, strict=False):
            count = each.bins.other + each.bins.ranged
            (self.ranged if each.ordered else self.named)[first : first + count] = True
            runs.append(_runs(each.ordered, count, size) + np.array([first, first, 0, choice]))
        self.runs = Runs.of(np.concatenate(runs))
        start, stop = self.runs.start, self.runs.stop
        first = start == self.offsets[self.owner[start]]
        two_ends = self.ranged[start] & ~first & (stop - start > 1)
        two_ends[two_ends] = self.ranged[stop[two_ends]]
        #: The `Clause.length` of each run.
        self.lengths = np.where(
            self.ranged[start], 2 + two_ends, 1 + stop - start + self.runs.negated
        )

    def narrowed(self, kept: Ints) -> "BinSpace":
        """The space of the dimensions at some positions, with the same costs as here."""
        return BinSpace([self.dimensions[at] for at in kept], self.objective, len(self.dimensions))

    @cached_property
    def blocks(self) -> list["BinSpace"]:
        """The space in parts of a few neighbouring dimensions each."""
        every, step = np.arange(len(self.dimensions)), _BLOCK_DIMENSIONS
        return [self.narrowed(every[start : start + step]) for start in every[::step]]

    @cached_property
    def codes(self) -> Ints:
        """A line for each sampled row, with its bin in each dimension."""
        type_ = np.min_scalar_type(self.size)
        codes = np.array([each.codes for each in self.dimensions], type_)
        return np.ascontiguousarray(codes.T) + self.offsets[:-1].astype(type_)

    def histogram(self, rows: Flags) -> Floats:
        """The objective's sums in each bin, over some rows."""
        at, step = np.flatnonzero(rows), max(_CELLS_AT_ONCE // self.codes.shape[1], 1)
        parts = (at[start : start + step] for start in range(0, max(len(at), 1), step))
        sums = (self.objective.sums(some, self.codes.take(some, 0), self.size) for some in parts)
        return np.sum(list(sums), axis=0)


@cache
def _runs(ordered: bool, count: int, bins: int) -> Floats:
    """The runs to try among `bins`, of which `count` are ranges or categories, a line for each.

    A cost is the logarithm of the number of conditions of that form, as in a Bonferroni correction.
    """
    invalid, missing = bins - 2, bins - 1
    single = math.log(max(count, 2))
    runs = [(missing, missing + 1, False, 0.0), (missing, missing + 1, True, 0.0)]
    runs += [(invalid, missing, False, 0.0)]
    if ordered:
        cost = _THRESHOLD_COST * single
        runs += [(0, cut, False, cost) for cut in range(1, count)]
        runs += [(cut, count, False, cost) for cut in range(1, count)]
        ends = range(1, count, math.ceil(count / _RANGE_ENDS))
        runs += [(low, high, False, 2 * cost + 1) for low, high in combinations(ends, 2)]
        return np.array(runs + [(at, at + 1, False, single + 1) for at in range(1, count - 1)])
    runs += [(at, at + 1, False, single) for at in range(count)]
    runs += [(at, at + 1, True, single) for at in range(count)]
    for listed in range(2, min(_MOST_LISTED, count - 1) + 1):
        cost = math.log(math.comb(count, min(listed, count // 2)))
        for start in (0, count - listed):
            runs += [(start, start + listed, no, cost) for no in (False, True)]
    return np.array(runs)


class Narrowings:
    """The conditions that could narrow the rows of a histogram, with the `sums` that each keeps."""

    def __init__(self, space: BinSpace, sums: Floats) -> None:
        self.space, runs = space, space.runs
        self.total = total = sums[:, : space.offsets[1]].sum(axis=1, keepdims=True)
        lean = np.full(space.size, np.inf)
        lean[space.named] = space.objective.evidence(sums[:, space.named], total)
        self._order = np.lexsort((lean, space.owner))
        self._held = sums[0] > 0
        below = np.zeros((len(sums), space.size + 1))
        np.cumsum(sums[:, self._order], axis=1, out=below[:, 1:])
        inside = below.take(runs.stop, 1) - below.take(runs.start, 1)
        inside = np.where(runs.negated, total - inside, inside)
        useful = np.flatnonzero((inside[0] > 0) & (inside[0] < total[0]))
        self.sums = inside.take(useful, 1)
        self.start, self.stop = runs.start[useful], runs.stop[useful]
        self.negated, self.cost = runs.negated[useful], runs.cost[useful]
        self.owner = space.owner[self.start]
        self.length = space.lengths[useful]

    def best_each(self, scores: Floats, high: Flags, most: int) -> list[int]:
        """The positions of the `most` highest scores, with one for each dimension and direction."""
        order = np.flatnonzero(scores > -np.inf)
        order = order[np.argsort(-scores[order], kind="stable")]
        _, firsts = np.unique((self.owner * 2 + high)[order], return_index=True)
        return order[np.sort(firsts)[:most]].tolist()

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
