"""Concatenating tables whose columns may differ in type, without changing any value."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from subtab_cli.options.reading import Reading
from subtab_cli.table.inference.fitting import Settled
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import FORMATS
from subtab_cli.table.schema.tags import tagged_text
from subtab_cli.table.sources.casting.currencies import in_one_currency
from subtab_cli.table.sources.casting.storing import retype
from subtab_cli.table.sources.casting.widening import NULL, widened_or_text
from subtab_cli.table.sources.files.joining import joined_names
from subtab_cli.table.sql import identifier
from subtab_cli.table.storage.staging import stage_rows
from subtab_cli.table.table import Table


def union(tables: Sequence[Table], name: str, reading: Reading) -> Table:
    """The tables' rows in order, with the options that change types applied.

    If no type is sure to hold a column's values from all the tables, they are written as text and
    typed again.
    """
    if len(tables) == 1:
        return retype(tables[0], reading, {})
    tables = in_one_currency(tables)
    names = joined_names([(table.name, table.names) for table in tables])
    parts = _typed_parts(tables)
    types = {own: widened_or_text(c.type for c in parts[own.lower()]) for own in names}
    clashing = [
        own
        for own in names
        if types[own] == "VARCHAR" and any(c.type != "VARCHAR" for c in parts[own.lower()])
    ]

    def select(table: Table) -> str:
        present = {column.name.lower(): column for column in table.columns}
        cells = []
        for own in names:
            column = present.get(own.lower())
            cell = (
                "NULL" if column is None else tagged_text(column) if own in clashing else column.sql
            )
            cells.append(f"{cell}::{types[own].replace(NULL, 'VARCHAR')} AS {identifier(own)}")
        return f"(SELECT {', '.join(cells)} FROM ({table.sql}))"

    joined = stage_rows(tables, select, name)
    columns = tuple(_settled(column, parts[column.name.lower()]) for column in joined.columns)
    # A column that one file stores as text stays text, unless an option asks for its conversion.
    convert = any(map(reading.get, ("types", "date_format", "decimal")))
    texts = [own for own in clashing if any(c.type == "VARCHAR" for c in parts[own.lower()])]
    choices = dict.fromkeys(clashing, FORMATS)
    joined = replace(joined, columns=columns)
    return retype(joined, reading, choices, clashing, prefer_text=() if convert else texts)


def _typed_parts(tables: Sequence[Table]) -> dict[str, list[Column]]:
    """The tables' columns by lower-case name, without all-NULL text columns that others type."""
    typed = {c.name.lower() for table in tables for c in table.columns if c.type != "VARCHAR"}
    parts = defaultdict(list)
    for table in tables:
        texts = [c for c in table.columns if c.type == "VARCHAR" and c.name.lower() in typed]
        counts = count_where(table, [f"{c.sql} IS NOT NULL" for c in texts]) if texts else []
        empty = {column for column, count in zip(texts, counts, strict=True) if not count}
        for column in table.columns:
            if column not in empty:
                parts[column.name.lower()].append(column)
    return parts


def _settled(column: Column, parts: Sequence[Column]) -> Column:
    """The combined column, which is `Settled` if it is text and one of its `parts` was."""
    formats = {part.format for part in parts if isinstance(part, Settled)}
    if column.type != "VARCHAR":
        return replace(column, read_as=next((part.read_as for part in parts if part.read_as), None))
    if not formats:
        return column
    return Settled(column.name, column.type, formats.pop() if len(formats) == 1 else None)
