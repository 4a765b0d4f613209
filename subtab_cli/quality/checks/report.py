"""The result of running checks. It holds no personal value unless the caller asked for them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

from subtab_cli.quality.causes import Related
from subtab_cli.quality.results import Severity
from subtab_cli.results import Result
from subtab_cli.words import listing, plural

#: The type of a sub-table. It is a parameter because `quality` may not import `preview`.
Shown = TypeVar("Shown")
Status = Literal["passed", "failed", "not run"]
#: The kind of the outcome for one of several tables that could not be read.
UNREADABLE = "readable"
#: Related columns are found on samples of this size, which put a share within about two points.
RELATED_ROWS = 2000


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
    #: The report of each table, if the run judged several. `checks` and `rows` then cover them all.
    tables: "tuple[CheckReport[Shown], ...]" = ()

    @classmethod
    def of_tables(cls, tables: "Sequence[CheckReport[Shown]]") -> "CheckReport[Shown]":
        checks = tuple(each for table in tables for each in table.checks)
        name, rows = plural(len(tables), "table"), sum(table.rows for table in tables)
        return replace(tables[0], name=name, rows=rows, checks=checks, tables=tuple(tables))

    @property
    def passed(self) -> bool:
        return not any(each.blocks(self.fail_on) for each in self.checks)

    @property
    def failures(self) -> list[Outcome[Shown]]:
        """The checks that did not pass, worst first."""
        return [self.checks[at] for at in worst_first(self.checks)]

    @property
    def tolerated(self) -> list[Outcome[Shown]]:
        """The checks that passed although `count` rows offend them, those with most rows first."""
        if self.tables:
            found = [each for table in self.tables for each in table.tolerated]
        else:
            # Where the share is not that of the counted rows, as in a distribution, they are only
            # examples. A tolerance of 1 means that the check does not judge single rows.
            found = [
                each
                for each in self.checks
                if each.passed and each.count and 0 < each.tolerate < 1
                if math.isclose(each.share * self.rows, each.count)
            ]
        return sorted(found, key=lambda each: -(each.count or 0))


@dataclass(frozen=True)
class Backtest:
    """How some batches fared under checks that were learned only from the batches before them."""

    #: For the label of each judged batch, the names of the checks that would have failed the gate.
    batches: Mapping[str, tuple[str, ...]]

    @property
    def failed(self) -> list[str]:
        return [label for label, names in self.batches.items() if names]

    def __str__(self) -> str:
        judged = f"{len(self.failed)} of {plural(len(self.batches), 'batch', 'batches')}"
        sentence = f"backtest: {judged} failed checks that were learned from earlier batches alone"
        causes = [f"{label} ({listing(self.batches[label], 2)})" for label in self.failed]
        return f"{sentence}: {listing(causes, 3)}" if causes else sentence


def worst_first(outcomes: Sequence[Outcome[Shown]]) -> list[int]:
    """The positions of the outcomes that did not pass, by falling severity."""
    failed = {at: each for at, each in enumerate(outcomes) if not each.passed}
    return sorted(failed, key=lambda at: (-failed[at].severity.rank, failed[at].status != "failed"))
