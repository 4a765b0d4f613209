"""A subset's preview in all its columns, and rows whose cells know their bins."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from subtab_cli.api.explorer.steps import Step
from subtab_cli.api.previews import preview_of
from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import fit_bins
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import with_defaults
from subtab_cli.options.shared import MIN_SUPPORT
from subtab_cli.options.subtable import SubTableOptions
from subtab_cli.preview.distributions import ColumnDistribution, Overall
from subtab_cli.preview.result import SubTable, nearest_to
from subtab_cli.table.predicates import In, Predicate
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.fetch import first, keep_rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.table import Sample, Table

__all__ = ["COLUMNS", "Cell", "ColumnDistribution", "Overview", "Row", "read_rows"]

#: A preview's rows are chosen for so many columns, as they are by `subtable` in a pipe.
COLUMNS = 10


@dataclass(frozen=True, eq=False)
class _Binned:
    """One column of some rows. It is binned on first use, since a wide table shows few columns."""

    column: ColumnDistribution
    cells: EncodedColumn

    @cached_property
    def codes(self) -> list[int]:
        return list(map(int, self.column.bins.code(self.cells)))


@dataclass(frozen=True)
class Cell:
    """A cell's exact text, and its position among the cells that were read with it."""

    text: str | None
    _binned: _Binned
    _at: int

    @property
    def code(self) -> int:
        """The code of its bin in its column's `ColumnDistribution`."""
        return self._binned.codes[self._at]


@dataclass(frozen=True)
class Row:
    number: int
    cells: Mapping[str, Cell]


@dataclass(frozen=True, eq=False)
class Overview:
    """The `preview` that `subtable` gives for `k`, and its `rows` in every column.

    Nothing here takes a scan, so it can be used while the table is busy.
    """

    k: int
    preview: SubTable
    rows: tuple[Row, ...]
    columns: Mapping[str, ColumnDistribution]
    #: Whether what the sample suggests, such as a range or a constant, was checked on all rows.
    is_confirmed: bool
    _sample: Sample

    @classmethod
    def of(cls, table: Table, whole: Mapping[str, Overall], k: int, *, confirm: bool) -> "Overview":
        """Unless it is to `confirm`, this takes no scan but the sample's."""
        sample = table.sample
        if not confirm:
            table = replace(table, sample_only=True).with_rows_of(table).with_sample(sample)
        preview = preview_of(
            table, "miniature", with_defaults(SubTableOptions, {"k": k, "l": COLUMNS}), None
        )
        columns = {
            name: ColumnDistribution(shape, cells, whole[name])
            for name, shape, cells in zip(table.names, preview.shapes, sample.cells, strict=True)
        }
        # The sample of a sorted result lacks its first rows, which the preview shows.
        rows = read_rows(table if preview.head else sample.table, preview.rows, columns)
        return cls(k, preview, tuple(rows), columns, confirm or sample.whole, sample)

    @property
    def size(self) -> int:
        return self.preview.total_rows

    @property
    def is_sampled(self) -> bool:
        return self.preview.sampled_rows < self.size

    @property
    def has_shares(self) -> bool:
        return not (self.preview.is_whole or self.preview.head)

    def stood_for(self, at: int) -> Step:
        """The rows that make up the share of one of the preview's rows."""
        preview, sample, number = self.preview, self._sample, self.rows[at].number
        numbers = [row for row, share in zip(preview.rows, preview.shares, strict=True) if share]
        if number not in numbers:
            raise UsageError("this row repeats an earlier one, which stands for both")
        described = [name for name in preview.columns if name != preview.label] or preview.columns
        bins = fit_bins(sample, support=MIN_SUPPORT)
        coded = code_sample(sample, tuple(bins[at] for at in sample.table.positions(described)))
        positions = sample.rows.searchsorted(numbers).tolist()
        nearest = nearest_to(coded, positions, numbers, numbers.index(number))
        return Step(f"like row {number}", nearest.where)

    def condition(self, name: str, cell: Cell, *, exact: bool = False) -> Predicate:
        """A cell's bin, or its value if that is asked for or the bin mixes unrelated ones."""
        bins = self.columns[name].bins
        kind = bins.bins[cell.code].kind
        if cell.text is not None and (kind == "other" or (exact and kind == "range")):
            return In(bins.column, (_value(bins.column, cell.text),))
        return bins.predicate(cell.code)


def _value(column: Column, text: str) -> float | str:
    """A cell as `In` takes it: a number where a double holds it exactly, and else its text."""
    if not column.format and (column.kind is Kind.INTEGER or column.type == "DOUBLE"):
        number = float(text)
        if math.isfinite(number) and abs(number) < 2**53:
            return number
    return text


def read_rows(
    table: Table, numbers: Sequence[int], columns: Mapping[str, ColumnDistribution]
) -> list[Row]:
    """The rows with these numbers, in that order."""
    if not numbers:
        return []
    kept = keep_rows(table.with_columns([each.here.column for each in columns.values()]), numbers)
    binned = dict(zip(columns, map(_Binned, columns.values(), kept.cells), strict=True))
    found = first(kept.table, len(numbers))
    rows = {
        number: {name: Cell(text, binned[name], at) for name, text in zip(binned, own, strict=True)}
        for at, (number, own) in enumerate(zip(found.rows, found.cells, strict=True))
    }
    return [Row(number, rows[number]) for number in numbers]
