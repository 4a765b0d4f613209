"""Numeric columns that are redundant with an earlier one, such as an hour beside a clock time."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.stats.association import rank_correlations
from subtab_cli.table.sampling.encoded import FEW_VALUES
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
    ranks = np.empty((len(ranged), len(sample.rows[::step])))
    for line, at in zip(ranks, ranged, strict=True):
        counts = cells[at].counts
        centred = counts.cumsum() - counts / 2 - counts.sum() / 2
        # The codes of invalid and missing cells, -2 and -1, select the two NaNs.
        line[:] = np.append(centred, [np.nan, np.nan])[cells[at].codes[::step]]
    correlations, shared = rank_correlations(ranks)
    alike = np.abs(correlations) > _REDUNDANT
    either = shared.diagonal() + shared.diagonal()[:, None] - shared
    alike &= shared >= np.maximum(_LEAST_OVERLAP * either, _FEWEST_ROWS)
    original = np.zeros(len(ranged), bool)
    for at in range(len(ranged)):
        original[at] = not (alike[at] & original).any()
    return [at for at, own in zip(ranged, original, strict=True) if not own]
