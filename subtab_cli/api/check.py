"""A gate for data: enforce a checks file, or learn one from good batches."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.errors import UsageError
from subtab_cli.notes import MASK, working
from subtab_cli.options.reading import Data, Reading
from subtab_cli.quality.checks.masking import discreet
from subtab_cli.quality.checks.outcomes import Result, judge
from subtab_cli.quality.checks.report import Outcome, Report, worst_first
from subtab_cli.quality.checks.suite import read_suite
from subtab_cli.quality.results import Severity
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable
    from subtab_cli.quality.checks.evidence import Evidence

#: Only the worst failures get related columns and a sub-table, of so many rows and columns.
EXPLAINED, _ROWS, _COLUMNS = 8, 5, 7


def check(
    data: Data,
    *,
    expect: str | Path | None = None,
    fail_on: str = "error",
    allow_empty: bool = False,
    show_values: bool = False,
    no_rows: bool = False,
    rows_to: str | Path | None = None,
    escape_formulas: bool = False,
    **reading: Unpack[Reading],
) -> "Report[SubTable]":
    """Run the checks in the file `expect`, or without one, the profile's detectors.

    The report has not `passed` if something of the severity `fail_on` or worse failed, or a check
    could not run. It masks personal columns unless `show_values`. With `no_rows`, it shows no
    offending rows. `rows_to` gets every row that failed the gate, unmasked.
    """
    if fail_on not in list(Severity):
        raise UsageError(f'--fail-on is one of {", ".join(Severity)}, not "{fail_on}"')
    if rows_to is not None:
        from subtab_cli.table.export import table_format, write_table

        table_format(Path(rows_to))
    with files.guarding_inputs(), nullcontext(set[str]()) if show_values else discreet() as names:
        suite = None if expect is None else read_suite(Path(expect))
        personal = None if show_values else suite.personal if suite else {}
        # A query needs the stored types, and its result is not written in any file.
        if suite and not reading.get("sql"):
            reading["as_written"] = [*reading.get("as_written", ()), *suite.as_written]
        with open_table(data, reading) as opened:
            names.update(opened.names, opened.left_out)
            table, results = judge(
                opened, suite, personal, allow_empty=allow_empty, all_rows=bool(rows_to)
            )
            level = Severity(fail_on)
            if rows_to is not None:
                write_table(
                    _offending(table, results, level), rows_to, escape_formulas=escape_formulas
                )
            explained = _explain(table, results, level, personal, no_rows)
            return Report(table.name, table.size, explained, level, suite.path if suite else None)


def learn_checks(
    *batches: Data, to: str | Path | None = None, force: bool = False, **reading: Unpack[Reading]
) -> str:
    """The text of a checks file that these good batches pass, also written `to` a file if named."""
    from subtab_cli.quality.checks.learn import learn
    from subtab_cli.quality.checks.writing import to_toml

    if not batches:
        raise UsageError("no batch to learn from")
    files.refuse_edited(None if to is None else Path(to), force=force)
    with discreet() as names, ExitStack() as stack:
        tables = [stack.enter_context(open_table(batch, reading)) for batch in batches]
        names.update(name for table in tables for name in table.names)
        text = to_toml(learn(tables))
        if to is not None:
            with files.replacing(Path(to)) as draft:
                draft.write_text(text, encoding="utf-8")
        return text


def _offending(table: Table, results: Sequence[Result], level: Severity) -> Table:
    from subtab_cli.table.scans.violations import labelled_rows

    labels: dict[Rows, str] = {}
    for result in results:
        if result.rows is not None and result.outcome.blocks(level):
            known = labels.get(result.rows)
            labels[result.rows] = "; ".join(filter(None, [known, result.outcome.name]))
    return labelled_rows(table, labels, "failed")


def _explain(
    table: Table,
    results: Sequence[Result],
    level: Severity,
    personal: Mapping[str, bool] | None,
    no_rows: bool,
) -> "tuple[Outcome[SubTable], ...]":
    """The outcomes with all that may be shown: fuller words, related columns and sub-tables."""
    found = [result.outcome for result in results]
    failed = worst_first(dict(enumerate(found)))
    if not any(results[at].rows or results[at].found for at in failed):
        return tuple(found)
    shown = [at for at in failed if results[at].rows and found[at].blocks(level)][:EXPLAINED]
    counts = {rows: found[at].count or 0 for at in shown if (rows := results[at].rows)}
    from subtab_cli.quality.checks.evidence import Evidence

    with working("Looking for causes"):
        evidence = Evidence(table, counts, personal)
        for at in failed:
            result = results[at]
            masked = evidence.masked(result.outcome.columns, result.rows)
            found[at] = result.told(masked, trusted=personal is None)
            if at in shown and result.rows:
                related = evidence.related(result.rows, result.outcome.columns)
                found[at] = replace(found[at], related=tuple(related))
                if not no_rows:
                    found[at] = _illustrate(found[at], result.rows, evidence, table.names)
    return tuple(found)


def _illustrate(
    outcome: "Outcome[SubTable]", rows: Rows, evidence: "Evidence", names: list[str]
) -> "Outcome[SubTable]":
    """The outcome with some of its rows, in the columns that the check and its cause involve."""
    from subtab_cli.api.previews import subtable_of

    # A check of whole rows names no column. The first few are enough to recognize a row.
    own = [name for name in outcome.columns if name in names][:_COLUMNS]
    causes = [each.column for each in outcome.related]
    show = own or names[: max(1, _COLUMNS // 2)]
    masked = evidence.masked([*show, *causes], rows)
    show += [name for name in causes if name not in masked and name not in show]
    offenders = evidence.offenders(rows, show)
    if not offenders.size:
        return outcome
    subtable = subtable_of(offenders, k=_ROWS, l=len(show), show=show)
    records = subtable.records
    hidden = tuple(
        name
        for at, name in enumerate(records.names)
        if name in masked or evidence.hides(name, (row[at] for row in records.cells))
    )
    related = tuple(r for r in outcome.related if r.column not in hidden or r.group == "missing")
    return replace(outcome, related=related, subtable=_masked(subtable, hidden), masked=hidden)


def _masked(subtable: "SubTable", masked: Sequence[str]) -> "SubTable":
    """The rows alone, since rules and constants would name values too."""
    records = subtable.records
    columns = tuple(Column(c.name, "VARCHAR") if c.name in masked else c for c in records.columns)
    cells = tuple(
        tuple(
            MASK if name in masked and cell is not None else cell
            for name, cell in zip(records.names, row, strict=True)
        )
        for row in records.cells
    )
    marks = tuple(tuple("" if mark == "rare" else mark for mark in row) for row in subtable.marks)
    records = replace(records, columns=columns, cells=cells)
    return replace(subtable, records=records, marks=marks, highlights=(), idle=())
