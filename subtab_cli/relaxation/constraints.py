"""What a query asks of each column. The name of a hierarchy's node stands for the node's values."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from subtab_cli.binning.values import number_of
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.tree import Node
from subtab_cli.relaxation.hierarchies import GivenHierarchies
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.predicates import And, In, Interval, Not, Or, Predicate, Range, Raw
from subtab_cli.table.queries.conjuncts import Conjunct
from subtab_cli.table.queries.where import interpret
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table

#: From here on, a double cannot tell a whole number from its neighbours.
_INEXACT_INTEGERS = 2**53
_LIKE = re.compile(r"[^']*\sLIKE\s", re.IGNORECASE)
_DATE = re.compile(r"\d+-\d+-\d+")


@dataclass(frozen=True, eq=False)
class Constraint:
    """One condition of a query, with what is needed to widen it.

    A constraint that can be widened has a `column`, and asks for `intervals` of numbers or dates or
    for categorical `values`. Where the user gave an interval as a node's name, `nodes` has that
    node at the same position. A constraint without a column cannot be widened, and `obstacle` says
    why. If its values were respelled, `typed` is the condition as the user gave it. `names_days`
    says that it equates a column of timestamps with dates that were given without a time.
    """

    predicate: Predicate
    column: Column | None = None
    intervals: tuple[Interval, ...] = ()
    values: tuple[str, ...] = ()
    nodes: tuple[Node | None, ...] = ()
    obstacle: str = "only =, IN and ranges of numbers or dates can be"
    typed: Predicate | None = None
    names_days: bool = False

    @classmethod
    def of_intervals(
        cls, column: Column, intervals: Sequence[Interval], nodes: Sequence[Node | None] = ()
    ) -> "Constraint":
        predicate: Predicate = Or(tuple(Range(column, each) for each in intervals))
        if len(intervals) > 1 and all(each.low == each.high for each in intervals):
            predicate = In(column, tuple(each.low for each in intervals))
        return cls(predicate, column, tuple(intervals), nodes=tuple(nodes))

    @classmethod
    def of_values(cls, column: Column, values: Sequence[str]) -> "Constraint":
        return cls(In(column, tuple(values)), column, values=tuple(values))

    @classmethod
    def of_cell(cls, column: Column, value: float | str) -> "Constraint":
        if isinstance(value, str):
            return cls.of_values(column, [value])
        return cls.of_intervals(column, [Interval(value, value)])

    @property
    def is_point(self) -> bool:
        """Whether it asks for exactly one number or date."""
        return len(self.intervals) == 1 and self.intervals[0].low == self.intervals[0].high

    @property
    def asked(self) -> Predicate:
        return self.typed or self.predicate

    def negated(self) -> "Constraint":
        """The constraint for all other rows, including those with a missing value."""
        return Constraint(Not(self.predicate))


def conjunction(constraints: Sequence[Constraint]) -> And:
    return And(tuple(each.predicate for each in constraints))


def read_constraints(
    conjuncts: Sequence[Conjunct], hierarchies: GivenHierarchies, keyword: str
) -> list[Constraint]:
    """One constraint for each column that is compared with constants, and one for each other test.

    `keyword` is the option that gave the conjuncts, for error messages.
    """
    merged: dict[object, Constraint] = {}
    for conjunct in conjuncts:
        for constraint in _read(conjunct, hierarchies, keyword):
            first = merged.setdefault(constraint.column or constraint, constraint)
            if first is not constraint:
                merged[constraint.column] = _intersection(first, constraint)
    return list(merged.values())


def node_constraints(node: Node, table: Table) -> list[Constraint]:
    """The constraints that select a node's rows, one for each of its columns."""
    columns = [table.column(column.name) for column in node.domain.columns]
    if isinstance(node.domain, Categories):
        return [Constraint.of_values(columns[0], node.values)]
    ends = zip(columns, *(end.tolist() for end in node.box), strict=True)
    return [Constraint.of_intervals(column, [Interval(low, high)]) for column, low, high in ends]


def _intersection(first: Constraint, second: Constraint) -> Constraint:
    """Two constraints on the same column as one."""
    both = conjunction([first, second])
    common = (a & b for a in first.intervals for b in second.intervals)
    intervals = tuple(each for each in common if not each.empty)
    values = tuple(value for value in first.values if value in second.values)
    if not intervals and not values:
        raise UsageError(f"{both.where} cannot be widened: the two contradict each other")
    return Constraint(both, first.column, intervals, values)


def _read(conjunct: Conjunct, hierarchies: GivenHierarchies, keyword: str) -> list[Constraint]:
    table, column = hierarchies.table, conjunct.column
    constants = conjunct.constants(table, keyword)
    if column is None or None in constants or not (column.kind.ordered or conjunct.operator == "="):
        fixed = Constraint(_as_typed(conjunct, table, keyword))
        hint = "; unlike LIKE, ILIKE ignores case" if _LIKE.match(conjunct.text) else ""
        return [replace(fixed, obstacle=fixed.obstacle + hint)]
    words = [text for text in constants if text is not None]
    nodes = [hierarchies.named(column, word) for word in words]
    if joint := next((node for node in nodes if node and len(node.domain.columns) > 1), None):
        if len(nodes) > 1:
            raise UsageError(
                f"{option(keyword)}: a name from a joint tree must stand alone after ="
            )
        return node_constraints(joint, table)
    if column.kind.ordered:
        operands = [
            node.interval if node else _point(column, word, hierarchies, keyword)
            for word, node in zip(words, nodes, strict=True)
        ]
        found = _read_ordered(conjunct, operands, nodes, table, keyword)
        at_instants = column.kind is Kind.TIMESTAMP and conjunct.operator == "=" and not any(nodes)
        return [replace(found, names_days=at_instants and all(map(_DATE.fullmatch, words)))]
    if any(nodes):
        values = (node.values if node else [w] for w, node in zip(words, nodes, strict=True))
        return [Constraint.of_values(column, list(dict.fromkeys(chain.from_iterable(values))))]
    predicate = _as_typed(conjunct, table, keyword)
    if column.kind is Kind.BOOLEAN:  # 1, 't' and true are all the category "true"
        words = [_evaluate(table, f"({sql})::BOOLEAN::VARCHAR") for sql in conjunct.operands]
    return [Constraint(predicate, column, values=tuple(words))]


def _read_ordered(
    conjunct: Conjunct,
    operands: Sequence[Interval],
    nodes: Sequence[Node | None],
    table: Table,
    keyword: str,
) -> Constraint:
    """A comparison of numbers or dates. Each operand is a single point or a named node's range."""
    column, first, last = conjunct.column, operands[0], operands[-1]
    assert column is not None
    intervals = {
        "=": operands,
        "between": [Interval(first.low, last.high, open_high=last.open_high)],
        ">=": [Interval(low=first.low)],
        ">": [Interval(low=first.high, open_low=not first.open_high)],
        "<=": [Interval(high=first.high, open_high=first.open_high)],
        "<": [Interval(high=first.low, open_high=True)],
    }[conjunct.operator]
    if any(each.empty for each in intervals):
        raise UsageError(f"{conjunct.text} cannot be widened: its range is empty")
    if any(nodes):
        return Constraint.of_intervals(column, intervals, nodes if conjunct.operator == "=" else ())
    predicate = _as_typed(conjunct, table, keyword)
    limit = _INEXACT_INTEGERS if column.kind is Kind.INTEGER else math.inf
    if not all(abs(each.low) < limit for each in operands):
        return Constraint(predicate, obstacle="its number is too large to measure from")
    return Constraint(predicate, column, tuple(intervals))


def _as_typed(conjunct: Conjunct, table: Table, keyword: str) -> Predicate:
    """A conjunct as a predicate that is still shown in the user's own words."""
    return Raw(interpret(table, conjunct.text, option(keyword)), conjunct.text)


def _point(column: Column, word: str, hierarchies: GivenHierarchies, keyword: str) -> Interval:
    """The interval that holds only the number or date that a constant spells."""
    table = hierarchies.table
    try:
        number = _seconds(table, column, word) if column.kind.temporal else number_of(column, word)
    except ValueError:
        kind = column.kind if column.kind.temporal else "number"
        hint = did_you_mean(word, hierarchies.names(column)) or hierarchies.context_hint(
            column, word
        )
        raise UsageError(
            f'{option(keyword)}: "{word}" is no {kind}, and names no node of "{column.name}"{hint}'
        ) from None
    return Interval(number, number)


def _seconds(table: Table, column: Column, word: str) -> float:
    """A date or time as a `Column.number`. Raises ValueError if it is none.

    DuckDB reads it, because a condition may spell it in any way that SQL allows, such as 2024-3-7.
    """
    cell = Column("cell", "TIME" if column.kind is Kind.TIME else "TIMESTAMPTZ")
    cast = f"SELECT try_cast({literal(word)} AS {cell.type}) AS cell"
    if (seconds := _evaluate(table, f"{cell.number} FROM ({cast})")) is None:
        raise ValueError(f"{word} is no {column.kind}")
    return float(seconds)


def _evaluate(table: Table, sql: str) -> str:
    with blaming(option("where")):
        return table.engine.run(f"SELECT {sql}")[0][0]
