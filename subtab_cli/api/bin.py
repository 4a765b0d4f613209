"""Each column's bins, to read, to edit and to apply."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, overload

from subtab_cli.api.binning import saved_bins
from subtab_cli.api.stored import open_binned
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import Bins, fit_column, with_rare_values
from subtab_cli.binning.strategies import METHODS, method_name
from subtab_cli.binning.summary import Binning, summarize_bins
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.options.bin import METHOD_NAMES, BinOptions
from subtab_cli.options.declare import checked, public, with_defaults
from subtab_cli.options.reading import Data, Texts, listed
from subtab_cli.spelling import option
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table, derive
from subtab_cli.words import listing, plural

if TYPE_CHECKING:
    import pyarrow


@public
def bin(data: Data, **options: Unpack[BinOptions]) -> Binning:
    """Cut each column into bins, and count the rows in each.

    `method` is disc, kde, quantile, width or gap. Columns that `bins` has, or that have a hierarchy
    in `tah`, take their bins from there unless `method` names them. Both take a file or a result.
    """
    options = with_defaults(BinOptions, options)
    with open_binned(data, options) as table:
        chosen, origins = _choose(table, options)
        return summarize_bins(table, chosen, origins, options["bin_count"])


@overload
def apply_bins(data: Data, output: str | Path, **options: Unpack[BinOptions]) -> None: ...
@overload
def apply_bins(
    data: Data, output: None = None, **options: Unpack[BinOptions]
) -> "pyarrow.Table": ...
@public
def apply_bins(
    data: Data, output: str | Path | None = None, **options: Unpack[BinOptions]
) -> "pyarrow.Table | None":
    """The table with each cell replaced by its bin's label. The options are `bin`'s.

    With an `output`, it is streamed to that file and not returned.
    """
    from subtab_cli.table.export import to_arrow, write_table

    with binned_table(data, **options) as table:
        if output is None:
            return to_arrow(table)
        write_table(table, output)
        return None


@contextmanager
def binned_table(data: Data, **options: Unpack[BinOptions]) -> Iterator[Table]:
    """The table that `apply_bins` writes, which is open within the block."""
    options = with_defaults(BinOptions, checked(BinOptions, options))
    with open_binned(data, options) as table:
        chosen, origins = _choose(table, options)
        _note_unlisted(table, [each for each in chosen if origins[each.column.name] not in METHODS])
        labels = {Column(each.column.name, "VARCHAR"): each.label_sql for each in chosen}
        yield derive(table, labels)


def _note_unlisted(table: Table, given: Sequence[ColumnBins]) -> None:
    """Say how many cells are written as `other` because a file does not list their values."""
    unranged = [each for each in given if not each.ranged]
    counts = count_where(table, [each.holds(each.other) for each in unranged])
    pairs = zip(unranged, counts, strict=True)
    if found := [f"{each.column.name} ({plural(n, 'row')})" for each, n in pairs if n]:
        note(f"values that the given bins do not list go to `other` in {listing(found)}")


def _choose(table: Table, options: BinOptions) -> tuple[Bins, dict[str, str]]:
    """Each column's bins, and for each column's name its method, or else `file` or `tah`."""
    count, bins, tah = options["bin_count"], options["bins"], options["tah"]
    usual, own = _methods(table, options["method"])
    given = {} if bins is None else saved_bins(table, bins)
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
            note(f'{option("method")} does not apply to "{name}", whose values are categories')
    return chosen, origins


def _methods(table: Table, method: Mapping[str, str] | Texts) -> tuple[str, dict[str, str]]:
    """The method for all columns, and the methods of single columns by their names."""
    if isinstance(method, Mapping):
        pairs = list(method.items())
    else:
        pairs = [text.rpartition("=")[::2] for text in listed(method)]
    usual = {method_name(name) for column, name in pairs if not column}
    if len(usual) > 1:
        raise UsageError(
            f"give one {option('method')} for all columns, and others as COLUMN=METHOD"
        )
    own = {
        table.names[at]: method_name(name)
        for columns, name in pairs
        if columns
        for at in table.positions(columns)
    }
    return next(iter(usual), METHOD_NAMES[0]), own
