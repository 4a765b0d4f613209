"""What is wrong with a table, and what goes with it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.columns.typefile import read_types
from subtab_cli.quality import extracts
from subtab_cli.quality.detectors import detectors as find_detectors
from subtab_cli.quality.profiler import ALL_LISTED, LISTED, Profiler
from subtab_cli.quality.results import Finding, Profile, Severity
from subtab_cli.quality.views import Views, views_of
from subtab_cli.table.opening import open_table
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.preview.previewer import Fits
    from subtab_cli.preview.result import SubTable

_SHOWN_COLUMNS = 4


@dataclass(frozen=True)
class Explanation:
    """Finding `number` of a table of `rows` rows, its views, and a sub-table of its rows."""

    number: int
    finding: Finding
    rows: int
    views: Views
    subtable: "SubTable"


@dataclass(frozen=True)
class Profiled:
    """A profile whose table is still open. A finding is named as for `--explain`."""

    profiler: Profiler
    profile: Profile
    query: str | None

    @property
    def table(self) -> Table:
        return self.profiler.table

    def explain(self, name: str | int, fits: "Fits | None" = None) -> Explanation:
        from subtab_cli.api.previews import subtable_of

        at = extracts.pick(self.profile.findings, name)
        finding = self.profile.findings[at]
        rows = self.table.filter(f"coalesce({finding.where}, false)")
        views = views_of(self.table, self.profiler.relations, finding, rows.size)
        shown = [*finding.columns[: _SHOWN_COLUMNS - 1], *(c.column for c in views.anomaly[:1])]
        preview = subtable_of(rows, show=shown, fits=fits)
        return Explanation(at + 1, finding, self.profile.rows, views, preview)

    def cells(self) -> Table:
        """The cells that are probably wrong, one to a row."""
        return extracts.suspect_cells(self.table, self.profile.findings)

    def rows(self, name: str | int = "all") -> Table:
        """The rows of one finding, or of `all` warnings and errors."""
        findings = self.profile.findings
        if name == "all":
            serious = [one for one in findings if one.severity is not Severity.INFO]
            return extracts.flagged_rows(self.table, serious)
        return extracts.flagged_rows(self.table, [findings[extracts.pick(findings, name)]])

    def cleaning_query(self) -> str:
        """A query for `sql` that repairs what can be repaired."""
        return extracts.cleaning_query(self.table, self.profile.findings, self.query)


def profile(
    data: Data,
    *,
    by: str | None = None,
    type_file: str | Path | None = None,
    detectors: Sequence[str] = (),
    **reading: Unpack[Reading],
) -> Profile:
    """Summarize each column exactly, and find what looks wrong, the worst first.

    `by` runs the detectors within each group of a column. `type_file` is a TOML file of further
    types. `detectors` names the only ones to run.
    """
    with profiling(
        data, by=by, type_file=type_file, detectors=detectors, all_rows=False, **reading
    ) as it:
        return it.profile


@contextmanager
def profiling(
    data: Data,
    *,
    by: str | None = None,
    type_file: str | Path | None = None,
    detectors: Sequence[str] = (),
    all_rows: bool = True,
    **reading: Unpack[Reading],
) -> Iterator[Profiled]:
    """As `profile`, with the table kept open for the block.

    Without `all_rows`, a finding with very many rows lists only some, which is quicker.
    """
    find_detectors(detectors)  # a wrong name fails before the table is read
    with files.guarding_inputs():
        own = read_types(Path(type_file)) if type_file else ()
        with open_table(data, reading) as table:
            profiler = Profiler(table, own, ALL_LISTED if all_rows else LISTED)
            yield Profiled(profiler, profiler.profile(by, detectors), reading.get("sql"))
