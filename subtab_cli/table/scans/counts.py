"""Exact counts over all rows."""

from collections.abc import Sequence
from typing import Any

from subtab_cli.table.predicates import Condition, condition_sql
from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Table

# Up to this many conditions are quickest as filters, which skip row groups by their statistics.
_FEW_CONDITIONS = 6
# Planning slows down past this. Neighbouring conditions share columns, so little is read twice.
_CONDITIONS_AT_ONCE = 600


def count_where(table: Table, conditions: Sequence[Condition], *, rare: bool = False) -> list[int]:
    """How many rows meet each condition. Say `rare` if most row groups should have no such row."""
    if rare and 0 < len(conditions) <= _FEW_CONDITIONS:
        return _count_filtered(table, conditions)
    counts = [0] * len(conditions)
    for start in range(0, len(conditions), _CONDITIONS_AT_ONCE):
        some = map(condition_sql, conditions[start : start + _CONDITIONS_AT_ONCE])
        sums = numbered(f"count_if(({each})::BOOLEAN)::BIGINT" for each in some)
        parts = table.engine.gather(table, f"SELECT {sums} FROM t")
        for found in table.engine.run(f"FROM {parts}"):
            for at, n in enumerate(found, start):
                counts[at] += n or 0
    return counts


def _count_filtered(table: Table, conditions: Sequence[Condition]) -> list[int]:
    work = " UNION ALL ".join(
        f"SELECT {at} AS position, count(*) AS n FROM t WHERE {condition_sql(condition)}"
        for at, condition in enumerate(conditions)
    )
    merged = f"SELECT sum(n) FROM {table.engine.gather(table, work)} GROUP BY position"
    return [int(n) for (n,) in table.engine.run(f"{merged} ORDER BY position")]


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


def one_to_one(table: Table, key: str, others: Sequence[str]) -> list[bool]:
    """For each of some SQL expressions, whether it and `key` determine each other in all rows.

    The table is scanned once, for the combinations of them all, which are few if most do.
    """
    kept = table.engine.keep_counted(
        table, f"SELECT {numbered([key, *others])} FROM t", "FROM counts"
    )
    combinations = Table.of_counts(table.engine, table.name, kept)
    first, *rest = (f'"#{at}"' for at in range(len(others) + 1))
    distinct = count_distinct(combinations, [first])
    found = [
        distinct
        == count_distinct(combinations, [own])
        == count_distinct(combinations, [first, own])
        for own in rest
    ]
    table.engine.drop(kept)
    return found
