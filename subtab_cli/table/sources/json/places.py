"""The lists and objects within JSON documents, and the queries that take them out."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from subtab_cli.table.sources.json.schema import Structure
from subtab_cli.table.sql import literal


@dataclass(frozen=True)
class JsonPath:
    """The value that some `keys` lead to, in each document or in each item of the list `within`."""

    keys: tuple[str, ...]
    structure: Structure = field(compare=False)
    within: "JsonPath | None" = None

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.within.path, *self.keys) if self.within else self.keys

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def item(self) -> Structure:
        """The structure of a list's items. None if this is no list."""
        return self.structure[0] if isinstance(self.structure, list) else None

    @property
    def holds_rows(self) -> bool:
        return isinstance(self.item, dict | list)

    @property
    def sql(self) -> str:
        """SQL for the value, in a row of `holders`."""
        return f"json_extract(json, {literal(pointer(*self.keys))})" if self.keys else "json"

    def holders(self, documents: str) -> str:
        """A query like `documents`, of `json` and `file`, for the objects where `keys` start."""
        return self.within.items(documents) if self.within else documents

    def values(self, documents: str) -> str:
        return f"SELECT {self.sql} AS json, file FROM ({self.holders(documents)})"

    def items(self, documents: str) -> str:
        return f"SELECT unnest({self.sql}::JSON[]) AS json, file FROM ({self.holders(documents)})"


def places(
    structure: Structure, keys: tuple[str, ...] = (), within: JsonPath | None = None
) -> Iterator[JsonPath]:
    """Every list and object below the top of a structure, parents first.

    >>> [place.name for place in places({"n": "BIGINT", "a": {"b": [{"c": ["VARCHAR"]}]}})]
    ['a', 'a.b', 'a.b.c']
    """
    for key, inner in structure.items() if isinstance(structure, dict) else ():
        if not isinstance(inner, str):
            yield (place := JsonPath((*keys, key), inner, within))
            yield from places(inner, place.keys, within)
            yield from places(place.item, (), place)


def pointer(*keys: str) -> str:
    """The JSON Pointer (RFC 6901) for a path of keys."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)
