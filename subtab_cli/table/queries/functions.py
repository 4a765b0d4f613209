"""What the functions in a user's SQL depend on, besides the row at hand."""

import re
from functools import cache

import duckdb

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.sql import literal

_CLOCK = re.compile(
    r"now|ago|today|transaction_timestamp|(get_)?current_(local)?(date|time(stamp)?)"
)
#: These are written with no brackets, and so are parsed as columns.
BARE_CLOCK = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}


@cache
def built_in() -> list[tuple[str, str, str | None, str | None]]:
    """The name, type, stability and any macro body of each form of DuckDB's functions."""
    with duckdb.connect() as connection:
        return connection.execute(
            "SELECT lower(function_name), function_type, stability, macro_definition "
            "FROM duckdb_functions()"
        ).fetchall()


def kinds_called(tree: Node) -> dict[str, str]:
    """Maps "aggregate" and "volatile" to a function of that kind which a tree calls, if any.

    Calls inside macros count.
    """
    nodes = (node for node in syntax.walk(tree) if not node.get("is_operator"))
    called = {str(node["function_name"]).lower() for node in nodes if "function_name" in node}
    return {kind: name for name in sorted(called) for kind in _kinds(name)}


@cache
def _kinds(function: str) -> set[str]:
    reached, kinds = [function], set()
    for callee in reached:
        for name, type_, stability, body in built_in():
            if name != callee or name == "error":
                continue
            if type_ == "aggregate":
                kinds.add("aggregate")
            elif stability == "VOLATILE":
                kinds.add("volatile")
            reached += set(re.findall(r'(\w+)"?\(', (body or "").lower())).difference(reached)
    return kinds


def reads_clock(node: Node) -> bool:
    call, bare = node.get("function_name") or "", syntax.column_name(node) or ""
    return bool(_CLOCK.fullmatch(call.lower())) or bare.lower() in BARE_CLOCK


def with_clock_stopped(engine: Engine, tree: Node, columns: list[str]) -> Node:
    """Replace `now()` and its like by constants, so that every scan selects the same rows."""
    taken = {name.lower() for name in columns}

    def constant(node: Node) -> Node | None:
        if not reads_clock(node) or (syntax.column_name(node) or "").lower() in taken:
            return None
        if any(map(syntax.column_name, syntax.walk(node.get("arguments")))):
            return None
        call = syntax.unparse(engine, node | {"alias": ""})
        ((text, type_),) = engine.run(f"SELECT ({call})::VARCHAR, typeof({call})")
        return syntax.parse_expression(engine, f"{literal(text)}::{type_}", "")

    return syntax.substitute(tree, constant)
