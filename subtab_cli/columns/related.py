"""Columns that go together so closely that a rule between them tells a reader nothing new."""

from collections.abc import Iterator, Sequence

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.columns.echoes import centred_ranks, overlapping_correlations
from subtab_cli.stats.dependencies import FEWEST_PAIRS, agreement_by_key
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn

#: Two ordered columns are related from this rank correlation, where one explains over half of the
#: other's variance.
RELATED = 0.72
#: A category is related to a column if it explains this share of the column's variation. It is
#: higher, because a reader cannot guess which category goes with which value.
_EXPLAINED = 0.8
#: This many rows of the sample estimate such strong relations closely enough. Wide tables get
#: fewer, down to the first number, so that all pairs of columns take `_WORK` steps.
_FEWEST_ROWS, _MOST_ROWS, _WORK = 300, 2000, 40_000_000
#: A category needs this many rows for each value on average. A name would explain any column.
_ROWS_PER_VALUE = 10


def relations(cells: Sequence[EncodedColumn]) -> Floats:
    """For each two columns of a sample, how closely they go together, from 0 to 1.

    It is the rank correlation, or the correlation ratio where a category explains enough.
    """
    size = len(cells[0].codes)
    most = int(np.clip(_WORK // len(cells) ** 2, _FEWEST_ROWS, _MOST_ROWS))
    rows = np.random.default_rng(0).permutation(size)[:most]
    ordered = [at for at, own in enumerate(cells) if own.ordered]
    few = [at for at, own in enumerate(cells) if not own.ordered or len(own.values) <= FEW_VALUES]
    keys = [at for at in few if _ROWS_PER_VALUE * len(cells[at].values) <= cells[at].counts.sum()]
    ranks = centred_ranks([cells[at] for at in ordered], rows)
    correlations = np.abs(overlapping_correlations(ranks))
    found, explained = np.zeros((2, len(cells), len(cells)))
    found[np.ix_(ordered, ordered)] = correlations
    if keys:
        codes = np.stack([cells[at].codes[rows] for at in keys], axis=1)
        explained[np.ix_(keys, ordered)] = list(_variance_explained(codes.T, ranks))
        explained[np.ix_(keys, keys)] = np.maximum(explained[np.ix_(keys, keys)], _kappas(codes))
    found = np.maximum(found, np.sqrt(explained.clip(0) * (explained >= _EXPLAINED)))
    return np.maximum(found, found.T)


def _variance_explained(keys: Ints, ranks: Floats) -> Iterator[Floats]:
    """For each key, the adjusted R² of predicting each line of ranks by the key's means."""
    values = np.nan_to_num(ranks)
    moments = np.ascontiguousarray(np.vstack([np.isfinite(ranks), values, values**2]).T)
    for key in keys:
        one_hot = np.unique(key[key >= 0])[:, None] == key
        counts, sums, squares = np.split(one_hot.astype(float) @ moments, 3, axis=1)
        size, squares = counts.sum(axis=0), squares.sum(axis=0)
        free = size - (counts > 0).sum(axis=0)
        within = (squares - (sums**2 / counts.clip(1)).sum(axis=0)) / free.clip(1)
        total = (squares - sums.sum(axis=0) ** 2 / size.clip(1)) / (size - 1).clip(1)
        # Within the key's rows the column may be constant, and then there is nothing to explain.
        enough = (free >= FEWEST_PAIRS) & (total > 1e-6 * squares / size.clip(1))
        yield np.where(enough, 1 - within / total.clip(1e-12), 0)


def _kappas(codes: Ints) -> list[Floats]:
    """For each column of codes, how well it determines each other one, as Cohen's kappa."""
    return [
        (agreement - chance) / (1 - chance).clip(1e-12) * (pairs * (1 - chance) >= FEWEST_PAIRS)
        for agreement, chance, pairs, _ in agreement_by_key(codes, codes.T)
    ]
