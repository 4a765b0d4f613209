"""Turning amounts back into text with their currency, where numbers alone would lose it."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from subtab_cli.notes import note
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.money import POINT_CURRENCIES
from subtab_cli.table.sql import ROW, literal
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def in_one_currency(tables: Sequence[Table]) -> list[Table]:
    """The tables, with text such as `12.50 €` in each column whose currency differs among them."""
    currencies = defaultdict(set)
    for column in (column for table in tables for column in table.columns if column.currency):
        currencies[column.name.lower()].add(column.currency)
    if not (mixed := [name for name, own in currencies.items() if len(own) > 1]):
        return list(tables)
    names = listing([f'"{name}"' for name in mixed], most=3)
    note(f"kept {names} as text: the amounts are in different currencies")
    return [with_currencies(table, mixed) for table in tables]


def with_currencies(table: Table, names: Collection[str]) -> Table:
    """The table with the amounts of these columns, named in lower case, as text."""
    amounts = [c for c in table.columns if c.read_as and c.currency and c.name.lower() in names]
    if not amounts:
        return table
    texts = {c: _amount_text(c) for c in amounts}
    cells = ", ".join(f"{sql} AS {c.sql}" for c, sql in texts.items())
    columns = [Column(c.name, "VARCHAR") if c in texts else c for c in table.columns]
    return table.project(f"* EXCLUDE ({ROW}) REPLACE ({cells})").with_columns(columns)


def _amount_text(column: Column) -> str:
    """SQL for text such as `-$12.50` or `12.50 €`, which reads back as the same amount."""
    text = rf"regexp_replace({column.text}, '(\.\d)$', '\10')"
    if column.currency in POINT_CURRENCIES and not column.currency.isalpha():
        return rf"regexp_replace({text}, '^(-?)', '\1' || {literal(column.currency)})"
    return f"{text} || {literal(f' {column.currency}')}"
