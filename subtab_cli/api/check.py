"""A gate for data: enforce a checks file, or learn one from good batches."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.errors import UsageError
from subtab_cli.notes import MASK, working
from subtab_cli.quality.expectations.discretion import discreet
from subtab_cli.quality.expectations.outcomes import Result, judge
from subtab_cli.quality.expectations.report import Outcome, Report, worst_first
from subtab_cli.quality.expectations.suite import read_suite
from subtab_cli.quality.results import Severity
from subtab_cli.table.breaches import Rows
from subtab_cli.table.column import Column
from subtab_cli.table.opening import open_table
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable
    from subtab_cli.quality.expectations.evidence import Evidence

#: Only the worst failures get related columns and a sub-table, of so many rows and columns.
EXPLAINED, _ROWS, _COLUMNS = 8, 5, 7
#: A sub-table chooses among so many columns beside those that it must show.
_CANDIDATES = 20


def check(
    data: Data,
    *,
    expect: str | Path | None = None,
    fail_on: str = "error",
    allow_empty: bool = False,
    show_values: bool = False,
    rows_to: str | Path | None = None,
    escape_formulas: bool = False,
    **reading: Unpack[Reading],
) -> "Report[SubTable]":
    """Run the checks in the file `expect`, or without one, the profile's detectors.

    The report has not `passed` if something of the severity `fail_on` or worse failed, or a check
    could not run. It masks personal columns unless `show_values`. `rows_to` gets every row that
    failed the gate, unmasked.
    """
    if fail_on not in list(Severity):
        raise UsageError(f'--fail-on is one of {", ".join(Severity)}, not "{fail_on}"')
    if rows_to is not None:
        from subtab_cli.table.export import table_format, write_table

        table_format(Path(rows_to))
    with files.guarding_inputs(), nullcontext(set[str]()) if show_values else discreet() as names:
        suite = None if expect is None else read_suite(Path(expect))
        with open_table(data, reading) as opened:
            names.update(opened.names)
            table, results = judge(opened, suite, allow_empty=allow_empty, all_rows=bool(rows_to))
            level = Severity(fail_on)
            if rows_to is not None:
                write_table(
                    _offending(table, results, level), rows_to, escape_formulas=escape_formulas
                )
            personal = None if show_values else suite.personal if suite else {}
            explained = _explain(table, results, level, personal)
            return Report(table.name, table.size, explained, level, suite.path if suite else None)


def learn_checks(
    *batches: Data, to: str | Path | None = None, force: bool = False, **reading: Unpack[Reading]
) -> str:
    """The text of a checks file that these good batches pass, also written `to` a file if named."""
    from subtab_cli.quality.expectations.learn import learn
    from subtab_cli.quality.expectations.writing import to_toml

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
    from subtab_cli.table.offenders import labelled_rows

    labels: dict[Rows, str] = {}
    for result in results:
        if result.rows is not None and result.outcome.blocks(level):
            known = labels.get(result.rows)
            labels[result.rows] = "; ".join(filter(None, [known, result.outcome.name]))
    return labelled_rows(table, labels, "failed")


def _explain(
    table: Table, results: Sequence[Result], level: Severity, personal: Mapping[str, bool] | None
) -> "tuple[Outcome[SubTable], ...]":
    """The outcomes with all that may be shown: fuller words, related columns and sub-tables."""
    found = [result.outcome for result in results]
    failed = worst_first(dict(enumerate(found)))
    if not any(results[at].rows or results[at].found for at in failed):
        return tuple(found)
    shown = [at for at in failed if results[at].rows and found[at].blocks(level)][:EXPLAINED]
    counts = {rows: found[at].count or 0 for at in shown if (rows := results[at].rows)}
    from subtab_cli.quality.expectations.evidence import Evidence

    with working("Looking for causes"):
        evidence = Evidence(table, counts, personal)
        for at in failed:
            result = results[at]
            masked = evidence.masked(result.rows)
            found[at] = result.told(masked, trusted=personal is None)
            if at in shown and result.rows:
                found[at] = _illustrate(found[at], result.rows, evidence, table.names, masked)
    return tuple(found)


def _illustrate(
    outcome: "Outcome[SubTable]",
    rows: Rows,
    evidence: "Evidence",
    names: list[str],
    masked: list[str],
) -> "Outcome[SubTable]":
    from subtab_cli.api.previews import subtable_of

    related = evidence.related(rows, outcome.columns, masked)
    show = [*outcome.columns[:4], *(each.column for each in related if each.column not in masked)]
    others = [name for name in names if name not in masked and name not in show]
    offenders = evidence.offenders(rows, [*show, *others[:_CANDIDATES]] or names[:_COLUMNS])
    if not offenders.size:
        return outcome
    subtable = _masked(subtable_of(offenders, k=_ROWS, l=_COLUMNS, show=show), masked)
    hidden = tuple(name for name in subtable.columns if name in masked)
    return replace(outcome, related=tuple(related), subtable=subtable, masked=hidden)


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
