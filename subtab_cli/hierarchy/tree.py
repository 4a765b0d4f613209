"""A hierarchy, its nodes, and the invariants that every tree must satisfy.

Nodes are immutable. Counts, errors and correlations are computed from a node's values on demand,
so an edit never has to update them.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.binning.edges import roundest
from subtab_cli.hierarchy.domains import Categories, Domain, Points
from subtab_cli.hierarchy.profiles import Profiles
from subtab_cli.hierarchy.sequences import Sequences
from subtab_cli.table.predicates import Interval

#: Very skewed values are split off one at a time. This limit keeps the recursion shallow.
MOST_LEVELS = 64


class LazyChildren(Sequence["Node"]):
    """Nodes without names, which are made when first read. A drawing reads few of a tree's."""

    def __init__(self, make: Callable[[], Iterable["Node"]]) -> None:
        self._make = make

    @cached_property
    def _nodes(self) -> tuple["Node", ...]:
        return tuple(self._make())

    def __getitem__(self, at: Any) -> Any:
        return self._nodes[at]

    def __len__(self) -> int:
        return len(self._nodes)

    def __iter__(self) -> Iterator["Node"]:
        return iter(self._nodes)

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        """A result can be pickled, which the function that makes the nodes cannot."""
        return tuple, (self._nodes,)


@dataclass(frozen=True, eq=False)
class Node:
    """A set of a domain's values. Its children, if it has any, partition that set."""

    domain: Domain = field(repr=False)
    members: Ints = field(repr=False)
    children: Sequence["Node"] = field(default=(), repr=False)
    name: str | None = None

    @classmethod
    def over(cls, children: Iterable["Node"], name: str | None = None) -> "Node":
        """A new parent of some nodes. Ranges are sorted ascending, and categories by frequency."""
        nodes = list(children)
        domain = nodes[0].domain
        if isinstance(domain, Categories):
            nodes.sort(key=lambda node: (-node.count, node.members[0]))
        elif not domain.joint:
            nodes.sort(key=lambda node: node.members[0])
        members = np.sort(np.concatenate([node.members for node in nodes]))
        return cls(domain, members, tuple(nodes), name)

    @classmethod
    def joining(cls, nodes: Sequence["Node"]) -> "Node":
        """A new parent of some nodes, or the node itself if there is only one."""
        return cls.over(nodes) if len(nodes) > 1 else nodes[0]

    @cached_property
    def count(self) -> int:
        """The number of rows."""
        return int(self.domain.counts[self.members].sum())

    @cached_property
    def content(self) -> str:
        """The node's values for a reader, such as `80 to 618` or `AA, DL and UA`."""
        return self.domain.label(self.members)

    @property
    def label(self) -> str:
        return self.name or self.content

    @cached_property
    def error(self) -> float | None:
        """The relaxation error, in seconds for dates and times. None in a tree built by PKI."""
        return self.domain.error(self.members)

    @property
    def correlation(self) -> float | None:
        """For categories, the mean correlation over all pairs of children.

        For numbers and series, 1 minus the node's error as a share of the root's.
        """
        domain = self.domain
        if isinstance(domain, Profiles):
            profiles = [c.profile for c in self.children if domain.seen[c.members].any()]
            if (parts := len(profiles)) < 2:
                return None
            total = sum(profiles[1:], profiles[0])
            pairs = total @ total - sum(each @ each for each in profiles)
            return max(float(pairs) / (parts * (parts - 1)), 0.0)
        whole = domain.scale(0) if isinstance(domain, Points) and not domain.joint else 1
        return None if self.error is None else 1 - self.error / whole

    @property
    def values(self) -> list[str]:
        assert isinstance(self.domain, Categories)
        return [self.domain.values[at] for at in self.members.tolist()]

    @cached_property
    def profile(self) -> Floats:
        assert isinstance(self.domain, Profiles)
        return self.domain.profile(self.members)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        assert isinstance(self.domain, Points)
        return self.domain.box(self.members)

    @property
    def interval(self) -> Interval:
        """The range that a node of one ordered column stands for.

        It extends to the roundest number in the gap on each side. So the intervals of siblings
        touch, and also cover values that the tree was not built from.
        """
        points = self.domain
        assert isinstance(points, Points)
        values, kind = points.values[:, 0], points.columns[0].kind

        def edge_below(member: int, otherwise: float) -> float:
            if not 0 < member < len(values):
                return otherwise
            below, value = values[member - 1 : member + 1].tolist()
            return roundest(below, value, value, kind)

        low = edge_below(self.members[0], -math.inf)
        high = edge_below(self.members[-1] + 1, math.inf)
        return Interval(low, high, open_high=high < math.inf)

    @cached_property
    def has_name_below(self) -> bool:
        lazy = isinstance(self.children, LazyChildren)
        return not lazy and any(child.name or child.has_name_below for child in self.children)

    def walk(self) -> Iterator["Node"]:
        """This node and its descendants, breadth first."""
        level = [self]
        while level:
            yield from level
            level = [child for node in level for child in node.children]

    def holds(self, members: Ints) -> bool:
        """Whether all of these members belong to the node."""
        places = self.members.searchsorted(members).clip(max=len(self.members) - 1)
        return bool((self.members[places] == members).all())

    def path(self, members: Ints) -> list["Node"]:
        """The nodes from this one down to the lowest that holds all the members."""
        path = [self]
        while below := next((node for node in path[-1].children if node.holds(members)), None):
            path.append(below)
        return path


@dataclass(frozen=True)
class Context:
    """The rows that a hierarchy applies to: those where `column` has `value`, given as text."""

    column: str
    value: str

    def __str__(self) -> str:
        return f"{self.column} = {self.value}"


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A tree of the values of one or more columns. `method` names the algorithm that built it."""

    root: Node
    method: str
    context: Context | None = None

    @property
    def domain(self) -> Domain:
        return self.root.domain

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.domain.columns]

    @property
    def title(self) -> str:
        title = " by ".join([", ".join(self.columns), *self.measures])
        return title + (f" where {self.context}" if self.context else "")

    @property
    def measures(self) -> list[str]:
        """The column whose course over time the tree compares, if it is a tree of series."""
        return [self.domain.measure] if isinstance(self.domain, Sequences) else []

    def numbered(self) -> Iterator[tuple[Node, str]]:
        """Each node with its id for edits. Numbering is breadth first, so upper ids are short."""
        return ((node, f"@{at}") for at, node in enumerate(self.root.walk(), 1))

    @cached_property
    def ids(self) -> dict[Node, str]:
        return dict(self.numbered())

    @cached_property
    def named(self) -> dict[str, Node]:
        return {node.name: node for node in self.root.walk() if node.name}


def find_defect(root: Node) -> str | None:
    """A description of the first invariant that a tree violates, or None if it is valid."""
    domain = root.domain
    times = np.bincount(root.members, minlength=len(domain.counts))
    if len(lost := np.flatnonzero(times == 0)):
        return f"no leaf holds {domain.label(lost)}"
    if len(repeated := np.flatnonzero(times > 1)):
        return f"two leaves hold {domain.label(repeated)}"
    names = Counter(node.name for node in root.walk() if node.name)
    for node in root.walk():
        if node.name and names[node.name] > 1:
            return f'two nodes are named "{node.name}"'
        if _name_is_ambiguous(node):
            return f'"{node.name}" is both a name and a value'
        if overlap := _overlap(node):
            return f'the ranges "{overlap[0].content}" and "{overlap[1].content}" overlap'
    return None


def _name_is_ambiguous(node: Node) -> bool:
    """Whether a node is named like a value of its column, without being just that value."""
    domain = node.domain
    if not isinstance(domain, Categories) or node.name not in domain.positions:
        return False
    return node.members.tolist() != [domain.positions[node.name]]


def _overlap(node: Node) -> tuple[Node, Node] | None:
    """Two children whose ranges intersect, if there are such."""
    if not isinstance(node.domain, Points):
        return None
    for a, b in combinations(node.children, 2) if node.domain.joint else pairwise(node.children):
        if ((a.box[0] <= b.box[1]) & (b.box[0] <= a.box[1])).all():
            return a, b
    return None
