"""How much of a target a column explains by itself, and whether it only restates the target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.segments.dimensions import Dimension
from subtab_cli.segments.objectives import Likelihood, Mean, Proportion
from subtab_cli.segments.targets import TargetMeasure
from subtab_cli.stats.information import chi_square_bound
from subtab_cli.table.predicates import IsInvalid, IsMissing
from subtab_cli.table.sampling.encoded import EncodedColumn

#: A column that explains this share restates the target. Rounding and bins keep it below 1.
RESTATES = 0.95
#: An ordered column is judged in so many ranges each. Few suit a short table, and many a long one.
_RESOLUTIONS = (3, 8, 24, 200)
#: The bound on the chance that any unrelated column is listed.
_FALSE_POSITIVE_RATE = 0.02


@dataclass(frozen=True, eq=False)
class SampledTarget:
    """A measure's `numbers` in a sample. `weight` undoes the oversampling of a rare event."""

    measure: TargetMeasure
    numbers: Floats
    weight: float = 1.0

    @cached_property
    def objective(self) -> Likelihood:
        if self.measure.event is None:
            return Mean(self.numbers)
        return Proportion(self.numbers == 1, ~np.isnan(self.numbers))

    @cached_property
    def known(self) -> Ints:
        return np.flatnonzero(self.objective.known)

    def sums(self, codes: Ints, size: int) -> Floats:
        return self.objective.sums(self.known, codes[self.known, None], size)

    def gain(self, sums: Floats, weighted: bool = False) -> float:
        """The log-likelihood that some bins add to that of a single one."""
        if weighted:
            sums = np.array([sums[0] - (1 - self.weight) * sums[1], self.weight * sums[1]])
        fit = self.objective.fit
        return float(fit(sums).sum() - fit(sums.sum(axis=1, keepdims=True))[0])

    @cached_property
    def deviance(self) -> float:
        """The gain of a perfect prediction, which is half of what statisticians call deviance."""
        terms, counts = np.unique(self.objective.terms[0, self.known], return_counts=True)
        return self.gain(np.array([counts, counts * terms]), weighted=True)


def explained(dimension: Dimension, targets: Sequence[SampledTarget], tries: int) -> Floats:
    """The deviance of each target that a dimension explains, less what chance would.

    It is all zeros unless the link is significant among so many `tries`.
    """
    sums = [target.sums(dimension.codes, len(dimension.bins)) for target in targets]
    best = np.zeros(len(targets))
    for starts in _coarsenings(dimension, sums[0][0]):
        merged = [np.add.reduceat(each, starts, axis=1) for each in sums]
        gains = np.array(list(map(SampledTarget.gain, targets, merged)))
        free = int(np.count_nonzero(merged[0][0])) - 1
        chance = _FALSE_POSITIVE_RATE / (tries * len(targets) * len(_RESOLUTIONS))
        if free and 2 * gains.max() > chi_square_bound(free, -math.log(chance)):
            # As in an adjusted R², each bin is charged a share of what is left unexplained.
            rows = merged[0][0].sum()
            whole = np.array([target.deviance for target in targets])
            left = whole - [t.gain(own, True) for t, own in zip(targets, merged, strict=True)]
            own = np.maximum(whole - left * (rows - 1) / max(rows - 1 - free, 1), 0)
            best = max(best, own, key=np.sum)
    return best


def _coarsenings(dimension: Dimension, rows: Floats) -> list[Ints]:
    """Ways to merge neighbouring bins, each as the positions at which the merged ones start."""
    every = np.arange(len(rows))
    if not dimension.ordered:
        return [every]
    middles = (rows[:-2].cumsum() - rows[:-2] / 2) / max(rows[:-2].sum(), 1)
    parts = (np.unique((middles * count).astype(int), return_index=True) for count in _RESOLUTIONS)
    return [np.r_[starts, every[-2:]] for _, starts in parts]


def may_restate(cells: EncodedColumn, measure: TargetMeasure) -> bool:
    """Whether a column that explains nearly all of a target should be taken for a copy of it.

    A date shows a trend instead, and a column without gaps shows the cause of a target's gaps.
    """
    accounts = isinstance(measure.event, IsMissing | IsInvalid) and cells.codes.min() >= 0
    return not (cells.column.kind.temporal or accounts)
