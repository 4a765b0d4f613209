"""How well one column determines another, with the values that violate that dependency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from subtab_cli.table.scans.joints import Joint, counted
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import among
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class Violation:
    """A `value` that `count` rows hold for a `key` whose commonest value is `usual`.

    Of the key's `size` rows that have a value, `agreeing` hold the usual one. Cells are exact text,
    and a missing value is None.
    """

    key: str
    value: str | None
    count: int
    usual: str
    agreeing: int
    size: int


@dataclass(frozen=True)
class Agreement:
    """Of the `rows` that have a value and share their key, `violating` lack its usual value."""

    rows: int
    violating: int
    violations: tuple[Violation, ...]
    complete: bool


def agreement(table: Table, key: Column, value: Column, most: int) -> Agreement:
    """How well one column determines another, with at most `most` of the violations."""
    return agreements(table, key, {value: ()}, most)[0]


def agreements(
    table: Table,
    key: Column,
    values: Mapping[Column, Sequence[str]],
    most: int,
    joints: Sequence[Joint] = (),
) -> list[Agreement]:
    """As `agreement` for several columns in one scan, each with extra texts that mean missing."""
    cells = ", ".join(f"{value.sql} AS b{at}" for at, value in enumerate(values))
    each = (
        _disagreeing(at, replace(key, name="a"), replace(value, name=f"b{at}"), blanks, most)
        for at, (value, blanks) in enumerate(values.items())
    )
    keys = f"{key.sql} AS a, {cells}"
    shards = counted(table, joints, [key, *values], keys, " UNION ALL ".join(each), ["a"])
    found = table.engine.run(f"FROM {shards} ORDER BY 1, 2, 3")
    return [_merge([row[1:] for row in own], most) for _, own in groupby(found, itemgetter(0))]


def _disagreeing(at: int, a: Column, b: Column, blanks: Sequence[str], most: int) -> str:
    """A query on `counts` for a row of totals, and a row for each exception."""
    return f"""(
        WITH pairs AS MATERIALIZED (
            SELECT a, CASE WHEN NOT ({b.missing} OR {among(b.text, blanks)}) THEN {b.sql} END AS b,
                sum(n)::BIGINT AS n
            FROM counts WHERE NOT {a.missing} GROUP BY 1, 2),
        usual AS MATERIALIZED (
            SELECT a, arg_min(b, (-n, b)) AS usual, max(n) AS top, sum(n)::BIGINT AS size
            FROM pairs WHERE b IS NOT NULL GROUP BY a)
        SELECT {at} AS at_, NULL AS a, NULL AS b, 0 AS n, NULL AS usual, sum(top) AS top,
            sum(size) AS size
        FROM usual WHERE size > 1
        UNION ALL (SELECT {at}, {a.text}, b::VARCHAR, n, usual::VARCHAR, top, size
            FROM pairs JOIN usual USING (a) WHERE b IS DISTINCT FROM usual
            ORDER BY 2, 3 LIMIT {most + 1}))"""


def _merge(found: list[tuple[Any, ...]], most: int) -> Agreement:
    totals = [(top or 0, size or 0) for key, *_, top, size in found if key is None]
    agreeing, rows = map(sum, zip(*totals, strict=True))
    violations = [Violation(*row) for row in found if row[0] is not None]
    return Agreement(rows, rows - agreeing, tuple(violations[:most]), len(violations) <= most)
