"""The result of running checks. It holds no personal value unless the caller asked for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from subtab_cli.quality.causes import Related
from subtab_cli.quality.results import Severity
from subtab_cli.results import Result

#: The type of a sub-table. It is a parameter because `quality` may not import `preview`.
Shown = TypeVar("Shown")
Status = Literal["passed", "failed", "not run"]


@dataclass(frozen=True)
class Outcome(Generic[Shown]):
    """The result of one check, of one finding of the profile, or of one kind of reader event."""

    name: str
    kind: str
    columns: tuple[str, ...]
    severity: Severity
    status: Status
    expected: str
    found: str
    #: The exact number of violations.
    count: int | None = None
    share: float = 0.0
    tolerate: float = 0.0
    #: The columns that go with the violations, estimated from a sample of them.
    related: tuple[Related, ...] = ()
    #: The numbers of a few violating rows.
    rows: tuple[int, ...] = ()
    #: Those rows in the check's columns and the related ones, if there are any such columns.
    subtable: Shown | None = None
    #: The columns of `subtable` whose cells are masked.
    masked: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def blocks(self, fail_on: Severity) -> bool:
        """Whether this makes the run fail. A check that could not run does so at any severity."""
        return self.status == "not run" or (not self.passed and self.severity.rank >= fail_on.rank)


@dataclass(frozen=True)
class CheckReport(Result, Generic[Shown], view="check.CheckView"):
    """The outcomes for the table `name`, in the order of the checks file or of the profile."""

    name: str
    rows: int
    checks: tuple[Outcome[Shown], ...]
    fail_on: Severity
    #: The path of the checks file, if the checks came from one.
    expect: str | None = None
    #: Whether no checks were given, so that the outcomes are the profile's findings.
    profiled: bool = False

    @property
    def passed(self) -> bool:
        return not any(each.blocks(self.fail_on) for each in self.checks)

    @property
    def failures(self) -> list[Outcome[Shown]]:
        """The checks that did not pass, worst first."""
        return [self.checks[at] for at in worst_first(self.checks)]


def worst_first(outcomes: Sequence[Outcome[Shown]]) -> list[int]:
    """The positions of the outcomes that did not pass, by falling severity."""
    failed = {at: each for at, each in enumerate(outcomes) if not each.passed}
    return sorted(failed, key=lambda at: (-failed[at].severity.rank, failed[at].status != "failed"))
