"""The view of a column's similar values."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.quality.similar_values import SimilarValues
from subtab_cli.render.text import hanging, plain
from subtab_cli.render.view import LONGEST_CELL, View
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import plural

#: To fit about one screen, the terminal shows this many clusters, and this many values of each.
_CLUSTERS, _VALUES = 30, 8


@dataclass(frozen=True)
class SimilarValuesView(View):
    """A line for each cluster. The terminal shows some, or `everything`."""

    kind = "similar"
    result: SimilarValues
    everything: bool = False

    def json(self) -> dict[str, Any]:
        return asdict(self.result)

    def records(self) -> Records:
        rows = (
            (number, cluster.group, own.value, own.rows, own.edits)
            for number, cluster in enumerate(self.result.clusters, 1)
            for own in cluster.values
        )
        types = {"cluster": int, "group": str, "value": str, "rows": int, "edits": int}
        return Records.of(types, rows)

    def terminal(self, width: int) -> Iterator[RenderableType]:
        result, clusters = self.result, self.result.clusters
        values = plural(sum(len(each.values) for each in clusters), "similar value")
        within = f", each within one {result.by}" if result.by else ""
        size = f"{values} in {plural(len(clusters), 'cluster')}{within}"
        yield plain(f"{result.column}: {size if clusters else 'no similar values'}", "bold")
        shown = clusters if self.everything else clusters[:_CLUSTERS]
        for cluster in shown:
            own = cluster.values if self.everything else cluster.values[:_VALUES]
            texts = [
                Text.assemble(
                    plain(each.value, width=LONGEST_CELL),
                    (f" ×{each.rows:,}" if each.rows > 1 else "", "dim"),
                )
                for each in own
            ]
            if more := len(cluster.values) - len(own):
                texts.append(Text(f"{more:,} more", "dim"))
            lead = plain(cluster.group or "", "cyan", width // 3)
            yield from hanging(lead, Text(" | ").join(texts), width)
        if hidden := len(clusters) - len(shown):
            rest = "to_dict()" if current_flags() is None else option("everything")
            hint = "" if result.by else f"; {option('by')} compares only within groups"
            yield Text(f"{hidden:,} more, which {rest} shows{hint}.", "dim")
