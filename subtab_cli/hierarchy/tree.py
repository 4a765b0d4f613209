"""A hierarchy and its nodes. A node's figures follow from its values, so none can go stale."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.hierarchy.domains import Categories, Domain, Points


@dataclass(frozen=True, eq=False)
class Node:
    """A set of a domain's values. Its children, if it has any, share them out."""

    domain: Domain = field(repr=False)
    members: Ints = field(repr=False)
    children: tuple["Node", ...] = field(default=(), repr=False)
    name: str | None = None

    @classmethod
    def over(cls, children: Iterable["Node"], name: str | None = None) -> "Node":
        """The parent of some nodes: ranges ascending, and categories the commonest first."""
        nodes = list(children)
        domain = nodes[0].domain
        if isinstance(domain, Categories):
            nodes.sort(key=lambda node: (-node.count, node.members[0]))
        elif not domain.joint:
            nodes.sort(key=lambda node: node.members[0])
        members = np.sort(np.concatenate([node.members for node in nodes]))
        return cls(domain, members, tuple(nodes), name)

    @cached_property
    def count(self) -> int:
        """The number of rows."""
        return int(self.domain.counts[self.members].sum())

    @cached_property
    def content(self) -> str:
        """The values in words."""
        return self.domain.label(self.members)

    @property
    def label(self) -> str:
        return self.name or self.content

    @cached_property
    def error(self) -> float | None:
        """The relaxation error of numbers or dates. Dates and times count seconds."""
        return self.domain.error(self.members) if isinstance(self.domain, Points) else None

    @property
    def correlation(self) -> float | None:
        """For categories, the mean between two children. For numbers, 1 - the relative error."""
        domain = self.domain
        if isinstance(domain, Categories):
            profiles = [c.profile for c in self.children if domain.seen[c.members].any()]
            if (parts := len(profiles)) < 2:
                return None
            total = sum(profiles[1:], profiles[0])
            pairs = total @ total - sum(each @ each for each in profiles)
            return max(float(pairs) / (parts * (parts - 1)), 0.0)
        return 1 - (self.error or 0) / (1 if domain.joint else domain.scale(0))

    @property
    def values(self) -> list[str]:
        assert isinstance(self.domain, Categories)
        return [self.domain.values[at] for at in self.members.tolist()]

    @cached_property
    def profile(self) -> Floats:
        assert isinstance(self.domain, Categories)
        return self.domain.profile(self.members)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        assert isinstance(self.domain, Points)
        return self.domain.box(self.members)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, level by level."""
        queue = deque([self])
        while queue:
            yield (node := queue.popleft())
            queue.extend(node.children)

    def holds(self, members: Ints) -> bool:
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
    """The rows in which a column has a value, given as people write it."""

    column: str
    value: str

    def __str__(self) -> str:
        return f"{self.column} = {self.value}"


@dataclass(frozen=True, eq=False)
class Hierarchy:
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
        return ", ".join(self.columns) + (f" where {self.context}" if self.context else "")

    @cached_property
    def ids(self) -> dict[Node, str]:
        """What each node is called in edits. Upper nodes have the short ids."""
        return {node: f"@{at}" for at, node in enumerate(self.root.walk(), 1)}

    @cached_property
    def named(self) -> dict[str, Node]:
        return {node.name: node for node in self.root.walk() if node.name}
