"""Each column's value counts, or the sample's where they are too many to bring into Python."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.column import Column
from subtab_cli.table.joints import Joint, counted
from subtab_cli.table.sample import EncodedColumn, Sample
from subtab_cli.table.table import Table

#: How many distinct values of one column may come into Python, and how many numbers of all.
MOST_TEXTS = 50_000
MOST_NUMBERS = 300_000
ALL_NUMBERS = 8_000_000
#: Short columns share a query up to this many cells, because planning one costs more than they do.
_SHARED_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct cells of a column that are not missing, and how many rows hold each.

    `numbers` are what the cells of an ordered column mean, NaN where they are invalid. `texts`
    are the cells as typed, commonest first; a column that is stored as numbers or moments has
    none, and ascends. Unless the tally is `complete`, it is the sample's.
    """

    column: Column
    texts: list[str]
    numbers: Floats
    counts: Ints
    invalid: Array
    complete: bool = True

    def ascending(self) -> tuple[Floats, Ints]:
        """The distinct finite values of an ordered column, and their counts."""
        finite = np.isfinite(self.numbers)
        kept = slice(None) if finite.all() else finite
        numbers, counts = self.numbers[kept], self.counts[kept]
        if not self.texts:
            return numbers, counts
        values, at = np.unique(numbers, return_inverse=True)
        return values, np.bincount(at, counts, len(values)).astype(np.int64)


def tallies(table: Table, sample: Sample, joints: Sequence[Joint] = ()) -> list[Tally]:
    """One tally for each column of a table whose columns know their meaning."""
    found: dict[str, Tally] = {}
    if not sample.whole:
        fit = [c.column for c in sample.cells if not _teeming(c, table)]
        found = {tally.column.name: tally for tally in _count(table, fit, joints, bounded=True)}
    rest = [column for column in table.columns if column.name not in found]
    for tally in _count(sample.table, rest, (), bounded=False):
        found[tally.column.name] = replace(tally, complete=sample.whole)
    return [found[name] for name in table.names]


def _typed(column: Column) -> bool:
    """Whether the stored cells are numbers or moments, which need no spelling."""
    return column.kind.ordered and not column.format


def _most(column: Column, table: Table) -> int:
    share = ALL_NUMBERS // len(table.columns)
    return min(MOST_NUMBERS, share) if _typed(column) else min(MOST_TEXTS, share // 8)


def _teeming(cells: EncodedColumn, table: Table) -> bool:
    """Whether the sample shows that a column has too many values, by Chao's lower estimate."""
    once, twice = int((cells.counts == 1).sum()), int((cells.counts == 2).sum())
    estimate = min(table.size, len(cells.values) + once * (once - 1) / (2 * twice + 2))
    return estimate > _most(cells.column, table)


def _count(
    table: Table, columns: Sequence[Column], joints: Sequence[Joint], bounded: bool
) -> Iterator[Tally]:
    alike = defaultdict(list)
    for column in columns:
        alike[replace(column, name="v")].append(column)
    # Planning grows with the source's width, so the columns of a wide one share more.
    step = max(1, _SHARED_CELLS * max(1, table.width // 40) // max(table.size, 1))
    step = step if step > 4 else 1
    groups = [
        (cell, same[at : at + step])
        for cell, same in alike.items()
        for at in range(0, len(same), step)
    ]
    for cell, group in notes.track(groups, "Counting values", len(groups)):
        most = _most(cell, table) * len(group) if bounded else table.size * len(group)
        yield from _count_alike(table, cell, group, joints, most)


def _count_alike(
    table: Table, cell: Column, columns: list[Column], joints: Sequence[Joint], most: int
) -> Iterator[Tally]:
    """The tallies of columns of one type, or nothing if they have over `most` values in all."""
    cells = ", ".join(column.sql for column in columns)
    shared = len(columns) > 1
    keys = f"unnest(range({len(columns)})) AS k, unnest([{cells}])" if shared else cells
    number = f"coalesce({cell.number}, 'nan')" if cell.kind.ordered else "'nan'::DOUBLE"
    text = "" if _typed(cell) else f", {cell.text} AS s"
    shards = counted(
        table,
        joints,
        columns,
        f"{keys} AS v",
        f"SELECT {'k' if shared else '0 AS k'}, n, {number} AS x, {cell.invalid} AS bad{text} "
        f"FROM counts WHERE NOT {cell.missing} LIMIT {most + 1}",
    )
    order = "ORDER BY k, n DESC, s" if text else "ORDER BY k" if shared else ""
    owners, counts, numbers, invalid, *texts = table.engine.arrays(
        f"FROM (FROM {shards} LIMIT {most + 1}) {order}"
    )
    if len(counts) > most:
        return
    starts = np.searchsorted(owners, np.arange(len(columns) + 1))
    for column, start, end in zip(columns, starts, starts[1:], strict=False):
        own = np.arange(start, end) if texts else start + np.argsort(numbers[start:end])
        spelled = texts[0][own].tolist() if texts else []
        yield Tally(column, spelled, numbers[own], counts[own], invalid[own])
