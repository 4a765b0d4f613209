"""Keeping the result of a query as a table that is quick to scan again."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal, unique_names
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.parquet import scan_parquet
from subtab_cli.table.table import Table

# Parquet would round or refuse these, so they are kept as text and cast back as they are read.
_UNSAFE = re.compile(r"\b(U?HUGEINT|BIGNUM|INTERVAL|BIT|TIME WITH|UNION|VARIANT|NULL|ENUM)\b")
_GROUP_CELLS = 1_200_000
_UNION = " UNION ALL "


def portable(column: Column) -> str:
    """SQL for a column's cells in a type that Parquet and Arrow hold exactly."""
    return column.text if _UNSAFE.search(column.type) else f"{column.sql}::{column.type}"


def restored(columns: Sequence[Column]) -> str:
    """SQL that casts the columns back to their types, from text or from `portable` ones."""
    return ", ".join(f"{column.sql}::{column.type} AS {column.sql}" for column in columns)


def columns_of(
    engine: Engine, query: str, names: Sequence[str] | None = None
) -> tuple[Column, ...]:
    """A query's columns, under its own names or the ones given, made unique."""
    described = engine.describe(query)
    names = unique_names(names or [given for given, _ in described])
    types = (type_.replace('"NULL"', "VARCHAR") for _, type_ in described)
    return tuple(map(Column, names, types))


def write_parquet(
    engine: Engine, query: str, names: Sequence[str] | None = None
) -> tuple[Path, tuple[Column, ...]]:
    """Run a query into a scratch file. Gives its path, and the query's columns."""
    columns = columns_of(engine, query, names)
    cells = ", ".join(f"{portable(column)} AS {column.sql}" for column in columns)
    path = engine.scratch(".parquet")
    group = min(122_880, max(2048, _GROUP_CELLS // len(columns)))
    rows = f"SELECT {cells} FROM ({query}) AS q({', '.join(c.sql for c in columns)})"
    with engine.in_order(query), _without_union(engine, rows) as rows:
        engine.run(
            f"COPY ({rows}) TO {literal(str(path))} (FORMAT parquet, ROW_GROUP_SIZE {group}, "
            "COMPRESSION lz4, WRITE_BLOOM_FILTER false)"
        )
    return path, columns


@contextmanager
def _without_union(engine: Engine, query: str) -> Iterator[str]:
    """A query for the same rows, which come from a temporary table if they come from a union.

    DuckDB's Parquet writer may put the last rows of a union's branch after later branches.
    """
    views = f"FROM duckdb_views() WHERE NOT internal AND contains(sql, {literal(_UNION)})"
    if _UNION not in query and not engine.run(views):
        yield query
        return
    with engine.owning() as kept:
        yield f"FROM {engine.keep(query)}"
    engine.forget(kept)


def stage(
    engine: Engine, query: str | Sequence[str], name: str, names: Sequence[str] | None = None
) -> Table:
    """The result of a query, or of several alike, with its types and its rows numbered in order."""
    queries = [query] if isinstance(query, str) else query
    written = [write_parquet(engine, each, names) for each in queries]
    return scan_written(engine, [File(path, name) for path, _ in written], written[0][1], name)


def stage_rows(
    tables: Sequence[Table],
    query: Callable[[Table], str],
    name: str,
    names: Sequence[str] | None = None,
) -> Table:
    """Stage what a row-by-row query gives for each of the tables, one after another."""
    engine = tables[0].engine
    if isinstance(engine, DistributedEngine) and all(table.split_view for table in tables):
        return engine.stage(tables, _UNION.join(map(query, tables)), name, names)
    # One union of them all would be held in memory.
    parts = (part for own in tables for part in list(map(own.with_source, own.pieces)) or [own])
    return stage(engine, list(map(query, parts)), name, names)


def scan_written(
    engine: Engine, files: Sequence[File], columns: tuple[Column, ...], name: str
) -> Table:
    """The table of files from `write_parquet` that have these columns, and of their partitions."""
    table = scan_parquet(engine, files, name)
    columns += table.columns[len(columns) :]
    if table.columns == columns:
        return table
    return table.project(restored(columns)).with_columns(columns)


def collect(table: Table, work: str, names: Sequence[str], order: int = 1) -> Table:
    """The rows that `work` gives for `t`, sorted by their first `order` columns, on disk."""
    keys = ", ".join(str(at + 1) for at in range(order))
    query = f"FROM {table.engine.gather(table, work)} ORDER BY {keys}"
    return stage(table.engine, query, table.name, names)
