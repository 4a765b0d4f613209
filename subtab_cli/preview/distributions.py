"""How a column's values are spread in a subset, beside how they are in the whole table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import finite_values, fit_column
from subtab_cli.preview.shapes import ColumnShape
from subtab_cli.table.predicates import Predicate
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.statistics import quantiles


@dataclass(frozen=True)
class BinShare:
    """A bin's `share` of the subset's rows, and its share `overall`."""

    code: int
    label: str
    kind: str
    predicate: Predicate
    share: float
    overall: float


@dataclass(frozen=True, eq=False)
class Overall:
    """A column in the whole table's sample. All subsets share it."""

    cells: EncodedColumn

    @cached_property
    def bins(self) -> ColumnBins:
        return fit_column(self.cells)

    @cached_property
    def median(self) -> float | None:
        if not self.cells.ordered:
            return None
        values, counts = finite_values(self.cells)
        return float(quantiles(values, counts, [0.5])[0]) if len(values) else None


@dataclass(frozen=True, eq=False)
class ColumnDistribution:
    """A column in the samples of a subset, `here`, and of the `whole` table.

    Its properties take no scan. They are lazy, since a wide table shows few of its columns.
    """

    shape: ColumnShape
    here: EncodedColumn
    whole: Overall

    @property
    def name(self) -> str:
        return self.shape.column.name

    @cached_property
    def bins(self) -> ColumnBins:
        """The whole table's bins, which stay the same while drilling, unless they tell nothing.

        That is so once the subset lies within a single range, or mostly among the other values.
        """
        if not self._is_comparable:
            return fit_column(self.here)
        bins = self.whole.bins
        rows = np.bincount(bins.code_values(self.here.values), self.here.counts, len(bins))
        blurred = np.count_nonzero(rows) == 1 if bins.ranged else 2 * rows[bins.other] > rows.sum()
        return fit_column(self.here) if blurred else bins

    @cached_property
    def shares(self) -> tuple[BinShare, ...]:
        """The bins that hold any rows, in their order. Categories come commonest first."""
        bins, here = self.bins, _shares(self.bins, self.here)
        overall = _shares(bins, self.whole.cells) if self._is_comparable else [0.0] * len(bins)
        found = [
            BinShare(at, own.label, own.kind, bins.predicate(at), here[at], overall[at])
            for at, own in enumerate(bins.bins)
            if here[at] or overall[at]
        ]
        if not self.here.ordered:
            found.sort(key=lambda each: (each.kind != "values", -each.overall))
        return tuple(found)

    @cached_property
    def histograms(self) -> tuple[list[float], list[float]] | None:
        """The shares of the whole table's ranges, if it has ranges: here, and overall."""
        if not (self._is_comparable and (bins := self.whole.bins).ranged):
            return None
        ranges = slice(bins.other + 1)
        return _shares(bins, self.here)[ranges], _shares(bins, self.whole.cells)[ranges]

    @property
    def _is_comparable(self) -> bool:
        """A text column may mean numbers in a subset and words in the whole, or the reverse."""
        here, whole = self.here.column.kind, self.whole.cells.column.kind
        return (here.ordered, here.temporal) == (whole.ordered, whole.temporal)


def _shares(bins: ColumnBins, cells: EncodedColumn) -> list[float]:
    counts = np.bincount(bins.code(cells), minlength=len(bins))
    return (counts / max(len(cells.codes), 1)).tolist()
