"""How much of the table each shown row stands for."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.binning.coded import Coded

_ROWS = 8192


def shares(coded: Coded, rows: Sequence[int], columns: Sequence[int]) -> Floats:
    """For each shown row, the share of all rows that are nearer to it than to the others.

    Differing from a shown cell costs more the rarer its bin is, so an odd row stands only for
    rows that are odd in the same way. The rows of `coded` are shuffled, and the first will do.
    """
    if not rows:
        return np.zeros(0)
    voters = [*range(min(coded.size, _ROWS)), *(row for row in rows if row >= _ROWS)]
    distance = np.zeros((len(rows), len(voters)), np.float32)
    for column in columns:
        own, counts = coded.codes[column, list(rows)], coded.counts[column]
        cost = 1 - np.log(counts[own] / coded.size, dtype=np.float32) / 2
        distance += cost[:, None] * (own[:, None] != coded.codes[column, voters])
    nearest = distance <= distance.min(axis=0) + 1e-4
    # A shown row from beyond the first votes for itself alone, with the weight of one row.
    weight = np.ones(len(voters))
    weight[_ROWS:] = _ROWS / coded.size
    return (nearest * (weight / nearest.sum(axis=0))).sum(axis=1) / weight.sum()
