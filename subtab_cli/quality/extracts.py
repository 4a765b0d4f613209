"""What is taken away from a profile: suspect cells and flagged rows."""

from collections import defaultdict
from collections.abc import Sequence

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.quality.results import Finding
from subtab_cli.table.sql import ROW, any_of, free_name, literal
from subtab_cli.table.storage.staging import collect
from subtab_cli.table.table import Table
from subtab_cli.words import plural

CELL_COLUMNS = ("row", "column", "value", "kind", "severity", "finding", "suggestion")


def pick(findings: Sequence[Finding], name: str | int) -> int:
    """The position of the finding with this number, or of the first `COLUMN` or `KIND[:COLUMN]`."""
    wanted = str(name).casefold()
    names: dict[str, int] = {str(at + 1): at for at in range(len(findings))}
    for at, one in enumerate(findings):
        for each in (*one.columns, one.kind, *(f"{one.kind}:{c}" for c in one.columns)):
            names.setdefault(each.casefold(), at)
    if wanted not in names:
        hint = "" if wanted.isdigit() else did_you_mean(wanted, names)
        raise UsageError(
            f'no finding "{name}"'
            + (hint or f"; the profile has {plural(len(findings), 'finding')}")
        )
    return names[wanted]


def suspect_cells(table: Table, findings: Sequence[Finding]) -> Table:
    """One row for each cell that is probably wrong, under the worst finding that says so."""
    cases = defaultdict(list)
    for number, one in enumerate(findings, 1):
        for name in one.suspects:
            right = f"nullif(({one.repairs.get(name, 'NULL')})::VARCHAR, {table.column(name).text})"
            cell = (
                f"{{'name': {literal(name)}, 'value': {table.column(name).text}, 'right': {right}"
            )
            why = f"'kind': '{one.kind}', 'severity': '{one.severity}', 'finding': {number}}}"
            cases[name].append(f"WHEN {one.where} THEN {cell}, {why}")
    if not cases:
        empty = "SELECT 0::BIGINT, '', '', '', '', 0, '' FROM t WHERE false"
        return collect(table, empty, CELL_COLUMNS)
    cells = ", ".join(f"CASE {' '.join(own)} END" for own in cases.values())
    work = (
        'SELECT r, c.name, c.value, c.kind, c.severity, c.finding, c."right" FROM '
        f"(SELECT {ROW} AS r, unnest([{cells}]) AS c FROM t) WHERE c IS NOT NULL"
    )
    return collect(table, work, CELL_COLUMNS, order=2)


def flagged_rows(table: Table, findings: Sequence[Finding]) -> Table:
    """The rows that any of the findings flags, with their numbers first."""
    names = [free_name("row", table.names), *table.names]
    return collect(table, f"FROM t WHERE {any_of(one.where for one in findings)}", names)
