"""Turning a table into transactions of items.

Usually a transaction is a row, and its items are the bins of its cells, or its flags that are set.
In a table of order lines, a transaction is a basket, and its items are the values in its lines.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.bins import Bin, ColumnBins
from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.idle import idle_columns
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.mining.catalog import MOST_ITEMS, Catalog, Item, item_limit
from subtab_cli.mining.items import Items, Thresholds, likely_items, table_items
from subtab_cli.notes import note
from subtab_cli.spelling import option
from subtab_cli.table.engine.chunks import Chunk
from subtab_cli.table.predicates import In, value_label
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.scans.baskets import Baskets
from subtab_cli.table.scans.counts import count_groups, count_where
from subtab_cli.table.scans.value_counts import frequent_values
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: Each target is a column's position, and the value that the user named, if any.
Targets = Sequence[tuple[int, str | None]]

#: A value that is expected in fewer rows of the sample than this may be missing from it.
_SURELY_SAMPLED = 25
#: This many batches of order lines make one chunk of bits, which bounds the working memory.
_CHUNK_BATCHES = 16


def parse_targets(table: Table, targets: Sequence[str]) -> Targets:
    """Parse texts of the form `COLUMN` or `COLUMN=VALUE`. A column's name may contain `=`."""
    found: list[tuple[int, str | None]] = []
    for text in targets:
        cuts = [at for at, char in enumerate(text) if char == "=" and text not in table.names]
        if cuts:
            cut = next((at for at in cuts if text[:at].strip() in table.names), cuts[0])
            found.append((table.position(text[:cut].strip()), text[cut + 1 :].strip()))
        else:
            found += [(at, None) for at in table.positions(text)]
    return found


def target_positions(targets: Targets) -> tuple[int, ...]:
    """Where the targets' columns are, each once."""
    return tuple(dict.fromkeys(at for at, _ in targets))


def binned_items(
    table: Table, bins: Bins, thresholds: Thresholds, targets: Targets, flags: bool, add_bins: bool
) -> Catalog:
    """The bins that may be in a rule.

    With `add_bins`, a value that is frequent in all rows gets a bin even if `bins` has none for it.
    """
    cells, target_columns = table.sample.cells, {at for at, _ in targets}
    flagged = _flag_columns(table) if flags else set()
    idle = {} if len(flagged) == len(cells) else idle_columns(table)
    idle = {at: each for at, each in idle.items() if at not in flagged | target_columns}
    own = [_flag_bins(cells[at]) if at in flagged else each for at, each in enumerate(bins)]
    for at in target_columns - flagged if add_bins else ():
        own[at] = _with_rare_classes(table, cells[at], own[at])
    target_items = _target_items(table, own, targets, flagged)
    least = _least_supports(table, [own[at].holds(code) for at, code in target_items], thresholds)
    fewest = min(least.values(), default=table.size + 1)
    if add_bins and least and (target_items or _sample_may_miss(table, fewest)):
        for at in set(range(len(own))) - flagged - target_columns - set(idle):
            own[at] = _with_frequent_values(table, cells[at], own[at], least)
    sample = code_sample(table.sample, tuple(own))
    # `Thresholds` would read a support of 1 as all rows, so one row is given as a share.
    lowest = Thresholds(fewest / max(table.size, 1) if fewest == 1 else fewest)
    likely = likely_items(sample, table.size, lowest, {*idle, *target_columns})
    likely = [(at, code) for at, code in likely if at not in flagged or code == 0]
    wanted = target_items + likely[: (most := item_limit(table.size))]
    items = table_items(table, sample.bins, wanted)
    names = [_item(own[at], code, at in flagged) for at, code in wanted]
    catalog = Catalog.of(items, names, len(target_items), fewest)
    return replace(catalog, idle=tuple(idle.values()), complete=len(likely) <= most, cells=cells)


def _sample_may_miss(table: Table, rows: int) -> bool:
    """Whether the sample may lack a value that this many rows of the table hold."""
    sample = table.sample
    return not sample.whole and rows * len(sample.rows) < _SURELY_SAMPLED * table.size


def _flag_columns(table: Table) -> set[int]:
    found = {at for at, cells in enumerate(table.sample.cells) if _is_flag(cells)}
    if table.size and not found:
        raise UsageError(f"{option('flags')}: no column of {table.name} holds just 0 and 1")
    return found


def _is_flag(cells: EncodedColumn) -> bool:
    if cells.column.kind is Kind.BOOLEAN:
        return True
    few = cells.column.kind.numeric and len(cells.values) <= 2
    return few and set(cells.values.tolist()) <= {0, 1}


def _flag_bins(cells: EncodedColumn) -> ColumnBins:
    return ColumnBins.of_values(cells.column, [1.0] if cells.ordered else ["true"])


def _target_items(
    table: Table, bins: list[ColumnBins], targets: Targets, flagged: Collection[int]
) -> list[tuple[int, int]]:
    """The column and code of each target item. Changes `bins` if a named value needs a bin."""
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


def _least_supports(table: Table, targets: list[str], thresholds: Thresholds) -> dict[str, int]:
    """For the SQL of each target item, or else for all rows, how many rows make a frequent set."""
    sizes = dict(zip(targets, count_where(table, targets), strict=True)) or {"true": table.size}
    if targets and table.size and not any(sizes.values()):
        raise UsageError(
            f"{option('target')}: no row is in a bin of the target; name a repeated value"
        )
    return {condition: thresholds.least(size) for condition, size in sizes.items() if size}


def _with_frequent_values(
    table: Table, cells: EncodedColumn, bins: ColumnBins, least: Mapping[str, int]
) -> ColumnBins:
    """The first few bins of a category, plus a bin for each value that a scan finds frequent."""
    if bins.ranged or (table.sample.whole and len(cells.values) <= FEW_VALUES):
        return bins
    common = replace(bins, bins=(*bins.bins[:-3][:FEW_VALUES], *bins.bins[-3:]))
    return _with_values(common, frequent_values(table, cells.sql, least, MOST_ITEMS + 1))


def _with_rare_classes(table: Table, cells: EncodedColumn, bins: ColumnBins) -> ColumnBins:
    """The bins of a target with few values, plus a bin for each value that the sample missed."""
    if bins.ranged or table.sample.whole or len(cells.values) > FEW_VALUES:
        return bins
    return _with_values(bins, frequent_values(table, cells.sql, {"true": 1}, FEW_VALUES))


def _item(bins: ColumnBins, code: int, flag: bool) -> Item:
    """A flag that is set is worded as its column's name alone."""
    item = Item.of_bin(bins, code)
    return replace(item, words=item.column) if flag and code == 0 else item


def _with_values(bins: ColumnBins, values: Sequence[float | str]) -> ColumnBins:
    """Add a bin for each value that has none. The bins that list values keep their codes."""
    named = {value for each in bins.bins for value in each.values}
    new = (value for value in values if value not in named)
    own = (Bin(value_label(bins.column, value), "values", values=(value,)) for value in new)
    return replace(bins, bins=(*bins.bins[:-3], *own, *bins.bins[-3:]))


def named_bin(table: Table, bins: ColumnBins, text: str) -> tuple[ColumnBins, str]:
    """Find the bin that a label or a value names. Returns bins that include it, and its label."""
    column, labels = bins.column, [each.label for each in bins.bins if each.in_rules]
    if text in labels:
        return bins, text
    is_text = not column.kind.ordered and column.kind is not Kind.BOOLEAN
    wanted = literal(text) if is_text else f"try_cast({literal(text)} AS {column.value_type})"
    value = column.number if column.kind.ordered else column.text
    found = count_groups(table.filter(f"{column.value} = {wanted}"), [bins.sql, value])
    if not found and bins.ranged and not column.format:
        # A number that no row holds still lies in a range, so bin it in a table of one row.
        alone = f"FROM (SELECT {wanted} AS {column.sql}) WHERE NOT {column.missing}"
        found = dict.fromkeys(table.engine.run(f"SELECT {bins.sql}, {value} {alone}"), 0)
    if not found:
        hint = did_you_mean(text, labels) or f"; its bins are {listing(labels, 8)}"
        raise UsageError(f'{option("target")}: no row has "{text}" in "{column.name}"{hint}')
    code, held = next(iter(found))
    if bins.bins[code].kind == "other":
        return _with_values(bins, [held]), value_label(column, held)
    if bins.ranged:
        note(f"{option('target')} takes the bin that holds {text}: {bins.describe(code)}")
    return bins, bins.bins[code].label


def basket_columns(table: Table, names: str | Sequence[str]) -> tuple[Column, Column]:
    """The column that identifies a basket, and the column of items."""
    positions = table.positions(names)
    if len(positions) != 2:
        raise UsageError(f"{option('basket')} takes two columns, such as order_id,product")
    return table.columns[positions[0]], table.columns[positions[1]]


def basket_items(
    table: Table, columns: str | Sequence[str], thresholds: Thresholds, targets: Targets
) -> Catalog:
    """The frequent items of baskets. `columns` names the basket's ID and the item."""
    key, column = basket_columns(table, columns)
    if any(table.columns[at] != column or value is None for at, value in targets):
        example = option("target", f"{column.name}=VALUE")
        raise UsageError(f"with {option('basket')}, a target is one item: {example}")
    baskets = Baskets(table, key, column)
    target_values = list(dict.fromkeys(str(value) for _, value in targets))
    sizes = baskets.counts(target_values)
    for value in (value for value in target_values if value not in sizes):
        raise UsageError(f'{option("target")}: no basket has "{value}" in "{column.name}"')
    least = thresholds.least(min(sizes.values(), default=baskets.size))
    frequent = baskets.frequent(least, (most := item_limit(baskets.size)) + 1)
    values = list(dict.fromkeys([*target_values, *frequent[:most]]))
    names = [Item(column.name, value, value, In(column, (value,))) for value in values]
    catalog = Catalog.of(_basket_bits(baskets, values), names, len(target_values), least)
    return replace(catalog, unit="basket", complete=len(frequent) <= most)


def _basket_bits(baskets: Baskets, values: list[str]) -> Items:
    bits = baskets.chunks(partial(_pack_baskets, np.array(baskets.hashes(values), np.int64)))
    # Items of one column are never joined, so each item gets a column number of its own.
    return Items.of([(at, 0) for at in range(len(values))], bits)


def _pack_baskets(wanted: Ints, batches: Iterable[Ints]) -> Iterator[Chunk]:
    """Chunks of bits from batches of lines, each a basket's number and an item's hash."""
    held: list[Ints] = []
    for batch in batches:
        if len(held) == _CHUNK_BATCHES:
            lines = np.hstack(held)
            # The last basket may continue in the next batch, so it is held back.
            whole = lines[0].searchsorted(lines[0, -1])
            yield _chunk(wanted, *lines[:, :whole])
            held = [lines[:, whole:]]
        held.append(batch)
    yield _chunk(wanted, *np.hstack(held))


def _chunk(wanted: Ints, baskets: Ints, items: Ints) -> Chunk:
    """For each wanted item, a bit for each basket. Lines with other items are skipped."""
    rows = baskets - baskets[:1]
    size, order = int(rows.max(initial=-1)) + 1, wanted.argsort()
    bits = np.zeros((len(wanted), -(-size // 64)), np.uint64)
    if len(wanted):
        lines = order[wanted[order].searchsorted(items).clip(max=len(wanted) - 1)]
        known = wanted[lines] == items
        lines, rows = lines[known], rows[known]
        np.bitwise_or.at(bits, (lines, rows >> 6), np.uint64(1) << (rows & 63).astype(np.uint64))
    return bits, size
