"""Checks over several rows or columns: keys, functional dependencies and SQL conditions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.notes import MASK
from subtab_cli.quality.checks.check import Batch, Check
from subtab_cli.table.queries.sandbox import condition_on
from subtab_cli.table.scans.violations import KeyConstraint, Rows
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import all_of, any_of
from subtab_cli.words import listing

#: More columns than any check is given.
_ANY_NUMBER = range(1000)
#: SQL's string literals, and whole numbers that are long enough to identify someone.
_LITERAL = re.compile(r"'(?:[^']|'')*'|\$(\w*)\$.*?\$\1\$|(?<![\w.])\d{5,}\b", re.DOTALL)


def _filled(columns: Sequence[Column]) -> str:
    return all_of(f"NOT {column.missing}" for column in columns)


@dataclass(frozen=True, kw_only=True)
class Unique(Check):
    """No row may repeat an earlier one in these columns, or in all columns if none is given."""

    key, arity, violation = "unique", _ANY_NUMBER, "repeat"

    def expected(self) -> str:
        if not self.columns:
            return "no duplicate rows"
        return f"no repeated {'value' if len(self.columns) == 1 else 'combination'}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        columns = list(map(batch.column, self.columns))
        key = tuple(map(batch.stored_sql, columns or batch.table.columns))
        return [KeyConstraint(key, where=_filled(columns))]


@dataclass(frozen=True, kw_only=True)
class FixedBy(Check):
    """A functional dependency: the `keys` determine the column.

    A row violates it if its value is not the commonest among the rows with the same keys.
    """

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

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        columns = list(map(batch.column, self.reads))
        value, *keys = map(batch.stored_sql, columns)
        return [KeyConstraint(tuple(keys), value, _filled(columns))]


@dataclass(frozen=True, kw_only=True)
class Holds(Check):
    """A row violates this check if the condition is false, or unknown because a cell is invalid.

    With `when`, only the rows that meet it are tested. `columns` are those that the SQL reads.
    """

    key, shorthand, arity = "sql", "condition", _ANY_NUMBER
    when: str | None = None
    condition: str

    @property
    def expressions(self) -> tuple[str, ...]:
        return (self.condition,) if self.when is None else (self.when, self.condition)

    @property
    def title(self) -> str:
        return self.name or self.expected()

    @property
    def literals(self) -> tuple[str, ...]:
        return tuple(found[0].strip("'") for found in _LITERAL.finditer(self.expected()))

    def needs_sample(self, column: Column) -> bool:
        """The sample also shows whether the column is personal, and so its literals are too."""
        return super().needs_sample(column) or bool(self.literals)

    def masked(self) -> "Holds":
        """This check with its literals masked. It serves for messages only, and cannot run."""
        when = self.when and _LITERAL.sub(MASK, self.when)
        return replace(self, when=when, condition=_LITERAL.sub(MASK, self.condition))

    def expected(self) -> str:
        return " ".join(" when ".join(reversed(self.expressions)).split())

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        invalid = [c.invalid for c in map(batch.column, self.columns) if c.format]
        table = replace(batch.table, columns=tuple(map(batch.column, self.columns)))
        *premises, holds = (condition_on(table, each, self.key) for each in self.expressions)
        fails = f"coalesce(NOT ({holds}), {any_of(invalid)})" if invalid else f"NOT ({holds})"
        return [all_of([*premises, fails])]
