"""Running many checks on a table in a few scans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.notes import working
from subtab_cli.quality.checks.check import (
    PLACEHOLDERS,
    TRUTH_VALUES,
    Batch,
    CannotRunError,
    Check,
    Measure,
    only_placeholders,
)
from subtab_cli.quality.checks.row_checks import HasType, InCase, InSet, Matches
from subtab_cli.table.engine.errors import first_line
from subtab_cli.table.inference.fitting import Settled
from subtab_cli.table.queries.sandbox import EXPRESSION_FAULTS
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.violations import Rows, count_rows
from subtab_cli.table.schema.column import Column, Kind, kind_of
from subtab_cli.table.schema.formats import FORMATS
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class Verdict:
    """A check, its measure and the counts of its row sets. A check that did not run fails."""

    check: Check
    measure: Measure
    counts: tuple[int, ...] = ()
    ran: bool = True

    @property
    def passed(self) -> bool:
        return self.ran and self.check.passes(self.measure)


def prepare(table: Table, checks: Sequence[Check]) -> Batch:
    """The batch for some checks. It samples only the columns that need it, which may be none."""
    bare = Batch(table, {})
    read = [(check, column) for check in checks for column in map(bare.find, check.reads) if column]
    needed = {column for check, column in read if check.needs_sample(column)}
    positions = [at for at, column in enumerate(table.columns) if column in needed]
    sampled = table if table.has_sample else table.select(positions)
    cells = {each.column.name: each for each in sampled.sample.cells} if needed else {}
    required = {
        column: check.required_kind for check, column in reversed(read) if check.required_kind
    }
    inferred = {column: cells[column.name].column for column in needed}
    for column in needed:
        if only_placeholders(cells[column.name]):
            own = [check for check, subject in read if subject == column]
            inferred[column] = _placeholder_column(cells[column.name], own, required.get(column))
    columns = tuple(
        _read_as(inferred.get(each, each), required.get(each)) for each in table.columns
    )
    parsed = table.with_columns(columns)
    listed = frozenset(name.lower() for check in checks for name in check.reads)
    # The table may have been read for other checks, such as those before they were accepted.
    as_written = {
        column
        for check, column in read
        if check.tests_spelling or (isinstance(column, Settled) and column.as_written)
    }
    rows = sampled.sample.rows.tolist() if needed else ()
    return Batch(parsed, cells, listed, _typed(table, as_written), rows)


def _typed(table: Table, as_written: set[Column]) -> frozenset[str]:
    """Of the columns that were kept as text, those in which every cell parses as one type."""
    exact = [c for c in as_written if isinstance(c, Settled) and c.format and c.format.exact]
    invalid = count_where(table, [column.invalid for column in exact])
    return frozenset(c.name for c, count in zip(exact, invalid, strict=True) if not count)


def _placeholder_column(
    cells: EncodedColumn, checks: Sequence[Check], required: Kind | None
) -> Column:
    """How to read a column that holds only placeholders, such as NA and NULL.

    They are missing values, unless a `values` check lists them, or the column is known to be text
    and holds only `NA`, which is also Namibia's country code.
    """
    words = set(cells.values)
    listed = {word for check in checks if isinstance(check, InSet) for word in check.literals}
    is_text = isinstance(cells.column, Settled) or any(
        isinstance(check, Matches | InCase) or (isinstance(check, HasType) and check.of == "text")
        for check in checks
    )
    if words <= listed or (is_text and words == {"NA"}):
        return cells.column
    column = _read_as(cells.column, required)
    return column if column.format else replace(column, format=PLACEHOLDERS)


def _read_as(column: Column, kind: Kind | None) -> Column:
    """Parse a text column as the kind that a check requires, even if few of its cells fit."""
    if column.type != "VARCHAR" or column.format or kind is None:
        return column
    formats = (TRUTH_VALUES, *FORMATS)
    return replace(column, format=next((f for f in formats if kind_of(f.type) is kind), None))


def enforce(batch: Batch, checks: Sequence[Check]) -> list[Verdict]:
    """A verdict for each check, in order."""
    row_sets: dict[int, Sequence[Rows]] = {}
    verdicts: dict[int, Verdict] = {}
    for at, check in enumerate(checks):
        try:
            row_sets[at] = check.row_sets(batch)
        except CannotRunError as reason:
            verdicts[at] = Verdict(check, Measure(1.0, str(reason)), ran=False)
    with working("Checking"):
        verdicts |= _count(batch, checks, row_sets)
    return [verdicts[at] for at in range(len(checks))]


def _count(
    batch: Batch, checks: Sequence[Check], row_sets: dict[int, Sequence[Rows]]
) -> dict[int, Verdict]:
    """Count the rows for all checks together. On an SQL error, bisect to find its check."""
    try:
        found = count_rows(batch.table, [rows for each in row_sets.values() for rows in each])
    except EXPRESSION_FAULTS as error:
        pairs = list(row_sets.items())
        if len(pairs) == 1:
            return {at: Verdict(checks[at], _sql_error(error), ran=False) for at in row_sets}
        halves = dict(pairs[: len(pairs) // 2]), dict(pairs[len(pairs) // 2 :])
        return _count(batch, checks, halves[0]) | _count(batch, checks, halves[1])
    counts = {at: tuple(found[rows] for rows in row_sets[at]) for at in row_sets}
    return {
        at: Verdict(checks[at], checks[at].measure(batch, row_sets[at], own), own)
        for at, own in counts.items()
    }


def _sql_error(error: Exception) -> Measure:
    """An error from planning names only types. One from running may quote a cell: a `detail`."""
    if type(error).__name__ in ("BinderException", "CatalogException"):
        return Measure(1.0, first_line(error))
    return Measure(1.0, "its SQL fails on some row", detail=first_line(error))
