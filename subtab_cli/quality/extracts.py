"""What is taken away from a profile: suspect cells, flagged rows and a cleaning query."""

import re
from collections import defaultdict
from collections.abc import Sequence

from subtab_cli import notes
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.table.column import Column
from subtab_cli.table.sql import ROW, all_of, any_of, free_name, literal
from subtab_cli.table.staging import collect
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
    _warn_partial([one for one in findings if one.suspects])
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
    _warn_partial(findings)
    names = [free_name("row", table.names), *table.names]
    return collect(table, f"FROM t WHERE {any_of(one.where for one in findings)}", names)


def _warn_partial(findings: Sequence[Finding]) -> None:
    for one in findings:
        if one.partial:
            notes.note(f"{one.kind} flags too many rows to list them all; narrow it with --where")


def cleaning_query(table: Table, findings: Sequence[Finding], query: str | None = None) -> str:
    """A query on `t` that makes the findings' repairs and drops copied rows.

    `query` is the user's own, if the table is its result.
    """
    serious = [(n, one) for n, one in enumerate(findings, 1) if one.severity is not Severity.INFO]
    cases = defaultdict(list)
    for number, one in serious:
        for name, sql in one.repairs.items():
            cases[table.column(name)].append((f"{number}: {one.kind}", one.where, sql))
    if not cases and all(one.kind != "duplicate-rows" for _, one in serious):
        notes.note("no finding suggests a repair, so this query changes nothing")
    cells = [_repaired(column, cases[column]) for column in table.columns]
    source = f"(\n{query.strip().rstrip(';')}\n)" if query else "t"
    source += f" WHERE {all_of(table.conditions)}" if table.conditions else ""
    for number, one in serious:
        if one.kind == "duplicate-rows":
            kept = ", ".join(column.sql for column in table.columns)
            source = f"(SELECT DISTINCT {kept} FROM {source})  -- finding {number}: {one.kind}"
    return _spelled_out("SELECT\n" + ",\n".join(cells) + f"\nFROM {source}\n")


def _repaired(column: Column, cases: Sequence[tuple[str, str, str]]) -> str:
    if not cases:
        return f"  {column.sql}"
    lines = ["CASE"]
    for why, where, sql in cases:
        typed = sql if column.type == "VARCHAR" or sql == "NULL" else f"({sql})::{column.type}"
        lines += [f"-- finding {why}", f"WHEN {where}", f"THEN {typed}"]
    return "  " + "\n    ".join([*lines, f"ELSE {column.sql} END AS {column.sql}"])


def _spelled_out(sql: str) -> str:
    r"""SQL whose text literals hold no character that a terminal would obey.

    >>> print(_spelled_out("x = 'a\x1bb'"))
    x = concat('a', chr(27), 'b')
    """

    def safe(token: re.Match[str]) -> str:
        text = token[0]
        if text[0] != "'" or text.isprintable():
            return text
        spelled = (c if c.isprintable() else f"', chr({ord(c)}), '" for c in text)
        return f"concat({''.join(spelled)})"

    return re.sub(r"""--.*|"[^"]*"|'(?:[^']|'')*'""", safe, sql)
