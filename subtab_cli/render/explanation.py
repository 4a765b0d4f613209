"""One finding, with bar charts in which its rows are highlighted."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.api.profile import Explanation
from subtab_cli.quality.causes import json_fields
from subtab_cli.quality.views import Chart
from subtab_cli.render.bin import side_by_side
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.overview import shares
from subtab_cli.render.profile import finding_json, finding_lines
from subtab_cli.render.subtable import SubTableView
from subtab_cli.render.text import hanging, markdown_text, plain
from subtab_cli.render.view import View
from subtab_cli.table.scans.fetch import Records

# Widths on the terminal, in characters.
_LEAST_CHART, _MOST_CHART, _GUTTER = 56, 76, 4
_LEAST_LABEL, _MOST_LABEL = 10, 28
_LEAST_BAR = 8
#: What a chart's labels and counts take of its width, and what `distance 0.00` takes.
_BESIDE_BAR, _BESIDE_HEADING = 42, 15
_DISTANCE = (
    "A distance is by mutual information, from 0 (the same) to 1 (unrelated). "
    "To a few flagged rows, even a close column's is near 1."
)


@dataclass(frozen=True)
class ExplanationView(View):
    kind = "explanation"
    result: Explanation

    def json(self) -> dict[str, Any]:
        result = self.result
        return {
            "rows": result.rows,
            "finding": finding_json(result.number, result.finding),
            "views": asdict(result.views, dict_factory=json_fields),
            "subtable": SubTableView(result.subtable).json(),
        }

    def records(self) -> Records:
        views = self.result.views
        roles = {"primary": views.primary, "anomaly": views.anomaly, "values": views.values}
        rows = (
            (role, chart.column, chart.grouping, *group)
            for role, charts in roles.items()
            for chart in charts
            for group in zip(chart.labels, chart.rows, chart.flagged, strict=True)
        )
        types: dict[str, type] = dict.fromkeys(("view", "column", "grouping", "group"), str)
        return Records.of(types | {"rows": int, "flagged": int}, rows)

    def markdown(self) -> str:
        finding = self.result.finding
        title = markdown_text(f"{', '.join(finding.columns) or finding.kind}: {finding.message}")
        return f"{title}\n\n{super().markdown()}\n{SubTableView(self.result.subtable).markdown()}"

    def terminal(self, width: int) -> Iterator[RenderableType]:
        result, views = self.result, self.result.views
        yield from finding_lines(result.number, result.finding, result.rows, width)
        own = views.primary[0].column if views.primary else ""
        sections = {
            "Where the flagged rows (█) are": views.primary,
            "What goes with the flagged rows": views.anomaly[:2],
            f"What goes with the values of {own}": views.values[:2],
        }
        drawn: set[tuple[str, str]] = set()
        for title, charts in sections.items():
            if charts:
                yield Text()
                yield plain(title, "bold underline")
            for chart in (c for c in charts if (c.column, c.grouping) in drawn):
                yield Text.assemble(_heading(chart, width), (", drawn above", "dim"))
            yield from _in_rows([c for c in charts if (c.column, c.grouping) not in drawn], width)
            drawn.update((chart.column, chart.grouping) for chart in charts)
        if not views.anomaly:
            yield Text("\nNo other column goes with the flagged rows by more than chance.", "dim")
        if views.anomaly or views.values:
            yield Text()
            yield from hanging(Text(), Text(_DISTANCE, "dim"), width)
        if not views.exact:
            yield Text("\nThe counts in these views are estimated from samples.", "dim")
        yield Text()
        before = result.finding.kind == "missing-records"
        yield Text("Rows just before a gap" if before else "Some flagged rows", "bold underline")
        yield from SubTableView(replace(result.subtable, highlights=())).table(width)


def _in_rows(charts: Sequence[Chart], width: int) -> Iterator[Text]:
    """The charts two to a row where there is room, and otherwise one."""
    across = 2 if width >= 2 * _LEAST_CHART + _GUTTER else 1
    room = min((width + _GUTTER) // across - _GUTTER, _MOST_CHART)
    for at in range(0, len(charts), across):
        if at:
            yield Text()
        row = charts[at : at + across]
        yield from side_by_side([(list(_chart(chart, room)), room + _GUTTER) for chart in row])


def _heading(chart: Chart, width: int) -> Text:
    distance = "" if chart.distance is None else f"distance {chart.distance:.2f}"
    by = "" if chart.grouping == "value" else f" by {chart.grouping}"
    title = plain(chart.column + by, "bold", width - _BESIDE_HEADING)
    return Text.assemble(title, "  ", (distance, "dim"))


def _chart(chart: Chart, width: int) -> Iterator[Text]:
    longest, top = max(width - _BESIDE_BAR, _LEAST_BAR), max(chart.rows)
    bars = []
    for rows, flagged in zip(chart.rows, chart.flagged, strict=True):
        length = max(round(longest * rows / top), 1 + (0 < flagged < rows))
        marked, rest = shares([flagged, rows - flagged], length)
        bars.append(Text.assemble(("█" * marked, "dark_orange"), ("░" * rest, "dim")))
    yield _heading(chart, width)
    columns = [
        GridColumn(
            "", [plain(label, width=_MOST_LABEL) for label in chart.labels], least=_LEAST_LABEL
        ),
        GridColumn("", bars),
        GridColumn("flagged", [Text(f"{n:,}" if n else "") for n in chart.flagged], right=True),
        GridColumn("rows", [Text(f"{n:,}") for n in chart.rows], right=True),
    ]
    head, _, *lines = grid(columns, width)
    yield Text(head.plain, "dim")
    yield from lines
