"""From a table to its items, with the exact rows of each: bins, flags or basket lines."""

from dataclasses import replace

from subtab_cli.api.binning import bins_for
from subtab_cli.artifacts import Stored
from subtab_cli.errors import UsageError
from subtab_cli.explore.conditions import outer_conditions
from subtab_cli.mining.catalog import Catalog
from subtab_cli.mining.conditions import ConditionWriter
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.transactions import basket_columns, basket_items, binned_items, parse_targets
from subtab_cli.options.reading import Texts, listed
from subtab_cli.options.shared import BIN_COUNT, MIN_SUPPORT
from subtab_cli.segments.restating import restating_column
from subtab_cli.spelling import option
from subtab_cli.table.table import Table


def items_for(
    table: Table,
    *,
    support: float = MIN_SUPPORT,
    target: Texts = None,
    flags: bool = False,
    basket: Texts = None,
    bins: Stored | None = None,
    bin_count: int = BIN_COUNT,
) -> Catalog:
    """The items that reach `support`, a share or a count, and the items of the targets.

    A target is `COLUMN` or `COLUMN=VALUE`. With targets, a share is taken of the rows of the
    rarest target item. Idle columns give no items, unless they are flags.
    """
    thresholds = Thresholds(support)
    targets = parse_targets(table, listed(target))
    if basket is None:
        chosen = bins_for(table, bins, bin_count, thresholds.share(table.size))
        return binned_items(table, chosen, thresholds, targets, flags, add_bins=bins is None)
    if flags or bins is not None:
        raise UsageError(
            f"{option('basket')} takes items as they are; "
            f"leave out {option('flags')} and {option('bins')}"
        )
    return basket_items(table, basket, thresholds, targets)


def with_restating(table: Table, catalog: Catalog) -> Catalog:
    """The catalog with its columns that give a target away, unless it has no others."""
    count = int(catalog.is_target.sum())
    targets = {item.column for item in catalog.names[:count] if not item.is_gap}
    others = {item.column for item in catalog.names[count:]}
    if catalog.unit != "row" or not targets:
        return catalog
    table, names = table.with_inferred_types(), [name for name in table.names if name in others]
    found = {
        name for at in map(table.position, targets) for name in restating_column(table, at, names)
    }
    if found == others:
        return catalog
    return replace(catalog, restating=tuple(name for name in names if name in found))


def writer_for(table: Table, where: str | None, basket: Texts) -> ConditionWriter:
    """How to write conditions on a table that was opened with the user's `where`."""
    if basket:
        # A basket's condition goes in `sql`, and the user's `where` is applied after that.
        return ConditionWriter(basket_key=basket_columns(table, basket)[0].name)
    return ConditionWriter(outer_conditions(where))
