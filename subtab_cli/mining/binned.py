"""The items of a table's rows: the bins of its columns, or its flags."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.idle import idle_columns
from subtab_cli.errors import UsageError
from subtab_cli.mining.catalog import MOST_ITEMS, Catalog, Item, room
from subtab_cli.mining.items import Thresholds, likely_items, table_items
from subtab_cli.mining.targets import Targets, named_bin, with_values
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.value_counts import frequent_values
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Table

#: A value that is expected in fewer rows of the sample than this may be missing from it.
_SURELY_SAMPLED = 25


def binned_items(
    table: Table, bins: Bins, thresholds: Thresholds, targets: Targets, flags: bool, widen: bool
) -> Catalog:
    """The bins that may be in a rule. With `widen`, frequent values get the bins they lack."""
    cells, aimed_at = table.sample.cells, {at for at, _ in targets}
    flagged = {at for at, each in enumerate(cells) if flags and _is_flag(each)}
    if flags and table.size and not flagged:
        raise UsageError(f"--flags: no column of {table.name} holds just 0 and 1")
    idle = {} if len(flagged) == len(cells) else idle_columns(table)
    idle = {at: each for at, each in idle.items() if at not in flagged | aimed_at}
    own = [_flag_bins(cells[at]) if at in flagged else each for at, each in enumerate(bins)]
    for at in aimed_at - flagged if widen else ():
        own[at] = _with_rare_classes(table, cells[at], own[at])
    aimed = _aim(table, own, targets, flagged)
    least = _least(table, [own[at].holds(code) for at, code in aimed], thresholds)
    fewest = min(least.values(), default=table.size + 1)
    unseen = not table.sample.whole and fewest * len(cells[0].codes) < _SURELY_SAMPLED * table.size
    if widen and least and (aimed or unseen):
        for at in set(range(len(own))) - flagged - aimed_at - set(idle):
            own[at] = _widened(table, cells[at], own[at], least)
    sample = code_sample(table.sample, tuple(own))
    floor = Thresholds(fewest / max(table.size, 1) if fewest == 1 else fewest)
    likely = likely_items(sample, table.size, floor, {*idle, *aimed_at})
    likely = [(at, code) for at, code in likely if at not in flagged or code == 0]
    wanted = aimed + likely[: (most := room(table.size))]
    items = table_items(table, sample.bins, wanted)
    names = [_item(own[at], code, at in flagged) for at, code in wanted]
    catalog = Catalog.of(items, names, len(aimed), fewest)
    return replace(catalog, idle=tuple(idle.values()), complete=len(likely) <= most)


def _is_flag(cells: EncodedColumn) -> bool:
    if cells.column.kind is Kind.BOOLEAN:
        return True
    few = cells.column.kind.numeric and len(cells.values) <= 2
    return few and set(cells.values.tolist()) <= {0, 1}


def _flag_bins(cells: EncodedColumn) -> ColumnBins:
    return ColumnBins.of_values(cells.column, [1.0] if cells.ordered else ["true"])


def _aim(
    table: Table, bins: list[ColumnBins], targets: Targets, flagged: Collection[int]
) -> list[tuple[int, int]]:
    """The column and code of each target's item. A named value gets a bin in `bins`."""
    labels: set[tuple[int, str]] = set()
    for at, value in targets:
        if value is None:
            every = bins[at].bins[:1] if at in flagged else bins[at].bins
            labels |= {(at, each.label) for each in every}
        else:
            bins[at], label = named_bin(table, bins[at], value)
            labels.add((at, label))
    return [
        (at, code)
        for at, column in enumerate(bins)
        for code, each in enumerate(column.bins)
        if (at, each.label) in labels and each.in_rules
    ]


def _least(table: Table, targets: list[str], thresholds: Thresholds) -> dict[str, int]:
    """The support that is needed among the rows of each target's condition, or among all."""
    sizes = dict(zip(targets, count_where(table, targets), strict=True)) or {"true": table.size}
    if targets and table.size and not any(sizes.values()):
        raise UsageError("--target: no row is in a bin of the target; name a repeated value")
    return {condition: thresholds.least(size) for condition, size in sizes.items() if size}


def _widened(
    table: Table, cells: EncodedColumn, bins: ColumnBins, least: Mapping[str, int]
) -> ColumnBins:
    """Bins with every value that is frequent in all rows, and few that only seemed so."""
    if bins.ranged or (table.sample.whole and len(cells.values) <= FEW_VALUES):
        return bins
    common = replace(bins, bins=(*bins.bins[:-3][:FEW_VALUES], *bins.bins[-3:]))
    return with_values(common, frequent_values(table, _value(cells), least, MOST_ITEMS + 1))


def _with_rare_classes(table: Table, cells: EncodedColumn, bins: ColumnBins) -> ColumnBins:
    """A target's bins, with those of its few values that the sample missed."""
    if bins.ranged or table.sample.whole or len(cells.values) > FEW_VALUES:
        return bins
    return with_values(bins, frequent_values(table, _value(cells), {"true": 1}, FEW_VALUES))


def _value(cells: EncodedColumn) -> str:
    """SQL for a cell in the form of `cells.values`."""
    return cells.column.number if cells.ordered else f"({cells.column.value})::VARCHAR"


def _item(bins: ColumnBins, code: int, flag: bool) -> Item:
    item = Item.of_bin(bins, code)
    return replace(item, words=item.column) if flag and code == 0 else item
