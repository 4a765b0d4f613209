"""Small tables in Python: fetched rows, and results that are tables."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from subtab_cli.table.schema.column import Column, Kind, kind_of
from subtab_cli.table.sql import ROW, any_of, free_name, literals, numbered
from subtab_cli.table.table import Sample, Table

Value = str | int | float | bool | None

#: Each equality is tested on every row of the row groups that are read, so many are slow.
_FEW_ROWS = 20
_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", str: "VARCHAR"}


@dataclass(frozen=True)
class Records:
    """Cells are exact text, or None for NULL. `rows` are their numbers, if they were fetched."""

    columns: tuple[Column, ...]
    cells: tuple[tuple[str | None, ...], ...]
    rows: tuple[int, ...] = ()

    @classmethod
    def of(cls, types: dict[str, type], values: Iterable[Sequence[Value]]) -> "Records":
        """Records from Python values, with a Python type for each column's name."""
        columns = tuple(Column(name, _TYPES[type_]) for name, type_ in types.items())
        return cls(columns, tuple(tuple(map(_text, row)) for row in values))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def values(self) -> list[list[Value]]:
        """The cells as JSON holds them."""
        return [list(map(json_value, self.columns, row)) for row in self.cells]

    def numbered(self) -> "Records":
        """These records with their row numbers as the first column."""
        name = free_name("row", self.names)
        cells = tuple((str(row), *cells) for row, cells in zip(self.rows, self.cells, strict=True))
        return Records((Column(name, "BIGINT"), *self.columns), cells, self.rows)


def _text(value: Value) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def json_value(column: Column, text: str | None) -> Value:
    """A cell for strict JSON. Decimals, infinities and integers past 2^53 stay text."""
    kind = kind_of(column.type)
    if text is None:
        return None
    if kind is Kind.BOOLEAN:
        return text == "true"
    if kind is Kind.INTEGER and abs(int(text)) <= 2**53:
        return int(text)
    if column.type in ("FLOAT", "DOUBLE") and not math.isinf(number := float(text)):
        return None if math.isnan(number) else number
    return text


def select_rows(
    table: Table, rows: Sequence[int], expressions: Sequence[str]
) -> dict[int, tuple[Any, ...]]:
    """The values of SQL expressions in the rows with these numbers, where there are such rows."""
    parts = table.engine.gather(
        table, f"SELECT {ROW}, {numbered(expressions)} FROM t WHERE {_among(rows)}"
    )
    return {row[0]: row[1:] for row in table.engine.run(f"FROM {parts}")}


def keep_rows(table: Table, rows: Sequence[int]) -> Sample:
    """The rows with these numbers, as a small table to ask again."""
    parts = table.engine.gather(table, f"FROM t WHERE {_among(rows)}")
    return Sample.of(table, table.engine.keep(f"FROM {parts} ORDER BY {ROW}"), 0)


def _among(rows: Sequence[int]) -> str:
    # DuckDB skips row groups for a few equalities, or for a range. It stops doing that for a range
    # if a list stands beside it, unless the list is a subquery.
    if len(rows) <= _FEW_ROWS:
        return any_of(f"{ROW} = {int(row)}" for row in rows)
    listed = f"{ROW} IN (SELECT unnest([{literals(map(int, rows))}]))"
    return f"{ROW} BETWEEN {int(min(rows))} AND {int(max(rows))} AND {listed}"


def fetch(table: Table, rows: Sequence[int]) -> Records:
    """The rows with these numbers, in the order given. Numbers not in the table are left out."""
    cells = select_rows(table, rows, [column.text for column in table.columns])
    present = tuple(int(row) for row in rows if row in cells)
    return Records(table.columns, tuple(cells[row] for row in present), present)


def first(table: Table, limit: int, order: str = ROW) -> Records:
    """The first rows of a table, by their numbers or by any SQL `order` and then by number."""
    top = f"ORDER BY {order}, {ROW} LIMIT {limit}"
    parts = table.engine.gather(table, f"FROM t {top}")
    cells = ", ".join([ROW, *(column.text for column in table.columns)])
    found = table.engine.run(f"SELECT {cells} FROM {parts} {top}")
    return Records(table.columns, tuple(row[1:] for row in found), tuple(row[0] for row in found))


def least(table: Table, order: Sequence[str], limit: int) -> list[int]:
    """The numbers of the rows that come first by some SQL expressions, and then by number."""
    return list(least_with_values(table, order, limit))


def least_with_values(table: Table, order: Sequence[str], limit: int) -> dict[int, tuple[Any, ...]]:
    """As `least`, with the values of the expressions in each of those rows."""
    top = f"ORDER BY ALL LIMIT {limit}"
    parts = table.engine.gather(table, f"SELECT {numbered([*order, ROW])} FROM t {top}")
    return {row[-1]: row[:-1] for row in table.engine.run(f"FROM {parts} {top}")}
