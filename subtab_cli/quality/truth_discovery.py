"""Tables in which several sources report on the same things, and some are less reliable."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.sampling.encoded import EncodedColumn

#: A source reports on a thing once, in this share of the rows at least.
_ONCE = 0.9
#: The share of the variance in dissent that the source must explain.
_EXPLAINED = 0.25


def has_source(
    key: EncodedColumn, values: Sequence[EncodedColumn], others: Sequence[EncodedColumn]
) -> bool:
    """Whether one of `others` names who reported each row, and tells which rows dissent.

    Without that, rows with one `key` and different `values` are different facts.
    """
    keyed = key.codes >= 0
    things = key.codes[keyed].astype(np.int64)
    dissent = np.mean([_dissents(things, own.codes[keyed]) for own in values], axis=0)
    return any(
        _explains(things, own.codes[keyed], dissent)
        for own in others
        if not own.column.kind.temporal and 3 <= len(own.values) <= len(things) / 5
    )


def _pairs(things: Ints, codes: Ints) -> Ints:
    return things << 32 | (codes.astype(np.int64) - codes.min())


def _dissents(things: Ints, codes: Ints) -> Array:
    """For each row, whether another value is commoner for its thing."""
    _, at, counts = np.unique(_pairs(things, codes), return_inverse=True, return_counts=True)
    most = np.zeros(things.max() + 1, dtype=int)
    np.maximum.at(most, things, counts[at])
    return counts[at] < most[things]


def _explains(things: Ints, codes: Ints, dissent: Floats) -> bool:
    if len(np.unique(_pairs(things, codes))) < _ONCE * len(things):
        return False
    _, source, rows = np.unique(codes, return_inverse=True, return_counts=True)
    within = ((dissent - (np.bincount(source, dissent) / rows)[source]) ** 2).sum()
    return bool(within / (len(things) - len(rows)) < (1 - _EXPLAINED) * dissent.var())
