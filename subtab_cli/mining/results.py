"""Rules and itemsets as callers see them. Millions stay arrays, and become objects one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from subtab_cli.arrays import Ints
from subtab_cli.columns.idle import Idle
from subtab_cli.mining.catalog import Item
from subtab_cli.mining.rule_generation import Splits
from subtab_cli.table.scans.fetch import Records

T = TypeVar("T")

_PAGE = 10_000


@dataclass(frozen=True)
class Rule:
    """`count` rows hold both sides, out of the `given` that hold the premise."""

    premise: tuple[Item, ...]
    conclusion: tuple[Item, ...]
    count: int
    given: int
    support: float
    confidence: float
    lift: float
    conviction: float

    def __str__(self) -> str:
        return f"{in_words(self.premise)} → {in_words(self.conclusion)}"


@dataclass(frozen=True)
class Itemset:
    items: tuple[Item, ...]
    count: int
    support: float

    def __str__(self) -> str:
        return in_words(self.items)


def in_words(items: Sequence[Item]) -> str:
    return " & ".join(item.words for item in items)


def condition(items: Sequence[Item]) -> str:
    """What `--where` takes to select the rows that hold all the items."""
    return " AND ".join(item.where for item in items)


@dataclass(frozen=True, eq=False)
class Mined:
    """`count` results out of `size` rows, or baskets, as `unit` says."""

    count: int
    size: int
    unit: str
    idle: tuple[Idle, ...]
    names: tuple[Item, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Rules(Mined):
    """Iterate or index it to get each `Rule`. Empty if the rules were only counted.

    A digest was chosen `among` so many rules that reach the thresholds. `kin` are groups of
    columns that say nearly the same, and so count as one subject.
    """

    splits: Splits = field(repr=False)
    among: int | None = None
    kin: tuple[tuple[str, ...], ...] = ()

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, place: int) -> Rule:
        place = range(len(self))[place]
        return Rule(*next(self.rows(self.names, place, place + 1)))

    def __iter__(self) -> Iterator[Rule]:
        return (Rule(*row) for row in self.rows(self.names))

    def rows(
        self, names: Sequence[T], start: int = 0, stop: int | None = None
    ) -> Iterator[tuple[tuple[T, ...], tuple[T, ...], int, int, float, float, float, float]]:
        """The fields of each `Rule`, with the caller's own `names` for the items."""
        splits, size = self.splits.take(slice(start, stop)), self.size
        for at in range(0, len(splits), _PAGE):
            page = splits.take(slice(at, at + _PAGE))
            shares = (page.count / size, page.confidence, page.lift(size), page.conviction(size))
            figures = (each.tolist() for each in (page.count, page.given, *shares))
            sides = _named(page.premise, names), _named(page.conclusion, names)
            yield from zip(*sides, *figures, strict=True)


@dataclass(frozen=True, eq=False)
class Itemsets(Mined):
    """Iterate or index it to get each `Itemset`. `sort` is frequent, closed or maximal."""

    sort: str
    sets: Ints = field(repr=False)
    counts: Ints = field(repr=False)

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, place: int) -> Itemset:
        count = int(self.counts[place])
        return Itemset(_named(self.sets[[place]], self.names)[0], count, count / self.size)

    def __iter__(self) -> Iterator[Itemset]:
        return (Itemset(*row) for row in self.rows(self.names))

    def rows(self, names: Sequence[T]) -> Iterator[tuple[tuple[T, ...], int, float]]:
        """The fields of each `Itemset`, with the caller's own `names` for the items."""
        for at in range(0, len(self), _PAGE):
            sets, counts = self.sets[at : at + _PAGE], self.counts[at : at + _PAGE]
            shares = (counts / self.size).tolist()
            yield from zip(_named(sets, names), counts.tolist(), shares, strict=True)


@dataclass(frozen=True)
class RuleRows:
    """The first `records` of the `count` rows, or baskets, that follow or break a rule."""

    rule: Rule
    breaks: bool
    unit: str
    count: int
    records: Records


def _named(sets: Ints, names: Sequence[T]) -> list[tuple[T, ...]]:
    lengths = (sets >= 0).sum(axis=1).tolist()
    name = names.__getitem__
    return [tuple(map(name, line[:n])) for line, n in zip(sets.tolist(), lengths, strict=True)]
