"""Sub-tables of tables that are already open."""

from collections.abc import Sequence

from subtab_cli.api.binning import bins_for
from subtab_cli.binning.fit import fit_bins
from subtab_cli.columns.roles import is_opaque
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import note
from subtab_cli.options.subtable import ALPHA, SubTableOptions
from subtab_cli.preview.previewer import Fits, Previewer
from subtab_cli.preview.result import SubTable
from subtab_cli.preview.search import search
from subtab_cli.spelling import option
from subtab_cli.table.table import Table


def preview_of(table: Table, method: str, options: SubTableOptions, fits: Fits | None) -> SubTable:
    """The part of `subtable` that needs NumPy. `options` must include the defaults."""
    k, l, alpha, label = options["k"], options["l"], options["alpha"], options["label"]
    targets = tuple(table.positions(options["target"]))
    thresholds = Thresholds(options["min_support"], options["min_confidence"], targets)
    if options["embedding"] is None:
        embedding = None
        bins = bins_for(table, options["bins"], options["bin_count"], thresholds.share(table.size))
    else:
        from subtab_cli.api.embed import embedding_for

        embedding, bins = embedding_for(table, options["embedding"])
    if method == "search":  # the default starts sooner without importing the other methods
        result = Previewer(table, bins, thresholds, alpha, label).preview(k, l, search, fits)
    else:
        from subtab_cli.preview.methods import MethodRunner

        runner = MethodRunner(table, bins, thresholds, alpha, label)
        result = runner.preview(method, k, l, options["budget"], embedding, fits)
    if label == "auto" and result.label is None:
        _suggest_label(table, result)
    return result


def subtable_of(
    table: Table, *, k: int = 5, l: int = 8, show: Sequence[str] = (), fits: Fits | None = None
) -> SubTable:
    """A sub-table of an open table, such as a finding's rows, that includes the columns `show`."""
    thresholds = Thresholds(targets=tuple(table.positions(show)))
    previewer = Previewer(table, fit_bins(table.sample), thresholds, ALPHA, "auto")
    return previewer.preview(k, max(l, len(show)), search, fits)


def _suggest_label(table: Table, result: SubTable) -> None:
    """Suggest `label` if a readable column was left out because it recodes an identifier.

    The identifier is left out too, so the preview shows neither.
    """
    for idle in result.idle:
        if idle.reason == "recoding" and idle.detail in result.omitted:
            names = (idle.column, idle.detail)
            recoding, original = (table.sample.cells[table.position(name)] for name in names)
            if is_opaque(original) and not is_opaque(recoding):
                remedy = f"to see it, name it with {option('label')}"
                note(f'"{idle.column}" recodes an identifier; {remedy}')
                return
