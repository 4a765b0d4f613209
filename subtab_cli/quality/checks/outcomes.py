"""Turning a suite's verdicts, the profile's findings and the reader's events into outcomes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from subtab_cli.errors import did_you_mean
from subtab_cli.quality.causes import Related
from subtab_cli.quality.checks.check import Batch, Check, fine_percent
from subtab_cli.quality.checks.enforce import Verdict, enforce, prepare
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.linked_checks import Linked
from subtab_cli.quality.checks.report import Outcome
from subtab_cli.quality.checks.row_checks import HasType
from subtab_cli.quality.checks.suite import Suite
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.quality.pii.masking import mask_quoted
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.spelling import option
from subtab_cli.table.events import EventKind
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural

#: The name of a finding lists this many of its columns.
_NAMED_COLUMNS = 3
#: A number that is known only by a bound or two: `<5`, `65+`, `10-19`, `less than 1`.
_BOUND = (
    r"(?i) *(([<>]=?|[≤≥]|(less|fewer|more) than|under|over) *-?[\d.,]+"
    r"|[\d.,]+ *(\+|or (more|less|fewer))|\d{1,3} *(-|to) *\d{1,3}) *"
)


@dataclass(frozen=True)
class MaskedOutcome:
    """An outcome whose words contain no values, with its violating rows.

    `expected` and `found` are fuller words that may contain values. They are used once the
    outcome's columns are known not to be personal.
    """

    outcome: Outcome[Any]
    rows: Rows | None = None
    expected: str | None = None
    found: str | None = None
    #: The related columns, before masking, if the profile has found them already.
    related: tuple[Related, ...] | None = None

    def unmasked(self, masked: Sequence[str], *, show_values: bool) -> Outcome[Any]:
        """The outcome with its fuller words, unless one of its columns is among the `masked`.

        The error of a check that did not run may quote any cell, so it needs `show_values`.
        """
        outcome = self.outcome
        private = any(name in masked for name in outcome.columns)
        if not show_values and (private or outcome.status == "not run"):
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
) -> tuple[Table, list[MaskedOutcome]]:
    """Run a suite, or without one the profile. Returns the table with its inferred types too.

    A table with no rows fails. If that is allowed, it only needs to have the columns. `personal`
    overrides the detection for a column, by its lower-case name. If it is None, nothing is masked.
    With `all_rows`, a finding's condition covers all of its rows, however many they are.
    """
    events = list(_of_events(table, suite or Suite(), show_values=personal is None))
    checks = suite.checks if suite else ()
    if not table.size:
        if not (allow_empty or (suite and suite.allow_empty)):
            return table, [_not_empty(table), *events]
        checks = tuple(check for check in checks if isinstance(check, HasType))
    elif suite is None:
        return table.with_inferred_types(), [*_of_profile(table, all_rows), *events]
    batch = prepare(table, checks)
    return batch.table, [*_of_checks(batch, checks, personal), *events]


def _of_events(table: Table, suite: Suite, show_values: bool) -> Iterator[MaskedOutcome]:
    """An outcome for each kind of thing that the reader repaired or skipped."""
    for kind in EventKind:
        if not (events := [event for event in table.events if event.kind is kind]):
            continue
        message, level = events[0].message, suite.level_of(kind)
        found = message if show_values else mask_quoted(message, {*table.names, *table.left_out})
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
        yield MaskedOutcome(outcome)


def _not_empty(table: Table) -> MaskedOutcome:
    empty = f"no rows; {option('allow_empty', True)} accepts that"
    outcome: Outcome[Any] = Outcome(
        name="table: not_empty",
        kind="not_empty",
        columns=(),
        severity=Severity.ERROR,
        status="passed" if table.size else "failed",
        expected="at least 1 row",
        found=plural(table.size, "row") if table.size else empty,
    )
    return MaskedOutcome(outcome)


def _of_checks(
    batch: Batch, checks: Sequence[Check], personal: Mapping[str, bool] | None
) -> list[MaskedOutcome]:
    unlisted = batch.unlisted
    results = []
    for verdict in enforce(batch, checks):
        spelled = {name: batch.find(name) for name in verdict.check.reads}
        names = tuple(column.name if column else name for name, column in spelled.items())
        absent = [name for name, column in spelled.items() if column is None]
        hint = did_you_mean(absent[0], unlisted) if absent else ""
        private = personal is not None and _has_personal_literals(verdict.check, batch, personal)
        if private and isinstance(verdict.check, Holds):
            verdict = replace(verdict, check=verdict.check.masked())
        if personal is not None and verdict.measure.detail and isinstance(verdict.check, Linked):
            private = private or verdict.check.compares_with_personal()
        result = _of_verdict(verdict, names, hint)
        results.append(MaskedOutcome(result.outcome, result.rows) if private else result)
    return results


def _has_personal_literals(check: Check, batch: Batch, personal: Mapping[str, bool]) -> bool:
    """Whether a check's literals are personal, or are values of a personal column."""

    def is_personal(name: str) -> bool:
        if name.lower() in personal:
            return personal[name.lower()]
        column = batch.find(name)
        # Only `Holds` shows its literals when it passes. For other checks, the sample that is drawn
        # after a failure decides.
        cells = batch.cells.get(column.name) if column and isinstance(check, Holds) else None
        return holds_personal(check.literals) or (cells is not None and looks_personal(cells))

    return bool(check.literals) and any(map(is_personal, check.reads))


def _of_verdict(verdict: Verdict, columns: tuple[str, ...], hint: str) -> MaskedOutcome:
    check, measure = verdict.check, verdict.measure
    slack = f" ({fine_percent(check.tolerate)} tolerated)" if 0 < check.tolerate < 1 else ""
    drift = verdict.ran and check.warns(measure)
    passed = verdict.passed and not drift
    milder = drift and check.severity is Severity.ERROR
    outcome: Outcome[Any] = Outcome(
        name=check.title,
        kind=check.key,
        columns=columns,
        severity=Severity.WARNING if milder else check.severity,
        status="passed" if passed else "failed" if verdict.ran else "not run",
        expected=check.expected_masked() + slack,
        found=measure.found + hint,
        count=measure.count,
        share=measure.share,
        tolerate=check.tolerate,
    )
    if passed:
        return MaskedOutcome(outcome)
    found = f"{measure.found}: {measure.detail}" if measure.detail else None
    return MaskedOutcome(
        outcome, measure.rows if measure.count else None, check.expected() + slack, found
    )


def _of_profile(table: Table, all_rows: bool) -> list[MaskedOutcome]:
    from subtab_cli.quality.profiler import LISTED, Profiler

    profile = Profiler(table, listed=max(table.size, LISTED) if all_rows else LISTED).profile()
    findings = (_allowing_bounds(each, table) for each in profile.findings)
    return [_not_empty(table), *(_of_finding(each, table.size) for each in findings)]


def _allowing_bounds(finding: Finding, table: Table) -> Finding:
    """Bounds among numbers, such as `<5` in a survey, are answers. They only get a warning."""
    if finding.kind != "type-error" or finding.severity is not Severity.ERROR or not finding.where:
        return finding
    text = table.column(finding.columns[0]).text
    bounds = f"({finding.where}) AND regexp_full_match({text}, {literal(_BOUND)})"
    if count_where(table, [bounds]) != [finding.count]:
        return finding
    return replace(finding, severity=Severity.WARNING, message="bounds in place of numbers")


def _of_finding(finding: Finding, size: int) -> MaskedOutcome:
    absent = finding.kind == "missing-records"
    rows = plural(finding.count, "absent record" if absent else "row")
    outcome: Outcome[Any] = Outcome(
        name=f"{listing(finding.columns, _NAMED_COLUMNS) or 'table'}: {finding.kind}",
        kind=finding.kind,
        columns=finding.columns,
        severity=finding.severity,
        status="failed",
        expected="no such finding in the profile",
        found=rows,
        count=finding.count,
        share=min(1.0, finding.count / size),
    )
    described = finding.message if absent else f"{rows}: {finding.message}"
    # The profile does not search, or not fully, for the related columns of these findings.
    unsearched = absent or finding.partial or finding.severity is Severity.INFO
    related = None if unsearched else finding.related
    return MaskedOutcome(outcome, finding.where, found=described, related=related)
