"""Cutting a column's bins from its hierarchy."""

from dataclasses import replace
from itertools import groupby

from subtab_cli.binning.bins import Bin, ColumnBins, value_label
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.spans import Span
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.table.schema.column import Column


def cut_bins(hierarchy: Hierarchy, column: Column, count: int) -> ColumnBins:
    """A bin for each of the highest named nodes, or `count` bins if no node has a name."""
    nodes = _named_cut(hierarchy.root) or _even_cut(hierarchy.root, count)
    if isinstance(hierarchy.domain, Points):
        return _ranges(column, nodes)
    groups = [Bin(value_label(column, n.label), "values", values=tuple(n.values)) for n in nodes]
    return ColumnBins(column, (*groups, *ColumnBins.of_values(column, []).bins))


def _named_cut(root: Node) -> list[Node]:
    """The highest named nodes, and the highest nodes with no name below them."""

    def cut(node: Node) -> list[Node]:
        below = [] if node.name else [each for child in node.children for each in cut(child)]
        return below if any(each.name for each in below) else [node]

    nodes = cut(replace(root, name=None))
    return nodes if any(node.name for node in nodes) else []


def _even_cut(root: Node, count: int) -> list[Node]:
    """Open the node with the most error, or the most rows, for as long as the bins suffice."""
    nodes = list(root.children or [root])
    while fitting := [n for n in nodes if n.children and len(nodes) + len(n.children) - 1 <= count]:
        at = nodes.index(max(fitting, key=lambda node: node.count * (node.error or 1)))
        nodes[at : at + 1] = nodes[at].children
    return nodes


def _ranges(column: Column, nodes: list[Node]) -> ColumnBins:
    if any(node.name for node in nodes):
        runs = groupby(nodes, key=lambda node: node.name)
        nodes = [Node.over(run, name) for name, run in runs]
    plain = ColumnBins.of_ranges(column, [Span.of_node(node).low for node in nodes[1:]])
    named = [
        replace(bin_, label=value_label(column, node.name)) if node.name else bin_
        for bin_, node in zip(plain.bins, nodes, strict=False)
    ]
    return ColumnBins(column, (*named, *plain.bins[len(nodes) :]))
