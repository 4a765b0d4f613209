"""The values of a column that many rows hold, found over all rows."""

from collections.abc import Mapping

from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Table


def frequent_values(
    table: Table, value: str, least: Mapping[str, int], limit: int
) -> list[float | str]:
    """The commonest values of an SQL expression that reach a count under some condition.

    `least` gives each SQL condition's count. There are at most `limit` values.
    """
    keys = f"SELECT {value} AS value, {numbered(least)} FROM t WHERE {value} IS NOT NULL"
    reached = " OR ".join(f'sum(n) FILTER ("#{at}") >= {n}' for at, n in enumerate(least.values()))
    top = f"ORDER BY total DESC, value LIMIT {limit}"
    then = f"SELECT value, sum(n) AS total FROM counts GROUP BY value HAVING {reached} {top}"
    shards = table.engine.counted(table, keys, then, together=["value"])
    return [found for found, _ in table.engine.run(f"FROM {shards} {top}")]
