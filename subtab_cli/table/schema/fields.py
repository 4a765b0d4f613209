"""The fields of struct columns, at any depth, and the dotted names that they have as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import duckdb
from duckdb.sqltypes import DuckDBPyType

from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import identifier, literal, unique_names


@dataclass(frozen=True)
class Struct(Column):
    """A struct column with the `leaves` that options have typed, which may have a format."""

    leaves: tuple[Column, ...] = ()


@dataclass(frozen=True)
class StructField:
    """A struct column, or a field within one. `path` leads to it, from the column's name on."""

    column: Column
    path: tuple[str, ...]
    #: SQL for the field's cells, on the stored columns.
    sql: str
    children: tuple["StructField", ...] = ()

    @property
    def name(self) -> str:
        return self.column.name

    def walk(self) -> Iterator["StructField"]:
        """This field and all those within it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def leaves(self) -> list["StructField"]:
        return [each for each in self.walk() if not each.children]


def struct_fields(columns: Sequence[Column]) -> tuple[StructField, ...]:
    """The tree of each struct column. A field whose dotted name is taken gets a number.

    >>> (actor,) = struct_fields([Column("a", "STRUCT(b INT, c INT)"), Column("a.b", "DATE")])
    >>> [leaf.name for leaf in actor.leaves]
    ['a.b_2', 'a.c']
    """
    types = {c: duckdb.sqltype(c.type) for c in columns if _is_struct(c.type)}
    if not types:
        return ()
    dotted = [name for c, type_ in types.items() for name in _dotted_names(c.name, type_)]
    names = iter(unique_names([*(c.name for c in columns), *dotted])[len(columns) :])
    typed = {leaf.name: leaf for c in types if isinstance(c, Struct) for leaf in c.leaves}

    def tree(column: Column, path: tuple[str, ...], sql: str, type_: DuckDBPyType) -> StructField:
        children = []
        for key, inner in _children(type_):
            name, cell, stored = next(names), f"{sql}[{literal(key)}]", str(inner)
            if stored == "JSON":  # values of mixed types, among which a string needs no quotes
                cell, stored = f"({cell} ->> '$')", "VARCHAR"
            elif stored == '"NULL"':
                cell, stored = f"{cell}::VARCHAR", "VARCHAR"
            children.append(tree(typed.get(name, Column(name, stored)), (*path, key), cell, inner))
        return StructField(column, path, sql, tuple(children))

    return tuple(tree(c, (c.name,), identifier(c.name), type_) for c, type_ in types.items())


def under(parent: str, names: Iterable[str]) -> list[str]:
    """The dotted names that lie under a parent, which may be written with `.*` after it.

    >>> under("Actor", ["actor.id", "actors", "actor.org.id"])
    ['actor.id', 'actor.org.id']
    """
    prefix = parent.removesuffix(".*").lower() + "."
    return [name for name in names if name.lower().startswith(prefix)]


def _is_struct(type_: str) -> bool:
    return type_.startswith("STRUCT(") and type_.endswith(")")


def _children(type_: DuckDBPyType) -> list[tuple[str, DuckDBPyType]]:
    children = type_.children if type_.id == "struct" else ()
    return [(key, inner) for key, inner in children if isinstance(inner, DuckDBPyType)]


def _dotted_names(parent: str, type_: DuckDBPyType) -> Iterator[str]:
    for key, inner in _children(type_):
        yield f"{parent}.{key}"
        yield from _dotted_names(f"{parent}.{key}", inner)
