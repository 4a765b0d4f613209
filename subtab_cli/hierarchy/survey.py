"""Reading the domains of hierarchies from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Array, Ints
from subtab_cli.binning import BIN_COUNT
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.domains import Categories, Points
from subtab_cli.hierarchy.evidence import Evidence
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.statistics import extent
from subtab_cli.table.scans.value_counts import (
    ValueCounts,
    cell_sql,
    count_combinations,
    count_values,
    estimate_distinct,
)
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import all_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: Past so many distinct values, numbers come from the sample and categories are refused.
MOST_VALUES = 100_000
#: Past so many columns, planning a scan for each costs more than the scans do.
_MANY_COLUMNS = 40
#: The greatest relative standard error of a scale that a rough survey takes from the sample.
_ROUGHNESS = 0.02


class EmptyColumnError(UsageError):
    """There is no value to arrange."""


@dataclass(frozen=True)
class Survey:
    """`table` knows its columns' meanings. The next three fields are those of `Evidence`.

    With `in_bulk`, all columns are counted at once, which pays if most of a wide table's are read.
    A `rough` survey leaves a column of numbers uncounted if the sample tells its scale well.
    """

    table: Table
    weights: Mapping[str, float] = field(default_factory=dict)
    popularity: float = 0
    bin_count: int = BIN_COUNT
    in_bulk: bool = False
    rough: bool = False

    def reading(self, columns: int) -> "Survey":
        """This survey, set to read so many of the table's columns one by one."""
        return replace(self, in_bulk=columns > max(_MANY_COLUMNS, len(self.table.columns) // 2))

    def points(self, columns: Sequence[Column]) -> Points:
        """The values of ordered columns, in the rows where all of them are finite."""
        numbers = [column.number for column in columns]
        finite = all_of(f"isfinite({number})" for number in numbers)
        drawn = np.column_stack([self._numbers(column) for column in columns])
        values, counts = _distinct(drawn[np.isfinite(drawn).all(axis=1)])
        sampled = not self.table.sample.whole
        if sampled and not (self.rough and _tells_scale(values, counts)):
            limit = MOST_VALUES // len(columns)
            found = self._tally(columns, numbers, finite, counts, limit)
            if sampled := found is None:
                values, counts = self._scale_up(values, counts, numbers, finite)
            else:
                values, counts = np.column_stack(found[:-1]), found[-1]
        if not len(counts):
            names = listing([f'"{column.name}"' for column in columns])
            raise EmptyColumnError(f"no row has a value in {names}")
        return Points(tuple(columns), values, counts, sampled)

    def categories(self, column: Column) -> Categories:
        """A column's values with exact counts, and their rules from a sample of each."""
        return self._evidence.categories(self.cells(column), *self._values(column))

    def cells(self, column: Column) -> EncodedColumn:
        return self._cells[column.name]

    @cached_property
    def _cells(self) -> dict[str, EncodedColumn]:
        return {cells.column.name: cells for cells in self.table.sample.cells}

    def _numbers(self, column: Column) -> Array:
        if (cells := self.cells(column)).ordered:
            return cells.numbers
        read = f"SELECT coalesce({column.number}, 'nan') FROM ({self.table.sample.table.source})"
        return self.table.engine.arrays(read)[0]

    def _values(self, column: Column) -> tuple[tuple[str, ...], Ints]:
        cells = self.cells(column)
        found: list[Array] | None = [cells.values, cells.counts]
        if not self.table.sample.whole:
            text = cell_sql(column)
            found = self._tally([column], [text], f"{text} IS NOT NULL", cells.counts, MOST_VALUES)
        if found is None:
            raise LimitError(f'"{column.name}" has over {MOST_VALUES:,} distinct values')
        if not len(found[0]):
            raise EmptyColumnError(f'no row has a value in "{column.name}"')
        return tuple(found[0].tolist()), found[1]

    def _tally(
        self, columns: Sequence[Column], keys: Sequence[str], keep: str, drawn: Ints, limit: int
    ) -> list[Array] | None:
        """Exact counts, unless the counts `drawn` in the sample foretell far too many values."""
        share = len(self.table.sample.rows) / self.table.size
        if estimate_distinct(drawn, share) > 1.5 * limit:
            return None
        if len(columns) == 1 and (counted := self._counted.get(columns[0].name)):
            found = _ascending(counted)
            return found if len(found[-1]) <= limit else None
        return count_combinations(self.table, columns, keys, keep, limit)

    @cached_property
    def _counted(self) -> dict[str, ValueCounts]:
        """The exact counts that were taken in bulk, of columns whose cells are their values."""
        every = count_values(self.table, self.table.sample) if self.in_bulk else []
        return {
            each.column.name: each
            for each in every
            if each.complete and (each.column.kind.ordered or not each.column.format)
        }

    def _scale_up(
        self, values: Array, counts: Ints, numbers: Sequence[str], keep: str
    ) -> tuple[Array, Ints]:
        """The sample's counts scaled to the exact total, with a single column's exact ends."""
        total, low, high = extent(self.table, numbers, keep)
        if len(numbers) == 1 or not len(counts):
            rows = np.concatenate([values.repeat(counts, axis=0), [low, high]])
            values, counts = _distinct(rows)
        return values, np.diff(
            np.round(counts.cumsum() * (total / counts.sum())), prepend=0
        ).astype(np.int64)

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.table, self.weights, self.popularity, self.bin_count)


def _distinct(rows: Array) -> tuple[Array, Ints]:
    if rows.shape[1] > 1:
        return np.unique(rows + 0.0, axis=0, return_counts=True)
    values, counts = np.unique(rows, return_counts=True)
    return values[:, None], counts


def _tells_scale(values: Array, counts: Ints) -> bool:
    """Whether a sample's mean deviation is sure, which a heavy tail or a rare value prevents."""
    if len(values) < 2:
        return False
    numbers = (values[:, 0] / np.abs(values).max()).repeat(counts)
    deviations = np.abs(numbers - np.median(numbers))
    return bool(deviations.std() < _ROUGHNESS * deviations.mean() * len(numbers) ** 0.5)


def _ascending(counted: ValueCounts) -> list[Array]:
    """A column's distinct values, and their counts."""
    values: Array
    if counted.column.kind.ordered:
        values, counts = counted.ascending()
    else:
        values, counts = np.array(counted.texts, dtype=object), counted.counts
    distinct, at = np.unique(values, return_inverse=True)
    return [distinct, np.bincount(at, counts, len(distinct)).astype(np.int64)]
