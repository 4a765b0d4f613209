"""Order lines, grouped into baskets. A line with no basket or no item is left out."""

from collections.abc import Iterator, Sequence

from subtab_cli.arrays import Ints
from subtab_cli.table.column import Column
from subtab_cli.table.sql import ROW, literal, literals
from subtab_cli.table.table import Table

_LINES_AT_A_TIME = 1 << 20


class Baskets:
    """Baskets are numbered from 0 in the order of their keys. An item counts once in each."""

    def __init__(self, table: Table, key: Column, item: Column) -> None:
        self.table, self.key, self.item = table, key, item
        self.engine = engine = table.engine
        lines = f"SELECT {key.sql} AS key, {item.text} AS item FROM t"
        present = f"{lines} WHERE NOT {key.missing} AND NOT {item.missing}"
        self._lines = engine.keep(f"FROM {engine.counted(table, present, 'FROM counts')}")
        numbered = "SELECT key, row_number() OVER (ORDER BY key) - 1 AS basket"
        self._keys = engine.keep(f"{numbered} FROM (SELECT DISTINCT key FROM {self._lines})")
        self.size = int(engine.run(f"SELECT count(*) FROM {self._keys}")[0][0])

    def counts(self, items: Sequence[str]) -> dict[str, int]:
        """How many baskets hold each of these items, where any does."""
        among = f"WHERE item IN ({literals([None, *items])})"
        return dict(self.engine.run(f"SELECT item, count(*) FROM {self._lines} {among} GROUP BY 1"))

    def frequent(self, least: int, limit: int) -> list[str]:
        """The commonest items, up to `limit`, of those in at least so many baskets."""
        groups = f"GROUP BY item HAVING count(*) >= {least} ORDER BY count(*) DESC, item"
        found = self.engine.run(f"SELECT item FROM {self._lines} {groups} LIMIT {limit}")
        return [item for (item,) in found]

    def lines(self, items: Sequence[str]) -> Iterator[tuple[Ints, Ints]]:
        """The lines with these items, in batches: positions in `items`, and baskets' numbers."""
        if not items:
            return
        listed = f"SELECT unnest([{literals(items)}]) AS item, unnest(range({len(items)})) AS code"
        joined = f"{self._lines} JOIN ({listed}) USING (item) JOIN {self._keys} USING (key)"
        kept = self.engine.keep(f"SELECT code::INTEGER AS code, basket FROM {joined}")
        total = self.engine.run(f"SELECT count(*) FROM {kept}")[0][0]
        for start in range(0, total, _LINES_AT_A_TIME):
            within = f"rowid >= {start} AND rowid < {start + _LINES_AT_A_TIME}"
            codes, baskets = self.engine.arrays(f"FROM {kept} WHERE {within}")
            yield codes, baskets

    def holding(self, wanted: Sequence[str], lacking: Sequence[str] = ()) -> Table:
        """The baskets with all items `wanted`, but not all those `lacking`, and what they hold."""

        def has(items: Sequence[str]) -> str:
            return " AND ".join(f"bool_or(item = {literal(item)})" for item in items) or "false"

        test = f"{has(wanted)} AND NOT ({has(lacking)})"
        keys = f"SELECT key FROM {self._lines} GROUP BY key HAVING {test}"
        columns = self.key, Column(self.item.name, "VARCHAR")
        kept = self.engine.keep(
            f"SELECT row_number() OVER (ORDER BY key) AS {ROW}, key AS {self.key.sql}, "
            f"string_agg(item, ', ' ORDER BY item) AS {self.item.sql} "
            f"FROM {self._lines} WHERE key IN ({keys}) GROUP BY key ORDER BY key"
        )
        size = int(self.engine.run(f"SELECT count(*) FROM {kept}")[0][0])
        return Table(self.engine, self.table.name, f"FROM {kept}", size, 2, columns)
