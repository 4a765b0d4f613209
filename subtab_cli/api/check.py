"""A gate for data: enforce a checks file, or learn one from good batches."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.errors import UsageError
from subtab_cli.notes import MASK, working
from subtab_cli.options.check import CheckOptions, LearnOptions
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.reading import Data
from subtab_cli.quality.checks.outcomes import MaskedOutcome, judge
from subtab_cli.quality.checks.report import CheckReport, Outcome, worst_first
from subtab_cli.quality.checks.suite import LearnedChecks, read_suite
from subtab_cli.quality.pii.masking import masking_messages
from subtab_cli.quality.results import Severity
from subtab_cli.results import Result
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.violations import Rows, labelled_rows
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable
    from subtab_cli.quality.checks.samples import ViolationSamples

#: Only this many failures get related columns and a sub-table, which keeps a report short.
_EXPLAINED = 8
#: A sub-table's rows, and the most columns of its check that it shows.
_SHOWN_ROWS, _SHOWN_COLUMNS = 5, 7


@public
def check(data: Data, **options: Unpack[CheckOptions]) -> "CheckReport[SubTable]":
    """Run the checks in `expect`, or without it, the profile's detectors.

    `expect` is the path of a checks file or the result of `learn_checks`. The report has not
    `passed` if something of the severity `fail_on` or worse failed, or a check could not run. It
    masks personal columns unless `show_values`. With `no_rows`, it shows no violating rows.
    `rows_to` gets every row that made the run fail, unmasked.
    """
    options = with_defaults(CheckOptions, options)
    expect, rows_to, level = options["expect"], options["rows_to"], Severity(options["fail_on"])
    if rows_to is not None:
        from subtab_cli.table.export import table_format, write_table

        table_format(Path(rows_to))  # an unknown suffix fails before the table is read
    with nullcontext(set[str]()) if options["show_values"] else masking_messages() as names:
        suite = None if expect is None else read_suite(expect)
        personal = None if options["show_values"] else suite.personal if suite else {}
        # With `sql`, the checks test the query's result, and the query needs typed columns.
        if suite and not options["sql"]:
            options["as_written"] = [*options["as_written"], *suite.as_written]
        with open_table(data, options) as opened:
            names.update(opened.names, opened.left_out)
            table, results = judge(
                opened, suite, personal, allow_empty=options["allow_empty"], all_rows=bool(rows_to)
            )
            if rows_to is not None:
                violations = _violations(table, results, level)
                write_table(violations, rows_to, escape_formulas=options["escape_formulas"])
            outcomes = _explain(table, results, level, personal, no_rows=options["no_rows"])
            path = None if expect is None or isinstance(expect, Result) else str(Path(expect))
            return CheckReport(table.name, table.size, outcomes, level, path, suite is None)


@public
def learn_checks(*batches: Data, **options: Unpack[LearnOptions]) -> LearnedChecks:
    """The text of a checks file that these good batches pass, also written `to` a file if named."""
    from subtab_cli.quality.checks.suggest.learn import learn
    from subtab_cli.quality.checks.suggest.writing import to_toml

    if not batches:
        raise UsageError("no batch to learn from")
    to, force = options.get("to"), options.get("force", False)
    files.refuse_edited(None if to is None else Path(to), force=force)
    with masking_messages() as names, ExitStack() as stack:
        tables = [stack.enter_context(open_table(batch, options)) for batch in batches]
        names.update(name for table in tables for name in table.names)
        learned = LearnedChecks(to_toml(learn(tables)))
        if to is not None:
            learned.save(to, force=force)
        return learned


def _violations(table: Table, results: Sequence[MaskedOutcome], level: Severity) -> Table:
    """The rows that make the run fail, each with the names of the checks that it violates."""
    names: dict[Rows, list[str]] = {}
    for result in results:
        if result.rows is not None and result.outcome.blocks(level):
            names.setdefault(result.rows, []).append(result.outcome.name)
    return labelled_rows(table, {rows: "; ".join(own) for rows, own in names.items()}, "failed")


def _explain(
    table: Table,
    results: Sequence[MaskedOutcome],
    level: Severity,
    personal: Mapping[str, bool] | None,
    *,
    no_rows: bool,
) -> "tuple[Outcome[SubTable], ...]":
    """The outcomes with all that may be shown: fuller words, related columns and sub-tables."""
    found = [result.outcome for result in results]
    failed = worst_first(found)
    if not any(results[at].rows or results[at].found for at in failed):
        return tuple(found)
    from subtab_cli.quality.checks.samples import ViolationSamples

    shown = [at for at in failed if results[at].rows and found[at].blocks(level)][:_EXPLAINED]
    counts = {rows: found[at].count or 0 for at in shown if (rows := results[at].rows)}
    with working("Looking for causes"):
        samples = ViolationSamples(table, counts, personal)
        for at in failed:
            result = results[at]
            masked = samples.masked(result.outcome.columns, result.rows)
            found[at] = result.unmasked(masked, show_values=personal is None)
            if at in shown and result.rows:
                related = result.related
                if related is None:
                    related = samples.related(result.rows, result.outcome.columns)
                found[at] = replace(found[at], related=samples.presentable(related, result.rows))
                if not no_rows:
                    found[at] = _with_examples(found[at], result.rows, samples, table.names)
    return tuple(found)


def _with_examples(
    outcome: "Outcome[SubTable]", rows: Rows, samples: "ViolationSamples", names: list[str]
) -> "Outcome[SubTable]":
    """The outcome with a few violating rows, in the check's columns and the related ones.

    A check of whole rows has no column of its own, so it may give row numbers alone. Other cells
    are left out because together they could identify a person.
    """
    from subtab_cli.quality.checks.samples import without_masked

    show = [name for name in outcome.columns if name in names][:_SHOWN_COLUMNS]
    causes = [each.column for each in outcome.related]
    masked = samples.masked([*show, *causes], rows)
    show += [name for name in causes if name not in masked and name not in show]
    numbers = samples.row_numbers(rows)
    if not show or not numbers:
        return replace(outcome, rows=tuple(numbers[:_SHOWN_ROWS]))
    from subtab_cli.api.previews import subtable_of

    subtable = subtable_of(samples.table(rows, show), k=_SHOWN_ROWS, l=len(show), show=show)
    records = subtable.records
    hidden = tuple(
        name
        for at, name in enumerate(records.names)
        if name in masked or samples.exposes(name, (row[at] for row in records.cells))
    )
    return replace(
        outcome,
        related=without_masked(outcome.related, hidden),
        rows=tuple(records.rows),
        subtable=_masked(subtable, hidden),
        masked=hidden,
    )


def _masked(subtable: "SubTable", masked: Sequence[str]) -> "SubTable":
    """A sub-table with some columns masked. Its rules and idle columns go, as they name values."""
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
    return replace(subtable.rows_only(), records=records, marks=marks, highlights=(), idle=())
