"""Counting and fetching the rows that violate conditions, keys and dependencies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from subtab_cli.table.sampling.hashing import lowest, sample_key
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.duplicates import (
    count_repeated_keys,
    exact_key,
    hashed_key,
    possible_repeats,
)
from subtab_cli.table.scans.samples import sample_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, among, any_of, identifier, literal, numbered, unique_names
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Sample, Table

_CONSTRAINTS_AT_ONCE = 64
#: Block sampling reads this many evenly spaced stretches, each of this many consecutive rows.
STRETCHES, _STRETCH = 5, 8192
#: A shorter table is quick to read whole.
_LONG = 1_000_000
#: A set with fewer rows than this expected in the stretches is sampled from the whole table.
_ENOUGH = 100
#: Examples of a violated key come from this many of its values, which bounds the memory.
_KEYS_SAMPLED = 100_000
#: Thinning by hash keeps this many times the rows wanted, so that chance seldom leaves too few.
_SURPLUS = 1.5


@dataclass(frozen=True)
class KeyConstraint:
    """Among the rows that meet `where`, those with one `key` should agree on `value`.

    With no `value`, the key must be unique. All three fields are SQL expressions.
    """

    key: tuple[str, ...]
    value: str | None = None
    where: str = "true"

    @property
    def exact(self) -> tuple[str, str]:
        """SQL for a row's key, which is NULL unless it meets `where`, and for its value."""
        key = f"CASE WHEN {self.where} THEN {exact_key(self.key)} END"
        return key, exact_key([self.value]) if self.value else "0"


#: A set of rows: those that meet a SQL condition, or those that violate a key constraint.
Rows = str | KeyConstraint


def count_rows(table: Table, wanted: Sequence[Rows]) -> dict[Rows, int]:
    """The size of each set. Conditions share one scan, and keys and dependencies go in batches."""
    conditions = list(dict.fromkeys(rows for rows in wanted if isinstance(rows, str)))
    constraints = list(dict.fromkeys(rows for rows in wanted if isinstance(rows, KeyConstraint)))
    counts: dict[Rows, int] = {}
    counts.update(zip(conditions, count_where(table, conditions, rare=True), strict=True))
    keys = [each for each in constraints if each.value is None]
    dependencies = [each for each in constraints if each.value is not None]
    for alike, count in ((keys, _count_repeats), (dependencies, _count_violations)):
        for start in range(0, len(alike), _CONSTRAINTS_AT_ONCE):
            some = alike[start : start + _CONSTRAINTS_AT_ONCE]
            counts.update(zip(some, count(table, some), strict=True))
    return counts


def _count_repeats(table: Table, keys: Sequence[KeyConstraint]) -> list[int]:
    """Only a key whose hashes repeat takes further scans, which compare its values."""
    hashes = [(f"CASE WHEN {each.where} THEN {hashed_key(each.key)} END", "0") for each in keys]
    suspected = _count_each(table, hashes, "SELECT g, n - 1 AS n FROM counts WHERE n > 1")
    return [
        count and count_repeated_keys(table.filter(each.where), each.key)
        for each, count in zip(keys, suspected, strict=True)
    ]


def _count_violations(table: Table, dependencies: Sequence[KeyConstraint]) -> list[int]:
    """For each dependency, how many rows differ from their key's commonest value."""
    violations = "SELECT g, sum(n) - max(n) AS n FROM counts GROUP BY g, k"
    return _count_each(table, [each.exact for each in dependencies], violations)


def _count_each(table: Table, pairs: Sequence[tuple[str, str]], violating: str) -> list[int]:
    """Count the violating rows of several constraints, each a key and a value, in one scan.

    `violating` is a query on `counts(g, k, v, n)`: the constraint's index, a key, a value and their
    row count. Its `n` is summed for each constraint.
    """
    keys, values = (", ".join(side) for side in zip(*pairs, strict=True))
    cells = (
        f"FROM (SELECT unnest(range({len(pairs)}))::UTINYINT AS g, unnest([{keys}]) AS k, "
        f"unnest([{values}]) AS v FROM t) WHERE k IS NOT NULL"
    )
    sums = f"SELECT g, sum(n) AS n FROM ({violating}) GROUP BY g"
    shards = table.engine.counted(table, cells, sums, together=("g", "k"))
    found = dict(table.engine.run(f"SELECT g, sum(n) FROM {shards} GROUP BY g"))
    return [int(found.get(at, 0)) for at in range(len(pairs))]


def latest(table: Table, column: Column) -> float:
    """The greatest value of an ordered column that has some, on the scale of `Column.number`."""
    parts = table.engine.gather(table, f"SELECT max({column.number}) AS n FROM t")
    return float(table.engine.run(f"SELECT max(n) FROM {parts}")[0][0])


def sample_each(table: Table, counts: Mapping[Rows, int], size: int) -> dict[Rows, Sample]:
    """Up to `size` rows of each set, whose `counts` are known. One scan fetches them all."""
    conditions: dict[Rows, str] = {}
    thinned = []
    for rows, count in counts.items():
        if isinstance(rows, KeyConstraint):
            breaking = table.filter(_violates(table, rows, _KEYS_SAMPLED)).select([])
            found = table.engine.run(
                lowest(
                    table.engine.gather(breaking, lowest("t", size, table.seed)), size, table.seed
                )
            )
            conditions[rows] = among(ROW, sorted(row for (row,) in found), "BIGINT")
            thinned.append(conditions[rows])
        else:
            bound = min(int(_SURPLUS * size / max(count, 1) * 2**64), 2**64 - 1)
            conditions[rows] = rows
            thinned.append(f"({rows}) AND {sample_key(table.seed)} <= {bound}::UBIGINT")
    fetched = sample_where(table, any_of(thinned), int(2 * _SURPLUS * size) * len(counts))
    return {
        rows: replace(sample_where(fetched.table, own, size), superset=fetched)
        for rows, own in conditions.items()
    }


def sample_stretches(
    table: Table, counts: Mapping[Rows, int], size: int
) -> dict[Rows, Sample] | None:
    """As `sample_each`, but by block sampling, which spares decoding most of a long table.

    Gives None if the blocks would misrepresent a set that is not spread over the whole table.
    """
    if table.size < _LONG or table.conditions or not all(isinstance(r, str) for r in counts):
        return None
    starts = (int((at + 0.5) * table.size / STRETCHES) for at in range(STRETCHES))
    # Only a bare range of rows lets the reader skip row groups.
    work = (f"FROM t WHERE {ROW} BETWEEN {start} AND {start + _STRETCH - 1}" for start in starts)
    kept = table.engine.keep(f"FROM {table.engine.gather(table, ' UNION ALL '.join(work))}")
    few = replace(table.with_source(f"FROM {kept}"), source_rows=STRETCHES * _STRETCH)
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
        rows if isinstance(rows, str) else _violates(table, rows, table.size) for rows in labels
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


def _violates(table: Table, constraint: KeyConstraint, most: int) -> str:
    """SQL for whether a row violates a constraint. Only `most` violated keys are considered.

    A row violates a dependency if it lacks its key's commonest value, and a unique key if it is not
    the key's first row.
    """
    engine, (key, value) = table.engine, constraint.exact
    if constraint.value is None:
        table = possible_repeats(table.filter(constraint.where), constraint.key) or table
    broken = "sum(n) > 1" if constraint.value is None else "count(*) > 1"
    first = f'ORDER BY hash("#key"), "#key" LIMIT {most}'
    shards = engine.counted(
        table,
        f"SELECT {key} AS k, {value} AS v FROM t",
        f'SELECT k AS "#key", max((n, v))[2] AS "#usual" FROM counts WHERE k IS NOT NULL '
        f"GROUP BY k HAVING {broken} {first}",
        together=("k",),
    )
    keys = engine.share(f"FROM {shards} {first}")
    if constraint.value is None:
        rows = f'SELECT "#key", min({ROW}) AS n FROM t JOIN {keys} ON "#key" = {key} GROUP BY 1'
        merged = f'SELECT "#key", min(n) AS "#usual" FROM {engine.gather(table, rows)} GROUP BY 1'
        keys, value = engine.share(merged), ROW
    return f'{value} <> (SELECT "#usual" FROM {keys} WHERE "#key" = {key})'
