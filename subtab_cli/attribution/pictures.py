"""The target's level along a column."""

import numpy as np

from subtab_cli.attribution.results import DriverColumn, DriverGroup
from subtab_cli.binning import coarse
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.edges import on_steps, round_edges
from subtab_cli.segments.dimensions import Dimension
from subtab_cli.segments.explained import SampledTarget
from subtab_cli.table.scans.sums import SAFE_SCALE

#: The bars in a picture of a column of numbers.
_BARS = 8
#: A bin is drawn if it has so many rows, or this share of them. A smaller one is mostly noise.
_DRAWN_ROWS, _DRAWN_SHARE = 30, 0.02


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
