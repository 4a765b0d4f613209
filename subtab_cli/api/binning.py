"""The bins that a command works with."""

from subtab_cli.artifacts import Stored, name_of
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import Bins, fit_bins, with_rare_values
from subtab_cli.binning.strategies import disc_edges
from subtab_cli.mining.transactions import Targets, named_bin
from subtab_cli.notes import note
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def bins_for(
    table: Table, bins: Stored | None, count: int, support: float = 1.0, *, scan: bool = False
) -> Bins:
    """One `ColumnBins` for each of the table's columns, in order.

    They come from `bins`, a file or a result, where it has the column. In other columns, a category
    that holds the share `support` of the rows gets its own bin. With `scan`, a column of few
    values also gets bins for those that are not in the sample.
    """
    given = {} if bins is None else saved_bins(table, bins)
    chosen = fit_bins(table.sample, count, support, given)
    cutters = {name: disc_edges for name in table.names if name not in given}
    return with_rare_values(table, chosen, cutters, count, support) if scan else chosen


def with_wanted_values(table: Table, bins: Bins, targets: Targets) -> tuple[Bins, dict[int, int]]:
    """Bins in which each value that a target names has its own, and its code for each column."""
    found, wanted = list(bins), {}
    for at, value in targets:
        if value is not None:
            found[at], label = named_bin(table, found[at], value)
            wanted[at] = [each.label for each in found[at].bins].index(label)
    return tuple(found), wanted


def saved_bins(table: Table, source: Stored) -> dict[str, ColumnBins]:
    """The bins that a file has for a table's columns, by name."""
    from subtab_cli.binning.file import read_bins
    from subtab_cli.binning.reuse import reuse

    given = reuse(read_bins(source), table, name_of(source))
    if lacking := [name for name in table.names if name not in given]:
        note(f"{name_of(source)} has no bins for {listing(lacking, 3)}; using new ones")
    return given
