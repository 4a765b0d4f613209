"""Distortion: how wrong a reader is who takes a few rows at face value.

It is the total variation distance between the rows' values and the table's, averaged over the
shown columns. Values are compared by stratum: the fifths of a column of many numbers or dates, and
otherwise its commonest values. Unlike the default bins, fifths all hold equally many rows.
"""

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn

_QUANTILES = 5
#: A column has at most this many strata: its values, and `other`, `invalid` and `missing`.
MOST_STRATA = FEW_VALUES + 3


def strata(cells: EncodedColumn) -> ColumnBins:
    values, counts = cells.values, cells.counts
    if cells.ordered and len(values) > FEW_VALUES:
        fifths = np.minimum(mid_ranks(cells) * _QUANTILES, _QUANTILES - 1).astype(int)
        edges = values[1:][np.diff(fifths) > 0]
        return ColumnBins.of_ranges(cells.column, edges[np.isfinite(edges)].tolist())
    common = np.argsort(-counts, kind="stable")[: FEW_VALUES - (len(values) > FEW_VALUES)]
    return ColumnBins.of_values(cells.column, values[common[counts[common] > 1]].tolist())


def mid_ranks(cells: EncodedColumn) -> Floats:
    """The percentile rank of each distinct value, from 0 to 1. Tied rows share their mean rank."""
    counts = cells.counts
    return (counts.cumsum() - (counts - 1) / 2) / max(int(counts.sum()), 1)


def distortion(shown: Ints, totals: list[Ints]) -> float:
    """`shown` has the rows' strata, a line for each column, and `totals` the table's counts.

    >>> distortion(np.array([[0, 0, 0, 1]]), [np.array([50, 50])])
    0.25
    """
    if not shown.size:
        return 0.0
    gaps = (
        np.bincount(codes, minlength=len(total)) / len(codes) - total / total.sum()
        for codes, total in zip(shown, totals, strict=True)
    )
    return float(np.mean([np.abs(gap).sum() / 2 for gap in gaps]))
