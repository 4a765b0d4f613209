"""Which rows meet conditions, and samples of those rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Flags
from subtab_cli.table.sample import Sample, lowest
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table

#: Each long list in a condition is a join, and planning slows down with many joins in one query.
_TOGETHER = 40


def flags_in(sample: Sample, conditions: Sequence[str]) -> list[Flags]:
    """For each condition, whether each row of a sample meets it."""
    found: list[Flags] = []
    for start in range(0, len(conditions), _TOGETHER):
        named = ", ".join(
            f'coalesce({condition}, false) AS "#{at}"'
            for at, condition in enumerate(conditions[start : start + _TOGETHER])
        )
        query = f"SELECT {ROW}, {named} FROM ({sample.table.source})"
        rows, *flags = sample.table.engine.arrays(query)
        order = np.argsort(rows, kind="stable")
        found += [each[order] for each in flags]
    return found


def sample_where(table: Table, condition: str, size: int, total: int = 0) -> Sample:
    """A sample of the `total` rows that meet a condition, whose columns keep their meanings."""
    parts = table.engine.gather(table.filter(condition), lowest("t", size, table.seed, total))
    kept = table.engine.keep(f"FROM ({lowest(parts, size, table.seed)}) ORDER BY {ROW}")
    (rows,) = table.engine.arrays(f"SELECT {ROW} FROM {kept}")
    small = replace(table, source=f"FROM {kept}", source_rows=len(rows), conditions=())
    return Sample(small, rows, max(total, len(rows)))


def collect(table: Table, work: str, names: Sequence[str], order: int = 1) -> Table:
    """The rows that `work` gives for `t`, sorted by their first `order` columns, on disk."""
    from subtab_cli.table.staging import stage

    keys = ", ".join(str(at + 1) for at in range(order))
    query = f"FROM {table.engine.gather(table, work)} ORDER BY {keys}"
    return stage(table.engine, query, table.name, names)
