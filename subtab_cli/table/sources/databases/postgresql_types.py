"""Getting each of PostgreSQL's types through the ADBC driver with its value unchanged.

By itself, the driver flattens arrays of several dimensions, turns infinite dates into finite ones,
gives money in cents, garbles a composite value that is NULL, and passes on the server's internal
bytes for types that it does not know. So the server is asked for a form that arrives whole, and the
column's type is restored afterwards.
"""

from collections.abc import Sequence
from typing import Any

from pyarrow import types

from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.casting.widening import LONGEST_DECIMAL
from subtab_cli.table.sources.databases.database import Operand, quoted
from subtab_cli.table.table import Table

#: The types that arrive as they are, and what DuckDB calls them.
_PLAIN = {
    "bool": "BOOLEAN",
    "int2": "SMALLINT",
    "int4": "INTEGER",
    "int8": "BIGINT",
    "float4": "FLOAT",
    "float8": "DOUBLE",
    "text": "VARCHAR",
    "varchar": "VARCHAR",
    "uuid": "UUID",
}
_TEMPORAL = {"date": "DATE", "timestamp": "TIMESTAMP", "timestamptz": "TIMESTAMP WITH TIME ZONE"}
#: The server's SQL for the types that are not simply sent as text.
_SENT = dict.fromkeys([*_PLAIN, *_TEMPORAL, "numeric", "bytea"], "{}") | {
    "money": "{}::numeric",
    "oid": "{}::bigint",
    "inet": "abbrev({})",
    "interval": "replace({}::text, '+', '')",
}
#: PostgreSQL counts time from the year 2000. The driver adds these to count it from 1970.
_EPOCH_DAYS = 10_957
_EPOCH_MICROSECONDS = _EPOCH_DAYS * 86_400 * 10**6
#: Any integer of this many digits fits in BIGINT.
_INTEGER_DIGITS = 18
#: Any decimal of this many digits comes back from a DOUBLE as it was written.
_DOUBLE_DIGITS = 15


def sent(field: Any, cell: str) -> str:
    """The server's SQL for a column's cells."""
    if types.is_list(field.type):
        flat = f"to_json({cell}::text[])::text"
        return f"CASE WHEN array_ndims({cell}) > 1 THEN {cell}::text ELSE {flat} END"
    if _struct_type(field.type):
        return f"to_json({cell})::text"
    return _SENT.get(_type_name(field), "{}::text").format(cell)


def restored(table: Table, fields: Sequence[Any]) -> Table:
    """The table of the cells that were `sent`, with the types that they had on the server."""
    pairs = list(zip(table.columns, fields, strict=True))
    numerics = _numeric_types(table, [pair for pair in pairs if _is_numeric(pair[1])])
    arrays = [column for column, field in pairs if types.is_list(field.type)]
    deep = count_where(table, [f"{c.sql} NOT SIMILAR TO '(?s)\\[(\"|n|\\]).*'" for c in arrays])
    flat = {column for column, count in zip(arrays, deep, strict=True) if not count}
    cells = {}
    for column, field in pairs:
        name, sql, type_ = _type_name(field), column.sql, column.type
        if column in numerics:
            sql, type_ = f"nullif({sql}, 'nan')", numerics[column]
        elif column in flat:
            sql = f"{sql}::JSON::VARCHAR[]"
            type_ = f"{_PLAIN.get(name.removeprefix('_'), 'VARCHAR')}[]"
        elif struct := _struct_type(field.type):
            sql, type_ = f"{sql}::JSON", table.engine.describe(f"SELECT NULL::{struct}")[0][1]
        elif name in _TEMPORAL:
            sql = _with_infinities(column)
        elif name in ("time", "interval") and _all_cast(table, column, name):
            type_ = name.upper()
        cells[Column(column.name, type_)] = f"({sql})::{type_} AS {column.sql}"
    return table.project(", ".join(cells.values())).with_columns(list(cells))


def operand(field: Any, *, collate: bool) -> Operand | None:
    """A column as a condition on the server may use it. As in `where`, NaN is missing.

    With `collate`, text is compared byte by byte, whatever the column's own collation.
    """
    name, cell = _type_name(field), quoted(field.name)
    if name in ("numeric", "float8"):
        return Operand(f"nullif({cell}, 'NaN')", "DOUBLE")
    if name in ("json", "jsonb", "float4"):
        return None
    if types.is_string(field.type):
        return Operand(f"{cell}::text" + ' COLLATE "C"' * collate, "VARCHAR")
    type_ = (_PLAIN | _TEMPORAL).get(name)
    return Operand(cell, type_) if type_ else None


def _type_name(field: Any) -> str:
    """For a domain, this is the name of its base type."""
    return (field.metadata or {}).get(b"POSTGRESQL:type", b"").decode()


def _struct_type(type_: Any) -> str | None:
    """DuckDB's type for a composite type, if it can tell the fields apart and all are plain."""
    members = list(type_) if types.is_struct(type_) else []
    plain = {member.name.lower() for member in members if _type_name(member) in _PLAIN}
    if not members or len(plain) < len(members):
        return None
    return f"STRUCT({', '.join(f'{quoted(m.name)} {_PLAIN[_type_name(m)]}' for m in members)})"


def _all_cast(table: Table, column: Column, type_: str) -> bool:
    lost = f"{column.sql} IS NOT NULL AND try_cast({column.sql} AS {type_}) IS NULL"
    return not count_where(table, [lost])[0]


def _is_numeric(field: Any) -> bool:
    return _type_name(field) in ("numeric", "money")


def _numeric_types(table: Table, pairs: Sequence[tuple[Column, Any]]) -> dict[Column, str]:
    """For each column of numerics, a type that holds all its digits. That may be text."""
    declared = {column: _declared_decimal(field) for column, field in pairs}
    found = {column: type_ for column, type_ in declared.items() if type_}
    for column in declared.keys() - found.keys():
        text = f"ltrim(nullif({column.sql}, 'nan'), '-')"
        whole, scale = (f"max(strlen(split_part({text}, '.', {part})))" for part in (1, 2))
        query = f"SELECT {whole}, {scale}, bool_or({text} = 'inf') FROM ({table.source})"
        ((whole_digits, fraction_digits, is_infinite),) = table.engine.run(query)
        digits = (whole_digits or 1) + (fraction_digits or 0)
        if is_infinite or digits > LONGEST_DECIMAL:
            found[column] = "DOUBLE" if digits <= _DOUBLE_DIGITS else "VARCHAR"
        elif not fraction_digits and digits <= _INTEGER_DIGITS:
            found[column] = "BIGINT"
        else:
            found[column] = f"DECIMAL({digits},{fraction_digits})"
    return found


def _declared_decimal(field: Any) -> str | None:
    """The type of numeric(p, s), if DuckDB has it. The server packs both into a type modifier."""
    modifier = int(field.metadata.get(b"POSTGRESQL:typmod", b"-1")) - 4
    precision, scale = divmod(modifier, 1 << 16)
    return f"DECIMAL({precision},{scale})" if 0 <= scale <= precision <= LONGEST_DECIMAL else None


def _with_infinities(column: Column) -> str:
    """The server's infinities are its extreme integers, and the driver's addition wraps around.

    Both then lie long before 4713 BC, where the server's own dates begin.
    """
    sql = column.sql
    if column.type == "DATE":
        is_least = f"{sql} - DATE '1970-01-01' = {-(2**31) + _EPOCH_DAYS}"
    else:
        is_least = f"epoch_us({sql}) = {-(2**63) + _EPOCH_MICROSECONDS}"
    return (
        f"CASE WHEN {sql} >= '5000-01-01 (BC)' OR {sql} IS NULL THEN {sql} "
        f"WHEN {is_least} THEN '-infinity' ELSE 'infinity' END"
    )
