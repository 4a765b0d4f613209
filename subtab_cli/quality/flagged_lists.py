"""Each finding's rows with their values and fixes, as the HTML report lists them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from subtab_cli import notes
from subtab_cli.columns.roles import label_column
from subtab_cli.quality.results import Finding
from subtab_cli.table.scans.fetch import Records, first
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import any_of, unique_names
from subtab_cli.table.table import Table, derive

#: These bound the size of the page: the rows of one finding, and the characters of all findings.
MOST_ROWS, _MOST_CHARACTERS = 10_000, 2_000_000
#: How many of a finding's columns are listed, besides those that it would repair.
_COLUMNS = 6


@dataclass(frozen=True)
class FlaggedList:
    """The first rows of a finding, and whether they are `complete`.

    `fixes` are the positions of the columns that give the right value of the column before them.
    A fix is None if there is none, and empty if the cell should be.
    """

    records: Records
    fixes: tuple[int, ...]
    complete: bool


def flagged_lists(table: Table, findings: Sequence[Finding]) -> Iterator[FlaggedList]:
    """A list for each finding. Room that one leaves goes to those after it."""
    label = _label(table)
    rows = table.sample.table if table.sample.whole else table
    room = _MOST_CHARACTERS
    for at, finding in enumerate(notes.track(findings, "Listing flagged rows", len(findings))):
        share = room // (len(findings) - at)
        listed = _flagged_list(rows, finding, label, share)
        room -= min(sum(map(_characters, listed.records.cells)), share)
        yield listed


def _label(table: Table) -> str:
    """The column that best says which record a row is: one of names, or the first that varies."""
    varied = (at for at, cells in enumerate(table.sample.cells) if len(cells.values) > 1)
    named = label_column(table.sample)
    return table.names[next(varied, 0) if named is None else named]


def _flagged_list(table: Table, finding: Finding, label: str, room: int) -> FlaggedList:
    whole_rows = not finding.columns or finding.kind == "long-rows"
    own = [*table.names[:_COLUMNS] * whole_rows, *finding.columns[:_COLUMNS]]
    cause = [finding.cause.column] if finding.cause else []
    cells, fixes = [], []
    for name in dict.fromkeys([label, *own, *finding.repairs, *cause]):
        cells.append((name, table.column(name).text))
        if name in finding.repairs:
            fixes.append(len(cells))
            cells.append((f"{name} fix", _fix(table.column(name), finding)))
    names = unique_names(name for name, _ in cells)
    columns = {Column(name, "VARCHAR"): sql for name, (_, sql) in zip(names, cells, strict=True)}
    # A query that names all of a wide table's columns is slow to plan. A fix may need any of them.
    needed = table.columns if fixes else [table.column(name) for name, _ in cells]
    rows = derive(table.filter(f"coalesce({finding.where}, false)").with_columns(needed), columns)
    found = first(rows, min(MOST_ROWS, room // len(cells)) + 1)
    used = accumulate(map(_characters, found.cells[:MOST_ROWS]))
    count = sum(size <= room for size in used)
    kept = Records(found.columns, found.cells[:count], found.rows[:count]).numbered()
    return FlaggedList(kept, tuple(at + 1 for at in fixes), count == len(found.cells))


def _fix(column: Column, finding: Finding) -> str:
    """SQL for the right value as text."""
    # An invalid cell is emptied for want of a better value, which is no advice to give a reader.
    emptied = any_of(
        step.where
        for step in finding.steps
        if (step.column, step.value) == (column.name, "NULL") and finding.kind != "type-error"
    )
    right = f"nullif(({finding.repairs[column.name]})::VARCHAR, {column.text})"
    return f"coalesce({right}, if(({emptied}) AND {column.sql} IS NOT NULL, '', NULL))"


def _characters(row: Sequence[str | None]) -> int:
    return sum(len(cell or "") + 1 for cell in row)
