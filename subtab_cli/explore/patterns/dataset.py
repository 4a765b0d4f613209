"""The data of a session: its items in all rows, and a sample of rows on which to search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TypedDict

import numpy as np

from subtab_cli.arrays import Bits, Flags, Floats, Ints
from subtab_cli.errors import InputError
from subtab_cli.explore.patterns.space import PAD, Pattern, PatternSpace, draw_pool
from subtab_cli.mining.catalog import Catalog, Item
from subtab_cli.mining.frequent import ItemsetArrays, TooMany, frequent_itemsets
from subtab_cli.mining.items import Items, Thresholds
from subtab_cli.mining.redundancy import implied, nearly_same
from subtab_cli.mining.subjects import Subjects

#: The sample is sized so that a barely frequent pattern has this many rows in it.
_MIN_SAMPLED_SUPPORT = 20
#: The bounds on the sample's size. The upper one keeps a round quick enough for a prompt.
_FEWEST_ROWS, _MOST_ROWS = 2048, 16384
#: With a target the sample is larger, or chance would pass for a small change in its rate.
_FEWEST_ROWS_WITH_TARGET = 8192
#: The supports that are tried, in order, when the user gives none.
_SUPPORTS = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
#: The chosen support should leave this many patterns to choose from, and a pattern in fewer than
#: `_MIN_COUNT` rows is likely to be chance.
_ENOUGH_PATTERNS, _MIN_COUNT = 5000, 3
#: A small pool is enough to estimate the number of patterns.
_ESTIMATE_BREADTH = 100


class RandomStream(IntEnum):
    """The uses of random numbers. Each has its own stream, so that none affects another."""

    ROWS = 0
    POOL = 1
    TYPICAL = 2
    ROUND = 3
    EXPLAINED_POOL = 4
    EXPLAINED_TYPICAL = 5


class NamedItem(TypedDict):
    """An item as JSON files name it."""

    column: str
    bin: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """The items from which patterns are made.

    A frequent pattern holds in at least `least` rows and has at most `longest` items. The targets'
    items come first in the `catalog`. They are in no pattern, so `items` and `names` omit them.
    """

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
    def space(self) -> PatternSpace:
        """The space to search in: all rows if they are few, or else a seeded sample."""
        items, rows = self.items, len(self._sampled)
        least = max(1, round(self.least * rows / items.size)) if rows else self.least
        bits = items.in_rows(self._sampled)
        return PatternSpace(bits, rows, least, items.count >= self.least, self.longest)

    @cached_property
    def _sampled(self) -> Ints:
        size = self.items.size
        enough = math.ceil(_MIN_SAMPLED_SUPPORT * size / self.least)
        fewest = _FEWEST_ROWS_WITH_TARGET if self._targets else _FEWEST_ROWS
        rows = min(max(fewest, enough), _MOST_ROWS)
        if rows >= size:
            return np.arange(size)
        return np.sort(self.rng(RandomStream.ROWS).choice(size, rows, replace=False))

    @cached_property
    def sampled_targets(self) -> Bits:
        """The targets' items in the rows of `space`."""
        return self.catalog.items.in_rows(self._sampled)[: self._targets]

    @cached_property
    def _subjects(self) -> Subjects:
        return Subjects(self.catalog)

    @cached_property
    def item_subjects(self) -> Ints:
        """The subject of each item, and then a number of its own for `PAD`."""
        return np.append(self._subjects.of_items[self._targets :], PAD)

    def repeat_a_subject(self, sets: Ints) -> Flags:
        """Whether each pattern has items of two columns that go together."""
        return self._subjects.repeat_a_subject(self._in_catalog(sets))

    def restate_a_target(self, sets: Ints) -> Flags:
        """Whether each pattern has an item of a column that gives a target away."""
        return self.catalog.restates[self._in_catalog(sets)].sum(axis=1) > 0

    def novelty(self, sets: Ints) -> Floats:
        """How little each pattern's two closest columns go together."""
        return self._subjects.novelty(self._in_catalog(sets))

    def _in_catalog(self, sets: Ints) -> Ints:
        return np.where(sets == PAD, PAD, sets + self._targets)

    def rng(self, stream: RandomStream, *number: int) -> np.random.Generator:
        """A seeded generator for one use. A `number`, such as a round's, gives another one."""
        return np.random.default_rng([self.seed % 2**64, stream, *number])

    def count(self, pattern: Pattern) -> int:
        """How many rows of the whole table hold a pattern."""
        return int(self.items.supports(np.array([pattern]))[0])

    def holds(self, pattern: Pattern) -> bool:
        """Whether a pattern is frequent in the whole table."""
        return self.count(pattern) >= self.least

    def without_implied(self, pattern: Pattern, exactly: bool = False) -> Pattern:
        """A pattern less the items that its others imply, nearly or `exactly`, in the whole table.

        Common items go first, so the most specific of them stay.
        """
        order = sorted(pattern, key=lambda at: (self.items.count[at], self.items.column[at]))
        for item in reversed(order):
            if others := tuple(each for each in pattern if each != item):
                without, with_ = self.count(others), self.count(pattern)
                if without == with_ if exactly else implied(without, with_, self._room):
                    pattern = others
        return pattern

    def differs(self, pattern: Pattern, others: Sequence[Pattern]) -> bool:
        """Whether none of the `others` holds in nearly the same rows of the whole table."""
        sizes = np.array([self.count(other) for other in others], int)
        both = np.array([self.count(pattern + other) for other in others], int)
        return not nearly_same(self.count(pattern), sizes, both, self._room).any()

    @property
    def _room(self) -> int:
        return self.items.size - self.least

    def by_target(self, sets: Ints) -> Ints:
        """For each pattern in `sets`, how many rows hold it together with each of the `targets`."""
        targets = np.tile(np.arange(self._targets), len(sets))
        both = np.column_stack([sets.repeat(self._targets, axis=0) + self._targets, targets])
        return self.catalog.items.supports(both).reshape(len(sets), self._targets)

    def listed(self, limit: int) -> list[ItemsetArrays] | None:
        """All frequent patterns, or None if there are more than `limit`."""
        try:
            return frequent_itemsets(self.items, self.least, longest=self.longest, limit=limit)
        except TooMany:
            return None

    def spell(self, pattern: Pattern) -> list[NamedItem]:
        """A pattern as JSON files name it."""
        return [{"column": self.names[at].column, "bin": self.names[at].bin} for at in pattern]

    def read(self, items: Sequence[NamedItem], origin: str) -> Pattern:
        """The inverse of `spell`, ignoring the targets' items. An error names the file `origin`."""
        target_columns = {item.column for item in self.targets if self.catalog.unit == "row"}
        named = [
            (item["column"], item["bin"]) for item in items if item["column"] not in target_columns
        ]
        for column, bin_ in (name for name in named if name not in self._numbers):
            raise InputError(
                f'{origin} has the bin "{bin_}" of "{column}", which is no item here; '
                "use the same data and bins"
            )
        return tuple(sorted({self._numbers[name] for name in named if self._numbers[name] >= 0}))

    @cached_property
    def _numbers(self) -> dict[tuple[str, str], int]:
        """Each item's number, by column and bin. The targets' items have negative numbers."""
        numbered = enumerate(self.catalog.names, -self._targets)
        return {(item.column, item.bin): at for at, item in numbered}


def automatic_support(catalog: Catalog, lowest: float, seed: int, longest: int) -> float:
    """The highest of `_SUPPORTS`, down to `lowest`, that leaves enough frequent patterns."""
    size = catalog.items.size
    shares = [each for each in _SUPPORTS if each >= lowest and each * size >= _MIN_COUNT] or [
        _SUPPORTS[0]
    ]
    for share in shares[:-1]:
        dataset = Dataset(catalog, Thresholds(share).least(size), seed, longest)
        pool = draw_pool(dataset.space, _ESTIMATE_BREADTH, dataset.rng(RandomStream.POOL))
        if pool.total >= _ENOUGH_PATTERNS:
            return share
    return shares[-1]
