"""The view of a profile that has a summary of each group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.quality.group_statistics import GroupedProfile, GroupSummary
from subtab_cli.quality.results import ColumnProfile, Profile
from subtab_cli.render.grid import GAP, GridColumn, grid, needed_width
from subtab_cli.render.overview import column_json, values_text
from subtab_cli.render.profile import ProfileView
from subtab_cli.render.text import plain
from subtab_cli.render.view import markdown_table
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import percent, plural

#: To fit about one screen, the terminal shows this many groups, the largest, in this many lines.
_GROUPS, _LINES = 12, 36
#: The room for a group's values: at least, and in Markdown.
_LEAST_ROOM, _MARKDOWN_ROOM = 12, 80


@dataclass(frozen=True)
class GroupedProfileView(ProfileView):
    """The profile, and then each column's figures with a line for each group."""

    result: GroupedProfile

    def json(self) -> dict[str, Any]:
        groups = [
            {"label": each.label, "rows": each.rows, "columns": [*map(column_json, each.columns)]}
            for each in self.result.groups
        ]
        return super().json() | {"groups": groups}

    def markdown(self) -> str:
        types = {"column": str, "group": str, "rows": int, "invalid": int, "missing": int}
        rows = (
            (
                *(own.name, group.label, group.rows, own.invalid, own.summary.missing),
                *(own.summary.distinct, values_text(own, group.rows, _MARKDOWN_ROOM)),
            )
            for group, own in _lines(self.result.groups, range(len(self.result.columns)))
        )
        records = Records.of(types | {"distinct": int, "values": str}, rows)
        return f"{super().markdown()}\n{markdown_table(records)}"

    def terminal(self, width: int) -> Iterator[RenderableType]:
        yield from super().terminal(width)
        if not self.result.groups:
            return
        groups, positions = self._shown()
        yield Text()
        yield plain(f"By {self.result.by}", "bold")
        yield from _grid(_lines(groups, positions), groups[0], width)
        total_groups, total_columns = len(self.result.groups), len(self.result.columns)
        if len(groups) < total_groups or len(positions) < total_columns:
            rest = ".groups" if current_flags() is None else option("everything")
            shown = f"{len(positions)} of {plural(total_columns, 'column')}"
            yield Text(
                f"{shown}, in {len(groups)} of {plural(total_groups, 'group')}; {rest} has all.",
                "dim",
            )

    def _shown(self) -> tuple[Sequence[GroupSummary], Sequence[int]]:
        """The groups and columns to show. Those columns whose groups differ most are preferred."""
        groups, positions = self.result.groups, range(len(self.result.columns))
        if self.everything:
            return groups, positions
        largest = sorted(range(len(groups)), key=lambda at: -groups[at].rows)[:_GROUPS]
        shown = [groups[at] for at in sorted(largest)]
        ranked = sorted(positions, key=lambda at: -self._contrast(at))
        return shown, sorted(ranked[: _LINES // len(shown)])

    def _contrast(self, at: int) -> float:
        """The share of a column's variance that lies between the groups, or -1 if it has none."""
        result = self.result
        whole = result.columns[at].summary.spread
        own_groups = result.columns[at].name in (result.by, str(result.by).rpartition(":")[0])
        if whole is None or not whole.deviation or own_groups:
            return -1
        parts = [group.columns[at].summary for group in result.groups]
        scores = [
            (p.valid, (p.spread.mean - whole.mean) / whole.deviation) for p in parts if p.spread
        ]
        return (
            sum(size * score * score for size, score in scores) / result.columns[at].summary.valid
        )


def profile_view(profile: Profile, everything: bool = False) -> ProfileView:
    if isinstance(profile, GroupedProfile):
        return GroupedProfileView(profile, everything)
    return ProfileView(profile, everything)


def _lines(
    groups: Sequence[GroupSummary], positions: Sequence[int]
) -> list[tuple[GroupSummary, ColumnProfile]]:
    return [(group, group.columns[at]) for at in positions for group in groups]


def _grid(
    lines: Sequence[tuple[GroupSummary, ColumnProfile]], first: GroupSummary, width: int
) -> Iterator[Text]:
    def counted(name: str, texts: list[str]) -> list[GridColumn]:
        return [GridColumn(name, list(map(Text, texts)), right=True)] if any(texts) else []

    def share(count: int, group: GroupSummary) -> str:
        return percent(count / group.rows) if count else ""

    names = [plain(own.name if group is first else "", width=24) for group, own in lines]
    fixed = [
        GridColumn("column", names),
        GridColumn("group", [plain(group.label, width=24) for group, _ in lines]),
        *counted("rows", [f"{group.rows:,}" for group, _ in lines]),
        *counted("invalid", [share(own.invalid, group) for group, own in lines]),
        *counted("missing", [share(own.summary.missing, group) for group, own in lines]),
        *counted("distinct", [f"{own.summary.distinct:,}" for _, own in lines]),
    ]
    room = max(width - needed_width(fixed) - GAP, _LEAST_ROOM)
    values = [plain(values_text(own, group.rows, room), width=room) for group, own in lines]
    return grid([*fixed, GridColumn("values", values)], width, frozen=2)
