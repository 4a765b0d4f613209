"""The files that a user's SQL reads by itself are inputs too, so no output may replace them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from subtab_cli import files
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.sql import literal


def other_relations(tree: Node) -> list[Node]:
    """The table functions that a query calls, and the tables other than `t` that it names."""
    return [
        node
        for node in syntax.walk(tree)
        if node.get("type") == "TABLE_FUNCTION"
        or (node.get("type") == "BASE_TABLE" and node["qualified_name"]["path"] != ["t"])
    ]


@contextmanager
def protecting_files(engine: Engine, relations: list[Node]) -> Iterator[None]:
    """Protect the files that the `relations` name, and all that DuckDB opens within the block.

    The names cover files of a glob that a `LIMIT` leaves unopened. DuckDB's log of opened files
    covers names that the query computes.
    """
    if not relations:
        yield
        return
    engine.run("CALL enable_logging('FileSystem')")
    try:
        yield
    finally:
        engine.run("CALL disable_logging()")
    paths = engine.run("SELECT DISTINCT path FROM duckdb_logs_parsed('FileSystem')")
    for node in syntax.walk(relations):
        if isinstance(name := node.get("table_name") or node.get("text"), str):
            with suppress(duckdb.Error):  # the text may be an option's value, such as a delimiter
                paths += engine.run(f"FROM glob({literal(name)})")
    for (path,) in paths:
        files.protect(path.removeprefix("file://"))
