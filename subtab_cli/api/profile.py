"""Profiling a table: a summary of each column, what looks wrong, and its likely causes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.columns.type_file import read_types
from subtab_cli.options.declare import public
from subtab_cli.options.profile import MIN_CONFIDENCE, ProfileOptions
from subtab_cli.options.reading import Data, Reading, listed
from subtab_cli.quality import cleaning
from subtab_cli.quality.detectors import detectors
from subtab_cli.quality.donors import with_donors
from subtab_cli.quality.group_statistics import with_groups
from subtab_cli.quality.long_rows import with_long_rows
from subtab_cli.quality.profiler import ALL_LISTED, LISTED, Profiler
from subtab_cli.quality.results import Finding, Profile, Severity
from subtab_cli.quality.similar_values import SimilarValues, similar_values
from subtab_cli.quality.views import Views, views_of
from subtab_cli.results import Result
from subtab_cli.table.export import to_arrow
from subtab_cli.table.opening import open_table
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    import pyarrow

    from subtab_cli.preview.previewer import Fits
    from subtab_cli.preview.result import SubTable

#: How many of a finding's own columns its sub-table always shows.
_OWN_COLUMNS = 3


@dataclass(frozen=True)
class Explanation(Result, view="explanation.ExplanationView"):
    """Finding `number` of a table of `rows` rows, its charts, and a sub-table of its rows."""

    number: int
    finding: Finding
    rows: int
    views: Views
    subtable: "SubTable"


@dataclass(frozen=True, repr=False)
class Profiled:
    """A profile whose table is still open. What its methods return stays valid afterwards.

    A finding is named by its number, a column, a kind or `KIND:COLUMN`.
    """

    profiler: Profiler
    profile: Profile
    #: The options by which the table was read.
    reading: Reading
    detectors: Sequence[str] = ()

    def __repr__(self) -> str:
        return repr(self.profile)

    def explain(self, name: str | int) -> Explanation:
        """A finding with charts of its likely causes, and some of its rows."""
        return fitted_explanation(self, name, fits=None)

    def cells(self) -> "pyarrow.Table":
        """The cells that are probably wrong, one to a row."""
        return to_arrow(cells_table(self))

    def rows(self, name: str | int = "all") -> "pyarrow.Table":
        """The rows of one finding, or of `all` warnings and errors, with their numbers first."""
        return to_arrow(rows_table(self, name))

    def cleaning_query(self) -> str:
        """A query for `sql` that makes the certain repairs. The others are comments."""
        return cleaning.cleaning_query(self.table, repairable(self), self.reading.get("sql"))

    @property
    def table(self) -> Table:
        return self.profiler.table

    def listing(self, needed: Iterable[Finding]) -> "Profiled":
        """This profile, made again without a limit if a needed finding lists only some rows."""
        if not any(one.partial for one in needed):
            return self
        profiler = self.profiler.unlimited()
        return replace(self, profile=_profile(profiler, self.profile.by, self.detectors))


@public
def profile(data: Data, **options: Unpack[ProfileOptions]) -> Profile:
    """Summarize each column exactly, and find what looks wrong, the worst first.

    `by` runs the detectors within each group of a column, and gives a `GroupedProfile`, which also
    summarizes each group. `type_file` is a TOML file of further types. `detectors` names the only
    ones to run.
    """
    with profiling(data, all_rows=False, **options) as found:
        return with_groups(found.profiler, found.profile)


@public
@contextmanager
def profiling(
    data: Data, *, all_rows: bool = True, **options: Unpack[ProfileOptions]
) -> Iterator[Profiled]:
    """As `profile`, with the table kept open for the block, to explain, extract and clean.

    Without `all_rows`, a finding with very many rows lists only some at first, which is quicker.
    """
    only = [name.strip() for names in listed(options.get("detectors")) for name in names.split(",")]
    detectors(only)  # a wrong name fails before the table is read
    least = options.get("min_confidence", MIN_CONFIDENCE)
    # The guard of `public` has ended by the time the block runs.
    with files.guarding_inputs():
        types = read_types(Path(path)) if (path := options.get("type_file")) else ()
        with open_table(data, options) as table:
            profiler = Profiler(table, types, ALL_LISTED if all_rows else LISTED, least)
            yield Profiled(profiler, _profile(profiler, options.get("by"), only), options, only)


@public
def similar(
    data: Data, column: str, *, by: str | None = None, **options: Unpack[Reading]
) -> SimilarValues:
    """Cluster a column's values that are a few edits apart, or only those in one group of `by`."""
    with open_table(data, options) as table:
        return similar_values(table.with_inferred_types(), column, by)


def _profile(profiler: Profiler, by: str | None, only: Sequence[str]) -> Profile:
    return with_long_rows(profiler.table, profiler.profile(by, only))


def repairable(found: Profiled) -> Sequence[Finding]:
    """The findings, of which those with a repair list all their rows."""
    return found.listing(one for one in found.profile.findings if one.steps).profile.findings


def fitted_explanation(found: Profiled, name: str | int, fits: "Fits | None") -> Explanation:
    """`Profiled.explain` for the command line, with only the columns that `fits` has room for."""
    from subtab_cli.api.previews import subtable_of

    number, finding = _whole_finding(found, name)
    rows = found.table.filter(f"coalesce({finding.where}, false)")
    views = views_of(found.table, found.profiler.relations, finding, rows.size)
    shown = [*finding.columns[:_OWN_COLUMNS], *(chart.column for chart in views.anomaly[:1])]
    preview = subtable_of(rows, show=shown, fits=fits)
    return Explanation(number, finding, found.profile.rows, views, preview)


def cells_table(found: Profiled) -> Table:
    """`Profiled.cells` as an open table, which the command line streams at any size."""
    whole = found.listing(one for one in found.profile.findings if one.suspects)
    return cleaning.suspect_cells(found.table, with_donors(found.table, whole.profile.findings))


def rows_table(found: Profiled, name: str | int) -> Table:
    """`Profiled.rows` as an open table, which the command line streams at any size."""
    if name != "all":
        return cleaning.flagged_rows(found.table, [_whole_finding(found, name)[1]])
    whole = found.listing(_serious(found.profile))
    return cleaning.flagged_rows(found.table, _serious(whole.profile))


def _whole_finding(found: Profiled, name: str | int) -> tuple[int, Finding]:
    """The number of the named finding, and that finding with all its rows listed."""
    at = found.profile.position(name)
    one = found.profile.findings[at]
    whole = found.listing([one]).profile.findings
    same = (each for each in whole if (each.kind, each.columns) == (one.kind, one.columns))
    return at + 1, next(same, one) if one.partial else one


def _serious(found: Profile) -> list[Finding]:
    return [one for one in found.findings if one.severity is not Severity.INFO]
