"""Approximate functional dependencies between two columns, estimated from pairs of sampled rows."""

from collections.abc import Iterable, Iterator, Sequence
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
    cells: Sequence[EncodedColumn], least: float = 0.8, seed: int = 0
) -> list[Dependency]:
    """The dependencies whose strength is at least `least`.

    Missing and invalid cells are ignored.
    """
    varied = [at for at, own in enumerate(cells) if len(own.values) > 1]
    if len(varied) < 2:
        return []
    order = np.random.default_rng(seed).permutation(len(cells[0].codes))
    codes = np.stack([cells[at].codes[order] for at in varied], axis=1)
    found = []
    for key, figures in zip(varied, agreement_by_key(codes, codes.T), strict=True):
        agreement, chance, pairs, _ = figures
        # A nearly constant column agrees whatever the key, so it gives no evidence.
        informative = pairs * (1 - chance) >= FEWEST_PAIRS
        counts = cells[key].counts
        reach = float(counts[counts > 1].sum() / len(order))
        for at in np.flatnonzero(informative & (agreement - chance >= least * (1 - chance))):
            if varied[at] != key:
                found.append(
                    Dependency(key, varied[at], float(agreement[at]), float(chance[at]), reach)
                )
    return found


def agreement_by_key(
    codes: Ints, keys: Iterable[Ints]
) -> Iterator[tuple[Floats, Floats, Ints, float]]:
    """How well each key predicts each column of `codes`, whose rows must be in random order.

    For each column, this gives how often two rows with one key agree, how often any two do, and
    the number of pairs. Last is the share of rows whose key occurs again.
    """
    most = int(np.clip(_WORK // codes.shape[1] ** 2, *_PAIRS))
    codes = narrow(codes)
    for key in keys:
        first, second = _pairs(narrow(key))
        left, right = codes[first[:most]], codes[second[:most]]
        agreement, pairs = _agree(left, right)
        yield agreement, _agree(left, np.roll(right, 1, axis=0))[0], pairs, len(first) / len(key)


def narrow(codes: Ints) -> Ints:
    """The codes in 16 bits if they fit, since NumPy sorts such short numbers by radix."""
    return codes.astype(np.int16) if codes.max(initial=0) < 2**15 else codes


def _pairs(codes: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows with the same code. They are random, as the rows are shuffled."""
    order = np.argsort(codes, kind="stable")
    ranked = codes[order]
    same = np.flatnonzero((ranked[1:] == ranked[:-1]) & (ranked[1:] >= 0))
    partner = np.full(len(codes), -1)
    partner[order[same]] = order[same + 1]
    first = np.flatnonzero(partner >= 0)
    return first, partner[first]


def _agree(left: Array, right: Array) -> tuple[Floats, Ints]:
    """For each column, the share of pairs that agree, and how many pairs have both values."""
    both = (left | right) >= 0
    pairs = both.sum(axis=0, dtype=np.int16)
    return ((left == right) & both).sum(axis=0, dtype=np.int16) / np.maximum(pairs, 1), pairs
