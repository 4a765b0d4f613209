"""A session's queries, and the parts of each that a preview could have suggested."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node

_CONNECTIVES = ("CONJUNCTION_AND", "CONJUNCTION_OR")
_QUERY = re.compile(r"\(*\s*(select|from|with|pivot|unpivot)\s", re.IGNORECASE)


@dataclass(frozen=True)
class Fragment:
    """A column that a query names, or a `test` in its WHERE with the columns that it reads."""

    columns: tuple[str, ...]
    test: str | None = None

    @property
    def text(self) -> str:
        return self.test or self.columns[0]


def sessions_in(text: str) -> list[list[str]]:
    r"""Queries stand one to a line, or end in semicolons. A blank line starts a new session.

    >>> sessions_in("a > 1\n-- a remark\nb > 2\n\nc > 3"), sessions_in("FROM t\nLIMIT 3;\nFROM t;")
    ([['a > 1', 'b > 2'], ['c > 3']], [['FROM t\nLIMIT 3', 'FROM t']])
    """
    kept = (line.strip() for line in text.splitlines() if not line.lstrip().startswith(("--", "#")))
    sessions = []
    for block in re.split(r"\n{2,}", "\n".join(kept).strip()):
        queries = re.split(r";$", block, flags=re.M) if block.endswith(";") else block.split("\n")
        sessions.append([query.strip() for query in queries if query.strip()])
    return [session for session in sessions if session]


def is_query(text: str) -> bool:
    """Whether a step is a whole query rather than a condition."""
    return bool(_QUERY.match(text))


def fragments(engine: Engine, step: str, names: list[str], option: str) -> list[Fragment]:
    """The parts of a query or a condition, on a table with these columns."""
    tree = syntax.parse_query(engine, step if is_query(step) else f"FROM t WHERE {step}", option)
    known = {name.lower(): name for name in names}

    def columns(node: Node) -> tuple[str, ...]:
        named = ((syntax.column_name(child) or "").lower() for child in syntax.walk(node))
        return tuple(dict.fromkeys(known[name] for name in named if name in known))

    clauses = (node["where_clause"] for node in syntax.walk(tree) if node.get("where_clause"))
    tests = [
        Fragment(columns(test), syntax.unparse(engine, test))
        for clause in clauses
        for test in _tests(clause)
        if _on_one_row(test, known)
    ]
    return list(dict.fromkeys([*(Fragment((name,)) for name in columns(tree)), *tests]))


def _tests(condition: Node) -> Iterator[Node]:
    if condition.get("type") in _CONNECTIVES:
        for child in condition["children"]:
            yield from _tests(child)
    else:
        yield condition


def _on_one_row(test: Node, known: dict[str, str]) -> bool:
    """Whether a test reads some cells of a row, and nothing else."""
    nodes = list(syntax.walk(test))
    named = [name.lower() for name in map(syntax.column_name, nodes) if name]
    plain = not any(node.get("class") == "SUBQUERY" for node in nodes)
    return plain and bool(named) and all(name in known for name in named)
