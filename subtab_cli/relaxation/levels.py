"""A constraint's distance to each row, and its generalizations: ever wider versions of it.

A constraint is generalized by replacing its values with those of an ancestor in their hierarchy.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.binning.disc import relaxation_error
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.categories import cluster
from subtab_cli.hierarchy.disc import disc_cut, grow
from subtab_cli.hierarchy.domains import Categories, Domain, Points
from subtab_cli.hierarchy.profiles import Profiles
from subtab_cli.hierarchy.scales import Compression
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.relaxation.constraints import Constraint
from subtab_cli.relaxation.spelling import normalised
from subtab_cli.spelling import option
from subtab_cli.table.predicates import In, Interval, Other, Predicate
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal, lookup

#: A row's distance is capped at this, so that sums of distances stay finite.
_MOST_DISTANCE = 1e9
#: A root with more categories than this is written as IS NOT NULL, instead of as a long list.
MOST_LISTED_VALUES = 30
#: Each step among categories takes this many times as many. Smaller steps would multiply the
#: combinations to rate.
_GROWTH = 4
#: A step on a compressed scale. Far from its centre, this doubles or halves a bound.
_STEP = math.log(2)
#: One level has at most this many steps, which span a factor of a million.
_MOST_STEPS = 20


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
    user gave one. Otherwise a tree is built from the domain when it is needed. With a
    `compression`, numbers are measured on that scale. If it is `even`, each level of a built tree
    reaches as far below the numbers asked for as above them.
    """

    constraint: Constraint
    column: Column
    domain: Domain
    weight: float = 1.0
    axis: int = 0
    hierarchy: Hierarchy | None = None
    compression: Compression | None = None
    even: bool = False

    @property
    def distance(self) -> str:
        """SQL for a row's distance from the constraint. It is valid only where `has_value`."""
        column, domain = self.column, self.domain
        if isinstance(domain, Categories):
            return _category_distance(
                self.constraint.values, column, domain, self._variants(domain)
            )
        intervals = [each.closed(column) for each in self.constraint.intervals]
        gaps = [_gap(column, each, self.compression) for each in intervals]
        gap = gaps[0] if len(gaps) == 1 else f"least({', '.join(gaps)})"
        spread = domain.scale(self.axis)
        if self.compression:
            spread = relaxation_error(self.compression(domain.values[:, 0]), domain.counts)
        return f"{gap} / {literal(spread)}"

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
        levels = [Generalization(self.constraint, 0), *wider]
        return [*levels, Generalization(Constraint(has_value(self.column)), levels[-1].level + 1)]

    def _members(self, domain: Categories) -> list[int]:
        return [domain.positions[v] for v in self.constraint.values if v in domain.positions]

    def _variants(self, domain: Categories) -> list[int]:
        """The members that differ from a value asked for at most in case, accents or spacing."""
        asked = set(map(normalised, self.constraint.values))
        return [at for at, value in enumerate(domain.values) if normalised(value) in asked]

    def _wider_categories(
        self, domain: Categories, rejected: Collection[str]
    ) -> Iterator[Generalization]:
        """First the other spellings of the values, at level 0, and then their ancestors."""
        values = dict.fromkeys(self.constraint.values)

        def with_members(members: Iterable[int]) -> Constraint:
            held = (domain.values[at] for at in members)
            values.update(dict.fromkeys(value for value in held if value not in rejected))
            return Constraint.of_values(self.column, list(values))

        asked = self._members(domain)
        if (variants := self._variants(domain)) != sorted(asked):
            yield Generalization(with_members(variants), 0)
        root = self.hierarchy.root if self.hierarchy else cluster(domain)
        paths = [
            [node for node in root.path(np.array([at])) if not np.isin(node.members, asked).all()]
            for at in asked
        ]
        # A user's tree and PKI's are followed node by node.
        stepwise = not self.hierarchy and isinstance(domain, Profiles) and domain.informed
        distances = domain.distances(np.array(variants, dtype=int))
        for level, nodes in enumerate(_bottom_up(paths), 1):
            members = [at for node in nodes if node for at in node.members.tolist()]
            whole = root in nodes and len(root.members) > MOST_LISTED_VALUES
            added = [at for at in members if stepwise and domain.values[at] not in values]
            for step in _nearest_first(added, distances):
                if not whole or len(step) <= MOST_LISTED_VALUES:
                    yield Generalization(with_members(step), level)
            if whole:
                return
            yield Generalization(with_members(members), level, _name(nodes))

    def _wider_intervals(self, domain: Points) -> Iterator[Generalization]:
        intervals = [each.closed(self.column) for each in self.constraint.intervals]
        starts = list(self._starts(domain, intervals))
        root = self.hierarchy.root if self.hierarchy else grow(domain, disc_cut, leaf_size=1)
        paths = [
            [n for n in root.path(np.array([member])) if _hull(intervals[at], n) != intervals[at]]
            for at, member in starts
        ]
        asked = list(intervals)
        for level, nodes in enumerate(_bottom_up(paths), 1):
            narrower = list(intervals)
            for (at, _), node in zip(starts, nodes, strict=True):
                intervals[at] = _hull(intervals[at], node) if node else intervals[at]
            if self.even and not self.hierarchy:
                intervals = [
                    self._evened(domain, *pair) for pair in zip(asked, intervals, strict=True)
                ]
            for step in self._steps(domain, narrower, intervals):
                yield Generalization(Constraint.of_intervals(self.column, step), level)
            yield Generalization(
                Constraint.of_intervals(self.column, intervals), level, _name(nodes)
            )

    def _evened(self, domain: Points, asked: Interval, wider: Interval) -> Interval:
        """A wider interval with every value that is as near as its farthest.

        A node ends at a cut, and the nearest rows may lie just across it.
        """
        values = domain.values[:, 0]
        scale = self.compression or (lambda numbers: numbers / domain.units[0])
        places, (low, high) = scale(values), scale(np.array([asked.low, asked.high]))
        gaps = np.maximum(low - places, places - high)
        reach = gaps[(wider.low <= values) & (values <= wider.high)].max(initial=0)
        near = values[(gaps > 0) & (gaps <= reach)].tolist()
        return wider.stretched(near[0], near[-1]) if near else wider

    def _steps(
        self, domain: Points, narrower: Sequence[Interval], wider: Sequence[Interval]
    ) -> Iterator[list[Interval]]:
        """On a heavy tail, the intervals on the way from one level to the next.

        A node there may reach from hundreds to millions, though the rows wanted lie at its start.
        """
        if not (scale := self.compression):
            return
        values = domain.values[:, 0]
        places, rings = scale(values), []
        for inner, outer in zip(narrower, wider, strict=True):
            added = (outer.low <= values) & (values <= outer.high)
            low, high = scale(np.array([inner.low, inner.high]))
            beyond = np.maximum(low - places[added], places[added] - high)
            rings.append((values[added], np.ceil(beyond / _STEP)))
        reaches = np.unique(np.concatenate([ring for _, ring in rings]))
        for reach in reaches[reaches > 0][:-1][:_MOST_STEPS]:
            reached = (own[ring <= reach] for own, ring in rings)
            yield [
                inner.stretched(own[0].item(), own[-1].item()) if len(own) else inner
                for inner, own in zip(narrower, reached, strict=True)
            ]

    def _starts(self, domain: Points, intervals: Sequence[Interval]) -> Iterator[tuple[int, int]]:
        """The leaves to generalize from, as pairs of an interval's position and a member.

        They are the members nearest to each finite end, or one member of a node that was named.
        """
        for at, (interval, node) in enumerate(zip_longest(intervals, self.constraint.nodes)):
            ends = {end for end in (interval.low, interval.high) if math.isfinite(end)}
            for member in [node.members[0]] if node else [domain.nearest([end]) for end in ends]:
                yield at, member


def has_value(column: Column) -> Predicate:
    """The rows whose cell is neither missing nor invalid."""
    return Other(In(column, ()))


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


def _nearest_first(members: Sequence[int], distances: Floats) -> Iterator[list[int]]:
    """The nearest member, then the nearest four, sixteen and so on, with their ties, short of all.

    >>> list(_nearest_first(range(7), np.array([9, 8, 7, 3, 3, 2, 1])))
    [[6], [6, 5, 3, 4]]
    """
    ranked = sorted(members, key=distances.__getitem__)
    reaches, size = distances[ranked], 1
    while size < len(ranked):
        size = int(reaches.searchsorted(reaches[size - 1], side="right"))
        if size < len(ranked):
            yield ranked[:size]
        size *= _GROWTH


def _bottom_up(paths: Sequence[Sequence[Node]]) -> Iterator[tuple[Node | None, ...]]:
    """For each level from the lowest up, each path's node there, or None past the path's top."""
    return zip_longest(*(path[::-1] for path in paths))


def _name(nodes: Sequence[Node | None]) -> str | None:
    """The name of the node that all paths have reached, if they have reached the same one."""
    return nodes[0].name if nodes[0] and len(set(nodes)) == 1 else None


def _hull(interval: Interval, node: Node) -> Interval:
    """The smallest interval that holds both an interval and a node's values."""
    return interval.stretched(node.box[0].item(), node.box[1].item())


def _gap(column: Column, interval: Interval, scale: Compression | None) -> str:
    """SQL for how far a cell lies outside an interval."""
    ends = (f"{literal(end)}::DOUBLE" for end in (interval.low, interval.high))
    cell, low, high = (scale.sql(each) if scale else each for each in (column.number, *ends))
    if interval.low == interval.high:
        return f"abs({cell} - {low})"
    below = [f"{low} - {cell}"] if interval.low > -math.inf else []
    above = [f"{cell} - {high}"] if interval.high < math.inf else []
    return f"greatest({', '.join([*below, *above, '0'])})"


def _category_distance(
    asked: Sequence[str], column: Column, domain: Categories, members: list[int]
) -> str:
    """SQL for a cell's distance from the closest member. An unknown category is the farthest."""
    distances = domain.distances(np.array(members, dtype=int))
    far = float(distances.max(initial=1))
    near = {domain.values[at]: float(distances[at]) for at in np.flatnonzero(distances < far)}
    return lookup(column.category, near | dict.fromkeys(asked, 0.0), literal(far), "DOUBLE")
