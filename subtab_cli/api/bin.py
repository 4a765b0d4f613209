"""Each column's bins, to read, to edit and to apply."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from subtab_cli.api.binning import saved_bins
from subtab_cli.binning import BIN_COUNT
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import Bins, check_count, fit_column
from subtab_cli.binning.rare import with_rare_values
from subtab_cli.binning.strategies import METHODS, method_name
from subtab_cli.binning.summary import Binning, summarize_bins
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.options.reading import Data, Reading, listed
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table, derive
from subtab_cli.words import listing, plural

#: A method's name, several of them as `NAME` or `COLUMN=NAME`, or names by column.
Methods = str | Sequence[str] | Mapping[str, str]


def bin(
    data: Data,
    *,
    method: Methods = (),
    bin_count: int = BIN_COUNT,
    bins: str | Path | None = None,
    tah: str | Path | None = None,
    **reading: Unpack[Reading],
) -> Binning:
    """Cut each column into bins, and count the rows in each.

    `method` is disc, kde, quantile, width or gap. Columns in the file `bins`, or in the
    hierarchies of the file `tah`, take their bins from there unless `method` names them.
    """
    with open_table(data, reading) as table:
        chosen, origins = _choose(table, method, bin_count, bins, tah)
        return summarize_bins(table, chosen, origins, bin_count)


def apply_bins(
    data: Data,
    output: str | Path,
    *,
    method: Methods = (),
    bin_count: int = BIN_COUNT,
    bins: str | Path | None = None,
    tah: str | Path | None = None,
    **reading: Unpack[Reading],
) -> None:
    """Write the table with each cell replaced by its bin's label. The options are `bin`'s."""
    from subtab_cli.table.export import write_table

    with binned_table(data, method, bin_count, bins, tah, reading) as table:
        write_table(table, output)


@contextmanager
def binned_table(
    data: Data,
    method: Methods,
    bin_count: int,
    bins: str | Path | None,
    tah: str | Path | None,
    reading: Reading,
) -> Iterator[Table]:
    with open_table(data, reading) as table:
        chosen, origins = _choose(table, method, bin_count, bins, tah)
        _note_unlisted(table, [each for each in chosen if origins[each.column.name] not in METHODS])
        labels = {
            Column(each.column.name, "VARCHAR"): each.case([literal(b.label) for b in each.bins])
            for each in chosen
        }
        yield derive(table, labels)


def _note_unlisted(table: Table, given: Sequence[ColumnBins]) -> None:
    """Say how many cells are written as `other` because a file does not list their values."""
    listed = [each for each in given if not each.ranged]
    counts = count_where(table, [each.holds(each.other) for each in listed])
    pairs = zip(listed, counts, strict=True)
    if found := [f"{each.column.name} ({plural(n, 'row')})" for each, n in pairs if n]:
        note(f"values that the given bins do not list go to `other` in {listing(found)}")


def _choose(
    table: Table, method: Methods, count: int, bins: str | Path | None, tah: str | Path | None
) -> tuple[Bins, dict[str, str]]:
    """Each column's bins, and by its name where they came from."""
    check_count(count)
    usual, own = _methods(table, method)
    given = {} if bins is None else saved_bins(table, Path(bins))
    origins = dict.fromkeys(table.names, usual) | dict.fromkeys(given, "file")
    if tah is not None:
        from subtab_cli.api.tah import bins_from_hierarchies

        trees = bins_from_hierarchies(table, tah, count)
        given, origins = given | trees, origins | dict.fromkeys(trees, "tah")
    origins |= own
    cutters = {name: METHODS[origin] for name, origin in origins.items() if origin in METHODS}
    sampled = tuple(
        fit_column(cells, count, cut=cutters[name]) if name in cutters else given[name]
        for name, cells in zip(table.names, table.sample.cells, strict=True)
    )
    chosen = with_rare_values(table, sampled, cutters, count)
    for name, each in zip(table.names, chosen, strict=True):
        if name in own and not each.ranged:
            note(f'--method does not apply to "{name}", whose values are categories')
    return chosen, origins


def _methods(table: Table, method: Methods) -> tuple[str, dict[str, str]]:
    """The method for all columns, and those for single ones."""
    if isinstance(method, Mapping):
        pairs = list(method.items())
    else:
        pairs = [text.rpartition("=")[::2] for text in listed(method)]
    usual = {method_name(name) for column, name in pairs if not column}
    if len(usual) > 1:
        raise UsageError("give one --method for all columns, and others as COLUMN=METHOD")
    own = {
        table.names[at]: method_name(name)
        for columns, name in pairs
        if columns
        for at in table.positions(columns)
    }
    return next(iter(usual), "disc"), own
