"""A gate for data: enforce a checks file, or learn one from good batches."""

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.api.check_examples import explain
from subtab_cli.api.check_tables import Gate, Tables
from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.options.check import CheckOptions, LearnOptions
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.reading import Data
from subtab_cli.quality.checks.outcomes import MaskedOutcome, judge
from subtab_cli.quality.checks.report import UNREADABLE, CheckReport, Outcome
from subtab_cli.quality.checks.suite import LearnedChecks, Suite, read_suite
from subtab_cli.quality.pii.masking import mask_quoted, masking_messages
from subtab_cli.quality.results import Severity
from subtab_cli.results import Result
from subtab_cli.spelling import option
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.violations import Rows, labelled_rows
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable


@public
def check(data: Tables, **options: Unpack[CheckOptions]) -> "CheckReport[SubTable]":
    """Run the checks in `expect`, or without it, the profile's detectors.

    `expect` is the path of a checks file or the result of `learn_checks`. The report has not
    `passed` if something of the severity `fail_on` or worse failed, or a check could not run. It
    masks personal columns unless `show_values`. With `no_rows`, it shows no violating rows.
    `rows_to` gets every row that made the run fail, unmasked.

    If the file names tables, `data` is a dict of them by name, or a list of files with those names.
    With `each`, every item of `data` is judged by itself. The report's `tables` then has the parts.
    """
    options = with_defaults(CheckOptions, options)
    expect, rows_to = options["expect"], options["rows_to"]
    if rows_to is not None:
        from subtab_cli.table.export import table_format

        table_format(Path(rows_to))  # an unknown suffix fails before the table is read
    with (
        nullcontext(set[str]()) if options["show_values"] else masking_messages() as names,
        ExitStack() as stack,
    ):
        suite = None if expect is None else read_suite(expect)
        gate = Gate(data, suite, options, stack, names, each=options["each"])
        if rows_to is not None and gate.subjects[1:]:
            raise UsageError(f"{option('rows_to')} takes the rows of one table; check it alone")
        reports = []
        for subject in gate.subjects:
            try:
                with gate.open(subject) as (table, linked):
                    report = _report(table, linked, options)
            except InputError as error:
                if not options["each"]:
                    raise
                message = str(error) if options["show_values"] else mask_quoted(str(error), names)
                report = _unreadable(subject.source, message, options)
            reports.append(replace(report, name=subject.label(report.name)))
        several = options["each"] or (suite and suite.tables)
        return CheckReport.of_tables(reports) if several else reports[0]


def _report(opened: Table, suite: Suite | None, options: CheckOptions) -> "CheckReport[SubTable]":
    expect, rows_to, level = options["expect"], options["rows_to"], Severity(options["fail_on"])
    personal = None if options["show_values"] else suite.personal if suite else {}
    table, results = judge(
        opened, suite, personal, allow_empty=options["allow_empty"], all_rows=bool(rows_to)
    )
    if rows_to is not None:
        from subtab_cli.table.export import write_table

        violations = _violations(table, results, level)
        write_table(violations, rows_to, escape_formulas=options["escape_formulas"])
    outcomes = explain(table, results, level, personal, no_rows=options["no_rows"])
    return CheckReport(table.name, table.size, outcomes, level, _path(options), expect is None)


def _unreadable(name: str, message: str, options: CheckOptions) -> "CheckReport[SubTable]":
    outcome: Outcome[SubTable] = Outcome(
        f"table: {UNREADABLE}", UNREADABLE, (), Severity.ERROR, "not run", "a table", message
    )
    level = Severity(options["fail_on"])
    return CheckReport(name, 0, (outcome,), level, _path(options), options["expect"] is None)


def _path(options: CheckOptions) -> str | None:
    expect = options["expect"]
    return None if expect is None or isinstance(expect, Result) else str(Path(expect))


def _violations(table: Table, results: Sequence[MaskedOutcome], level: Severity) -> Table:
    """The rows that make the run fail, each with the names of the checks that it violates."""
    names: dict[Rows, list[str]] = {}
    for result in results:
        if result.rows is not None and result.outcome.blocks(level):
            names.setdefault(result.rows, []).append(result.outcome.name)
    return labelled_rows(table, {rows: "; ".join(own) for rows, own in names.items()}, "failed")


@public
def learn_checks(*batches: Data, **options: Unpack[LearnOptions]) -> LearnedChecks:
    """The text of a checks file that these good batches pass, also written `to` a file if named.

    With `batch_by`, such as "created_at:week", the batches are the periods of one table, and the
    result's `backtest` says how often such checks would have failed. `last` keeps only the latest.
    """
    from subtab_cli.quality.checks.suggest.learn import learn
    from subtab_cli.quality.checks.suggest.writing import to_toml
    from subtab_cli.quality.checks.workflows import history

    if not batches:
        raise UsageError("no batch to learn from")
    to, force = options.get("to"), options.get("force", False)
    batch_by, last = options.get("batch_by"), options.get("last")
    files.refuse_edited(None if to is None else Path(to), force=force)
    if batch_by is not None and batches[1:]:
        raise UsageError(f"{option('batch_by')} splits one table; give its files as one list")
    with masking_messages() as names, ExitStack() as stack:
        tables = [stack.enter_context(open_table(b, options)) for b in batches[-(last or 0) :]]
        names.update(name for table in tables for name in table.names)
        if batch_by is None:
            learned = LearnedChecks(to_toml(learn(tables)))
        else:
            tables = history.split(tables[0], batch_by, last)
            learned = LearnedChecks(to_toml(learn(tables)))
            learned.backtest = history.backtest(tables)
            note(str(learned.backtest or "one batch is too few to try the checks on its history"))
        if to is not None:
            learned.save(to, force=force)
        return learned
