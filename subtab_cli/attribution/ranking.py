"""How much of a target each column explains by itself, and the target's level along it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.attribution.results import DriverColumn, DriverGroup
from subtab_cli.binning import coarse
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.edges import on_steps, round_edges
from subtab_cli.segments.dimensions import Dimension
from subtab_cli.segments.objectives import Likelihood, Mean, Proportion
from subtab_cli.segments.targets import TargetMeasure
from subtab_cli.stats.information import chi_square_bound
from subtab_cli.table.scans.sums import SAFE_SCALE

#: An ordered column is judged in so many ranges each. Few suit a short table, and many a long one.
_RESOLUTIONS = (3, 8, 24, 200)
#: The bound on the chance that any unrelated column is listed.
_FALSE_POSITIVE_RATE = 0.02
#: The bars in a picture of a column of numbers.
_BARS = 8
#: A bin is drawn if it has so many rows, or this share of them. A smaller one is mostly noise.
_DRAWN_ROWS, _DRAWN_SHARE = 30, 0.02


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


def pictured(dimension: Dimension, target: SampledTarget, explains: float) -> DriverColumn:
    """A column with the target's level in up to a dozen of its bins."""
    bins = _drawn_bins(dimension)
    codes, numbers = bins.code(dimension.cells)[target.known], target.numbers[target.known]
    weights = np.where(numbers == 1, target.weight, 1.0)
    rows = np.bincount(codes, weights, len(bins))
    sums = np.bincount(codes, weights * SAFE_SCALE * numbers, len(bins))
    levels = sums / np.where(rows > 0, rows, 1) / SAFE_SCALE
    counts = np.bincount(codes, minlength=len(bins)) * [each.in_rules for each in bins.bins]
    least = min(_DRAWN_ROWS, _DRAWN_SHARE * len(codes))
    ordered = dimension.ordered or bins.transform is not None
    if not ordered and np.count_nonzero(counts) > _BARS:
        least = min(least, np.sort(counts)[-_BARS])
    drawn = np.flatnonzero(counts >= least)
    if not ordered:
        drawn = drawn[levels[drawn].argsort(kind="stable")]
        shown = min(len(drawn), coarse.MOST_GROUPS)
        drawn = drawn[np.linspace(0, len(drawn) - 1, shown).round().astype(int)]
    groups = tuple(
        DriverGroup(
            bins.bins[at].label,
            float(rows[at] / rows.sum()),
            float(levels[at]),
            bins.describe(at),
            bins.where(at),
        )
        for at in drawn.tolist()
    )
    name = bins.subject.name
    return DriverColumn(dimension.name, name, explains, target.measure.words, ordered, groups)


def _drawn_bins(dimension: Dimension) -> ColumnBins:
    cells = dimension.cells
    if not dimension.ordered:
        return dimension.bins
    if len(cells.values) <= coarse.MOST_GROUPS:
        return coarse.by_value(cells)
    finite = np.isfinite(cells.values)
    values, counts = cells.values[finite], cells.counts[finite]
    below = counts.cumsum()
    # A cut falls after a very common value too, so that the rest of the rows are drawn apart.
    cuts = below.searchsorted(np.arange(1, _BARS) * below[-1] / _BARS) + 1
    edges = round_edges(
        values, counts, np.unique(cuts.clip(max=len(values) - 1)).tolist(), cells.column.kind
    )
    return ColumnBins.of_ranges(cells.column, on_steps(cells.column.kind, edges))
