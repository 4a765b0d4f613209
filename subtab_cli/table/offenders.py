"""Fetching the rows that break conditions, keys and dependencies."""

from collections.abc import Mapping
from dataclasses import replace

from subtab_cli.table.breaches import Grouping, Rows
from subtab_cli.table.conflicts import one_of
from subtab_cli.table.flags import sample_where
from subtab_cli.table.sample import Sample, lowest
from subtab_cli.table.sql import ROW, any_of, identifier, literal, unique_names
from subtab_cli.table.staging import stage
from subtab_cli.table.table import Table

#: A table of `_LONG` rows may be judged by so many stretches, if they hold enough of each set.
STRETCHES, _STRETCH, _LONG, _ENOUGH = 5, 8192, 1_000_000, 100


def sample_each(table: Table, counts: Mapping[Rows, int], size: int) -> dict[Rows, Sample]:
    """Up to `size` rows of each set, whose `counts` are known. One scan fetches them all."""
    conditions: dict[Rows, str] = {}
    thinned = []
    for rows, count in counts.items():
        if isinstance(rows, Grouping):
            found = table.engine.run(lowest(_strays(table, rows), size, table.seed))
            conditions[rows] = one_of(ROW, sorted(row for (row,) in found), "BIGINT")
            thinned.append(conditions[rows])
        else:
            bound = min(int(1.5 * size / max(count, 1) * 2**64), 2**64 - 1)
            conditions[rows] = rows
            thinned.append(f"({rows}) AND hash(hash({ROW}, {table.seed})) <= {bound}::UBIGINT")
    fetched = sample_where(table, any_of(thinned), 3 * size * len(counts)).table
    return {rows: sample_where(fetched, own, size) for rows, own in conditions.items()}


def sample_stretches(
    table: Table, counts: Mapping[Rows, int], size: int
) -> dict[Rows, Sample] | None:
    """As `sample_each`, but from a few stretches of a long table, which spares decoding the rest.

    None if they cannot stand for it, since some set is not spread over the whole table.
    """
    if table.size < _LONG or table.conditions or not all(isinstance(r, str) for r in counts):
        return None
    starts = (int((at + 0.5) * table.size / STRETCHES) for at in range(STRETCHES))
    # Only a bare range of rows lets the reader skip row groups.
    work = (f"FROM t WHERE {ROW} BETWEEN {start} AND {start + _STRETCH - 1}" for start in starts)
    kept = table.engine.keep(f"FROM {table.engine.gather(table, ' UNION ALL '.join(work))}")
    few = replace(table, source=f"FROM {kept}", source_rows=STRETCHES * _STRETCH)
    samples: dict[Rows, Sample] = {}
    for rows, count in counts.items():
        rare = count * few.size < _ENOUGH * table.size
        samples[rows] = sample_where(table if rare else few, str(rows), size, count * rare)
        places = set((samples[rows].rows * STRETCHES // (table.size + 1)).tolist())
        if len(places) < STRETCHES:
            return None
    return samples


def labelled_rows(table: Table, labels: Mapping[Rows, str], heading: str) -> Table:
    """The rows that are in any of some sets, in order, with their numbers and the sets' labels."""
    conditions = [rows for rows in labels if isinstance(rows, str)]
    flags = "".join(f', ({rows}) AS "#{at}"' for at, rows in enumerate(conditions))
    grouped = len(conditions) < len(labels)
    where = "true" if grouped else any_of(conditions)
    relation = table.engine.gather(table, f"SELECT *{flags} FROM t WHERE {where}")
    tests = [
        f'"#{conditions.index(rows)}"'
        if isinstance(rows, str)
        else f"{ROW} IN (FROM {table.engine.keep(f'FROM {_strays(table, rows)}')})"
        for rows in labels
    ]
    named = "".join(
        f", CASE WHEN {test} THEN {literal(label)} END"
        for test, label in zip(tests, labels.values(), strict=True)
    )
    *_, number, why = map(identifier, unique_names([*table.names, "row", heading]))
    cells = ", ".join(column.sql for column in table.columns)
    query = f"SELECT {ROW} AS {number}, concat_ws('; ', NULL{named}) AS {why}, {cells}"
    return stage(
        table.engine, f"FROM ({query} FROM {relation}) WHERE {why} <> '' ORDER BY 1", table.name
    )


def _strays(table: Table, grouping: Grouping) -> str:
    """A relation with the numbers of the rows that break a grouping."""
    engine, (key, value) = table.engine, grouping.hashes
    pairs = f"SELECT {key} AS k, {value} AS v FROM t"
    broken = "sum(n) > 1" if grouping.value is None else "count(*) > 1"
    usual = f"SELECT k, max((n, v))[2] AS usual FROM counts GROUP BY k HAVING {broken}"
    keys = engine.counted(table, pairs, usual, together=("k",))
    rows = engine.gather(table, f"SELECT {ROW}, {key} AS k, {value} AS v FROM t")
    stray = "WHERE v <> usual"
    if grouping.value is None:
        stray = f"QUALIFY row_number() OVER (PARTITION BY k ORDER BY {ROW}) > 1"
    return f"(SELECT {ROW} FROM {rows} JOIN {keys} USING (k) {stray})"
