"""The schema and pandas metadata of Parquet files, read without importing pyarrow, for speed."""

import base64
import json
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import starmap

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.casting.widening import LONGEST_DECIMAL
from subtab_cli.table.sources.columnar.pandas_index import Index, saved_index
from subtab_cli.table.storage.file import File, file_list

# From Arrow's Message.fbs and Schema.fbs: the indexes of some fields, and the code of a type.
_HEADER, _FIELDS, _TYPE, _CHILDREN = 2, 1, 2, 5
_DURATION = 18


@dataclass(frozen=True)
class ParquetMetadata:
    """`fields` are the names and DuckDB types. `needs_arrow` is set if DuckDB would misread one."""

    fields: tuple[tuple[str, str], ...]
    index: Index
    needs_arrow: bool


def read_metadata(engine: Engine, files: Sequence[File]) -> list[ParquetMetadata]:
    listed = file_list(file.location for file in files)
    pandas, arrow = (
        f"any_value(try(decode(value))) FILTER (key = '{key}'::BLOB)"
        for key in ("pandas", "ARROW:schema")
    )
    found = engine.run(
        f"""
        SELECT nodes, digits, pandas, arrow FROM (
            SELECT file_name, start, max(precision) AS digits, to_json(list(
                [name, duckdb_type, coalesce(num_children, 0)::VARCHAR] ORDER BY column_id
            )) AS nodes
            FROM (SELECT *, row_number() OVER () - column_id AS start FROM parquet_schema({listed}))
            GROUP BY 1, 2
        ) LEFT JOIN (
            SELECT file_name, {pandas} AS pandas, {arrow} AS arrow
            FROM parquet_kv_metadata({listed}) GROUP BY 1
        ) USING (file_name) ORDER BY start
        """
    )
    return list(starmap(cache(_parsed), found))


def _parsed(
    nodes: str, digits: int | None, pandas: str | None, arrow: str | None
) -> ParquetMetadata:
    fields, below = [], 0
    for name, type_, children in json.loads(nodes)[1:]:
        if not below:
            fields.append((name, type_))
        below = max(below - 1, 0) + int(children)
    # DuckDB rounds longer decimals to doubles.
    needs_arrow = (digits or 0) > LONGEST_DECIMAL or _has_arrow_types(arrow or "")
    return ParquetMetadata(tuple(fields), saved_index(pandas, dict(fields)), needs_arrow)


def _has_arrow_types(encoded: str) -> bool:
    """Whether a base64 Arrow schema has durations, periods or intervals.

    Parquet stores those as plain numbers, so only pyarrow reads them correctly.
    """
    try:
        message = base64.b64decode(encoded).removeprefix(b"\xff" * 4)[4:]
        if b"pandas.period" in message or b"pandas.interval" in message:
            return True
        schema = _follow(message, _slot(message, _follow(message, 0), _HEADER))
        return _DURATION in _type_codes(message, _slot(message, schema, _FIELDS))
    except (ValueError, IndexError, struct.error, RecursionError):  # no schema, or a damaged one
        return False


def _type_codes(message: bytes, slot: int) -> Iterator[int]:
    """The type of each field in a FlatBuffers vector, and of the fields within them."""
    if not slot:
        return
    vector = _follow(message, slot)
    for at in range(struct.unpack_from("<I", message, vector)[0]):
        field = _follow(message, vector + 4 + 4 * at)
        if code := _slot(message, field, _TYPE):
            yield message[code]
        yield from _type_codes(message, _slot(message, field, _CHILDREN))


def _follow(message: bytes, at: int) -> int:
    """The position that the FlatBuffers offset at `at` points to."""
    return at + struct.unpack_from("<I", message, at)[0]


def _slot(message: bytes, table: int, place: int) -> int:
    """The offset of a field of a FlatBuffers table, from its vtable, or 0 if it is absent."""
    vtable = table - struct.unpack_from("<i", message, table)[0]
    if 4 + 2 * place >= struct.unpack_from("<H", message, vtable)[0]:
        return 0
    offset = struct.unpack_from("<H", message, vtable + 4 + 2 * place)[0]
    return offset and table + offset
