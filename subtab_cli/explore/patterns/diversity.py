"""Choosing patterns that score well and that split the rows in different ways."""

from collections.abc import Sequence

import numpy as np

from subtab_cli.arrays import Bits, Floats, Ints
from subtab_cli.explore.patterns.space import Pattern, overlaps
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import Items
from subtab_cli.stats.information import entropy
from subtab_cli.table.engine.chunks import Each

#: Joint entropy is taken with at most this many other patterns, since its cost doubles with each.
_MOST_OTHERS = 6
_BLOCK = 384


def joint_entropy(items: Items, patterns: Sequence[Pattern]) -> float:
    """The entropy, in bits, of which of the patterns a row holds."""
    return float(entropy(items.bits.total(_combinations, Each(items.bits.sizes), patterns)))


def _combinations(bits: Bits, rows: int, patterns: Sequence[Pattern]) -> Ints:
    covers = (np.bitwise_and.reduce(bits[list(pattern)]) for pattern in patterns)
    held = sum(
        bitsets.unpack(cover, rows).astype(np.int32) << at for at, cover in enumerate(covers)
    )
    return np.bincount(held, minlength=1 << len(patterns))


def choose(covers: Bits, scores: Floats, given: Bits, count: int, rows: int, worth: float) -> Ints:
    """The positions of `count` patterns to show beside the `given` ones.

    They have a high sum of scores plus `worth` times their joint entropy: greedily, then by swaps.
    """
    chosen: list[int] = []
    if not (count := min(count, len(scores))):
        return np.zeros(0, int)
    # No pattern adds more entropy than it has alone, so most need not be tried.
    bounds = scores + worth * _entropies(_cells(covers[:0], rows), covers, rows)
    order = np.argsort(-bounds, kind="stable")
    for _ in range(3 * count):
        chosen = chosen[1:] if len(chosen) == count else chosen
        cells = _cells(np.vstack([given, covers[chosen]])[-_MOST_OTHERS:], rows)
        before, free = entropy(bitsets.count(cells)), order[~np.isin(order, chosen)]
        best, gain = -1, -np.inf
        for start in range(0, len(free), _BLOCK):
            block = free[start : start + _BLOCK]
            if bounds[block[0]] <= gain:
                break
            gains = scores[block] + worth * (_entropies(cells, covers[block], rows) - before)
            if gains.max() > gain:
                best, gain = int(block[gains.argmax()]), gains.max()
        chosen.append(best)
    return np.array(chosen, int)


def _cells(covers: Bits, rows: int) -> Bits:
    """The groups of rows that hold the same ones of the patterns."""
    cells = bitsets.pack(np.ones((1, rows), bool))
    for cover in covers:
        cells = np.vstack([cells & cover, cells & ~cover])
        cells = cells[cells.any(axis=1)]
    return cells


def _entropies(cells: Bits, covers: Bits, rows: int) -> Floats:
    """The entropy of the cells once each cover has split them."""
    inside = overlaps(cells, covers)
    shares = np.vstack([inside, bitsets.count(cells)[:, None] - inside]).astype(np.float32) / rows
    return -(shares * np.log2(np.maximum(shares, 1 / rows))).sum(axis=0)
