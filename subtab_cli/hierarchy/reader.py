"""Reading the domains of hierarchies from a table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Array, Ints
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.domains import Domain, Points
from subtab_cli.hierarchy.rules import MOST_CLUSTERED, RuleCounter
from subtab_cli.notes import note
from subtab_cli.options.declare import with_defaults
from subtab_cli.options.tah import CorrelationOptions
from subtab_cli.spelling import option
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.statistics import extent
from subtab_cli.table.scans.value_counts import (
    ValueCounts,
    count_combinations,
    count_values,
    estimate_distinct,
)
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import all_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural

#: Above this many distinct values, numbers are taken from the sample and categories are refused.
#: It bounds the memory of a domain and the size of its file.
MOST_VALUES = 100_000
#: The number of distinct values is only estimated from the sample. The exact count is skipped if
#: the estimate exceeds the limit by this factor.
_ESTIMATE_MARGIN = 1.5
#: Above this many columns, one scan for all is faster than planning a scan for each.
_MANY_COLUMNS = 40
#: An `approximate` reader takes a column's scale from the sample if its relative standard error is
#: below this, which is too little to matter in a ranking.
_MOST_SCALE_ERROR = 0.02
#: Among more columns than this, no one scale matters, so it takes them all from the sample.
_MOST_COUNTED = 100


class EmptyColumnError(UsageError):
    """A column has no value to build a hierarchy from."""


def matching_column(table: Table, stored: Column) -> Column | None:
    """The table's column with the name of a hierarchy's column. Raises if their types differ."""
    if stored.name.lower() not in map(str.lower, table.names):
        return None
    column = table.column(stored.name)
    if (column.kind.numeric, column.kind.temporal) != (stored.kind.numeric, stored.kind.temporal):
        raise UsageError(
            f'"{column.name}" is of type {column.kind} in {table.name}, '
            f"but its hierarchy is for type {stored.kind}"
        )
    return column


def weights_by_name(table: Table, weights: Mapping[str, float] | None) -> dict[str, float]:
    """A user's weights, checked, and keyed by the columns' exact names."""
    if not all(0 <= weight < math.inf for weight in (weights or {}).values()):
        raise UsageError(f"{option('weights')} must be 0 or more")
    return {table.column(name).name: float(weight) for name, weight in (weights or {}).items()}


@dataclass(frozen=True)
class DomainReader:
    """Reads domains from a table whose types are inferred. `options` includes the defaults.

    `expected` is how many domains will be read. An `approximate` reader skips the scan for a column
    of numbers if the sample gives its scale precisely enough, and all scans for very many.
    """

    table: Table
    options: CorrelationOptions = field(
        default_factory=lambda: with_defaults(CorrelationOptions, {})
    )
    expected: int = 1
    approximate: bool = False

    def domain(self, columns: Sequence[Column]) -> Domain:
        """The domain of any one column, or of several columns of numbers or dates."""
        unordered = [column for column in columns if not column.kind.ordered]
        if not unordered:
            return self.points(columns)
        column = unordered[0]
        if len(columns) > 1:
            raise UsageError(
                f'{option("joint")} takes numbers and dates, which "{column.name}" is not'
            )
        categories = self._rules.categories(self._cells[column.name], *self.category_counts(column))
        if len(categories.known) == MOST_CLUSTERED < len(categories.values):
            rest = plural(len(categories.values) - MOST_CLUSTERED, "rarest value")
            note(f'the {rest} of "{column.name}" share one leaf')
        return categories

    def points(self, columns: Sequence[Column]) -> Points:
        """The values of ordered columns, in the rows where all of them are finite."""
        numbers = [column.number for column in columns]
        finite = all_of(f"isfinite({number})" for number in numbers)
        in_sample = np.column_stack([self._numbers(column) for column in columns])
        values, counts = _distinct(in_sample[np.isfinite(in_sample).all(axis=1)])
        sampled = not self.table.sample.whole
        if self._scans and not (self.approximate and _scale_is_precise(values, counts)):
            limit = MOST_VALUES // len(columns)
            found = self._count_exactly(columns, numbers, finite, counts, limit)
            if sampled := found is None:
                values, counts = self._scale_up(values, counts, numbers, finite)
            else:
                values, counts = np.column_stack(found[:-1]), found[-1]
        if not len(counts):
            names = listing([f'"{column.name}"' for column in columns])
            raise EmptyColumnError(f"no row has a value in {names}")
        return Points(tuple(columns), values, counts, sampled)

    @property
    def _scans(self) -> bool:
        """Whether values are counted in the table, and not only in its sample."""
        rough = self.approximate and self.expected > _MOST_COUNTED
        return not self.table.sample.whole and not rough

    @cached_property
    def _cells(self) -> dict[str, EncodedColumn]:
        return {cells.column.name: cells for cells in self.table.sample.cells}

    def _numbers(self, column: Column) -> Array:
        """A column's number in each row of the sample, or NaN where it has none."""
        if (cells := self._cells[column.name]).ordered:
            return cells.numbers
        read = f"SELECT coalesce({column.number}, 'nan') FROM ({self.table.sample.table.source})"
        return self.table.engine.arrays(read)[0]

    def category_counts(self, column: Column) -> tuple[tuple[str, ...], Ints]:
        """A column's distinct values as text, and their exact counts."""
        cells = self._cells[column.name]
        found: list[Array] | None = [cells.values, cells.counts]
        text = f"({column.value})::VARCHAR"
        if cells.ordered:
            found = count_combinations(
                self.table, [column], [text], f"{text} IS NOT NULL", MOST_VALUES
            )
        elif self._scans:
            found = self._count_exactly(
                [column], [text], f"{text} IS NOT NULL", cells.counts, MOST_VALUES
            )
        if found is None:
            raise LimitError(f'"{column.name}" has over {MOST_VALUES:,} distinct values')
        if not len(found[0]):
            raise EmptyColumnError(f'no row has a value in "{column.name}"')
        return tuple(found[0].tolist()), found[1]

    def _count_exactly(
        self, columns: Sequence[Column], keys: Sequence[str], keep: str, in_sample: Ints, limit: int
    ) -> list[Array] | None:
        """The distinct values of `keys` and their counts, or None if there are over `limit`.

        The scan is skipped if the counts `in_sample` already predict far too many values.
        """
        share = len(self.table.sample.rows) / self.table.size
        if estimate_distinct(in_sample, share) > _ESTIMATE_MARGIN * limit:
            return None
        if len(columns) == 1 and (counted := self._counted.get(columns[0].name)):
            found = _ascending(counted)
            return found if len(found[-1]) <= limit else None
        return count_combinations(self.table, columns, keys, keep, limit)

    @cached_property
    def _counted(self) -> dict[str, ValueCounts]:
        """The counts by column name, if so many domains are expected that one scan is faster.

        Categories that are parsed from text are left out, since that scan counts their spellings.
        """
        in_bulk = self.expected > max(_MANY_COLUMNS, len(self.table.columns) // 2)
        every = count_values(self.table, self.table.sample) if in_bulk else []
        return {
            each.column.name: each
            for each in every
            if each.complete and (each.column.kind.ordered or not each.column.format)
        }

    def _scale_up(
        self, values: Array, counts: Ints, numbers: Sequence[str], keep: str
    ) -> tuple[Array, Ints]:
        """The sample's values, with their counts scaled up to the table's exact total.

        A single column also gets the table's exact minimum and maximum.
        """
        total, low, high = extent(self.table, numbers, keep)
        if len(numbers) == 1 or not len(counts):
            rows = np.concatenate([values.repeat(counts, axis=0), [low, high]])
            values, counts = _distinct(rows)
        return values, np.diff(
            np.round(counts.cumsum() * (total / counts.sum())), prepend=0
        ).astype(np.int64)

    @cached_property
    def _rules(self) -> RuleCounter:
        return RuleCounter(self.table, self.options, self.expected)


def _distinct(rows: Array) -> tuple[Array, Ints]:
    if rows.shape[1] > 1:  # adding 0.0 turns -0.0 into 0.0
        return np.unique(rows + 0.0, axis=0, return_counts=True)
    values, counts = np.unique(rows, return_counts=True)
    return values[:, None], counts


def _scale_is_precise(values: Array, counts: Ints) -> bool:
    """Whether the sample's mean absolute deviation has a small standard error.

    It does not if the column has a heavy tail, or is constant but for a rare value.
    """
    if len(values) < 2:
        return False
    numbers = (values[:, 0] / np.abs(values).max()).repeat(counts)
    deviations = np.abs(numbers - np.median(numbers))
    return bool(deviations.std() < _MOST_SCALE_ERROR * deviations.mean() * len(numbers) ** 0.5)


def _ascending(counted: ValueCounts) -> list[Array]:
    """A column's distinct values, and their counts."""
    values: Array
    if counted.column.kind.ordered:
        values, counts = counted.ascending()
    else:
        values, counts = np.array(counted.texts, dtype=object), counted.counts
    distinct, at = np.unique(values, return_inverse=True)
    return [distinct, np.bincount(at, counts, len(distinct)).astype(np.int64)]
