"""Rows that are JSON arrays. Their names are in a list of their own, or in the first row."""

import re
from collections.abc import Iterator

from subtab_cli.errors import InputError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.json.orient import json_object
from subtab_cli.table.sources.json.places import JsonPath, places
from subtab_cli.table.sources.json.schema import Structure
from subtab_cli.table.sql import free_name, literals, unique_names
from subtab_cli.table.storage.limits import check_width

#: The keys of lists that describe columns, and the keys of a name within such a description.
_COLUMNS = re.compile(r"(?i)col(s|umn)|field|head|^meta$|schema|names$|^keys$|rowtype")
_NAME_KEYS = ("name", "column_name", "id", "key", "field", "label", "title", "text")
#: A text that is no column's name: a number, a date or a time. A year may be a name.
_VALUE = re.compile(r"(?!(19|20)\d\d$)[-+$€£]?\d[-+\d.,:/ TZ%]*")


def name_lists(structure: Structure, rows: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    """The lists that may name the cells of `rows`, each with the JSONPath of the names in it."""
    for place in places(structure):
        if place.within == rows.within and place != rows and _COLUMNS.search(place.keys[-1]):
            if isinstance(place.item, str) and place.item != "NULL":
                yield place, "$[*]"
            elif isinstance(place.item, dict):
                known = {key.lower(): key for key in place.item}
                yield from [(place, f"$[*].{known[k]}") for k in _NAME_KEYS if k in known][:1]


def as_records(
    engine: Engine,
    documents: str,
    structure: Structure,
    rows: JsonPath | None,
    name: str,
    header: bool,
) -> tuple[str, str]:
    """Where the names are from, and a query for the `rows` as objects. None means the documents."""
    arrays = rows.items(documents) if rows else documents
    ((width,),) = engine.run(f"SELECT coalesce(max(json_array_length(json)), 0) FROM ({arrays})")
    check_width(width, name)
    origin, given, cells = "", list[str](), {}
    if rows and (listed := _listed_names(engine, documents, structure, rows, width, name)):
        origin, given = f', named by "{listed[0].name}"', listed[1]
    elif header and (given := _first_row(engine, arrays)):
        # Each file or page may start with the names again.
        origin = ", named by the first"
        arrays = f"FROM ({arrays}) WHERE (json ->> '$[*]') IS DISTINCT FROM [{literals(given)}]"
    names = unique_names(given + [""] * (width - len(given)))
    if rows and rows.path == ("data",) and _has_labels(engine, documents, structure):
        cells[free_name("key", names)] = "label"
        both = "unnest(json -> '$.data[*]') AS json, unnest(json -> '$.index[*]') AS label"
        arrays = f"SELECT {both}, file FROM ({documents})"
    cells |= {own: f"json -> {at}" for at, own in enumerate(names)}
    return origin, f"SELECT {json_object(cells)} AS json, file FROM ({arrays})"


def _listed_names(
    engine: Engine, documents: str, structure: Structure, rows: JsonPath, width: int, name: str
) -> tuple[JsonPath, list[str]] | None:
    for place, path in name_lists(structure, rows):
        found = engine.run(
            f"SELECT DISTINCT json ->> '{path}' FROM ({place.values(documents)}) "
            "WHERE json_array_length(json) > 0 LIMIT 2"
        )
        is_sure = place.keys == (*rows.keys[:-1], "columns")
        if any(is_sure or len(names) == width for (names,) in found):
            if found[1:]:
                raise InputError(f'the rows in {name} do not all have the same "{place.name}"')
            return place, [own or "" for own in found[0][0]]
    return None


def _first_row(engine: Engine, arrays: str) -> list[str]:
    """The first row if it is a header: different texts, of which none is a value."""
    query = f"SELECT json ->> '$[*]', json_type(json, '$[*]') FROM ({arrays}) LIMIT 1"
    with engine.in_order(query):
        texts, types = next(iter(engine.run(query)), (None, None))
    if set(types or ()) != {"VARCHAR"} or any(map(_VALUE.fullmatch, texts)):
        return []
    return texts if 2 * len(set(texts)) > len(texts) else []


def _has_labels(engine: Engine, documents: str, structure: Structure) -> bool:
    """Whether there is the "index" of a pandas frame, and it is not just 0, 1, and so on."""
    if not (isinstance(structure.get("index"), list) and "columns" in structure):
        return False
    labels = f"SELECT json ->> '$.index[*]' AS labels FROM ({documents})"
    return bool(engine.run(f"FROM ({labels}) WHERE labels <> range(len(labels))::VARCHAR[]"))
