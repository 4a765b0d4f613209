"""Users' SQL as a tree, by DuckDB's own parser."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from subtab_cli import spelling
from subtab_cli.errors import UsageError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sql import literal

Node = dict[str, Any]


def parse_query(engine: Engine, query: str, option: str) -> Node:
    """The tree of one SELECT statement. Errors name the `option` that gave it."""
    parsed = json.loads(engine.run(f"SELECT json_serialize_sql({literal(query)})")[0][0])
    if parsed["error"] and parsed["error_type"] == "parser":
        raise UsageError(f"{option}: {parsed['error_message'].splitlines()[0]}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise UsageError(f"{option} takes one SELECT query")
    return parsed["statements"][0]["node"]


def parse_expression(engine: Engine, expression: str, option: str) -> Node:
    """The tree of one expression, with no other clause after it."""
    query = parse_query(engine, f"SELECT 1 WHERE {expression}", option)
    bare = parse_query(engine, "SELECT 1", option)
    if {**query, "where_clause": None} != {**bare, "where_clause": None}:
        raise UsageError(
            f"{option} takes one condition; use {spelling.option('sql')} for a whole query"
        )
    return query["where_clause"]


def unparse_query(engine: Engine, query: Node) -> str:
    document = json.dumps({"error": False, "statements": [{"node": query}]})
    return engine.run(f"SELECT json_deserialize_sql({literal(document)})")[0][0]


def unparse(engine: Engine, expression: Node) -> str:
    query = parse_query(engine, "SELECT 1", "") | {"select_list": [expression]}
    return unparse_query(engine, query).removeprefix("SELECT ")


def walk(tree: object) -> Iterator[Node]:
    """Every node of a tree, parents first."""
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from walk(child)


def column_name(node: Node) -> str | None:
    """The column that a node refers to, if it is a plain reference."""
    return node["column_names"][-1] if node.get("class") == "COLUMN_REF" else None


def top_level_column(node: Node) -> str | None:
    """The column in `name` or `t.name`. None for anything else, such as a nested column's field."""
    return column_name(node) if node.get("column_names", [])[:-1] in ([], ["t"], ["T"]) else None


def column_names(tree: Node) -> list[str]:
    """The columns that a tree refers to, as they are spelled there."""
    return [name for node in walk(tree) if (name := column_name(node))]


def lambda_parameters(tree: Node) -> set[str]:
    """The names that the lambda functions in a tree bind, which are not columns there."""
    lambdas = (node for node in walk(tree) if node.get("class") == "LAMBDA")
    return {name for node in lambdas for name in column_names(node["lhs"])}


def substitute(tree: Any, replacement: Callable[[Node], Node | None]) -> Any:
    """A copy of a tree in which each node that has a replacement is replaced, whole."""
    if isinstance(tree, list):
        return [substitute(child, replacement) for child in tree]
    if not isinstance(tree, dict):
        return tree
    return replacement(tree) or {key: substitute(tree[key], replacement) for key in tree}
