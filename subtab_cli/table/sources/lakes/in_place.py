"""Scanning a version's Parquet files where they are, which is right if all their rows count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.columnar.arrow import read_batches
from subtab_cli.table.sources.columnar.parquet_spread import plan_spread
from subtab_cli.table.sql import identifier, literals
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.parquet import scan_parquet
from subtab_cli.table.table import Table

#: A partition column that holds each file's position, from 1.
_FILE = "#file"


@dataclass(frozen=True)
class DataFiles:
    """The files of a version, and its Arrow schema."""

    files: Sequence[File]
    schema: Any
    #: The columns that only the log holds, with their text for each file.
    partitions: Mapping[str, Sequence[str | None]] = field(default_factory=dict)


def scan_in_place(engine: Engine, data: DataFiles, name: str, need: Need, seed: int) -> Table:
    """The files' rows in the columns of the schema. A column that no file has is NULL."""
    files, partitions = data.files, data.partitions
    empty = read_batches(engine, data.schema, [], name)
    if not files:
        return empty
    if partitions:
        files = [replace(file, partitions={_FILE: str(at)}) for at, file in enumerate(files, 1)]
    spread = plan_spread(engine, files, empty.width, seed) if need >= Need.SPREAD else None
    rows = spread.selection(files, same_schema=False) if spread else None
    table = scan_parquet(engine, files, name, rows)
    if isinstance(engine, DistributedEngine) and spread is None:
        table = engine.split(table, files)
    stored = set(map(str.lower, table.names))

    def cell(column: Column) -> str:
        if column.name in partitions:
            values = f"[{literals(partitions[column.name])}]::VARCHAR[]::{column.type}[]"
            return f"({values})[{identifier(_FILE)}]"
        return f"{column.sql if column.name.lower() in stored else 'NULL'}::{column.type}"

    cells = ", ".join(f"{cell(column)} AS {column.sql}" for column in empty.columns)
    return replace(table.project(cells), columns=empty.columns, width=empty.width)
