"""Showing the leaves of structs as columns, and the structs themselves where they are wanted.

The source of a flattened table keeps the stored structs beside their leaves. DuckDB reads only the
fields that a scan uses, so this costs nothing, and a struct can be had again exactly as stored.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from subtab_cli.notes import note
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.fields import Struct, StructField, struct_fields, under
from subtab_cli.table.sql import ROW, identifier
from subtab_cli.table.storage.limits import MOST_COLUMNS
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A struct with more fields stays one column, since its leaves would bury the other columns.
_MOST_FIELDS = 500
#: A struct is taken for a map if it has at least this many fields, all of one type, and its rows
#: fill at most this share of them. Records with optional fields are smaller, mixed or fuller.
_FEWEST_KEYS, _MAP_FILL = 20, 0.2
#: The first rows, which show how full a struct is without a scan of the whole table.
_PROBED_ROWS = 10_000


def flattened(table: Table) -> Table:
    """The table with the leaves of its structs in their place. Maps and huge structs stay whole."""
    if not (structs := struct_fields(table.columns)):
        return table
    table = replace(table, structs=structs)
    whole = _maps(table) | {f.name for f in table.fields.values() if f.children[_MOST_FIELDS:]}

    def parts(field: StructField) -> Iterator[StructField]:
        if field.name in whole or not field.children:
            yield field
        else:
            for child in field.children:
                yield from parts(child)

    shown = {struct.name: list(parts(struct)) for struct in structs}
    if table.width + sum(len(own) - 1 for own in shown.values()) > MOST_COLUMNS:
        shown = {struct.name: [struct] for struct in structs}
    fields = [field for own in shown.values() for field in own]
    if kept := [f'"{field.name}"' for field in fields if field.children]:
        note(f"kept {listing(kept, most=3)} whole, with too many keys for a column each")
    if renamed := [f'"{f.name}"' for f in fields if f.name != ".".join(f.path)]:
        note(f"named fields {listing(renamed, most=3)}, since their dotted names were taken")
    return _replacing(table, shown)


def unflattened(table: Table) -> Table:
    """A flattened table with each struct as it is stored, unless some of its leaves are gone."""
    return with_structs(table, table.fields, only=True)


def with_structs(table: Table, names: Iterable[str], *, only: bool = False) -> Table:
    """A flattened table with each named struct as one column, in the place of its leaves.

    Fields within it that are named too stay beside it, unless `only` the outermost are wanted. A
    struct that has lost some of its leaves is left as it is.
    """
    wanted = {name.lower() for name in names}
    shown: dict[str, list[StructField]] = {}
    present = set(table.names)

    def complete(field: StructField) -> bool:
        return field.name in present or (
            bool(field.children) and all(map(complete, field.children))
        )

    for key, field in table.fields.items():
        if key not in wanted or not complete(field):
            continue
        inner = [each for each in field.walk() if each.name in present]
        if inner[0].name not in shown:
            kept = [each for each in field.walk() if each.name.lower() in wanted]
            shown |= {each.name: [] for each in inner}
            shown[inner[0].name] = [field] if only else kept
    return _replacing(table, shown)


def with_fields(table: Table, names: Iterable[str]) -> Table:
    """A flattened table with a column for each named field of the structs that were kept whole."""
    wanted, shown = {name.lower() for name in names}, {}
    for name in table.names:
        if (whole := table.fields.get(name.lower())) and whole.children:
            every = f"{name.lower()}.*" in wanted
            named = [f for f in whole.walk() if f is whole or f.name.lower() in wanted]
            shown[name] = whole.leaves if every else named
    return _replacing(table, shown)


def with_absent(table: Table, names: Iterable[str]) -> Table:
    """The table with an empty column for each name that it lacks, as JSON lacks unused keys."""
    present = set(map(str.lower, table.names))
    empty = (Column(name, "VARCHAR") for name in names if name.lower() not in present)
    fields = [StructField(column, (column.name,), "NULL::VARCHAR") for column in empty]
    return with_leaves(table, fields) if fields else table


def with_leaves(table: Table, leaves: Sequence[StructField]) -> Table:
    """The table with these fields as columns too, after its own."""
    added = [leaf.column for leaf in leaves]
    wider = replace(_selecting(table, leaves), width=table.width + len(added))
    return wider.with_columns([*table.columns, *added])


def with_leaves_stored(table: Table, structs: Sequence[StructField]) -> Table:
    """Undo `with_leaves`, and put what those columns hold by now into the `structs`."""
    present = {column.name: column for column in table.columns}
    moved = {f.name for struct in structs for f in struct.leaves if f.name in present}
    trees = {struct.name: struct for struct in structs}

    def rebuilt(field: StructField, stored: str) -> str:
        if field.name in moved:
            return field.column.sql
        if moved.isdisjoint(leaf.name for leaf in field.leaves):
            return stored
        keys = [identifier(child.path[-1]) for child in field.children]
        cells = (
            f"{key} := {rebuilt(child, f'({stored}).{key}')}"
            for key, child in zip(keys, field.children, strict=True)
        )
        return f"CASE WHEN {stored} IS NOT NULL THEN struct_pack({', '.join(cells)}) END"

    kept = [column for column in table.columns if column.name not in moved]
    cells = (
        f"{rebuilt(trees[c.name], c.sql) if c.name in trees else c.sql} AS {c.sql}" for c in kept
    )
    table = replace(table.project(", ".join(cells)), width=len(kept))
    types = dict(table.engine.describe(table.source))
    return table.with_columns(
        [
            Struct(c.name, types[c.name], leaves=tuple(present[n] for n in under(c.name, moved)))
            if c.name in trees
            else c
            for c in kept
        ]
    )


def _replacing(table: Table, shown: Mapping[str, Sequence[StructField]]) -> Table:
    """The table with the given fields in the place of each named column."""
    if all([field.name for field in own] == [name] for name, own in shown.items()):
        return table
    columns: list[Column] = []
    for column in table.columns:
        own = shown.get(column.name)
        columns += [column] if own is None else [field.column for field in own]
    table = _selecting(table, [field for own in shown.values() for field in own])
    width = table.width + len(columns) - len(table.columns)
    return replace(table, width=width).with_columns(columns)


def _selecting(table: Table, fields: Collection[StructField]) -> Table:
    """The table with a source that has these fields under their names."""
    known = dict(table.engine.describe(table.source))
    cells = [f"{f.sql} AS {f.column.sql}" for f in fields if f.name not in known]
    return table.project(", ".join([f"* EXCLUDE ({ROW})", *cells])) if cells else table


def _maps(table: Table) -> set[str]:
    """The structs whose keys are data, such as the names of packages or the IDs of users."""
    alike = [
        field
        for field in table.fields.values()
        if _FEWEST_KEYS <= len(field.children) <= _MOST_FIELDS
        and len({child.column.type for child in field.children}) == 1
    ]
    if not alike:
        return set()
    tests = [f"{each.sql} IS NOT NULL" for field in alike for each in (field, *field.children)]
    counts, maps = iter(count_where(table.filter(f"{ROW} <= {_PROBED_ROWS}"), tests)), set()
    for field in alike:
        rows, *filled = (next(counts) for _ in (field, *field.children))
        if rows and sum(filled) <= _MAP_FILL * rows * len(filled):
            maps.add(field.name)
    return maps
