"""The items of a tour: the non-empty bins of its columns, numbered across all columns."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby, pairwise

import numpy as np

from subtab_cli.arrays import Flags
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import Coded
from subtab_cli.table.predicates import Predicate

#: A segment, as ascending item numbers. Its rows hold one of these items in each column that has
#: any. `()` is the whole table.
Description = tuple[int, ...]


class ItemIndex:
    """Which bin each item number stands for.

    A column's items are adjacent. Its *ranked* items, the bins that have an order (ranges, or
    single numbers and dates), come first, from low to high.
    """

    def __init__(self, coded: Coded) -> None:
        self.bins = coded.bins
        self.names = [bins.column.name for bins in coded.bins]
        #: The column and code of each item, which is the form that `mining.items` takes.
        self.pairs: list[tuple[int, int]] = []
        ranked = []
        for column, (bins, counts) in enumerate(zip(coded.bins, coded.counts, strict=True)):
            ordered = dict.fromkeys(_ranked_codes(bins))
            codes = [code for code in ordered | dict.fromkeys(range(len(bins))) if counts[code]]
            self.pairs += [(column, code) for code in codes]
            ranked += [code in ordered for code in codes]
        self.ranked: Flags = np.array(ranked, bool)
        self.columns = np.array([column for column, _ in self.pairs], np.intp)
        #: Each column's first item.
        self.starts = self.columns.searchsorted(np.arange(len(self.bins)))
        self._ranges = [range(*ends) for ends in pairwise([*self.starts.tolist(), len(self)])]
        #: Gives an item's column. It is called very often, so it is a list's own method.
        self.column: Callable[[int], int] = self.columns.tolist().__getitem__
        #: The items that may describe a segment. Rows in `other` or `invalid` share no value.
        self.describing = self._not_of_kind(("other", "invalid"))
        #: The items that a contrast may name. `other` mixes values, so it would say nothing.
        self.contrasting = self._not_of_kind(("other",))
        #: The items whose cells hold a value, and so are neither missing nor invalid.
        self.valued = self._not_of_kind(("missing", "invalid"))

    def __len__(self) -> int:
        return len(self.pairs)

    def within(self, column: int) -> range:
        """A column's items."""
        return self._ranges[column]

    def by_column(self, segment: Description) -> dict[int, Description]:
        """A segment's conditions: each column that it names, with the items that it allows."""
        return {column: tuple(own) for column, own in groupby(segment, self.column)}

    def narrowed(self, segment: Description, own: Sequence[int]) -> Description:
        """The segment with these items of one column, in place of any that it had there."""
        before, after = self.around(segment, self.column(own[0]))
        return (*before, *own, *after)

    def around(self, segment: Description, column: int) -> tuple[Description, Description]:
        """A segment's items in the columns before this one, and in those after it."""
        span = self._ranges[column]
        start, stop = bisect_left(segment, span.start), bisect_left(segment, span.stop)
        return segment[:start], segment[stop:]

    def shifted(self, item: int, by: int) -> int | None:
        """The ranked item that is `by` bins higher in the same column, if there is one."""
        to = item + by
        inside = 0 <= to < len(self) and self.column(to) == self.column(item)
        return to if inside and self.ranked[to] else None

    def label(self, item: int) -> str:
        column, code = self.pairs[item]
        return self.bins[column].bins[code].label

    def predicates(self, items: Iterable[int]) -> list[Predicate]:
        return [self.bins[at].predicate(code) for at, code in map(self.pairs.__getitem__, items)]

    def _not_of_kind(self, kinds: Collection[str]) -> Flags:
        return np.array([self.bins[at].bins[c].kind not in kinds for at, c in self.pairs], bool)


def _ranked_codes(bins: ColumnBins) -> list[int]:
    """The codes of a column's ordered bins, from low to high. A categorical column has none."""
    if bins.ranged:
        return [code for code, bin_ in enumerate(bins.bins) if bin_.kind == "range"]
    lowest = {code: min(bin_.values) for code, bin_ in enumerate(bins.bins) if bin_.values}
    if not bins.column.kind.ordered or any(isinstance(value, str) for value in lowest.values()):
        return []
    return sorted(lowest, key=lowest.__getitem__)
