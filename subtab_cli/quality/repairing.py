"""Making the certain repairs of a profile's findings, to give a cleaned table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli import notes
from subtab_cli.quality.cleaning import numbered_repairs, repaired_value
from subtab_cli.quality.results import Finding, Repair
from subtab_cli.table.scans.counts import count_groups
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, literal
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Table
from subtab_cli.words import plural, shortened

_CHANGE_COLUMNS = ("row", "column", "before", "after", "finding", "kind")
#: The characters of a cell that a note quotes.
_QUOTED_LENGTH = 40

#: Repairs, each with the number of its finding.
_Repairs = Sequence[tuple[int, Repair]]


@dataclass(frozen=True)
class Cleaned:
    """`changes` has a row for each repaired cell, and one with no column for each dropped row."""

    table: Table
    changes: Table


def repaired(table: Table, findings: Sequence[Finding], written: Table | None = None) -> Cleaned:
    """Repair a table. Cells that need no repair come from `written`, if it is given.

    That holds the same rows under the same numbers, as the source spells them.
    """
    repairs: dict[str | None, list[tuple[int, Repair]]] = defaultdict(list)
    for number, repair in numbered_repairs(findings):
        if repair.certain:
            repairs[repair.column].append((number, repair))
    engine, source = table.engine, written or table
    dropping = repairs.pop(None, [])
    fixed = {table.position(str(name)): own for name, own in repairs.items()}
    # In `fixes`, f3 is the finding that repairs column 3 in a row, and v3 is the new value.
    parts = "".join(f", {_fix(table.columns[at], at, own)}" for at, own in fixed.items())
    fixes = engine.keep(
        f"FROM {engine.gather(table, f'SELECT {ROW}{parts} FROM t')} "
        f"WHERE coalesce({''.join(f'f{at}, ' for at in fixed)}NULL) IS NOT NULL"
    )
    copies = engine.keep(_copies(table, dropping))
    rows = engine.gather(source, "FROM t")
    if written is not None and table.conditions:
        kept = engine.gather(table, f"SELECT {ROW} FROM t")
        rows = f"(FROM {rows} WHERE {ROW} IN (FROM {kept}))"
    joined = (
        f"(FROM {rows} WHERE {ROW} NOT IN (SELECT {ROW} FROM {copies})) AS own "
        f"LEFT JOIN {fixes} AS fix USING ({ROW})"
    )

    def cell(at: int, column: Column) -> str:
        if at not in fixed:
            return f"own.{column.sql}"
        value = f"fix.v{at}::VARCHAR" if column.type == "VARCHAR" else f"fix.v{at}"
        return f"if(fix.f{at} IS NULL, own.{column.sql}, {value})"

    cells = ", ".join(cell(at, column) for at, column in enumerate(source.columns))
    cleaned = stage(engine, f"SELECT {cells} FROM {joined} ORDER BY {ROW}", table.name, table.names)
    changes = [
        f"SELECT {ROW}, NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR, finding FROM {copies}",
        *(
            f"SELECT {ROW}, {literal(table.names[at])}, own.{source.columns[at].sql}::VARCHAR, "
            f"fix.v{at}::VARCHAR, fix.f{at} FROM {joined} WHERE fix.f{at} IS NOT NULL"
            for at in fixed
        ),
    ]
    kinds = f"[{', '.join(literal(one.kind) for one in findings)}]::VARCHAR[]"
    listed = f"SELECT *, ({kinds})[finding] FROM ({' UNION ALL '.join(changes)}) ORDER BY 1, 2"
    return Cleaned(cleaned, stage(engine, listed, "the changes", _CHANGE_COLUMNS))


def _fix(column: Column, at: int, repairs: _Repairs) -> str:
    """SQL for the finding and the value of the first repair that holds, if it changes the cell."""
    numbers = " ".join(f"WHEN {repair.where} THEN {number}" for number, repair in repairs)
    values = " ".join(
        f"WHEN {each.where} THEN {repaired_value(column, each)}" for _, each in repairs
    )
    value = f"CASE {values} ELSE {column.sql} END"
    changed = f"({value})::VARCHAR IS DISTINCT FROM {column.text}"
    return f"CASE WHEN {changed} THEN CASE {numbers} END END AS f{at}, {value} AS v{at}"


def _copies(table: Table, repairs: _Repairs) -> str:
    """A query for the rows to drop, which equal an earlier one, and for the finding of each."""
    if not repairs:
        return f"SELECT 0::BIGINT AS {ROW}, 0 AS finding WHERE false"
    numbers = " ".join(f"WHEN {repair.where} THEN {number}" for number, repair in repairs)
    cells = ", ".join(column.text for column in table.columns)
    work = f"SELECT {ROW}, CASE {numbers} END AS finding, [{cells}] AS cells FROM t"
    flagged = table.engine.gather(table, f"FROM ({work}) WHERE finding IS NOT NULL")
    return (
        f"SELECT {ROW}, finding FROM {flagged} "
        f"QUALIFY row_number() OVER (PARTITION BY cells ORDER BY {ROW}) > 1"
    )


def announce(changes: Table, findings: Sequence[Finding]) -> None:
    """Say what changed, with an example for each finding and column, and what was left."""
    counts = count_groups(changes, ["finding", '"column"'])
    for (number, name), count in counts.items():
        why = f"finding {number}, {findings[number - 1].kind}"
        if name is None:
            notes.note(f"dropped {plural(count, 'repeated row')} ({why})")
            continue
        own = changes.filter(f'finding = {number} AND "column" = {literal(name)}')
        ((row, _, before, after, *_),) = first(own, 1).cells
        said = f'changed {plural(count, "cell")} of "{name}" ({why}), as in row {row}: '
        notes.note(f"{said}{_quoted(before)} → {_quoted(after)}", said + notes.MASK)
    if not counts:
        notes.note("no repair is certain, so no cell was repaired")
    if doubtful := {number for number, each in numbered_repairs(findings) if not each.certain}:
        notes.note(
            f"left the uncertain repairs of {plural(len(doubtful), 'finding')}; "
            "the cleaning query lists them"
        )


def _quoted(cell: str | None) -> str:
    if cell is None:
        return "empty"
    return repr(shortened(cell, _QUOTED_LENGTH))
