"""Checks that relate rows to each other, or the columns of a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.notes import MASK
from subtab_cli.quality.checks.check import Batch, Check, Measure, offenders
from subtab_cli.table.queries.sandbox import condition_on
from subtab_cli.table.scans.violations import KeyConstraint, Rows
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import all_of, any_of
from subtab_cli.words import listing

#: Text in SQL, and whole numbers that are long enough to identify someone.
_LITERAL = re.compile(r"'(?:[^']|'')*'|\$(\w*)\$.*?\$\1\$|(?<![\w.])\d{5,}\b", re.DOTALL)


def _filled(columns: Sequence[Column]) -> str:
    return all_of(f"NOT {column.missing}" for column in columns)


@dataclass(frozen=True, kw_only=True)
class Unique(Check):
    """A row offends if it repeats an earlier one in these columns, or with none given, in all."""

    key, arity = "unique", range(1000)

    def expected(self) -> str:
        if not self.columns:
            return "no duplicate rows"
        return f"no repeated {'value' if len(self.columns) == 1 else 'combination'}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        columns = list(map(batch.column, self.columns))
        key = tuple(map(batch.stored_sql, columns or batch.table.columns))
        return [KeyConstraint(key, where=_filled(columns))]

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        measure = offenders(batch, questions[0], answers[0])
        return replace(measure, found=measure.found.replace("offending row", "repeat"))


@dataclass(frozen=True, kw_only=True)
class FixedBy(Check):
    """A row offends if most rows that agree with it in the `keys` have another value."""

    key, shorthand = "fixed_by", "keys"
    keys: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.keys:
            raise ValueError("needs a column")

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.columns, *self.keys)

    @property
    def title(self) -> str:
        return self.name or f"{super().title} {', '.join(self.keys)}"

    def expected(self) -> str:
        return f"one {self.columns[0]} for each {listing(self.keys)}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        columns = list(map(batch.column, self.reads))
        value, *keys = map(batch.stored_sql, columns)
        return [KeyConstraint(tuple(keys), value, _filled(columns))]


@dataclass(frozen=True, kw_only=True)
class Holds(Check):
    """A row offends if the condition is false, or unknown because a cell is invalid.

    With `when`, only the rows that meet it are judged. `columns` are those that either reads.
    """

    key, shorthand, arity = "sql", "condition", range(1000)
    when: str | None = None
    condition: str

    @property
    def expressions(self) -> tuple[str, ...]:
        return (self.condition,) if self.when is None else (self.when, self.condition)

    @property
    def title(self) -> str:
        return self.name or self.expected()

    @property
    def quoted(self) -> tuple[str, ...]:
        return tuple(found[0].strip("'") for found in _LITERAL.finditer(self.expected()))

    def samples(self, column: Column) -> bool:
        """A sample also tells whether what the check quotes is personal."""
        return super().samples(column) or bool(self.quoted)

    def masked(self) -> "Holds":
        """The check without the values that it quotes. It is for wording, and cannot run."""
        when = self.when and _LITERAL.sub(MASK, self.when)
        return replace(self, when=when, condition=_LITERAL.sub(MASK, self.condition))

    def expected(self) -> str:
        return " ".join(" when ".join(reversed(self.expressions)).split())

    def questions(self, batch: Batch) -> Sequence[Rows]:
        invalid = [c.invalid for c in map(batch.column, self.columns) if c.format]
        table = replace(batch.table, columns=tuple(map(batch.column, self.columns)))
        *premises, holds = (condition_on(table, each, self.key) for each in self.expressions)
        fails = f"coalesce(NOT ({holds}), {any_of(invalid)})" if invalid else f"NOT ({holds})"
        return [all_of([*premises, fails])]
