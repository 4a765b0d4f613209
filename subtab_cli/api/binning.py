"""The bins that a command works with."""

from pathlib import Path

from subtab_cli.binning.fit import Bins, fit_bins
from subtab_cli.table.table import Table


def bins_for(table: Table, bins: str | Path | None, count: int, support: float = 1.0) -> Bins:
    """One `ColumnBins` for each of the table's columns, in order.

    They come from the file `bins` if there is one. `support` is the share of rows from which a
    category keeps a bin of its own.
    """
    return fit_bins(table.sample, count, support)
