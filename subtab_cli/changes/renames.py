"""Guessing which removed column is which added one, from their values, names and places."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

import numpy as np

from subtab_cli.changes.distributions import ValueDistribution, classes_of, distance
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.table import Table
from subtab_cli.words import fold

#: How alike the values of a renamed column must be, from 0 to 1: with no other sign, and with a
#: similar name. Two batches of one column are seldom further apart.
_ALIKE, _ALIKE_IF_NAMED = 0.85, 0.5
#: difflib's usual cutoff for a close match.
_SIMILAR_NAME = 0.6


def plain_name(name: str) -> str:
    """
    >>> plain_name("Total Charges"), plain_name("total_charges")
    ('totalcharges', 'totalcharges')
    """
    return re.sub(r"[\s_.-]+", "", fold(name))


def likely_renames(old: Table, new: Table, matched: Mapping[int, int]) -> dict[int, int]:
    """The new position of each old column that is not `matched`, but seems to have been renamed."""
    gone = [at for at in range(len(old.columns)) if at not in matched]
    come = sorted(set(range(len(new.columns))) - set(matched.values()))
    scored = []
    for i, j in ((i, j) for i in gone for j in come):
        was, now = old.sample.cells[i], new.sample.cells[j]
        if was.ordered != now.ordered or was.column.kind.temporal != now.column.kind.temporal:
            continue
        alike = _likeness(was, now)
        names = SequenceMatcher(None, plain_name(was.column.name), plain_name(now.column.name))
        named, in_place = names.ratio() >= _SIMILAR_NAME, i == j or matched.get(i - 1) == j - 1
        # Unrelated flags and constants often have the same values, so they need another sign.
        telling = (
            in_place or len(was.values) > FEW_VALUES or (not was.ordered and len(was.values) > 2)
        )
        if alike >= _ALIKE_IF_NAMED if named else alike >= _ALIKE and telling:
            scored.append((-alike - names.ratio() / 2, not in_place, i, j))
    renames: dict[int, int] = {}
    for *_, i, j in sorted(scored):
        if i not in renames and j not in renames.values():
            renames[i] = j
    return renames


def _likeness(was: EncodedColumn, now: EncodedColumn) -> float:
    before, after = ValueDistribution.of(was), ValueDistribution.of(now)
    bins = classes_of(before, after)
    alike = 1 - distance(before.binned(bins), after.binned(bins))
    if was.ordered or not len(was.values):
        return alike
    # Most varied texts are in the class `other`, so the sides must also share them.
    known = set(now.values.tolist())
    shared = np.average([value in known for value in was.values.tolist()], weights=was.counts)
    return min(alike, float(shared))
