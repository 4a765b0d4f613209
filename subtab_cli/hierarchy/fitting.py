"""Matching what users and files say about columns to a table's own."""

import math
from collections.abc import Mapping

from subtab_cli.errors import UsageError
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table


def column_for(table: Table, wanted: Column) -> Column | None:
    """The table's column that a tree's column stands for, if it has one of that name."""
    if wanted.name.lower() not in map(str.lower, table.names):
        return None
    column = table.column(wanted.name)
    if (column.kind.numeric, column.kind.temporal) != (wanted.kind.numeric, wanted.kind.temporal):
        raise UsageError(
            f'"{column.name}" is of type {column.kind} in {table.name}, '
            f"but its hierarchy is for type {wanted.kind}"
        )
    return column


def weights_by_name(table: Table, weights: Mapping[str, float] | None) -> dict[str, float]:
    if not all(0 <= weight < math.inf for weight in (weights or {}).values()):
        raise UsageError("--weight must be 0 or more")
    return {table.column(name).name: float(weight) for name, weight in (weights or {}).items()}
