"""Dotted names in users' conditions, where `actor.login` and `"actor.login"` are one column."""

from collections.abc import Container, Sequence

from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.table import Table


def parse_condition(table: Table, condition: str, option: str) -> Node:
    """The tree of a condition, in which each dotted name refers to the table's column."""
    tree = syntax.parse_expression(table.engine, condition, option)
    names = {name.lower(): name for name in (*table.names, *table.left_out)}
    paths = {tuple(map(str.lower, field.path)): field.name for field in table.fields.values()}
    bound = syntax.lambda_parameters(tree)

    def resolved(node: Node) -> Node | None:
        if node.get("class") == "SUBQUERY":  # a dot there may follow the name of another table
            return node
        if node.get("class") != "COLUMN_REF" or node["column_names"][0] in bound:
            return None
        parts = node["column_names"]
        for own in (parts, parts[1:]) if parts[0].lower() == "t" else (parts,):
            for end in range(len(own), 0, -1):
                start = tuple(map(str.lower, own[:end]))
                name = paths.get(start, ".".join(start)).lower()
                if name in names and end > 1:
                    return node | {"column_names": [names[name], *own[end:]]}
                if name not in names and (field := table.fields.get(name)):
                    if field.children and own[end:]:
                        table.position(".".join(own))  # raises, with the nearest name as a hint
                    return node | {"column_names": [*field.path, *own[end:]]}
        return node

    return syntax.substitute(tree, resolved)


def longest_known(dotted: str, names: Container[str]) -> str:
    """The longest start of a dotted name that is among some lower-case names, or else all of it.

    >>> longest_known("actor.labels.team", {"actor", "actor.labels"})
    'actor.labels'
    """
    parts: Sequence[str] = dotted.split(".")
    starts = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
    return next((start for start in starts if start.lower() in names), dotted)
