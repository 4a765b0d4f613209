"""A table of a DuckDB database file, which is opened read-only."""

from contextlib import nullcontext

from subtab_cli.errors import InputError, UsageError
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import QUERY_FAULTS, first_line
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.opened import checking_opened_files
from subtab_cli.table.sources.files.paths import pick
from subtab_cli.table.sql import free_name, identifier, literal
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def read_database(engine: Engine, file: File, wanted: str | None) -> Table:
    """The `wanted` table or view, or the only table. A view runs only if it is named."""
    # Attach it under DuckDB's default name, the file's stem, since a view may use that name.
    taken = [name for (name,) in engine.run("SELECT database_name FROM duckdb_databases()")]
    catalog = free_name(file.path.name.partition(".")[0], [*taken, "main"])
    ((before,),) = engine.run("SELECT current_database()")
    path = literal(str(file.path.absolute()))
    engine.run(f"ATTACH {path} AS {identifier(catalog)} (READ_ONLY, TYPE duckdb)")
    try:
        engine.run(f"USE {identifier(catalog)}")  # where a view looks for its tables
        relation = f"{identifier(catalog)}.{_relation(engine, file, wanted)}"
        # Only a view reads other files, and a view must be named.
        with checking_opened_files(engine) if wanted else nullcontext():
            return stage(engine, f"FROM {relation}", file.name)
    except QUERY_FAULTS as error:
        raise InputError(f"cannot read {file.name}: {first_line(error)}") from error
    finally:
        engine.run(f"USE {identifier(before)}; DETACH {identifier(catalog)}")


def _relation(engine: Engine, file: File, wanted: str | None) -> str:
    found = engine.run(
        "SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables "
        "WHERE table_catalog = current_database() ORDER BY ALL"
    )
    relations = {
        name if schema == "main" else f"{schema}.{name}": f"{identifier(schema)}.{identifier(name)}"
        for schema, name, _ in found
    }
    if not found:
        raise InputError(f"{file.name} holds no table")
    tables = [name for name, (*_, view) in zip(relations, found, strict=True) if not view]
    if wanted is None and len(tables) != 1:
        held = listing(list(relations), most=8)
        raise UsageError(f"{file.name} holds {held}; pick one with {option('table')}")
    name = pick(tables[0] if wanted is None else wanted, list(relations), "table", file)
    return relations[name]
