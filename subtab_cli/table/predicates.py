"""Conditions on rows, each with its SQL and its wording.

Bins, items, findings, checks and relaxed queries all hold a `Predicate`, so a condition reads the
same wherever it is shown.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import among
from subtab_cli.words import listable

SECONDS_PER_DAY = 86400
#: The distance between neighbouring values, in the kinds of column that have one.
STEPS = {Kind.INTEGER: 1, Kind.DATE: SECONDS_PER_DAY}
#: Up to this many values, trying each in turn is as quick as a binary search. Chosen by experiment.
_SHORT_LIST = 12
#: The sizes of numbers that get thousands separators: more digits than a year, and no exponent.
_GROUPED_FROM, _GROUPED_BELOW = 1e4, 1e16


class Predicate(ABC):
    """A row meets a predicate if its SQL is true there. NULL counts as false."""

    @property
    @abstractmethod
    def sql(self) -> str:
        """SQL for a scan, which parses a text column's cells where they mean numbers or dates."""

    @property
    @abstractmethod
    def where(self) -> str:
        """What a person gives to `--where` for the same rows. It can stand between ANDs."""

    @property
    @abstractmethod
    def words(self) -> str:
        """The condition for a reader, such as `origin = JFK` or `distance 500 to 999`."""


#: What scans take as a condition: a predicate, or SQL that subtab built.
Condition = Predicate | str


def condition_sql(condition: Condition) -> str:
    return condition if isinstance(condition, str) else condition.sql


@dataclass(frozen=True)
class Interval:
    """The numbers from `low` to `high`. An open end is not included.

    An infinite end is no bound at all, unless it is open, which leaves that infinity out.
    """

    low: float = -math.inf
    high: float = math.inf
    open_low: bool = False
    open_high: bool = False

    @classmethod
    def half_open(cls, low: float | None, high: float | None) -> "Interval":
        """`low <= x < high`, where None is no bound."""
        start = -math.inf if low is None else low
        return cls(start) if high is None else cls(start, high, open_high=True)

    @property
    def empty(self) -> bool:
        return self.low > self.high or (self.low == self.high and (self.open_low or self.open_high))

    def __and__(self, other: "Interval") -> "Interval":
        low, open_low = max((self.low, self.open_low), (other.low, other.open_low))
        high, closed = min((self.high, not self.open_high), (other.high, not other.open_high))
        return Interval(low, high, open_low, not closed)

    def stretched(self, low: float, high: float) -> "Interval":
        """The smallest interval that holds this one and both numbers."""
        wider = replace(self, low=low, open_low=False) if low <= self.low else self
        return replace(wider, high=high, open_high=False) if high >= self.high else wider

    def closed(self, column: Column) -> "Interval":
        """In a column of integers or dates, the same values between ends that are included.

        >>> Interval(5, 10, open_high=True).closed(Column("x", "BIGINT"))
        Interval(low=5, high=9, open_low=False, open_high=False)
        """
        step = STEPS.get(column.kind)
        if step is None:
            return self
        low, high = self.low, self.high
        if self.open_low:
            low = (low // step + 1) * step
        if self.open_high:
            high = (-(-high // step) - 1) * step
        # An infinite end gives NaN here, and one past 2^53 does not move.
        moved = (low > self.low or not self.open_low) and (high < self.high or not self.open_high)
        return Interval(low, high) if moved and low <= high else self

    def comparisons(self) -> list[tuple[str, float]]:
        """The operator and the operand of each bound, the lower one first."""
        low = [(">" if self.open_low else ">=", self.low)]
        high = [("<" if self.open_high else "<=", self.high)]
        bounded_low = self.open_low or self.low > -math.inf
        return low * bounded_low + high * (self.open_high or self.high < math.inf)


@dataclass(frozen=True)
class Range(Predicate):
    """The values of a column of numbers or dates that lie in an interval of `Column.number`.

    >>> miles = Range(Column("distance", "BIGINT"), Interval.half_open(500, 1000))
    >>> miles.where, miles.words
    ('distance >= 500 AND distance < 1000', 'distance 500 to 999')
    """

    column: Column
    interval: Interval

    @property
    def sql(self) -> str:
        return self._test(self.column.value)

    @property
    def where(self) -> str:
        return self._test(self.column.sql)

    @property
    def label(self) -> str:
        """The range without its column: `< 5`, `5 to 9`, `10`, `0.5 to <2` or `any`."""
        interval, column = self.interval, self.column
        bounds = interval.comparisons()
        if len(bounds) < 2 and interval.low != interval.high:
            return " ".join(f"{sign} {edge_text(column, edge)}" for sign, edge in bounds) or "any"
        step = STEPS.get(column.kind)
        if step and not (interval.low % step or interval.high % step):
            interval = interval.closed(column)
        low = ">" * interval.open_low + edge_text(column, interval.low)
        high = "<" * interval.open_high + edge_text(column, interval.high)
        return low if low == high else f"{low} to {high}"

    @property
    def words(self) -> str:
        interval = self.interval.closed(self.column)
        single = interval.low == interval.high or not self.interval.comparisons()
        return f"{self.column.name}{' =' * single} {self.label}"

    def _test(self, subject: str) -> str:
        interval, spell = self.interval, self.column.literal
        if interval.low == interval.high and not interval.empty:
            return f"{subject} = {spell(interval.low)}"
        bounds = interval.comparisons()
        if self.column.kind is Kind.TIME:  # SQL has no infinite time of day to compare with
            bounds = [(sign, edge) for sign, edge in bounds if math.isfinite(edge)]
        if [sign for sign, _ in bounds] == [">=", "<="]:
            return f"{subject} BETWEEN {spell(interval.low)} AND {spell(interval.high)}"
        tests = (f"{subject} {sign} {spell(edge)}" for sign, edge in bounds)
        # In `--where`, an invalid cell passes IS NOT NULL but no comparison.
        any_value = f"{subject} = {subject}" if self.column.format else f"{subject} IS NOT NULL"
        return " AND ".join(tests) or any_value


@dataclass(frozen=True)
class In(Predicate):
    """The cells that hold one of some values: a `Column.number` each, or else exact text.

    >>> cities = In(Column("city", "VARCHAR"), ("Rome", "Bern"))
    >>> cities.where, cities.words
    ("city IN ('Rome', 'Bern')", 'city = Rome, Bern')
    """

    column: Column
    values: tuple[float | str, ...]

    @property
    def sql(self) -> str:
        """A long list of texts becomes a join, after which rows come in no particular order."""
        column = self.column
        if not _has_literals(column):
            return among(column.text, list(map(str, self.values)))
        return self._test(column.value if column.format else column.sql)

    @property
    def case_sql(self) -> str:
        """`sql` without a join, for a branch of CASE in a scan that must keep the rows' order.

        There DuckDB tries a list's values in turn, so a long list becomes a binary search.
        """
        column, values = self.column, self.values
        stored = column.sql if _has_literals(column) else column.text
        subject = column.value if column.format else stored
        # Numbers that are held as text would sort in another order than their values.
        spelled = column.kind.ordered and any(isinstance(value, str) for value in values)
        if len(values) <= _SHORT_LIST or spelled:
            return self._test(subject)
        ordered, half = tuple(sorted(values)), len(values) // 2
        below, above = (In(column, part).case_sql for part in (ordered[:half], ordered[half:]))
        middle = column.literal(ordered[half])
        return f"CASE WHEN {subject} < {middle} THEN {below} ELSE {above} END"

    @property
    def where(self) -> str:
        return self._test(self.column.sql if _has_literals(self.column) else self.column.text)

    @property
    def label(self) -> str:
        return ", ".join(value_label(self.column, value) for value in self.values)

    @property
    def words(self) -> str:
        labels = [value_label(self.column, value) for value in self.values]
        listed = ", ".join(map(listable, labels)) if len(labels) > 1 else self.label
        return labelled(self.column.name, listed)

    def _test(self, subject: str) -> str:
        spelled = ", ".join(map(self.column.literal, self.values))
        if len(self.values) == 1:
            return f"{subject} = {spelled}"
        return f"{subject} IN ({spelled})" if self.values else "false"


@dataclass(frozen=True)
class Other(Predicate):
    """The valid cells that hold none of some values."""

    listed: In

    @property
    def sql(self) -> str:
        return f"{self.listed.column.value} IS NOT NULL AND NOT ({self.listed.sql})"

    @property
    def where(self) -> str:
        present = f"{self.listed.column.sql} IS NOT NULL"
        return f"{present} AND NOT ({self.listed.where})" if self.listed.values else present

    @property
    def words(self) -> str:
        return f"{self.listed.column.name} is other"


@dataclass(frozen=True)
class IsMissing(Predicate):
    column: Column

    @property
    def sql(self) -> str:
        return self.column.missing

    @property
    def where(self) -> str:
        return f"{self.column.sql} IS NULL"

    @property
    def words(self) -> str:
        return f"{self.column.name} is missing"


@dataclass(frozen=True)
class IsInvalid(Predicate):
    """The cells that hold something other than what their column means."""

    column: Column

    @property
    def sql(self) -> str:
        return self.column.invalid

    @property
    def where(self) -> str:
        name = self.column.sql
        return f"{name} IS NOT NULL AND try_cast({name} AS {self.column.value_type}) IS NULL"

    @property
    def words(self) -> str:
        return f"{self.column.name} is invalid"


@dataclass(frozen=True)
class And(Predicate):
    parts: tuple[Predicate, ...]

    @property
    def sql(self) -> str:
        return " AND ".join(part.sql for part in self.parts) or "true"

    @property
    def where(self) -> str:
        return " AND ".join(part.where for part in self.parts) or "true"

    @property
    def words(self) -> str:
        return " and ".join(part.words for part in self.parts)


@dataclass(frozen=True)
class Or(Predicate):
    parts: tuple[Predicate, ...]

    @property
    def sql(self) -> str:
        return _either([part.sql for part in self.parts])

    @property
    def where(self) -> str:
        return _either([part.where for part in self.parts])

    @property
    def words(self) -> str:
        return " or ".join(part.words for part in self.parts)


@dataclass(frozen=True)
class Not(Predicate):
    """The rows that do not meet a predicate, also those where it is NULL."""

    part: Predicate

    @property
    def sql(self) -> str:
        return f"({self.part.sql}) IS NOT TRUE"

    @property
    def where(self) -> str:
        # `--where` gives IS NULL its wider meaning only directly under AND, OR and NOT, so the
        # negation is moved inwards (De Morgan's laws) until IS NOT TRUE encloses no such test.
        part = self.part
        if isinstance(part, And | Or):
            opposite = Or if isinstance(part, And) else And
            return opposite(tuple(map(Not, part.parts))).where
        if isinstance(part, Not):
            return part.part.where
        if isinstance(part, Other):
            column = part.listed.column
            invalid = [IsInvalid(column)] if column.format else []
            return Or((IsMissing(column), *invalid, part.listed)).where
        if isinstance(part, IsMissing | IsInvalid):
            return f"NOT ({part.where})"
        return f"({part.where}) IS NOT TRUE"

    @property
    def words(self) -> str:
        return f"not ({self.part.words})"


@dataclass(frozen=True)
class Raw(Predicate):
    """Any other condition. `typed` is a user's own text for it, which can stand between ANDs."""

    condition: str
    typed: str | None = None

    @property
    def sql(self) -> str:
        return f"({self.condition})"

    @property
    def where(self) -> str:
        return self.typed or self.sql

    @property
    def words(self) -> str:
        return self.typed or self.condition


def labelled(name: str, label: str) -> str:
    """A column's name joined to the label of a value or a bin.

    >>> labelled("origin", "JFK"), labelled("income", "<=50K")
    ('origin = JFK', 'income is <=50K')
    """
    return f"{name} {'is' if label.startswith(('<', '>')) else '='} {label}"


def value_label(column: Column, value: float | str) -> str:
    """A value for a reader. Text that is also the label of a special bin gets quotes."""
    if not isinstance(value, str):
        return column.spell(value)
    return f'"{value}"' if value in ("other", "invalid", "missing") else value


def edge_text(column: Column, edge: float) -> str:
    """The end of a range for a reader. Only five digits or more get separators, so years do not.

    >>> [edge_text(Column("x", "DOUBLE"), edge) for edge in (2013, 40000000, 12345.5)]
    ['2013', '40,000,000', '12,345.5']
    """
    grouped = column.kind.numeric and _GROUPED_FROM <= abs(edge) < _GROUPED_BELOW
    return f"{edge:,}".removesuffix(".0") if grouped else column.spell(edge)


def _has_literals(column: Column) -> bool:
    """Whether SQL compares the column's values as they are. Other types are compared as text."""
    return column.kind.ordered or column.kind is Kind.BOOLEAN


def _either(tests: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(tests)) or ["false"]
    return distinct[0] if len(distinct) == 1 else f"({' OR '.join(distinct)})"
