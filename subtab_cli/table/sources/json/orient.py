"""Tables that a JSON object holds by column or by key, which pandas calls its `orient`.

Each function gives a description and a query for the records of the object that the query
`whole` gives, or None.
"""

from collections.abc import Iterable

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.json.places import pointer
from subtab_cli.table.sources.json.schema import NUMERIC, Structure
from subtab_cli.table.sql import free_name, literal, literals


def from_objects(whole: str, outer: dict[str, Structure]) -> tuple[str, str] | None:
    """`{"price": {"0": 5, "1": 7}, ...}` is by column, and `{"ab": {"price": 5}, ...}` by key."""
    inners = list(outer.values())
    if not all(inner and isinstance(inner, dict) for inner in inners):
        return None
    keys = list(inners[0])
    counting = keys == [str(at) for at in range(len(keys))]
    if len(outer) == 1:
        return _by_column(whole, list(outer), "$.*") if counting else None
    shared = set(keys).intersection(*inners)
    if 2 * len(shared) <= len(every := set(keys).union(*inners)):
        return None
    if all(list(inner) == keys for inner in inners):
        down = [inner.values() for inner in inners]
        if _row_label_score(keys, down) > _row_label_score(list(outer), zip(*down, strict=True)):
            return _by_column(whole, list(outer), "$.*", labelled=not counting)
    key = free_name("key", every)
    start = f"""'{{"{key}":' || to_json(unnest(json_keys(json)))::VARCHAR || ','"""
    rest = "substr(unnest(json_extract(json, '$.*'))::VARCHAR, 2)"
    return "a row for each key", f"SELECT {start} || {rest} AS json, file FROM ({whole})"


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


def from_lists(engine: Engine, whole: str, outer: dict[str, Structure]) -> tuple[str, str] | None:
    """`{"price": [5, 7], ...}`, if the lists are of one length."""
    if len(outer) < 2 or not all(isinstance(inner, list) for inner in outer.values()):
        return None
    if all(isinstance(inner[0], dict) for inner in outer.values()):  # each is a table by itself
        return None
    pointers = literals(map(pointer, outer))
    ((lengths,),) = engine.run(f"SELECT json_array_length(json, [{pointers}]) FROM ({whole})")
    return _by_column(whole, list(outer), "$[*]") if min(lengths) == max(lengths) > 0 else None


def _by_column(whole: str, names: list[str], each: str, labelled: bool = False) -> tuple[str, str]:
    cells = {
        name: f"unnest(json_extract(columns[{at}], '{each}'))" for at, name in enumerate(names, 1)
    }
    if labelled:
        cells = {free_name("key", names): "unnest(json_keys(columns[1]))", **cells}
    return "a column for each key", (
        f"SELECT {json_object(cells)} AS json, file FROM (SELECT file, "
        f"json_extract(json, [{literals(map(pointer, names))}]) AS columns FROM ({whole}))"
    )


def json_object(cells: dict[str, str]) -> str:
    return f"json_object({', '.join(f'{literal(name)}, {sql}' for name, sql in cells.items())})"
