"""Scans for hierarchies and near answers: bounded value counts, strata, and least distances."""

from collections.abc import Mapping, Sequence
from itertools import count

from subtab_cli.arrays import Array
from subtab_cli.table.column import Column
from subtab_cli.table.sample import Sample
from subtab_cli.table.sampling import sample_key
from subtab_cli.table.sql import ROW, all_of, literal, numbered
from subtab_cli.table.table import Table

#: In the `work` of `_on_counts`, the number of rows that one row stands for.
_ROWS = '"#rows"'
_FEW_VALUES = 32


def cell_sql(column: Column) -> str:
    """SQL for a cell: a number in an ordered column, else text, and NULL for no value."""
    return column.number if column.kind.ordered else f"({column.value})::VARCHAR"


def tally(
    table: Table, columns: Sequence[Column], keys: Sequence[str], keep: str, limit: int
) -> list[Array] | None:
    """The ascending combinations of `keys` and their counts, or None if there are over `limit`.

    `keys` and the condition `keep` are SQL on `columns`. No key may be NULL in a row kept.
    """
    work = f'SELECT {numbered(keys)}, sum({_ROWS}) AS "#n" FROM cells WHERE {keep} GROUP BY ALL'
    shards = _on_counts(table, columns, f"{work} LIMIT {limit + 1}")
    merged = f'SELECT * EXCLUDE "#n", sum("#n")::BIGINT AS "#n" FROM {shards} GROUP BY ALL'
    found = table.engine.arrays(f"{merged} ORDER BY ALL")
    return found if len(found[-1]) <= limit else None


def extent(table: Table, numbers: Sequence[str], keep: str) -> tuple[int, list[float], list[float]]:
    """How many rows meet `keep`, and the least and the greatest of each number among them."""
    lows, highs = (f"[{', '.join(f'{end}({x})' for x in numbers)}]" for end in ("min", "max"))
    work = f"SELECT count(*), {lows}, {highs} FROM t WHERE {keep} HAVING count(*) > 0"
    parts = table.engine.run(f"FROM {table.engine.gather(table, work)}")
    least = [min(each) for each in zip(*(part[1] for part in parts), strict=True)]
    greatest = [max(each) for each in zip(*(part[2] for part in parts), strict=True)]
    return sum(part[0] for part in parts), least, greatest


def looked_up(column: Column, numbers: Mapping[str, float], default: float | None) -> str:
    """SQL for the number that goes with a row's category."""
    if not numbers:
        return literal(default)
    if len(numbers) <= _FEW_VALUES:
        values, listed = _lists(numbers)
        found = f"({listed})[list_position({values}, {_category(column)})]"
    else:  # a hash join, which is slow to plan but does not try each value in turn
        found = f'(SELECT "#number" FROM {_pairs(numbers)} WHERE "#value" = {_category(column)})'
    return f"coalesce({found}, {literal(default)})"


def strata(table: Table, column: Column, counts: Mapping[str, int], each: int) -> Sample:
    """A seeded sample with about `each` rows of every value in `counts`, or all if it has fewer."""
    bounds = {value: each / rows * 2.0**64 for value, rows in counts.items()}
    drawn = f'"#value" = {_category(column)} AND {sample_key(table.seed)} < "#number"'
    parts = table.engine.gather(table, f"FROM t SEMI JOIN {_pairs(bounds)} ON {drawn}")
    return Sample.of(table, table.engine.keep(f"FROM {parts} ORDER BY {ROW}"), table.size)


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


def least(table: Table, order: Sequence[str], limit: int) -> list[int]:
    """The numbers of the rows that come first by some SQL expressions, and then by number."""
    top = f"ORDER BY ALL LIMIT {limit}"
    parts = table.engine.gather(table, f"SELECT {numbered([*order, ROW])} FROM t {top}")
    return [row[-1] for row in table.engine.run(f"FROM {parts} {top}")]


def _category(column: Column) -> str:
    return f"({column.value})::VARCHAR" if column.format else column.text


def _pairs(numbers: Mapping[str, float]) -> str:
    values, listed = _lists(numbers)
    return f'(SELECT unnest({values}) AS "#value", unnest({listed}) AS "#number")'


def _lists(numbers: Mapping[str, float]) -> tuple[str, str]:
    """Each list is one literal: DuckDB is slow to plan thousands of them."""
    used = set("".join(numbers))
    joint = next(chr(code) for code in count(1) if chr(code) not in used)
    values = f"string_split({literal(joint.join(numbers))}, {literal(joint)})"
    listed = literal(f"[{', '.join(map(repr, numbers.values()))}]")
    return values, f"{listed}::DOUBLE[]"


def _on_counts(table: Table, columns: Sequence[Column], work: str) -> str:
    """Run `work` on `cells`: each combination of the stored cells once, with `_ROWS`."""
    keys = numbered(column.sql for column in columns)
    back = ", ".join(f'"#{at}" AS {column.sql}' for at, column in enumerate(columns))
    then = f"WITH cells AS (SELECT {back}, n AS {_ROWS} FROM counts) {work}"
    return table.engine.counted(table, f"SELECT {keys} FROM t", then)
