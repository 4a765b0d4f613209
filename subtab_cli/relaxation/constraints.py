"""What a user's conditions ask of each column, with nodes' names read as values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.spans import Span
from subtab_cli.hierarchy.tree import Node
from subtab_cli.relaxation.hierarchies import Library
from subtab_cli.relaxation.parse import Condition
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.queries.where import interpret
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import all_of, literals

#: Within a larger expression DuckDB tries a list's values in turn. A subquery is a hash join.
_MOST_COMPARED = 20


@dataclass(frozen=True)
class Request:
    """A condition: `text` is SQL for people and for `--where`, and `test` is SQL for a scan.

    One that can be widened asks for `spans` or `values` of a `column`. Those that were given by
    a name have their node at the same place in `nodes`.
    """

    text: str
    test: str
    column: Column | None = None
    spans: tuple[Span, ...] = ()
    values: tuple[str, ...] = ()
    nodes: tuple[Node | None, ...] = ()
    #: Why it cannot be widened, if it has no column.
    obstacle: str = "only =, IN and ranges of numbers or dates can be"

    @classmethod
    def of_spans(
        cls, column: Column, spans: Sequence[Span], nodes: Sequence[Node | None] = ()
    ) -> "Request":
        def sql(subject: str) -> str:
            if len(spans) > 1 and all(span.low == span.high for span in spans):
                return _among(column, subject, [span.low for span in spans])
            tests = list(dict.fromkeys(span.sql(column, subject) for span in spans))
            return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"

        return cls(sql(column.sql), sql(column.value), column, tuple(spans), (), tuple(nodes))

    @classmethod
    def of_values(cls, column: Column, values: Sequence[str]) -> "Request":
        subject = column.sql if column.kind is Kind.BOOLEAN else column.text
        text = _among(column, subject, values)
        test = _among(column, column.value, values) if column.format else text
        if len(values) > _MOST_COMPARED:
            test = f"{subject} IN (SELECT unnest([{literals(values)}]))"
        return cls(text, test, column, values=tuple(values))

    @classmethod
    def of_cell(cls, column: Column, value: float | str) -> "Request":
        if isinstance(value, str):
            return cls.of_values(column, [value])
        return cls.of_spans(column, [Span(value, value)])

    @property
    def is_point(self) -> bool:
        return len(self.spans) == 1 and self.spans[0].low == self.spans[0].high

    def negated(self) -> "Request":
        """The rows that this one does not select, those with a missing value included."""
        return Request(f"({self.text}) IS NOT TRUE", f"({self.test}) IS NOT TRUE")


def _among(column: Column, subject: str, values: Sequence[float | str]) -> str:
    spelled = ", ".join(map(column.literal, values))
    return f"{subject} = {spelled}" if len(values) == 1 else f"{subject} IN ({spelled})"


def read_requests(conditions: Sequence[Condition], library: Library, option: str) -> list[Request]:
    """One request for each column that is compared with constants, and one for each other test."""
    merged: dict[object, Request] = {}
    for condition in conditions:
        for request in _read(condition, library, option):
            first = merged.setdefault(request.column or request, request)
            if first is not request:
                merged[request.column] = _both(first, request)
    return list(merged.values())


def _both(first: Request, second: Request) -> Request:
    text, test = f"{first.text} AND {second.text}", all_of([first.test, second.test])
    spans = tuple(span for a in first.spans for b in second.spans if not (span := a & b).empty)
    values = tuple(value for value in first.values if value in second.values)
    if not spans and not values:
        raise UsageError(f"{text} cannot be widened: the two contradict each other")
    return Request(text, test, first.column, spans, values)


def _read(condition: Condition, library: Library, option: str) -> Iterator[Request]:
    column = condition.column
    texts = condition.constants(library.table, option)
    if column is None or None in texts or not (column.kind.ordered or condition.operator == "="):
        yield Request(condition.text, interpret(library.table, condition.text, option))
        return
    words = [text for text in texts if text is not None]
    nodes = [library.named(column, word) for word in words]
    if len(nodes) == 1 and nodes[0] and len(nodes[0].domain.columns) > 1:
        yield from box_requests(nodes[0], library)
    elif column.kind.ordered:
        yield _ordered(condition, column, words, nodes, library, option)
    elif any(nodes):
        values = (node.values if node else [w] for w, node in zip(words, nodes, strict=True))
        yield Request.of_values(column, list(dict.fromkeys(v for each in values for v in each)))
    else:
        test = interpret(library.table, condition.text, option)
        if column.kind is Kind.BOOLEAN:
            words = [_cast(library, f"({sql})::BOOLEAN::VARCHAR") for sql in condition.operands]
        yield Request(condition.text, test, column, values=tuple(words))


def box_requests(node: Node, library: Library) -> list[Request]:
    """The conditions that select a node's rows."""
    columns = [library.table.column(column.name) for column in node.domain.columns]
    if isinstance(node.domain, Categories):
        return [Request.of_values(columns[0], node.values)]
    ends = zip(columns, *(end.tolist() for end in node.box), strict=True)
    return [Request.of_spans(column, [Span(low, high)]) for column, low, high in ends]


def _ordered(
    condition: Condition,
    column: Column,
    words: Sequence[str],
    nodes: Sequence[Node | None],
    library: Library,
    option: str,
) -> Request:
    if any(node and len(node.domain.columns) > 1 for node in nodes):
        raise UsageError(f"{option}: a name from a --joint tree must stand alone after =")
    given = [
        Span.of_node(node) if node else Span(x := _number(column, word, library, option), x)
        for word, node in zip(words, nodes, strict=True)
    ]
    first, last = given[0], given[-1]
    spans = {
        "=": given,
        "between": [Span(first.low, last.high, open_high=last.open_high)],
        ">=": [Span(low=first.low)],
        ">": [Span(low=first.high, open_low=not first.open_high)],
        "<=": [Span(high=first.high, open_high=first.open_high)],
        "<": [Span(high=first.low, open_high=True)],
    }[condition.operator]
    if any(span.empty for span in spans):
        raise UsageError(f"{condition.text} cannot be widened: its range is empty")
    if any(nodes):
        return Request.of_spans(column, spans, nodes if condition.operator == "=" else ())
    test = interpret(library.table, condition.text, option)
    # Past 2^53, doubles cannot tell a whole number from its neighbours.
    most = 2**53 if column.kind is Kind.INTEGER else math.inf
    if not all(abs(span.low) < most for span in given):
        return Request(condition.text, test, obstacle="its number is too large to measure from")
    return Request(condition.text, test, column, tuple(spans))


def _number(column: Column, word: str, library: Library, option: str) -> float:
    temporal = "TIME" if column.kind is Kind.TIME else "TIMESTAMPTZ"
    cell = Column("cell", temporal if column.kind.temporal else "DOUBLE")
    read = f"SELECT try_cast({column.literal(word)} AS {cell.type}) AS cell"
    number = _cast(library, f"{cell.number if column.kind.temporal else cell.sql} FROM ({read})")
    if number is None:
        kind = column.kind if column.kind.temporal else "number"
        raise UsageError(
            f'{option}: "{word}" is no {kind}, and names no node of "{column.name}"'
            + (did_you_mean(word, library.names(column)) or library.context_hint(column, word))
        )
    return float(number)


def _cast(library: Library, sql: str) -> str:
    with blaming("--where"):
        return library.table.engine.run(f"SELECT {sql}")[0][0]
