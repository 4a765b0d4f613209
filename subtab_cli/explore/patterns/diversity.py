"""Choosing a diverse set of patterns. As in LetSIP, diversity is the joint entropy of covers."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Bits, Floats, Ints
from subtab_cli.explore.patterns.space import Pattern, PatternSpace
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import Items
from subtab_cli.stats.information import entropy
from subtab_cli.table.engine.chunks import PerChunk

#: Joint entropy is taken with at most this many other patterns, since its cost doubles with each.
_MOST_OTHERS = 6
#: Candidates are evaluated this many at a time, with a check for an early stop in between.
_BLOCK = 384
#: One greedy pass, and two in which each choice is made again given the others.
_PASSES = 3


def joint_entropy(items: Items, patterns: Sequence[Pattern]) -> float:
    """The joint entropy, in bits, of the patterns, each a yes/no variable over the rows."""
    return float(entropy(items.bits.total(_combinations, PerChunk(items.bits.sizes), patterns)))


def _combinations(bits: Bits, rows: int, patterns: Sequence[Pattern]) -> Ints:
    """For one chunk, how many rows hold each subset of the patterns."""
    covers = (np.bitwise_and.reduce(bits[list(pattern)]) for pattern in patterns)
    held = sum(
        bitsets.unpack(cover, rows).astype(np.int32) << at for at, cover in enumerate(covers)
    )
    return np.bincount(held, minlength=1 << len(patterns))


def choose(
    space: PatternSpace,
    covers: Bits,
    scores: Floats,
    given: Bits,
    count: int,
    entropy_weight: float,
) -> Ints:
    """The positions of up to `count` patterns to show beside the `given` ones.

    A greedy search, followed by swaps, maximises the sum of their scores plus `entropy_weight`
    times their joint entropy. No two of them hold in nearly the same rows.
    """
    chosen: list[int] = []
    rows = space.rows
    if not (count := min(count, len(scores))):
        return np.zeros(0, int)
    # A pattern's own entropy is an upper bound on what it adds, so most candidates can be skipped.
    bounds = scores + entropy_weight * _entropies(_partition(covers[:0], rows), covers, rows)
    order = np.argsort(-bounds, kind="stable")
    for _ in range(_PASSES * count):
        chosen = chosen[1:] if len(chosen) == count else chosen
        others = np.vstack([given, covers[chosen]])
        parts = _partition(others[-_MOST_OTHERS:], rows)
        before, free = entropy(bitsets.count(parts)), order[~np.isin(order, chosen)]
        best, gain = -1, -np.inf
        for start in range(0, len(free), _BLOCK):
            block = free[start : start + _BLOCK]
            if bounds[block[0]] <= gain:
                break
            gains = scores[block] + entropy_weight * (
                _entropies(parts, covers[block], rows) - before
            )
            gains[~space.distinct(covers[block], others)] = -np.inf
            if gains.max() > gain:
                best, gain = int(block[gains.argmax()]), gains.max()
        if best < 0:
            break
        chosen.append(best)
    return np.array(chosen, int)


def _partition(covers: Bits, rows: int) -> Bits:
    """Partition the rows by which of the covers they are in. Empty parts are dropped."""
    parts = bitsets.pack(np.ones((1, rows), bool))
    for cover in covers:
        parts = np.vstack([parts & cover, parts & ~cover])
        parts = parts[parts.any(axis=1)]
    return parts


def _entropies(parts: Bits, covers: Bits, rows: int) -> Floats:
    """For each cover, the entropy of the partition after that cover has split it further."""
    inside = bitsets.overlaps(parts, covers)
    shares = np.vstack([inside, bitsets.count(parts)[:, None] - inside]).astype(np.float32) / rows
    return -(shares * np.log2(np.maximum(shares, 1 / rows))).sum(axis=0)
