"""How usual the shown rows and cells are."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.binning.coded import Coded

#: A cell is rare if its bin holds less than this share of the rows.
RARE = 0.02
_VOTERS = 8192


def rare_bins(coded: Coded, column: int) -> Flags:
    """Which of a column's bins are rare. Where most rows are in `other`, none is special."""
    counts = coded.counts[column]
    named = np.array([bin_.kind != "other" for bin_ in coded.bins[column].bins])
    return (counts < RARE * coded.size) & (2 * counts[named].sum() >= coded.size)


def shares(
    coded: Coded, rows: Sequence[int], columns: Sequence[int], targets: Sequence[int] = ()
) -> Floats:
    """For each shown row, the share of all rows that are nearer to it than to the others.

    Differing from a shown cell costs more the less common its bin is. A row stands only for rows
    that have its rare cells and its targets' bins, so the shares may add up to less than 1. The
    rows of `coded` are shuffled, and the first of them vote.
    """
    if not rows:
        return np.zeros(0)
    voters = np.array([*range(min(coded.size, _VOTERS)), *(row for row in rows if row >= _VOTERS)])
    distance = np.zeros((len(rows), len(voters)), np.float32)
    for column in columns:
        own = coded.codes[column, list(rows)]
        cost = 1 - np.log(coded.counts[column][own] / coded.size, dtype=np.float32) / 2
        cost[rare_bins(coded, column)[own] | (column in targets)] = np.inf
        distance += np.where(own[:, None] != coded.codes[column, voters], cost[:, None], 0)
    nearest = np.isfinite(distance) & (distance <= distance.min(axis=0) + 1e-4)
    # A shown row from beyond the first votes too, with the weight of one row of the sample.
    weight = np.ones(len(voters))
    weight[_VOTERS:] = _VOTERS / coded.size
    return (nearest * (weight / np.maximum(nearest.sum(axis=0), 1))).sum(axis=1) / weight.sum()
