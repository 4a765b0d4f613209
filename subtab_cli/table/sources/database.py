"""A table of a DuckDB database file, which is opened read-only."""

from subtab_cli.errors import InputError, UsageError
from subtab_cli.table.engine import Engine
from subtab_cli.table.sources.paths import File, pick
from subtab_cli.table.sql import identifier, literal
from subtab_cli.table.staging import stage
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def read_database(engine: Engine, file: File, wanted: str | None) -> Table:
    """The `wanted` table or view, or the only table. A view runs only if it is named."""
    engine.run(f"ATTACH {literal(str(file.path.absolute()))} AS source (READ_ONLY, TYPE duckdb)")
    found = engine.run(
        "SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables "
        "WHERE table_catalog = 'source' ORDER BY ALL"
    )
    relations = {
        name if schema == "main" else f"{schema}.{name}": f"{identifier(schema)}.{identifier(name)}"
        for schema, name, _ in found
    }
    if not found:
        raise InputError(f"{file.name} holds no table")
    tables = [name for name, (*_, view) in zip(relations, found, strict=True) if not view]
    if wanted is None and len(tables) != 1:
        raise UsageError(f"{file.name} holds {listing(list(relations), 8)}; pick one with --table")
    name = pick(tables[0] if wanted is None else wanted, list(relations), "table", file)
    table = stage(engine, f"FROM source.{relations[name]}", file.name)
    engine.run("DETACH source")
    return table
