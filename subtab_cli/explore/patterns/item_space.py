"""What a session works on: exact items, and the smaller space in which it searches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.errors import InputError
from subtab_cli.explore.patterns.pool import draw_pool
from subtab_cli.explore.patterns.space import Pattern, Space
from subtab_cli.mining.catalog import Catalog, Item
from subtab_cli.mining.frequent import Level, TooMany, frequent_itemsets
from subtab_cli.mining.items import Items, Thresholds

#: Rows to search on: at least, at most, and how many of them a barely frequent pattern should have.
_FEWEST_ROWS, _MOST_ROWS, _HELD = 2048, 16384, 20
_SUPPORTS = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
_ENOUGH_PATTERNS = 5000


@dataclass(frozen=True, eq=False)
class Ground:
    """Patterns hold in at least `least` rows, and have up to `longest` items, none a target's."""

    catalog: Catalog
    least: int
    seed: int
    longest: int

    @cached_property
    def _targets(self) -> int:
        return int(self.catalog.is_target.sum())

    @cached_property
    def items(self) -> Items:
        own, rest = self.catalog.items, slice(self._targets, None)
        bits = own.bits.lines(self._targets, len(own))
        return Items(own.column[rest], own.code[rest], own.count[rest], bits)

    @cached_property
    def names(self) -> tuple[Item, ...]:
        return self.catalog.names[self._targets :]

    @cached_property
    def targets(self) -> dict[Item, int]:
        """The targets' items, and how many rows hold each."""
        counts = self.catalog.items.count.tolist()
        return dict(zip(self.catalog.names[: self._targets], counts, strict=False))

    @cached_property
    def space(self) -> Space:
        """The patterns of all rows if those are few, else of a seeded sample."""
        items, size = self.items, self.items.size
        rows = min(max(_FEWEST_ROWS, math.ceil(_HELD * size / self.least)), _MOST_ROWS)
        if rows >= size:
            return Space(items.in_rows(np.arange(size)), size, self.least, longest=self.longest)
        bits = items.in_rows(np.sort(self.rng(0).choice(size, rows, replace=False)))
        least = max(1, round(self.least * rows / size))
        return Space(bits, rows, least, items.count >= self.least, self.longest)

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed % 2**64, *purpose])

    def count(self, pattern: Pattern) -> int:
        """How many rows of the whole table hold a pattern."""
        return int(self.items.supports(np.array([pattern]))[0])

    def holds(self, pattern: Pattern) -> bool:
        """Whether a pattern is frequent in the whole table."""
        return self.count(pattern) >= self.least

    def by_target(self, sets: Ints) -> Ints:
        """For each line of items, how many rows hold it together with each of the `targets`."""
        targets = np.tile(np.arange(self._targets), len(sets))
        both = np.column_stack([sets.repeat(self._targets, axis=0) + self._targets, targets])
        return self.catalog.items.supports(both).reshape(len(sets), self._targets)

    def listed(self, limit: int) -> list[Level] | None:
        """All frequent patterns, or None if there are more than `limit`."""
        try:
            return frequent_itemsets(self.items, self.least, longest=self.longest, limit=limit)
        except TooMany:
            return None

    def spell(self, pattern: Pattern) -> list[dict[str, str]]:
        return [{"column": self.names[at].column, "bin": self.names[at].bin} for at in pattern]

    def read(self, items: Sequence[dict[str, str]], origin: object) -> Pattern:
        """The pattern that `spell` wrote in the file `origin`. A target's items are passed over."""
        aimed = {item.column for item in self.targets if self.catalog.unit == "row"}
        named = [(item["column"], item["bin"]) for item in items if item["column"] not in aimed]
        for column, bin_ in (name for name in named if name not in self._numbers):
            raise InputError(
                f'{origin} has the bin "{bin_}" of "{column}", which is no item here; '
                "use the same data and bins"
            )
        return tuple(sorted({self._numbers[name] for name in named if self._numbers[name] >= 0}))

    @cached_property
    def _numbers(self) -> dict[tuple[str, str], int]:
        numbered = enumerate(self.catalog.names, -self._targets)
        return {(item.column, item.bin): at for at, item in numbered}


def workable_support(catalog: Catalog, lowest: float, seed: int, longest: int) -> float:
    """The highest round share, down to `lowest`, that leaves thousands of patterns to learn on."""
    size = catalog.items.size
    shares = [each for each in _SUPPORTS if each >= lowest and each * size >= 3] or [_SUPPORTS[0]]
    for share in shares[:-1]:
        ground = Ground(catalog, Thresholds(share).least(size), seed, longest)
        if draw_pool(ground.space, 100, ground.rng(1)).total >= _ENOUGH_PATTERNS:
            return share
    return shares[-1]
