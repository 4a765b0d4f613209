"""Clusters of a column's values by Levenshtein distance, as in figure 4 of the Profiler paper."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Array, Ints
from subtab_cli.errors import LimitError
from subtab_cli.quality.group_by import groups_of
from subtab_cli.results import Result
from subtab_cli.spelling import option
from subtab_cli.table.scans.counts import count_distinct, count_groups
from subtab_cli.table.table import Table

#: Two values are similar if so many edits, and this share of the longer one, make them equal. These
#: are the least that join "The Grudge" and "The Pledge", as the paper's figure does.
_MOST_EDITS, _EDITED_SHARE = 3, 0.3
#: All pairs are compared, so the time grows with the square of the number of values.
_MOST_VALUES = 100_000
#: The distances that are held in memory at once.
_BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class SimilarValue:
    """A value in `rows` rows, which is so many `edits` from the first of its cluster."""

    value: str
    rows: int
    edits: int


@dataclass(frozen=True)
class ValueCluster:
    """A value and others that are similar to it. `group` is their label of `by`, if any."""

    group: str | None
    values: tuple[SimilarValue, ...]


@dataclass(frozen=True)
class SimilarValues(Result, view="similar.SimilarValuesView"):
    """The `clusters` of a column, those with the closest pair first."""

    column: str
    by: str | None
    clusters: tuple[ValueCluster, ...]


def similar_values(table: Table, name: str, by: str | None) -> SimilarValues:
    column = table.column(name)
    bins = groups_of(table, by)[0] if by is not None else None
    present = table.filter(f"NOT {column.missing}")
    keys = [bins.sql if bins else "0", column.text]
    if (count := count_distinct(present, keys)) > _MOST_VALUES:
        raise LimitError(
            f'"{column.name}" has {count:,} values to compare, and the limit is {_MOST_VALUES:,}; '
            f"keep fewer with {option('where')}"
        )
    groups: dict[int, dict[str, int]] = defaultdict(dict)
    for (code, text), rows in count_groups(present, keys).items():
        groups[code][text] = rows
    clusters = [
        ValueCluster(bins.labels[code] if bins else None, values)
        for code, counts in groups.items()
        for values in _clusters(counts)
    ]
    clusters.sort(key=lambda each: min(own.edits / len(own.value) for own in each.values[1:]))
    return SimilarValues(column.name, by, tuple(clusters))


def _clusters(counts: Mapping[str, int]) -> Iterator[tuple[SimilarValue, ...]]:
    """Leader clustering: each value, the commonest first, takes the similar ones that are free.

    Unlike single linkage, this never joins unlike values through a chain of others.
    """
    texts = sorted(counts, key=lambda text: -counts[text])
    free = np.ones(len(texts), bool)
    for at, (others, edits) in enumerate(_later_neighbours(texts)):
        if free[at] and (taken := free[others]).any():
            free[others] = False
            members = [(at, 0), *zip(others[taken].tolist(), edits[taken].tolist(), strict=True)]
            yield tuple(SimilarValue(texts[own], counts[texts[own]], n) for own, n in members)


def _later_neighbours(texts: Sequence[str]) -> Iterator[tuple[Ints, Array]]:
    """For each text, the positions of the similar ones after it, and their distances."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    folded = [text.casefold() for text in texts]
    reach = np.minimum([int(_EDITED_SHARE * len(text)) for text in folded], _MOST_EDITS)
    step = max(_BLOCK_CELLS // len(texts), 1)
    starts = range(0, len(texts), step)
    for start in notes.track(starts, "Comparing values", len(starts)):
        block = cdist(
            folded[start : start + step],
            folded[start:],
            scorer=Levenshtein.distance,
            score_cutoff=_MOST_EDITS,
            dtype=np.uint8,
        )
        for at, edits in enumerate(block, start):
            near = np.flatnonzero(edits <= _MOST_EDITS)
            near = near[near + start > at]
            near = near[edits[near] <= np.maximum(reach[at], reach[near + start])]
            yield near + start, edits[near]
