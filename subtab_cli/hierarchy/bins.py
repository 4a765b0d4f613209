"""Turning the nodes of a column's hierarchy into bins."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.table.predicates import value_label
from subtab_cli.table.schema.column import Column


def cut_bins(hierarchy: Hierarchy, column: Column, count: int) -> ColumnBins:
    """A bin for each of the highest named nodes, or at most `count` bins if no node has a name."""
    nodes = _named_cut(hierarchy.root) or _even_cut(hierarchy.root, count)
    if isinstance(hierarchy.domain, Categories):
        groups = ColumnBins.of_groups(column, [node.values for node in nodes])
        return _relabelled(groups, [node.label for node in nodes])
    if any(node.name for node in nodes):  # adjacent ranges without a name become one bin
        nodes = [Node.over(run, name) for name, run in groupby(nodes, key=lambda node: node.name)]
    ranges = ColumnBins.of_ranges(column, [node.interval.low for node in nodes[1:]])
    return _relabelled(ranges, [node.name for node in nodes])


def _named_cut(root: Node) -> list[Node]:
    """The highest named nodes, and the largest subtrees without a name, which cover the rest.

    The root's name is ignored. The list is empty if no other node has a name.
    """

    def cut(node: Node) -> list[Node]:
        below = [] if node.name else [each for child in node.children for each in cut(child)]
        return below if any(each.name for each in below) else [node]

    nodes = cut(replace(root, name=None))
    return nodes if any(node.name for node in nodes) else []


def _even_cut(root: Node, count: int) -> list[Node]:
    """At most `count` nodes, found by replacing one node at a time with its children.

    The node with the greatest total error goes first, or in a tree of PKI that with the most rows.
    """
    nodes = list(root.children or [root])
    while fitting := [n for n in nodes if n.children and len(nodes) + len(n.children) - 1 <= count]:
        at = nodes.index(max(fitting, key=lambda node: node.count * (node.error or 1)))
        nodes[at : at + 1] = nodes[at].children
    return nodes


def _relabelled(bins: ColumnBins, labels: Sequence[str | None]) -> ColumnBins:
    """The bins with new labels for the first ones. None keeps a bin's label."""
    first = [
        bin_ if label is None else replace(bin_, label=value_label(bins.column, label))
        for bin_, label in zip(bins.bins, labels, strict=False)
    ]
    return replace(bins, bins=(*first, *bins.bins[len(labels) :]))
