"""The frequent patterns of some rows, as a space to move in. They are never all listed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Bits, Flags, Ints
from subtab_cli.mining import bitsets

#: Ascending item numbers.
Pattern = tuple[int, ...]
#: Fills the lines of an array of patterns. As an index it picks a line that is kept for it.
PAD = -1
#: Longer patterns are never looked for.
LONGEST = 40


@dataclass(frozen=True, eq=False)
class Patterns:
    """Each line of `sets` has a pattern's items, in any order, and `PAD`. A cover is its rows."""

    sets: Ints
    covers: Bits

    def __len__(self) -> int:
        return len(self.sets)

    def __getitem__(self, chosen: Ints | Flags | slice) -> "Patterns":
        return Patterns(self.sets[chosen], self.covers[chosen])

    @property
    def lengths(self) -> Ints:
        return (self.sets != PAD).sum(axis=1)

    def tuples(self) -> list[Pattern]:
        return [tuple(sorted(set(line) - {PAD})) for line in self.sets.tolist()]


def joined(parts: Sequence[Patterns]) -> Patterns:
    return Patterns(stacked([part.sets for part in parts]), np.vstack([p.covers for p in parts]))


def stacked(parts: Sequence[Ints]) -> Ints:
    """Arrays of patterns as one, padded to the widest."""
    width = max([1, *(part.shape[1] for part in parts)])
    sets, done = np.full((sum(map(len, parts)), width), PAD, np.int32), 0
    for part in parts:
        sets[done : (done := done + len(part)), : part.shape[1]] = part
    return sets


def overlaps(a: Bits, b: Bits) -> Ints:
    """The number of rows that each set of `a` shares with each set of `b`."""
    shared = np.zeros((len(a), len(b)), np.uint16 if a.shape[1] < 1024 else np.uint32)
    step = max(1, (1 << 15) // max(len(b), 1))
    words = np.ascontiguousarray(b.T)
    for start in range(0, len(a), step):
        block = shared[start : start + step]
        for own, other in zip(a[start : start + step].T, words, strict=True):
            block += np.bitwise_count(own[:, None] & other)
    return shared


class Space:
    """The patterns that hold in at least `least` of `rows` rows, given each item's rows.

    Only `usable` items are added to patterns, until those have the `longest` number.
    """

    def __init__(
        self, bits: Bits, rows: int, least: int, usable: Flags | bool = True, longest: int = LONGEST
    ) -> None:
        self.items, self.rows, self.least = len(bits), rows, least
        self.longest = longest
        self.bits = np.vstack([bits, bitsets.pack(np.ones(rows, bool))])
        self.counts = bitsets.count(self.bits)
        self.frequent = np.flatnonzero((self.counts[:PAD] >= least) & usable)
        self._keys = np.random.default_rng(0).integers(2**64, size=len(self.bits), dtype=np.uint64)
        self._keys[PAD] = 0

    def of(self, patterns: Iterable[Pattern]) -> Patterns:
        return self.covered(stacked([np.array([pattern], np.int32) for pattern in patterns]))

    def covered(self, sets: Ints) -> Patterns:
        covers = self.bits[sets[:, 0]]
        for members in sets.T[1:]:
            covers &= self.bits[members]
        return Patterns(sets, covers)

    def flags(self, sets: Ints) -> Flags:
        """Which items each pattern has."""
        flags = np.zeros((len(sets), self.items + 1), bool)
        flags[np.arange(len(sets))[:, None], sets] = True
        return flags[:, :PAD]

    def keys(self, sets: Ints) -> Array:
        """A hash of each pattern, whatever the order of its items."""
        return np.bitwise_xor.reduce(self._keys[sets], axis=1)

    def extensions(self, patterns: Patterns) -> tuple[Ints, Ints, Array]:
        """Every way to add an item and stay frequent: the pattern, the item, the result's key."""
        fits = overlaps(patterns.covers, self.bits[self.frequent]) >= self.least
        fits[patterns.lengths >= self.longest] = False
        parent, at = np.nonzero(fits & ~self.flags(patterns.sets)[:, self.frequent])
        item = self.frequent[at]
        return parent, item, self.keys(patterns.sets)[parent] ^ self._keys[item]

    def extended(self, patterns: Patterns, item: Ints) -> Patterns:
        return Patterns(np.column_stack([patterns.sets, item]), patterns.covers & self.bits[item])

    def neighbours(self, patterns: Patterns, most: int, rng: np.random.Generator) -> Patterns:
        """Some frequent patterns that have an item more, one fewer, or one in place of another."""
        parent, at = np.nonzero(patterns.sets != PAD)
        sets = patterns.sets[parent]
        sets[np.arange(len(sets)), at] = PAD
        shorter = self.covered(sets[rng.permutation(len(sets))[: most // 3]])
        found = [shorter[shorter.lengths > 0]]
        for bases in (patterns, shorter[: 2 * len(patterns)]):
            base, item, _ = self.extensions(bases)
            some = rng.permutation(len(item))[: most // 3]
            found.append(self.extended(bases[base[some]], item[some]))
        near = joined(found)
        sets = -np.sort(-near.sets, axis=1)[:, : near.lengths.max(initial=1)]
        return Patterns(sets, near.covers)[bitsets.count(near.covers) >= self.least]

    def unseen(self, patterns: Patterns, seen: Array) -> Patterns:
        """The patterns whose keys are not among `seen`, each once."""
        _, first = np.unique(np.concatenate([seen, self.keys(patterns.sets)]), return_index=True)
        return patterns[first[first >= len(seen)] - len(seen)]
