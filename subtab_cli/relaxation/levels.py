"""How far each row is from a request, and the ever wider requests above it in a hierarchy."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.domains import Categories, Domain, Points
from subtab_cli.hierarchy.spans import Span
from subtab_cli.hierarchy.tree import Node
from subtab_cli.relaxation.constraints import Request
from subtab_cli.relaxation.hierarchies import Library
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal, lookup

#: No distance counts for more, so that sums of distances stay finite.
FARTHEST = 1e9
#: A root with more values than this is written as "any value".
_MOST_LISTED = 30


@dataclass(frozen=True)
class Rung:
    """A request `level` climbs above the one made. `name` is its node's, if that has one."""

    request: Request
    level: int
    name: str | None = None


@dataclass(frozen=True)
class Wish:
    """A request that may be widened. In a joint `domain`, its column is at `axis`."""

    request: Request
    column: Column
    domain: Domain
    weight: float = 1.0
    axis: int = 0

    @property
    def distance(self) -> str:
        """SQL for a row's distance from the request, where the cell has a value."""
        if isinstance(self.domain, Categories):
            return _category_distance(self.column, self.domain, self._members(self.domain))
        gaps = [_gap(self.column, span.closed(self.column)) for span in self.request.spans]
        gap = gaps[0] if len(gaps) == 1 else f"least({', '.join(gaps)})"
        return f"{gap} / {literal(self.domain.scale(self.axis))}"

    @property
    def present(self) -> str:
        return f"{self.column.value} IS NOT NULL"

    def ladder(self, library: Library, rejected: Collection[str] = ()) -> list[Rung]:
        """The request, and each wider one up to the one that takes any value."""
        climbs = (
            self._category_climbs(self.domain, library, rejected)
            if isinstance(self.domain, Categories)
            else self._number_climbs(self.domain, library)
        )
        # The table may hold values that a file's tree, or one from a sample, has not seen.
        anything = Request(f"{self.column.sql} IS NOT NULL", self.present)
        steps = [(self.request, None), *climbs, (anything, None)]
        return [Rung(request, level, name) for level, (request, name) in enumerate(steps)]

    def _members(self, domain: Categories) -> list[int]:
        return [domain.positions[v] for v in self.request.values if v in domain.positions]

    def _category_climbs(
        self, domain: Categories, library: Library, rejected: Collection[str]
    ) -> Iterator[tuple[Request, str | None]]:
        asked = self._members(domain)
        root = library.root(self.column, domain, asked)
        paths = [
            [node for node in root.path(np.array([at])) if not np.isin(node.members, asked).all()]
            for at in asked
        ]
        values = dict.fromkeys(self.request.values)
        for nodes in _levels(paths):
            if root in nodes and len(root.members) > _MOST_LISTED:
                return
            held = (value for node in nodes if node for value in node.values)
            values |= dict.fromkeys(value for value in held if value not in rejected)
            yield Request.of_values(self.column, list(values)), _name(nodes)

    def _number_climbs(
        self, domain: Points, library: Library
    ) -> Iterator[tuple[Request, str | None]]:
        spans = [span.closed(self.column) for span in self.request.spans]
        starts: list[tuple[int, int]] = []
        for at, (span, node) in enumerate(zip_longest(spans, self.request.nodes)):
            ends = {end for end in (span.low, span.high) if math.isfinite(end)}
            members = [node.members[0]] if node else [domain.nearest([end]) for end in ends]
            starts += [(at, member) for member in members]
        root = library.root(self.column, domain, [member for _, member in starts])
        paths = [
            [node for node in root.path(np.array([member])) if _hull(spans[at], node) != spans[at]]
            for at, member in starts
        ]
        for nodes in _levels(paths):
            for (at, _), node in zip(starts, nodes, strict=True):
                spans[at] = _hull(spans[at], node) if node else spans[at]
            yield Request.of_spans(self.column, spans), _name(nodes)


def mean_distance(wishes: Sequence[Wish]) -> str:
    """SQL for a row's distance from all the wishes."""
    total = sum(wish.weight for wish in wishes)
    if not total:
        raise UsageError("--weight leaves no column with a weight above 0")
    terms = [f"{literal(w.weight / total)} * ({w.distance})" for w in wishes if w.weight]
    return f"least({sum_of(terms)}, {literal(FARTHEST)})"


def sum_of(terms: Sequence[str]) -> str:
    """SQL for a sum, by halves. DuckDB plans a long chain slowly, and refuses one of 1,000."""
    half = len(terms) // 2
    return f"({sum_of(terms[:half])} + {sum_of(terms[half:])})" if half else terms[0]


def _levels(paths: Sequence[Sequence[Node]]) -> Iterator[tuple[Node | None, ...]]:
    """Paths from the root, climbed side by side from their lower ends."""
    return zip_longest(*(path[::-1] for path in paths))


def _name(nodes: Sequence[Node | None]) -> str | None:
    return nodes[0].name if nodes[0] and len(set(nodes)) == 1 else None


def _hull(span: Span, node: Node) -> Span:
    return span.stretched(node.box[0].item(), node.box[1].item())


def _gap(column: Column, span: Span) -> str:
    if span.low == span.high:
        return f"abs({column.number} - {literal(span.low)}::DOUBLE)"
    below = [f"{literal(span.low)}::DOUBLE - {column.number}"] if span.low > -math.inf else []
    above = [f"{column.number} - {literal(span.high)}::DOUBLE"] if span.high < math.inf else []
    return f"greatest({', '.join([*below, *above, '0'])})"


def _category_distance(column: Column, domain: Categories, members: list[int]) -> str:
    distances = domain.distances(np.array(members, dtype=int))
    near = {domain.values[at]: float(distances[at]) for at in np.flatnonzero(distances < 1)}
    return lookup(column.category, near, "1", "DOUBLE")
