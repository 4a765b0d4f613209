"""Weighted sampling from random XOR cells, as in Flexics.

An XOR constraint keeps the patterns that have an odd, or an even, number of some random items.
Each halves the patterns, whatever they look like, so a few leave a small and varied cell.
"""

from collections.abc import Callable

import numpy as np

from subtab_cli.arrays import Bits, Floats, Ints

#: The bounds on the summed weights of a cell, where no weight is above 1.
LIGHTEST, HEAVIEST = 6.7, 49.4


class Cells:
    """`masks` has a bit for each item of each pattern. `weigh` gives, for some patterns'
    positions, weights from `floor` to 1.
    """

    def __init__(self, masks: Bits, weigh: Callable[[Ints], Floats], floor: float) -> None:
        self._words, self._weigh, self._floor = np.ascontiguousarray(masks.T), weigh, floor

    def draw(self, top: int | None, rng: np.random.Generator) -> Ints:
        """From a new cell, its `top` heaviest patterns, or else one in proportion to its weight."""
        members, weights = self._cell(rng)
        if top is None:
            return rng.choice(members, 1, p=weights / weights.sum())
        return members[np.lexsort((rng.random(len(members)), -weights))[:top]]

    def _cell(self, rng: np.random.Generator) -> tuple[Ints, Floats]:
        everything = np.arange(self._words.shape[1])
        members, words = everything, self._words
        while True:
            if len(members) * self._floor <= HEAVIEST:
                weights = self._weigh(members)
                if weights.sum() <= HEAVIEST:
                    if weights.sum() >= LIGHTEST or members is everything:
                        return members, weights
                    members, words = everything, self._words
            items = rng.integers(2**64, size=(len(words), 1), dtype=np.uint64)
            parity = np.bitwise_count(np.bitwise_xor.reduce(words & items)) & 1
            inside = np.flatnonzero(parity == rng.integers(2))
            members, words = members[inside], words.take(inside, axis=1)
