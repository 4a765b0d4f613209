"""Columns of numbers that only repeat an earlier one, such as an hour beside a clock time."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.table.sampling.encoded import FEW_VALUES
from subtab_cli.table.table import Sample

#: The rank correlation from which one column tells a reader all that the other does.
_ECHO = 0.95
_ROWS = 2000
_FEWEST_ROWS = 30


def echoes(sample: Sample, among: Sequence[int]) -> list[int]:
    """Those of the columns that rise or fall almost exactly with one before them that is none."""
    cells = sample.cells
    ranged = [at for at in among if cells[at].ordered and len(cells[at].values) > FEW_VALUES]
    if len(ranged) < 2 or len(sample.rows) < _FEWEST_ROWS:
        return []
    step = -(-len(sample.rows) // _ROWS)
    ranks = np.empty((len(ranged), len(sample.rows[::step])))
    for line, at in zip(ranks, ranged, strict=True):
        counts = cells[at].counts
        centred = counts.cumsum() - counts / 2 - counts.sum() / 2
        line[:] = np.append(centred, [np.nan, np.nan])[cells[at].codes[::step]]
    present = np.isfinite(ranks).astype(float)
    ranks = np.nan_to_num(ranks)
    # Two columns are compared in the rows that have both, which must be nearly all of either's.
    spread, shared = ranks**2 @ present.T, present @ present.T
    alike = np.abs(ranks @ ranks.T) > _ECHO * np.sqrt(spread * spread.T)
    either = shared.diagonal() + shared.diagonal()[:, None] - shared
    alike &= shared >= np.maximum(0.9 * either, _FEWEST_ROWS)
    original = np.zeros(len(ranged), bool)
    for at in range(len(ranged)):
        original[at] = not (alike[at] & original).any()
    return [at for at, own in zip(ranged, original, strict=True) if not own]
