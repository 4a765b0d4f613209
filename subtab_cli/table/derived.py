"""A table whose cells are computed, row by row, from those of another."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from subtab_cli.table.column import Column
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table


@dataclass(frozen=True, kw_only=True)
class _Derived(Table):
    base: Table
    cells: str

    def over(self, source: str) -> str:
        # The source stays the base's own, so that a scan can still split it into parts.
        return super().over(f"SELECT {ROW}, {self.cells} FROM ({self.base.over(source)})")


def derive(table: Table, expressions: Mapping[Column, str]) -> Table:
    """The rows of a table, with new columns that each hold the value of some SQL."""
    cells = ", ".join(f"({sql})::{new.type} AS {new.sql}" for new, sql in expressions.items())
    shared = {field.name: getattr(table, field.name) for field in fields(Table)}
    # The base applies its own conditions. One must remain, so that `size` counts the rows.
    shared |= {"columns": tuple(expressions), "conditions": ("true",) if table.conditions else ()}
    return _Derived(**shared, base=table, cells=cells)
