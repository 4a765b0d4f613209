"""All that the HTML report of a profile shows."""

from dataclasses import dataclass, replace

from subtab_cli import notes
from subtab_cli.api.previews import subtable_of
from subtab_cli.api.profile import Profiled
from subtab_cli.preview.result import SubTable
from subtab_cli.quality.charts.boards import Boards, boards_of
from subtab_cli.quality.results import Finding, Profile
from subtab_cli.table.table import Table

#: Each sub-table of flagged rows costs a scan.
PREVIEWED_FINDINGS = 12


@dataclass(frozen=True)
class Report:
    """`flagged` has a sub-table of the rows of each of the first findings."""

    profile: Profile
    boards: Boards
    subtable: SubTable | None
    flagged: tuple[SubTable, ...]


def report_of(found: Profiled) -> Report:
    found = found.listing(found.profile.findings)
    profile, first = found.profile, found.profile.findings[:PREVIEWED_FINDINGS]
    boards = boards_of(found.profiler, profile)
    whole = subtable_of(found.table, k=10) if profile.rows else None
    context = [boards.axes[view.axes[0]].column for view in boards.overview]
    if whole is not None:
        context += whole.columns
    steps = notes.track(first, "Choosing rows to show", len(first))
    flagged = tuple(_rows_of(found.table, finding, context) for finding in steps)
    return Report(profile, boards, whole, flagged)


def _rows_of(table: Table, finding: Finding, context: list[str]) -> SubTable:
    """Its other columns come from the `context`: a search of hundreds would take most of a run."""
    related = [each.column for each in finding.related]
    own = finding.columns[:3]
    rows = table.filter(f"coalesce({finding.where}, false)")
    narrow = rows.select(sorted(table.positions([*own, *related, *context])))
    chosen = subtable_of(narrow, show=[*own, *related[:1]])
    shown = {*chosen.columns, *(idle.column for idle in chosen.idle)}
    omitted = tuple(name for name in table.names if name not in shown)
    return replace(chosen, total_columns=len(table.columns), omitted=omitted)
