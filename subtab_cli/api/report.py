"""The HTML report of a profile."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Unpack

from subtab_cli import files, notes
from subtab_cli.api.previews import subtable_of
from subtab_cli.api.profile import Profiled, profiling
from subtab_cli.options.declare import public
from subtab_cli.options.profile import ProfileOptions
from subtab_cli.options.reading import Data
from subtab_cli.preview.result import SubTable
from subtab_cli.quality.charts.boards import Boards, boards_of
from subtab_cli.quality.donors import with_donors
from subtab_cli.quality.flagged_lists import FlaggedList, flagged_lists
from subtab_cli.quality.group_statistics import with_groups
from subtab_cli.quality.results import Finding, Profile
from subtab_cli.redaction import redact
from subtab_cli.results import Result
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: Each sub-table of flagged rows costs a scan.
PREVIEWED_FINDINGS = 12
#: The rows in the sub-table of the whole table.
_PREVIEW_ROWS = 10
#: How many of a finding's own columns its sub-table always shows.
_OWN_COLUMNS = 3
#: In a message, the folders of a path that starts a word. Quoted lines and dates are no such path.
_FOLDERS = re.compile(r"""(?<= )(?![0-9"])\S*[/\\]""")


@dataclass(frozen=True)
class HtmlReport(Result, view="report.page.HtmlReportView"):
    """A profile with all that its page shows. Its other forms are those of the `profile`.

    `subtable` previews the whole table, and `flagged` the rows of each of the first findings.
    `lists` has the rows of every finding. `scope` holds the options that chose what was profiled,
    and `events` what the reader mended or skipped.
    """

    profile: Profile
    boards: Boards
    subtable: SubTable | None
    flagged: tuple[SubTable, ...]
    lists: tuple[FlaggedList, ...]
    scope: Mapping[str, str]
    events: tuple[str, ...]

    def save(self, path: str | Path) -> None:
        """Write the page."""
        with files.replacing(Path(path)) as draft:
            draft.write_bytes(self.to_html().encode())


@public
def profile_report(data: Data, **options: Unpack[ProfileOptions]) -> HtmlReport:
    """Profile a table for one HTML page with linked charts. The options are `profile`'s."""
    with profiling(data, **options) as found:
        return report_of(found)


def report_of(found: Profiled) -> HtmlReport:
    """The report of a profile whose table is still open."""
    found = found.listing(found.profile.findings)
    profile, first = found.profile, found.profile.findings[:PREVIEWED_FINDINGS]
    boards = boards_of(found.profiler, profile)
    whole = subtable_of(found.table, k=_PREVIEW_ROWS) if profile.rows else None
    context = [boards.axes[view.axes[0]].column for view in boards.overview]
    if whole is not None:
        context += whole.columns
    steps = notes.track(first, "Choosing rows to show", len(first))
    flagged = tuple(_rows_of(found.table, finding, context) for finding in steps)
    lists = tuple(flagged_lists(found.table, with_donors(found.table, profile.findings)))
    grouped = with_groups(found.profiler, profile)
    return HtmlReport(grouped, boards, whole, flagged, lists, _scope(found), _events(found.table))


def _events(table: Table) -> tuple[str, ...]:
    """What the reader said, without the folders of the files that it named."""
    folder = str(PurePath(table.name).parent / "_")[:-1]
    return tuple(
        _FOLDERS.sub("", redact(each.message).replace(folder, "")) for each in table.events
    )


def _scope(found: Profiled) -> dict[str, str]:
    reading = found.reading
    given = {
        "sheet": reading.get("sheet"),
        "table": reading.get("table"),
        "query": reading.get("sql"),
        "where": reading.get("where"),
        "without the columns": listing(found.table.left_out),
        "only the detectors": listing(found.detectors),
    }
    return {name: redact(str(text).replace("\n", " ")) for name, text in given.items() if text}


def _rows_of(table: Table, finding: Finding, context: list[str]) -> SubTable:
    """A sub-table of a finding's rows.

    Beside the finding's own and related columns, it chooses only among those in `context`, because
    a search of hundreds of columns for each finding would be slow.
    """
    related = [each.column for each in finding.related]
    own = finding.columns[:_OWN_COLUMNS]
    rows = table.filter(f"coalesce({finding.where}, false)")
    narrow = rows.select(sorted(table.positions([*own, *related, *context])))
    chosen = subtable_of(narrow, show=[*own, *related[:1]])
    shown = {*chosen.columns, *(idle.column for idle in chosen.idle)}
    omitted = tuple(name for name in table.names if name not in shown)
    return replace(chosen.rows_only(), total_columns=len(table.columns), omitted=omitted)
