"""The schema of JSON records, and the DuckDB list and struct types for their nested values."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from subtab_cli.notes import note
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import exact_double
from subtab_cli.table.sql import identifier, literal, unique_names
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A type's name, or a list of one structure, or an object of structures.
Structure = Any

NUMERIC = frozenset({"UBIGINT", "BIGINT", "HUGEINT", "DOUBLE"})
_BATCH = 4096
#: Wider or deeper values stay JSON text, since queries on such types are slow. Both limits were
#: chosen by experiment.
_MAX_FIELDS, _MAX_DEPTH = 200, 20


def joint_structure(engine: Engine, records: str) -> tuple[int, Structure]:
    """The number of a query's rows, and the merged structure of their column `json`.

    Keys are in order of first appearance. DuckDB's `json_group_structure` gives the same, but first
    gathers all the records in memory.
    """
    total, joint = 0, "NULL"
    with engine.single_thread():  # so that `row_number` follows the order of the records
        kept = engine.keep(
            "SELECT json_structure(json) AS text, count(*) AS n, min(place) AS place FROM "
            f"(SELECT json, row_number() OVER () AS place FROM ({records})) GROUP BY 1"
        )
    result = engine.connection.execute(f"SELECT text, n FROM {kept} ORDER BY place")
    while batch := result.fetchmany(_BATCH):
        for text, count in batch:
            total, joint = total + count, _merged(joint, _normalised(json.loads(text or '"NULL"')))
    engine.run(f"DROP TABLE {kept}")
    return total, joint


def _normalised(own: Structure) -> Structure:
    """Normalise one record's structure. DuckDB gives "JSON" for an empty object, so restore {}."""
    if isinstance(own, dict):
        return {key: _normalised(inner) for key, inner in own.items()}
    return {} if own == "JSON" else own


def _merged(a: Structure, b: Structure) -> Structure:
    """Merge two structures. `a` is changed in place, since copying a large one would be slow."""
    if a == b or "NULL" in (a, b):
        return b if a == "NULL" else a
    if isinstance(a, dict) and isinstance(b, dict):
        a.update({key: _merged(a.get(key, "NULL"), inner) for key, inner in b.items()})
        return a
    if isinstance(a, list) and isinstance(b, list):
        return [_merged(a[0], b[0])]
    if isinstance(a, str) and isinstance(b, str) and {a, b} <= NUMERIC:
        return "DOUBLE" if "DOUBLE" in (a, b) else "HUGEINT"
    return "JSON"


def has_type(structure: Structure, depth: int = 0) -> bool:
    """Whether DuckDB has a type for values of this structure."""
    if isinstance(structure, str):
        return True
    inner = list(structure.values()) if isinstance(structure, dict) else structure
    named = isinstance(structure, list) or unique_names(structure) == list(structure)
    small = 0 < len(inner) <= _MAX_FIELDS and depth < _MAX_DEPTH
    return named and small and all(has_type(each, depth + 1) for each in inner)


def typed_parts(structure: Structure, depth: int = 0) -> Structure:
    """The structure with JSON for each field that has no type, so that the others keep theirs.

    >>> typed_parts({"id": "BIGINT", "options": {}, "tags": [{}]})
    {'id': 'BIGINT', 'options': 'JSON', 'tags': 'JSON'}
    """
    if isinstance(structure, list):
        return [typed_parts(structure[0], depth + 1)]
    if isinstance(structure, str) or len(structure) > _MAX_FIELDS or depth >= _MAX_DEPTH:
        return structure
    inner = {key: typed_parts(each, depth + 1) for key, each in structure.items()}
    return {key: each if has_type(each, depth + 1) else "JSON" for key, each in inner.items()}


def nested_cell(text: str, structure: Structure) -> str:
    """SQL that parses JSON text as a list or struct. Doubles stay text until `with_doubles`."""

    def layout(own: Structure) -> Structure:
        if isinstance(own, dict):
            return {key: layout(inner) for key, inner in own.items()}
        if isinstance(own, list):
            return [layout(own[0])]
        return "VARCHAR" if own in ("NULL", "DOUBLE") else own

    return f"json_transform({text}, {literal(json.dumps(layout(structure)))})"


def with_doubles(table: Table, structures: Mapping[str, Structure]) -> Table:
    """Convert numeric fields of `nested_cell` columns to doubles, unless digits would be lost."""
    fields = {
        name: list(_doubles(own, f"[{identifier(name)}]")) for name, own in structures.items()
    }
    lossy = f"lambda v: v IS NOT NULL AND {exact_double('v')} IS NULL"
    tests = [f"len(list_filter({each}, {lossy})) > 0" for own in fields.values() for each in own]
    if not tests:
        return table
    counts, types, kept = iter(count_where(table, tests)), {}, []
    for name, own in fields.items():
        losses = [next(counts) for _ in own]
        types[name] = _type(structures[name], iter(losses))
        kept += [f'"{name}"'] * any(losses)
    if kept:
        note(f"kept numbers in {listing(kept, most=3)} as text, since a double would lose digits")
    columns = tuple(Column(c.name, types.get(c.name, c.type)) for c in table.columns)
    cells = ", ".join(f"{c.sql}::{c.type} AS {c.sql}" for c in columns)
    return table.project(cells).with_columns(columns)


def _doubles(structure: Structure, values: str) -> Iterator[str]:
    """For each field of doubles within `values`, which is SQL for a list, SQL for its texts."""
    if isinstance(structure, dict):
        for key, inner in structure.items():
            yield from _doubles(inner, f"list_transform({values}, lambda s: s[{literal(key)}])")
    elif isinstance(structure, list):
        yield from _doubles(structure[0], f"flatten({values})")
    elif structure == "DOUBLE":
        yield values


def _type(structure: Structure, losses: Iterator[int]) -> str:
    if isinstance(structure, dict):
        fields = (f"{identifier(key)} {_type(inner, losses)}" for key, inner in structure.items())
        return f"STRUCT({', '.join(fields)})"
    if isinstance(structure, list):
        return f"{_type(structure[0], losses)}[]"
    return (
        "VARCHAR" if structure == "NULL" or (structure == "DOUBLE" and next(losses)) else structure
    )
