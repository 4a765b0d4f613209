"""Arrays of patterns, and ways to extend and sample frequent ones without listing them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Bits, Flags, Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.redundancy import implied, nearly_same
from subtab_cli.options.patterns import LONGEST

#: Ascending item numbers.
Pattern = tuple[int, ...]
#: Pads short patterns in an array. As an index it selects the last entry of `PatternSpace.bits`,
#: which has every row set, so padding does not change a cover.
PAD = -1
#: If the frequent items' bitsets have more 64-bit words than this, a pool keeps proportionally
#: fewer patterns, down to `_MIN_BREADTH` of each length, so that its time stays about the same.
_POOL_WORDS = 6000
_MIN_BREADTH = 50


@dataclass(frozen=True, eq=False)
class Patterns:
    """Several patterns, with one array row for each.

    `sets` has their items in any order, padded with `PAD`. `covers` has their rows as bitsets.
    """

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


class PatternSpace:
    """The patterns that hold in at least `least` of `rows` rows. `bits` has each item's rows.

    Patterns are extended only by `usable` items, and only up to `longest` items.
    """

    def __init__(
        self, bits: Bits, rows: int, least: int, usable: Flags | bool = True, longest: int = LONGEST
    ) -> None:
        self.items, self.rows, self.least = len(bits), rows, least
        self.longest, self.room = longest, rows - least
        self.bits = np.vstack([bits, bitsets.pack(np.ones(rows, bool))])
        self.counts = bitsets.count(self.bits)
        self.frequent = np.flatnonzero((self.counts[:PAD] >= least) & usable)
        #: Of the items that hold in the same rows, concise patterns use only the first.
        self._original = np.zeros(len(self.frequent), bool)
        firsts = {bytes(self.bits[item]): at for at, item in list(enumerate(self.frequent))[::-1]}
        self._original[list(firsts.values())] = True
        self._keys = np.random.default_rng(0).integers(2**64, size=len(self.bits), dtype=np.uint64)
        self._keys[PAD] = 0

    def of(self, patterns: Iterable[Pattern]) -> Patterns:
        return self.covered(stacked([np.array([pattern], np.int32) for pattern in patterns]))

    def covered(self, sets: Ints) -> Patterns:
        """The patterns in a padded array of items, with their covers."""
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
        """A Zobrist hash of each pattern: the XOR of a random number for each of its items."""
        return np.bitwise_xor.reduce(self._keys[sets], axis=1)

    def without_each(self, patterns: Patterns) -> Ints:
        """For each place in each pattern, the number of rows that hold its other items."""
        return bitsets.count(self.covers_without_each(patterns)).T

    def covers_without_each(self, patterns: Patterns) -> Bits:
        """For each place, and then for each pattern, the rows that hold its other items."""
        members = self.bits[patterns.sets.T]
        others = np.empty_like(members)
        others[0] = self.bits[PAD]
        for at in range(1, len(members)):
            others[at] = others[at - 1] & members[at - 1]
        later = self.bits[PAD]
        for at in range(len(members) - 1, 0, -1):
            later = later & members[at]
            others[at - 1] &= later
        return others

    def concise(self, patterns: Patterns) -> Flags:
        """Whether each pattern is free of items that its other items imply."""
        counts = bitsets.count(patterns.covers)[:, None]
        needless = implied(self.without_each(patterns), counts, self.room)
        return ~(needless & (patterns.sets != PAD)).any(axis=1)

    def distinct(self, covers: Bits, others: Bits) -> Flags:
        """Whether each of the `covers` is not nearly the same as any of the `others`."""
        sizes, both = bitsets.count(others)[:, None], bitsets.overlaps(others, covers)
        return nearly_same(sizes, bitsets.count(covers), both, self.room).sum(axis=0) == 0

    def extensions(self, patterns: Patterns, concise: bool) -> tuple[Ints, Ints, Array]:
        """Every way to add one item and stay frequent. If `concise`, the item is not implied.

        The three arrays have the pattern's position, the added item, and the key of the result.
        """
        counts = bitsets.overlaps(patterns.covers, self.bits[self.frequent])
        fits = counts >= self.least
        if concise:
            fits &= self._original & ~implied(
                bitsets.count(patterns.covers)[:, None], counts, self.room
            )
        fits[patterns.lengths >= self.longest] = False
        parent, at = np.nonzero(fits & ~self.flags(patterns.sets)[:, self.frequent])
        item = self.frequent[at]
        return parent, item, self.keys(patterns.sets)[parent] ^ self._keys[item]

    def extended(self, patterns: Patterns, item: Ints) -> Patterns:
        return Patterns(np.column_stack([patterns.sets, item]), patterns.covers & self.bits[item])

    def neighbours(
        self, patterns: Patterns, most: int, rng: np.random.Generator, concise: bool = False
    ) -> Patterns:
        """Up to `most` frequent patterns that add, drop or replace one item: a third of each."""
        parent, at = np.nonzero(patterns.sets != PAD)
        sets = patterns.sets[parent]
        sets[np.arange(len(sets)), at] = PAD
        shorter = self.covered(sets[rng.permutation(len(sets))[: most // 3]])
        found = [shorter[shorter.lengths > 0]]
        for bases in (patterns, shorter[: 2 * len(patterns)]):
            base, item, _ = self.extensions(bases, concise)
            some = rng.permutation(len(item))[: most // 3]
            found.append(self.extended(bases[base[some]], item[some]))
        near = joined(found)
        sets = -np.sort(-near.sets, axis=1)[:, : near.lengths.max(initial=1)]
        near = Patterns(sets, near.covers)[bitsets.count(near.covers) >= self.least]
        return near[self.concise(near)] if concise else near

    def unseen(self, patterns: Patterns, seen: Array) -> Patterns:
        """The patterns whose keys are not among `seen`, each once."""
        _, first = np.unique(np.concatenate([seen, self.keys(patterns.sets)]), return_index=True)
        return patterns[first[first >= len(seen)] - len(seen)]


@dataclass(frozen=True, eq=False)
class Pool:
    """A weighted sample of the frequent patterns.

    A weight is the number of patterns that one represents, so weighted sums are unbiased.
    """

    patterns: Patterns
    weights: Floats

    @property
    def total(self) -> float:
        """An estimate of the number of frequent patterns."""
        return float(self.weights.sum())

    def typical(self, count: int, rng: np.random.Generator) -> Patterns:
        """A resample by weight, distributed like all frequent patterns. Some may repeat."""
        if not len(self.patterns):
            return self.patterns
        return self.patterns[rng.permutation(_systematic(self.weights / self.total * count, rng))]


def draw_pool(
    space: PatternSpace, breadth: int, rng: np.random.Generator, concise: bool = False
) -> Pool:
    """Sample up to `breadth` patterns of each length, at a cost independent of how many exist.

    Patterns grow level by level, and a level with too many is subsampled. A pattern of n items
    extends n shorter ones, so it gets 1/n of the weight of each. If no level has more than
    `breadth` patterns, the pool has them all. With `concise`, only concise patterns are sampled.
    """
    words = len(space.frequent) * space.bits.shape[1]
    breadth = min(breadth, max(_MIN_BREADTH, _POOL_WORDS * breadth // max(words, 1)))
    level = space.of([()])
    weights: Floats = np.ones(1)
    levels, all_weights = [space.of([])], [weights[:0]]
    for length in range(1, space.longest + 1):
        parent, item, keys = space.extensions(level, concise)
        if not len(keys):
            break
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        kept, weights = _thin(np.bincount(same, weights[parent]) / length, breadth, rng)
        level = space.extended(level[parent[first[kept]]], item[first[kept]])
        if concise:
            kept = np.flatnonzero(space.concise(level))
            level, weights = level[kept], weights[kept]
        levels.append(level)
        all_weights.append(weights)
    return Pool(joined(levels), np.concatenate(all_weights))


def _thin(weights: Floats, most: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Priority sampling: which entries to keep, and new weights that keep sums unbiased."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    priority = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priority, most)
    kept = np.sort(order[:most])
    return kept, np.maximum(weights[kept], priority[order[most]])


def _systematic(expected: Floats, rng: np.random.Generator) -> Ints:
    """Systematic resampling: each position, repeated about its `expected` number of times."""
    ends = np.cumsum(expected)
    points = np.arange(round(ends[-1])) + rng.random()
    return np.minimum(np.searchsorted(ends, points), len(ends) - 1)
