"""The columns and conditions that a database can apply before it sends a table's rows.

A test is translated from its syntax tree, and only if it is known to mean the same on the server.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from subtab_cli.options.reading import Reading, listed
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.schema.column import Kind, kind_of
from subtab_cli.table.sources.databases.database import Operand
from subtab_cli.table.sql import literal, unique_names

_CONNECTIVES = {"CONJUNCTION_AND": " AND ", "CONJUNCTION_OR": " OR "}
_NULL_TESTS = {"OPERATOR_IS_NULL": "IS NULL", "OPERATOR_IS_NOT_NULL": "IS NOT NULL"}
_EQUALITIES = {"COMPARE_EQUAL": "=", "COMPARE_NOTEQUAL": "<>"}
_COMPARISONS = _EQUALITIES | {
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}
_LIKES = {"~~": "LIKE", "!~~": "NOT LIKE"}
_DAY = r"\d{4}-\d\d-\d\d"
#: The constants that every database reads alike. Up to 15 digits, a double rounds in one way.
_CONSTANTS = {
    Kind.BOOLEAN: ("BOOLEAN", r"true|false"),
    Kind.INTEGER: ("INTEGER NUMERIC", r"-?\d{1,18}|-?(?=.{,16}$)\d+\.\d+"),
    Kind.NUMBER: ("INTEGER NUMERIC", r"-?(?=.{,15}$)\d+(\.\d+)?"),
    Kind.DATE: ("STRING", _DAY),
    Kind.TIMESTAMP: ("STRING", rf"{_DAY}([ T]\d\d:\d\d(:\d\d(\.\d{{1,6}})?)?)?"),
    Kind.TEXT: ("STRING", r"[^\0]*"),
}
#: A text column may hold values of these types, and `where` then compares the values.
_MEANINGS = ("DOUBLE", "BOOLEAN", "TIMESTAMP", "TIME")


def needed_columns(names: Sequence[str], reading: Reading, sql: str) -> list[str] | None:
    """The columns that `columns` and `exclude` keep or that `sql` may use, or None for all.

    It is None too if an option names no column, so that the usual message can say so.
    """
    if unique_names(names) != list(names) or re.search(r"(?i)\bcolumns\s*\(|#\d|\bt\b", sql):
        return None
    wanted, excluded = _parts(names, reading.get("columns")), _parts(names, reading.get("exclude"))
    if wanted:
        # A dotted name is a field of a struct.
        owners = [
            {name for name in names if f"{part}.".startswith(f"{name.lower()}.")}
            for part in wanted | excluded
        ]
        if not all(owners):
            return None
        kept = set().union(*owners)
    elif excluded <= set(map(str.lower, names)):
        kept = {name for name in names if name.lower() not in excluded}
    else:
        return None
    needed = [name for name in names if name in kept or is_mentioned(name, sql)]
    return needed if 0 < len(needed) < len(names) else None


def is_mentioned(name: str, sql: str) -> bool:
    """Whether a name stands anywhere in some SQL, though perhaps only within a text."""
    spelled = re.escape(name.replace('"', '""'))
    return bool(re.search(rf"(?<!\w){spelled}(?!\w)", sql, re.IGNORECASE))


def _parts(names: Sequence[str], given: str | Sequence[str] | None) -> set[str]:
    return {
        part.strip().lower()
        for name in listed(given)
        for part in ([name] if name in names else name.split(","))
    }


class PushedCondition(NamedTuple):
    """The server's SQL for a part of a condition, and whether that part is all of it."""

    sql: str | None = None
    is_whole: bool = False


def pushed_condition(
    engine: Engine, where: str, names: Sequence[str], operands: Mapping[str, Operand]
) -> PushedCondition:
    """The conjuncts of a condition that mean the same on the server."""
    if not operands or unique_names(names) != list(names):
        return PushedCondition()
    tree = syntax.parse_expression(engine, where, option("where"))
    translator = _Translator(engine, {name.lower(): each for name, each in operands.items()})
    pushed, conjuncts = [], tree["children"] if tree["type"] == "CONJUNCTION_AND" else [tree]
    for conjunct in conjuncts:
        try:
            pushed.append(translator.test(conjunct))
        except _UntranslatableError:
            # What a text column means is inferred from the rows that arrive, so all of them must.
            used = map(translator.operands.get, map(str.lower, syntax.column_names(conjunct)))
            if any(operand and operand.type == "VARCHAR" for operand in used):
                return PushedCondition()
    return PushedCondition(" AND ".join(pushed) or None, is_whole=len(pushed) == len(conjuncts))


class _UntranslatableError(Exception):
    """A test may mean something else on the server."""


class _Translator:
    def __init__(self, engine: Engine, operands: Mapping[str, Operand]) -> None:
        self.engine, self.operands = engine, operands

    def test(self, node: Node) -> str:
        type_, children = node["type"], node.get("children", [])
        if type_ in _CONNECTIVES:
            return f"({_CONNECTIVES[type_].join(map(self.test, children))})"
        if type_ == "OPERATOR_NOT":
            return f"(NOT {self.test(children[0])})"
        if type_ in _NULL_TESTS:
            # In text, a blank cell is missing too.
            return f"({self._operand(children[0], texts=False).sql} {_NULL_TESTS[type_]})"
        if type_ == "COLUMN_REF" and self._operand(node).type == "BOOLEAN":
            return self._operand(node).sql
        return f"({self._comparison(node)})"

    def _comparison(self, node: Node) -> str:
        type_ = node["type"]
        if type_ in _COMPARISONS:
            sides = [node["left"], node["right"]]
            column = next((side for side in sides if syntax.column_name(side)), sides[0])
            operand = self._operand(column, texts=type_ in _EQUALITIES)
            spelled = (operand.sql if s is column else self._constant(s, operand) for s in sides)
            return f" {_COMPARISONS[type_]} ".join(spelled)
        if type_ == "COMPARE_BETWEEN":
            operand = self._operand(node["input"], texts=False)
            low, high = (self._constant(node[end], operand) for end in ("lower", "upper"))
            return f"{operand.sql} BETWEEN {low} AND {high}"
        if type_ == "COMPARE_IN":
            operand = self._operand(node["children"][0])
            values = ", ".join(self._constant(each, operand) for each in node["children"][1:])
            return f"{operand.sql} IN ({values})"
        if like := _LIKES.get(node.get("function_name", "")):
            column, pattern = (argument["expression"] for argument in node["arguments"])
            if (operand := self._operand(column)).type == "VARCHAR":
                return f"{operand.sql} {like} {self._constant(pattern, operand)} ESCAPE ''"
        raise _UntranslatableError

    def _operand(self, node: Node, *, texts: bool = True) -> Operand:
        path = node.get("column_names", ())
        operand = self.operands.get(path[0].lower()) if len(path) == 1 else None
        if operand is None or (not texts and kind_of(operand.type) is Kind.TEXT):
            raise _UntranslatableError
        return operand

    def _constant(self, node: Node, operand: Operand) -> str:
        kind = kind_of(operand.type)
        if node["type"] == "OPERATOR_CAST" and kind.temporal:
            if node["type_expr"].get("type_name", "").upper() not in ("DATE", kind.name):
                raise _UntranslatableError
            kind, node = kind_of(node["type_expr"]["type_name"].upper()), node["child"]
        classes, pattern = _CONSTANTS[kind]
        given = node.get("literal", {})
        text = given.get("text", "")
        if given.get("kind") not in classes.split() or not re.fullmatch(pattern, text, re.ASCII):
            raise _UntranslatableError
        if given["kind"] != "STRING":
            return text
        if operand.type == "VARCHAR":
            if any(self._cast(text, meaning) for meaning in _MEANINGS):
                raise _UntranslatableError
            return literal(text)
        if (value := self._cast(text, operand.type)) is None:
            raise _UntranslatableError
        return literal(value)

    def _cast(self, text: str, type_: str) -> str | None:
        return self.engine.run(f"SELECT try_cast({literal(text)} AS {type_})::VARCHAR")[0][0]
