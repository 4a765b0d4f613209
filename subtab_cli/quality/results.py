"""A profile and its parts: the columns' summaries, the findings and their repairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.quality.causes import Related
from subtab_cli.results import Result
from subtab_cli.table.scans.statistics import ColumnSummary
from subtab_cli.words import plural

#: A bin is a likely cause if it holds this share of a finding's rows, and so many times its share
#: of all rows. Chosen by experiment.
_CAUSE_SHARE, _CAUSE_LIFT = 0.3, 3
#: A bin with fewer of the rows than this may hold them by chance.
_CAUSE_ROWS = 3

#: The confidence of a cell that a rule flags with a warning, and with an error.
RULE_CONFIDENCE, ERROR_CONFIDENCE = 0.9, 0.99


class Severity(StrEnum):
    """How serious a finding or a failed check is."""

    INFO = "info"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        """Higher is worse."""
        return list(Severity).index(self)


@dataclass(frozen=True)
class Repair:
    """SQL for the `value` that belongs in a column `where` a condition holds.

    Without a column, the repair drops copies of such rows. The cleaning query makes a `certain`
    repair, and leaves any other in a comment.
    """

    column: str | None
    where: str
    value: str = "NULL"
    certain: bool = False


@dataclass(frozen=True)
class Finding:
    """One thing that looks wrong, in `count` rows.

    `where` is SQL for those rows, on the profiled table. It may use row numbers, and it holds
    for only some of them if the finding is `partial`. For missing records, `count` is how many
    are absent and `where` gives the rows before the gaps.

    `message` quotes no cell; `examples` do. `suspects` are the columns whose cells are probably
    wrong in these rows, and `repairs` has SQL for each such column's right value. If some of that
    is certain, `graded` splits the repairs into certain and uncertain ones.
    """

    kind: str
    columns: tuple[str, ...]
    severity: Severity
    count: int
    message: str
    where: str
    examples: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()
    repairs: Mapping[str, str] = field(default_factory=dict, hash=False)
    partial: bool = False
    related: tuple[Related, ...] = ()
    graded: tuple[Repair, ...] = ()
    #: SQL for the probability that a suspect cell is wrong.
    confidence: str = "NULL"

    @property
    def steps(self) -> tuple[Repair, ...]:
        """What a cleaning query does or suggests for this finding."""
        whole = (Repair(name, self.where, value) for name, value in self.repairs.items())
        return self.graded or tuple(whole)

    @property
    def cause(self) -> Related | None:
        """The first related column that is worth naming as a likely cause."""
        for each in self.related:
            concentrated = each.flagged_share >= max(_CAUSE_SHARE, _CAUSE_LIFT * each.share)
            rows = round(each.flagged_share * self.count)
            if (each.close or concentrated) and rows >= _CAUSE_ROWS:
                return each
        return None


#: The count of a finding that the profiler has yet to count on all rows.
UNCOUNTED = -1


@dataclass(frozen=True)
class ColumnProfile:
    """One column. `invalid` counts the cells that are not of its `type`, such as email."""

    name: str
    type: str
    invalid: int
    summary: ColumnSummary

    @property
    def valid(self) -> int:
        return self.summary.valid + self.summary.invalid - self.invalid


@dataclass(frozen=True)
class Profile(Result, view="profile.ProfileView"):
    """`findings` come worst first. Related columns were ranked on `sampled_rows` rows."""

    name: str
    rows: int
    sampled_rows: int
    columns: tuple[ColumnProfile, ...]
    findings: tuple[Finding, ...]
    by: str | None = None

    def position(self, name: str | int) -> int:
        """Where the finding with this number is, or the first for a `COLUMN` or `KIND[:COLUMN]`."""
        wanted = str(name).casefold()
        names = {str(at + 1): at for at in range(len(self.findings))}
        for at, one in enumerate(self.findings):
            for each in (*one.columns, one.kind, *(f"{one.kind}:{c}" for c in one.columns)):
                names.setdefault(each.casefold(), at)
        if wanted not in names:
            hint = "" if wanted.isdigit() else did_you_mean(wanted, names)
            size = f"; the profile has {plural(len(self.findings), 'finding')}"
            raise UsageError(f'no finding "{name}"{hint or size}')
        return names[wanted]
