"""The results of `rules` and `rule_rows`.

There may be millions of rules, so they are held as arrays and become objects only when read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, TypeVar, overload

from subtab_cli.arrays import Ints
from subtab_cli.columns.idle import Idle
from subtab_cli.mining.catalog import Item
from subtab_cli.mining.conditions import ConditionWriter
from subtab_cli.mining.rule_generation import RuleArrays
from subtab_cli.mining.subjects import ColumnGroup
from subtab_cli.options.rules import ItemsetKind
from subtab_cli.results import Result
from subtab_cli.table.predicates import And
from subtab_cli.table.scans.fetch import Records

if TYPE_CHECKING:
    import pyarrow

T = TypeVar("T")

#: This many entries are converted from arrays at a time.
_PAGE = 10_000


@dataclass(frozen=True)
class Rule:
    """`count` rows hold both sides, out of the `given` that hold the premise.

    `where` is the condition that selects those `count` rows.
    """

    premise: tuple[Item, ...]
    conclusion: tuple[Item, ...]
    count: int
    given: int
    support: float
    confidence: float
    lift: float
    conviction: float
    where: str

    def __str__(self) -> str:
        return f"{in_words(self.premise)} → {in_words(self.conclusion)}"


@dataclass(frozen=True)
class Itemset:
    """Items that occur together, with the number and share of rows that hold them all."""

    items: tuple[Item, ...]
    count: int
    support: float
    where: str

    def __str__(self) -> str:
        return in_words(self.items)


def in_words(items: Sequence[Item]) -> str:
    return " & ".join(item.words for item in items)


def condition(items: Sequence[Item]) -> str:
    """What the `where` option takes to select the rows that hold all the items."""
    return And(tuple(item.predicate for item in items)).where


@dataclass(frozen=True, eq=False)
class MiningResult(Result):
    """`count` rules or itemsets were found in `size` rows, or baskets, as `unit` says.

    The `idle` columns were left out. `names` has the `Item` for each item number.
    """

    count: int
    size: int
    unit: str
    idle: tuple[Idle, ...]
    names: tuple[Item, ...] = field(repr=False)
    writer: ConditionWriter = field(repr=False)


@dataclass(frozen=True, eq=False)
class RuleCount(MiningResult, view="rules.RuleCountView"):
    """The number of rules or itemsets, in `count`."""


@dataclass(frozen=True, eq=False)
class Rules(MiningResult, view="rules.RulesView"):
    """Iterate, index or slice it to get each `Rule`.

    Unless all rules were asked for, these were chosen `among` so many that reach the thresholds,
    and each of the `groups` of columns that go together counted as one subject.
    """

    arrays: RuleArrays = field(repr=False)
    among: int | None = None
    groups: tuple[ColumnGroup, ...] = ()

    def __len__(self) -> int:
        return len(self.arrays)

    @overload
    def __getitem__(self, place: int) -> Rule: ...
    @overload
    def __getitem__(self, place: slice) -> "Rules": ...
    def __getitem__(self, place: int | slice) -> "Rule | Rules":
        if isinstance(place, slice):
            return replace(self, arrays=self.arrays.take(place))
        place = range(len(self))[place]
        return next(iter(self[place : place + 1]))

    def __iter__(self) -> Iterator[Rule]:
        return (Rule(*row, self.writer.where(row[0] + row[1])) for row in self.rows(self.names))

    def rows(
        self, names: Sequence[T]
    ) -> Iterator[tuple[tuple[T, ...], tuple[T, ...], int, int, float, float, float, float]]:
        """The fields of each `Rule`, with the caller's own `names` for the items."""
        arrays, size = self.arrays, self.size
        for at in range(0, len(arrays), _PAGE):
            page = arrays.take(slice(at, at + _PAGE))
            shares = (page.count / size, page.confidence, page.lift(size), page.conviction(size))
            figures = (each.tolist() for each in (page.count, page.given, *shares))
            sides = _named(page.premise, names), _named(page.conclusion, names)
            yield from zip(*sides, *figures, strict=True)


@dataclass(frozen=True, eq=False)
class Itemsets(MiningResult, view="rules.ItemsetsView"):
    """Iterate, index or slice it to get each `Itemset`."""

    kind: ItemsetKind
    sets: Ints = field(repr=False)
    counts: Ints = field(repr=False)

    def __len__(self) -> int:
        return len(self.counts)

    @overload
    def __getitem__(self, place: int) -> Itemset: ...
    @overload
    def __getitem__(self, place: slice) -> "Itemsets": ...
    def __getitem__(self, place: int | slice) -> "Itemset | Itemsets":
        if isinstance(place, slice):
            return replace(self, sets=self.sets[place], counts=self.counts[place])
        place = range(len(self))[place]
        return next(iter(self[place : place + 1]))

    def __iter__(self) -> Iterator[Itemset]:
        return (Itemset(*row, self.writer.where(row[0])) for row in self.rows(self.names))

    def rows(self, names: Sequence[T]) -> Iterator[tuple[tuple[T, ...], int, float]]:
        """The fields of each `Itemset`, with the caller's own `names` for the items."""
        for at in range(0, len(self), _PAGE):
            sets, counts = self.sets[at : at + _PAGE], self.counts[at : at + _PAGE]
            shares = (counts / self.size).tolist()
            yield from zip(_named(sets, names), counts.tolist(), shares, strict=True)


@dataclass(frozen=True, eq=False)
class RuleRows(Result, view="rule_rows.RuleRowsView"):
    """`count` rows, or baskets, follow or break a rule, out of the `given` that hold its premise.

    `records` has the first of them. Unless a limit was given, `arrow` has them all.
    """

    #: JSON is built in memory, so it holds only this many rows.
    IN_JSON: ClassVar[int] = 10_000

    rule: Rule
    breaks: bool
    unit: str
    count: int
    given: int
    records: Records
    arrow: "pyarrow.Table | None" = None


def _named(sets: Ints, names: Sequence[T]) -> list[tuple[T, ...]]:
    lengths = (sets >= 0).sum(axis=1).tolist()
    name = names.__getitem__
    return [tuple(map(name, line[:n])) for line, n in zip(sets.tolist(), lengths, strict=True)]
