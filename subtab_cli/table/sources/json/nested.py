"""JSON lists and objects as lists and structs, in which no number loses digits."""

import json
from collections.abc import Iterator, Mapping

from subtab_cli.notes import note
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import exact_double
from subtab_cli.table.sources.json.schema import Structure
from subtab_cli.table.sql import identifier, literal, unique_names
from subtab_cli.table.table import Table
from subtab_cli.words import listing

_MOST_FIELDS = 200
_DEEPEST = 20


def has_type(structure: Structure, depth: int = 0) -> bool:
    """Whether DuckDB has a type for values of this structure."""
    if isinstance(structure, str):
        return True
    inner = list(structure.values()) if isinstance(structure, dict) else structure
    named = isinstance(structure, list) or unique_names(structure) == list(structure)
    small = 0 < len(inner) <= _MOST_FIELDS and depth < _DEEPEST
    return named and small and all(has_type(each, depth + 1) for each in inner)


def nested_cell(text: str, structure: Structure) -> str:
    """SQL for the list or struct that JSON text holds. Its doubles are still text."""

    def layout(own: Structure) -> Structure:
        if isinstance(own, dict):
            return {key: layout(inner) for key, inner in own.items()}
        if isinstance(own, list):
            return [layout(own[0])]
        return "VARCHAR" if own in ("NULL", "DOUBLE") else own

    return f"json_transform({text}, {literal(json.dumps(layout(structure)))})"


def with_doubles(table: Table, structures: Mapping[str, Structure]) -> Table:
    """Make doubles of the numbers in `nested_cell` columns, field by field, where none changes."""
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
    """SQL for the list of the texts in each field of doubles, given that of a list of `values`."""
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
