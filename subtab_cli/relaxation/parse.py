"""A user's condition, taken apart at its ANDs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from subtab_cli.errors import UsageError
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table

_OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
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

    @classmethod
    def among(cls, column: Column, words: Sequence[str]) -> "Condition":
        """The condition that a column has one of some values, given as people write them."""
        operands = tuple(map(literal, words))
        if column.kind.numeric:
            operands = tuple(w if _NUMBER.fullmatch(w) else literal(w) for w in words)
        listed = f"= {operands[0]}" if len(operands) == 1 else f"IN ({', '.join(operands)})"
        return cls(f"{column.sql} {listed}", column, "=", operands)

    def constants(self, table: Table, option: str) -> tuple[str | None, ...]:
        """The operands' values as text."""
        if not self.operands:
            return ()
        texts = ", ".join(f"({operand})::VARCHAR" for operand in self.operands)
        with blaming(option):
            return table.engine.run(f"SELECT {texts}")[0]


def split(table: Table, where: str, option: str = "--where") -> list[Condition]:
    tree = syntax.parse_expression(table.engine, where, option)
    typed = _as_typed(table, where)
    return [_read(table, node, typed) for node in _conjuncts(tree)]


def mentioned(table: Table, where: str) -> set[str]:
    """The names of the columns in a condition, in lower case."""
    nodes = syntax.walk(syntax.parse_expression(table.engine, where, "--where"))
    return {name.lower() for node in nodes for name in node.get("column_names", ())}


def _as_typed(table: Table, where: str) -> dict[str, str]:
    """The user's own words for each part, by DuckDB's, which turns `LIKE` into `~~`.

    Text up to an AND is a part if it parses, which it does not within BETWEEN, quotes or brackets.
    """
    typed, part = {}, ""
    for piece in re.split(r"(?i)(\band\b)", where.strip().rstrip(";")):
        part += piece if part or piece.lower() != "and" else ""
        with suppress(UsageError):
            node = syntax.parse_expression(table.engine, part, "")
            if node["type"] != "CONJUNCTION_AND" and "--" not in part:
                # NOT binds more tightly than an OR, unless that is in brackets.
                bare = syntax.parse_expression(table.engine, f"NOT {part}", "")["class"]
                words = f"({part.strip()})" if bare == "CONJUNCTION" else part.strip()
                typed[syntax.unparse(table.engine, node)] = words
            part = ""
    return typed


def _conjuncts(node: Node) -> Iterator[Node]:
    if node["type"] == "CONJUNCTION_AND":
        for child in node["children"]:
            yield from _conjuncts(child)
    else:
        yield node


def _read(table: Table, node: Node, typed: Mapping[str, str]) -> Condition:
    text = syntax.unparse(table.engine, node)
    text = typed.get(text, text)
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
