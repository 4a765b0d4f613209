"""Keeping the result of a query as a table that is quick to scan again."""

from collections.abc import Sequence

from subtab_cli.table.column import Column
from subtab_cli.table.engine import Engine
from subtab_cli.table.sources.parquet import read_parquet
from subtab_cli.table.sql import ROW, literal, unique_names
from subtab_cli.table.table import Table

# Parquet would round these or give them back as another type, so they are kept as text.
_UNSAFE = ("HUGEINT", "BIGNUM", "INTERVAL", "BIT", "TIME WITH", "UNION", "VARIANT", "NULL")
_GROUP_CELLS = 2_500_000


def portable(column: Column) -> str:
    """SQL for a column's cells in a type that Parquet and Arrow hold exactly."""
    if any(word in column.type for word in _UNSAFE) or column.type.startswith("ENUM"):
        return column.text
    return f"{column.sql}::{column.type}"


def stage(engine: Engine, query: str, name: str, names: Sequence[str] | None = None) -> Table:
    """Run a query into a scratch file. Its rows are numbered in the order that it gives them."""
    described = engine.describe(query)
    names = unique_names(names or [given for given, _ in described])
    columns = [
        Column(given, "VARCHAR" if type_ == '"NULL"' else type_)
        for given, (_, type_) in zip(names, described, strict=True)
    ]
    unsafe = {column for column in columns if any(word in column.type for word in _UNSAFE)}
    cells = ", ".join(
        f"{column.text if column in unsafe else f'{column.sql}::{column.type}'} AS {column.sql}"
        for column in columns
    )
    path = engine.scratch(".parquet")
    group = min(122_880, max(2048, _GROUP_CELLS // len(columns)))
    engine.run(
        f"COPY (SELECT {cells} FROM ({query}) AS q({', '.join(c.sql for c in columns)})) "
        f"TO {literal(str(path))} (FORMAT parquet, ROW_GROUP_SIZE {group})"
    )
    table = read_parquet(engine, [path], name)
    if not unsafe:
        return table
    cells = ", ".join(f"{column.sql}::{column.type} AS {column.sql}" for column in columns)
    source = f"SELECT {ROW}, {cells} FROM ({table.source})"
    return Table(engine, name, source, table.source_rows, len(columns), tuple(columns))
