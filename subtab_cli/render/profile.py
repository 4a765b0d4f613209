"""The views of a profile, and of its suspect cells."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.errors import LimitError
from subtab_cli.quality.causes import Related, json_fields
from subtab_cli.quality.results import ColumnProfile, Finding, Profile, Severity
from subtab_cli.render.overview import column_json, overview, overview_records
from subtab_cli.render.text import hanging, markdown_text, plain
from subtab_cli.render.view import View, markdown_table, records_grid
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records, first
from subtab_cli.table.table import Table
from subtab_cli.words import listing, percent, plural

SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "yellow", Severity.INFO: "dim"}
#: To fit about one screen, the terminal shows so many findings, and so many of one kind.
_FINDINGS, _OF_A_KIND, _INFO_OF_A_KIND = 12, 5, 2
#: Of a table with over twice as many columns, it shows so many.
_COLUMNS = 60
#: It shows so many suspect cells.
_SHOWN_CELLS = 200
#: Formats that are not streamed hold all suspect cells in memory, so their number is limited.
_MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class ProfileView(View):
    """One line for each column, then the findings. The terminal shows some, or `everything`."""

    kind = "profile"
    result: Profile
    everything: bool = False

    def json(self) -> dict[str, Any]:
        result = self.result
        return {
            "rows": result.rows,
            "sampled_rows": result.sampled_rows,
            "by": result.by,
            "columns": list(map(column_json, result.columns)),
            "findings": [finding_json(n, one) for n, one in enumerate(result.findings, 1)],
        }

    def records(self) -> Records:
        types = {"finding": int, "severity": str, "kind": str, "columns": str, "count": int}
        rows = (
            (
                *(number, one.severity.value, one.kind, ", ".join(one.columns), one.count),
                *(one.message, "; ".join(one.examples), ", ".join(r.column for r in one.related)),
            )
            for number, one in enumerate(self.result.findings, 1)
        )
        return Records.of(types | {"message": str, "examples": str, "related": str}, rows)

    def markdown(self) -> str:
        columns = markdown_table(overview_records(self.result.columns))
        findings = markdown_table(self.records()) if self.result.findings else "No findings.\n"
        return f"{markdown_text(self._title())}\n\n{columns}\n{findings}"

    def terminal(self, width: int) -> Iterator[RenderableType]:
        result = self.result
        yield plain(self._title(), "bold")
        yield Text()
        columns = self._columns()
        yield from overview(columns, result.rows, width)
        if hidden := len(result.columns) - len(columns):
            yield Text(f"and {plural(hidden, 'more column')}; {_show_all()} shows them", "dim")
        yield Text()
        shown = dict(enumerate(result.findings, 1)) if self.everything else self._worst()
        for number, one in shown.items():
            yield from finding_lines(number, one, result.rows, width, len(str(max(shown))))
        if shown:
            yield Text()
        yield from (plain(line, "dim") for line in self._footer(shown))

    def _title(self) -> str:
        result = self.result
        size = f"{plural(result.rows, 'row')} × {plural(len(result.columns), 'column')}"
        return f"{result.name}: {size}" + (f", by {result.by}" if result.by else "")

    def _worst(self) -> dict[int, Finding]:
        """The findings to show, by their numbers: all errors, then the first few of each kind."""
        shown: dict[int, Finding] = {}
        seen: Counter[tuple[str, Severity]] = Counter()
        for number, one in enumerate(self.result.findings, 1):
            seen[one.kind, one.severity] += 1
            most = _INFO_OF_A_KIND if one.severity is Severity.INFO else _OF_A_KIND
            fresh = seen[one.kind, one.severity] <= most
            if one.severity is Severity.ERROR or (fresh and len(shown) < _FINDINGS):
                shown[number] = one
        return shown

    def _columns(self) -> Sequence[ColumnProfile]:
        """The columns to show. In a very wide table, those with a finding are preferred."""
        columns = self.result.columns
        if self.everything or len(columns) <= 2 * _COLUMNS:
            return columns
        named = {name for one in self._worst().values() for name in one.columns[:2]}
        kept = {own.name for own in sorted(columns, key=lambda c: c.name not in named)[:_COLUMNS]}
        return [own for own in columns if own.name in kept]

    def _footer(self, shown: dict[int, Finding]) -> Iterator[str]:
        result = self.result
        if not result.findings:
            yield "No findings."
            return
        if rest := Counter(one.kind for n, one in enumerate(result.findings, 1) if n not in shown):
            kinds = listing([f"{count} {kind}" for kind, count in rest.most_common()], 4)
            yield f"{rest.total()} more, which {_show_all()} shows: {kinds}."
        if result.sampled_rows < result.rows and any(one.cause for one in shown.values()):
            yield "Counts are exact; what goes with a finding comes from a sample."
        explain, cells = (
            (f"{option('explain')} N", option("cells"))
            if current_flags() is not None
            else ("In profiling(), explain(N)", "cells()")
        )
        yield f"{explain} shows a finding's rows and causes; {cells} lists the suspect cells."


@dataclass(frozen=True)
class CellsView(View):
    """The suspect cells of a profile whose table is still open."""

    kind = "profile"
    profile: Profile
    cells: Table
    everything: bool = False

    def json(self) -> dict[str, Any]:
        records = self.records()
        cells = [dict(zip(records.names, row, strict=True)) for row in records.values()]
        return ProfileView(self.profile).json() | {"cells": cells}

    def records(self) -> Records:
        if self.cells.size > _MOST_CELLS:
            raise LimitError(f"{self.cells.size:,} suspect cells are too many; write them as CSV")
        return first(self.cells, _MOST_CELLS)

    def terminal(self, width: int) -> Iterator[RenderableType]:
        total = self.cells.size
        shown = self.records() if self.everything else first(self.cells, _SHOWN_CELLS)
        if total:
            yield from records_grid(shown, width, frozen=2)
            yield Text()
        ways = f"{option('everything')} or {option('format_name', 'csv')}"
        rest = f"; the first {len(shown.cells)} are shown, and {ways} gives them all"
        yield Text(
            plural(total, "suspect cell") + (rest if len(shown.cells) < total else ""), "dim"
        )


def _show_all() -> str:
    """How the current user gets what the terminal form leaves out."""
    return "to_dict()" if current_flags() is None else option("everything")


def finding_json(number: int, finding: Finding) -> dict[str, Any]:
    return {
        "id": number,
        "kind": finding.kind,
        "columns": finding.columns,
        "severity": finding.severity,
        "count": finding.count,
        "message": finding.message,
        "examples": finding.examples,
        "suspects": finding.suspects,
        "related": [each.column for each in finding.related],
        "causes": [asdict(each, dict_factory=json_fields) for each in finding.related],
    }


def finding_lines(
    number: int, finding: Finding, rows: int, width: int, digits: int = 1
) -> Iterator[Text]:
    """What is wrong and in how many rows; then examples, and the likely cause."""
    lead = Text.assemble(
        f"{number:>{digits}} ", (f"{finding.severity:7}", SEVERITY_STYLES[finding.severity])
    )
    size = f"{plural(finding.count, 'row')} ({percent(finding.count / rows)})"
    body = Text.assemble(
        plain(f"{listing(finding.columns, 4)}: " if finding.columns else "", "bold"),
        "" if finding.kind == "missing-records" else f"{size}, ",
        plain(finding.message),
    )
    yield from hanging(lead, body, width)
    indent = Text(" " * lead.cell_len)
    if finding.examples and (finding.kind, finding.severity) != ("extreme", Severity.INFO):
        forms = [", ".join(finding.examples[:n]) for n in range(len(finding.examples), 0, -1)]
        fitting = next((f for f in forms if len(f) <= width - lead.cell_len - 2), forms[-1])
        yield from hanging(indent, plain(fitting, "dim"), width)
    if cause := finding.cause:
        yield from hanging(indent, plain(cause_text(cause), "cyan"), width)


def cause_text(related: Related) -> str:
    shares = f"{percent(related.flagged_share)} of these rows, {percent(related.share)} of all"
    return f"goes with {related.place}: {shares}"
