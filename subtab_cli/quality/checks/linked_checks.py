"""Checks that can compare a table with another: foreign keys, and sums and counts by group.

A file only names the other table. The caller opens the tables that the user gave, and `link` hands
one to the check, so a checks file cannot make subtab read anything else.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from subtab_cli.quality.checks.check import Batch, CannotRunError, Check, Measure, fine_percent
from subtab_cli.quality.checks.row_checks import ordered, spell
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.nesting import with_structs
from subtab_cli.table.scans.totals import (
    Grouped,
    OffendingGroups,
    comparable_keys,
    offending_groups,
    unmatched,
)
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural

#: More columns than any key has.
_WIDEST_KEY = 1000


@dataclass(frozen=True, kw_only=True)
class Linked(Check):
    #: The other table, in the columns that the check reads. It is no key of a file.
    other: Table | None = field(default=None, compare=False, repr=False)
    #: What the file says of that table's columns, as in `Suite.personal`.
    other_personal: Mapping[str, bool] = field(default_factory=dict, compare=False)

    @property
    @abstractmethod
    def other_name(self) -> str | None:
        """The name of the other table, if the check has one."""

    @property
    @abstractmethod
    def other_reads(self) -> tuple[str, ...]:
        """The columns of the other table that the check looks at."""

    def link(self, other: Table, personal: Mapping[str, bool]) -> Self:
        """This check with its other table. A column that the table lacks is a usage error."""
        other = with_structs(other, self.other_reads)
        other = other.select(sorted({other.position(name) for name in self.other_reads}))
        texts = other.size and any(column.type == "VARCHAR" for column in other.columns)
        other = other.with_inferred_types() if texts else other
        return replace(self, other=other, other_personal=personal)

    def compares_with_personal(self) -> bool:
        """Whether a column that the check reads in the other table is personal."""
        if self.other is None or not self.other.size or not self.other_reads:
            return False
        return any(
            self.other_personal.get(cells.column.name.lower(), looks_personal(cells))
            for cells in self.other.sample.cells
        )

    def other_table(self) -> Table:
        if self.other is None:
            raise CannotRunError(f'the table "{self.other_name}" was not given')
        return self.other


@dataclass(frozen=True, kw_only=True)
class References(Linked):
    """A foreign key. As in SQL, a row with a gap in its key passes."""

    key, shorthand, arity, violation = "references", "to", range(1, _WIDEST_KEY), "unmatched row"
    to: tuple[str, ...]

    def __post_init__(self) -> None:
        parts = [each.partition(".") for each in self.to]
        if len(parts) != len(self.columns) or not all(all(each) for each in parts):
            raise ValueError('takes a TABLE.COLUMN for each of its columns, such as "customers.id"')
        if len({table.lower() for table, _, _ in parts}) > 1:
            raise ValueError("takes columns of one table")

    @property
    def other_name(self) -> str:
        return self.to[0].partition(".")[0]

    @property
    def other_reads(self) -> tuple[str, ...]:
        return tuple(each.partition(".")[2] for each in self.to)

    def expected(self) -> str:
        return f"{'a value' if len(self.to) == 1 else 'a combination'} in {listing(self.to)}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        other = self.other_table()
        own, theirs = comparable_keys(
            list(map(batch.column, self.columns)), list(map(other.column, self.other_reads))
        )
        return [unmatched(batch.table, own, other, theirs)]


@dataclass(frozen=True, kw_only=True)
class Total(Linked):
    """A figure of the table, or of each group `by` some columns, has bounds or `equals` another.

    `equals` is TABLE for its count of rows, or TABLE.COLUMN for a sum. That table is grouped `on`
    its own columns, by default those with the names in `by`. A total may be off by `within`.
    `tolerate` is the share of the groups that may offend, or with no groups, by which it may miss.
    """

    by: tuple[str, ...] = ()
    min: float | None = None
    max: float | None = None
    equals: str | None = None
    on: tuple[str, ...] = ()
    within: float = 0.0

    def __post_init__(self) -> None:
        if (self.min is None and self.max is None) == (self.equals is None):
            raise ValueError("needs either min or max, or else equals")
        if self.equals is not None and not self.other_name:
            raise ValueError('takes TABLE or TABLE.COLUMN for equals, such as "payments.amount"')
        if self.on and (self.equals is None or len(self.on) != len(self.by)):
            raise ValueError("takes on only with equals, and with a column for each one in by")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("has a min above its max")
        if self.within < 0:
            raise ValueError("takes a within of at least 0")

    @property
    def other_name(self) -> str | None:
        return self.equals and self.equals.partition(".")[0]

    @property
    def other_reads(self) -> tuple[str, ...]:
        return (*(self.on or self.by), *self._other_summed)

    @property
    def _other_summed(self) -> list[str]:
        return (self.equals or "").split(".", 1)[1:]

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.columns, *self.by)

    @property
    def title(self) -> str:
        return self.name or super().title + (f" by {', '.join(self.by)}" if self.by else "")

    def expected(self) -> str:
        if self.equals:
            goal = f"equal to the {'sum' if self._other_summed else 'count'} of {self.equals}"
        else:
            bounds = {"at least": self.min, "at most": self.max}
            goal = "of " + " and ".join(
                f"{k} {spell(v)}" for k, v in bounds.items() if v is not None
            )
        slack = f", within {spell(self.within)}" if self.within else ""
        return f"a {self.key} {goal}{f' for each {listing(self.by)}' if self.by else ''}{slack}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        """None, as `measure` has a scan of its own. This raises if that scan cannot run."""
        self._sides(batch)
        return []

    def _sides(self, batch: Batch) -> tuple[Grouped, Grouped | None]:
        groups = list(map(batch.column, self.by))
        value = _summed(list(map(batch.column, self.columns)))
        if self.equals is None:
            return Grouped(batch.table, comparable_keys(groups, groups)[0], value), None
        other = self.other_table()
        own, theirs = comparable_keys(groups, list(map(other.column, self.on or self.by)))
        summed = _summed(list(map(other.column, self._other_summed)) if other.size else [])
        return Grouped(batch.table, own, value), Grouped(other, theirs, summed)

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        found = offending_groups(*self._sides(batch), self.min, self.max, self.within)
        if self.by:
            return self._of_groups(batch, found)
        if not found.offending:
            return Measure(0.0, f"the expected {self.key}")
        ((_, total, allowed),) = found.worst
        miss = abs(total - allowed) / abs(allowed) if allowed else 1.0
        side = "high" if total > allowed else "low"
        words = f"{fine_percent(miss)} too {side}" if miss < 1 else f"too {side}"
        return Measure(miss if miss < 1 else 1.0, words, detail=_against(total, allowed))

    def _of_groups(self, batch: Batch, found: OffendingGroups) -> Measure:
        groups = plural(found.groups, "group")
        if not found.offending:
            return Measure(0.0, f"no offender among {groups}")
        absent = f", {found.absent:,} of them only in {self.other_name}" if found.absent else ""
        named = [] if holds_personal([key for key, _, _ in found.worst]) else found.worst
        return Measure(
            found.offending / found.groups,
            f"{found.offending:,} of {groups} off{absent}",
            count_where(batch.table, [found.rows])[0],
            found.rows,
            detail="; ".join(f"{key} has {_against(*totals)}" for key, *totals in named),
        )


def _summed(columns: Sequence[Column]) -> str:
    """SQL for what each row adds: the number in the one column, or with no column, 1."""
    return ordered(columns[0], Kind.NUMBER).number if columns else "1::DOUBLE"


def _against(total: float, allowed: float) -> str:
    return f"{total:,.14g} against {allowed:,.14g}"


@dataclass(frozen=True, kw_only=True)
class Sum(Total):
    key, shorthand = "sum", "equals"


@dataclass(frozen=True, kw_only=True)
class Count(Total):
    key, shorthand, arity = "count", "equals", range(1)
