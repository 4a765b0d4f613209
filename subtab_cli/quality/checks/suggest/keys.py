"""Proposing keys of one or more columns, which the extra rows of a faulty join would repeat."""

from collections.abc import Iterator, Sequence

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.quality.checks.key_checks import Unique
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn
from subtab_cli.table.sampling.encoded import INVALID, MISSING
from subtab_cli.table.schema.column import Kind

#: These limits keep the file short and a run quick, since each key is a count of distinct values.
_MOST_KEYS, _MOST_COLUMNS, _SEARCHED_COLUMNS = 3, 6, 30

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: A key's columns have a value in this share of the rows.
_LEAST_FILLED = 0.9
#: A key is complete if at most the first share of the rows repeat it, and useless past the second.
_FEW_REPEATS, _MANY_REPEATS = 0.001, 0.1


def propose_keys(subjects: Sequence[TrainingColumn], small: bool) -> Iterator[CandidateCheck]:
    """A key, and for each text in it another key without it, since a join may vary that text.

    Each key is costly in a large batch, so unless the batches are `small`, there is only one.
    """
    usable = [
        subject
        for subject in subjects
        if subject.filled >= _LEAST_FILLED and subject.cells.column.kind is not Kind.NESTED
    ]
    usable = sorted(usable, key=lambda each: -len(each.batches[-1].values))[:_SEARCHED_COLUMNS]
    keys = [first] if (first := _key(usable)) else []
    for text in (each for each in first if each.cells.column.kind is Kind.TEXT):
        if all(text in key for key in keys) and (key := _key([s for s in usable if s is not text])):
            keys.append(key)
    for key in keys[: _MOST_KEYS if small else 1]:
        names = tuple(subject.name for subject in subjects if subject in key)
        yield CandidateCheck(Unique(columns=names), Firmness.HABIT)


def _key(subjects: Sequence[TrainingColumn]) -> list[TrainingColumn]:
    """The columns that tell the last batch's rows apart, chosen greedily, or none if none do."""
    if not subjects:
        return []
    size = len(subjects[0].batches[-1].codes)
    chosen: list[TrainingColumn] = []
    groups: Ints = np.zeros(size, np.int64)
    repeats = size
    while len(chosen) < _MOST_COLUMNS and repeats > _FEW_REPEATS * size:
        splits = {each: _split(groups, each) for each in subjects if each not in chosen}
        # Of equally good columns, one that names or dates rows makes a better key than a measure.
        best = max(
            splits, key=lambda s: (splits[s].max(), s.moving, not s.cells.ordered), default=None
        )
        if best is None or size - 1 - splits[best].max() >= repeats:
            break
        groups, repeats = splits[best], size - 1 - int(splits[best].max())
        chosen.append(best)
    return chosen if repeats <= _MANY_REPEATS * size else []


def _split(groups: Ints, subject: TrainingColumn) -> Ints:
    """Group numbers from 0, after dividing the groups by a column's values."""
    cells = subject.batches[-1]
    codes = np.maximum(cells.codes, MISSING) - INVALID
    return np.unique(groups * (len(cells.values) - INVALID) + codes, return_inverse=True)[1]
