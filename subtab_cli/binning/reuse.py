"""Applying bins that were made on one table to another."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from subtab_cli.binning.bins import Bin, ColumnBins
from subtab_cli.binning.edges import on_steps
from subtab_cli.binning.fit import Bins, fit_column
from subtab_cli.binning.values import held, typed
from subtab_cli.errors import InputError
from subtab_cli.notes import note
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def reuse(saved: Bins, table: Table, origin: str | Path) -> dict[str, ColumnBins]:
    """The saved bins of a table's columns, by name, in the types that they have here.

    Bins that were made for other columns are refused, in a message that calls them `origin`. The
    whole source is judged too, so that keeping only some rows or columns never causes a refusal.
    """
    by_name = {bins.column.name.lower(): bins for bins in saved}
    if not (_mostly_shared(by_name, table.names) or _mostly_shared(by_name, _all_names(table))):
        raise InputError(
            f"{origin} was made for other columns: it has "
            f"{listing([bins.column.name for bins in saved], 3)}, "
            f"and {table.name} has {listing(table.names, 3)}"
        )
    return {
        cells.column.name: _adapt(bins, cells) or _refit(bins, cells, table, origin)
        for cells in table.sample.cells
        if (bins := by_name.get(cells.column.name.lower()))
    }


def _mostly_shared(saved: Collection[str], names: Sequence[str]) -> bool:
    return 2 * sum(name.lower() in saved for name in names) > min(len(saved), len(names))


def _all_names(table: Table) -> list[str]:
    return [*table.names, *table.left_out]


def _refit(saved: ColumnBins, cells: EncodedColumn, table: Table, origin: str | Path) -> ColumnBins:
    """New bins for a column whose inferred type differs only in the rows that `where` kept.

    For example, only the few words in a column of numbers may be left. Any other mismatch raises.
    """
    column = cells.column
    if table.conditions or table.prefiltered:
        whole = replace(table, conditions=()).select([table.position(column.name)])
        # The rows that a server left out cannot be looked at.
        if table.prefiltered or _adapt(saved, whole.sample.cells[0]):
            note(f'"{column.name}" is {column.kind} in these rows, so it gets new bins')
            return fit_column(cells)
    raise InputError(
        f'{origin} was made for other columns: "{column.name}" is of type {saved.column.kind} '
        f"there and {column.kind} here"
    )


def _adapt(saved: ColumnBins, cells: EncodedColumn) -> ColumnBins | None:
    """The saved bins in this column's type, or None if their ranges cannot apply to it."""
    column = cells.column
    if not saved.ranged:
        bins = (_with_values(bin_, saved.column, column) for bin_ in saved.bins)
        return ColumnBins(column, tuple(b for b in bins if b.values or b.kind != "values"))
    if _scale(saved.column.kind) == _scale(column.kind):
        bins = (
            replace(b, low=_edge(column, b.low), high=_edge(column, b.high)) for b in saved.bins
        )
        return ColumnBins(column, tuple(bins))
    # The type inferred for an empty column means nothing, so it is no reason to refuse.
    return None if len(cells.values) else ColumnBins.of_values(column, [])


def _with_values(bin_: Bin, made_for: Column, column: Column) -> Bin:
    """A bin less the values that no cell of this column can have, such as a word in numbers."""
    values = []
    for value in bin_.values:
        with suppress(ValueError):
            own = held(column, typed(made_for, value))
            # The code 007 is not the number 7.
            if made_for.kind.ordered or isinstance(own, str) or column.spell(own) == value:
                values.append(own)
    return replace(bin_, values=tuple(values))


def _scale(kind: Kind) -> Kind:
    """The same kind for kinds whose ranges are interchangeable."""
    return {Kind.INTEGER: Kind.NUMBER, Kind.DATE: Kind.TIMESTAMP}.get(kind, kind)


def _edge(column: Column, edge: float | None) -> float | None:
    """An edge for a column of dates moves up to midnight, since SQL would drop its hours."""
    if edge is None or column.kind is not Kind.DATE:
        return edge
    return on_steps(Kind.DATE, [edge])[0]
