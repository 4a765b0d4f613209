"""What a check report shows of each failure: related columns and a few rows, masked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from subtab_cli.notes import MASK, working
from subtab_cli.quality.checks.outcomes import MaskedOutcome
from subtab_cli.quality.checks.report import Outcome, worst_first
from subtab_cli.quality.results import Severity
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable
    from subtab_cli.quality.checks.samples import ViolationSamples

#: Only this many failures get related columns and a sub-table, which keeps a report short.
_EXPLAINED = 8
#: A sub-table's rows, and the most columns of its check that it shows.
_SHOWN_ROWS, _SHOWN_COLUMNS = 5, 7


def explain(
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
