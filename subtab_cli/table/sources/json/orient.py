"""Finding the table in a JSON file that is a single object.

The records may be a list under a key, or in one of the layouts that pandas calls an `orient`:
columns, index or split.
"""

from collections.abc import Iterable

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.json.schema import NUMERIC, Structure
from subtab_cli.table.sql import free_name, literal, literals, unique_names

#: A number with more digits than a double holds would be rounded as it is parsed.
LONG_NUMBER = r"-?[0-9.]{17,}(?:[eE][-+]?[0-9]+)?"
_STRING = r'"(?:[^"\\]|\\.)*"'


def unwrap(
    engine: Engine, objects: str, structure: Structure, alone: bool
) -> tuple[str, str] | None:
    """A description of the table in `objects` and a query for its records, or None.

    `objects` is a query with one object for each file. For several files, only a list of records
    under a key is recognised; the other layouts need a file that is `alone`.
    """
    if not isinstance(structure, dict):
        return None
    if alone:
        found = (
            _from_objects(structure)
            or _from_rows(engine, objects, structure)
            or _under_a_key(structure)
            or _from_lists(engine, objects, structure)
        )
    else:
        found = _under_a_key(structure)
    if found is None:
        return None
    what, records = found
    quoted = quote_long_numbers("json::VARCHAR")
    return what, (
        f"WITH whole AS (SELECT {quoted} AS json, file FROM ({objects})) "
        f"SELECT {restore_long_numbers('json::VARCHAR')}::JSON AS json, file FROM ({records})"
    )


def pointer(*keys: str) -> str:
    """The JSON Pointer (RFC 6901) for a path of keys."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def _under_a_key(outer: dict[str, Structure]) -> tuple[str, str] | None:
    if not (path := _path_to_records(outer)):
        return None
    records = f"unnest(json_extract(json, {literal(pointer(*path))})::JSON[])"
    return f'the records under "{".".join(path)}"', f"SELECT {records} AS json, file FROM whole"


def _path_to_records(structure: Structure) -> list[str]:
    """The keys that lead to the only list of objects in an object, or else to that in "data"."""
    if not isinstance(structure, dict):
        return []
    paths = {
        key: [key, *below]
        for key, inner in structure.items()
        if (below := _path_to_records(inner))
        or (isinstance(inner, list) and isinstance(inner[0], dict))
    }
    return paths.popitem()[1] if len(paths) == 1 else paths.get("data", [])


def _from_objects(outer: dict[str, Structure]) -> tuple[str, str] | None:
    """`{"price": {"0": 5, "1": 7}, ...}` is by column, and `{"ab": {"price": 5}, ...}` by key."""
    inners = list(outer.values())
    if not all(inner and isinstance(inner, dict) for inner in inners):
        return None
    keys = list(inners[0])
    counting = keys == [str(at) for at in range(len(keys))]
    if len(outer) == 1:
        return _by_column(list(outer), "$.*") if counting else None
    shared = set(keys).intersection(*inners)
    if 2 * len(shared) <= len(every := set(keys).union(*inners)):
        return None
    if all(list(inner) == keys for inner in inners):
        down = [inner.values() for inner in inners]
        if _row_label_score(keys, down) > _row_label_score(list(outer), zip(*down, strict=True)):
            return _by_column(list(outer), "$.*", labelled=not counting)
    key = free_name("key", every)
    start = f"""'{{"{key}":' || to_json(unnest(json_keys(json)))::VARCHAR || ','"""
    rest = "substr(unnest(json_extract(json, '$.*'))::VARCHAR, 2)"
    return "a row for each key", f"SELECT {start} || {rest} AS json, file FROM whole"


def _row_label_score(
    labels: list[str], columns: Iterable[Iterable[Structure]]
) -> tuple[bool, bool, int]:
    """A sort key for how likely `labels` are to name rows, if the table has these `columns`.

    In order of importance: each column has one type, the labels are digits, and they are many.
    """
    alike = all(len({_kind(cell) for cell in cells} - {"NULL"}) <= 1 for cells in columns)
    return alike, all(map(str.isdigit, labels)), len(labels)


def _kind(cell: Structure) -> str:
    if not isinstance(cell, str):
        return type(cell).__name__
    return "number" if cell in NUMERIC else cell


def _from_rows(engine: Engine, objects: str, outer: dict[str, Structure]) -> tuple[str, str] | None:
    """`{"columns": ["price"], "data": [[5], [7]]}`, with its "index" unless that is 0, 1, ..."""
    rows, heads = outer.get("data"), outer.get("columns")
    if not (isinstance(heads, list) and isinstance(rows, list) and isinstance(rows[0], list)):
        return None
    named = "$.columns[*]" + ".name" * (isinstance(heads[0], dict) and "name" in heads[0])
    ((given, widest, labelled),) = engine.run(
        f"SELECT json ->> '{named}', list_max(json_array_length(json, '$.data[*]')), "
        "len(labels) > 0 AND labels <> range(len(labels))::VARCHAR[] "
        f"FROM (SELECT json, json ->> '$.index[*]' AS labels FROM ({objects}))"
    )
    names = unique_names([name or "" for name in given] + [""] * (widest - len(given)))
    cells = {free_name("key", names): "label"} if labelled else {}
    cells |= {name: f"cells -> {at}" for at, name in enumerate(names)}
    return 'the rows under "data"', (
        f"SELECT {_object(cells)} AS json, file FROM (SELECT file, unnest(json -> '$.data[*]') "
        "AS cells, unnest(json -> '$.index[*]') AS label FROM whole)"
    )


def _from_lists(
    engine: Engine, objects: str, outer: dict[str, Structure]
) -> tuple[str, str] | None:
    """`{"price": [5, 7], ...}`, if the lists are of one length."""
    if len(outer) < 2 or not all(isinstance(inner, list) for inner in outer.values()):
        return None
    pointers = literals(map(pointer, outer))
    ((lengths,),) = engine.run(f"SELECT json_array_length(json, [{pointers}]) FROM ({objects})")
    return _by_column(list(outer), "$[*]") if min(lengths) == max(lengths) > 0 else None


def _by_column(names: list[str], each: str, labelled: bool = False) -> tuple[str, str]:
    cells = {
        name: f"unnest(json_extract(columns[{at}], '{each}'))" for at, name in enumerate(names, 1)
    }
    if labelled:
        cells = {free_name("key", names): "unnest(json_keys(columns[1]))", **cells}
    return "a column for each key", (
        f"SELECT {_object(cells)} AS json, file FROM (SELECT file, "
        f"json_extract(json, [{literals(map(pointer, names))}]) AS columns FROM whole)"
    )


def _object(cells: dict[str, str]) -> str:
    return f"json_object({', '.join(f'{literal(name)}, {sql}' for name, sql in cells.items())})"


def quote_long_numbers(text: str) -> str:
    """SQL that turns long numbers in JSON text into marked strings, so that parsing keeps digits.

    The regex also matches strings, so that digits inside a string are not taken for a number. The
    empty marks that this adds after strings are removed again.
    """
    pattern = literal(f"({_STRING})|({LONG_NUMBER})")
    marked = f"regexp_replace({text}, {pattern}, '\\1' || chr(1) || '\\2' || chr(2), 'g')"
    kept = f"replace({marked}, chr(1) || chr(2), '')"
    hidden = f"""replace(replace({kept}, chr(1), '"\\u0001'), chr(2), '"')"""
    return f"if(regexp_matches({text}, {literal(LONG_NUMBER)}), {hidden}, {text})"


def restore_long_numbers(text: str, quoted: bool = False) -> str:
    """Undo `quote_long_numbers` in JSON text, or leave the numbers `quoted` as plain strings."""
    pattern = literal(rf'"\\u0001({LONG_NUMBER})"')
    number = r'"\1"' if quoted else r"\1"
    return f"regexp_replace({text}, {pattern}, '{number}', 'g')"
