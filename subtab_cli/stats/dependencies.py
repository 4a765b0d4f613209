"""Approximate functional dependencies between two columns, estimated from pairs of sampled rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.sampling.encoded import EncodedColumn

#: Fewer pairs of rows than this are too little evidence. Chosen by experiment.
FEWEST_PAIRS = 20
#: The comparisons of cells that the whole search may make, which bounds the time for wide tables.
_WORK = 150_000_000
#: The fewest and the most pairs of rows that are compared for one key.
_PAIRS = (200, 4000)


@dataclass(frozen=True)
class Dependency:
    """The column at the position `key` nearly determines the one at `value`, in the sample.

    `agreement` is the probability that two rows with the same key have the same value, and `chance`
    is that for any two rows. `reach` is the share of rows whose key occurs more than once.
    """

    key: int
    value: int
    agreement: float
    chance: float
    reach: float

    @property
    def strength(self) -> float:
        """Cohen's kappa: 0 if the key tells nothing, and 1 if it determines the value."""
        return (self.agreement - self.chance) / (1 - self.chance)


def dependencies(
    cells: Sequence[EncodedColumn], least: float = 0.8, seed: int = 0, on: int | None = None
) -> list[Dependency]:
    """The dependencies whose strength is at least `least`. With `on`, only those of that key.

    Missing and invalid cells are ignored.
    """
    varied = [at for at, own in enumerate(cells) if len(own.values) > 1]
    if len(varied) < 2:
        return []
    order = np.random.default_rng(seed).permutation(len(cells[0].codes))
    # A sample has under 2^15 rows, and NumPy sorts such short numbers by radix.
    codes = np.stack([cells[at].codes[order].astype(np.int16) for at in varied], axis=1)
    most = int(np.clip(_WORK // len(varied) ** 2, *_PAIRS))
    found = []
    for own, key in enumerate(varied):
        if on not in (None, key):
            continue
        first, second = _pairs(np.ascontiguousarray(codes[:, own]), most)
        if len(first) < FEWEST_PAIRS:
            continue
        left, right = codes[first], codes[second]
        agreement, pairs = _agree(left, right)
        chance, _ = _agree(left, np.roll(right, 1, axis=0))
        # A nearly constant column agrees whatever the key, so it gives no evidence.
        informative = pairs * (1 - chance) >= FEWEST_PAIRS
        counts = cells[key].counts
        reach = float(counts[counts > 1].sum() / len(order))
        for at in np.flatnonzero(informative & (agreement - chance >= least * (1 - chance))):
            if at != own:
                figures = float(agreement[at]), float(chance[at]), reach
                found.append(Dependency(key, varied[at], *figures))
    return found


def _pairs(codes: Ints, most: int) -> tuple[Ints, Ints]:
    """Up to `most` pairs of rows with the same code. They are random, as the rows are shuffled."""
    order = np.argsort(codes, kind="stable")
    ranked = codes[order]
    same = np.flatnonzero((ranked[1:] == ranked[:-1]) & (ranked[1:] >= 0))
    partner = np.full(len(codes), -1)
    partner[order[same]] = order[same + 1]
    first = np.flatnonzero(partner >= 0)[:most]
    return first, partner[first]


def _agree(left: Array, right: Array) -> tuple[Floats, Ints]:
    """For each column, the share of pairs that agree, and how many pairs have both values."""
    both = (left | right) >= 0
    pairs = both.sum(axis=0, dtype=np.int16)
    return ((left == right) & both).sum(axis=0, dtype=np.int16) / np.maximum(pairs, 1), pairs
