"""Samples for comparing tables that have the same columns and engine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.table.sampling.hashing import keep_sample, lowest
from subtab_cli.table.scans.duplicates import hashed_key
from subtab_cli.table.sql import ROW, all_of, numbered
from subtab_cli.table.table import Sample, Table

#: A stacked row's number is its own plus a multiple of this, which no table's size reaches.
_STRIDE = 1 << 48
#: The rows that are looked up to judge a key.
_PROBES = 500


def stack_samples(
    tables: Sequence[tuple[Table, int]], *, infer: bool = False
) -> tuple[Sample, Ints]:
    """Up to so many sampled rows of each table in turn, and the position of each row's table.

    The columns keep the first table's meanings, unless these are to be inferred.
    """
    first = tables[0][0]
    cells = ", ".join(column.sql for column in first.columns)
    parts = (
        f"SELECT {ROW} + {at * _STRIDE} AS {ROW}, {cells} FROM " + keep_sample(table, size)
        for at, (table, size) in enumerate(tables)
    )
    kept = first.engine.keep(f"FROM ({' UNION ALL '.join(parts)}) ORDER BY {ROW}")
    stacked = Table(first.engine, first.name, "", 0, len(first.columns), first.columns)
    sample = Sample.of(replace(stacked, seed=first.seed), kept, sum(t.size for t, _ in tables))
    return sample.with_meanings() if infer else sample, sample.rows // _STRIDE


def some_values(table: Table, expressions: Sequence[str], size: int) -> list[tuple[Any, ...]]:
    """The values of SQL expressions in a small seeded sample of the rows."""
    parts = table.engine.gather(
        table, lowest(f"(SELECT {ROW}, {numbered(expressions)} FROM t)", size, table.seed)
    )
    return [row[1:] for row in table.engine.run(lowest(parts, size, table.seed))]


def agreement(sample: Sample, rows: Ints, other: Table, key: Sequence[int]) -> tuple[float, float]:
    """How well a key pairs some rows of a sample with those of another table.

    Gives the share of the rows whose key is there. Then the share of their other cells that agree,
    counted from what unrelated rows reach.
    """
    engine, columns = other.engine, other.columns
    probes = f"(FROM ({sample.table.source}) WHERE {ROW} BETWEEN {rows[0]} AND {rows[-1]})"
    probes = engine.keep(lowest(probes, _PROBES, other.seed))
    hashed = hashed_key([columns[at].sql for at in key])
    wanted = engine.share(f"SELECT {hashed} FROM {probes}")
    found = engine.gather(other, f"FROM t WHERE {hashed} IN (FROM {wanted})")
    cells = [column.sql for at, column in enumerate(columns) if at not in key]

    def hashes(side: str) -> str:
        return f"[{', '.join(f'hash({side}.{cell})' for cell in cells)}]"

    same = all_of(f"a.{columns[at].sql} = b.{columns[at].sql}" for at in key)
    pairs = engine.run(
        f"SELECT arg_min({hashes('a')}, b.{ROW}), arg_min({hashes('b')}, b.{ROW}) "
        f"FROM {probes} a JOIN {found} b ON {same} GROUP BY a.{ROW} ORDER BY a.{ROW}"
    )
    if not pairs:
        return 0.0, 0.0
    ours, theirs = np.array(pairs, np.uint64).transpose(1, 0, 2)
    chance = (ours == np.roll(theirs, len(pairs) // 2, axis=0)).mean()
    agreed = ((ours == theirs).mean() - chance) / (1 - chance) if chance < 1 else 0
    return len(pairs) / min(len(rows), _PROBES), float(agreed)
