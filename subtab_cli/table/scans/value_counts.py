"""How many rows hold each value, with a limit on how many values come into Python."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.predicates import Condition, condition_sql
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.joints import Joint, counted
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import all_of, numbered, unpivoted
from subtab_cli.table.table import Sample, Table

#: Limits on the distinct values that come into Python: texts and numbers of one column, and numbers
#: of all columns together.
MOST_TEXTS = 50_000
MOST_NUMBERS = 300_000
ALL_NUMBERS = 8_000_000
#: Short columns share a query up to this many cells, because planning one costs more than they do.
_SHARED_CELLS = 500_000
#: In the `work` of `_on_counts`, the number of rows that one row stands for.
_ROWS = '"#rows"'


@dataclass(frozen=True, eq=False)
class ValueCounts:
    """The distinct cells of a column that are not missing, and how many rows hold each.

    `numbers` are what the cells of an ordered column mean, NaN where they are invalid. `texts`
    are the cells as typed, commonest first; a column that is stored as numbers or moments has
    none, and ascends. Unless `complete`, the counts are the sample's.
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


def count_values(table: Table, sample: Sample, joints: Sequence[Joint] = ()) -> list[ValueCounts]:
    """The value counts of each column. The table's types must be inferred."""
    found: dict[str, ValueCounts] = {}
    if not sample.whole:
        fit = [c.column for c in sample.cells if not _has_too_many(c, table)]
        found = {each.column.name: each for each in _count(table, fit, joints, bounded=True)}
    rest = [column for column in table.columns if column.name not in found]
    for each in _count(sample.table, rest, (), bounded=False):
        found[each.column.name] = replace(each, complete=sample.whole)
    return [found[name] for name in table.names]


def _typed(column: Column) -> bool:
    """Whether a column is stored as numbers or times, so that its text is not needed."""
    return column.kind.ordered and not column.format


def _most(column: Column, table: Table) -> int:
    share = ALL_NUMBERS // len(table.columns)
    return min(MOST_NUMBERS, share) if _typed(column) else min(MOST_TEXTS, share // 8)


def estimate_distinct(counts: Ints, share: float) -> float:
    """Chao's lower bound on the number of values, from their counts in a `share` of the rows.

    This is the form for sampling without replacement. The share must be under 1.
    """
    once, twice = int((counts == 1).sum()), int((counts == 2).sum())
    return len(counts) + once**2 / (2 * twice + once * share / (1 - share) + 1)


def _has_too_many(cells: EncodedColumn, table: Table) -> bool:
    return estimate_distinct(cells.counts, len(cells.codes) / table.size) > _most(
        cells.column, table
    )


def _count(
    table: Table, columns: Sequence[Column], joints: Sequence[Joint], bounded: bool
) -> Iterator[ValueCounts]:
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
) -> Iterator[ValueCounts]:
    """The counts of columns of one type, or nothing if they have over `most` values in all."""
    cells, shared = [column.sql for column in columns], len(columns) > 1
    number = f"coalesce({cell.number}, 'nan')" if cell.kind.ordered else "'nan'::DOUBLE"
    text = "" if _typed(cell) else f", {cell.text} AS s"
    then = (
        f"SELECT {'k' if shared else '0 AS k'}, n, {number} AS x, {cell.invalid} AS bad{text} "
        f"FROM counts WHERE NOT {cell.missing} LIMIT {most + 1}"
    )
    if shared:
        shards = table.engine.counted(table, unpivoted(cells, "k", "v"), then)
    else:
        shards = counted(table, joints, columns, f"{cells[0]} AS v", then)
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
        yield ValueCounts(column, spelled, numbers[own], counts[own], invalid[own])


def frequent_values(
    table: Table, value: str, least: Mapping[str, int], limit: int
) -> list[float | str]:
    """The commonest values of an SQL expression that reach a count under some condition.

    `least` gives each SQL condition's count. There are at most `limit` values.
    """
    keys = f"SELECT {value} AS value, {numbered(least)} FROM t WHERE {value} IS NOT NULL"
    reached = " OR ".join(f'sum(n) FILTER ("#{at}") >= {n}' for at, n in enumerate(least.values()))
    top = f"ORDER BY total DESC, value LIMIT {limit}"
    then = f"SELECT value, sum(n) AS total FROM counts GROUP BY value HAVING {reached} {top}"
    shards = table.engine.counted(table, keys, then, together=["value"])
    return [found for found, _ in table.engine.run(f"FROM {shards} {top}")]


def cell_sql(column: Column) -> str:
    """SQL for a cell: a number in an ordered column, else text, and NULL for no value."""
    return column.number if column.kind.ordered else f"({column.value})::VARCHAR"


def count_combinations(
    table: Table, columns: Sequence[Column], keys: Sequence[str], keep: Condition, limit: int
) -> list[Array] | None:
    """The ascending combinations of `keys` and their counts, or None if there are over `limit`.

    `keys` and the condition `keep` are SQL on `columns`. No key may be NULL in a row kept.
    """
    rows = f"cells WHERE {condition_sql(keep)}"
    work = f'SELECT {numbered(keys)}, sum({_ROWS}) AS "#n" FROM {rows} GROUP BY ALL'
    shards = _on_counts(table, columns, f"{work} LIMIT {limit + 1}")
    merged = f'SELECT * EXCLUDE "#n", sum("#n")::BIGINT AS "#n" FROM {shards} GROUP BY ALL'
    found = table.engine.arrays(f"{merged} ORDER BY ALL")
    return found if len(found[-1]) <= limit else None


def sum_by(
    table: Table, keys: Sequence[str], amount: str, repeating: Sequence[Column] = ()
) -> list[Array]:
    """The combinations of whole-number `keys`, then their rows and their sums of `amount`.

    Rows with a NULL key are left out. The amount is whole too, so the order of the rows cannot
    change its sum. If the SQL reads only columns that are `repeating`, naming them lets it run
    once for each combination of their values.
    """
    names = [f'"#{at}"' for at in range(len(keys))]
    rows = f"{_ROWS}::HUGEINT" if repeating else "1"
    sums = f'sum({rows}) AS "#n", sum({rows} * ({amount})) AS "#sum"'
    work = f"SELECT {numbered(keys)}, {sums} FROM {'cells' if repeating else 't'} GROUP BY ALL"
    parts = _on_counts(table, repeating, work) if repeating else table.engine.gather(table, work)
    present = all_of(f"{name} IS NOT NULL" for name in names)
    return table.engine.arrays(
        f'SELECT {", ".join(names)}, sum("#n")::BIGINT, sum("#sum")::DOUBLE '
        f"FROM {parts} WHERE {present} GROUP BY ALL ORDER BY ALL"
    )


def _on_counts(table: Table, columns: Sequence[Column], work: str) -> str:
    """Run `work` on `cells`: each combination of the stored cells once, with `_ROWS`."""
    keys = numbered(column.sql for column in columns)
    back = ", ".join(f'"#{at}" AS {column.sql}' for at, column in enumerate(columns))
    then = f"WITH cells AS (SELECT {back}, n AS {_ROWS} FROM counts) {work}"
    return table.engine.counted(table, f"SELECT {keys} FROM t", then)
