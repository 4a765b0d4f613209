"""Bins for the rare values that the sample missed, in columns that seemed to have few."""

from collections.abc import Mapping

import numpy as np

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import Bins, Cutter, fit_values
from subtab_cli.table.sampling.encoded import FEW_VALUES
from subtab_cli.table.scans.samples import sample_with
from subtab_cli.table.sql import any_of
from subtab_cli.table.table import Table


def with_rare_values(
    table: Table, bins: Bins, cutters: Mapping[str, Cutter], count: int, support: float = 1.0
) -> Bins:
    """The bins of all columns, after one scan for values that have none.

    Only the columns in `cutters` may change. One that turns out to have many values gets `count`
    ranges from its cutter, or keeps its commonest values and those that reach `support`.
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
            found[at] = fit_values(cells, counts, count, support * sample.total, cut)
    return tuple(found)
