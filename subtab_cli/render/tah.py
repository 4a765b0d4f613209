"""Hierarchies as drawn trees, as Mermaid, and as one line for each node."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from rich.text import Text

from subtab_cli.api.tah import Hierarchies
from subtab_cli.hierarchy.domains import Categories, Points
from subtab_cli.hierarchy.file import HIERARCHIES, to_document
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.options.tah import DEFAULT_DEPTH
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import markdown_text, plain, printable
from subtab_cli.render.view import View
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import plural, rounded

#: A drawing lists at most this many children of one node, unless it is asked for all levels.
_MOST_CHILDREN = 20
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


@dataclass(frozen=True)
class HierarchiesView(View):
    """`depth` is the number of levels shown below the root, or 0 for all.

    By default a drawing has `DEFAULT_DEPTH` levels and the path to every named node, and the table
    of nodes has all levels. JSON always has all levels.
    """

    kind = HIERARCHIES.kind
    result: Hierarchies
    depth: int | None = None

    def json(self) -> dict[str, Any]:
        return to_document(self.result.hierarchies)

    def json_text(self) -> str:
        return HIERARCHIES.dumps(self.json())

    def records(self) -> Records:
        view = replace(self, depth=self.depth or 0)
        types = dict.fromkeys(["hierarchy", "id", "parent", "label"], str)
        return Records.of(
            types | {"count": int, "error": float, "correlation": float, "sampled": bool},
            (
                (
                    *(tree.title, tree.ids[node], tree.ids[line.parent] if line.parent else None),
                    *(node.label, node.count, node.error, node.correlation, tree.domain.sampled),
                )
                for tree in self.result.hierarchies
                for line in view._lines(tree.root)
                for node in [line.node]
            ),
        )

    def terminal(self, width: int) -> Iterator[Text]:
        hidden = False
        for at, tree in enumerate(self.result.hierarchies):
            lines = list(self._lines(tree.root))
            hidden |= len(lines) < len(tree.ids)
            if at:
                yield Text()
            yield Text.assemble(plain(tree.title, "bold"), plain(f"  {_summary(tree)}", "dim"))
            yield from grid(_columns(tree, lines), width)
        if hidden:
            yield Text()
            remedy = option("depth", 0) if current_flags() else "draw(depth=0)"
            yield Text(f"… has more nodes below it; {remedy} draws them all.", "dim")

    def markdown(self) -> str:
        blocks = []
        for tree in self.result.hierarchies:
            items = (
                f"{'  ' * line.level}- {markdown_text(_caption(line.node))}\n"
                for line in self._lines(tree.root)
            )
            blocks.append(f"## {markdown_text(tree.title)}\n\n{_summary(tree)}\n\n{''.join(items)}")
        return "\n".join(blocks)

    def mermaid(self) -> str:
        lines = ["flowchart LR"]
        for at, tree in enumerate(self.result.hierarchies, 1):
            keys = {node: f"t{at}n{id_[1:]}" for node, id_ in tree.ids.items()}
            lines.append(f'  subgraph t{at}["{_mermaid_text(f"{tree.title}: {_summary(tree)}")}"]')
            for line in self._lines(tree.root):
                edge = f"{keys[line.parent]} --> " if line.parent else ""
                lines.append(f'    {edge}{keys[line.node]}["{_mermaid_text(_caption(line.node))}"]')
            lines.append("  end")
        return "\n".join(lines) + "\n"

    def _lines(self, root: Node) -> Iterator[_TreeLine]:
        def below(node: Node, level: int, indent: str) -> Iterator[_TreeLine]:
            leads_to_name = self.depth is None and any(each.name for each in list(node.walk())[1:])
            whole = leads_to_name or self.depth == 0
            shown = node.children[: None if whole else _MOST_CHILDREN]
            for child in shown if whole or level <= (self.depth or DEFAULT_DEPTH) else ():
                last = child is shown[-1]
                yield _TreeLine(child, node, level, indent + ("└─ " if last else "├─ "))
                yield from below(child, level + 1, indent + ("   " if last else "│  "))

        yield _TreeLine(root, None, 0, "")
        yield from below(root, 1, "")


def _summary(tree: Hierarchy) -> str:
    domain = tree.domain
    figures = "correlations" if isinstance(domain, Categories) else "counts and errors"
    if isinstance(domain, Points) and domain.sampled:
        return f"{tree.method}, {figures} from a sample"
    sampled = f", {figures} from a sample" if domain.sampled else ""
    return f"{tree.method}, {plural(len(domain.counts), 'value')}{sampled}"


def _columns(tree: Hierarchy, lines: list[_TreeLine]) -> list[GridColumn]:
    drawn = {line.node for line in lines}
    labels, ids = [], []
    for line in lines:
        node = line.node
        name = plain(f"{node.name}: ", "bold") if node.name else ""
        labels.append(
            Text.assemble((line.branches, "dim"), name, plain(_content(line), width=_LONGEST_LABEL))
        )
        more = " …" if node.children and node.children[-1] not in drawn else ""
        ids.append(Text(tree.ids[node] + more, "dim"))
    figure = "error" if isinstance(tree.domain, Points) else "correlation"
    return [
        GridColumn("node", labels, least=_SHORTEST_LABEL),
        GridColumn("rows", [Text(f"{line.node.count:,}") for line in lines], right=True),
        GridColumn(figure, [Text(_figure(line.node)) for line in lines], right=True),
        GridColumn("id", ids),
    ]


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


def _figure(node: Node) -> str:
    """A node's relaxation error or, for categories, its correlation."""
    if node.error is None:
        return "" if (correlation := node.correlation) is None else f"{correlation:.2f}"
    first, *others = node.domain.columns
    if others:
        return f"{node.error:.3f}"
    if not first.kind.temporal or not node.error:
        return rounded(node.error, 3)
    unit, seconds = next((pair for pair in _DURATIONS if pair[1] <= node.error), _DURATIONS[-1])
    return f"{rounded(node.error / seconds, 3)} {unit}"


def _caption(node: Node) -> str:
    name = f"{node.name}: " if node.name else ""
    kind = "correlation" if node.error is None else "error"
    figure = f", {kind} {shown}" if (shown := _figure(node)) else ""
    return f"{name}{node.content} ({plural(node.count, 'row')}{figure})"


def _mermaid_text(text: str) -> str:
    """
    >>> _mermaid_text('a "b" <i>')
    'a #34;b#34; #60;i#62;'
    """
    return "".join(
        c if c.isalnum() or c in " ,.:()-_=/" else f"#{ord(c)};" for c in printable(text)
    )
