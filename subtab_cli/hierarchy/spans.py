"""Ranges of an ordered column, as users ask for them and as nodes stand for them."""

import math
from dataclasses import dataclass, replace

from subtab_cli.binning.edges import roundest
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.tree import Node
from subtab_cli.table.schema.column import Column, Kind

_STEPS = {Kind.INTEGER: 1, Kind.DATE: 86400}


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`. An open end is not included."""

    low: float = -math.inf
    high: float = math.inf
    open_low: bool = False
    open_high: bool = False

    @classmethod
    def of_node(cls, node: Node) -> "Span":
        """All that a node of one column stands for: its values, and its share of the gaps
        beside them, in which a sample or another table may have more."""
        points = node.domain
        assert isinstance(points, Points)
        values, kind = points.values[:, 0].tolist(), points.columns[0].kind
        low, high = (
            roundest(values[at - 1], values[at], values[at], kind) if 0 < at < len(values) else end
            for at, end in ((node.members[0], -math.inf), (node.members[-1] + 1, math.inf))
        )
        return cls(low, high, open_high=high < math.inf)

    @property
    def empty(self) -> bool:
        return self.low > self.high or (self.low == self.high and (self.open_low or self.open_high))

    def __and__(self, other: "Span") -> "Span":
        low, open_low = max((self.low, self.open_low), (other.low, other.open_low))
        high, closed = min((self.high, not self.open_high), (other.high, not other.open_high))
        return Span(low, high, open_low, not closed)

    def stretched(self, low: float, high: float) -> "Span":
        """The least span that holds this one and both numbers."""
        span = replace(self, low=low, open_low=False) if low <= self.low else self
        return replace(span, high=high, open_high=False) if high >= self.high else span

    def closed(self, column: Column) -> "Span":
        """In a column of whole steps, the same values between ends that are included."""
        step = _STEPS.get(column.kind)
        if step is None or (self.high - self.low <= step and self.open_low and self.open_high):
            return self
        low = (self.low // step + 1) * step if self.open_low else self.low
        high = (-(-self.high // step) - 1) * step if self.open_high else self.high
        return Span(low, high) if low <= high else self

    def sql(self, column: Column, subject: str) -> str:
        """SQL for whether `subject`, a value of the column, is in the span."""
        low, high = column.literal(self.low), column.literal(self.high)
        if self.low == self.high:
            return f"{subject} = {low}"
        tests = []
        if self.low > -math.inf:
            tests.append(f"{subject} {'>' if self.open_low else '>='} {low}")
        if self.high < math.inf:
            tests.append(f"{subject} {'<' if self.open_high else '<='} {high}")
        if len(tests) == 2 and not self.open_low and not self.open_high:
            return f"{subject} BETWEEN {low} AND {high}"
        return " AND ".join(tests) or f"{subject} IS NOT NULL"
