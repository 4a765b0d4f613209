"""Choosing each column's bins on the seeded sample."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.binning import BIN_COUNT
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.disc import balanced_cuts
from subtab_cli.binning.edges import round_edges
from subtab_cli.errors import UsageError
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Sample

Bins = tuple[ColumnBins, ...]
#: From ascending distinct values, their counts and a number of ranges to the edges between them.
Cutter = Callable[[Floats, Array, int, Kind], list[float]]

MOST_BINS = 1000


def fit_bins(
    sample: Sample,
    count: int = BIN_COUNT,
    support: float = 1.0,
    given: Mapping[str, ColumnBins] | None = None,
) -> Bins:
    """The default bins of every column whose bins are not `given` under its name.

    A category that reaches `support` keeps its own bin.
    """
    check_count(count)
    least = support * len(sample.rows)
    if not sample.whole:  # a value may reach the support in the table and fall short here
        least -= 4 * math.sqrt(least)
    return tuple(
        (given or {}).get(cells.column.name) or fit_column(cells, count, least)
        for cells in sample.cells
    )


def check_count(count: int) -> None:
    if not 2 <= count <= MOST_BINS:
        raise UsageError(f"--bin-count must be from 2 to {MOST_BINS}")


def disc_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """The edges with the least relaxation error."""
    return round_edges(values, counts, balanced_cuts(values, counts, parts), kind)


def fit_column(
    cells: EncodedColumn, count: int = BIN_COUNT, least: float = math.inf, cut: Cutter = disc_edges
) -> ColumnBins:
    return fit_values(cells, cells.counts, count, least, cut)


def fit_values(
    cells: EncodedColumn, counts: Ints, count: int, least: float, cut: Cutter
) -> ColumnBins:
    """The bins of a column in which the values of `cells` have these `counts`."""
    column, values = cells.column, cells.values
    if len(values) <= FEW_VALUES:
        return ColumnBins.of_values(column, values.tolist())
    if cells.ordered:
        finite = np.isfinite(values)
        return ColumnBins.of_ranges(column, cut(values[finite], counts[finite], count, column.kind))
    common = min(FEW_VALUES - 1, int((counts > 1).sum()))
    kept = np.argsort(-counts, kind="stable")[: max(common, int((counts >= least - 1e-9).sum()))]
    return ColumnBins.of_values(column, values[kept].tolist())


def finite_values(cells: EncodedColumn) -> tuple[Floats, Ints]:
    """An ordered column's values without the infinities, and their counts."""
    finite = np.isfinite(cells.values)
    return cells.values[finite], cells.counts[finite]
