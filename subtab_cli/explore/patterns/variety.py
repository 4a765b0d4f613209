"""Choosing patterns that score well and that split the rows in different ways."""

import numpy as np

from subtab_cli.arrays import Bits, Floats, Ints
from subtab_cli.explore.patterns.space import overlaps
from subtab_cli.mining import bitsets
from subtab_cli.mining.information import entropy

#: Joint entropy is taken with at most this many other patterns, since its cost doubles with each.
_MOST_OTHERS = 6


def joint_entropy(covers: Bits, rows: int) -> float:
    """The entropy, in bits, of which of the patterns a row holds."""
    held = sum(
        bitsets.unpack(cover, rows).astype(np.int32) << at for at, cover in enumerate(covers)
    )
    return float(entropy(np.bincount(held)))


def choose(covers: Bits, scores: Floats, given: Bits, count: int, rows: int, worth: float) -> Ints:
    """The positions of `count` patterns to show beside the `given` ones.

    They have a high sum of scores plus `worth` times their joint entropy: greedily, then by swaps.
    """
    chosen: list[int] = []
    count = min(count, len(scores))
    for _ in range(3 * count):
        chosen = chosen[1:] if len(chosen) == count else chosen
        others = np.vstack([given, covers[chosen]])[-_MOST_OTHERS:]
        gains = scores + worth * _entropies(_cells(others, rows), covers, rows)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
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
