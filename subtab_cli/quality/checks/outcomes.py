"""Outcomes, in words, from a file's checks, the profile's findings and the reader's events."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from subtab_cli.errors import did_you_mean
from subtab_cli.quality.checks.check import Batch, Check, fine_percent
from subtab_cli.quality.checks.enforce import Verdict, enforce, prepare
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.masking import unquoted
from subtab_cli.quality.checks.personal import looks_personal
from subtab_cli.quality.checks.reader import Levels, level_of
from subtab_cli.quality.checks.report import Outcome
from subtab_cli.quality.checks.row_checks import HasType
from subtab_cli.quality.checks.suite import Suite
from subtab_cli.quality.pii.values import holds_personal
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.table.events import EventKind
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural


@dataclass(frozen=True)
class Result:
    """An outcome that names no value, with the fuller words for columns that are not personal."""

    outcome: Outcome[Any]
    rows: Rows | None = None
    expected: str | None = None
    found: str | None = None

    def told(self, masked: Sequence[str], *, trusted: bool) -> Outcome[Any]:
        """The outcome in the fullest words that the `masked` columns allow.

        The engine's message about a cell is only for a `trusted` reader: nobody judged that cell.
        """
        outcome = self.outcome
        private = any(name in masked for name in outcome.columns)
        if not trusted and (private or outcome.status == "not run"):
            return outcome
        return replace(
            outcome, expected=self.expected or outcome.expected, found=self.found or outcome.found
        )


def judge(
    table: Table,
    suite: Suite | None,
    personal: Mapping[str, bool] | None,
    *,
    allow_empty: bool = False,
    all_rows: bool = False,
) -> tuple[Table, list[Result]]:
    """The results of a suite or else of the profile, and the table with the meanings they found.

    A table with no rows fails, or if that is allowed, need only have the columns. `personal`
    overrides the guess for a column, by its name in lower case. If it is None, nothing is masked.
    """
    events = list(_of_events(table, suite.levels if suite else {}, trusted=personal is None))
    checks = suite.checks if suite else ()
    if not table.size:
        if not (allow_empty or (suite and suite.allow_empty)):
            return table, [_emptiness(table), *events]
        checks = tuple(check for check in checks if isinstance(check, HasType))
    elif suite is None:
        return table.with_inferred_types(), [*_of_profile(table, all_rows), *events]
    batch = prepare(table, checks)
    return batch.table, [*_of_checks(batch, checks, personal), *events]


def _of_events(table: Table, levels: Levels, trusted: bool) -> Iterator[Result]:
    """A result for each kind of thing that the reader mended or skipped."""
    for kind in EventKind:
        if not (events := [event for event in table.events if event.kind is kind]):
            continue
        message, level = events[0].message, level_of(kind, levels)
        found = message if trusted else unquoted(message, {*table.names, *table.left_out})
        outcome: Outcome[Any] = Outcome(
            name=f"reader: {kind}",
            kind=kind.value,
            columns=(),
            severity=Severity.INFO if level == "accept" else Severity(level),
            status="passed" if level == "accept" else "failed",
            expected=f"{'any' if level == 'accept' else 'no'} {kind.replace('_', ' ')}",
            found=found + (f" (and {len(events) - 1:,} more like it)" if events[1:] else ""),
            count=sum(event.count for event in events),
        )
        yield Result(outcome)


def _emptiness(table: Table) -> Result:
    outcome: Outcome[Any] = Outcome(
        name="table: not_empty",
        kind="not_empty",
        columns=(),
        severity=Severity.ERROR,
        status="passed" if table.size else "failed",
        expected="at least 1 row",
        found=plural(table.size, "row") if table.size else "no rows; --allow-empty accepts that",
    )
    return Result(outcome)


def _of_checks(
    batch: Batch, checks: Sequence[Check], personal: Mapping[str, bool] | None
) -> list[Result]:
    unlisted = [name for name in batch.table.names if name.lower() not in batch.listed]
    results = []
    for verdict in enforce(batch, checks):
        spelled = {name: batch.find(name) for name in verdict.check.reads}
        names = tuple(column.name if column else name for name, column in spelled.items())
        absent = [name for name, column in spelled.items() if column is None]
        hint = did_you_mean(absent[0], unlisted) if absent else ""
        private = personal is not None and _quotes_personal(verdict.check, batch, personal)
        if private and isinstance(verdict.check, Holds):
            verdict = replace(verdict, check=verdict.check.masked())
        result = _of_verdict(verdict, names, hint)
        results.append(Result(result.outcome, result.rows) if private else result)
    return results


def _quotes_personal(check: Check, batch: Batch, personal: Mapping[str, bool]) -> bool:
    """Whether the check itself holds values that are personal, or are of a column that is."""

    def is_personal(name: str) -> bool:
        if name.lower() in personal:
            return personal[name.lower()]
        column = batch.find(name)
        # The values of other checks are worded only after a failure, which has its own sample.
        cells = batch.cells.get(column.name) if column and isinstance(check, Holds) else None
        return holds_personal(check.quoted) or (cells is not None and looks_personal(cells))

    return bool(check.quoted) and any(map(is_personal, check.reads))


def _of_verdict(verdict: Verdict, columns: tuple[str, ...], hint: str) -> Result:
    check, measure = verdict.check, verdict.measure
    slack = f" ({fine_percent(check.tolerate)} tolerated)" if 0 < check.tolerate < 1 else ""
    outcome: Outcome[Any] = Outcome(
        name=check.title,
        kind=check.key,
        columns=columns,
        severity=check.severity,
        status="passed" if verdict.passed else "failed" if verdict.ran else "not run",
        expected=check.discreetly() + slack,
        found=measure.found + hint,
        count=measure.count,
        share=measure.share,
        tolerate=check.tolerate,
    )
    if verdict.passed:
        return Result(outcome)
    found = f"{measure.found}: {measure.detail}" if measure.detail else None
    return Result(outcome, measure.rows if measure.count else None, check.expected() + slack, found)


def _of_profile(table: Table, all_rows: bool) -> list[Result]:
    from subtab_cli.quality.profiler import LISTED, Profiler

    profile = Profiler(table, listed=max(table.size, LISTED) if all_rows else LISTED).profile()
    return [_emptiness(table), *(_of_finding(each, table.size) for each in profile.findings)]


def _of_finding(finding: Finding, size: int) -> Result:
    absent = finding.kind == "missing-records"
    rows = plural(finding.count, "absent record" if absent else "row")
    outcome: Outcome[Any] = Outcome(
        name=f"{listing(finding.columns, 3) or 'table'}: {finding.kind}",
        kind=finding.kind,
        columns=finding.columns,
        severity=finding.severity,
        status="failed",
        expected="no such finding in the profile",
        found=rows,
        count=finding.count,
        share=min(1.0, finding.count / size),
    )
    told = finding.message if absent else f"{rows}: {finding.message}"
    return Result(outcome, finding.where, found=told)
