"""Exact sums of a number over the rows that meet conditions."""

from collections.abc import Sequence
from typing import NamedTuple

from subtab_cli.table.predicates import Condition, condition_sql
from subtab_cli.table.sql import numbered
from subtab_cli.table.table import Table

#: The last digits of a sum depend on the order in which threads add, so only so many are kept.
_DIGITS = 12
#: Numbers are summed at this scale, which is exact and keeps the largest doubles from overflowing.
SAFE_SCALE = 2.0**-40


class RowSums(NamedTuple):
    """Of some `rows`, `known` have a number and `negative` one below zero. NaN is no mean."""

    rows: int
    known: int
    negative: int
    mean: float


def sum_where(table: Table, wanted: Sequence[tuple[Condition, str]]) -> list[RowSums]:
    """For each pair of a condition and SQL for a finite number or NULL, the sums of its rows."""
    if not wanted:
        return []
    sums = numbered(
        sql for condition, number in wanted for sql in _aggregates(condition_sql(condition), number)
    )
    parts = table.engine.gather(table, f"SELECT {sums} FROM t")
    (found,) = table.engine.run(f"SELECT coalesce(fsum(COLUMNS(*)::DOUBLE), 0) FROM {parts}")
    return [_sum(*found[at : at + 4]) for at in range(0, len(found), 4)]


def _aggregates(condition: str, number: str) -> list[str]:
    own = f"CASE WHEN {condition} THEN ({number})::DOUBLE END"
    counts = [f"count_if({condition})", f"count({own})", f"count_if({own} < 0)"]
    return [*(f"{count}::BIGINT" for count in counts), f"fsum({own} * {SAFE_SCALE!r})"]


def _sum(rows: float, known: float, negative: float, scaled: float) -> RowSums:
    mean = scaled / known / SAFE_SCALE if known else float("nan")
    return RowSums(int(rows), int(known), int(negative), float(f"{mean:.{_DIGITS}g}"))
