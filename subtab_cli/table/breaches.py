"""Counting the rows that break conditions, keys and dependencies, many at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.table.counts import count_distinct
from subtab_cli.table.sql import literals, numbered
from subtab_cli.table.table import Table

# So few conditions are quickest as filters, which skip row groups by their statistics.
_FEW_CONDITIONS = 6
# Planning slows down past this. Neighbouring conditions share columns, so little is read twice.
_CONDITIONS_AT_ONCE = 600
_GROUPINGS_AT_ONCE = 64


@dataclass(frozen=True)
class Grouping:
    """Among the rows that meet `where`, those with one `key` should agree on `value`.

    With no `value`, there should be one such row. All of these are SQL.
    """

    key: tuple[str, ...]
    value: str | None = None
    where: str = "true"

    @property
    def hashes(self) -> tuple[str, str]:
        key = f"CASE WHEN {self.where} THEN hash({', '.join(self.key)}) END"
        return key, f"hash({self.value or 0})"


#: Some of a table's rows: those that meet a SQL condition, or those that break a grouping.
Rows = str | Grouping


def count_rows(table: Table, wanted: Sequence[Rows]) -> dict[Rows, int]:
    """The size of each set of rows: one scan for the conditions, and one for the groupings."""
    conditions = list(dict.fromkeys(rows for rows in wanted if isinstance(rows, str)))
    groupings = list(dict.fromkeys(rows for rows in wanted if isinstance(rows, Grouping)))
    counts: dict[Rows, int] = {}
    if 0 < len(conditions) <= _FEW_CONDITIONS:
        counts.update(zip(conditions, _count_filtered(table, conditions), strict=True))
    elif conditions:
        counts.update(count_by(table, conditions, "0").get(0, dict.fromkeys(conditions, 0)))
    for start in range(0, len(groupings), _GROUPINGS_AT_ONCE):
        some = groupings[start : start + _GROUPINGS_AT_ONCE]
        counts.update(zip(some, _count_strays(table, some), strict=True))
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


def recount_key(table: Table, grouping: Grouping) -> int:
    """The rows that repeat a key, by the keys themselves. `count_rows` compares their hashes."""
    keyed = table.filter(grouping.where)
    return keyed.size - count_distinct(keyed, grouping.key)


def _count_filtered(table: Table, conditions: Sequence[str]) -> list[int]:
    work = " UNION ALL ".join(
        f"SELECT {at} AS position, count(*) AS n FROM t WHERE {condition}"
        for at, condition in enumerate(conditions)
    )
    merged = f"SELECT sum(n) FROM {table.engine.gather(table, work)} GROUP BY position"
    return [int(n) for (n,) in table.engine.run(f"{merged} ORDER BY position")]


def _count_strays(table: Table, groupings: Sequence[Grouping]) -> list[int]:
    keys, values = (", ".join(side) for side in zip(*(g.hashes for g in groupings), strict=True))
    pairs = (
        f"FROM (SELECT unnest(range({len(groupings)}))::UTINYINT AS g, unnest([{keys}]) AS k, "
        f"unnest([{values}]) AS v FROM t) WHERE k IS NOT NULL"
    )
    # A key's rows are all strays but one; a dependency's, all but those of the commonest value.
    is_key = f"[{literals(g.value is None for g in groupings)}][g + 1]"
    strays = (
        f"SELECT g, sum(CASE WHEN {is_key} THEN total - 1 ELSE total - most END) AS n "
        f"FROM (SELECT g, sum(n) AS total, max(n) AS most FROM counts "
        f"WHERE n > 1 OR NOT {is_key} GROUP BY g, k) GROUP BY g"
    )
    shards = table.engine.counted(table, pairs, strays, together=("g", "k"))
    found = dict(table.engine.run(f"SELECT g, sum(n) FROM {shards} GROUP BY g"))
    return [int(found.get(at, 0)) for at in range(len(groupings))]
