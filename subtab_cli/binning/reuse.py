"""Applying bins that were made on one table to another."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from subtab_cli.binning.bins import Bin, ColumnBins
from subtab_cli.binning.fit import Bins, fit_column
from subtab_cli.binning.values import held, typed
from subtab_cli.errors import InputError
from subtab_cli.notes import note
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import ROW, identifier
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def reuse(saved: Bins, table: Table, path: Path) -> dict[str, ColumnBins]:
    """The saved bins of a table's columns, by name, in the types that they have here.

    Bins that were made for other columns are refused. That is judged by the source, so that
    `--where`, `--columns` and `--exclude` never turn a file that suits it into one that does not.
    """
    by_name = {bins.column.name.lower(): bins for bins in saved}
    if not (_mostly_shared(by_name, table.names) or _mostly_shared(by_name, _all_names(table))):
        raise InputError(
            f"{path} was made for other columns: it has "
            f"{listing([bins.column.name for bins in saved], 3)}, "
            f"and {table.name} has {listing(table.names, 3)}"
        )
    return {
        cells.column.name: _adapt(bins, cells) or _refit(bins, cells, table, path)
        for cells in table.sample.cells
        if (bins := by_name.get(cells.column.name.lower()))
    }


def _mostly_shared(saved: Collection[str], names: Sequence[str]) -> bool:
    return 2 * sum(name.lower() in saved for name in names) > min(len(saved), len(names))


def _all_names(table: Table) -> list[str]:
    return [name for name, _ in table.engine.describe(table.source) if identifier(name) != ROW]


def _refit(saved: ColumnBins, cells: EncodedColumn, table: Table, path: Path) -> ColumnBins:
    """New bins for a column whose type is another only because `--where` kept its odd cells."""
    column = cells.column
    if table.conditions:
        whole = replace(table, conditions=()).select([table.position(column.name)])
        if _adapt(saved, whole.sample.cells[0]):
            note(f'"{column.name}" is {column.kind} in these rows, so it gets new bins')
            return fit_column(cells)
    raise InputError(
        f'{path} was made for other columns: "{column.name}" is of type {saved.column.kind} '
        f"there and {column.kind} here"
    )


def _adapt(saved: ColumnBins, cells: EncodedColumn) -> ColumnBins | None:
    """The bins for these cells, unless they are ranges of another kind of value."""
    column = cells.column
    if not saved.ranged:
        bins = (_with_values(bin_, saved.column, column) for bin_ in saved.bins)
        return ColumnBins(column, tuple(b for b in bins if b.values or b.kind != "values"))
    if _scale(saved.column.kind) == _scale(column.kind):
        bins = (
            replace(b, low=_edge(column, b.low), high=_edge(column, b.high)) for b in saved.bins
        )
        return ColumnBins(column, tuple(bins))
    # A column with no values has no type to speak of.
    return None if len(cells.values) else ColumnBins.of_values(column, [])


def _with_values(bin_: Bin, made_for: Column, column: Column) -> Bin:
    """A bin without the values that no cell of this column can be, such as a word in numbers."""
    values = []
    for value in bin_.values:
        with suppress(ValueError):
            own = held(column, typed(made_for, value))
            # The code 007 is not the number 7.
            if made_for.kind.ordered or isinstance(own, str) or column.spell(own) == value:
                values.append(own)
    return replace(bin_, values=tuple(values))


def _scale(kind: Kind) -> Kind:
    """Kinds of one scale can share their edges."""
    return {Kind.INTEGER: Kind.NUMBER, Kind.DATE: Kind.TIMESTAMP}.get(kind, kind)


def _edge(column: Column, edge: float | None) -> float | None:
    """SQL would drop the hours of an edge that it compares with dates."""
    if edge is None or column.kind is not Kind.DATE:
        return edge
    return math.ceil(edge / 86400) * 86400.0
