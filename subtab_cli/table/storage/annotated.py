"""Small Parquet files with a text in their metadata, through DuckDB: pyarrow would load pandas."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import duckdb

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sql import identifier, literal

_KEY = "subtab"


def write_annotated(
    engine: Engine, types: Mapping[str, str], rows: Iterable[Mapping[str, Any]], text: str
) -> bytes:
    """A file with these rows, in columns of these SQL types."""
    lines, file = engine.scratch(".jsonl"), engine.scratch(".parquet")
    lines.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="ascii")
    columns = ", ".join(f"{literal(name)}: {literal(type_)}" for name, type_ in types.items())
    engine.run(
        f"COPY (FROM read_ndjson({literal(str(lines))}, columns = {{{columns}}})) "
        f"TO {literal(str(file))} (FORMAT parquet, KV_METADATA {{{_KEY}: {literal(text)}}})"
    )
    return file.read_bytes()


def read_annotation(engine: Engine, file: Path) -> bytes | None:
    """A file's text, if it has one. A damaged file raises ValueError."""
    found = _run(engine, f"SELECT key, value FROM parquet_kv_metadata({literal(str(file))})")
    return next((text for key, text in found if key == _KEY.encode()), None)


def read_rows(engine: Engine, file: Path, types: Mapping[str, str]) -> list[tuple[Any, ...]]:
    """The named columns in these SQL types. A damaged file raises ValueError."""
    cells = ", ".join(f"{identifier(name)}::{type_}" for name, type_ in types.items())
    return _run(engine, f"SELECT {cells} FROM read_parquet({literal(str(file))})")


def _run(engine: Engine, query: str) -> list[tuple[Any, ...]]:
    try:
        return engine.run(query)
    except duckdb.Error as error:
        raise ValueError("it is cut short, or its Parquet cannot be read") from error
