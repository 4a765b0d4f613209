"""Hierarchies as drawn trees, as Mermaid, and as one line for each node."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from rich.text import Text

from subtab_cli.api.tah import Hierarchies
from subtab_cli.hierarchy.descriptions import Describer
from subtab_cli.hierarchy.domains import Categories, Points
from subtab_cli.hierarchy.file import HIERARCHIES, artifact_for, to_document
from subtab_cli.hierarchy.profiles import Profiles
from subtab_cli.hierarchy.sequences import Sequences
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.options.tah import DEFAULT_DEPTH
from subtab_cli.render.curves import curve
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import markdown_text, plain, printable
from subtab_cli.render.view import View
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, plural, rounded

#: A drawing lists at most this many children of one node, unless it is asked for all levels.
_MOST_CHILDREN = 20
#: By default, a drawing has fewer levels than usual if it would have more lines than this.
_MOST_LINES = 32
#: By default, a terminal gets at most this many trees. They already fill dozens of screens.
_MOST_TREES = 100
#: A tree of categories names at most this many of the columns that decided it, each with at least
#: this share of the evidence.
_MOST_EVIDENCE, _LEAST_EVIDENCE = 3, 0.05
#: If no column tells this much, a tree is mostly chance, and its heading says so.
_WEAK_EVIDENCE = 0.03
#: A node's label is cut to this many characters. A narrow terminal may cut it down to the second.
_LONGEST_LABEL, _SHORTEST_LABEL = 200, 20
#: The units in which errors of dates and times are shown, with their seconds.
_DURATIONS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


@dataclass(frozen=True)
class _TreeLine:
    """A node in a drawing. `branches` is the text that stands before its label."""

    node: Node
    parent: Node | None
    level: int
    branches: str
    describer: Describer

    @cached_property
    def heading(self) -> str | None:
        """What stands before the node's values: its name, or else what they share."""
        return self.node.name or self.describer.description(self.node, self.parent)


@dataclass(frozen=True)
class HierarchiesView(View):
    """`depth` is the number of levels shown below the root, or 0 for all.

    By default a drawing has up to `DEFAULT_DEPTH` levels and the path to every named node, and the
    table of nodes has all levels. JSON always has all levels.
    """

    kind = HIERARCHIES.kind
    result: Hierarchies
    depth: int | None = None

    def json(self) -> dict[str, Any]:
        return to_document(self.result.hierarchies)

    def json_text(self) -> str:
        return artifact_for(self.result.hierarchies).dumps(self.json())

    def records(self) -> Records:
        view = replace(self, depth=self.depth or 0)
        types = dict.fromkeys(["hierarchy", "id", "parent", "label"], str)
        return Records.of(
            types | {"count": int, "error": float, "correlation": float, "sampled": bool},
            (
                (
                    *(tree.title, tree.ids[node], tree.ids[line.parent] if line.parent else None),
                    line.heading or node.content,
                    *(node.count, node.error, node.correlation, tree.domain.sampled),
                )
                for tree in self.result.hierarchies
                for line in view._lines(tree)
                for node in [line.node]
            ),
        )

    def terminal(self, width: int) -> Iterator[Text]:
        hidden, trees = False, self.result.hierarchies
        drawn = trees[: _MOST_TREES if self.depth is None else None]
        for at, tree in enumerate(drawn):
            lines = list(self._lines(tree))
            hidden |= bool(cut := _cut_short(lines))
            if at:
                yield Text()
            yield Text.assemble(plain(tree.title, "bold"), plain(f"  {_summary(tree)}", "dim"))
            yield from grid(_columns(tree, lines, cut), width)
        remedy = option("depth", 0) if current_flags() else "draw(depth=0)"
        if rest := len(trees) - len(drawn):
            more = f"{plural(rest, 'more tree')} not drawn; {option('columns')} chooses trees"
            yield from (Text(), Text(f"{more}, and {remedy} draws everything.", "dim"))
        elif hidden:
            yield from (Text(), Text(f"… has more nodes below it; {remedy} draws them all.", "dim"))

    def markdown(self) -> str:
        blocks = []
        for tree in self.result.hierarchies:
            items = (
                f"{'  ' * line.level}- {markdown_text(_caption(line))}\n"
                for line in self._lines(tree)
            )
            blocks.append(f"## {markdown_text(tree.title)}\n\n{_summary(tree)}\n\n{''.join(items)}")
        return "\n".join(blocks)

    def mermaid(self) -> str:
        lines = ["flowchart LR"]
        for at, tree in enumerate(self.result.hierarchies, 1):
            keys = {node: f"t{at}n{id_[1:]}" for node, id_ in tree.ids.items()}
            lines.append(f'  subgraph t{at}["{_mermaid_text(f"{tree.title}: {_summary(tree)}")}"]')
            for line in self._lines(tree):
                edge = f"{keys[line.parent]} --> " if line.parent else ""
                lines.append(f'    {edge}{keys[line.node]}["{_mermaid_text(_caption(line))}"]')
            lines.append("  end")
        return "\n".join(lines) + "\n"

    def _lines(self, tree: Hierarchy) -> list[_TreeLine]:
        root, describer = tree.root, Describer(tree)
        depth = _fitting_depth(root) if self.depth is None else self.depth

        def below(node: Node, level: int, indent: str) -> Iterator[_TreeLine]:
            whole = depth == 0 or (self.depth is None and node.has_name_below)
            if level > depth and not whole:
                return
            shown = node.children[: None if whole else _MOST_CHILDREN]
            for child in shown:
                last = child is shown[-1]
                yield _TreeLine(child, node, level, indent + ("└─ " if last else "├─ "), describer)
                yield from below(child, level + 1, indent + ("   " if last else "│  "))

        return [_TreeLine(root, None, 0, "", describer), *below(root, 1, "")]


def _fitting_depth(root: Node) -> int:
    """The most levels, from one to `DEFAULT_DEPTH`, that take at most `_MOST_LINES`."""
    level, lines = [root], 1
    for depth in range(DEFAULT_DEPTH):
        level = [child for node in level for child in node.children[:_MOST_CHILDREN]]
        if (lines := lines + len(level)) > _MOST_LINES:
            return max(depth, 1)
    return DEFAULT_DEPTH


def _cut_short(lines: list[_TreeLine]) -> set[Node]:
    """The nodes that have children which are not drawn."""
    drawn = Counter(line.parent for line in lines)
    nodes = (line.node for line in lines if line.node.children)
    return {node for node in nodes if not drawn[node] or drawn[node] < len(node.children)}


def _summary(tree: Hierarchy) -> str:
    domain = tree.domain
    if isinstance(domain, Points) and domain.sampled:
        return f"{tree.method}, counts and errors from a sample"
    if isinstance(domain, Sequences):
        stages = f"{plural(len(domain.starts), 'stage')} of {domain.time.name}"
        return f"{tree.method}, {len(domain.counts):,} series, by {domain.match} in {stages}"
    parts = [tree.method, plural(len(domain.counts), "value")]
    if isinstance(domain, Profiles) and domain.informed:
        parts += _evidence(domain) + ["compared on a sample"] * domain.sampled
    elif domain.sampled:
        parts.append("correlations from a sample")
    return ", ".join(parts)


def _evidence(domain: Profiles) -> list[str]:
    """The words for the columns that decided a tree, if any did."""
    pairs = list(zip(domain.attributes, domain.influences.tolist(), strict=True))[:_MOST_EVIDENCE]
    named = [each.name for each, share in pairs if share >= _LEAST_EVIDENCE]
    weakly = "only weakly " if domain.tells.max(initial=0) < _WEAK_EVIDENCE else ""
    return [f"{weakly}by {listing(named)}"] if named else []


def _columns(tree: Hierarchy, lines: list[_TreeLine], cut: set[Node]) -> list[GridColumn]:
    domain, nodes = tree.domain, [line.node for line in lines]
    ids: dict[Node, str] = {}
    numbered = tree.numbered()
    while not all(node in ids for node in nodes):  # numbering all would grow the whole tree
        ids.update(islice(numbered, len(nodes)))
    columns = [
        GridColumn("node", list(map(_label, lines)), least=_SHORTEST_LABEL),
        GridColumn("rows", [Text(f"{node.count:,}") for node in nodes], right=True),
        GridColumn(_figure_name(tree.root), [Text(_figure(node)) for node in nodes], right=True),
        GridColumn("id", [Text(ids[node] + " …" * (node in cut), "dim") for node in nodes]),
    ]
    if isinstance(domain, Sequences):
        outlines = (domain.outline(node.members) for node in nodes)
        curves = [Text("" if each is None else curve(each)) for each in outlines]
        columns.insert(1, GridColumn(printable(domain.measure), curves))
    return columns


def _label(line: _TreeLine) -> Text:
    if line.heading and not line.node.name and isinstance(line.node.domain, Sequences):
        # The curve beside it shows the course too, so a narrow terminal keeps the names.
        names = plain(_content(line), width=_LONGEST_LABEL)
        return Text.assemble((line.branches, "dim"), names, plain(f": {line.heading}", "dim"))
    heading = plain(f"{line.heading}: ", "bold" if line.node.name else "") if line.heading else ""
    faint = line.heading and not line.node.name
    content = plain(_content(line), "dim" if faint else "", width=_LONGEST_LABEL)
    return Text.assemble((line.branches, "dim"), heading, content)


def _content(line: _TreeLine) -> str:
    """A node's values. In a joint tree, only the ranges in which it differs from its siblings."""
    node, domain = line.node, line.node.domain
    if not isinstance(domain, Points) or not domain.joint:
        return node.content
    low, high = node.box
    axes: list[int] = []
    for other in line.parent.children if line.parent else ():
        axes += ((high < other.box[0]) | (other.box[1] < low)).nonzero()[0][:1].tolist()
    return domain.label(node.members, sorted(set(axes)))


def _figure_name(node: Node) -> str:
    by_pki = isinstance(node.domain, Profiles) and not node.domain.informed
    return "correlation" if by_pki else "error"


def _figure(node: Node) -> str:
    """A node's relaxation error or, in a tree of PKI, its correlation."""
    if node.error is None or isinstance(node.domain, Categories):
        figure = node.correlation if node.error is None else node.error
        return "" if figure is None else f"{figure:.2f}"
    first, *others = node.domain.columns
    if others:
        return f"{node.error:.3f}"
    if not first.kind.temporal or not node.error:
        return rounded(node.error, 3)
    unit, seconds = next((pair for pair in _DURATIONS if pair[1] <= node.error), _DURATIONS[-1])
    return f"{rounded(node.error / seconds, 3)} {unit}"


def _caption(line: _TreeLine) -> str:
    node, name = line.node, f"{line.heading}: " if line.heading else ""
    figure = f", {_figure_name(node)} {shown}" if (shown := _figure(node)) else ""
    return f"{name}{node.content} ({plural(node.count, 'row')}{figure})"


def _mermaid_text(text: str) -> str:
    """
    >>> _mermaid_text('a "b" <i>')
    'a #34;b#34; #60;i#62;'
    """
    return "".join(
        c if c.isalnum() or c in " ,.:()-_=/" else f"#{ord(c)};" for c in printable(text)
    )
