"""The joint structure of JSON records, found without holding them.

DuckDB's `json_group_structure` gives the same, but first gathers all records in memory.
"""

import json
from typing import Any

from subtab_cli.table.engine.local import Engine

#: A type's name, or a list of one structure, or an object of structures.
Structure = Any

NUMERIC = frozenset({"UBIGINT", "BIGINT", "HUGEINT", "DOUBLE"})
_BATCH = 4096


def joint_structure(engine: Engine, records: str) -> tuple[int, Structure]:
    """How many rows a query has, and what their column `json` holds. Keys come as they appear."""
    total, joint = 0, "NULL"
    with engine.single_thread():  # which numbers the records in order
        kept = engine.keep(
            "SELECT json_structure(json) AS text, count(*) AS n, min(place) AS place FROM "
            f"(SELECT json, row_number() OVER () AS place FROM ({records})) GROUP BY 1"
        )
    result = engine.connection.execute(f"SELECT text, n FROM {kept} ORDER BY place")
    while batch := result.fetchmany(_BATCH):
        for text, count in batch:
            total, joint = total + count, _joined(joint, _plain(json.loads(text or '"NULL"')))
    engine.run(f"DROP TABLE {kept}")
    return total, joint


def _plain(own: Structure) -> Structure:
    """One record's structure. DuckDB calls an empty object JSON, as it does a mix of types."""
    if isinstance(own, dict):
        return {key: _plain(inner) for key, inner in own.items()}
    return {} if own == "JSON" else own


def _joined(a: Structure, b: Structure) -> Structure:
    """What holds both. It may change `a`, which is large if the records' keys keep varying."""
    if a == b or "NULL" in (a, b):
        return b if a == "NULL" else a
    if isinstance(a, dict) and isinstance(b, dict):
        a.update({key: _joined(a.get(key, "NULL"), inner) for key, inner in b.items()})
        return a
    if isinstance(a, list) and isinstance(b, list):
        return [_joined(a[0], b[0])]
    if isinstance(a, str) and isinstance(b, str) and {a, b} <= NUMERIC:
        return "DOUBLE" if "DOUBLE" in (a, b) else "HUGEINT"
    return "JSON"
