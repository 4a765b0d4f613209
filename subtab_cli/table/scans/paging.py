"""A table's rows by position, in their own order or sorted, for a viewer that shows a few."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from subtab_cli.table.scans.counts import count_groups
from subtab_cli.table.scans.fetch import least
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, any_of, literal
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Table

#: A filtered table's rows are counted in blocks of this many of the source's rows. A block is
#: quick to read, and the counts of a billion rows still take little memory.
_BLOCK = 16_384
#: A search reads this many rows first, and then so many times more in each further scan. A near
#: match is then found at once, and a far one costs little more than a single scan.
_FIRST_SEARCHED, _GROWTH = 4096, 8
#: Up to this position, picking the first rows is much quicker than sorting them all.
_TOP_ROWS = 2000


class Pages(ABC):
    """Positions count from 0."""

    def __init__(self, table: Table) -> None:
        self.table = table

    @abstractmethod
    def numbers(self, start: int, count: int) -> list[int]:
        """The numbers of up to `count` rows, from the position `start` on."""

    @abstractmethod
    def find(self, text: str, columns: Sequence[Column], start: int) -> int | None:
        """The first position from `start` on at which a column holds the text, in any case."""

    def _holding(self, text: str, columns: Sequence[Column]) -> Table:
        wanted = f"lower({literal(text)})"
        tests = (f"contains(lower({column.text}), {wanted})" for column in columns)
        return self.table.filter(any_of(tests))


class PagesInOrder(Pages):
    def numbers(self, start: int, count: int) -> list[int]:
        end = min(start + count, self.table.size)
        if start >= end or not self.table.conditions:
            return list(range(start + 1, end + 1))
        low, high = self._number(start), self._number(end - 1)
        return least(self.table.filter(f"{ROW} BETWEEN {low} AND {high}"), [], count)

    def find(self, text: str, columns: Sequence[Column], start: int) -> int | None:
        holding, length = self._holding(text, columns), _FIRST_SEARCHED
        while start < self.table.size:
            end = min(start + length, self.table.size)
            within = f"{ROW} BETWEEN {self._number(start)} AND {self._number(end - 1)}"
            if found := least(holding.filter(within), [], 1):
                return self.position(found[0])
            start, length = end, length * _GROWTH
        return None

    def position(self, number: int) -> int:
        """How many of the rows have a lower number."""
        if not self.table.conditions:
            return min(max(number - 1, 0), self.table.size)
        blocks, starts = self._blocks
        at = bisect_left(blocks, number // _BLOCK)
        return starts[at] + bisect_left(self._numbers_in(number // _BLOCK), number)

    def _number(self, position: int) -> int:
        if not self.table.conditions:
            return position + 1
        blocks, starts = self._blocks
        at = bisect_right(starts, position) - 1
        return self._numbers_in(blocks[at])[position - starts[at]]

    def _numbers_in(self, block: int) -> list[int]:
        within = f"{ROW} BETWEEN {block * _BLOCK} AND {(block + 1) * _BLOCK - 1}"
        return least(self.table.filter(within), [], _BLOCK)

    @cached_property
    def _blocks(self) -> tuple[list[int], list[int]]:
        """The blocks that hold any of the rows, and the position of the first row in each."""
        counts = count_groups(self.table, [f"{ROW} // {_BLOCK}"])
        return [block for (block,) in counts], list(accumulate(counts.values(), initial=0))


class SortedPages(Pages):
    def __init__(self, table: Table, column: Column, *, descending: bool) -> None:
        super().__init__(table)
        self._column, self._descending = column, descending

    def numbers(self, start: int, count: int) -> list[int]:
        engine, end = self.table.engine, start + count
        if end <= _TOP_ROWS:
            top = f"ORDER BY {_order('k', descending=self._descending)} LIMIT {end}"
            parts = engine.gather(self.table, f"{self._keys} {top}")
            query = f"SELECT {ROW} FROM {parts} {top} OFFSET {start}"
        else:
            within = f"{ROW} BETWEEN {start + 1} AND {end}"
            query = f"SELECT number FROM ({self._index.sql}) WHERE {within} ORDER BY {ROW}"
        return [number for (number,) in engine.run(query)]

    def find(self, text: str, columns: Sequence[Column], start: int) -> int | None:
        engine = self.table.engine
        holding = engine.gather(self._holding(text, columns), f"SELECT {ROW} FROM t")
        later = f"{ROW} > {start} AND number IN (FROM {holding})"
        return engine.run(f"SELECT min({ROW}) - 1 FROM ({self._index.sql}) WHERE {later}")[0][0]

    @property
    def _keys(self) -> str:
        return f"SELECT {self._column.value} AS k, {ROW} FROM t"

    @cached_property
    def _index(self) -> Table:
        """The rows' numbers in sorted order, on disk. Its own row numbers are the positions."""
        engine, order = self.table.engine, _order("k", descending=self._descending)
        numbers = f"SELECT {ROW} FROM {engine.gather(self.table, self._keys)} ORDER BY {order}"
        return stage(engine, numbers, self.table.name, ["number"])


def sorted_rows(table: Table, column: Column, *, descending: bool) -> Table:
    """All rows in the order of `SortedPages`, on disk. The `column` may be any of the source's."""
    cells = ", ".join(each.sql for each in table.columns)
    keyed = table if column.name in table.names else table.with_columns([*table.columns, column])
    order = _order(column.value, descending=descending)
    query = f"SELECT {cells} FROM {table.engine.gather(keyed, 'FROM t')} ORDER BY {order}"
    return stage(table.engine, query, table.name, table.names)


def _order(key: str, *, descending: bool) -> str:
    """Missing and invalid cells come last either way, and ties keep the source's order."""
    return f"{key} {'DESC' if descending else 'ASC'} NULLS LAST, {ROW}"
