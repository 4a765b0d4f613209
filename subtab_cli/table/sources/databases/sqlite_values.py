"""The values of SQLite's columns as Arrow batches.

A column may hold values of any type in any row, so no type is assumed from its declaration or from
its first rows. A batch has the types of the one before it, unless its values need others.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow
from pyarrow import csv, json

#: Python's objects for this many cells still fit in the processor's cache.
_BATCH_CELLS = 40_000
#: Batches of about this size make the cost of each query and each parser negligible.
_PACKED_BYTES = 4 << 20
#: Longer texts take more time to escape and parse than to fetch one by one.
_LONG_BYTES = 64
#: A table's batches start small and grow by steps, since its first rows may be its shortest.
_FIRST_ROWS, _GROWTH = 200, 4
_DECLARED = {"INT": "int64", "CHAR": "string", "TEXT": "string", "REAL": "double", "BLOB": "binary"}
# JSON has no bytes, so a blob is written as a fraction, which no packed column accepts.
_PACKED = "json_group_array(CASE WHEN {0} COLLATE BINARY >= x'' THEN 0.5 ELSE {0} END)"
_FIRST_VALUE = re.compile(r"[^][nul,]")
_TEXTS = json.ParseOptions(
    explicit_schema=pyarrow.schema({"values": pyarrow.list_(pyarrow.string())})
)
_INTEGERS = (
    csv.ReadOptions(column_names=["values"], use_threads=False),
    csv.ParseOptions(quote_char=False),
    csv.ConvertOptions(column_types={"values": pyarrow.int64()}, null_values=["null"]),
)


@dataclass
class LooseColumn:
    """A column of SQLite, and what its batches so far have shown of it."""

    name: str
    sql: str
    type: Any
    has_values: bool = False
    #: Whether the last batch's values were over `_LONG_BYTES` on average.
    is_long: bool = False

    @property
    def is_packed(self) -> bool:
        """Whether it is worth asking for as JSON, which is exact only for integers and text."""
        return self.type in ("int64", "string") and not self.is_long

    @classmethod
    def declared(cls, name: str, sql: str, declaration: str) -> "LooseColumn":
        """A column that has its declared type for as long as it holds only NULL."""
        alias = next((type_ for word, type_ in _DECLARED.items() if word in declaration), "string")
        return cls(name, sql, pyarrow.type_for_alias(alias))


def row_batches(
    connection: sqlite3.Connection, columns: list[LooseColumn], source: str
) -> Iterator[Any]:
    """At least one batch, with the rows of any `source` that may follow FROM."""
    size = max(1, _BATCH_CELLS // len(columns))
    with closing(connection.execute(_select(columns, source))) as cursor:
        for rows in chain([cursor.fetchmany(size)], iter(lambda: cursor.fetchmany(size), [])):
            yield _batch(columns, _from_rows(rows, columns))


def table_batches(
    connection: sqlite3.Connection, columns: list[LooseColumn], table: str
) -> Iterator[Any]:
    """As `row_batches`, for a table that has row ids.

    SQLite packs each column of a batch into one JSON array, which Arrow parses. That is over twice
    as fast as making a Python object of each cell.
    """
    size, rest = _FIRST_ROWS, f"{table} WHERE _rowid_ >= {-(2**63)}"
    while end := connection.execute(f"SELECT _rowid_ FROM {rest} LIMIT {size}, 1").fetchone():
        yield (batch := _range(connection, columns, f"{rest} AND _rowid_ < {end[0]}"))
        rest = f"{table} WHERE _rowid_ >= {end[0]}"
        # Arrow parses no JSON of over a megabyte, so no column gets over a tenth of a batch.
        taken = max(batch.nbytes, *(10 * array.nbytes for array in batch.columns))
        size = max(1, min(_GROWTH * size, size * _PACKED_BYTES // taken))
    yield _range(connection, columns, rest)


def _range(connection: sqlite3.Connection, columns: list[LooseColumn], rows: str) -> Any:
    arrays = {}
    # SQLite refuses to make a text of over a gigabyte.
    with suppress(sqlite3.DataError):
        if packed := [column for column in columns if column.is_packed]:
            cells = ", ".join(_PACKED.format(column.sql) for column in packed)
            texts = connection.execute(f"SELECT {cells} FROM {rows}").fetchone()
            arrays = {c.name: _unpacked(text, c) for c, text in zip(packed, texts, strict=True)}
    if others := [column for column in columns if arrays.get(column.name) is None]:
        arrays |= _from_rows(connection.execute(_select(others, rows)).fetchall(), others)
    return _batch(columns, arrays)


def _select(columns: list[LooseColumn], source: str) -> str:
    return f"SELECT {', '.join(column.sql for column in columns)} FROM {source}"


def _batch(columns: list[LooseColumn], arrays: dict[str, Any]) -> Any:
    for column in columns:
        array = arrays[column.name]
        column.type = array.type
        column.is_long = array.nbytes > _LONG_BYTES * len(array)
        column.has_values |= array.null_count < len(array)
    return pyarrow.record_batch([arrays[c.name] for c in columns], names=[c.name for c in columns])


def _unpacked(text: str, column: LooseColumn) -> Any:
    """A JSON array's values, or None unless the column has held only integers or only text."""
    if not (first := _FIRST_VALUE.search(text)):
        return pyarrow.nulls(text.count("null"), column.type)
    try:
        array = _texts(text) if first[0] == '"' else _integers(text)
    except pyarrow.ArrowInvalid:
        return None
    return None if column.has_values and array.type != column.type else array


def _texts(array: str) -> Any:
    line = f'{{"values": {array}}}'.encode()
    whole = json.ReadOptions(use_threads=False, block_size=len(line) + 1)
    return json.read_json(pyarrow.BufferReader(line), whole, _TEXTS)[0].chunk(0).values


def _integers(array: str) -> Any:
    """Arrow's reader of CSV takes under half the time of its reader of JSON."""
    lines = pyarrow.BufferReader(array[1:-1].replace(",", "\n").encode())
    return csv.read_csv(lines, *_INTEGERS)[0].combine_chunks()


def _from_rows(rows: list[Any], columns: list[LooseColumn]) -> dict[str, Any]:
    types = [column.type for column in columns]
    arrays = _arrays_like(rows, types)
    # A column's first values decide its type.
    if arrays is None or any(
        not column.has_values and array.null_count < len(array)
        for column, array in zip(columns, arrays, strict=True)
    ):
        values = zip(*rows, strict=True) if rows else [()] * len(columns)
        has_text = [column.has_values and column.type == "string" for column in columns]
        arrays = list(map(_array, values, types, has_text))
    return {column.name: array for column, array in zip(columns, arrays, strict=True)}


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
    texts = (escaped(v) if isinstance(v, bytes) else v if v is None else str(v) for v in values)
    return pyarrow.array(texts, pyarrow.string())


def escaped(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
