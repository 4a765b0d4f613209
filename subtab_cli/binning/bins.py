"""A column's bins: labelled predicates, with codes for a sample and SQL for a scan."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from subtab_cli.arrays import Array, Ints
from subtab_cli.binning.transforms import Transform
from subtab_cli.binning.values import number_of
from subtab_cli.table.predicates import (
    And,
    In,
    Interval,
    IsInvalid,
    IsMissing,
    Not,
    Other,
    Predicate,
    Range,
    labelled,
)
from subtab_cli.table.predicates import value_label as value_label
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.crosstabs import interval
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import literal, lookup

BinKind = Literal["range", "values", "other", "invalid", "missing"]
#: For each kind, the other type whose saved ranges it accepts, along with their labels.
_SAME_SCALE = {
    Kind.INTEGER: "DOUBLE",
    Kind.NUMBER: "BIGINT",
    Kind.DATE: "TIMESTAMP",
    Kind.TIMESTAMP: "DATE",
}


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
        """Whether the bin can be an item of a rule. `other` cannot: it mixes unrelated values."""
        return self.kind != "other"


_OTHER = Bin("other", "other")
_LAST = (Bin("invalid", "invalid"), Bin("missing", "missing"))


@dataclass(frozen=True)
class ColumnBins:
    """Bins such that each cell of a column is in exactly one. A cell's code is that bin's position.

    First come ascending ranges with no gap, or sets of values and `other`. The last two are
    always `invalid` and `missing`. A bin may be empty. With a `transform`, the ranges or sets
    are of its results, such as the years of dates.
    """

    column: Column
    bins: tuple[Bin, ...]
    transform: Transform | None = None
    #: How the bins were chosen, where a column has several sets of them: `quantile`, `month`, ...
    name: str = field(default="", compare=False)

    @classmethod
    def of_ranges(
        cls, column: Column, edges: Sequence[float], transform: Transform | None = None
    ) -> "ColumnBins":
        subject = _subject(column, transform)
        bounds = zip([None, *edges], [*edges, None], strict=True)
        ranges = (Bin(range_label(subject, *pair), "range", *pair) for pair in bounds)
        return cls(column, (*ranges, *_LAST), transform)

    @classmethod
    def of_values(
        cls, column: Column, values: Sequence[float | str], transform: Transform | None = None
    ) -> "ColumnBins":
        return cls.of_groups(column, [[value] for value in values], transform)

    @classmethod
    def of_groups(
        cls,
        column: Column,
        groups: Sequence[Sequence[float | str]],
        transform: Transform | None = None,
    ) -> "ColumnBins":
        subject = _subject(column, transform)
        own = (Bin(In(subject, each).label, "values", values=each) for each in map(tuple, groups))
        return cls(column, (*own, _OTHER, *_LAST), transform)

    @classmethod
    def of_cycle(cls, column: Column, cycle: Transform) -> "ColumnBins":
        """A bin for each month, weekday or hour. The `other` bin holds infinite dates."""
        own = (Bin(label, "values", values=(float(at),)) for at, label in enumerate(cycle.cycle))
        return cls(column, (*own, Bin("infinite", "other"), *_LAST), cycle, cycle.name)

    def __len__(self) -> int:
        return len(self.bins)

    @property
    def labels(self) -> list[str]:
        return [bin_.label for bin_ in self.bins]

    @property
    def ranged(self) -> bool:
        return self.bins[0].kind == "range"

    @property
    def other(self) -> int:
        """The code of the `other` bin, or of the last range."""
        return len(self) - len(_LAST) - 1

    @cached_property
    def edges(self) -> list[float]:
        return [bin_.high for bin_ in self.bins if bin_.high is not None]

    @property
    def subject(self) -> Column:
        """The column that the ranges or sets refer to: the transform's results, if there is one."""
        return _subject(self.column, self.transform)

    def relabelled(self, labels: Sequence[str]) -> "ColumnBins":
        """The same bins, the first of which get these labels."""
        own = [replace(bin_, label=label) for bin_, label in zip(self.bins, labels, strict=False)]
        return replace(self, bins=(*own, *self.bins[len(own) :]))

    def predicate(self, code: int) -> Predicate:
        """The condition that a row is in a bin."""
        column, subject, bin_ = self.column, self.subject, self.bins[code]
        if bin_.kind == "range":
            return Range(subject, Interval.half_open(bin_.low, bin_.high))
        if bin_.kind == "values":
            return In(subject, bin_.values)
        if bin_.kind == "other":
            listed = In(subject, tuple(self._code_of))
            # A transform may give NULL for a valid cell, which is then in this bin.
            return And((Other(In(column, ())), Not(listed))) if self.transform else Other(listed)
        return IsMissing(column) if bin_.kind == "missing" else IsInvalid(column)

    def holds(self, code: int) -> str:
        """SQL for a scan: whether a row is in a bin. It may be NULL where the row is not."""
        return self.predicate(code).sql

    def where(self, code: int) -> str:
        """The condition that a person gives to `--where` to select a bin's rows."""
        return self.predicate(code).where

    def describe(self, code: int) -> str:
        """A bin with its column in words, such as `origin = JFK` or `distance 500 to 999`."""
        subject, bin_ = self.subject, self.bins[code]
        if bin_.kind not in ("range", "values"):
            return f"{subject.name} is {bin_.label}"
        if isinstance(own := self.predicate(code), Range):
            twin = Column(subject.name, _SAME_SCALE.get(subject.kind, subject.type))
            for each in (own, replace(own, column=twin)):
                if each.label == bin_.label:
                    return each.words
        return labelled(subject.name, bin_.label)

    def code(self, cells: EncodedColumn) -> Ints:
        """The code of each row of a sample."""
        # The cells' own codes for invalid and missing, -2 and -1, index the last two entries.
        codes = np.append(self.code_values(cells.values), [len(self) - 2, len(self) - 1])
        return codes.astype(np.min_scalar_type(len(self))).take(cells.codes)

    def code_values(self, values: Array) -> Ints:
        """The code of each of some values, given as in `EncodedColumn`."""
        column, other, code_of = self.subject, self.other, self._code_of
        if self.transform:
            assert self.transform.compute, "this transform is only for scans"
            values = self.transform.compute(values)
            if self.transform.cycle:
                return np.where(values < 0, other, values)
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

    @property
    def label_sql(self) -> str:
        """SQL for the label of a row's bin."""
        return self.case(list(map(literal, self.labels)))

    @property
    def valid_sql(self) -> str:
        """SQL for the code of a cell that is known to be valid. With many bins, it beats `sql`."""
        subject = self.subject
        if self.ranged:
            return interval(subject.number, self.edges)
        if self.transform and self.transform.cycle:
            return f"coalesce({subject.sql}, {self.other})"
        if subject.kind is not Kind.TEXT:
            return self.sql
        code_of = {str(value): code for value, code in self._code_of.items()}
        return lookup(subject.text, code_of, str(self.other), "INTEGER")

    def case(self, results: Sequence[object]) -> str:
        """SQL that gives each row the result, itself SQL, at the position of its bin."""
        column, subject, last = self.column, self.subject, self.other
        if self.ranged:
            # NaN is below no edge, so floats need not be tested for it in every comparison.
            value = subject.value if subject.format else subject.sql
            tests = [f"{value} < {subject.literal(edge)}" for edge in self.edges]
        else:
            tests = [In(subject, bin_.values).case_sql for bin_ in self.bins[:last]]
        cases = [f"WHEN {test} THEN {results[at]}" for at, test in enumerate(tests)]
        cases.append(f"WHEN {column.missing} THEN {results[-1]}")
        if column.format:
            cases.append(f"WHEN {column.value} IS NULL THEN {results[-2]}")
        return f"CASE {' '.join(cases)} ELSE {results[last]} END"

    @property
    def _code_of(self) -> dict[float | str, int]:
        return {value: code for code, bin_ in enumerate(self.bins) for value in bin_.values}


def range_label(column: Column, low: float | None, high: float | None) -> str:
    """The label of the bin from `low` to just below `high`, where None is no bound.

    >>> [range_label(Column("x", "BIGINT"), *pair) for pair in [(None, 5), (5, 10), (10, 11)]]
    ['< 5', '5 to 9', '10']
    >>> [range_label(Column("x", "DOUBLE"), *pair) for pair in [(0.5, 2), (2, None)]]
    ['0.5 to <2', '>= 2']
    """
    return Range(column, Interval.half_open(low, high)).label


def _subject(column: Column, transform: Transform | None) -> Column:
    return transform.result(column) if transform else column
