"""Deciding whether two rows have the same key.

DuckDB's `hash()` is quick, but unequal values share it by more than chance: `[]` and NULL, `[0, 1]`
and `[1]`, some 128-bit integers. So a hash only rules repeats out, and the values confirm them.
"""

from collections.abc import Sequence

from subtab_cli.table.scans.counts import count_distinct
from subtab_cli.table.scans.value_counts import estimate_distinct
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table

#: Every worker gets a copy of the repeated hashes. Past this many, all rows are compared instead.
_MOST_HASHES = 2_000_000


def hashed_key(key: Sequence[str]) -> str:
    """SQL for a number that is equal for equal keys, and for a few unequal ones."""
    return f"hash({', '.join(key)})"


def exact_key(key: Sequence[str]) -> str:
    """SQL for bytes that are equal only for equal keys, of any types. NULL equals NULL."""
    ordered = (f"{sql}, 'ASC NULLS LAST'" for sql in key)
    return f"create_sort_key({', '.join(ordered)})"


def possible_repeats(table: Table, key: Sequence[str]) -> Table | None:
    """A part of the table with all rows that share their key, or None if no two rows can."""
    engine, hashed = table.engine, hashed_key(key)
    repeated = f"SELECT h FROM counts WHERE n > 1 LIMIT {_MOST_HASHES}"
    shards = engine.counted(table, f"SELECT {hashed} AS h FROM t", repeated)
    hashes = engine.keep(f"FROM {shards} LIMIT {_MOST_HASHES}")
    ((count,),) = engine.run(f"SELECT count(*) FROM {hashes}")
    if count == _MOST_HASHES:
        return table
    return table.filter(f"{hashed} IN (FROM {engine.share(f'FROM {hashes}')})") if count else None


def count_repeated_keys(table: Table, key: Sequence[str]) -> int:
    """How many rows have the same key as an earlier row."""
    rows = possible_repeats(table, key)
    if rows is None:
        return 0
    keys = f"SELECT {exact_key(key)} AS k FROM t"
    shards = table.engine.counted(rows, keys, "SELECT sum(n - 1) AS n FROM counts")
    return int(table.engine.run(f"SELECT coalesce(sum(n), 0) FROM {shards}")[0][0])


def count_repeats(table: Table, columns: Sequence[Column]) -> int:
    """How many rows have the same cells as an earlier row."""
    key = [column.sql for column in columns]
    if _mostly_repeats(table, key):
        return table.size - count_distinct(table, key)
    return count_repeated_keys(table, key)


def _mostly_repeats(table: Table, key: Sequence[str]) -> bool:
    """Whether the sample shows that hashes would rule few rows out, and that keys are few."""
    if not table.has_sample or table.sample.whole:
        return False
    sampled = f"SELECT count(*) FROM ({table.sample.table.sql}) GROUP BY {hashed_key(key)}"
    (counts,) = table.engine.arrays(sampled)
    keys = estimate_distinct(counts, len(table.sample.rows) / table.size)
    return keys <= min(_MOST_HASHES, table.size / 2)


def repeating_rows(table: Table, columns: Sequence[Column]) -> list[int]:
    """The numbers of the rows that `count_repeats` counts. Ask only if they are few enough."""
    key = [column.sql for column in columns]
    if (rows := possible_repeats(table, key)) is None:
        return []
    parts = table.engine.gather(rows, f"SELECT {ROW}, {exact_key(key)} AS k FROM t")
    later = f"row_number() OVER (PARTITION BY k ORDER BY {ROW}) > 1"
    return table.engine.arrays(f"SELECT {ROW} FROM {parts} QUALIFY {later} ORDER BY 1")[0].tolist()
