"""What the functions in a user's SQL depend on, besides the row at hand."""

import re

from subtab_cli.table import syntax
from subtab_cli.table.engine import Engine
from subtab_cli.table.sql import literal
from subtab_cli.table.syntax import Node

_CLOCK = re.compile(
    r"now|ago|today|transaction_timestamp|(get_)?current_(local)?(date|time(stamp)?)"
)
#: These are written with no brackets, and so are parsed as columns.
_BARE_CLOCK = re.compile(r"current_date|(current_|local)time(stamp)?")

#: For each of DuckDB's functions, its kind if it has one, and a macro's body.
_known: dict[str, tuple[str | None, str]] = {}


def kinds_called(engine: Engine, tree: Node) -> dict[str, str]:
    """For "aggregate" and "volatile", a function of that kind in a tree, or a macro with one."""
    nodes = (node for node in syntax.walk(tree) if not node.get("is_operator"))
    called = {str(node["function_name"]).lower() for node in nodes if "function_name" in node}
    if called and not _known:
        rows = engine.run(
            "SELECT lower(function_name), max(CASE WHEN function_type = 'aggregate' "
            "THEN 'aggregate' WHEN stability = 'VOLATILE' THEN 'volatile' END), "
            "coalesce(lower(string_agg(macro_definition, ' ')), '') "
            "FROM duckdb_functions() WHERE function_name <> 'error' GROUP BY 1"
        )
        _known.update({name: (kind, body) for name, kind, body in rows})
    found = {}
    for typed in sorted(called):
        reached = [typed]
        for name in reached:
            kind, body = _known.get(name, (None, ""))
            if kind:
                found[kind] = typed
            reached += set(re.findall(r'(\w+)"?\(', body)).difference(reached)
    return found


def reads_clock(node: Node) -> bool:
    call, bare = node.get("function_name") or "", syntax.column_name(node) or ""
    return bool(_CLOCK.fullmatch(call.lower()) or _BARE_CLOCK.fullmatch(bare.lower()))


def with_clock_stopped(engine: Engine, tree: Node, columns: list[str]) -> Node:
    """An expression in which the present is a constant, so that every scan sees the same rows."""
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
