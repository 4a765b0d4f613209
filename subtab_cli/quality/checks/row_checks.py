"""Checks that judge each cell of a column. Missing cells offend only `not_missing`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Literal, cast

from subtab_cli.quality.checks.check import Batch, Check, Measure, Unfit, offenders
from subtab_cli.quality.checks.placeholders import has_text
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import any_of, literal, literals
from subtab_cli.words import exact, listing, plural

Bound = float | date
Category = str | float | bool
Case = Literal["upper", "lower", "mixed", "not_upper", "not_lower"]
TypeName = Literal[
    "any", "boolean", "integer", "float", "number", "date", "timestamp", "time", "text", "binary",
    "nested",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class HasType(Check):
    """`number` is `integer` or `float`. With `as_text`, the values may be stored as text."""

    key, shorthand = "type", "of"
    of: TypeName
    as_text: bool = False

    @property
    def wants(self) -> Kind | None:
        return None if self.of == "any" else Kind(self.of.replace("float", "number"))

    def expected(self) -> str:
        return "a column of any type" if self.of == "any" else f"a column of type {self.of}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        column = batch.find(self.columns[0])
        if column is None or self._fits(batch.stored_kind(column)):
            return []
        present = f"NOT {column.missing}"
        if self.of == "integer" and column.kind is Kind.NUMBER:
            return [f"{column.invalid} OR {column.value} <> trunc({column.value})", present]
        means = column.kind is self.wants or self._fits(column.kind)
        return [column.invalid if means else present, present]

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        column = batch.find(self.columns[0])
        if column is None:
            return Measure(1.0, "no such column", broken=True)
        stored = f"type {type_name(batch.stored_kind(column))}"
        if not questions or not answers[1]:
            return Measure(0.0, "no value" if questions else stored)
        strays = answers[0]
        # A few stray cells change how a whole column of a CSV file is stored, and may be tolerated.
        if strays == answers[1] or not (strays or self.as_text):
            return Measure(1.0, stored, broken=True)
        return offenders(batch, questions[0], strays)

    def _fits(self, kind: Kind) -> bool:
        return self.of in ("any", type_name(kind)) or (self.of == "number" and kind.numeric)


def type_name(kind: Kind) -> TypeName:
    return "float" if kind is Kind.NUMBER else cast(TypeName, kind.value)


@dataclass(frozen=True, kw_only=True)
class NotMissing(Check):
    key = "not_missing"

    def expected(self) -> str:
        return "a value"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        return [self.column(batch).missing]


@dataclass(frozen=True, kw_only=True)
class InRange(Check):
    """`min` and `max` are inclusive; `above` and `below` are not."""

    key = "range"
    min: Bound | None = None
    max: Bound | None = None
    above: Bound | None = None
    below: Bound | None = None

    def __post_init__(self) -> None:
        if len({isinstance(bound, date) for bound in self._bounds.values()}) != 1:
            raise ValueError("needs min, max, above or below, all numbers or all dates")

    @property
    def _bounds(self) -> dict[str, Bound]:
        bounds = {">=": self.min, ">": self.above, "<=": self.max, "<": self.below}
        return {sign: bound for sign, bound in bounds.items() if bound is not None}

    @property
    def wants(self) -> Kind:
        return (
            Kind.TIMESTAMP if isinstance(next(iter(self._bounds.values())), date) else Kind.NUMBER
        )

    def expected(self) -> str:
        words = {">=": "at least", ">": "above", "<=": "at most", "<": "below"}
        bounds = (f"{words[sign]} {spell(bound)}" for sign, bound in self._bounds.items())
        return f"values {' and '.join(bounds)}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.wants)
        opposite = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
        outside = [
            f"{compared(column, bound)} {opposite[sign]} {bound_sql(bound)}"
            for sign, bound in self._bounds.items()
        ]
        return [" OR ".join([*outside, column.invalid] if column.format else outside)]


def ordered(column: Column, wanted: Kind) -> Column:
    """The column, if it means numbers or dates as `wanted` does."""
    if column.kind.numeric if wanted.numeric else column.kind in (Kind.DATE, Kind.TIMESTAMP):
        return column
    needed = "numbers" if wanted.numeric else "dates"
    raise Unfit(
        f'"{column.name}" is of type {type_name(column.kind)}, and the check needs {needed}'
    )


def compared(column: Column, bound: Bound) -> str:
    """SQL for the value to compare with a bound. A bound that is a day takes in all of it."""
    whole_day = isinstance(bound, date) and not isinstance(bound, datetime)
    return f"({column.value})::DATE" if whole_day else column.value


def bound_sql(bound: Bound) -> str:
    if isinstance(bound, datetime):
        return f"{literal(bound.isoformat())}::{'TIMESTAMPTZ' if bound.tzinfo else 'TIMESTAMP'}"
    return f"{literal(bound.isoformat())}::DATE" if isinstance(bound, date) else literal(bound)


def spell(value: Bound | Category) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return exact(value) if isinstance(value, float) else str(value)


@dataclass(frozen=True, kw_only=True)
class InSet(Check):
    key, shorthand = "values", "allowed"
    allowed: tuple[Category, ...]

    def __post_init__(self) -> None:
        if not self.allowed:
            raise ValueError("needs at least one value")

    @property
    def judges_text(self) -> bool:
        return bool(self.quoted)

    @property
    def quoted(self) -> tuple[str, ...]:
        return texts_among(self.allowed)

    def expected(self) -> str:
        return f"values among {listing(list(map(spell, self.allowed)), 8)}"

    def discreetly(self) -> str:
        return f"one of {plural(len(self.allowed), 'listed value')}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        judged = has_text(column) if self.judges_text else f"NOT {column.missing}"
        return [f"({among(column, self.allowed)}) IS NOT true AND {judged}"]

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        measure = super().measure(batch, questions, answers)
        return replace(measure, found=measure.found.replace("offending row", "other value"))


def texts_among(values: Sequence[Category]) -> tuple[str, ...]:
    return tuple(value for value in values if isinstance(value, str))


def among(column: Column, values: Sequence[Category]) -> str:
    """SQL for whether a cell is one of some values.

    Numbers and truth values are compared by value in a column of them, and all else as text.
    """
    types = (int, float) if column.kind.numeric else (bool,) if column.kind is Kind.BOOLEAN else ()
    tests = [(column.value, [value for value in values if type(value) in types])]
    tests += [(column.text, [spell(value) for value in values if type(value) not in types])]
    return any_of(f"{sql} IN ({literals(own)})" for sql, own in tests if own)


@dataclass(frozen=True, kw_only=True)
class Matches(Check):
    key, shorthand = "pattern", "regex"
    regex: str

    @property
    def judges_text(self) -> bool:
        return True

    @property
    def quoted(self) -> tuple[str, ...]:
        """The alternatives that spell something out, rather than give classes of characters."""
        bare = re.sub(r"\\(\W)", r"\1", re.sub(r"\[.*?]|\{.*?}|\\\w", " ", self.regex))
        return tuple(each for each in re.split("[|()]", bare) if re.search(r"\w\w", each))

    def discreetly(self) -> str:
        return "text that matches the pattern" if self.quoted else self.expected()

    def expected(self) -> str:
        return f"text that matches {self.regex}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        fits = f"regexp_full_match({column.text}, {literal(self.regex)})"
        return [f"NOT {fits} AND {has_text(column)}"]


@dataclass(frozen=True, kw_only=True)
class InCase(Check):
    """Text with no letters is in every case."""

    key, shorthand = "case", "of"
    of: Case

    @property
    def judges_text(self) -> bool:
        return True

    @property
    def title(self) -> str:
        return self.name or super().title + (f" {self.of}" if "_" in self.of else "")

    def expected(self) -> str:
        return f"text in {self.of} case".replace("in not_", "that is not all in ")

    def questions(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        upper, lower = (f"({column.text} = {case}({column.text}))" for case in ("upper", "lower"))
        wrong = {"upper": f"NOT {upper}", "lower": f"NOT {lower}", "mixed": f"{upper} <> {lower}"}
        wrong |= {"not_upper": f"{upper} > {lower}", "not_lower": f"{lower} > {upper}"}
        return [f"{wrong[self.of]} AND {has_text(column)}"]


@dataclass(frozen=True, kw_only=True)
class Decimals(Check):
    key, shorthand = "decimals", "max"
    max: int

    def __post_init__(self) -> None:
        if not 0 <= self.max <= 12:
            raise ValueError("takes from 0 to 12 places")

    @property
    def wants(self) -> Kind:
        return Kind.NUMBER

    def expected(self) -> str:
        return f"at most {plural(self.max, 'decimal place')}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.wants)
        # Sums of rounded figures are off in their last bits, which is no further place.
        scaled = f"({column.number} * 1e{self.max})"
        off = f"abs({scaled} - round({scaled})) > 1e-6 + 1e-13 * abs({scaled})"
        return [f"{off} AND isfinite({scaled})"]
