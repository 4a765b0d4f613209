"""Keeping amounts in different currencies apart, when tables are joined or compared."""

from collections import defaultdict
from collections.abc import Sequence

from subtab_cli.notes import note
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, literal
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def in_one_currency(tables: Sequence[Table]) -> list[Table]:
    """The tables, with text such as `12.5 €` in each column whose currency differs among them."""
    currencies = defaultdict(set)
    for column in (column for table in tables for column in table.columns if column.currency):
        currencies[column.name.lower()].add(column.currency)
    if not (mixed := [name for name, own in currencies.items() if len(own) > 1]):
        return list(tables)
    names = listing([f'"{name}"' for name in mixed], most=3)
    note(f"kept {names} as text: the amounts are in different currencies")
    return [_spelled_out(table, mixed) for table in tables]


def _spelled_out(table: Table, names: Sequence[str]) -> Table:
    amounts = [c for c in table.columns if c.read_as and c.name.lower() in names]
    if not amounts:
        return table
    texts = {c: f"{c.text} || {literal(f' {c.currency}')}" for c in amounts}
    cells = ", ".join(f"{sql} AS {c.sql}" for c, sql in texts.items())
    columns = [Column(c.name, "VARCHAR") if c in texts else c for c in table.columns]
    return table.project(f"* EXCLUDE ({ROW}) REPLACE ({cells})").with_columns(columns)
