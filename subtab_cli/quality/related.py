"""Which conditions go with some rows, and which columns go with another column."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coarse import MOST_GROUPS
from subtab_cli.columns.semantic_types import SemanticType
from subtab_cli.quality.causes import Related
from subtab_cli.quality.groupings import groupings
from subtab_cli.segments.candidates import BinSpace
from subtab_cli.segments.dimensions import (
    MOST_BINS,
    Among,
    Between,
    Clause,
    Dimension,
    rounded_dimension,
)
from subtab_cli.segments.objectives import Proportion
from subtab_cli.segments.search import best_conditions
from subtab_cli.stats.information import chi_square_bound, entropy
from subtab_cli.table.predicates import In, Interval, Range
from subtab_cli.table.scans.samples import flags_in, sample_where
from subtab_cli.table.sql import any_of
from subtab_cli.table.table import Sample, Table

#: How many related columns are reported.
SHOWN = 3
#: With fewer flagged rows than `ENOUGH` in the sample, up to `FETCHED` are read from the table.
ENOUGH = 30
FETCHED = 2000
#: One or two rows can show no pattern.
_LEAST_FLAGGED = 3
#: The most bins in a grouping: two more for rounded edges or `other`, then invalid and missing.
_SLOTS = MOST_GROUPS + 4
#: The least gap between a condition's share of the flagged rows and of the others. In a large
#: table, a smaller one is significant but explains nothing. Chosen by experiment.
_LEAST_SHIFT = 0.2
#: At this distance or more, a link is too weak to see in a chart, even if it is significant.
_MOST_DISTANCE = 0.99
#: The bound on the chance that any unrelated column passes the test of significance.
_FALSE_POSITIVE_RATE = 0.1
#: Distances are compared at this many decimals, so that rounding errors break no ties.
_DECIMALS = 9
#: Up to this many rows, one call that counts all groupings is quicker than a call for each.
_FEW_ROWS = 2000


class Relations:
    """The columns of a sample, which it ranks by how well they predict something.

    A grouping is a set of bins in which a column can be drawn. The distance between two is that of
    Profiler (Kandel et al., 2012): 1 - I(X, Y) / max(H(X), H(Y)). Codes and counts have a line for
    each grouping, and then one for each of the finer dimensions in which conditions are sought.
    """

    def __init__(self, sample: Sample, types: Mapping[str, SemanticType | None] | None = None):
        self.sample = sample
        self.groupings: list[ColumnBins] = []
        dimensions = []
        for cells in sample.cells:
            own = list(groupings(cells, (types or {}).get(cells.column.name)))
            self.groupings += own
            dimensions.append(rounded_dimension(cells))
            dimensions += [Dimension(cells, b) for b in own if b.transform and not b.ranged]
        self._space = BinSpace(dimensions, Proportion(np.zeros(0, bool)))
        self._lines: dict[str, list[int]] = {}
        for at, bins in enumerate(self.groupings):
            self._lines.setdefault(bins.column.name, []).append(at)
        self.codes = self.coded(sample)
        self.totals = count_codes(self.codes)

    def coded(self, sample: Sample) -> Ints:
        """For any sample of the table, the codes of its rows."""
        cells = {own.column.name: own for own in sample.cells}
        every = [*self.groupings, *(each.bins for each in self._space.dimensions)]
        return np.stack([bins.code(cells[bins.column.name]) for bins in every])

    def counts(self, flags: Flags) -> Ints:
        """How many of the sample's flagged rows each bin holds."""
        if flags.mean() > 0.5:
            return self.totals - self.counts(~flags)
        return count_codes(self.codes[:, np.flatnonzero(flags)])

    def to_rows(
        self, flagged: Ints, share: float, exclude: Collection[str] = (), most: int = SHOWN
    ) -> tuple[Related, ...]:
        """The columns that best tell flagged rows, a `share` of the table, from the others.

        `flagged` has the `count_codes` of any sample of the flagged rows. Each column comes with
        its best condition, and is left out if chance could give that.
        """
        if flagged[0].sum() < _LEAST_FLAGGED or share >= 1:
            return ()
        return tuple(islice(self._causes(flagged, share, set(exclude)), most))

    def _causes(self, flagged: Ints, share: float, skipped: set[str]) -> Iterator[Related]:
        space, seen, rows = self._space, flagged[0].sum(), len(self.sample.rows)
        bins = len(self.groupings) + space.owner, np.arange(space.size) - space.offsets[space.owner]
        # The flagged rows are compared with what the sample holds besides them.
        others = np.maximum(self.totals[bins] - flagged[bins] * (share * rows / seen), 0)
        sums = np.array([others + flagged[bins], flagged[bins]])
        for clause, (both, own) in best_conditions(space, sums, -math.log(_FALSE_POSITIVE_RATE)):
            inside, outside = own / seen, min((both - own) / (rows * (1 - share)), 1)
            if clause.dimension.name not in skipped and inside - outside >= _LEAST_SHIFT:
                skipped.add(clause.dimension.name)
                shares = float(inside), float(inside * share + outside * (1 - share))
                yield self._cause(clause, shares, flagged * (share / seen))

    def _cause(self, clause: Clause, shares: tuple[float, float], flagged: Floats) -> Related:
        """A clause with the grouping in which to draw it. `flagged` has shares of all rows."""
        name, bins = clause.dimension.name, clause.dimension.bins
        lines = [at for at in self._lines[name] if self.groupings[at] is bins] or self._lines[name]
        overall = self.totals[lines] / len(self.sample.rows)
        joint = np.stack([flagged[lines], np.maximum(overall - flagged[lines], 0)], axis=1)
        distances = _distances(joint)[1].round(_DECIMALS)
        # Dates are drawn in their own order, which comes first, unless a cycle is meant.
        best = 0 if bins.column.kind.temporal else int(distances.argmin())
        distance = round(float(distances[best]), 6)
        label, words = self._wording(clause)
        return Related(name, self.groupings[lines[best]].name, distance, label, *shares, words)

    def _wording(self, clause: Clause) -> tuple[str, str]:
        """A condition without its column, and with it."""
        if isinstance(clause, Among):
            return "not " * clause.negated + clause.label, clause.words
        assert isinstance(clause, Between)
        own = Range(clause.dimension.cells.column, Interval.half_open(clause.low, clause.high))
        # A range may hold one value in the sample, and more in the table.
        exact = clause.predicate if self.sample.whole else own
        return (exact.label if isinstance(exact, In) else own.label), exact.words

    def to_values(self, primary: int) -> tuple[Related, ...]:
        """The columns that best predict the bins of the grouping at position `primary`."""
        own = self.codes[primary]
        codes = self.codes[: len(self.groupings)]
        joint = np.stack([count_codes(codes[:, own == at], _SLOTS) for at in range(_SLOTS)], axis=1)
        mutual, distances = _distances(joint)
        kept = _significant(mutual * len(own), joint, len(joint)) & (distances < _MOST_DISTANCE)
        best = self._best(distances, kept, self.groupings[primary].column.name, SHOWN)
        chosen = ((self.groupings[at], round(float(distances[at]), 6)) for at in best)
        return tuple(Related(each.column.name, each.name, distance) for each, distance in chosen)

    def primary(self, column: str, flagged: Array) -> int:
        """The position of the column's grouping that best sets the flagged rows apart."""
        own = self._lines[column]
        joint = np.stack([flagged[own], np.maximum(self.totals[own] - flagged[own], 0)], axis=1)
        return own[int(np.argmin(_distances(joint)[1].round(_DECIMALS)))]

    def position(self, related: Related) -> int:
        """The position of the grouping that a related column was found under."""
        names = [(grouping.column.name, grouping.name) for grouping in self.groupings]
        return names.index((related.column, related.grouping))

    def _best(self, distances: Floats, kept: Flags, exclude: str, most: int) -> list[int]:
        """The positions of the closest `kept` groupings, at most one for each column."""
        best: dict[str, int] = {}
        for at in np.argsort(distances.round(_DECIMALS), kind="stable").tolist():
            name = self.groupings[at].column.name
            if kept[at] and name != exclude and len(best) < most:
                best.setdefault(name, at)
        return list(best.values())


def count_codes(codes: Ints, slots: int = MOST_BINS) -> Ints:
    """For each line of `codes`, the number of rows in each bin."""
    if codes.shape[1] > _FEW_ROWS:
        return np.stack([np.bincount(own, minlength=slots) for own in codes])
    places = codes + np.arange(len(codes))[:, None] * slots
    return np.bincount(places.ravel(), minlength=len(codes) * slots).reshape(-1, slots)


def _distances(joint: Array) -> tuple[Floats, Floats]:
    """The mutual information, in bits, and the distance of each of some contingency tables."""
    a, b = entropy(joint.sum(axis=2)), entropy(joint.sum(axis=1))
    mutual = np.maximum(a + b - entropy(joint.reshape(len(joint), -1)), 0)
    return mutual, 1 - mutual / np.maximum(np.maximum(a, b), 1e-12)


def _significant(bits: Floats, joint: Array, tries: int) -> Flags:
    """A G-test of each contingency table, whose mutual information times its rows is `bits`.

    It has a Bonferroni correction for the number of `tries`.
    """
    free = ((joint.sum(axis=2) > 0).sum(axis=1) - 1) * ((joint.sum(axis=1) > 0).sum(axis=1) - 1)
    surprise = np.log(tries / _FALSE_POSITIVE_RATE)
    return 2 * np.log(2) * bits > chi_square_bound(free, surprise)


def relate(
    table: Table,
    relations: Relations,
    conditions: Sequence[str],
    counts: Sequence[int],
    excludes: Sequence[Collection[str]],
    fetch: Sequence[bool] | None = None,
) -> list[tuple[Related, ...]]:
    """For each condition, the columns that go with its rows. The lists run in parallel.

    `counts` has each condition's rows in the table, and `excludes` the columns not to report. If
    the sample has too few of a condition's rows and `fetch` allows it, one scan reads more.
    """
    flags = flags_in(relations.sample, conditions)
    scarce = [
        at
        for at, count in enumerate(counts)
        if flags[at].sum() < min(ENOUGH, count)
        and count >= _LEAST_FLAGGED
        and (not fetch or fetch[at])
    ]
    fetched: dict[int, Flags] = {}
    if scarce:
        wanted = [conditions[at] for at in scarce]
        extra = sample_where(table, any_of(wanted), FETCHED)
        codes = relations.coded(extra)
        fetched = dict(zip(scarce, flags_in(extra, wanted), strict=True))
    # In a wide table the counts are large, so each condition's are made only when they are needed.
    flagged = (
        count_codes(codes[:, fetched[at]]) if at in fetched else relations.counts(own)
        for at, own in enumerate(flags)
    )
    return [
        relations.to_rows(own, count / table.size, exclude)
        for own, count, exclude in zip(flagged, counts, excludes, strict=True)
    ]
