"""What is wrong with a table, and what goes with it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.columns.type_file import read_types
from subtab_cli.options.reading import Data, Reading
from subtab_cli.quality import cleaning, extracts
from subtab_cli.quality.detectors import detectors as find_detectors
from subtab_cli.quality.profiler import ALL_LISTED, LISTED, Profiler
from subtab_cli.quality.results import Finding, Profile, Severity
from subtab_cli.quality.views import Views, views_of
from subtab_cli.table.opening import open_table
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
    detectors: Sequence[str] = ()

    @property
    def table(self) -> Table:
        return self.profiler.table

    def listing(self, needed: Iterable[Finding]) -> "Profiled":
        """This profile, made again without a limit if a needed finding lists only some rows."""
        if not any(one.partial for one in needed):
            return self
        profiler = self.profiler.unlimited()
        return replace(self, profile=profiler.profile(self.profile.by, self.detectors))

    def _named(self, name: str | int) -> tuple[int, Finding]:
        """A finding's number, and the finding with all its rows."""
        at = extracts.pick(self.profile.findings, name)
        one = self.profile.findings[at]
        whole = self.listing([one]).profile.findings
        alike = (each for each in whole if (each.kind, each.columns) == (one.kind, one.columns))
        return at + 1, next(alike, one) if one.partial else one

    def explain(self, name: str | int, fits: "Fits | None" = None) -> Explanation:
        from subtab_cli.api.previews import subtable_of

        number, finding = self._named(name)
        rows = self.table.filter(f"coalesce({finding.where}, false)")
        views = views_of(self.table, self.profiler.relations, finding, rows.size)
        shown = [*finding.columns[: _SHOWN_COLUMNS - 1], *(c.column for c in views.anomaly[:1])]
        preview = subtable_of(rows, show=shown, fits=fits)
        return Explanation(number, finding, self.profile.rows, views, preview)

    def cells(self) -> Table:
        """The cells that are probably wrong, one to a row."""
        whole = self.listing(one for one in self.profile.findings if one.suspects)
        return extracts.suspect_cells(self.table, whole.profile.findings)

    def rows(self, name: str | int = "all") -> Table:
        """The rows of one finding, or of `all` warnings and errors."""
        if name != "all":
            return extracts.flagged_rows(self.table, [self._named(name)[1]])
        whole = self.listing(_serious(self.profile))
        return extracts.flagged_rows(self.table, _serious(whole.profile))

    def cleaning_query(self) -> str:
        """A query for `sql` that makes the nearly certain repairs. The others are comments."""
        whole = self.listing(one for one in self.profile.findings if one.repairs)
        return cleaning.cleaning_query(self.table, whole.profile.findings, self.query)


def _serious(found: Profile) -> list[Finding]:
    return [one for one in found.findings if one.severity is not Severity.INFO]


def profile(
    data: Data,
    *,
    by: str | None = None,
    type_file: str | Path | None = None,
    detectors: str | Sequence[str] = (),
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
    detectors: str | Sequence[str] = (),
    all_rows: bool = True,
    **reading: Unpack[Reading],
) -> Iterator[Profiled]:
    """As `profile`, with the table kept open for the block.

    Without `all_rows`, a finding with very many rows lists only some, which is quicker.
    """
    given = [detectors] if isinstance(detectors, str) else detectors
    only = [name.strip() for names in given for name in names.split(",")]
    find_detectors(only)  # a wrong name fails before the table is read
    with files.guarding_inputs():
        own = read_types(Path(type_file)) if type_file else ()
        with open_table(data, reading) as table:
            profiler = Profiler(table, own, ALL_LISTED if all_rows else LISTED)
            yield Profiled(profiler, profiler.profile(by, only), reading.get("sql"), only)
