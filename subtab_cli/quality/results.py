"""What a profile is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from subtab_cli.quality.causes import Related
from subtab_cli.table.scans.statistics import ColumnSummary


class Severity(StrEnum):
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

    Without a column, the repair drops copies of such rows. It is `certain` if it loses no
    information or the evidence for it is overwhelming.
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
    wrong in these rows, and `repairs` has SQL for what belongs in a column there. Where some of
    that is certain, `graded` has the same repairs as certain and doubtful parts.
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

    @property
    def steps(self) -> tuple[Repair, ...]:
        """What a cleaning query does or suggests for this finding."""
        whole = (Repair(name, self.where, value) for name, value in self.repairs.items())
        return self.graded or tuple(whole)

    @property
    def cause(self) -> Related | None:
        """The first related column that is worth naming as a likely cause."""
        telling = (r for r in self.related if r.close or r.flagged_share >= max(0.3, 3 * r.share))
        # A group that holds one or two of the rows is an anecdote.
        return next((r for r in telling if round(r.flagged_share * self.count) >= 3), None)


#: The count of a finding that the profiler has yet to count on all rows.
UNCOUNTED = -1


@dataclass(frozen=True)
class ColumnProfile:
    """`invalid` counts the cells that fail the test of `type`, be it a basic or a higher one."""

    name: str
    type: str
    invalid: int
    summary: ColumnSummary

    @property
    def valid(self) -> int:
        return self.summary.valid + self.summary.invalid - self.invalid


@dataclass(frozen=True)
class Profile:
    """`findings` come worst first. Related columns were ranked on `sampled_rows` rows."""

    name: str
    rows: int
    sampled_rows: int
    columns: tuple[ColumnProfile, ...]
    findings: tuple[Finding, ...]
    by: str | None = None
