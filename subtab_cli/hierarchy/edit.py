"""Naming, adding, deleting and moving nodes. Each edit gives a new hierarchy, or is refused."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.errors import UsageError, one_of
from subtab_cli.hierarchy.domains import Domain, Points
from subtab_cli.hierarchy.lookup import existing, find
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.hierarchy.validate import flaw

USAGE = {
    "name": "NODE NAME [NODE NAME]...",
    "add": "NAME NODE...",
    "move": "NODE... PARENT",
    "delete": "NODE...",
    "prune": "NODE...",
}


def edit(hierarchy: Hierarchy, action: str, words: Sequence[str]) -> Hierarchy:
    """Apply one of the actions in `USAGE`."""
    one_of(action, USAGE, "edit")
    if len(words) < (1 if action in ("delete", "prune") else 2) or (
        action == "name" and len(words) % 2
    ):
        raise UsageError(f"{action} takes {USAGE[action]}")
    actions = {"name": _name, "add": _add, "move": _move, "delete": _delete, "prune": _prune}
    root = actions[action](hierarchy, words)
    if problem := flaw(root):
        raise UsageError(f"refused: after this edit, {problem}")
    return replace(hierarchy, root=root)


def _name(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    pairs = zip(words[::2], words[1::2], strict=True)
    names = {existing(hierarchy, word): _checked(name) for word, name in pairs}
    return _rebuild(hierarchy.root, lambda old, new: [replace(new, name=names.get(old, old.name))])


def _add(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    """Gather nodes under a new one, in the lowest node that holds them all."""
    name, nodes = _checked(words[0]), _apart([find(hierarchy, word) for word in words[1:]])
    added = Node.over(nodes, name)
    if len(nodes) == 1 and not nodes[0].name:
        added = replace(nodes[0], name=name)
    path = hierarchy.root.path(added.members)
    for node in hierarchy.named.values():
        shared = np.isin(node.members, added.members)
        ranged = isinstance(hierarchy.domain, Points)
        if ranged and shared.any() and not shared.all() and node not in path:
            raise UsageError(f'refused: "{name}" would overlap "{node.name}" ({node.content})')
    parent = path[-1]
    if len(parent.members) == len(added.members) and (parent in nodes or not parent.name):
        return _rebuild(hierarchy.root, lambda old, new: [added if old is parent else new])
    return _graft(hierarchy.root, [added], parent)


def _move(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    nodes = _apart([find(hierarchy, word) for word in words[:-1]])
    parent = existing(hierarchy, words[-1])
    if Node.over(nodes).holds(parent.members):
        raise UsageError(f'refused: "{parent.label}" cannot be moved into itself')
    return _graft(hierarchy.root, nodes, parent)


def _delete(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    """Remove nodes. Their children go to their parents."""
    nodes = [existing(hierarchy, word) for word in words]
    for node in nodes:
        if node is hierarchy.root:
            raise UsageError("refused: the root cannot be deleted")
        if not node.children:
            raise UsageError(
                f"refused: deleting a leaf would lose {node.content}; move it, or prune its parent"
            )
    return _rebuild(hierarchy.root, lambda old, new: new.children if old in nodes else [new])


def _prune(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    """Remove the subtrees below nodes, which become leaves with all of their values."""
    nodes = [existing(hierarchy, word) for word in words]
    return _rebuild(
        hierarchy.root, lambda old, new: [replace(new, children=()) if old in nodes else new]
    )


def _rebuild(root: Node, change: Callable[[Node, Node], Sequence[Node]]) -> Node:
    """A tree in which `change` says, from the leaves up, what replaces each node.

    It gets the node as it was, and as it is with its new children.
    """

    def visit(node: Node) -> Sequence[Node]:
        below = [new for child in node.children for new in visit(child)]
        return change(node, Node.over(below, node.name) if below else node)

    return visit(root)[0]


def _graft(root: Node, nodes: Sequence[Node], parent: Node) -> Node:
    """Take the nodes' values from wherever they are, and make the nodes children of `parent`."""
    moved = np.zeros(len(root.domain.counts), dtype=bool)
    moved[Node.over(nodes).members] = True
    kept = {node.name for each in nodes for node in each.walk()}

    def visit(node: Node) -> Node | None:
        rest = node.members[~moved[node.members]]
        below = [new for child in node.children if (new := visit(child))]
        if node is parent:
            own = [] if node.children else _leaves(node.domain, rest)
            return Node.over([*below, *own, *nodes], node.name)
        if below:
            return below[0] if len(below) == 1 and not node.name else Node.over(below, node.name)
        if not len(rest) and node.name and node.name not in kept:
            raise UsageError(f'refused: this would leave "{node.name}" empty; delete it first')
        return Node(node.domain, rest, name=node.name) if len(rest) else None

    return visit(root) or root


def _leaves(domain: Domain, members: Ints) -> list[Node]:
    """What is left of a leaf: one leaf, or one on each side of a range that was taken out."""
    ranged = isinstance(domain, Points) and not domain.joint
    runs = np.split(members, np.flatnonzero(np.diff(members) > 1) + 1) if ranged else [members]
    return [Node(domain, run) for run in runs if len(run)]


def _apart(nodes: Sequence[Node]) -> Sequence[Node]:
    members = Node.over(nodes).members
    if len(repeated := members[1:][members[1:] == members[:-1]]):
        raise UsageError(f"refused: the nodes overlap in {nodes[0].domain.label(repeated)}")
    return nodes


def _checked(name: str) -> str | None:
    """A name that cannot be taken for an id. An empty one removes the name."""
    if name.startswith("@"):
        raise UsageError(f'a name cannot start with @, as "{name}" does')
    return name.strip() or None
