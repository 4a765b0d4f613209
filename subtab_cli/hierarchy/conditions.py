"""A user's condition, taken apart at its ANDs."""

from collections.abc import Iterator
from dataclasses import dataclass

from subtab_cli.table import syntax
from subtab_cli.table.column import Column
from subtab_cli.table.syntax import Node
from subtab_cli.table.table import Table

_OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}
_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True)
class Condition:
    """`text` is SQL that can stand between ANDs.

    A comparison of a `column` with constants has an `operator`: `=` for one or several
    `operands`, `between` for two, or an inequality. Operands are SQL.
    """

    text: str
    column: Column | None = None
    operator: str = ""
    operands: tuple[str, ...] = ()


def split(table: Table, where: str, option: str = "--where") -> list[Condition]:
    tree = syntax.parse_expression(table.engine, where, option)
    return [_read(table, node) for node in _conjuncts(tree)]


def _conjuncts(node: Node) -> Iterator[Node]:
    if node["type"] == "CONJUNCTION_AND":
        for child in node["children"]:
            yield from _conjuncts(child)
    else:
        yield node


def _read(table: Table, node: Node) -> Condition:
    text = syntax.unparse(table.engine, node)
    if node["class"] in ("COMPARISON", "BETWEEN") or node["type"] == "COMPARE_IN":
        text = text[1:-1]
    operator, sides = _comparison(node)
    name = syntax.column_name(sides[0]) if sides else None
    varying = ("COLUMN_REF", "SUBQUERY")
    if name is None or any(each.get("class") in varying for each in syntax.walk(sides[1:])):
        return Condition(text)
    if len(sides[0]["column_names"]) > 1 and sides[0]["column_names"][:-1] != ["t"]:
        return Condition(text)  # a field of a nested column
    operands = tuple(syntax.unparse(table.engine, side) for side in sides[1:])
    return Condition(text, table.column(name), operator, operands)


def _comparison(node: Node) -> tuple[str, list[Node]]:
    """A test's operator, and its sides with the column first."""
    if node["type"] == "COMPARE_IN":
        return "=", node["children"]
    if node["type"] == "COMPARE_BETWEEN":
        return "between", [node["input"], node["lower"], node["upper"]]
    if node["class"] != "COMPARISON" or node["type"] not in _OPERATORS:
        return "", []
    operator = _OPERATORS[node["type"]]
    if syntax.column_name(node["left"]):
        return operator, [node["left"], node["right"]]
    return operator.translate(_MIRRORED), [node["right"], node["left"]]
