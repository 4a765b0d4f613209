"""A constraint's distance to each row, and its generalizations: ever wider versions of it.

A constraint is generalized by replacing its values with those of an ancestor in their hierarchy.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.disc import disc_cut, grow
from subtab_cli.hierarchy.domains import Categories, Domain, Points
from subtab_cli.hierarchy.pki import cluster
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.relaxation.constraints import Constraint
from subtab_cli.spelling import option
from subtab_cli.table.predicates import In, Interval, Other, Predicate
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal, lookup

#: A row's distance is capped at this, so that sums of distances stay finite.
_MOST_DISTANCE = 1e9
#: Distances and errors are rounded to this many decimals. That hides float noise, and lets a scan
#: sum them as integers, whose total does not depend on the order of the rows.
DISTANCE_DECIMALS = 9
#: A root with more categories than this is written as IS NOT NULL, instead of as a long list.
_MOST_ROOT_VALUES = 30

#: A wider constraint, and the name of the node that it selects, if that has one.
_Wider = tuple[Constraint, str | None]


@dataclass(frozen=True)
class Generalization:
    """A constraint `level` levels above the one asked for, with the `name` of its node, if any."""

    constraint: Constraint
    level: int
    name: str | None = None


@dataclass(frozen=True)
class Relaxable:
    """A constraint that may be widened, with the domain in which its distances are measured.

    In a joint domain, its column is the one at `axis`. `hierarchy` is the column's own tree if the
    user gave one. Otherwise a tree is built from the domain when it is needed.
    """

    constraint: Constraint
    column: Column
    domain: Domain
    weight: float = 1.0
    axis: int = 0
    hierarchy: Hierarchy | None = None

    @property
    def distance(self) -> str:
        """SQL for a row's distance from the constraint. It is valid only where `has_value`."""
        column, domain = self.column, self.domain
        if isinstance(domain, Categories):
            return _category_distance(column, domain, self._members(domain))
        gaps = [_gap(column, each.closed(column)) for each in self.constraint.intervals]
        gap = gaps[0] if len(gaps) == 1 else f"least({', '.join(gaps)})"
        return f"{gap} / {literal(domain.scale(self.axis))}"

    @property
    def has_value(self) -> Predicate:
        """The rows whose cell is neither missing nor invalid."""
        return Other(In(self.column, ()))

    def generalizations(self, rejected: Collection[str] = ()) -> list[Generalization]:
        """The constraint itself, then each wider one, and last the one that takes any value.

        That last level is above the root: the table may hold values that the tree does not, if the
        tree came from a file or a sample. No level lists a `rejected` category.
        """
        wider = (
            self._wider_categories(self.domain, rejected)
            if isinstance(self.domain, Categories)
            else self._wider_intervals(self.domain)
        )
        levels = [(self.constraint, None), *wider, (Constraint(self.has_value), None)]
        return [Generalization(each, level, name) for level, (each, name) in enumerate(levels)]

    def _members(self, domain: Categories) -> list[int]:
        return [domain.positions[v] for v in self.constraint.values if v in domain.positions]

    def _wider_categories(self, domain: Categories, rejected: Collection[str]) -> Iterator[_Wider]:
        asked = self._members(domain)
        root = self.hierarchy.root if self.hierarchy else cluster(domain)
        paths = [
            [node for node in root.path(np.array([at])) if not np.isin(node.members, asked).all()]
            for at in asked
        ]
        values = dict.fromkeys(self.constraint.values)
        for nodes in _bottom_up(paths):
            if root in nodes and len(root.members) > _MOST_ROOT_VALUES:
                return
            held = (value for node in nodes if node for value in node.values)
            values |= dict.fromkeys(value for value in held if value not in rejected)
            yield Constraint.of_values(self.column, list(values)), _name(nodes)

    def _wider_intervals(self, domain: Points) -> Iterator[_Wider]:
        intervals = [each.closed(self.column) for each in self.constraint.intervals]
        starts = list(self._starts(domain, intervals))
        if self.hierarchy:
            root = self.hierarchy.root
        else:
            root = grow(domain, disc_cut, leaf_size=1, toward=[member for _, member in starts])
        paths = [
            [n for n in root.path(np.array([member])) if _hull(intervals[at], n) != intervals[at]]
            for at, member in starts
        ]
        for nodes in _bottom_up(paths):
            for (at, _), node in zip(starts, nodes, strict=True):
                intervals[at] = _hull(intervals[at], node) if node else intervals[at]
            yield Constraint.of_intervals(self.column, intervals), _name(nodes)

    def _starts(self, domain: Points, intervals: Sequence[Interval]) -> Iterator[tuple[int, int]]:
        """The leaves to generalize from, as pairs of an interval's position and a member.

        They are the members nearest to each finite end, or one member of a node that was named.
        """
        for at, (interval, node) in enumerate(zip_longest(intervals, self.constraint.nodes)):
            ends = {end for end in (interval.low, interval.high) if math.isfinite(end)}
            for member in [node.members[0]] if node else [domain.nearest([end]) for end in ends]:
                yield at, member


def mean_distance(relaxables: Sequence[Relaxable]) -> str:
    """SQL for a row's error: the weighted mean of its distances from the constraints."""
    total = sum(each.weight for each in relaxables)
    if not total:
        raise UsageError(f"{option('weights')} leaves no column with a weight above 0")
    terms = [f"{literal(r.weight / total)} * ({r.distance})" for r in relaxables if r.weight]
    return f"least({sum_of(terms)}, {literal(_MOST_DISTANCE)})"


def sum_of(terms: Sequence[str]) -> str:
    """SQL for a sum, nested as a balanced tree.

    DuckDB plans a long chain of additions slowly, and refuses one of 1,000.
    """
    half = len(terms) // 2
    return f"({sum_of(terms[:half])} + {sum_of(terms[half:])})" if half else terms[0]


def _bottom_up(paths: Sequence[Sequence[Node]]) -> Iterator[tuple[Node | None, ...]]:
    """For each level from the lowest up, each path's node there, or None past the path's top."""
    return zip_longest(*(path[::-1] for path in paths))


def _name(nodes: Sequence[Node | None]) -> str | None:
    """The name of the node that all paths have reached, if they have reached the same one."""
    return nodes[0].name if nodes[0] and len(set(nodes)) == 1 else None


def _hull(interval: Interval, node: Node) -> Interval:
    """The smallest interval that holds both an interval and a node's values."""
    return interval.stretched(node.box[0].item(), node.box[1].item())


def _gap(column: Column, interval: Interval) -> str:
    """SQL for how far a cell lies outside an interval."""
    low, high = interval.low, interval.high
    if low == high:
        return f"abs({column.number} - {literal(low)}::DOUBLE)"
    below = [f"{literal(low)}::DOUBLE - {column.number}"] if low > -math.inf else []
    above = [f"{column.number} - {literal(high)}::DOUBLE"] if high < math.inf else []
    return f"greatest({', '.join([*below, *above, '0'])})"


def _category_distance(column: Column, domain: Categories, members: list[int]) -> str:
    """SQL for a cell's distance from the closest member. An unknown category is at distance 1."""
    distances = domain.distances(np.array(members, dtype=int))
    near = {domain.values[at]: float(distances[at]) for at in np.flatnonzero(distances < 1)}
    return lookup(column.category, near, "1", "DOUBLE")
