"""Exact counts of segments over all rows, and of the known groups within them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.errors import UsageError
from subtab_cli.explore.tour.items import Description, Items
from subtab_cli.mining import bitsets
from subtab_cli.table.scans.chunks import summed
from subtab_cli.table.scans.counts import count_distinct, count_groups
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
    if not segments:
        return np.zeros((0, width), np.int64)
    columns = sorted({items[item].column for segment in segments for item in segment})
    reads = [*(items.bins[column].sql for column in columns), groups.sql if groups else "0"]
    wanted = [
        [(columns.index(items[item].column), items[item].code) for item in segment]
        for segment in segments
    ]
    return summed(table, reads, "USMALLINT", partial(_count, wanted, width))


def _count(segments: list[list[tuple[int, int]]], width: int, batch: Ints) -> Ints:
    """A segment is a list of lines of the batch, each with a code. The last line is the group."""
    counts, group = np.zeros((len(segments), width), np.int64), batch[-1]
    used = {item for segment in segments for item in segment}
    bits = {(line, code): bitsets.pack(batch[line] == code) for line, code in used}
    everything = bitsets.pack(np.ones(len(group), bool))
    for own, segment in zip(counts, segments, strict=True):
        rows = np.bitwise_and.reduce([everything, *(bits[item] for item in segment)])
        if width > 1:
            own += np.bincount(group[bitsets.unpack(rows, len(group))], minlength=width)
        else:
            own += bitsets.count(rows)
    return counts
