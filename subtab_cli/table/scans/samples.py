"""Samples other than a table's usual one: by a condition, by strata, or of several tables.

All choose rows by the same seeded hash, so they repeat on any engine.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from subtab_cli.arrays import Flags
from subtab_cli.table.predicates import Condition, condition_sql
from subtab_cli.table.sampling.hashing import lowest, sample_key
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, identifier, literal, numbered, pairs
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Sample, Table, sample_size

#: Each long list in a condition is a join, and planning slows down with many joins in one query.
_TOGETHER = 40


def sample_where(table: Table, condition: Condition, size: int, total: int = 0) -> Sample:
    """A sample of the `total` rows that meet a condition, whose columns keep their meanings."""
    parts = table.engine.gather(table.filter(condition), lowest("t", size, table.seed, total))
    kept = table.engine.keep(f"FROM ({lowest(parts, size, table.seed)}) ORDER BY {ROW}")
    return Sample.of(table, kept, total)


def sample_with(table: Table, positions: Sequence[int], condition: Condition) -> Sample:
    """Some columns of a table's sample, with all the other rows that meet a rare condition."""
    sampled = table.sample.table.select(positions)
    more = table.engine.gather(table.select(positions).filter(condition), "FROM t")
    others = f"FROM {more} WHERE {ROW} NOT IN (SELECT {ROW} FROM ({sampled.sql}))"
    kept = table.engine.keep(f"FROM ({sampled.sql} UNION ALL {others}) ORDER BY {ROW}")
    return Sample.of(sampled, kept, table.size)


def flags_in(sample: Sample, conditions: Sequence[Condition]) -> list[Flags]:
    """For each condition, whether each row of a sample meets it."""
    found: list[Flags] = []
    for start in range(0, len(conditions), _TOGETHER):
        some = conditions[start : start + _TOGETHER]
        named = numbered(f"coalesce({condition_sql(condition)}, false)" for condition in some)
        query = f"SELECT {ROW}, {named} FROM ({sample.table.source})"
        rows, *flags = sample.table.engine.arrays(query)
        order = np.argsort(rows, kind="stable")
        found += [each[order] for each in flags]
    return found


def with_ends(table: Table, count: int) -> Table:
    """The same table, with its first and last `count` rows added to its sample."""
    return _extended(table, [f"ORDER BY {ROW} {way} LIMIT {count}" for way in ("ASC", "DESC")])


def with_rows(table: Table, conditions: Sequence[str], count: int) -> Table:
    """The same table, with the first `count` rows that meet each condition added to its sample."""
    return _extended(table, [f"WHERE {each} ORDER BY {ROW} LIMIT {count}" for each in conditions])


def _extended(table: Table, selections: Sequence[str]) -> Table:
    """Each selection is the clauses after FROM that pick a few rows."""
    engine, sample = table.engine, table.sample
    if sample.whole or not selections:
        return table
    queries = [f"FROM ({sample.table.sql})"]
    for clauses in selections:
        queries.append(f"(FROM {engine.gather(table, f'FROM t {clauses}')} {clauses})")
    united = " UNION ALL ".join(queries)
    kept = engine.keep(f"SELECT DISTINCT ON ({ROW}) * FROM ({united}) ORDER BY {ROW}")
    return table.with_sample(Sample.of(sample.table, kept, table.size))


def pool(tables: Sequence[Table], names: Sequence[str]) -> Table:
    """An equal part of each table's sample, in the named columns, one table after another."""
    if len(tables) == 1:
        own = tables[0].sample
        return own.table.with_sample(Sample(own.table, own.rows, len(own.rows), superset=own))
    engine, parts = tables[0].engine, []
    each = max(1, sample_size(len(names)) // len(tables))
    for table in tables:
        # A column with no value has no type to speak of, and must not make the others text.
        filled = {cells.column.name for cells in table.sample.cells if len(cells.values)}
        cells = ", ".join(identifier(name) for name in names if name in filled)
        rows = lowest(f"({table.sample.table.sql})", each, table.seed)
        path = literal(str(engine.scratch(".parquet")))
        table.engine.run(f"COPY (SELECT {ROW}, {cells} FROM ({rows}) ORDER BY {ROW}) TO {path}")
        parts.append(f"FROM read_parquet({path}, hive_partitioning = false)")
    blank = ", ".join(f"NULL AS {identifier(name)}" for name in names)
    union = " UNION ALL BY NAME ".join([f"SELECT {blank} WHERE false", *parts])
    return stage(engine, f"SELECT * EXCLUDE ({ROW}) FROM ({union})", "the batches")


def sample_strata(table: Table, column: Column, counts: Mapping[str, int], each: int) -> Sample:
    """A seeded sample with about `each` rows of every value in `counts`, or all if it has fewer."""
    bounds = {value: each / rows * 2.0**64 for value, rows in counts.items()}
    drawn = f'"#key" = {column.category} AND {sample_key(table.seed)} < "#value"'
    parts = table.engine.gather(table, f"FROM t SEMI JOIN {pairs(bounds, 'DOUBLE')} ON {drawn}")
    return Sample.of(table, table.engine.keep(f"FROM {parts} ORDER BY {ROW}"), table.size)
