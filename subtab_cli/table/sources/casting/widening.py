"""Finding a common supertype for a column whose type differs between files."""

import re
from collections.abc import Iterable, Sequence

import duckdb
from duckdb.sqltypes import DuckDBPyType

from subtab_cli.table.sql import identifier

NULL = '"NULL"'

_BITS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64, "HUGEINT": 128}
#: The least and the greatest of the integers that a type holds, narrowest first.
_INTEGERS = {
    name: limits
    for signed, bits in _BITS.items()
    for name, limits in (
        (signed, (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)),
        (f"U{signed}", (0, 2**bits - 1)),
    )
}
#: The range in which each floating-point type holds every integer exactly.
FLOATS = {"FLOAT": (-(2**24), 2**24), "DOUBLE": (-(2**53), 2**53)}
#: The greatest precision of DuckDB's DECIMAL.
LONGEST_DECIMAL = 38


def widened(types: Iterable[str]) -> str | None:
    """The type that provably holds every value of these unchanged, if there is one.

    >>> widened(["INTEGER", "DOUBLE"]), widened(["DECIMAL(4,2)[]", "INTEGER[]"])
    ('DOUBLE', 'DECIMAL(12,2)[]')
    >>> widened(["BIGINT", "DOUBLE"]), widened(["BOOLEAN", "BIGINT"])
    (None, None)
    """
    return _common(list(types), None)


def widened_or_text(types: Iterable[str]) -> str:
    """As `widened`, with text in the place of each part that has no such type.

    >>> widened_or_text(["STRUCT(a BIGINT, b DATE)", "STRUCT(a DOUBLE)"])
    'STRUCT(a VARCHAR, b DATE)'
    """
    return _common(list(types), "VARCHAR") or "VARCHAR"


def _common(types: Sequence[str], otherwise: str | None) -> str | None:
    own = [type_ for type_ in dict.fromkeys(types) if type_ != NULL]
    if len(own) < 2:
        return own[0] if own else NULL
    return _number(own) or _nested(list(map(duckdb.sqltype, own)), otherwise) or otherwise


def _number(types: Sequence[str]) -> str | None:
    limits = [limit for type_ in types for limit in _INTEGERS.get(type_, ())]
    others = [type_ for type_ in types if type_ not in _INTEGERS]
    decimals = [re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", type_) for type_ in others]
    if others and all(decimals):
        sizes = [(int(found[1]) - int(found[2]), int(found[2])) for found in decimals if found]
        sizes += [(len(str(abs(limit))), 0) for limit in limits]
        whole, scale = map(max, zip(*sizes, strict=True))
        return f"DECIMAL({whole + scale},{scale})" if whole + scale <= LONGEST_DECIMAL else None
    # FLOAT is not widened to DOUBLE, which would show its 0.1 as 0.10000000149011612.
    holders = {t: FLOATS[t] for t in FLOATS if [t] == others} if others else _INTEGERS
    fitting = (t for t, (low, high) in holders.items() if low <= min(limits) <= max(limits) <= high)
    return next(fitting, None)


def _nested(types: Sequence[DuckDBPyType], otherwise: str | None) -> str | None:
    shapes = {"list" if type_.id == "array" else type_.id for type_ in types}
    if shapes not in ({"list"}, {"map"}, {"struct"}):
        return None
    (shape,) = shapes
    parts: dict[str, tuple[str, list[str]]] = {}
    for type_ in types:
        for name, inner in type_.children[: 1 if shape == "list" else None]:
            parts.setdefault(name.lower(), (name, []))[1].append(str(inner))
    common = {name: _common(own, otherwise) for name, own in parts.values()}
    if None in common.values():
        return None
    if shape == "struct":
        return f"STRUCT({', '.join(f'{identifier(name)} {own}' for name, own in common.items())})"
    return f"{common['child']}[]" if shape == "list" else f"MAP({common['key']}, {common['value']})"
