"""Reading the domains of hierarchies from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from subtab_cli.arrays import Array, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import BIN_COUNT, fit_column
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.domains import Attribute, Categories, Points
from subtab_cli.notes import note
from subtab_cli.table import frequencies, tallies
from subtab_cli.table.column import Column
from subtab_cli.table.sample import Cells
from subtab_cli.table.sql import all_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: Past so many distinct values, numbers come from the sample and categories are refused.
MOST_VALUES = 100_000
#: So many categories, the commonest, are clustered.
MOST_CLUSTERED = 5_000
#: A category with fewer rows in the sample gets a sample of its own, of about half as many again.
_ENOUGH_ROWS = 8
#: An attribute's commonest values count as evidence, as far as all rules fit in `_MOST_RULES`.
_MOST_CONSEQUENCES = 500
_MOST_RULES = 4_000_000
#: In a very wide table, only so many pairs of a column of categories and an attribute are read.
_MOST_PAIRS = 10_000
_FEWEST_ATTRIBUTES = 20
#: Past so many columns, planning a scan for each costs more than the scans do.
_MANY_COLUMNS = 40


class EmptyColumnError(UsageError):
    """There is no value to arrange."""


@dataclass(frozen=True, eq=False)
class _Evidence:
    """A column of the sample, in the bins that rules conclude."""

    cells: Cells
    bins: ColumnBins

    @property
    def name(self) -> str:
        return self.cells.column.name

    @cached_property
    def codes(self) -> Ints:
        return self.bins.code(self.cells)

    @cached_property
    def width(self) -> int:
        """How many bins are evidence. Sharing a missing, invalid or `other` cell is none."""
        return sum(each.kind in ("range", "values") for each in self.bins.bins)


@dataclass(frozen=True)
class Survey:
    """`table` knows its columns' meanings. The rest says how categories are correlated.

    `weights` are the attributes' by name. `popularity` is the least rows, or share of rows, of
    a value that has rules. Numbers are evidence in `bin_count` ranges. With `in_bulk`, all
    columns are counted at once, which pays if most of a wide table's will be read.
    """

    table: Table
    weights: Mapping[str, float] = field(default_factory=dict)
    popularity: float = 0
    bin_count: int = BIN_COUNT
    in_bulk: bool = False

    def reading(self, columns: int) -> "Survey":
        """This survey, set to read so many of the table's columns one by one."""
        return replace(self, in_bulk=columns > max(_MANY_COLUMNS, len(self.table.columns) // 2))

    def points(self, columns: Sequence[Column]) -> Points:
        """The values of ordered columns, in the rows where all of them are finite."""
        numbers = [column.number for column in columns]
        finite = all_of(f"isfinite({number})" for number in numbers)
        drawn = np.column_stack([self._numbers(column) for column in columns])
        values, counts = _distinct(drawn[np.isfinite(drawn).all(axis=1)])
        sampled = False
        if not self.table.sample.whole:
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
        values, counts = self._values(column)
        least = self.popularity * (self.table.size if self.popularity < 1 else 1)
        commonest = np.argsort(-counts, kind="stable")[:MOST_CLUSTERED]
        known = np.sort(commonest[counts[commonest] >= least - 1e-9])
        evidence = self._evidence(column, len(known))
        names = [values[at] for at in known.tolist()]
        seen, together = _count_rules(self.cells(column), names, evidence)
        scarce = np.flatnonzero(seen < np.minimum(counts[known], _ENOUGH_ROWS))
        if len(scarce):
            wanted = {names[at]: int(counts[known[at]]) for at in scarce.tolist()}
            read = {column.name, *(each.name for each in evidence)}
            table = self.table.select([at for at, n in enumerate(self.table.names) if n in read])
            extra = tallies.strata(table, column, wanted, 3 * _ENOUGH_ROWS // 2)
            cells = {each.column.name: each for each in extra.cells}
            more = [_Evidence(cells[each.name], each.bins) for each in evidence]
            seen[scarce], together[scarce] = _count_rules(cells[column.name], list(wanted), more)
        examined = np.zeros(len(values), dtype=np.int64)
        examined[known] = seen
        attributes = tuple(
            Attribute(each.name, self.weights.get(each.name, 1.0), each.width) for each in evidence
        )
        return Categories(column, values, counts, attributes, examined, together[seen > 0])

    def cells(self, column: Column) -> Cells:
        return self._cells[column.name]

    @cached_property
    def _cells(self) -> dict[str, Cells]:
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
            text = f"({column.value})::VARCHAR"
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
        once, twice = int((drawn == 1).sum()), int((drawn == 2).sum())
        share = len(self.table.sample.rows) / self.table.size
        # Chao's lower bound on the number of values, for a sample without replacement.
        unseen = once**2 / (2 * twice + once * share / (1 - share) + 1)
        if len(drawn) + unseen > 1.5 * limit:
            return None
        if len(columns) == 1 and (counted := self._counted.get(columns[0].name)):
            found = _ascending(counted)
            return found if len(found[-1]) <= limit else None
        return tallies.tally(self.table, columns, keys, keep, limit)

    @cached_property
    def _counted(self) -> dict[str, frequencies.Tally]:
        """The exact counts that were taken in bulk, of columns whose cells are their values."""
        every = frequencies.tallies(self.table, self.table.sample) if self.in_bulk else []
        return {
            each.column.name: each
            for each in every
            if each.complete and (each.column.kind.ordered or not each.column.format)
        }

    def _scale_up(
        self, values: Array, counts: Ints, numbers: Sequence[str], keep: str
    ) -> tuple[Array, Ints]:
        """The sample's counts scaled to the exact total, with a single column's exact ends."""
        total, low, high = tallies.extent(self.table, numbers, keep)
        if len(numbers) == 1 or not len(counts):
            rows = np.concatenate([values.repeat(counts, axis=0), [low, high]])
            values, counts = _distinct(rows)
        return values, np.diff(
            np.round(counts.cumsum() * (total / counts.sum())), prepend=0
        ).astype(np.int64)

    def _evidence(self, column: Column, premises: int) -> list[_Evidence]:
        """The other columns that describe rows."""
        others = [cells for cells in self._describing if cells.column.name != column.name]
        others = others[: self._most_attributes]
        if len(self._describing) > self._most_attributes + 1:
            note(f"categories are compared on {len(others)} columns; --weight chooses which")
        texts = sum(not cells.ordered for cells in others)
        most = min(_MOST_CONSEQUENCES, max(10, _MOST_RULES // max(premises * texts, 1)))
        return [self._binned(c, 0 if c.ordered else min(most, len(c.values))) for c in others]

    @cached_property
    def _binned(self) -> Callable[[Cells, int], _Evidence]:
        """Numbers in ranges, or so many commonest values. Many trees share each."""

        def binned(cells: Cells, most: int) -> _Evidence:
            bins = _commonest(cells, most) if most else fit_column(cells, self.bin_count)
            return _Evidence(cells, bins)

        return cache(binned)

    @cached_property
    def _most_attributes(self) -> int:
        premises = sum(not cells.ordered for cells in self._cells.values())
        return max(_FEWEST_ATTRIBUTES, len(self.weights) + 1, _MOST_PAIRS // max(premises, 1))

    @cached_property
    def _describing(self) -> list[Cells]:
        """Those that were given a weight come first."""
        describing = [
            cells
            for name, cells in self._cells.items()
            if len(cells.values) and self.weights.get(name, role_of(cells) is Role.PLAIN)
        ]
        return sorted(describing, key=lambda cells: cells.column.name not in self.weights)


def _distinct(rows: Array) -> tuple[Array, Ints]:
    if rows.shape[1] > 1:
        return np.unique(rows + 0.0, axis=0, return_counts=True)
    values, counts = np.unique(rows, return_counts=True)
    return values[:, None], counts


def _ascending(counted: frequencies.Tally) -> list[Array]:
    """A column's distinct values, and their counts."""
    values: Array
    if counted.column.kind.ordered:
        values, counts = counted.ascending()
    else:
        values, counts = np.array(counted.texts, dtype=object), counted.counts
    distinct, at = np.unique(values, return_inverse=True)
    return [distinct, np.bincount(at, counts, len(distinct)).astype(np.int64)]


def _commonest(cells: Cells, most: int) -> ColumnBins:
    kept = np.argsort(-cells.counts, kind="stable")[:most]
    return ColumnBins.of_values(cells.column, cells.values[kept].tolist())


def _count_rules(
    own: Cells, premises: Sequence[str], evidence: Sequence[_Evidence]
) -> tuple[Ints, Ints]:
    """For each premise, its rows in a sample, and how many of them are in each bin."""
    size = len(premises)
    line = {value: at for at, value in enumerate(premises)}
    lines = np.array([*(line.get(value, size) for value in own.values.tolist()), size, size])
    lines = lines[own.codes]
    blocks = [np.zeros((size, 0), dtype=np.int32)]
    for each in evidence:
        bins = len(each.bins)
        counts = np.bincount(lines * bins + each.codes, minlength=(size + 1) * bins)
        blocks.append(counts.reshape(-1, bins)[:size, : each.width].astype(np.int32))
    return np.bincount(lines, minlength=size + 1)[:size], np.hstack(blocks)
