"""Running many checks on a table in a few scans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.notes import working
from subtab_cli.quality.checks.check import Batch, Check, Measure, Unfit
from subtab_cli.quality.checks.placeholders import PLACEHOLDERS, only_placeholders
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
    """A check with what it found and the `counts` behind that. One that did not run fails."""

    check: Check
    measure: Measure
    counts: tuple[int, ...] = ()
    ran: bool = True

    @property
    def passed(self) -> bool:
        return self.ran and self.check.passes(self.measure)


def prepare(table: Table, checks: Sequence[Check]) -> Batch:
    """Sample only the columns that the checks must understand, which may be none."""
    bare = Batch(table, {})
    read = [(check, column) for check in checks for column in map(bare.find, check.reads) if column]
    needed = {column for check, column in read if check.samples(column)}
    positions = [at for at, column in enumerate(table.columns) if column in needed]
    sampled = table if table.has_sample else table.select(positions)
    cells = {each.column.name: each for each in sampled.sample.cells} if needed else {}
    wanted = {column: check.wants for check, column in reversed(read) if check.wants}
    meant = {column: cells[column.name].column for column in needed}
    for column in needed:
        if only_placeholders(cells[column.name]):
            own = [check for check, subject in read if subject == column]
            meant[column] = _placeholder_column(cells[column.name], own, wanted.get(column))
    columns = tuple(_read_as(meant.get(each, each), wanted.get(each)) for each in table.columns)
    understood = table.with_columns(columns)
    listed = frozenset(name.lower() for check in checks for name in check.reads)
    written = {column for check, column in read if check.judges_text}
    return Batch(understood, cells, listed, _typed(table, written))


def _typed(table: Table, written: set[Column]) -> frozenset[str]:
    """Those of the columns kept as written that the reader could have stored with a type."""
    exact = [c for c in written if isinstance(c, Settled) and c.format and c.format.exact]
    invalid = count_where(table, [column.invalid for column in exact])
    return frozenset(c.name for c, count in zip(exact, invalid, strict=True) if not count)


def _placeholder_column(
    cells: EncodedColumn, checks: Sequence[Check], wanted: Kind | None
) -> Column:
    """A column of only NA or NULL has no value, unless its checks say that those are values.

    They do if they list the words, or if they call the column text and it has only Namibia's code.
    """
    words = set(cells.values)
    listed = {word for check in checks if isinstance(check, InSet) for word in check.quoted}
    is_text = isinstance(cells.column, Settled) or any(
        isinstance(check, Matches | InCase) or (isinstance(check, HasType) and check.of == "text")
        for check in checks
    )
    if words <= listed or (is_text and words == {"NA"}):
        return cells.column
    column = _read_as(cells.column, wanted)
    return column if column.format else replace(column, format=PLACEHOLDERS)


def _read_as(column: Column, kind: Kind | None) -> Column:
    """Text that should spell numbers or dates is read as them, even if few cells or none do."""
    if column.type != "VARCHAR" or column.format or kind is None:
        return column
    return replace(column, format=next((f for f in FORMATS if kind_of(f.type) is kind), None))


def enforce(batch: Batch, checks: Sequence[Check]) -> list[Verdict]:
    """A verdict for each check, in order."""
    asked: dict[int, Sequence[Rows]] = {}
    verdicts: dict[int, Verdict] = {}
    for at, check in enumerate(checks):
        try:
            asked[at] = check.questions(batch)
        except Unfit as reason:
            verdicts[at] = Verdict(check, Measure(1.0, str(reason)), ran=False)
    with working("Checking"):
        verdicts |= _answer(batch, checks, asked)
    return [verdicts[at] for at in range(len(checks))]


def _answer(
    batch: Batch, checks: Sequence[Check], asked: dict[int, Sequence[Rows]]
) -> dict[int, Verdict]:
    """Ask all questions together. If that fails, halve them until the fault is alone."""
    try:
        counts = count_rows(batch.table, [rows for each in asked.values() for rows in each])
    except EXPRESSION_FAULTS as error:
        pairs = list(asked.items())
        if len(pairs) == 1:
            return {at: Verdict(checks[at], _fault(error), ran=False) for at in asked}
        halves = dict(pairs[: len(pairs) // 2]), dict(pairs[len(pairs) // 2 :])
        return _answer(batch, checks, halves[0]) | _answer(batch, checks, halves[1])
    answers = {at: tuple(counts[rows] for rows in asked[at]) for at in asked}
    return {
        at: Verdict(checks[at], checks[at].measure(batch, asked[at], own), own)
        for at, own in answers.items()
    }


def _fault(error: Exception) -> Measure:
    """What binding says is about types. Any later message may quote a cell, so it is a detail."""
    if type(error).__name__ in ("BinderException", "CatalogException"):
        return Measure(1.0, first_line(error))
    return Measure(1.0, "its SQL fails on some row", detail=first_line(error))
