"""A SQLite file, through Python's own module."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from subtab_cli.errors import InputError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.schema.column import kind_of
from subtab_cli.table.schema.formats import FORMATS
from subtab_cli.table.sources.casting.storing import retype
from subtab_cli.table.sources.casting.union import union
from subtab_cli.table.sources.columnar.arrow import read_batches
from subtab_cli.table.sources.databases.database import CatalogEntry, Database, Pushdown, quoted
from subtab_cli.table.sources.databases.numbering import NUMBER, numbered, sampled_numbers
from subtab_cli.table.sources.databases.sqlite_values import (
    LooseColumn,
    escaped,
    row_batches,
    table_batches,
)
from subtab_cli.table.sources.files.joining import distinct_names
from subtab_cli.table.storage.file import File
from subtab_cli.table.table import Table

#: The byte of the header that is 2 if the database has a write-ahead log.
_JOURNAL_MODE = 18
#: A full-text or R*Tree table keeps its data in tables that add one of these to its name.
_SHADOWS = "config content data docsize idx node parent rowid segdir segments stat".split()  # noqa: SIM905
_TEMPORAL = [each for each in FORMATS if each.usual and kind_of(each.type).temporal]


class SQLiteFile(Database):
    def __init__(self, engine: Engine, file: File) -> None:
        super().__init__(engine, file.name)
        self._path = file.path.resolve()
        self._modified = self._path.stat().st_mtime_ns
        # Even a reader would leave the files of a write-ahead log beside the database. If there
        # is no log, no program has the database open, and it can be read without locks.
        has_log = file.head(_JOURNAL_MODE + 1)[-1] == 2
        self._unlocked = has_log and not Path(f"{self._path}-wal").exists()
        with self._translating():
            uri = f"{self._path.as_uri()}?mode=ro&immutable={self._unlocked:d}"
            # DuckDB's threads ask for the rows, one at a time.
            self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
            self._connection.execute("BEGIN")

    def close(self) -> None:
        self._connection.close()

    def entries(self) -> list[CatalogEntry]:
        found = self._run(
            "SELECT name, rootpage = 0, sql LIKE 'CREATE VIRTUAL%' FROM sqlite_master "
            "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name"
        )
        shadows = {
            f"{name}_{end}" for name, _, is_virtual in found if is_virtual for end in _SHADOWS
        }
        # A virtual table has no pages, as a view has none. It runs a module's code, so it is one.
        return [
            CatalogEntry(("main", name), bool(is_view), is_part=name in shadows)
            for name, is_view, _ in found
        ]

    def column_names(self, entry: CatalogEntry) -> list[str]:
        return list(self._declared(entry))

    def count(self, entry: CatalogEntry) -> int:
        return self._run(f"SELECT count(*) FROM {entry.sql}")[0][0]

    def read(self, entry: CatalogEntry, pushdown: Pushdown) -> Table:
        declared, has_rowid = self._declared(entry), self._has_rowid(entry)
        cells = [(name, f"source.{quoted(name)}") for name in pushdown.columns or declared]
        numbers = None
        if pushdown.need >= Need.SAMPLE and has_rowid:
            total = self.count(entry)
            numbers = sampled_numbers(self.engine, total, len(declared), pushdown.seed)
        if numbers is None:
            # An index that holds all the columns would give the rows in another order.
            source = f"{entry.sql} AS source NOT INDEXED"
            # A generated column may mark its text as JSON, which would be packed without quotes.
            generated = "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden"
            can_pack = has_rowid and not self._run(generated, entry.path[-1])
            return self._stage(entry, cells, source, table_batches if can_pack else row_batches)
        source = (
            f"({self._row_ids(entry, numbers, total)}) AS ids "
            f"CROSS JOIN {entry.sql} AS source ON source._rowid_ = ids.id ORDER BY 1"
        )
        part = self._stage(entry, [(NUMBER.strip('"'), "ids.number"), *cells], source, row_batches)
        return replace(numbered(part, total), sample_only=True)

    def _has_rowid(self, entry: CatalogEntry) -> bool:
        try:
            self._connection.execute(f"SELECT _rowid_ FROM {entry.sql} LIMIT 0")
        except sqlite3.OperationalError:
            return False
        return not entry.is_view and "_rowid_" not in map(str.lower, self._declared(entry))

    def _row_ids(self, entry: CatalogEntry, numbers: list[int], total: int) -> str:
        """A query for the `number` and the `id` of the rows that have these numbers."""
        first, last = (
            self._run(f"SELECT {end}(_rowid_) FROM {entry.sql}")[0][0] for end in ("min", "max")
        )
        if last - first + 1 == total:
            return f"SELECT value AS number, value - 1 + {first} AS id FROM json_each('{numbers}')"
        ids = f"SELECT row_number() OVER () AS number, _rowid_ AS id FROM {entry.sql} NOT INDEXED"
        return f"SELECT * FROM ({ids}) WHERE number IN (SELECT value FROM json_each('{numbers}'))"

    def _stage(
        self,
        entry: CatalogEntry,
        cells: list[tuple[str, str]],
        source: str,
        fetch: Callable[[sqlite3.Connection, list[LooseColumn], str], Iterator[Any]],
    ) -> Table:
        """Copy the `cells`, each a name and its SQL, of the rows of a `source`."""
        declared, name = self._declared(entry), self.name_of(entry)
        names = distinct_names([own for own, _ in cells], name)

        def copy() -> Table:
            columns = [
                LooseColumn.declared(distinct, sql, declared.get(own, ""))
                for distinct, (own, sql) in zip(names, cells, strict=True)
            ]
            runs = groupby(fetch(self._connection, columns, source), lambda batch: batch.schema)
            return union([read_batches(self.engine, *run, name) for run in runs], name, {})

        with self._translating():
            try:
                table = copy()
            except sqlite3.OperationalError as error:
                if not str(error).startswith("Could not decode"):
                    raise
                # This is slower, so it is used only once some text has turned out not to be UTF-8.
                self._connection.text_factory = escaped
                table = copy()
        if self._unlocked and self._path.stat().st_mtime_ns != self._modified:
            raise InputError(f"{self.name} changed while it was read")
        # SQLite stores dates as text.
        dates = {
            column.name: _TEMPORAL
            for column in table.columns
            if column.type == "VARCHAR"
            and declared.get(column.name, "").startswith(("DATE", "TIME"))
        }
        return retype(table, {}, dates)

    def _declared(self, entry: CatalogEntry) -> dict[str, str]:
        """Each column's declared type. The hidden columns of a virtual table are left out."""
        columns = "SELECT name, upper(type) FROM pragma_table_xinfo(?) WHERE hidden <> 1"
        return dict(self._run(columns, entry.path[-1]))

    def _run(self, query: str, *parameters: str) -> list[Any]:
        with self._translating():
            return self._connection.execute(query, parameters).fetchall()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise InputError(f"cannot read {self.name}: {error}") from error
