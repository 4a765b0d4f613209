"""SWAP, the greedy algorithm that picks the paper's first step: k uniform and diverse segments."""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.measures import distances
from subtab_cli.explore.tour.space import SegmentSpace

#: How often the best candidates are split again, so that candidates have up to three conditions.
_ROUNDS = 2
#: About the most candidates that one run of SWAP tries, which bounds its time.
_MOST_CANDIDATES = 1000
#: The default threshold lets at least this many times k candidates pass, so that SWAP has a choice.
_CANDIDATES_PER_PLACE = 3


def swap(vectors: Floats, k: int) -> list[int]:
    """The positions of k diverse vectors. The candidates must be sorted most uniform first.

    It starts with the first k. Each later one replaces a chosen one if that raises the smallest
    pairwise distance.

    >>> swap(np.array([[0.0], [1], [2], [9], [5]]), 3)
    [0, 3, 4]
    """
    chosen = list(range(min(k, len(vectors))))
    if len(chosen) < 2:
        return chosen
    smallest, without = _closest_pair(vectors[chosen])
    for candidate in range(k, len(vectors)):
        gaps = np.abs(vectors[chosen] - vectors[candidate]).sum(axis=1).tolist()
        gains = {at: min(rest, *gaps[:at], *gaps[at + 1 :]) for at, rest in without.items()}
        place = max(gains, key=gains.__getitem__)
        if gains[place] > smallest + 1e-12:
            chosen[place] = candidate
            smallest, without = _closest_pair(vectors[chosen])
    return sorted(chosen)


def _closest_pair(vectors: Floats) -> tuple[float, dict[int, float]]:
    """The smallest distance, and for each of the two closest vectors, the smallest without it.

    Only replacing one of those two can raise the smallest distance.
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


def first_summary(space: SegmentSpace, threshold: float | None = None) -> list[Description]:
    """Run SWAP on large segments, or on all allowed ones if that gives fewer than k.

    `threshold` is the least uniformity. By default, the more uniform half of the candidates pass.
    """
    if not space.items:
        return []
    large = max(space.full_size, min(2 * space.least, space.size / space.k))
    chosen = _search(space, large, threshold)
    return chosen if len(chosen) == space.k else _search(space, space.least, threshold)


def _search(space: SegmentSpace, least: float, threshold: float | None) -> list[Description]:
    """A beam search for candidates, which avoids mining all frequent itemsets.

    Each round adds one condition to the 2 k segments that SWAP picks from the candidates so far.
    """
    pool: dict[bytes, _Candidate] = {}
    split: set[Description] = set()
    parents: list[Description] = [()]
    for _ in range(_ROUNDS + 1):
        for parent, histogram in zip(parents, space.histograms(parents), strict=True):
            _add_parts(pool, space, parent, space.splitters(histogram, least))
        split.update(parents)
        parents = [each for each in _choose(pool, 2 * space.k, None) if each not in split]
    return _choose(pool, space.k, threshold)


def _add_parts(
    pool: dict[bytes, _Candidate], space: SegmentSpace, parent: Description, by: Ints
) -> None:
    """Add the parent narrowed by each item in `by`. Of equal segments, the shortest is kept."""
    found = space.measures.statistics(space.split(parent, by))
    parts = zip(by.tolist(), found.keys, found.uniformity.tolist(), found.vectors, strict=True)
    for item, key, uniformity, vector in parts:
        segment = space.items.narrowed(parent, [item])
        pool.setdefault(key, _Candidate(segment, round(uniformity, 9), vector))


def _choose(pool: dict[bytes, _Candidate], k: int, threshold: float | None) -> list[Description]:
    """Run SWAP on the candidates that are uniform enough."""
    ranked = sorted(pool.values(), key=lambda each: -each.uniformity)
    if threshold is None:
        passed = ranked[: max(len(ranked) // 2, _CANDIDATES_PER_PLACE * k)]
    else:
        passed = [each for each in ranked if each.uniformity >= threshold]
    # The most uniform candidates resemble each other, so a long list is shortened by taking every
    # nth one and not by dropping its end.
    passed = passed[:k] + passed[k :: 1 + len(passed) // _MOST_CANDIDATES]
    return [passed[at].segment for at in swap(np.array([each.vector for each in passed]), k)]
