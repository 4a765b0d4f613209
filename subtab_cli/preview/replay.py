"""Sessions of queries, and the fragments of a query that a preview can show (SubTab, 6.2.2)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from subtab_cli.errors import UsageError
from subtab_cli.preview.result import SubTable
from subtab_cli.results import Result
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.queries.where import interpret
from subtab_cli.table.scans.fetch import select_rows
from subtab_cli.table.table import Table

_CONNECTIVES = ("CONJUNCTION_AND", "CONJUNCTION_OR")
_QUERY = re.compile(r"\(*\s*(select|from|with|pivot|unpivot)\s", re.IGNORECASE)


@dataclass(frozen=True)
class ReplayStep:
    """The fragments of `query` that a method's preview of `previous` has `shown` and `missed`."""

    method: str
    previous: str
    query: str
    shown: tuple[str, ...]
    missed: tuple[str, ...]


@dataclass(frozen=True)
class Replay(Result, view="evaluate.ReplayView"):
    """A step for each method and each pair of consecutive queries."""

    steps: tuple[ReplayStep, ...]

    @property
    def totals(self) -> dict[str, tuple[int, int]]:
        """For each method, the number of fragments that it showed and the number of all."""
        totals: dict[str, tuple[int, int]] = {}
        for step in self.steps:
            shown, parts = totals.get(step.method, (0, 0))
            totals[step.method] = shown + len(step.shown), parts + len(step.shown + step.missed)
        return totals


@dataclass(frozen=True)
class Fragment:
    """A column that a query names, or a `test` in its WHERE with the columns that it reads."""

    columns: tuple[str, ...]
    test: str | None = None

    @property
    def text(self) -> str:
        return self.test or self.columns[0]

    def is_shown(self, preview: SubTable, table: Table) -> bool:
        """Whether a preview of `table` has the columns, and a row that passes the test if any."""
        if not set(self.columns) <= set(preview.columns):
            return False
        if self.test is None:
            return True
        try:
            passes = interpret(table, self.test)
        except UsageError:  # the table has a column of that name but of another type
            return False
        return any(row[0] for row in select_rows(table, preview.rows, [passes]).values())


def sessions_in(text: str) -> list[list[str]]:
    r"""Split text into sessions at blank lines, and into queries at semicolons or else lines.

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
    """The fragments of a query or a condition on the columns `names`. Errors name `option`."""
    tree = syntax.parse_query(engine, step if is_query(step) else f"FROM t WHERE {step}", option)
    known = {name.lower(): name for name in names}

    def columns(node: Node) -> tuple[str, ...]:
        paths = (child.get("column_names", ()) for child in syntax.walk(node))
        named = (".".join(path[at:]).lower() for path in paths for at in range(len(path)))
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
    """The operands of a condition's ANDs and ORs, at any depth."""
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
