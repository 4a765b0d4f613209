"""Sub-tables of tables that are already open."""

from collections.abc import Sequence
from dataclasses import replace

from subtab_cli.api.binning import bins_for, with_wanted_values
from subtab_cli.binning.fit import fit_bins, with_rare_values
from subtab_cli.binning.strategies import disc_edges
from subtab_cli.columns.roles import is_opaque
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.transactions import parse_targets, target_positions
from subtab_cli.notes import note, working
from subtab_cli.options.reading import listed
from subtab_cli.options.subtable import ALPHA, SubTableOptions
from subtab_cli.preview.miniature import miniature
from subtab_cli.preview.previewer import (
    MOST_ROWS,
    Fits,
    Method,
    Previewer,
    head_and_spread,
    head_rows,
)
from subtab_cli.preview.result import SubTable
from subtab_cli.preview.targets import count_targets
from subtab_cli.spelling import option
from subtab_cli.table.scans.samples import with_ends
from subtab_cli.table.table import Table


def preview_of(table: Table, method: str, options: SubTableOptions, fits: Fits | None) -> SubTable:
    """The part of `subtable` that needs NumPy. `options` must include the defaults."""
    k, l, label = options["k"], options["l"], options["label"]
    targets = parse_targets(table, listed(options["target"]))
    positions = target_positions(targets)
    thresholds = Thresholds(options["min_support"], options["min_confidence"], positions)
    embedding = None
    if options["embedding"] is None:
        bins = bins_for(table, options["bins"], options["bin_count"], thresholds.share(table.size))
        if options["bins"] is None and positions:
            cutters = {table.names[at]: disc_edges for at in positions}
            bins = with_rare_values(table, bins, cutters, options["bin_count"])
    else:
        from subtab_cli.api.embed import embedding_for

        embedding, bins = embedding_for(table, options["embedding"])
    bins, wanted = with_wanted_values(table, bins, targets)
    table, classes = count_targets(
        table, [bins[at] for at in positions], list(map(wanted.get, positions))
    )
    # Showing a row of each class matters more than showing the first rows.
    has_classes = any(not bins[at].ranged or at in wanted for at in positions)
    follows_order = method == "miniature" and table.is_sorted and not has_classes and table.size > k
    if follows_order or method == "head-tail":
        table = with_ends(table, min(k, MOST_ROWS))
    previewer = Previewer(table, bins, thresholds, options["alpha"], label, classes)
    choose: Method = head_and_spread if follows_order else miniature
    if method != "miniature":  # the default starts sooner without importing the other methods
        from subtab_cli.preview.methods import method_for

        choose = method_for(method, previewer, options["budget"], embedding)
    with working(f"Choosing by {method}"):
        if options["transpose"]:
            result = previewer.transposed(k, l, choose)
        else:
            result = previewer.preview(k, l, choose, fits)
    if label == "auto" and result.label is None:
        _suggest_label(table, result)
    return replace(result, head=head_rows(k)) if follows_order else result


def subtable_of(
    table: Table, *, k: int = 5, l: int = 8, show: Sequence[str] = (), fits: Fits | None = None
) -> SubTable:
    """A sub-table of an open table, such as a finding's rows, that includes the columns `show`."""
    thresholds = Thresholds(targets=tuple(table.positions(show)))
    previewer = Previewer(table, fit_bins(table.sample), thresholds, ALPHA, "auto")
    return previewer.preview(k, max(l, len(show)), miniature, fits)


def _suggest_label(table: Table, result: SubTable) -> None:
    """Suggest `label` if a readable column was left out because it recodes an identifier.

    The identifier is left out too, so the preview shows neither.
    """
    for idle in result.idle:
        if idle.reason == "recoding" and idle.detail in result.omitted:
            names = (idle.column, idle.detail)
            recoding, original = (table.sample.cells_of(name) for name in names)
            if is_opaque(original) and not is_opaque(recoding):
                remedy = f"to see it, name it with {option('label')}"
                note(f'"{idle.column}" recodes an identifier; {remedy}')
                return
