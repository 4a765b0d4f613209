"""Counting the rows that break conditions, keys and dependencies, many at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.table.repeats import count_repeated_keys, exact_key, hashed_key
from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Table

# So few conditions are quickest as filters, which skip row groups by their statistics.
_FEW_CONDITIONS = 6
# Planning slows down past this. Neighbouring conditions share columns, so little is read twice.
_CONDITIONS_AT_ONCE = 600
_GROUPINGS_AT_ONCE = 64


@dataclass(frozen=True)
class Dependency:
    """Among the rows that meet `where`, those with one `key` should agree on `value`.

    With no `value`, there should be one such row. All of these are SQL.
    """

    key: tuple[str, ...]
    value: str | None = None
    where: str = "true"

    @property
    def exact(self) -> tuple[str, str]:
        """SQL for a row's key, which is NULL unless it meets `where`, and for its value."""
        key = f"CASE WHEN {self.where} THEN {exact_key(self.key)} END"
        return key, exact_key([self.value]) if self.value else "0"


#: Some of a table's rows: those that meet a SQL condition, or those that break a grouping.
Rows = str | Dependency


def count_rows(table: Table, wanted: Sequence[Rows]) -> dict[Rows, int]:
    """The size of each set of rows: one scan each for conditions, keys and dependencies."""
    conditions = list(dict.fromkeys(rows for rows in wanted if isinstance(rows, str)))
    groupings = list(dict.fromkeys(rows for rows in wanted if isinstance(rows, Dependency)))
    counts: dict[Rows, int] = {}
    if 0 < len(conditions) <= _FEW_CONDITIONS:
        counts.update(zip(conditions, _count_filtered(table, conditions), strict=True))
    elif conditions:
        counts.update(count_by(table, conditions, "0").get(0, dict.fromkeys(conditions, 0)))
    keys = [each for each in groupings if each.value is None]
    dependencies = [each for each in groupings if each.value is not None]
    for alike, count in ((keys, _count_repeats), (dependencies, _count_dissents)):
        for start in range(0, len(alike), _GROUPINGS_AT_ONCE):
            some = alike[start : start + _GROUPINGS_AT_ONCE]
            counts.update(zip(some, count(table, some), strict=True))
    return counts


def count_by(table: Table, conditions: Sequence[str], part: str) -> dict[int, dict[str, int]]:
    """For each of the few values of the SQL `part`, how many rows meet each condition."""
    counts: dict[int, dict[str, int]] = {}
    grouped = "" if part.isdigit() else "GROUP BY 1"
    for start in range(0, len(conditions), _CONDITIONS_AT_ONCE):
        some = conditions[start : start + _CONDITIONS_AT_ONCE]
        sums = numbered(f"count_if({each})::BIGINT" for each in some)
        parts = table.engine.gather(table, f"SELECT {part}, {sums} FROM t {grouped}")
        for key, *found in table.engine.run(f"FROM {parts}"):
            own = counts.setdefault(key, dict.fromkeys(conditions, 0))
            for condition, n in zip(some, found, strict=True):
                own[condition] += n or 0
    return counts


def _count_filtered(table: Table, conditions: Sequence[str]) -> list[int]:
    work = " UNION ALL ".join(
        f"SELECT {at} AS position, count(*) AS n FROM t WHERE {condition}"
        for at, condition in enumerate(conditions)
    )
    merged = f"SELECT sum(n) FROM {table.engine.gather(table, work)} GROUP BY position"
    return [int(n) for (n,) in table.engine.run(f"{merged} ORDER BY position")]


def _count_repeats(table: Table, keys: Sequence[Dependency]) -> list[int]:
    """Only a key whose hashes repeat takes further scans, which compare its values."""
    hashes = [(f"CASE WHEN {each.where} THEN {hashed_key(each.key)} END", "0") for each in keys]
    suspected = _count_each(table, hashes, "SELECT g, n - 1 AS n FROM counts WHERE n > 1")
    return [
        count and count_repeated_keys(table.filter(each.where), each.key)
        for each, count in zip(keys, suspected, strict=True)
    ]


def _count_dissents(table: Table, dependencies: Sequence[Dependency]) -> list[int]:
    """The rows that lack the commonest value of their key."""
    dissents = "SELECT g, sum(n) - max(n) AS n FROM counts GROUP BY g, k"
    return _count_each(table, [each.exact for each in dependencies], dissents)


def _count_each(table: Table, pairs: Sequence[tuple[str, str]], offending: str) -> list[int]:
    """For each pair `g` of a key `k` and a value `v`, the sum of the `n` that a query gives."""
    keys, values = (", ".join(side) for side in zip(*pairs, strict=True))
    cells = (
        f"FROM (SELECT unnest(range({len(pairs)}))::UTINYINT AS g, unnest([{keys}]) AS k, "
        f"unnest([{values}]) AS v FROM t) WHERE k IS NOT NULL"
    )
    sums = f"SELECT g, sum(n) AS n FROM ({offending}) GROUP BY g"
    shards = table.engine.counted(table, cells, sums, together=("g", "k"))
    found = dict(table.engine.run(f"SELECT g, sum(n) FROM {shards} GROUP BY g"))
    return [int(found.get(at, 0)) for at in range(len(pairs))]
