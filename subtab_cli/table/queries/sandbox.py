"""A sandbox for SQL conditions from untrusted files: they may read only the current row."""

import re
from collections.abc import Iterator
from functools import cache

import duckdb
import numpy as np

from subtab_cli.errors import UsageError
from subtab_cli.table.engine.errors import QUERY_FAULTS, first_line
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.functions import BARE_CLOCK, built_in
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.queries.where import rewrite
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Sample, Table

#: What an expression may raise because of a column's type or a cell's value.
EXPRESSION_FAULTS = (
    *QUERY_FAULTS,
    duckdb.InvalidInputException,
    duckdb.NotImplementedException,
    duckdb.TypeMismatchException,
)

_CLASSES = {
    *("BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION"),
    *("CONSTANT", "FUNCTION", "LAMBDA", "OPERATOR", "TYPE"),
}
_REFUSED_CLASSES = {"SUBQUERY": "a subquery", "WINDOW": "a window function", "STAR": "*"}
# Functions that DuckDB calls deterministic, but that read the session or the catalog, or run SQL
# given as text.
_OUTSIDE = re.compile(
    r"(current_(?!date|local)|get(env|variable|_block)|in_search|txid_|pg_|has_|inet_|duckdb_|__"
    r"|index_key|write_log|(session_)?user$|version$|.*_description$|.*serialize_)"
)


def vet(engine: Engine, expression: str, place: str) -> tuple[str, ...]:
    """The names of the columns that an expression reads. It may read nothing else but the clock.

    A name such as `actor.login` is given whole, though the column may be `actor`.
    Nothing is bound or run here, because binding alone can open a file.
    """
    tree = syntax.parse_expression(engine, expression, place)
    nodes = [node for node in syntax.walk(tree) if "class" in node]
    for node in nodes:
        if what := _refusal(node):
            raise UsageError(f"{place} may read only the row, so it cannot use {what}")
    bound = syntax.lambda_parameters(tree)
    return tuple(dict.fromkeys(".".join(path) for path in _paths(tree) if path[0] not in bound))


def condition_on(table: Table, expression: str, place: str) -> str:
    """A vetted condition as SQL, read as `--where` reads it. The table's types must be inferred."""
    # The columns know their formats, so a sample of no rows spares a scan for each condition.
    known = table.with_sample(Sample(table, np.empty(0, np.int64), table.size))
    return rewrite(known, expression, place)[0]


def vet_pattern(engine: Engine, pattern: str, place: str) -> None:
    try:
        engine.run(f"SELECT regexp_full_match('', {literal(pattern)})")
    except EXPRESSION_FAULTS as error:
        raise UsageError(f"{place} is no regular expression: {first_line(error)}") from error


def _paths(tree: Node) -> Iterator[list[str]]:
    for node in syntax.walk(tree):
        if node.get("class") == "COLUMN_REF" and node["column_names"][0].lower() not in BARE_CLOCK:
            yield node["column_names"]
        elif node.get("class") == "FUNCTION" and node["schema"] not in ("", "main"):
            yield [node["catalog"] or node["schema"]]  # the subject of a call such as name.lower()


def _refusal(node: Node) -> str | None:
    if node["class"] not in _CLASSES:
        return _REFUSED_CLASSES.get(node["class"], "a parameter or a position")
    if node["class"] != "FUNCTION" or node["is_operator"]:
        return None
    name = node["function_name"].lower()
    return None if name in _row_functions() else f"{name}()"


@cache
def _row_functions() -> frozenset[str]:
    """The built-in functions that depend only on their arguments, and macros made of those."""
    listed = [each for each in built_in() if each[1] in ("scalar", "macro", "aggregate")]
    refused = {
        name
        for name, type_, stability, _ in listed
        if type_ == "aggregate" or stability == "VOLATILE" or _OUTSIDE.match(name)
    }
    refused |= {"select", "unnest"}
    for name, _, _, body in listed:
        if body and refused & set(re.findall(r"\w+", re.sub("'[^']*'", "", body.lower()))):
            refused.add(name)
    return frozenset({name for name, *_ in listed} - refused | {"date"})
