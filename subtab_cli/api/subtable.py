"""A small, informative sub-table of a large table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from subtab_cli.api.binning import bins_for
from subtab_cli.binning.fit import BIN_COUNT, fit_bins
from subtab_cli.mining.items import Thresholds
from subtab_cli.preview.previewer import Fits, Previewer
from subtab_cli.preview.result import SubTable
from subtab_cli.preview.search import search
from subtab_cli.table.opening import open_table
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.table import Table


def subtable(
    data: Data,
    *,
    k: int = 10,
    l: int = 10,
    target: str | Sequence[str] = (),
    label: str = "auto",
    alpha: float = 0.5,
    min_support: float = 0.1,
    min_confidence: float = 0.6,
    bins: str | Path | None = None,
    bin_count: int = BIN_COUNT,
    fits: Fits | None = None,
    **reading: Unpack[Reading],
) -> SubTable:
    """Choose k real rows and l real columns that show a table's rules and its variety.

    `target` columns are always shown, and only rules about them count. `label` is the column
    that names the rows, or `auto` or `none`. `alpha` weighs coverage against diversity. `fits`
    tells how many of a sub-table's columns there is room for; l is then lowered to fit.
    """
    with open_table(data, reading, glance=True) as table:
        thresholds = Thresholds(min_support, min_confidence, tuple(table.positions(target)))
        chosen = bins_for(table, bins, bin_count, thresholds.share(table.size))
        return Previewer(table, chosen, thresholds, alpha, label).preview(k, l, search, fits)


def subtable_of(
    table: Table, *, k: int = 5, l: int = 8, show: Sequence[str] = (), fits: Fits | None = None
) -> SubTable:
    """A sub-table of an open table, such as a finding's rows, with the columns `show` in it."""
    thresholds = Thresholds(targets=tuple(table.positions(show)))
    previewer = Previewer(table, fit_bins(table.sample), thresholds, 0.5, "auto")
    return previewer.preview(k, max(l, len(show)), search, fits)
