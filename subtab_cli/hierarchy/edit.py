"""Naming, adding, deleting and moving nodes. Each edit gives a new hierarchy, or is refused."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.values import number_of
from subtab_cli.errors import UsageError, did_you_mean, one_of
from subtab_cli.hierarchy.descriptions import Describer
from subtab_cli.hierarchy.domains import Categories, Domain, Points
from subtab_cli.hierarchy.tree import Hierarchy, Node, find_defect
from subtab_cli.table.schema.column import Column
from subtab_cli.words import listing

#: The words that each action takes.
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
    if defect := find_defect(root):
        raise UsageError(f"refused: after this edit, {defect}")
    return replace(hierarchy, root=root)


def _name(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    pairs = zip(words[::2], words[1::2], strict=True)
    names = {_existing(hierarchy, word): _checked_name(name) for word, name in pairs}
    return _rebuild(hierarchy.root, lambda old, new: [replace(new, name=names.get(old, old.name))])


def _add(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    """Put nodes under a new named node, a child of their lowest common ancestor."""
    name, nodes = _checked_name(words[0]), _disjoint([_find(hierarchy, word) for word in words[1:]])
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
    return _reparent(hierarchy.root, [added], parent)


def _move(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    nodes = _disjoint([_find(hierarchy, word) for word in words[:-1]])
    parent = _existing(hierarchy, words[-1])
    if Node.over(nodes).holds(parent.members):
        raise UsageError(f'refused: "{parent.label}" cannot be moved into itself')
    return _reparent(hierarchy.root, nodes, parent)


def _delete(hierarchy: Hierarchy, words: Sequence[str]) -> Node:
    """Remove nodes. Their children go to their parents."""
    nodes = [_existing(hierarchy, word) for word in words]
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
    nodes = [_existing(hierarchy, word) for word in words]
    return _rebuild(
        hierarchy.root, lambda old, new: [replace(new, children=()) if old in nodes else new]
    )


def _rebuild(root: Node, change: Callable[[Node, Node], Sequence[Node]]) -> Node:
    """A copy of a tree, rebuilt from the leaves up.

    `change(old, new)` returns the nodes that take a node's place. `old` is the original node, and
    `new` is the same node with its rebuilt children.
    """

    def visit(node: Node) -> Sequence[Node]:
        below = [new for child in node.children for new in visit(child)]
        return change(node, Node.over(below, node.name) if below else node)

    return visit(root)[0]


def _reparent(root: Node, nodes: Sequence[Node], parent: Node) -> Node:
    """Remove the nodes' values from the tree, then add the nodes as children of `parent`.

    An unnamed node that is left empty or with one child is dropped.
    """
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
    """Leaves for what remains of a leaf after a move. Each run of adjacent numbers gets its own."""
    ranged = isinstance(domain, Points) and not domain.joint
    runs = np.split(members, np.flatnonzero(np.diff(members) > 1) + 1) if ranged else [members]
    return [Node(domain, run) for run in runs if len(run)]


def _disjoint(nodes: Sequence[Node]) -> Sequence[Node]:
    """The same nodes. Raises if two of them share a value."""
    members = Node.over(nodes).members
    if len(repeated := members[1:][members[1:] == members[:-1]]):
        raise UsageError(f"refused: the nodes overlap in {nodes[0].domain.label(repeated)}")
    return nodes


def _checked_name(name: str) -> str | None:
    """A name to store, or None for an empty one. A name that looks like an id is refused."""
    if name.startswith("@"):
        raise UsageError(f'a name cannot start with @, as "{name}" does')
    return name.strip() or None


def _find(hierarchy: Hierarchy, word: str) -> Node:
    """The node with this id, name or label, or else the node for a value or a range `A..B`.

    If no node of the tree has exactly those values, the result is a new node outside the tree.
    """
    root, domain = hierarchy.root, hierarchy.domain
    by_id = {id_: node for node, id_ in hierarchy.ids.items()}
    if node := by_id.get(word) or hierarchy.named.get(word):
        return node
    members = _members(domain, word)
    if members is not None:
        lowest = root.path(members)[-1]
        return lowest if len(lowest.members) == len(members) else _restricted(lowest, members)
    if node := next((node for node in root.walk() if node.content == word), None):
        return node
    described = [node for node, label in Describer(hierarchy).labelled() if label == word]
    if len(described) > 1:
        ids = listing([hierarchy.ids[node] for node in described])
        raise UsageError(f'"{word}" describes {ids}; give one of these ids')
    if described:
        return described[0]
    known = [*hierarchy.named, *(domain.values if isinstance(domain, Categories) else ())]
    raise UsageError(f'no node "{word}" in {hierarchy.title}{did_you_mean(word, known)}')


def _existing(hierarchy: Hierarchy, word: str) -> Node:
    """As `_find`, but the node must be in the tree."""
    node = _find(hierarchy, word)
    if node not in hierarchy.ids:
        raise UsageError(f'no node of {hierarchy.title} holds just "{word}"; add one')
    return node


def _restricted(node: Node, members: Ints) -> Node:
    """A subtree restricted to some members. Nodes that lose members also lose their names."""
    own = np.intersect1d(node.members, members)
    if len(own) == len(node.members):
        return node
    below = [_restricted(c, own) for c in node.children if np.isin(c.members, own).any()]
    return Node.over(below) if len(below) > 1 else below[0] if below else Node(node.domain, own)


def _members(domain: Domain, word: str) -> Ints | None:
    """The members that a value or a range stands for, or None if the word is neither."""
    if isinstance(domain, Categories):
        return np.array([domain.positions[word]]) if word in domain.positions else None
    if domain.joint:
        return None
    low, dots, high = word.partition("..")
    with suppress(ValueError):
        ends = [
            np.array([_bound(domain.columns[0], end.strip()) if end else unbounded])
            for end, unbounded in ((low, -math.inf), (high if dots else low, math.inf))
        ]
        if not len(members := domain.within(*ends)):
            raise UsageError(f'"{domain.columns[0].name}" has no value in {word}')
        return members
    return None


def _bound(column: Column, text: str) -> float:
    """One end of a range, as a `Column.number`. Raises ValueError if the text is no value."""
    if column.kind.temporal and text.isdigit():  # `number_of` would read a year as seconds
        raise ValueError(f"{text} is no {column.kind}")
    return number_of(column, text)
