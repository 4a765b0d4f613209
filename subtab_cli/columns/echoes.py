"""Numeric columns that are redundant with an earlier one, such as an hour beside a clock time."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.stats.association import rank_correlations
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.table import Sample

#: Above this rank correlation, a second column shows a reader nothing new. Chosen by experiment.
_REDUNDANT = 0.95
#: This many rows of the sample estimate such a high correlation closely enough.
_ROWS = 2000
#: With fewer rows, a high correlation may be chance.
_FEWEST_ROWS = 30
#: Of the rows that have either column, this share must have both, or the gaps are information.
_LEAST_OVERLAP = 0.9


def echoes(sample: Sample, among: Sequence[int]) -> list[int]:
    """The columns `among` these whose ranks correlate closely with an earlier one that is kept."""
    cells = sample.cells
    ranged = [at for at in among if cells[at].ordered and len(cells[at].values) > FEW_VALUES]
    if len(ranged) < 2 or len(sample.rows) < _FEWEST_ROWS:
        return []
    step = -(-len(sample.rows) // _ROWS)
    ranks = centred_ranks([cells[at] for at in ranged], np.arange(0, len(sample.rows), step))
    alike = np.abs(overlapping_correlations(ranks)) > _REDUNDANT
    original = np.zeros(len(ranged), bool)
    for at in range(len(ranged)):
        original[at] = not (alike[at] & original).any()
    return [at for at, own in zip(ranged, original, strict=True) if not own]


def centred_ranks(cells: Sequence[EncodedColumn], rows: Ints) -> Floats:
    """For each ordered column, the ranks of some rows less the mean rank, with NaN for no value."""
    ranks = np.empty((len(cells), len(rows)))
    for line, own in zip(ranks, cells, strict=True):
        centred = own.counts.cumsum() - own.counts / 2 - own.counts.sum() / 2
        # The codes of invalid and missing cells, -2 and -1, select the two NaNs.
        line[:] = np.append(centred, [np.nan, np.nan])[own.codes[rows]]
    return ranks


def overlapping_correlations(ranks: Floats) -> Floats:
    """The rank correlation of each two columns, or 0 if too few of their rows have both."""
    correlations, shared = rank_correlations(ranks)
    either = shared.diagonal() + shared.diagonal()[:, None] - shared
    return correlations * (shared >= np.maximum(_LEAST_OVERLAP * either, _FEWEST_ROWS))
