"""What every tree must keep to, whether it was edited by a command or by hand."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np

from subtab_cli.hierarchy.domains import Categories, Points
from subtab_cli.hierarchy.tree import Node


def flaw(root: Node) -> str | None:
    """What is wrong with a tree, if anything is."""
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
        if _shadows(node):
            return f'"{node.name}" is both a name and a value'
        if overlap := _overlap(node):
            return f'the ranges "{overlap[0].content}" and "{overlap[1].content}" overlap'
    return None


def _shadows(node: Node) -> bool:
    """Whether a node's name is one of its column's values, and so could not stand for the node."""
    domain = node.domain
    if not isinstance(domain, Categories) or node.name not in domain.positions:
        return False
    return node.members.tolist() != [domain.positions[node.name]]


def _overlap(node: Node) -> tuple[Node, Node] | None:
    if not isinstance(node.domain, Points):
        return None
    for a, b in combinations(node.children, 2) if node.domain.joint else pairwise(node.children):
        if ((a.box[0] <= b.box[1]) & (b.box[0] <= a.box[1])).all():
            return a, b
    return None
