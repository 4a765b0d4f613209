"""Order lines, grouped into baskets. A line with no basket or no item is left out."""

from collections.abc import Sequence

from subtab_cli.table.engine.chunks import ChunkedArray
from subtab_cli.table.scans.chunks import Packer, chunks
from subtab_cli.table.scans.counts import count_groups
from subtab_cli.table.scans.value_counts import frequent_values
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, literal, literals
from subtab_cli.table.table import Table

_HASH = "(hash({}) >> 1)::BIGINT"


class Baskets:
    """An item counts once in a basket. Baskets are in the order of their keys' hashes.

    Shards are ranges of those hashes, so that order is the same however the lines are split.
    """

    def __init__(self, table: Table, key: Column, item: Column) -> None:
        self.table, self.key, self.item = table, key, item
        self.engine = engine = table.engine
        lines = f"SELECT {key.sql} AS key, {item.text} AS item FROM t"
        present = f"{lines} WHERE NOT {key.missing} AND NOT {item.missing}"
        basket = "dense_rank() OVER (ORDER BY hash(key), key) AS basket"
        numbered = f"SELECT {basket}, key, item FROM counts ORDER BY basket"
        kept = engine.keep_counted(table, present, numbered, together=["key"])
        self._lines = Table.of_counts(engine, table.name, kept)
        sizes = engine.gather(self._lines, "SELECT max(basket) AS n FROM t")
        self.size = int(engine.run(f"SELECT coalesce(sum(n), 0) FROM {sizes}")[0][0])

    def counts(self, items: Sequence[str]) -> dict[str, int]:
        """How many baskets hold each of these items, where any does."""
        among = self._lines.filter(f"item IN ({literals([None, *items])})")
        return {item: n for (item,), n in count_groups(among, ["item"]).items()} if items else {}

    def frequent(self, least: int, limit: int) -> list[str]:
        """The commonest items, up to `limit`, of those in at least this many baskets."""
        return list(map(str, frequent_values(self._lines, "item", {"true": least}, limit)))

    def hashes(self, items: Sequence[str]) -> list[int]:
        """The numbers that stand for these items in `chunks`."""
        listed = f"[{literals(items)}]::VARCHAR[]"
        ((hashes,),) = self.engine.run(f"SELECT [{_HASH.format('x')} FOR x IN {listed}]")
        return hashes

    def chunks(self, pack: Packer) -> ChunkedArray:
        """What `pack` makes of the lines: their baskets' consecutive numbers, and items' hashes."""
        return chunks(self._lines, ["basket", _HASH.format("item")], "BIGINT", pack)

    def holding(self, wanted: Sequence[str], lacking: Sequence[str] = ()) -> Table:
        """The baskets with all items `wanted`, but not all those `lacking`, and what they hold."""

        def has(items: Sequence[str]) -> str:
            return " AND ".join(f"bool_or(item = {literal(item)})" for item in items) or "false"

        keys = f"SELECT key FROM t GROUP BY key HAVING {has(wanted)} AND NOT ({has(lacking)})"
        found = self.engine.gather(
            self._lines,
            "SELECT key, string_agg(item, ', ' ORDER BY item) AS items "
            f"FROM t WHERE key IN ({keys}) GROUP BY key",
        )
        kept = self.engine.keep(
            f"SELECT row_number() OVER (ORDER BY key) AS {ROW}, key AS {self.key.sql}, "
            f"items AS {self.item.sql} FROM {found} ORDER BY key"
        )
        size = int(self.engine.run(f"SELECT count(*) FROM {kept}")[0][0])
        columns = self.key, Column(self.item.name, "VARCHAR")
        return Table(self.engine, self.table.name, f"FROM {kept}", size, 2, columns)
