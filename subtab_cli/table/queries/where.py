"""`--where`: a user's condition, read by what the columns mean.

`price > 5` compares numbers even if a few cells made `price` text, and NaN meets no comparison.
`IS NULL` finds every missing cell, blanks and NaN included, but no invalid one.
"""

from dataclasses import replace

from subtab_cli import spelling
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.table.engine.errors import QUERY_FAULTS, blaming
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.dotted import parse_condition
from subtab_cli.table.queries.functions import kinds_called, with_clock_stopped
from subtab_cli.table.queries.inputs import other_relations, protecting_files
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import FORMATS
from subtab_cli.table.schema.money import amount_formats
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table
from subtab_cli.words import plural

_CONNECTIVES = ("CONJUNCTION_AND", "CONJUNCTION_OR", "OPERATOR_NOT")
_WIDER = {"BIGINT": "DOUBLE", "DATE": "TIMESTAMP"}
_NULL_TESTS = ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL")
_LIST_TESTS = ("COMPARE_IN", "COMPARE_NOT_IN")


def narrow(table: Table, condition: str, option: str | None = None) -> Table:
    """The rows that meet a user's condition, with their numbers kept."""
    return table.filter(interpret(table, condition, option))


def interpret(table: Table, condition: str, option: str | None = None) -> str:
    """A user's condition as SQL on the stored columns, checked, with a note on invalid cells."""
    option = option or spelling.option("where")
    meant, parsed = rewrite(table, condition, option)
    relations = other_relations(syntax.parse_expression(table.engine, meant, option))
    with blaming(option, table), protecting_files(table.engine, relations):
        table.engine.describe(table.filter(meant).sql)
        if relations:  # only running the condition shows every file that it opens
            count_where(table, [meant])
    invalid = count_where(table, [column.invalid for column in parsed])
    for column, count in zip(parsed, invalid, strict=True):
        if count:
            cells = plural(count, "cell")
            note(f'{option} matches none of the {cells} of "{column.name}" with no {column.kind}')
    return meant


def rewrite(table: Table, condition: str, option: str) -> tuple[str, list[Column]]:
    """The SQL alone, and the text columns that it reads as numbers or dates."""
    tree = parse_condition(table, condition, option)
    table.refuse_ambiguous(syntax.column_names(tree))
    if chance := kinds_called(tree).get("volatile"):
        raise UsageError(
            f"{option}: {chance}() would pick other rows in each scan; use {spelling.option('sql')}"
        )
    tree = with_clock_stopped(table.engine, tree, table.names)
    reader = _Reader(table, tree, option)
    meant = syntax.unparse(table.engine, syntax.substitute(tree, reader.read_test))
    if any(node.get("class") == "SUBQUERY" for node in syntax.walk(tree)):
        # DuckDB would turn a bare subquery into a join, which loses the order of the rows.
        meant = f"coalesce({meant}, false)"
    return meant, list(reader.parsed.values())


def _widened(table: Table, column: Column) -> Column:
    """The column with a wider format, if cells outside the sample need one.

    A column whose sample holds only integers may still hold 2.5 elsewhere.
    """
    if column.format is None or column.format.type not in _WIDER:
        return column
    styles = [column.format.style] if column.format.style else [None, "point"]
    known = amount_formats(column.currency) if column.currency else FORMATS
    wider = (f for f in known if f.type == _WIDER[column.format.type] and f.style in styles)
    choices = [column, *(replace(column, format=format_) for format_ in wider)]
    rescued = count_where(
        table.filter(column.invalid), [f"{each.value} IS NOT NULL" for each in choices]
    )
    best = choices[rescued.index(max(rescued))]
    if best is column:
        return column
    lost = f"{column.value} IS NOT NULL AND {best.value} IS NULL"
    return column if count_where(table, [lost])[0] else best


class _Reader:
    """Rewrites each test in a condition to use the values that its columns mean."""

    def __init__(self, table: Table, tree: Node, option: str) -> None:
        self.table, self.option = table, option
        self.parsed: dict[str, Column] = {}
        named = {name.lower() for name in syntax.column_names(tree)}
        used = [column for column in table.columns if column.name.lower() in named]
        texts = tuple(column for column in used if column.type == "VARCHAR" and not column.format)
        if texts:
            sampled = table if table.has_sample else replace(table, columns=texts)
            used += [each for each in sampled.sample.table.columns if each.name.lower() in named]
        by_name = {column.name.lower(): column for column in used}
        self.columns = {name: _widened(table, column) for name, column in by_name.items()}

    def read_test(self, node: Node) -> Node | None:
        if node.get("type") in _CONNECTIVES:
            return None
        if node.get("type") in _NULL_TESTS and (column := self._column(node["children"][0])):
            negated = "NOT " if node["type"] == "OPERATOR_IS_NOT_NULL" else ""
            return self._parse(negated + column.missing)
        used = [column for child in syntax.walk(node) if (column := self._column(child))]
        spelled = [column for column in used if column.format]
        compares = node.get("class") in ("COMPARISON", "BETWEEN") or node.get("type") in _LIST_TESTS
        changed = spelled + [column for column in used if column.floating and compares]
        if not changed or any(child.get("class") == "SUBQUERY" for child in syntax.walk(node)):
            return node
        values = {column: self._parse(column.value) for column in changed}
        meant = syntax.substitute(node, lambda child: values.get(self._column(child)))  # type: ignore[arg-type]
        if spelled and not self._runs(meant, node, spelled):
            return node  # a test of the text itself, such as `price LIKE '%kg'`
        self.parsed |= {column.name: column for column in spelled}
        return meant

    def _column(self, node: Node) -> Column | None:
        return self.columns.get((syntax.top_level_column(node) or "").lower())

    def _parse(self, sql: str) -> Node:
        return syntax.parse_expression(self.table.engine, sql, self.option)

    def _runs(self, meant: Node, typed: Node, spelled: list[Column]) -> bool:
        """Whether a test is valid SQL on the parsed values, and its string literals parse too."""
        engine = self.table.engine
        nodes = syntax.walk(typed) if typed.get("class") != "FUNCTION" else ()
        texts = [node["text"] for node in nodes if node.get("kind") == "STRING"]
        try:
            engine.describe(self.table.filter(syntax.unparse(engine, meant)).sql)
            if len(spelled) == 1 and texts:
                casts = (f"{literal(text)}::{spelled[0].value_type}" for text in texts)
                engine.run(f"SELECT {', '.join(casts)}")
        except QUERY_FAULTS:
            return False
        return True
