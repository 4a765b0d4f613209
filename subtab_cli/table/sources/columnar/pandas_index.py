"""Restoring a pandas index from a file's metadata. It is dropped if it is unnamed integers."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.files.joining import distinct_names
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.file import File
from subtab_cli.table.table import Table

_UNNAMED = (None, "", "__null_dask_index__")

#: An index level's name, and either the column that stores it or the range of a RangeIndex.
Level = tuple[str, str | range]


@dataclass(frozen=True)
class Index:
    """`levels` become the first columns. `hidden` columns hold only row labels, and are dropped."""

    levels: tuple[Level, ...] = ()
    hidden: tuple[str, ...] = ()

    def run_key(self, file: File) -> object:
        """Files can be scanned together if this is equal. A RangeIndex applies to one file only."""
        ranged = any(isinstance(values, range) for _, values in self.levels)
        return id(file) if ranged else self.levels


def saved_index(metadata: str | bytes | None, fields: Collection[str]) -> Index:
    """The index that pandas' `metadata` describes, for a file with these fields."""
    try:
        return _described(json.loads(metadata), fields) if metadata else Index()
    except (ValueError, LookupError, TypeError):  # the columns can be read without it
        return Index()


def _described(metadata: Any, fields: Collection[str]) -> Index:
    columns = {each.get("field_name", each["name"]): each for each in metadata["columns"]}
    # Tools that drop a column often leave the metadata as it was.
    entries = [own for own in metadata["index_columns"] if isinstance(own, dict) or own in fields]
    levels: list[Level] = []
    for at, entry in enumerate(entries):
        stored = isinstance(entry, str)
        name = columns[entry]["name"] if stored else entry["name"]
        if name in _UNNAMED or re.fullmatch(r"__index_level_\d+__", str(name)):
            if not stored:
                return Index()
            if len(entries) == 1 and _holds_integers(columns[entry]):
                return Index(hidden=(entry,))
            name = "index" if len(entries) == 1 and "index" not in fields else f"level_{at}"
        values = entry if stored else range(entry["start"], entry["stop"], entry["step"])
        levels.append((str(name), values))
    return Index(tuple(levels))


def _holds_integers(column: Any) -> bool:
    return all(re.match(r"(?i)u?int\d", column[key]) for key in ("pandas_type", "numpy_type"))


def with_index(table: Table, levels: Sequence[Level], hidden: Collection[str]) -> Table:
    """The table with the index as its first columns, as `reset_index` would put it."""
    if not levels and not hidden:
        return table
    rest = {column.name: column for column in table.columns if column.name not in hidden}
    cells = []
    for name, values in levels:
        if isinstance(values, str):
            if column := rest.pop(values, None):
                cells.append((name, column.type, column.sql))
        elif len(values) == table.source_rows:  # else rows were dropped after pandas wrote this
            number = f"({values.start} + ({ROW}::HUGEINT - 1) * {values.step})::BIGINT"
            cells.append((name, "BIGINT", number))
    cells += [(column.name, column.type, column.sql) for column in rest.values()]
    if not cells:
        return table
    names, types, sql = zip(*cells, strict=True)
    columns = tuple(map(Column, distinct_names(names, table.name), types))
    selected = ", ".join(f"{own} AS {c.sql}" for own, c in zip(sql, columns, strict=True))
    source = f"SELECT {ROW}, {selected} FROM ({table.source})"
    return replace(table, source=source, width=len(columns), columns=columns)
