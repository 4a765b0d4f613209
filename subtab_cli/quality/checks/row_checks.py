"""Checks that test each cell of one column. A missing cell violates only `not_missing`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import groupby
from typing import Literal, cast

from subtab_cli.quality.checks.check import (
    PLACEHOLDERS,
    TRUTH_VALUES,
    Batch,
    CannotRunError,
    Check,
    Measure,
)
from subtab_cli.table.predicates import In, Interval, IsInvalid, Not, Or, Predicate, Range, Raw
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.schema.formats import Format
from subtab_cli.table.sql import literal
from subtab_cli.words import exact, listing, plural

Bound = int | float | date
Category = str | int | float | bool
Case = Literal["upper", "lower", "mixed", "not_upper", "not_lower"]
TypeName = Literal[
    "any", "boolean", "integer", "float", "number", "date", "timestamp", "time", "text", "binary",
    "nested",
]  # fmt: skip

#: With fewer values than this, shares are too noisy to test, and the check passes.
FEWEST_VALUES = 10
#: Beyond this, a double cannot hold every whole number.
EXACT_INTEGERS = 2**53
#: A report lists this many of the allowed values.
_LISTED_VALUES = 8
#: A double has about 15 significant digits, so further decimal places cannot be tested.
_MOST_PLACES = 12
#: The format under which any column is compared by its text.
_AS_WRITTEN = Format("text", "VARCHAR", "(?s:.*)", "{}")


@dataclass(frozen=True, kw_only=True)
class HasType(Check):
    """`number` is `integer` or `float`. With `as_text`, the values may be stored as text.

    With `currency`, they state no other. Amounts and the times of logs also pass for text, which
    is what they are in their file. An `optional` column may be absent, and then has no values.
    """

    key, shorthand = "type", "of"
    of: TypeName
    as_text: bool = False
    currency: str | None = None
    optional: bool = False

    @property
    def required_kind(self) -> Kind | None:
        return None if self.of == "any" else Kind(self.of.replace("float", "number"))

    @property
    def tests_spelling(self) -> bool:
        return self.of == "text"

    def expected(self) -> str:
        of = "any type" if self.of == "any" else f"type {self.of}"
        return f"a column of {of}" + (f", in {self.currency}" if self.currency else "")

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = batch.find(self.columns[0])
        if column is None or self._fits(batch.stored_kind(column)):
            return []
        if self.of == "text" and column.format and column.format.special:
            return []
        present = f"NOT {column.missing}"
        if self.of == "integer" and column.kind is Kind.NUMBER:
            return [f"{column.invalid} OR {column.value} <> trunc({column.value})", present]
        parses = column.kind is self.required_kind or self._fits(column.kind)
        return [column.invalid if parses else present, present]

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        column = batch.find(self.columns[0])
        if column is None:
            return Measure(1.0, "no such column", broken=True)
        if self.currency and column.currency not in (None, self.currency):
            return Measure(1.0, f"amounts in {column.currency}", broken=True)
        stored = f"type {type_name(batch.stored_kind(column))}"
        if not row_sets or not counts[1]:
            return Measure(0.0, "no value" if row_sets else stored)
        invalid, present = counts
        # A few invalid cells make a whole CSV column text, so they count as rows and can be
        # tolerated. If no cell is invalid, or all are, the type itself is wrong.
        as_text = self.as_text or column.format == TRUTH_VALUES
        if invalid == present or not (invalid or as_text):
            return Measure(1.0, stored, broken=True)
        return super().measure(batch, row_sets, counts)

    def _fits(self, kind: Kind) -> bool:
        return self.of in ("any", type_name(kind)) or (self.of == "number" and kind.numeric)


def type_name(kind: Kind) -> TypeName:
    return "float" if kind is Kind.NUMBER else cast(TypeName, kind.value)


@dataclass(frozen=True, kw_only=True)
class NotMissing(Check):
    key = "not_missing"

    def expected(self) -> str:
        return "a value"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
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
    def required_kind(self) -> Kind:
        return (
            Kind.TIMESTAMP if isinstance(next(iter(self._bounds.values())), date) else Kind.NUMBER
        )

    def expected(self) -> str:
        words = {">=": "at least", ">": "above", "<=": "at most", "<": "below"}
        bounds = (f"{words[sign]} {spell(bound)}" for sign, bound in self._bounds.items())
        return f"values {' and '.join(bounds)}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.required_kind)
        opposite = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
        outside = [_beyond(column, opposite[sign], bound) for sign, bound in self._bounds.items()]
        return [Or((*outside, IsInvalid(column)) if column.format else tuple(outside)).sql]


def ordered(column: Column, required: Kind) -> Column:
    """The column, if it holds numbers or dates as `required`. Otherwise the check cannot run."""
    if column.kind.numeric if required.numeric else column.kind in (Kind.DATE, Kind.TIMESTAMP):
        return column
    needed = "numbers" if required.numeric else "dates"
    raise CannotRunError(
        f'"{column.name}" is of type {type_name(column.kind)}, and the check needs {needed}'
    )


def _beyond(column: Column, sign: str, bound: Bound) -> Predicate:
    """The values for which `value SIGN bound` is true.

    A `Range` has doubles for ends and casts them to the column's type. That would round a long
    integer, and fail on a date that the type cannot hold, so those get a typed literal instead.
    """
    if isinstance(bound, datetime):
        type_ = "TIMESTAMPTZ" if bound.tzinfo else "TIMESTAMP"
        return Raw(f"{column.value} {sign} {literal(bound.isoformat())}::{type_}")
    if isinstance(bound, date):  # a bound that is a day includes every time on that day
        return Raw(f"({column.value})::DATE {sign} {literal(bound.isoformat())}::DATE")
    if abs(bound) >= EXACT_INTEGERS:
        return Raw(f"{column.value} {sign} {literal(bound)}")
    if sign.startswith("<"):
        return Range(column, Interval(high=bound, open_high=sign == "<"))
    return Range(column, Interval(low=bound, open_low=sign == ">"))


def spell(value: Bound | Category) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return exact(value) if isinstance(value, float) else str(value)


@dataclass(frozen=True, kw_only=True)
class InSet(Check):
    key, shorthand, violation = "values", "allowed", "other value"
    allowed: tuple[Category, ...]

    def __post_init__(self) -> None:
        if not self.allowed:
            raise ValueError("needs at least one value")

    @property
    def tests_spelling(self) -> bool:
        return bool(self.literals)

    @property
    def literals(self) -> tuple[str, ...]:
        return texts_among(self.allowed)

    def expected(self) -> str:
        return f"values among {listing(list(map(spell, self.allowed)), _LISTED_VALUES)}"

    def expected_masked(self) -> str:
        return f"one of {plural(len(self.allowed), 'listed value')}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        tested = _has_text(column) if self.tests_spelling else f"NOT {column.missing}"
        allowed = Or(tuple(In(*group) for group in comparable(column, self.allowed)))
        # A plain NOT lets DuckDB test a dictionary and not each row. It would miss invalid cells,
        # which compare as NULL, but only a column with a format has those.
        others = Not(allowed).sql if column.format else f"NOT ({allowed.sql})"
        return [f"{others} AND {tested}"]


def texts_among(values: Sequence[Category]) -> tuple[str, ...]:
    return tuple(value for value in values if isinstance(value, str))


def comparable(
    column: Column, values: Sequence[Category]
) -> Iterator[tuple[Column, tuple[float | str, ...]]]:
    """A file's values in the form that `In` takes, each with the column to compare them with.

    Numbers and truth values are compared by value in a column of them, and all else with the
    cell's text. Neighbouring values that are compared in the same way form one group.
    """
    types = (int, float) if column.kind.numeric else (bool,) if column.kind is Kind.BOOLEAN else ()
    for by_value, group in groupby(values, lambda value: type(value) in types):
        if by_value:
            yield column, tuple(map(_exact_value, group))
        else:
            yield replace(column, format=_AS_WRITTEN), tuple(map(spell, group))


def _exact_value(value: Category) -> float | str:
    """`In` takes a truth value, or an integer that a double would round, as text."""
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) >= EXACT_INTEGERS):
        return spell(value)
    return value


def _has_text(column: Column) -> str:
    """SQL for the cells whose spelling is tested. In a text column, that includes NA and NULL."""
    plain = Column(column.name, column.type) if column.format == PLACEHOLDERS else column
    return f"NOT {plain.missing}"


@dataclass(frozen=True, kw_only=True)
class Matches(Check):
    key, shorthand = "pattern", "regex"
    regex: str

    @property
    def tests_spelling(self) -> bool:
        return True

    @property
    def literals(self) -> tuple[str, ...]:
        """The pattern's alternatives that contain literal text, not only character classes."""
        bare = re.sub(r"\\(\W)", r"\1", re.sub(r"\[.*?]|\{.*?}|\\\w", " ", self.regex))
        return tuple(each for each in re.split("[|()]", bare) if re.search(r"\w\w", each))

    def expected_masked(self) -> str:
        return "text that matches the pattern" if self.literals else self.expected()

    def expected(self) -> str:
        return f"text that matches {self.regex}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        fits = f"regexp_full_match({column.text}, {literal(self.regex)})"
        return [f"NOT {fits} AND {_has_text(column)}"]


@dataclass(frozen=True, kw_only=True)
class InCase(Check):
    """Text with no letters passes, whichever case is asked for."""

    key, shorthand = "case", "of"
    of: Case

    @property
    def tests_spelling(self) -> bool:
        return True

    @property
    def title(self) -> str:
        return self.name or super().title + (f" {self.of}" if "_" in self.of else "")

    def expected(self) -> str:
        negated, _, case = self.of.rpartition("_")
        return f"text {'that is not all in' if negated else 'in'} {case} case"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        upper, lower = (f"({column.text} = {case}({column.text}))" for case in ("upper", "lower"))
        wrong = {"upper": f"NOT {upper}", "lower": f"NOT {lower}", "mixed": f"{upper} <> {lower}"}
        wrong |= {"not_upper": f"{upper} > {lower}", "not_lower": f"{lower} > {upper}"}
        return [f"{wrong[self.of]} AND {_has_text(column)}"]


@dataclass(frozen=True, kw_only=True)
class Length(Check):
    """Bounds on the number of characters."""

    key = "length"
    min: int = 0
    max: int | None = None

    @property
    def tests_spelling(self) -> bool:
        return True

    def expected(self) -> str:
        if self.max is None:
            return f"at least {plural(self.min, 'character')}"
        return f"{self.min} to {plural(self.max, 'character')}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        fits = f">= {self.min}" if self.max is None else f"BETWEEN {self.min} AND {self.max}"
        return [f"NOT length({column.text}) {fits} AND {_has_text(column)}"]


@dataclass(frozen=True, kw_only=True)
class Decimals(Check):
    """No value may have more places than `max`, and some value must have `min`."""

    key, shorthand = "decimals", "max"
    min: int = 0
    max: int

    def __post_init__(self) -> None:
        if not 0 <= self.min <= self.max <= _MOST_PLACES:
            raise ValueError(f"takes from 0 to {_MOST_PLACES} places")

    @property
    def required_kind(self) -> Kind:
        return Kind.NUMBER

    def expected(self) -> str:
        some = f", and some value with {self.min}" if self.min else ""
        return f"at most {plural(self.max, 'decimal place')}{some}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.required_kind)
        precise = [_longer(column, self.min - 1), f"NOT {column.missing}"] if self.min else []
        return [_longer(column, self.max), *precise]

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        if self.min and not counts[1] and counts[2] >= FEWEST_VALUES:
            return Measure(1.0, "every value rounded to fewer places", broken=True)
        return super().measure(batch, row_sets, counts)


def _longer(column: Column, places: int) -> str:
    """SQL for the values with more decimal places than these."""
    # The absolute and the relative margin allow for floating-point error, as in 0.1 + 0.2.
    scaled = f"({column.number} * 1e{places})"
    return f"abs({scaled} - round({scaled})) > 1e-6 + 1e-13 * abs({scaled}) AND isfinite({scaled})"
