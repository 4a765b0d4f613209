"""A column's values on one side, the classes in which sides are compared, and their distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.segments.shift import shift_evidence
from subtab_cli.table.sampling.encoded import INVALID, MISSING, EncodedColumn
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.table.scans.value_counts import ValueCounts
from subtab_cli.table.schema.column import Column

#: The classes of values in which a column is compared. More weaken the test, and fewer blur it.
CLASSES = 12
#: The evidence, in nats, from which one value has changed its share by more than chance.
_OWN_CLASS = 8.0


@dataclass(frozen=True, eq=False)
class ValueDistribution:
    """The distinct valid `values`, as in `EncodedColumn`, with their counts among `rows` rows."""

    column: Column
    values: Array
    counts: Ints
    invalid: int
    rows: int
    sampled: bool = False

    @classmethod
    def of(
        cls, cells: EncodedColumn, rows: Flags | None = None, *, sampled: bool = False
    ) -> "ValueDistribution":
        codes = cells.codes if rows is None else cells.codes[rows]
        counts = np.bincount(codes[codes > MISSING], minlength=len(cells.values))
        held, invalid = counts > 0, int((codes == INVALID).sum())
        return cls(cells.column, cells.values[held], counts[held], invalid, len(codes), sampled)

    @classmethod
    def of_counts(cls, counted: ValueCounts, rows: int) -> "ValueDistribution":
        valid, ordered = ~counted.invalid, counted.column.kind.ordered
        cells = counted.numbers if ordered else np.array(counted.texts, object)
        values, at = np.unique(cells[valid], return_inverse=True)
        counts = np.bincount(at, counted.counts[valid], len(values)).astype(np.int64)
        return cls(counted.column, values, counts, int(counted.counts[~valid].sum()), rows)

    @property
    def ordered(self) -> bool:
        return self.values.dtype != object

    @cached_property
    def valid(self) -> int:
        return int(self.counts.sum())

    @property
    def missing(self) -> int:
        return self.rows - self.valid - self.invalid

    def quantiles(self, shares: list[float]) -> Floats | None:
        """Of the finite values, or None if there are none."""
        if not self.ordered or not (finite := np.isfinite(self.values)).any():
            return None
        return quantiles(self.values[finite], self.counts[finite], shares)

    def binned(self, bins: ColumnBins) -> Ints:
        """The rows in each bin."""
        codes = bins.code_values(self.values).astype(np.intp)
        counts = np.bincount(codes, self.counts, len(bins)).astype(np.int64)
        counts[-2:] = self.invalid, self.missing
        return counts


def side_by_side(before: ValueDistribution, after: ValueDistribution) -> tuple[Array, Ints]:
    """The values of either side, and a line of their counts for each side."""
    values, at = np.unique(np.r_[before.values, after.values], return_inverse=True)
    counts = np.zeros((2, len(values)), np.int64)
    counts[0, at[: len(before.values)]] = before.counts
    counts[1, at[len(before.values) :]] = after.counts
    return values, counts


def evidence_each(counts: Ints, rows: tuple[int, int]) -> Floats:
    """For each value with a count on both sides, the evidence that its share has changed."""
    return shift_evidence(np.stack([counts, np.array(rows)[:, None] - counts], axis=1))


def classes_of(before: ValueDistribution, after: ValueDistribution) -> ColumnBins:
    """Ranges of about equal rows, or the commonest categories, and the values that changed most."""
    column = after.column
    values, counts = side_by_side(before, after)
    total = counts.sum(axis=0)
    if len(values) <= CLASSES:
        return ColumnBins.of_values(column, values.tolist())
    evidence = evidence_each(counts, (before.rows, after.rows)) - np.log(len(values))
    moved = np.argsort(-evidence, kind="stable")[: CLASSES // 2]
    moved = moved[evidence[moved] > _OWN_CLASS]
    if not after.ordered:
        common = np.argsort(-total, kind="stable")[:CLASSES]
        return ColumnBins.of_values(column, values[np.union1d(common, moved)].tolist())
    # A very common value counts as one class, so that the other values still get several.
    weights = total.astype(float)
    for _ in range(CLASSES):
        weights = np.minimum(weights, weights.sum() / CLASSES)
    below = weights.cumsum()
    cuts = below.searchsorted(np.arange(1, CLASSES) * below[-1] / CLASSES, "right")
    # Where values moved into a tail, the cut that shows it best is seldom one of those.
    tails = evidence_each(counts.cumsum(axis=1), (before.valid, after.valid))
    if tails.max() > _OWN_CLASS:
        cuts = np.r_[cuts, tails.argmax() + 1]
    alone = np.r_[moved, np.flatnonzero(weights < total)]
    starts = np.intersect1d(np.r_[cuts, alone, alone + 1], np.arange(1, len(values)))
    edges = values[starts]
    return ColumnBins.of_ranges(column, edges[np.isfinite(edges)].tolist())


def distance(before: Ints, after: Ints) -> float:
    """The total variation distance between two sets of counts.

    >>> distance(np.array([3, 1]), np.array([1, 1]))
    0.25
    """
    return float(np.abs(before / max(before.sum(), 1) - after / max(after.sum(), 1)).sum() / 2)
