"""A SQLite file, through Python's own module.

A column of SQLite may hold values of any type in any row, so no type is assumed from its
declaration or from its first rows.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import pyarrow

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
from subtab_cli.table.sources.files.joining import distinct_names
from subtab_cli.table.storage.file import File
from subtab_cli.table.table import Table

#: Python's objects for this many cells still fit in the processor's cache.
_BATCH_CELLS = 40_000
#: The byte of the header that is 2 if the database has a write-ahead log.
_JOURNAL_MODE = 18
#: A full-text or R*Tree table keeps its data in tables that add one of these to its name.
_SHADOWS = "config content data docsize idx node parent rowid segdir segments stat".split()  # noqa: SIM905
_TEMPORAL = [each for each in FORMATS if each.usual and kind_of(each.type).temporal]
_DECLARED = {"INT": "int64", "CHAR": "string", "TEXT": "string", "REAL": "double", "BLOB": "binary"}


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
        declared = self._declared(entry)
        cells = ", ".join(f"source.{quoted(name)}" for name in pushdown.columns or declared)
        numbers = None
        if pushdown.need >= Need.SAMPLE and self._has_rowid(entry):
            total = self.count(entry)
            numbers = sampled_numbers(self.engine, total, len(declared), pushdown.seed)
        if numbers is None:
            # An index that holds all the columns would give the rows in another order.
            query = f"SELECT {cells} FROM {entry.sql} AS source NOT INDEXED"
            return self._stage(query, declared, self.name_of(entry))
        query = (
            f"SELECT ids.number AS {NUMBER}, {cells} FROM ({self._row_ids(entry, numbers, total)}) "
            f"AS ids CROSS JOIN {entry.sql} AS source ON source._rowid_ = ids.id ORDER BY 1"
        )
        part = self._stage(query, declared, self.name_of(entry))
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

    def _stage(self, query: str, declared: dict[str, str], name: str) -> Table:
        with self._translating():
            try:
                table = self._copy(query, declared, name)
            except sqlite3.OperationalError as error:
                if not str(error).startswith("Could not decode"):
                    raise
                # This is slower, so it is used only once some text has turned out not to be UTF-8.
                self._connection.text_factory = _escaped
                table = self._copy(query, declared, name)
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

    def _copy(self, query: str, declared: dict[str, str], name: str) -> Table:
        """Stage each run of batches that have the same types, and then join the runs."""
        with closing(self._connection.execute(query)) as cursor:
            given = [column[0] for column in cursor.description]
            names = distinct_names(given, name)
            types = [_first_guess(declared.get(own, "")) for own in given]
            batches = _batches(cursor, names, types)
            runs = [
                read_batches(self.engine, schema, run, name)
                for schema, run in groupby(batches, lambda batch: batch.schema)
            ]
        return union(runs, name, {})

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


def _first_guess(declared: str) -> Any:
    """The type of a column for as long as it holds only NULL."""
    return next((type_ for word, type_ in _DECLARED.items() if word in declared), "string")


def _batches(cursor: sqlite3.Cursor, names: list[str], types: list[Any]) -> Iterator[Any]:
    """The rows as at least one batch. A type changes only if the values of a batch need that."""
    size = max(1, _BATCH_CELLS // len(names))
    later = iter(lambda: cursor.fetchmany(size), [])
    has_text = [False] * len(names)
    for at, rows in enumerate(chain([cursor.fetchmany(size)], later)):
        arrays = _arrays_like(rows, types) if at else None
        if arrays is None:
            columns = zip(*rows, strict=True) if rows else [()] * len(names)
            arrays = list(map(_array, columns, types, has_text))
        types = [array.type for array in arrays]
        has_text = [
            had or (array.type == "string" and array.null_count < len(array))
            for had, array in zip(has_text, arrays, strict=True)
        ]
        yield pyarrow.record_batch(arrays, names=names)


def _arrays_like(rows: list[Any], types: list[Any]) -> list[Any] | None:
    """The rows' columns in the given types, or None if those may not hold them.

    This takes half the time of inferring the types. Integers pass through doubles, since Arrow
    refuses any loss on that way, while it would cut 2.5 to 2 on the direct one.
    """
    if pyarrow.binary() in types:  # it would take text too
        return None
    wide = [("", pyarrow.float64() if type_ == pyarrow.int64() else type_) for type_ in types]
    try:
        columns = pyarrow.array(rows, pyarrow.struct(wide)).flatten()
        return [column.cast(type_) for column, type_ in zip(columns, types, strict=True)]
    except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError):
        return None


def _array(values: Sequence[Any], before: Any, has_text: bool = False) -> Any:
    """The values in the type that the column had `before`, if that holds them, or in their own.

    A column that `has_text` stays text, since each change of type costs a scratch file.

    >>> _array([1, 2.5], "int64").to_pylist(), _array([1, "a", b"\\xff"], "int64").to_pylist()
    ([1.0, 2.5], ['1', 'a', '\\\\xff'])
    """
    try:
        # Arrow must infer the type: told that it is an integer, it would cut 2.5 to 2.
        array = pyarrow.array(values, from_pandas=False)
        takes_integers = has_text or before == pyarrow.float64()
        if array.type == "null" or (array.type == "int64" and takes_integers):
            array = array.cast(before)
        hides_text = array.type == "binary" and str in map(type, values)
        if array.type == "string" or not (has_text or hides_text):
            return array
    except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError):
        pass
    texts = (_escaped(v) if isinstance(v, bytes) else v if v is None else str(v) for v in values)
    return pyarrow.array(texts, pyarrow.string())


def _escaped(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
