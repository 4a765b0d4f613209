"""SWAP: the one-shot summary with which every tour starts."""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.measures import distances
from subtab_cli.explore.tour.space import Space, narrowed

_ROUNDS = 2
_MOST_CANDIDATES = 1000


def swap(vectors: Floats, k: int) -> list[int]:
    """Choose k of the candidates, which come most uniform first.

    Each candidate after the first k takes the place where it most raises the smallest distance.

    >>> swap(np.array([[0.0], [1], [2], [9], [5]]), 3)
    [0, 3, 4]
    """
    chosen = list(range(min(k, len(vectors))))
    if len(chosen) < 2:
        return chosen
    smallest, exits = _exits(vectors[chosen])
    for candidate in range(k, len(vectors)):
        gaps = np.abs(vectors[chosen] - vectors[candidate]).sum(axis=1).tolist()
        gains = {at: min(rest, *gaps[:at], *gaps[at + 1 :]) for at, rest in exits.items()}
        place = max(gains, key=gains.__getitem__)
        if gains[place] > smallest + 1e-12:
            chosen[place] = candidate
            smallest, exits = _exits(vectors[chosen])
    return sorted(chosen)


def _exits(vectors: Floats) -> tuple[float, dict[int, float]]:
    """The smallest distance, and what it is without either of the closest two.

    No other place is worth trying: those two would stay as close as they are.
    """
    between = distances(vectors)
    pair = divmod(int(between.argmin()), len(between))
    without = {at: float(np.delete(np.delete(between, at, 0), at, 1).min()) for at in pair}
    return float(between.min()), without


@dataclass(frozen=True)
class _Candidate:
    segment: Description
    uniformity: float
    vector: Floats


def first_summary(space: Space, threshold: float | None = None) -> list[Description]:
    """SWAP among segments that fill their places, or among smaller ones if those are too few.

    `threshold` is the least uniformity; by default the more uniform half of the candidates pass.
    """
    if not space.items:
        return []
    chosen = _search(space, max(space.ample, min(2 * space.least, space.size / space.k)), threshold)
    return chosen if len(chosen) == space.k else _search(space, space.least, threshold)


def _search(space: Space, least: float, threshold: float | None) -> list[Description]:
    """Rather than mine every itemset, split SWAP's own favourites again and again."""
    pool: dict[bytes, _Candidate] = {}
    split: set[Description] = set()
    parents: list[Description] = [()]
    for _ in range(_ROUNDS + 1):
        for parent, histogram in zip(parents, space.histograms(parents), strict=True):
            _add_parts(pool, space, parent, space.splitters(histogram, least))
        split.update(parents)
        parents = [each for each in _choose(pool, 2 * space.k, None) if each not in split]
    return _choose(pool, space.k, threshold)


def _add_parts(pool: dict[bytes, _Candidate], space: Space, parent: Description, by: Ints) -> None:
    """Of several descriptions of the same rows the first, which is the shortest, stays."""
    found = space.measures.profiles(space.split(parent, by))
    parts = zip(by.tolist(), found.keys, found.uniformity.tolist(), found.vectors, strict=True)
    for item, key, uniformity, vector in parts:
        pool.setdefault(key, _Candidate(narrowed(parent, item), round(uniformity, 9), vector))


def _choose(pool: dict[bytes, _Candidate], k: int, threshold: float | None) -> list[Description]:
    ranked = sorted(pool.values(), key=lambda each: -each.uniformity)
    if threshold is None:
        passed = ranked[: max(len(ranked) // 2, 3 * k)]
    else:
        passed = [each for each in ranked if each.uniformity >= threshold]
    # The most uniform candidates are much alike, so a long list is thinned rather than cut.
    passed = passed[:k] + passed[k :: 1 + len(passed) // _MOST_CANDIDATES]
    return [passed[at].segment for at in swap(np.array([each.vector for each in passed]), k)]
