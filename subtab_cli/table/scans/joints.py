"""Counting columns together where one nearly determines the others.

Such columns have hardly more combinations than the one has values. One scan of a long table
then serves each column's counts, and the check of their dependency as well.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.table.sampling.encoded import INVALID, EncodedColumn
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table

#: Joint counts pay off only for long tables, and a wide table has too many pairs to test.
FEWEST_ROWS = 1_000_000
_MOST_COLUMNS = 60
_AGREEING = 0.99
#: To keep the combinations few, a key may have at most this share of rows in values that the sample
#: lacks, and a group at most this many columns.
_UNSEEN = 0.05
_FAMILY = 6


@dataclass(frozen=True)
class Joint:
    """The relation `kept` has each combination of the columns `names`, and its count `"#n"`."""

    names: frozenset[str]
    kept: str


def joints(table: Table) -> Iterator[Joint]:
    """Count each set of columns for which the table's sample shows that it pays."""
    if table.size < FEWEST_ROWS or len(table.columns) > _MOST_COLUMNS or table.sample.whole:
        return
    if table.split_view:  # the counts would all have to come to the client
        return
    for columns in _families(table.sample.cells):
        aliases = [f"c{at}" for at in range(len(columns))]
        pairs = list(zip(aliases, columns, strict=True))
        keys = ", ".join(f"{column.sql} AS {alias}" for alias, column in pairs)
        shards = table.engine.counted(table, f"SELECT {keys} FROM t", "FROM counts")
        named = ", ".join(f"{alias} AS {column.sql}" for alias, column in pairs)
        kept = table.engine.keep(f'SELECT {named}, n AS "#n" FROM {shards}')
        yield Joint(frozenset(column.name for column in columns), kept)


def counted(
    table: Table,
    known: Collection[Joint],
    columns: Collection[Column],
    keys: str,
    then: str,
    together: Sequence[str] = (),
) -> str:
    """`Engine.counted` of the select list `keys`, with no scan if a joint has its `columns`."""
    for joint in known:
        if joint.names.issuperset(column.name for column in columns):
            weighed = f'SELECT {keys}, "#n" FROM {joint.kept}'
            counts = f'SELECT * EXCLUDE ("#n"), sum("#n")::BIGINT AS n FROM ({weighed})'
            return f"(WITH counts AS ({counts} GROUP BY ALL) FROM ({then}))"
    return table.engine.counted(table, f"SELECT {keys} FROM t", then, together)


def _families(sampled: Sequence[EncodedColumn]) -> list[list[Column]]:
    """Groups of a key and the columns that it determines. Each joins the key with fewest values."""
    few = sorted(filter(_repeats, sampled), key=lambda cells: len(cells.values))
    members: defaultdict[Column, list[Column]] = defaultdict(list)
    for at, value in enumerate(few):
        key = next((key for key in few[at + 1 :] if _determines(key, value)), None)
        if key is not None:
            members[key.column] += [value.column, *members.pop(value.column, [])]
    return [[key, *others[: _FAMILY - 1]] for key, others in members.items()]


def _repeats(cells: EncodedColumn) -> bool:
    """Whether few rows hold a value that the sample lacks, by Good and Turing's estimate."""
    lone = (cells.counts == 1).sum() + (cells.codes == INVALID).sum()
    return bool(lone <= _UNSEEN * len(cells.codes)) and cells.column.name.lower() != "#n"


def _determines(key: EncodedColumn, value: EncodedColumn) -> bool:
    seen = np.zeros(len(key.values) - INVALID, dtype=value.codes.dtype)
    # Test every 16th row first, which is enough to reject most pairs.
    for step in (16, 1):
        keys, values = key.codes[::step], value.codes[::step]
        seen[keys] = values
        if (seen[keys] == values).mean() < _AGREEING:
            return False
    return True
