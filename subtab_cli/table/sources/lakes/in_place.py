"""Scanning a version's Parquet files where they are, which is right if all their rows count."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.columnar.arrow import read_frame
from subtab_cli.table.sql import identifier, literals
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.parquet import scan_parquet
from subtab_cli.table.table import Table

#: A partition column that holds each file's position, from 1.
_FILE = "#file"


def scan_in_place(
    engine: Engine,
    files: Sequence[File],
    schema: Any,
    name: str,
    partitions: Mapping[str, Sequence[str | None]],
) -> Table:
    """The files' rows in the columns of an Arrow `schema`. A column that no file has is NULL.

    `partitions` gives the columns that the log holds, with their text for each file.
    """
    empty = read_frame(engine, schema.empty_table(), name)
    if not files:
        return empty
    if partitions:
        files = [replace(file, partitions={_FILE: str(at)}) for at, file in enumerate(files, 1)]
    table = scan_parquet(engine, files, name)
    if isinstance(engine, DistributedEngine):
        table = engine.split(table, files)
    stored = set(map(str.lower, table.names))

    def cell(column: Column) -> str:
        if column.name in partitions:
            values = f"[{literals(partitions[column.name])}]::VARCHAR[]::{column.type}[]"
            return f"({values})[{identifier(_FILE)}]"
        return f"{column.sql if column.name.lower() in stored else 'NULL'}::{column.type}"

    cells = ", ".join(f"{cell(column)} AS {column.sql}" for column in empty.columns)
    return replace(table.project(cells), columns=empty.columns, width=empty.width)
