"""Building the tree of a column of categories, by the method that suits its evidence."""

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.held import HeldGroups
from subtab_cli.hierarchy.pki import pki_tree
from subtab_cli.hierarchy.profiles import Profiles
from subtab_cli.hierarchy.tree import Node
from subtab_cli.hierarchy.ward import ward_tree

#: Up to this many groups that the table holds stay side by side, which reads best. More are
#: clustered in turn.
_MOST_SIDE_BY_SIDE = 12
#: Groups within groups are followed this deep, which is more than paths and taxonomies need.
_MOST_HELD_LEVELS = 12


def cluster(domain: Categories, *, nary: bool = False) -> Node:
    """The tree of a column's values. Those without evidence share one leaf under the root."""
    nodes = []
    if len(domain.known) and isinstance(domain, Profiles) and not domain.informed:
        nodes.append(pki_tree(domain, nary=nary))
    elif len(domain.known):
        nodes.append(_informed_tree(domain, nary))
    if len(rare := np.flatnonzero(domain.seen == 0)):
        nodes.append(Node(domain, rare))
    return Node.joining(nodes)


def _informed_tree(domain: Categories, nary: bool) -> Node:
    """The groups that the table holds, with Ward's clustering inside them and above them."""
    held = HeldGroups(domain) if isinstance(domain, Profiles) else None
    # A value with more rows is placed more surely, and so weighs more. The root, chosen by
    # experiment, keeps a few common values from deciding the whole tree.
    points, weights = domain.coordinates, np.sqrt(domain.seen[domain.known])

    def tree(places: Ints, level: int) -> Node:
        groups = held.split(places) if held and level < _MOST_HELD_LEVELS else []
        if not groups:
            leaves = [Node(domain, member) for member in domain.known[places, None]]
            return ward_tree(leaves, points[places], weights[places], nary=nary)
        nodes = [tree(group, level + 1) for group in groups]
        if len(nodes) <= _MOST_SIDE_BY_SIDE:
            return Node.over(nodes)
        sizes = np.array([weights[group].sum() for group in groups])
        centres = np.array([weights[group] @ points[group] for group in groups]) / sizes[:, None]
        return ward_tree(nodes, centres, sizes, nary=nary)

    return tree(np.arange(len(domain.known)), 0)
