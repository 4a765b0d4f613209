"""The forms of a check report, including JUnit and GitHub annotations."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.quality.causes import Related, json_fields
from subtab_cli.quality.checks.report import RELATED_ROWS, CheckReport, Outcome
from subtab_cli.quality.results import Severity
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import hanging, markdown_text, plain, printable
from subtab_cli.render.view import View, markdown_table
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, percent, plural

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable

    Failure = Outcome[SubTable]

_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.INFO: "bold blue"}
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
#: Up to this many checks are all listed, passed or not, and this many failures get full details.
_FEW_CHECKS = 12
#: Further failures get one line each, up to this many, so that a report stays readable.
_MOST_LISTED = 30
#: A report names this many of the checks that tolerated rows.
_MOST_TOLERATED = 3
#: The width of a sub-table in JUnit and GitHub output, where there is no terminal to measure.
_LOG_WIDTH = 120


@dataclass(frozen=True)
class CheckView(View):
    kind = "check"
    report: "CheckReport[SubTable]"

    def json(self) -> dict[str, Any]:
        report = self.report
        return {
            "passed": report.passed,
            "source": report.name,
            "rows": report.rows,
            "fail_on": report.fail_on,
            "tolerated": _tolerated_rows(report),
            "checks": [each for part in self._tables for each in part._checks_json()],
            **({"tables": list(map(_table_json, report.tables))} if report.tables else {}),
        }

    @property
    def _tables(self) -> "list[CheckView]":
        return list(map(CheckView, self.report.tables)) or [self]

    def _checks_json(self) -> Iterator[dict[str, Any]]:
        report, tolerated = self.report, set(map(id, self.report.tolerated))
        for each in report.checks:
            yield _json(each) | {
                "source": report.name,
                "blocks": each.blocks(report.fail_on),
                "tolerated": each.count if id(each) in tolerated else 0,
            }

    def records(self) -> Records:
        types = dict.fromkeys(("name", "columns", "severity", "status", "expected", "found"), str)
        several = bool(self.report.tables)
        return Records.of(
            {**types, "count": int, "related": str, **({"source": str} if several else {})},
            (
                (
                    *(each.name, ", ".join(each.columns), each.severity, each.status),
                    *(each.expected, each.found, each.count),
                    ", ".join(related.column for related in each.related),
                    *([table.report.name] if several else []),
                )
                for table in self._tables
                for each in table.report.checks
            ),
        )

    def terminal(self, width: int) -> Iterator[RenderableType]:
        if not self.report.tables:
            yield from self._terminal(width, list_passed=True)
            return
        for table in self._tables:
            if table.report.failures:
                yield plain(table.report.name, "bold underline")
            yield from table._terminal(width, list_passed=False)
            yield from [Text()] if table.report.failures else []
        yield self._verdict_line()

    def _terminal(self, width: int, *, list_passed: bool) -> Iterator[RenderableType]:
        detailed, lists, unlisted = self._parts(list_passed)
        for each in detailed:
            yield Text.assemble(
                (_status(each), _STYLES[each.severity]), "  ", plain(each.name, "bold")
            )
            for label, text in _facts(each):
                yield from hanging(Text(f"  {label:<9}", "dim"), plain(text), width)
            yield from (Text.assemble("  ", line) for line in _rows(each, width - 2))
            yield Text()
        for heading, listed in lists:
            yield from [plain(heading, "bold")] if heading else []
            statuses = [
                Text(_status(e), "green" if e.passed else _STYLES[e.severity]) for e in listed
            ]
            columns = [
                GridColumn("status", statuses),
                GridColumn("check", [plain(each.name) for each in listed], least=20),
                GridColumn("found", [plain(each.found) for each in listed], least=20),
            ]
            yield from grid(columns, width)
            yield Text()
        yield from (plain(sentence, "dim") for sentence in self._remarks(unlisted))
        yield self._verdict_line()

    def _verdict_line(self) -> Text:
        return plain(self._verdict(), "bold green" if self.report.passed else "bold red")

    def markdown(self) -> str:
        verdict = f"{'✅' if self.report.passed else '❌'} {markdown_text(self._verdict())}\n"
        if self.report.tables:
            return "\n".join([f"## {verdict}", *(table.markdown() for table in self._tables)])
        detailed, lists, unlisted = self._parts(list_passed=True)
        blocks = [f"### {verdict}"]
        for each in detailed:
            blocks.append(f"#### {_status(each)}: {markdown_text(each.name)}\n")
            blocks.append("".join(f"- **{k}** {markdown_text(text)}\n" for k, text in _facts(each)))
            blocks += [markdown_table(each.subtable.records.numbered())] if each.subtable else []
        for heading, listed in lists:
            blocks += [f"#### {heading}\n"] if heading else []
            types: dict[str, type] = dict.fromkeys(("status", "check", "expected", "found"), str)
            rows = ((_status(each), each.name, each.expected, each.found) for each in listed)
            blocks.append(markdown_table(Records.of(types, rows)))
        return "\n".join([*blocks, *(f"{markdown_text(s)}\n" for s in self._remarks(unlisted))])

    def junit(self) -> str:
        """A check that fails the gate is a failure, and one that could not run an error."""
        root = Element("testsuites", {"name": "subtab check", **self._totals()})
        for table in self._tables:
            report = table.report
            totals = table._totals()
            suite = SubElement(root, "testsuite", {"name": printable(report.name), **totals})
            names = _distinct(printable(each.name) for each in report.checks)
            suite.extend(map(table._case, report.checks, names))
        indent(root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'

    def _totals(self) -> dict[str, str]:
        report = self.report
        counts = Counter(each.status for each in report.checks if each.blocks(report.fail_on))
        counted = {
            "tests": len(report.checks),
            "failures": counts["failed"],
            "errors": counts["not run"],
        }
        return {key: str(count) for key, count in counted.items()}

    def github(self) -> str:
        """Workflow commands, which GitHub shows as annotations."""
        lines = [
            line
            for table in map(CheckView, self.report.tables)
            for line in (*table._annotations(f"{table.report.name}: "), table._logged_verdict())
        ]
        return "".join([*(lines or self._annotations("")), self._logged_verdict()])

    def _logged_verdict(self) -> str:
        return _escaped(printable(self._verdict())) + "\n"

    def _annotations(self, prefix: str) -> Iterator[str]:
        for each in self.report.failures:
            blocks = each.blocks(self.report.fail_on)
            place = f"file={_escaped(self.report.expect, ':,')}," if self.report.expect else ""
            title = _escaped(printable(prefix + each.name), ":,")
            level = "error" if blocks else _LEVELS[each.severity]
            yield f"::{level} {place}title={title}::{_escaped(_plain_text(each))}\n"

    def _case(self, each: "Failure", name: str) -> Element:
        case = Element("testcase", classname=printable(self.report.name), name=name)
        if each.blocks(self.report.fail_on):
            tag = "error" if each.status == "not run" else "failure"
            details = {"type": each.severity.value, "message": printable(each.found)}
            SubElement(case, tag, details).text = _plain_text(each)
        elif not each.passed:
            SubElement(case, "system-out").text = f"{each.severity}\n{_plain_text(each)}"
        return case

    def _parts(
        self, list_passed: bool
    ) -> "tuple[list[Failure], list[tuple[str, list[Failure]]], int]":
        """The failures to show in full, lists of checks with headings, and how many are left."""
        report, failures = self.report, self.report.failures
        detailed = [
            each for each in failures if each.blocks(report.fail_on) and each.status == "failed"
        ]
        detailed = [each for at, each in enumerate(detailed) if at < _FEW_CHECKS or each.rows]
        rest = [each for each in failures if not any(each is other for other in detailed)]
        few = not report.profiled and len(report.checks) <= _FEW_CHECKS
        # An absent column stops all of its checks for the same reason, which is listed only once.
        reasons = {each.found: each for each in reversed(rest) if each.status == "not run"}
        listed = [e for e in rest if few or e.status != "not run" or reasons[e.found] is e][
            :_MOST_LISTED
        ]
        passed = [each for each in report.checks if each.passed and few and list_passed]
        mild = "Milder findings" if report.profiled else "Drift and warnings"
        lists = [
            ("", [each for each in listed if each.blocks(report.fail_on)]),
            (
                f"{mild}, which do not fail the gate",
                [e for e in listed if not e.blocks(report.fail_on)],
            ),
            ("Checks that passed" if listed else "", passed),
        ]
        return detailed, [each for each in lists if each[1]], len(rest) - len(listed)

    def _remarks(self, unlisted: int) -> Iterator[str]:
        if unlisted:
            as_json = "to_dict()" if current_flags() is None else "-f json"
            yield f"{unlisted:,} more did not pass; {as_json} lists them all."
        if tolerated := [f"{e.count:,} in {e.name}" for e in self.report.tolerated]:
            checks = plural(len(tolerated), "check")
            yield f"{checks} tolerated offending rows: {listing(tolerated, _MOST_TOLERATED)}."
        if any(each.masked for each in self.report.checks):
            yield f"*** hides a column that looks personal; {option('show_values', True)} shows it."
        if self.report.rows > RELATED_ROWS and any(each.related for each in self.report.checks):
            yield "What goes with a failure is estimated from a sample."

    def _verdict(self) -> str:
        report = self.report
        if failed := [table.name for table in report.tables if not table.passed]:
            return f"Failed: {len(failed):,} of {report.name} ({listing(failed)})."
        counts = Counter(map(_status, report.failures))
        parts = [
            f"{n:,} {status}" if status in ("info", "not run") else plural(n, status)
            for status, n in counts.items()
        ]
        found = listing(parts) or ("no failure" if report.tolerated else "no fault")
        # One row may offend several checks, so the sum of their counts is an upper bound.
        most = " or fewer" if report.tolerated[1:] else ""
        rows = plural(_tolerated_rows(report), "offending row")
        tolerated = f"; tolerated {rows}{most}" if report.tolerated and report.passed else ""
        where = "the profile" if report.profiled else plural(len(report.checks), "check")
        subject = f"{report.name} ({plural(report.rows, 'row')})"
        word = "Passed" if report.passed else "Failed"
        return f"{word}: {found} in {where} of {subject}{tolerated}."


def _distinct(names: Iterable[str]) -> list[str]:
    """Names with their repeats numbered, since GitLab keeps only one test of each name.

    >>> _distinct(["a", "a", "a (2)"])
    ['a', 'a (2)', 'a (2) (2)']
    """
    chosen: dict[str, None] = {}
    for name in names:
        free, copy = name, 1
        while free in chosen:
            copy += 1
            free = f"{name} ({copy})"
        chosen[free] = None
    return list(chosen)


def _tolerated_rows(report: "CheckReport[SubTable]") -> int:
    return min(report.rows, sum(each.count or 0 for each in report.tolerated))


def _table_json(report: "CheckReport[SubTable]") -> dict[str, Any]:
    return {"source": report.name, "rows": report.rows, "passed": report.passed}


def _status(each: "Failure") -> str:
    return each.severity.value if each.status == "failed" else each.status


def _facts(each: "Failure") -> Iterator[tuple[str, str]]:
    yield "expected", each.expected
    yield "found", each.found
    if each.rows and each.subtable is None:
        further = ", …" if (each.count or 0) > len(each.rows) else ""
        yield "rows", ", ".join(map(str, each.rows)) + further
    if each.related:
        yield "goes with", "; ".join(map(_related_text, each.related))


def _related_text(related: Related) -> str:
    shares = f"{percent(related.flagged_share)} of these, {percent(related.share)} of all"
    return f"{related.place} ({shares})"


def _rows(each: "Failure", width: int) -> Iterator[Text]:
    """The sub-table, without the last columns if they do not fit."""
    if each.subtable is not None:
        from subtab_cli.render.subtable import SubTableView

        yield Text()
        for line in SubTableView(each.subtable).table(width):
            if not line.plain:
                return
            yield line


def _plain_text(each: "Failure") -> str:
    """A failure as lines of plain text."""
    facts = [f"{label} {printable(text)}" for label, text in _facts(each)]
    return "\n".join([*facts, *(line.plain for line in _rows(each, _LOG_WIDTH))])


def _escaped(text: str, also: str = "") -> str:
    """Text for a GitHub workflow command, with the characters in `also` escaped too.

    >>> _escaped("5%\\n##[x], y", ",")
    '5%25%0A## [x]%2C y'
    """
    # GitHub's runner executes `##[command]`, its older syntax, anywhere in a line.
    text = text.replace("##[", "## [")
    return "".join(f"%{ord(char):02X}" if char in f"%\r\n{also}" else char for char in text)


def _json(each: "Failure") -> dict[str, Any]:
    plain_keys = ("name", "kind", "columns", "passed", "status", "severity", "expected", "found")
    document = {key: getattr(each, key) for key in (*plain_keys, "count", "share", "tolerate")}
    if each.related or each.rows:
        document["related"] = [asdict(cause, dict_factory=json_fields) for cause in each.related]
    if each.rows:
        shown = each.subtable
        document["subtable"] = {
            "rows": each.rows,
            "columns": shown.columns if shown else [],
            "cells": shown.cells if shown else [[] for _ in each.rows],
        }
        document["masked"] = each.masked
    return document
