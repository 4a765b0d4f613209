"""Sub-tables of open tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from subtab_cli.api.binning import bins_for
from subtab_cli.binning.fit import fit_bins
from subtab_cli.columns.roles import is_opaque
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import note
from subtab_cli.preview.previewer import Fits, Previewer
from subtab_cli.preview.result import SubTable
from subtab_cli.preview.search import search
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.preview.embedding import Embedding


def preview_of(
    table: Table,
    thresholds: Thresholds,
    k: int,
    l: int,
    label: str,
    alpha: float,
    method: str | None,
    embedding: "Embedding | str | Path | None",
    budget: float | None,
    bins: str | Path | None,
    bin_count: int,
    fits: Fits | None,
) -> SubTable:
    """The work of `subtable`, which has checked its options."""
    if embedding is None:
        chosen = bins_for(table, bins, bin_count, thresholds.share(table.size))
    else:
        from subtab_cli.api.embed import embedding_for

        embedding, chosen = embedding_for(table, embedding)
    if method is None:  # the default's start-up must not pay for the other methods
        result = Previewer(table, chosen, thresholds, alpha, label).preview(k, l, search, fits)
    else:
        from subtab_cli.preview.methods import Setup

        setup = Setup(table, chosen, thresholds, alpha, label)
        result = setup.preview(method, k, l, budget, embedding, fits)
    if label == "auto" and result.label is None:
        _suggest_label(table, result)
    return result


def subtable_of(
    table: Table, *, k: int = 5, l: int = 8, show: Sequence[str] = (), fits: Fits | None = None
) -> SubTable:
    """A sub-table of an open table, such as a finding's rows, with the columns `show` in it."""
    thresholds = Thresholds(targets=tuple(table.positions(show)))
    previewer = Previewer(table, fit_bins(table.sample), thresholds, 0.5, "auto")
    return previewer.preview(k, max(l, len(show)), search, fits)


def _suggest_label(table: Table, result: SubTable) -> None:
    """A name that recodes its ID is idle and the ID is opaque, so a reader would see neither."""
    for idle in result.idle:
        if idle.reason == "recoding" and idle.detail in result.omitted:
            own, twin = (table.sample.cells[table.position(n)] for n in (idle.column, idle.detail))
            if is_opaque(twin) and not is_opaque(own):
                note(f'"{idle.column}" recodes an identifier; to see it, name it with --label')
                return
