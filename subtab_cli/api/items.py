"""From a table to its items, with the exact rows of each: bins, flags or basket lines."""

from collections.abc import Sequence
from pathlib import Path

from subtab_cli.api.binning import bins_for
from subtab_cli.binning import BIN_COUNT
from subtab_cli.errors import UsageError
from subtab_cli.mining.baskets import basket_items
from subtab_cli.mining.binned import binned_items
from subtab_cli.mining.catalog import Catalog
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.targets import parse_targets
from subtab_cli.table.table import Table


def items_for(
    table: Table,
    *,
    support: float = 0.1,
    target: str | Sequence[str] = (),
    flags: bool = False,
    basket: str | Sequence[str] | None = None,
    bins: str | Path | None = None,
    bin_count: int = BIN_COUNT,
) -> Catalog:
    """The items that reach `support`, a share or a count, and the items of the targets.

    A target is `COLUMN` or `COLUMN=VALUE`. With one, a share is taken of its rarest item's rows.
    Idle columns give no items, unless they are flags.
    """
    thresholds = Thresholds(support)
    targets = parse_targets(table, [target] if isinstance(target, str) else target)
    if basket is None:
        chosen = bins_for(table, bins, bin_count, thresholds.share(table.size))
        return binned_items(table, chosen, thresholds, targets, flags, widen=bins is None)
    if flags or bins is not None:
        raise UsageError("--basket takes items as they are; leave out --flags and --bins")
    return basket_items(table, basket, thresholds, targets)
