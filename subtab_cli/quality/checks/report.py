"""What a run of checks is made of. It holds no personal value unless that was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from subtab_cli.quality.causes import Related
from subtab_cli.quality.results import Severity

#: The sub-table comes from another feature, so `api/` supplies its type.
Shown = TypeVar("Shown")
Status = Literal["passed", "failed", "not run"]


@dataclass(frozen=True)
class Outcome(Generic[Shown]):
    """`count` rows offend. `related` and `subtable` come from a sample of them."""

    name: str
    kind: str
    columns: tuple[str, ...]
    severity: Severity
    status: Status
    expected: str
    found: str
    count: int | None = None
    share: float = 0.0
    tolerate: float = 0.0
    related: tuple[Related, ...] = ()
    subtable: Shown | None = None
    masked: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def blocks(self, fail_on: Severity) -> bool:
        """Whether it fails the gate. One that could not run does so at any severity."""
        return self.status == "not run" or (not self.passed and self.severity.rank >= fail_on.rank)


@dataclass(frozen=True)
class Report(Generic[Shown]):
    """`checks` are in the order of the file `expect`; without one, they are findings."""

    name: str
    rows: int
    checks: tuple[Outcome[Shown], ...]
    fail_on: Severity
    expect: str | None = None

    @property
    def passed(self) -> bool:
        return not any(each.blocks(self.fail_on) for each in self.checks)

    @property
    def failures(self) -> list[Outcome[Shown]]:
        """The checks that did not pass, worst first."""
        return [self.checks[at] for at in worst_first(dict(enumerate(self.checks)))]


def worst_first(outcomes: Mapping[int, Outcome[Shown]]) -> list[int]:
    failed = {at: each for at, each in outcomes.items() if not each.passed}
    return sorted(failed, key=lambda at: (-failed[at].severity.rank, failed[at].status != "failed"))
