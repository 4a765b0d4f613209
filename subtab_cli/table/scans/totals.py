"""Sums and counts by group, and comparing the keys or the totals of two tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.schema.column import Column, Kind, kind_of
from subtab_cli.table.sql import all_of, literal, numbered
from subtab_cli.table.storage.staging import restored, write_parquet
from subtab_cli.table.table import Table

#: A sum of doubles may be off by this share of the sum of their sizes, through rounding alone.
_ROUNDING = 1e-14
_EXAMPLES = 3


@dataclass(frozen=True)
class Grouped:
    """The sum of `value` for each combination of `keys` in a table. Both are SQL."""

    table: Table
    keys: Sequence[str]
    value: str


@dataclass(frozen=True)
class OffendingGroups:
    groups: int
    offending: int
    #: How many of the offending groups have no row in the first table.
    absent: int
    #: The keys as text, the total and the nearest allowed total of the groups that are most off.
    worst: Sequence[tuple[str, float, float]]
    #: SQL for the first table's rows in the offending groups.
    rows: str


def comparable_keys(own: Sequence[Column], other: Sequence[Column]) -> tuple[list[str], list[str]]:
    """SQL for the key columns of two tables, in types that can be compared. A gap is NULL."""
    pairs = [_comparable(*pair) for pair in zip(own, other, strict=True)]
    return [first for first, _ in pairs], [second for _, second in pairs]


def _comparable(first: Column, second: Column) -> tuple[str, str]:
    """Columns of different kinds are compared as text, so that 7 is "7" but not "007"."""
    kinds = {kind_of(first.type), kind_of(second.type)}
    if all(kind.numeric for kind in kinds) or kinds <= {Kind.DATE, Kind.TIMESTAMP}:
        return first.value, second.value
    return _as_text(first), _as_text(second)


def _as_text(column: Column) -> str:
    text = column.text
    if kind_of(column.type) is Kind.NUMBER:
        text = rf"regexp_replace({text}, '\.0+$', '')"
    return f"CASE WHEN NOT {column.missing} THEN {text} END"


def unmatched(table: Table, keys: Sequence[str], other: Table, other_keys: Sequence[str]) -> str:
    """SQL for the rows of a table whose keys are all filled, and are in no row of the other."""
    cells = f"SELECT {numbered(other_keys)} FROM t"
    distinct = other.engine.counted(other, cells, "SELECT * EXCLUDE (n) FROM counts")
    known = table.engine.share(_readable(table.engine, other.engine, f"FROM {distinct}"))
    filled = all_of(f"({key}) IS NOT NULL" for key in keys)
    return f"{filled} AND NOT {_among(known, keys, '=')}"


def offending_groups(
    own: Grouped, other: Grouped | None, low: float | None, high: float | None, within: float
) -> OffendingGroups:
    """The groups whose total is more than `within` from the other table's, or outside the bounds.

    A group that one table lacks has a total of 0 there. Rows with no key form a group.
    """
    engine, names = own.table.engine, _names(own.keys)
    if other is None:
        allowed = f"least(greatest(total, {literal(low)}), {literal(high)})::DOUBLE"
        compared = f"SELECT *, {allowed} AS allowed, false AS absent FROM ({_totals(own)})"
    else:
        theirs = _readable(engine, other.table.engine, _totals(other))
        keys = "".join(f"coalesce(a.{name}, b.{name}) AS {name}, " for name in names)
        same = all_of(f"a.{name} IS NOT DISTINCT FROM b.{name}" for name in names)
        compared = (
            f"SELECT {keys}coalesce(a.total, 0) AS total, coalesce(b.total, 0) AS allowed, "
            "greatest(a.size, b.size) AS size, a.total IS NULL AS absent "
            f"FROM ({_totals(own)}) a FULL JOIN ({theirs}) b ON {same}"
        )
    kept = engine.keep(compared)
    off = f"NOT isfinite(size) OR abs(total - allowed) > {literal(within)} + {_ROUNDING} * size"
    ((groups, offending, absent),) = engine.run(
        f"SELECT count(*), count_if({off}), count_if(({off}) AND absent) FROM {kept}"
    )
    texts = "".join(f", coalesce({name}::VARCHAR, 'missing')" for name in names)
    worst = engine.run(
        f"SELECT concat_ws(', ', NULL{texts}), total, allowed FROM {kept} WHERE {off} "
        f"ORDER BY abs(total - allowed) DESC, 1 LIMIT {_EXAMPLES}"
    )
    rows = "false"
    if offending and names:
        shared = engine.share(f"SELECT {', '.join(names)} FROM {kept} WHERE {off}")
        rows = _among(shared, own.keys, "IS NOT DISTINCT FROM")
    return OffendingGroups(groups, int(offending or 0), int(absent or 0), worst, rows)


def spans(table: Table, key: str, number: str) -> list[tuple[str, int, float]]:
    """Each value of `key` in order, as text, with its rows and the width of their `number`s."""
    work = (
        f"SELECT {key} AS k, count(*) AS n, min({number}) AS low, max({number}) AS high FROM t "
        "GROUP BY 1"
    )
    found = table.engine.run(
        "SELECT k::VARCHAR, sum(n), max(high) - min(low) "
        f"FROM {table.engine.gather(table, work)} WHERE k IS NOT NULL GROUP BY k ORDER BY k"
    )
    return [(text, int(rows), float(width)) for text, rows, width in found]


def extremes(table: Table, number: str) -> tuple[float | None, float | None]:
    """The least and the greatest finite value of some SQL."""
    work = (
        f"SELECT min(v) AS low, max(v) AS high FROM (SELECT {number} AS v FROM t) WHERE isfinite(v)"
    )
    ((low, high),) = table.engine.run(
        f"SELECT min(low), max(high) FROM {table.engine.gather(table, work)}"
    )
    return low, high


def _totals(grouped: Grouped) -> str:
    """A query for each group's keys, its `total`, and the `size` that bounds the rounding."""
    keys = "".join(f"{name}, " for name in _names(grouped.keys))
    cells = f"SELECT {numbered(grouped.keys)}{', ' * bool(keys)}{grouped.value} AS v FROM t"
    work = f"SELECT {keys}fsum(v) AS total, sum(abs(v)) AS size FROM ({cells}) GROUP BY ALL"
    parts = grouped.table.engine.gather(grouped.table, work)
    sums = "coalesce(fsum(total), 0) AS total, coalesce(sum(size), 0) AS size"
    return f"SELECT {keys}{sums} FROM {parts} GROUP BY ALL"


def _names(keys: Sequence[str]) -> list[str]:
    return [f'"#{at}"' for at in range(len(keys))]


def _among(relation: str, keys: Sequence[str], equals: str) -> str:
    pairs = zip(_names(keys), keys, strict=True)
    same = all_of(f"{name} {equals} ({key})" for name, key in pairs)
    return f"EXISTS (FROM {relation} WHERE {same})"


def _readable(engine: Engine, owner: Engine, query: str) -> str:
    """A query by which `engine` reads the result of one that only `owner` can run."""
    if engine is owner:
        return query
    path, columns = write_parquet(owner, query)
    cells = restored(columns)
    return f"SELECT {cells} FROM read_parquet({literal(str(path))}, hive_partitioning = false)"
