"""Exact counts over all rows."""

from collections.abc import Sequence
from typing import Any

from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Table


def count_where(table: Table, conditions: Sequence[str]) -> list[int]:
    """How many rows meet each condition, in one scan."""
    if not conditions:
        return []
    counts = numbered(f"count(CASE WHEN {condition} THEN 1 END)" for condition in conditions)
    parts = table.engine.gather(table, f"SELECT {counts} FROM t")
    return [int(n or 0) for n in table.engine.run(f"SELECT sum(COLUMNS(*)) FROM {parts}")[0]]


def count_groups(table: Table, keys: Sequence[str]) -> dict[tuple[Any, ...], int]:
    """How many rows hold each combination of some SQL expressions, which must have few."""
    counts = table.engine.counted(table, f"SELECT {numbered(keys)} FROM t", "FROM counts")
    return {row[:-1]: row[-1] for row in table.engine.run(f"FROM {counts} ORDER BY ALL")}


def count_distinct(table: Table, keys: Sequence[str]) -> int:
    """The number of combinations of some SQL expressions. NULL counts as a value."""
    shards = table.engine.counted(
        table, f"SELECT {numbered(keys)} FROM t", "SELECT count(*) AS n FROM counts"
    )
    return int(table.engine.run(f"SELECT coalesce(sum(n), 0) FROM {shards}")[0][0])
