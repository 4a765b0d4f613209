"""The node that a user means by a word."""

import math
from contextlib import suppress
from datetime import UTC, date, datetime, time

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.hierarchy.domains import Categories, Domain
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.table.schema.column import Column, Kind


def find(hierarchy: Hierarchy, word: str) -> Node:
    """The node with this id, name or label, or else the node for a value or a range `A..B`.

    That last node may be a new one, which is not in the tree.
    """
    root, domain = hierarchy.root, hierarchy.domain
    by_id = {id_: node for node, id_ in hierarchy.ids.items()}
    if node := by_id.get(word) or hierarchy.named.get(word):
        return node
    members = _members(domain, word)
    if members is not None:
        lowest = root.path(members)[-1]
        return lowest if len(lowest.members) == len(members) else _part(lowest, members)
    if node := next((node for node in root.walk() if node.content == word), None):
        return node
    known = [*hierarchy.named, *(domain.values if isinstance(domain, Categories) else ())]
    raise UsageError(f'no node "{word}" in {hierarchy.title}{did_you_mean(word, known)}')


def existing(hierarchy: Hierarchy, word: str) -> Node:
    node = find(hierarchy, word)
    if node not in hierarchy.ids:
        raise UsageError(f'no node of {hierarchy.title} holds just "{word}"; add one')
    return node


def _part(node: Node, members: Ints) -> Node:
    """The part of a subtree that holds some of its members. Only whole nodes keep their names."""
    own = np.intersect1d(node.members, members)
    if len(own) == len(node.members):
        return node
    below = [_part(c, own) for c in node.children if np.isin(c.members, own).any()]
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
            np.array([_number(domain.columns[0], end.strip()) if end else none])
            for end, none in ((low, -math.inf), (high if dots else low, math.inf))
        ]
        if not len(members := domain.within(*ends)):
            raise UsageError(f'"{domain.columns[0].name}" has no value in {word}')
        return members
    return None


def _number(column: Column, text: str) -> float:
    """The reverse of `Column.spell`."""
    if not column.kind.temporal:
        return float(text)
    if column.kind is Kind.TIME:
        return datetime.combine(date(1970, 1, 1), time.fromisoformat(text), UTC).timestamp()
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
