"""A column's bins, and the three ways to apply them: to a sample, in a scan, and as `--where`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from subtab_cli.arrays import Array, Ints
from subtab_cli.binning.values import number_of
from subtab_cli.table.predicates import In, Interval, IsInvalid, IsMissing, Other, Predicate, Range
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Column, Kind

BinKind = Literal["range", "values", "other", "invalid", "missing"]


@dataclass(frozen=True)
class Bin:
    """A range holds `low <= x < high`, where None is no bound. See `EncodedColumn` for `values`."""

    label: str
    kind: BinKind
    low: float | None = None
    high: float | None = None
    values: tuple[float | str, ...] = ()

    @property
    def in_rules(self) -> bool:
        return self.kind != "other"


@dataclass(frozen=True)
class ColumnBins:
    """Bins that take every cell. A cell's code is the position of its bin.

    First come ascending ranges with no gap, or sets of values and `other`. The last two are
    always `invalid` and `missing`. A bin may be empty.
    """

    column: Column
    bins: tuple[Bin, ...]

    @classmethod
    def of_ranges(cls, column: Column, edges: Sequence[float]) -> "ColumnBins":
        bounds = zip([None, *edges], [*edges, None], strict=True)
        ranges = (Bin(range_label(column, *pair), "range", *pair) for pair in bounds)
        return cls(column, (*ranges, *_LAST))

    @classmethod
    def of_values(cls, column: Column, values: Sequence[float | str]) -> "ColumnBins":
        return cls.of_groups(column, [[value] for value in values])

    @classmethod
    def of_groups(cls, column: Column, groups: Sequence[Sequence[float | str]]) -> "ColumnBins":
        own = (
            Bin(", ".join(value_label(column, v) for v in group), "values", values=tuple(group))
            for group in groups
        )
        return cls(column, (*own, Bin("other", "other"), *_LAST))

    def __len__(self) -> int:
        return len(self.bins)

    @property
    def ranged(self) -> bool:
        return self.bins[0].kind == "range"

    @property
    def other(self) -> int:
        """The code of the values that no bin lists, unless the bins are ranges."""
        return len(self) - 3

    @cached_property
    def edges(self) -> list[float]:
        return [bin_.high for bin_ in self.bins if bin_.high is not None]

    def code(self, cells: EncodedColumn) -> Ints:
        """The code of each row of a sample."""
        # The cells' codes for invalid and missing, -2 and -1, pick the last two.
        lookup = np.append(self.code_values(cells.values), [len(self) - 2, len(self) - 1])
        return lookup.astype(np.min_scalar_type(len(self))).take(cells.codes)

    def code_values(self, values: Array) -> Ints:
        """The code of each of some values, given as in `EncodedColumn`."""
        column, other = self.column, self.other
        code_of = {value: at for at, bin_ in enumerate(self.bins) for value in bin_.values}
        if not column.kind.ordered:
            return np.array([code_of.get(value, other) for value in values.tolist()], np.intp)
        # Numbers too long for doubles are text, in the bins or in the cells or in both.
        exact = values.dtype == object
        numbers = np.array([number_of(column, text) for text in values]) if exact else values
        if self.ranged:
            return np.searchsorted(self.edges, numbers, side="right")
        if not exact:
            code_of = {number_of(column, value): at for value, at in code_of.items()}
        pairs = zip(values.tolist(), numbers.tolist(), strict=True)
        return np.array([code_of.get(v, code_of.get(n, other)) for v, n in pairs], np.intp)

    @property
    def sql(self) -> str:
        """SQL for a row's code."""
        return self.case(range(len(self)))

    def case(self, results: Sequence[object]) -> str:
        """SQL that gives each row the result, itself SQL, at the position of its bin."""
        column, last = self.column, len(self) - 3
        value = self._subject(column.value if column.format else column.sql)
        if self.ranged:
            tests = [f"{value} < {column.literal(edge)}" for edge in self.edges]
        else:
            tests = [self._scan_among(value, bin_.values) for bin_ in self.bins[:last]]
        cases = [f"WHEN {test} THEN {results[at]}" for at, test in enumerate(tests)]
        cases.append(f"WHEN {column.missing} THEN {results[-1]}")
        if column.format:
            cases.append(f"WHEN {value} IS NULL THEN {results[-2]}")
        return f"CASE {' '.join(cases)} ELSE {results[last]} END"

    def predicate(self, code: int) -> Predicate:
        """The condition that a row is in a bin."""
        column, bin_ = self.column, self.bins[code]
        if bin_.kind == "range":
            return Range(column, Interval.half_open(bin_.low, bin_.high))
        if bin_.kind == "values":
            return In(column, bin_.values)
        if bin_.kind == "other":
            return Other(In(column, tuple(value for each in self.bins for value in each.values)))
        return IsMissing(column) if bin_.kind == "missing" else IsInvalid(column)

    def holds(self, code: int) -> str:
        """SQL for a scan: whether a row is in a bin."""
        return f"{self.sql} = {code}"

    def where(self, code: int) -> str:
        """The condition that a person gives to `--where` to select a bin's rows."""
        column, bin_ = self.column, self.bins[code]
        name = self._subject(column.sql)
        if bin_.kind == "missing":
            return f"{column.sql} IS NULL"
        if bin_.kind == "invalid":
            unread = f"try_cast({name} AS {column.value_type}) IS NULL"
            return f"{column.sql} IS NOT NULL AND {unread}"
        if bin_.kind == "values":
            return self._among(name, bin_.values)
        if bin_.kind == "other":
            named = [value for each in self.bins for value in each.values]
            rest = [f"NOT ({self._among(name, named)})"] if named else []
            return " AND ".join([f"{column.sql} IS NOT NULL", *rest])
        bounds = [(">=", bin_.low), ("<", bin_.high)]
        tests = [f"{name} {op} {column.literal(edge)}" for op, edge in bounds if edge is not None]
        return " AND ".join(tests) or f"{name} = {name}"

    def describe(self, code: int) -> str:
        """A bin with its column in words, such as `origin = JFK` or `distance 500 to 999`."""
        name, bin_ = self.column.name, self.bins[code]
        is_comparison = bin_.kind == "values" and bin_.label.startswith(("<", ">"))
        if is_comparison or bin_.kind in ("missing", "invalid", "other"):
            return f"{name} is {bin_.label}"
        is_span = bin_.kind == "range" and (bin_.label[:1] in "<>" or " to " in bin_.label)
        return f"{name} {bin_.label}" if is_span else f"{name} = {bin_.label}"

    def _subject(self, sql: str) -> str:
        """What values are compared with: the cell, or its text if its type has no literal."""
        plain = self.column.kind.ordered or self.column.kind is Kind.BOOLEAN
        return sql if plain else self.column.text

    def _among(self, subject: str, values: Sequence[float | str]) -> str:
        spelled = ", ".join(map(self.column.literal, values))
        return f"{subject} = {spelled}" if len(values) == 1 else f"{subject} IN ({spelled})"

    def _scan_among(self, subject: str, values: Sequence[float | str]) -> str:
        """A binary search in SQL, since within CASE DuckDB tries a list's values in turn.

        A subquery would be quicker still, but its join loses the order of the rows.
        """
        spelled = self.column.kind.ordered and any(isinstance(value, str) for value in values)
        if len(values) <= _SHORT_LIST or spelled:  # text would not sort as its numbers do
            return self._among(subject, values)
        ordered, half = sorted(values), len(values) // 2
        below, above = (self._scan_among(subject, v) for v in (ordered[:half], ordered[half:]))
        middle = self.column.literal(ordered[half])
        return f"CASE WHEN {subject} < {middle} THEN {below} ELSE {above} END"


_SHORT_LIST = 12
_LAST = (Bin("invalid", "invalid"), Bin("missing", "missing"))


def value_label(column: Column, value: float | str) -> str:
    if not isinstance(value, str):
        return column.spell(value)
    return f'"{value}"' if value in ("other", "invalid", "missing") else value


def edge_text(column: Column, edge: float) -> str:
    """
    >>> [edge_text(Column("x", "DOUBLE"), edge) for edge in (2013, 40000000, 12345.5)]
    ['2013', '40,000,000', '12,345.5']
    """
    grouped = column.kind.numeric and 1e4 <= abs(edge) < 1e16
    return f"{edge:,}".removesuffix(".0") if grouped else column.spell(edge)


def range_label(column: Column, low: float | None, high: float | None) -> str:
    """
    >>> [range_label(Column("x", "BIGINT"), *pair) for pair in [(None, 5), (5, 10), (10, 11)]]
    ['< 5', '5 to 9', '10']
    >>> [range_label(Column("x", "DOUBLE"), *pair) for pair in [(0.5, 2), (2, None)]]
    ['0.5 to <2', '>= 2']
    """
    if low is None or high is None:
        if low is not None:
            return f">= {edge_text(column, low)}"
        return "any" if high is None else f"< {edge_text(column, high)}"
    step = {Kind.INTEGER: 1, Kind.DATE: 86400}.get(column.kind)
    if step is None or low % step or high % step or high - step == high:
        return f"{edge_text(column, low)} to <{edge_text(column, high)}"
    return " to ".join(dict.fromkeys([edge_text(column, low), edge_text(column, high - step)]))
