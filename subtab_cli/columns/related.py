"""Columns that go together so closely that a rule between them tells a reader nothing new."""

from collections.abc import Iterator, Sequence

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.columns.echoes import centred_ranks, overlapping_correlations
from subtab_cli.stats.dependencies import FEWEST_PAIRS, agreement_by_key
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn

#: Two ordered columns are related from this rank correlation, where one explains over half of the
#: other's variance.
RELATED = 0.72
#: A category is related to a column if it explains this share of the column's variation. It is
#: higher, because a reader cannot guess which category goes with which value.
_EXPLAINED = 0.8
#: A column of two values cannot reach that correlation if it is lopsided, even where a threshold on
#: the other column defines it. They are related too if their correlation is this share of the
#: highest that their values allow, and at least `_LEAST_CORRELATION`, which rare values miss.
_OF_HIGHEST, _LEAST_CORRELATION = 0.97, 0.4
#: This many rows of the sample estimate such strong relations closely enough. Wide tables get
#: fewer, down to the first number, so that all pairs of columns take `_WORK` steps.
_FEWEST_ROWS, _MOST_ROWS, _WORK = 300, 2000, 40_000_000
#: A column is compared only if it differs from its median in this many of those rows. Two columns
#: that are constant there would seem to agree perfectly.
_FEWEST_DIFFERING = 5
#: Two flags exclude each other only if chance would have set both in this many rows.
_EXPECTED_TOGETHER = 8
#: A category needs this many rows for each value on average. A name would explain any column.
_ROWS_PER_VALUE = 10


def relations(cells: Sequence[EncodedColumn]) -> Floats:
    """For each two columns of a sample, how closely they go together, from 0 to 1.

    It is the rank correlation, or the correlation ratio where a category explains enough. It is 1
    where a threshold on one column gives the other, and among the flags of a one-hot encoding.
    """
    size = len(cells[0].codes)
    most = int(np.clip(_WORK // len(cells) ** 2, _FEWEST_ROWS, _MOST_ROWS))
    rows = np.random.default_rng(0).permutation(size)[:most]
    ordered = [at for at, own in enumerate(cells) if own.ordered]
    ranked = ordered + [at for at, c in enumerate(cells) if not c.ordered and len(c.values) == 2]
    few = [at for at, own in enumerate(cells) if not own.ordered or len(own.values) <= FEW_VALUES]
    keys = [at for at in few if _ROWS_PER_VALUE * len(cells[at].values) <= cells[at].counts.sum()]
    ranks = centred_ranks([cells[at] for at in ranked], rows)
    for own in ranks:
        known = own[np.isfinite(own)]
        if len(known) and np.count_nonzero(known != np.median(known)) < _FEWEST_DIFFERING:
            own[:] = np.nan
    found, explained = np.zeros((2, len(cells), len(cells)))
    found[np.ix_(ranked, ranked)] = _closeness(ranks)
    if keys:
        codes = np.stack([cells[at].codes[rows] for at in keys], axis=1)
        explained[np.ix_(keys, ordered)] = list(_variance_explained(codes.T, ranks[: len(ordered)]))
        explained[np.ix_(keys, keys)] = np.maximum(explained[np.ix_(keys, keys)], _kappas(codes))
    found = np.maximum(found, np.sqrt(explained.clip(0) * (explained >= _EXPLAINED)))
    found = np.maximum(found, _one_hot_pairs(cells))
    return np.maximum(found, found.T)


def _one_hot_pairs(cells: Sequence[EncodedColumn]) -> Floats:
    """1 for two flags in a run of adjacent ones of which no row has two set, unless by chance."""
    found, run = np.zeros((len(cells), len(cells))), dict[int, Flags]()
    for at, own in enumerate(cells):
        if len(own.values) != 2:
            run = {}
            continue
        is_set = own.codes == 1
        if any((is_set & other).any() for other in run.values()):
            run = {}
        for earlier, other in run.items():
            found[earlier, at] = is_set.sum() * other.mean() >= _EXPECTED_TOGETHER
        run[at] = is_set
    return found


def _closeness(ranks: Floats) -> Floats:
    """The size of each two columns' rank correlation, or 1 if it is as high as their ties allow."""
    correlations = overlapping_correlations(ranks)
    rising = np.sort(np.nan_to_num(ranks), axis=1)
    rising /= np.linalg.norm(rising, axis=1, keepdims=True).clip(1e-12)
    # Two columns correlate most if both are sorted, and least if one is then reversed.
    bounds = np.where(correlations > 0, rising @ rising.T, rising @ rising[:, ::-1].T)
    is_flag = (np.diff(rising, axis=1) > 0).sum(axis=1) == 1
    is_whole = np.isnan(ranks).sum(axis=1) == 0
    applies = (is_flag | is_flag[:, None]) & is_whole & is_whole[:, None]
    least = np.maximum(_OF_HIGHEST * np.abs(bounds), _LEAST_CORRELATION)
    return np.where(applies & (np.abs(correlations) >= least), 1, np.abs(correlations))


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
