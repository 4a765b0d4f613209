"""Choosing each column's bins on the seeded sample."""

import math
from collections.abc import Mapping

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.strategies import Cutter, disc_edges
from subtab_cli.options.declare import declared
from subtab_cli.options.shared import BIN_COUNT, BinCount
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.scans.samples import sample_with
from subtab_cli.table.sql import any_of
from subtab_cli.table.table import Sample, Table

#: The bins of each column of a table.
Bins = tuple[ColumnBins, ...]

#: A value may reach the support in the table but not in the sample, so the count that it needs
#: there is lowered by this many standard deviations.
_SAMPLING_MARGIN = 4
#: Allows for rounding when a share of the rows is turned into a count.
_ROUNDING = 1e-9


def fit_bins(
    sample: Sample,
    count: int = BIN_COUNT,
    support: float = 1.0,
    given: Mapping[str, ColumnBins] | None = None,
) -> Bins:
    """The default bins of every column whose bins are not `given` under its name.

    A category that holds the share `support` of the rows always gets its own bin.
    """
    declared(BinCount)["bin_count"].check(count)
    least = support * len(sample.rows)
    if not sample.whole:
        least -= _SAMPLING_MARGIN * math.sqrt(least)
    return tuple(
        (given or {}).get(cells.column.name) or fit_column(cells, count, least)
        for cells in sample.cells
    )


def fit_column(
    cells: EncodedColumn, count: int = BIN_COUNT, least: float = math.inf, cut: Cutter = disc_edges
) -> ColumnBins:
    """A bin for each of a few values, or `count` ranges, or bins for the commonest categories.

    A category with `least` rows or more always gets its own bin.
    """
    return _fit(cells, cells.counts, count, least, cut)


def _fit(cells: EncodedColumn, counts: Ints, count: int, least: float, cut: Cutter) -> ColumnBins:
    """`fit_column`, with these `counts` in place of the sample's."""
    column, values = cells.column, cells.values
    if len(values) <= FEW_VALUES:
        return ColumnBins.of_values(column, values.tolist())
    if cells.ordered:
        finite = np.isfinite(values)
        return ColumnBins.of_ranges(column, cut(values[finite], counts[finite], count, column.kind))
    common = min(FEW_VALUES - 1, int((counts > 1).sum()))
    kept = np.argsort(-counts, kind="stable")[
        : max(common, int((counts >= least - _ROUNDING).sum()))
    ]
    return ColumnBins.of_values(column, values[kept].tolist())


def finite_values(cells: EncodedColumn) -> tuple[Floats, Ints]:
    """An ordered column's values without the infinities, and their counts."""
    finite = np.isfinite(cells.values)
    return cells.values[finite], cells.counts[finite]


def with_rare_values(
    table: Table, bins: Bins, cutters: Mapping[str, Cutter], count: int, support: float = 1.0
) -> Bins:
    """Add bins for the values that the sample missed, in columns where it showed only a few.

    This takes one scan, and only the columns in `cutters` may change. One that turns out to have
    many values gets `count` ranges from its cutter, or bins for its commonest values and for
    those that reach `support`.
    """
    sample = table.sample
    few = [
        at
        for at, cells in enumerate(sample.cells)
        if cells.column.name in cutters and len(cells.values) <= FEW_VALUES
    ]
    if sample.whole or not few:
        return bins
    unlisted = any_of(bins[at].holds(bins[at].other) for at in few)
    larger = sample_with(table, few, unlisted)
    found: list[ColumnBins] = list(bins)
    for at, cells in zip(few, larger.cells, strict=True):
        rare = bins[at].code_values(cells.values) == bins[at].other
        if rare.any():
            # Every row of a rare value was read, but only a share of the other rows.
            scaled = cells.counts * sample.total // len(sample.rows)
            counts, cut = np.where(rare, cells.counts, scaled), cutters[cells.column.name]
            found[at] = _fit(cells, counts, count, support * sample.total, cut)
    return tuple(found)
