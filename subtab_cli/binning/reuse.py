"""Applying bins that were made on one table to another."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from subtab_cli.binning.bins import Bin, ColumnBins
from subtab_cli.binning.fit import Bins
from subtab_cli.binning.values import held, typed
from subtab_cli.errors import InputError
from subtab_cli.table.column import Column, Kind
from subtab_cli.table.sample import Cells, Sample
from subtab_cli.words import listing


def refuse_other_columns(saved: Bins, sample: Sample, path: Path) -> None:
    """Raise unless most columns of the file are in the table, or most of the table's in it."""
    own = {bins.column.name.lower() for bins in saved}
    names = sample.table.names
    if 2 * sum(name.lower() in own for name in names) <= min(len(own), len(names)):
        raise InputError(
            f"{path} was made for other columns: it has "
            f"{listing([bins.column.name for bins in saved], 3)}, "
            f"and {sample.table.name} has {listing(names, 3)}"
        )


def reuse(saved: Bins, sample: Sample, path: Path) -> dict[str, ColumnBins]:
    """The saved bins of the sample's columns, by name, in the types that they have here."""
    by_name = {bins.column.name.lower(): bins for bins in saved}
    return {
        cells.column.name: _adapt(bins, cells, path)
        for cells in sample.cells
        if (bins := by_name.get(cells.column.name.lower()))
    }


def _adapt(saved: ColumnBins, cells: Cells, path: Path) -> ColumnBins:
    column = cells.column
    if not saved.ranged:
        bins = (_with_values(bin_, saved.column, column) for bin_ in saved.bins)
        return ColumnBins(column, tuple(b for b in bins if b.values or b.kind != "values"))
    if _scale(saved.column.kind) == _scale(column.kind):
        bins = (
            replace(b, low=_edge(column, b.low), high=_edge(column, b.high)) for b in saved.bins
        )
        return ColumnBins(column, tuple(bins))
    if not len(cells.values):  # a column with no values has no type to speak of
        return ColumnBins.of_values(column, [])
    raise InputError(
        f'{path} was made for other columns: "{column.name}" is of type {saved.column.kind} '
        f"there and {column.kind} here"
    )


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
