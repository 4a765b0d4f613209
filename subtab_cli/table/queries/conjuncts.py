"""Splitting a user's condition into conjuncts: the parts between its top-level ANDs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from subtab_cli.errors import UsageError
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.dotted import parse_condition
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True)
class Conjunct:
    """One part of a condition. `text` is its SQL, in brackets if it needs them between ANDs.

    If it compares a column with constants, the other fields are set. `operands` is the SQL of the
    constants. `operator` is `=` (also for IN), `between`, `<`, `<=`, `>` or `>=`.
    """

    text: str
    column: Column | None = None
    operator: str = ""
    operands: tuple[str, ...] = ()

    @classmethod
    def among(cls, column: Column, words: Sequence[str]) -> "Conjunct":
        """The conjunct `column IN (...)`, for values that a user gave as plain text."""
        operands = tuple(map(literal, words))
        if column.kind.numeric:
            operands = tuple(w if _NUMBER.fullmatch(w) else literal(w) for w in words)
        listed = f"= {operands[0]}" if len(operands) == 1 else f"IN ({', '.join(operands)})"
        return cls(f"{column.sql} {listed}", column, "=", operands)

    def constants(self, table: Table, keyword: str) -> tuple[str | None, ...]:
        """The operands' values as text. An error names the option `keyword`."""
        if not self.operands:
            return ()
        texts = ", ".join(f"({operand})::VARCHAR" for operand in self.operands)
        with blaming(option(keyword)):
            return table.engine.run(f"SELECT {texts}")[0]


def split(table: Table, where: str) -> list[Conjunct]:
    """The parts of a condition between its top-level ANDs."""
    tree = parse_condition(table, where, option("where"))
    typed = _as_typed(table, where)
    return [_read(table, node, typed) for node in _conjuncts(tree)]


def mentioned(table: Table, where: str) -> set[str]:
    """The names in a condition that may be columns, in lower case. `a.b` gives both parts."""
    nodes = syntax.walk(parse_condition(table, where, option("where")))
    return {name.lower() for node in nodes for name in _name_parts(node)}


def _as_typed(table: Table, where: str) -> dict[str, str]:
    """A map from DuckDB's spelling of each conjunct to the user's, such as from `~~` to `LIKE`.

    The text is cut at each AND. If a piece does not parse, that AND was inside BETWEEN, quotes or
    brackets, so the piece is extended to the next one.
    """
    typed, part = {}, ""
    for piece in re.split(r"(?i)(\band\b)", where.strip().rstrip(";")):
        part += piece if part or piece.lower() != "and" else ""
        with suppress(UsageError):
            node = parse_condition(table, part, "")
            if not _is_and(node) and "--" not in part:
                words = f"({part.strip()})" if _needs_brackets(table, part) else part.strip()
                typed[syntax.unparse(table.engine, node)] = words
            part = ""
    return typed


def _read(table: Table, node: Node, typed: Mapping[str, str]) -> Conjunct:
    text = syntax.unparse(table.engine, node)
    text = typed.get(text, text)
    operator, sides = _comparison(node)
    name = syntax.top_level_column(sides[0]) if sides else None
    if name is None or not all(map(_is_constant, sides[1:])):
        return Conjunct(text)
    operands = tuple(syntax.unparse(table.engine, side) for side in sides[1:])
    return Conjunct(text, table.column(name), operator, operands)


# Only the functions below read the keys of DuckDB's syntax tree.


def _is_and(node: Node) -> bool:
    return node["type"] == "CONJUNCTION_AND"


def _conjuncts(node: Node) -> Iterator[Node]:
    if _is_and(node):
        for child in node["children"]:
            yield from _conjuncts(child)
    else:
        yield node


def _needs_brackets(table: Table, sql: str) -> bool:
    """Whether a condition has an OR outside brackets. Then a NOT before it negates only a part."""
    return syntax.parse_expression(table.engine, f"NOT {sql}", "")["class"] == "CONJUNCTION"


def _name_parts(node: Node) -> list[str]:
    return node.get("column_names", [])


def _is_constant(node: Node) -> bool:
    has_subquery = any(each.get("class") == "SUBQUERY" for each in syntax.walk(node))
    return not has_subquery and not syntax.column_names(node)


_OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}


def _comparison(node: Node) -> tuple[str, list[Node]]:
    """A comparison's operator, and its sides with the column first. Empty for any other node."""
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
