"""All that the HTML report of a profile shows."""

from dataclasses import dataclass

from subtab_cli import notes
from subtab_cli.api.profile import Profiled
from subtab_cli.api.subtable import subtable_of
from subtab_cli.preview.result import SubTable
from subtab_cli.quality.report.boards import Boards, boards_of
from subtab_cli.quality.results import Finding, Profile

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
    profile, first = found.profile, found.profile.findings[:PREVIEWED_FINDINGS]
    steps = notes.track(first, "Choosing rows to show", len(first))
    flagged = tuple(_rows_of(found, finding) for finding in steps)
    whole = subtable_of(found.table, k=10) if profile.rows else None
    return Report(profile, boards_of(found.profiler, profile), whole, flagged)


def _rows_of(found: Profiled, finding: Finding) -> SubTable:
    shown = [*finding.columns[:3], *(each.column for each in finding.related[:1])]
    return subtable_of(found.table.filter(f"coalesce({finding.where}, false)"), show=shown)
