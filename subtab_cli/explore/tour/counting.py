"""Exact counts of segments over all rows, and of the known groups within them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.errors import UsageError
from subtab_cli.explore.tour.items import Description, Items
from subtab_cli.mining import bitsets
from subtab_cli.table.batches import batches
from subtab_cli.table.counts import count_distinct, count_groups
from subtab_cli.table.sql import literals
from subtab_cli.table.table import Table

MOST_GROUPS = 1000


@dataclass(frozen=True, eq=False)
class Groups:
    """The values of a column of ground truth. `sql` gives a row's group from 1, or else 0."""

    column: str
    names: tuple[str, ...]
    shares: tuple[float, ...]
    sql: str

    @classmethod
    def of(cls, table: Table, name: str) -> "Groups":
        column = table.column(name)
        value = f"({column.value})::VARCHAR"
        if count_distinct(table.filter(f"{value} IS NOT NULL"), [value]) > MOST_GROUPS:
            raise UsageError(f'--truth: "{column.name}" has over {MOST_GROUPS:,} groups')
        counts = {key: n for (key,), n in count_groups(table, [value]).items() if key is not None}
        sql = f"coalesce(list_position([{literals(counts)}]::VARCHAR[], {value}), 0)"
        return cls(column.name, tuple(counts), tuple(n / table.size for n in counts.values()), sql)

    def discovered(self, counts: Ints) -> str | None:
        """The group whose share of a segment is at least halfway from its usual share to all."""
        if not counts[1:].any():
            return None
        at = int(counts[1:].argmax())
        return self.names[at] if 2 * counts[at + 1] / counts.sum() >= 1 + self.shares[at] else None


def count_segments(
    table: Table, items: Items, segments: Sequence[Description], groups: Groups | None
) -> Ints:
    """For each segment, its rows in no group and then in each group, from one scan."""
    width = 1 + len(groups.names) if groups else 1
    counts = np.zeros((len(segments), width), np.int64)
    used = {item: items[item] for segment in segments for item in segment}
    columns = sorted({item.column for item in used.values()})
    reads = [*(items.bins[column].sql for column in columns), groups.sql if groups else "0"]
    for *codes, group in batches(table, reads, "USMALLINT") if segments else ():
        of_column = dict(zip(columns, codes, strict=True))
        bits = {at: bitsets.pack(of_column[item.column] == item.code) for at, item in used.items()}
        everything = bitsets.pack(np.ones(len(group), bool))
        for line, segment in zip(counts, segments, strict=True):
            rows = np.bitwise_and.reduce([everything, *(bits[item] for item in segment)])
            if groups:
                line += np.bincount(group[bitsets.unpack(rows, len(group))], minlength=width)
            else:
                line += bitsets.count(rows)
    return counts
