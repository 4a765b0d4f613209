"""Fetching the rows that break conditions, keys and dependencies."""

from collections.abc import Mapping
from dataclasses import replace

from subtab_cli.table.breaches import Dependency, Rows
from subtab_cli.table.repeats import possible_repeats
from subtab_cli.table.sample import Sample, sample_where
from subtab_cli.table.sampling import lowest, sample_key
from subtab_cli.table.sql import ROW, among, any_of, identifier, literal, numbered, unique_names
from subtab_cli.table.staging import stage
from subtab_cli.table.table import Table

#: A table of `_LONG` rows may be judged by so many stretches, if they hold enough of each set.
STRETCHES, _STRETCH, _LONG, _ENOUGH = 5, 8192, 1_000_000, 100
_KEYS_SAMPLED = 100_000


def sample_each(table: Table, counts: Mapping[Rows, int], size: int) -> dict[Rows, Sample]:
    """Up to `size` rows of each set, whose `counts` are known. One scan fetches them all."""
    conditions: dict[Rows, str] = {}
    thinned = []
    for rows, count in counts.items():
        if isinstance(rows, Dependency):
            breaking = table.filter(_breaks(table, rows, _KEYS_SAMPLED)).select([])
            found = table.engine.run(
                lowest(
                    table.engine.gather(breaking, lowest("t", size, table.seed)), size, table.seed
                )
            )
            conditions[rows] = among(ROW, sorted(row for (row,) in found), "BIGINT")
            thinned.append(conditions[rows])
        else:
            bound = min(int(1.5 * size / max(count, 1) * 2**64), 2**64 - 1)
            conditions[rows] = rows
            thinned.append(f"({rows}) AND {sample_key(table.seed)} <= {bound}::UBIGINT")
    fetched = sample_where(table, any_of(thinned), 3 * size * len(counts))
    return {
        rows: replace(sample_where(fetched.table, own, size), superset=fetched)
        for rows, own in conditions.items()
    }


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
    conditions = [
        rows if isinstance(rows, str) else _breaks(table, rows, table.size) for rows in labels
    ]
    tests = [f'"#{at}"' for at in range(len(conditions))]
    flags = numbered(f"({condition})" for condition in conditions)
    relation = table.engine.gather(table, f"FROM (SELECT *, {flags} FROM t) WHERE {any_of(tests)}")
    named = "".join(
        f", CASE WHEN {test} THEN {literal(label)} END"
        for test, label in zip(tests, labels.values(), strict=True)
    )
    *_, number, why = map(identifier, unique_names([*table.names, "row", heading]))
    cells = ", ".join(column.sql for column in table.columns)
    query = f"SELECT {ROW} AS {number}, concat_ws('; ', NULL{named}) AS {why}, {cells}"
    return stage(table.engine, f"{query} FROM {relation} ORDER BY 1", table.name)


def _breaks(table: Table, grouping: Dependency, most: int) -> str:
    """SQL for whether a row breaks a grouping in one of up to `most` keys, chosen by their hashes.

    A row does if it lacks the usual value of its key or, with no value, is not the key's first.
    """
    engine, (key, value) = table.engine, grouping.exact
    if grouping.value is None:
        table = possible_repeats(table.filter(grouping.where), grouping.key) or table
    broken = "sum(n) > 1" if grouping.value is None else "count(*) > 1"
    first = f'ORDER BY hash("#key"), "#key" LIMIT {most}'
    shards = engine.counted(
        table,
        f"SELECT {key} AS k, {value} AS v FROM t",
        f'SELECT k AS "#key", max((n, v))[2] AS "#usual" FROM counts WHERE k IS NOT NULL '
        f"GROUP BY k HAVING {broken} {first}",
        together=("k",),
    )
    keys = engine.share(f"FROM {shards} {first}")
    if grouping.value is None:
        rows = f'SELECT "#key", min({ROW}) AS n FROM t JOIN {keys} ON "#key" = {key} GROUP BY 1'
        merged = f'SELECT "#key", min(n) AS "#usual" FROM {engine.gather(table, rows)} GROUP BY 1'
        keys, value = engine.share(merged), ROW
    return f'{value} <> (SELECT "#usual" FROM {keys} WHERE "#key" = {key})'
