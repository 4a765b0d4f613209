"""Families of columns that say nearly the same, such as a departure's time and its hour."""

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.catalog import Catalog

#: Two columns are kin if, on average, each item of one correlates so well with one of the other.
KIN = 0.65
_MOST_ITEMS = 1200
#: How many words of bits are compared in all, and of one item at most.
_WORDS, _MOST_WORDS = 10_000_000, 512


def families(catalog: Catalog) -> Ints:
    """For each item, a number that the items of kindred columns share. Targets have no kin."""
    items = catalog.items
    family = np.arange(items.column.max(initial=0) + 1)
    others = np.flatnonzero(~catalog.is_target)[-_MOST_ITEMS:]
    others = others[items.column[others].argsort(kind="stable")]
    if len(others) > 1:
        columns, starts = np.unique(items.column[others], return_index=True)
        weights = items.count[others, None]
        best = np.maximum.reduceat(_correlations(catalog, others), starts, axis=1)
        mean = np.add.reduceat(best * weights, starts) / np.add.reduceat(weights, starts)
        kin = (np.minimum(mean, mean.T) >= KIN) | np.eye(len(columns), dtype=bool)
        # Families form around their best-connected columns; chains of kin would join too much.
        while kin.any():
            members = kin[kin.sum(axis=1).argmax()].copy()
            family[columns[members]] = columns[members][0]
            kin[members], kin[:, members] = False, False
    return family[items.column]


def _correlations(catalog: Catalog, chosen: Ints) -> Floats:
    """The correlation of each two items, over evenly spread stretches of the rows."""
    items = catalog.items
    stride = -(-items.words // min(_MOST_WORDS, max(32, 2 * _WORDS // len(chosen) ** 2)))
    rows = (np.arange(0, items.size, 64 * stride)[:, None] + np.arange(64)).ravel()
    rows = rows[rows < items.size]
    both = bitsets.pair_supports(items.in_rows(rows)[chosen]) / len(rows)
    share = both.diagonal()
    spread = np.sqrt(share * (1 - share))
    return (both - np.outer(share, share)) / np.maximum(np.outer(spread, spread), 1e-12)
