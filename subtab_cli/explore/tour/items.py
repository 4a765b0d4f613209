"""The bins from which segments are described, numbered across all columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import Coded
from subtab_cli.binning.fit import Bins

#: The rows that hold all of some items. The items ascend, and none stands for the whole table.
Description = tuple[int, ...]


@dataclass(frozen=True)
class Item:
    """A bin that holds rows. It is `ranked` if it has a place on its column's scale."""

    column: int
    code: int
    ranked: bool


@dataclass(frozen=True, eq=False)
class Items:
    """A column's items are adjacent. Its ranked ones come first, in ascending order."""

    bins: Bins
    all: tuple[Item, ...]

    @classmethod
    def of(cls, coded: Coded) -> "Items":
        items = []
        for column, (bins, counts) in enumerate(zip(coded.bins, coded.counts, strict=True)):
            ranked = _scale(bins)
            rest = sorted(set(range(len(bins))) - set(ranked))
            items += [Item(column, code, True) for code in ranked if counts[code]]
            items += [Item(column, code, False) for code in rest if counts[code]]
        return cls(coded.bins, tuple(items))

    def __len__(self) -> int:
        return len(self.all)

    def __getitem__(self, item: int) -> Item:
        return self.all[item]

    @cached_property
    def names(self) -> list[str]:
        return [bins.column.name for bins in self.bins]

    @cached_property
    def columns(self) -> Ints:
        return np.array([item.column for item in self.all], np.intp)

    @cached_property
    def starts(self) -> Ints:
        """Each column's first item."""
        return self.columns.searchsorted(np.arange(len(self.bins)))

    @cached_property
    def ranked(self) -> Flags:
        return np.array([item.ranked for item in self.all], bool)

    @cached_property
    def describing(self) -> Flags:
        """Which items may describe a segment. Rows in `other` or `invalid` share no value."""
        return self._but("other", "invalid")

    @cached_property
    def telling(self) -> Flags:
        """Which items may set a segment apart. That its rows are in `other` tells nothing."""
        return self._but("other")

    def _but(self, *kinds: str) -> Flags:
        return np.array(
            [self.bins[i.column].bins[i.code].kind not in kinds for i in self.all], bool
        )

    def within(self, column: int) -> range:
        return range(*self.columns.searchsorted([column, column + 1]).tolist())

    def shifted(self, item: int, by: int) -> int | None:
        """The item so many bins up a ranked item's scale, if the scale reaches that far."""
        to = item + by
        inside = 0 <= to < len(self) and self[to].column == self[item].column
        return to if inside and self[to].ranked else None

    def label(self, item: int) -> str:
        return self.bins[self[item].column].bins[self[item].code].label

    def phrases(self, description: Sequence[int]) -> list[str]:
        return [self.bins[self[at].column].describe(self[at].code) for at in description]

    def conditions(self, description: Sequence[int]) -> list[str]:
        return [self.bins[self[at].column].where(self[at].code) for at in description]


def _scale(bins: ColumnBins) -> list[int]:
    """The codes that lie on a column's scale, from low to high. Categories have none."""
    if bins.ranged:
        return [code for code, bin_ in enumerate(bins.bins) if bin_.kind == "range"]
    lowest = {code: min(bin_.values) for code, bin_ in enumerate(bins.bins) if bin_.values}
    if not bins.column.kind.ordered or any(isinstance(value, str) for value in lowest.values()):
        return []
    return sorted(lowest, key=lowest.__getitem__)
