"""The files that a user's SQL reads by itself are inputs too, so no output may replace them."""

from contextlib import AbstractContextManager, nullcontext

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.sources.files.opened import checking_opened_files

#: The functions of DuckDB's extensions that read a Delta Lake or Iceberg table through its log.
_LOG_READERS = ("delta_scan", "iceberg_scan")


def other_relations(tree: Node) -> list[Node]:
    """The table functions that a query calls, and the tables other than `t` that it names."""
    return [
        node
        for node in syntax.walk(tree)
        if node.get("type") == "TABLE_FUNCTION"
        or (node.get("type") == "BASE_TABLE" and node["qualified_name"]["path"] != ["t"])
    ]


def protecting_files(engine: Engine, relations: list[Node]) -> AbstractContextManager[None]:
    """Treat the files that the `relations` read within the block as inputs."""
    if not relations:
        return nullcontext()
    nodes = list(syntax.walk(relations))
    texts = (node.get("table_name") or node.get("text") for node in nodes)
    names = [text for text in texts if isinstance(text, str)]
    reads_log = any(str(node.get("function_name")).lower() in _LOG_READERS for node in nodes)
    return checking_opened_files(engine, names, reads_log=reads_log)
