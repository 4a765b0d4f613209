"""A table's items with their names, in the order in which the miner takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Bits, Flags, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.columns.idle import Idle
from subtab_cli.mining.items import Items, Thresholds
from subtab_cli.table.predicates import IsMissing, Predicate
from subtab_cli.table.sampling.encoded import EncodedColumn

#: A matrix of all pairs of items must fit in memory.
MOST_ITEMS = 10_000
#: In a long table the bitsets are limited to `_BYTES`, but never to fewer items than this.
_FEWEST_ITEMS = 500
_BYTES = 200 << 20


@dataclass(frozen=True)
class Item:
    """A bin of a column, or a value in a basket. `bin` is its label, and `words` its wording."""

    column: str
    bin: str
    words: str
    predicate: Predicate = field(repr=False, hash=False)

    @classmethod
    def of_bin(cls, bins: ColumnBins, code: int) -> "Item":
        return cls(
            bins.column.name, bins.bins[code].label, bins.describe(code), bins.predicate(code)
        )

    @property
    def is_gap(self) -> bool:
        return isinstance(self.predicate, IsMissing)

    @cached_property
    def where(self) -> str:
        """The condition that the `where` option takes to select the item's rows."""
        return self.predicate.where


@dataclass(frozen=True, eq=False)
class Catalog:
    """Item i of `items` is `names[i]`. Targets come first, and then the rarest items.

    `unit` says whether a transaction is a row or a basket. Items that share a
    number in `items.column` never occur together.
    """

    items: Items
    names: tuple[Item, ...]
    is_target: Flags
    unit: str = "row"
    idle: tuple[Idle, ...] = ()
    #: False if the rarest frequent items were left out to stay within `item_limit`.
    complete: bool = True
    #: The table's sample, for each number in `items.column`. Baskets have none.
    cells: Sequence[EncodedColumn] = ()
    #: The columns that give a target away, if they were looked for.
    restating: tuple[str, ...] = ()

    @classmethod
    def of(cls, items: Items, names: Sequence[Item], targets: int, least: int) -> "Catalog":
        """Keep the items that `least` rows hold. The first `targets` items need only one row."""
        is_target = np.arange(len(items)) < targets
        order = np.lexsort((items.count, ~is_target))
        order = order[(items.count >= np.where(is_target, 1, least))[order]]
        column, code, count = items.column[order], items.code[order], items.count[order]
        items.bits.change(_reorder, order)
        ordered = Items(column, code, count, items.bits.lines(0, len(order)))
        return cls(ordered, tuple(names[at] for at in order), is_target[order])

    @cached_property
    def target_gaps(self) -> Ints:
        """For each target item, the one that marks the missing cells of its column, or else -1.

        That item itself has -1.
        """
        targets = self.names[: int(self.is_target.sum())]
        gaps = {item.column: at for at, item in enumerate(targets) if item.is_gap}
        return np.array([-1 if item.is_gap else gaps.get(item.column, -1) for item in targets], int)

    @cached_property
    def restates(self) -> Flags:
        """Whether each item is of a `restating` column, and then False for the padding -1."""
        return np.array([*(item.column in self.restating for item in self.names), False])

    def least(self, thresholds: Thresholds) -> Ints:
        """For each item, the support that the itemsets which start with it need."""
        size = self.items.size
        if not self.is_target.any():
            return np.full(len(self.items), thresholds.least(size))
        own = [thresholds.least(count) for count in self.items.count.tolist()]
        return np.where(self.is_target, own, size + 1)


def item_limit(rows: int) -> int:
    """The most items whose bitsets are held for a table of this many rows."""
    return min(MOST_ITEMS, max(_FEWEST_ITEMS, 8 * _BYTES // max(rows, 1)))


def _reorder(bits: Bits, order: Ints) -> None:
    """`bits[order]` in place, since a copy would double the peak of memory."""
    for start in range(0, bits.shape[1], 1024):
        bits[: len(order), start : start + 1024] = bits[order, start : start + 1024]
