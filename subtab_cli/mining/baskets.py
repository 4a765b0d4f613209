"""The items of order lines, where a transaction is a basket."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.errors import UsageError
from subtab_cli.mining.catalog import Catalog, Item, room
from subtab_cli.mining.items import Items, Thresholds
from subtab_cli.mining.targets import Targets
from subtab_cli.table.engine.chunks import Chunk
from subtab_cli.table.predicates import In
from subtab_cli.table.scans.baskets import Baskets
from subtab_cli.table.table import Table

_SLAB_BATCHES = 16


def basket_items(
    table: Table, columns: str | Sequence[str], thresholds: Thresholds, targets: Targets
) -> Catalog:
    """The frequent values of the second of two columns, in the baskets that the first names."""
    positions = table.positions(columns)
    if len(positions) != 2:
        raise UsageError("--basket takes two columns, such as order_id,product")
    key, column = (table.columns[at] for at in positions)
    if any(at != positions[1] or value is None for at, value in targets):
        raise UsageError(f"with --basket, a target is one item: --target {column.name}=VALUE")
    baskets = Baskets(table, key, column)
    aimed = list(dict.fromkeys(str(value) for _, value in targets))
    sizes = baskets.counts(aimed)
    for value in (value for value in aimed if value not in sizes):
        raise UsageError(f'--target: no basket has "{value}" in "{column.name}"')
    least = thresholds.least(min(sizes.values(), default=baskets.size))
    frequent = baskets.frequent(least, (most := room(baskets.size)) + 1)
    values = list(dict.fromkeys([*aimed, *frequent[:most]]))
    names = [Item(column.name, value, value, In(column, (value,))) for value in values]
    catalog = Catalog.of(_gather(baskets, values), names, len(aimed), least)
    return replace(catalog, unit="basket", complete=len(frequent) <= most)


def _gather(baskets: Baskets, values: list[str]) -> Items:
    bits = baskets.chunks(partial(_pack, np.array(baskets.hashes(values), np.int64)))
    # Each item is a column of its own, so that any two may occur together.
    return Items.of([(at, 0) for at in range(len(values))], bits)


def _pack(wanted: Ints, batches: Iterable[Ints]) -> Iterator[Chunk]:
    held: list[Ints] = []
    for batch in batches:
        if len(held) == _SLAB_BATCHES:
            lines = np.hstack(held)
            # The last basket may go on in the next batch.
            whole = lines[0].searchsorted(lines[0, -1])
            yield _slab(wanted, *lines[:, :whole])
            held = [lines[:, whole:]]
        held.append(batch)
    yield _slab(wanted, *np.hstack(held))


def _slab(wanted: Ints, baskets: Ints, items: Ints) -> Chunk:
    rows = baskets - baskets[:1]
    size, order = int(rows.max(initial=-1)) + 1, wanted.argsort()
    bits = np.zeros((len(wanted), -(-size // 64)), np.uint64)
    if len(wanted):
        lines = order[wanted[order].searchsorted(items).clip(max=len(wanted) - 1)]
        known = wanted[lines] == items
        lines, rows = lines[known], rows[known]
        np.bitwise_or.at(bits, (lines, rows >> 6), np.uint64(1) << (rows & 63).astype(np.uint64))
    return bits, size
