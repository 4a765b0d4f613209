"""Turning findings into the suspect cells, the flagged rows and a query that cleans the table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from subtab_cli import notes
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, all_of, any_of, free_name, identifier, literal
from subtab_cli.table.storage.staging import collect
from subtab_cli.table.table import Table
from subtab_cli.words import plural

CELL_COLUMNS = ("row", "column", "value", "kind", "severity", "finding", "suggestion", "confidence")

#: A quoted name or text in SQL.
_QUOTED = re.compile(r""""(?:[^"]|"")*"|'(?:[^']|'')*'""")

#: A repair, and the comment that names its finding.
_Step = tuple[Repair, str]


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
            sure = f"'confidence': ({one.confidence})::DOUBLE"
            cases[name].append(f"WHEN {one.where} THEN {cell}, {sure}, {why}")
    if not cases:
        empty = "SELECT 0::BIGINT, '', '', '', '', 0, '', 0::DOUBLE FROM t WHERE false"
        return collect(table, empty, CELL_COLUMNS)
    cells = ", ".join(f"CASE {' '.join(own)} END" for own in cases.values())
    work = (
        'SELECT r, c.name, c.value, c.kind, c.severity, c.finding, c."right", c.confidence FROM '
        f"(SELECT {ROW} AS r, unnest([{cells}]) AS c FROM t) WHERE c IS NOT NULL"
    )
    return collect(table, work, CELL_COLUMNS, order=2)


def flagged_rows(table: Table, findings: Sequence[Finding]) -> Table:
    """The rows that any of the findings flags, with their numbers first."""
    names = [free_name("row", table.names), *table.names]
    return collect(table, f"FROM t WHERE {any_of(one.where for one in findings)}", names)


def numbered_repairs(findings: Sequence[Finding]) -> Iterator[tuple[int, Repair]]:
    """The repairs that cleaning makes or suggests, each with the number of its finding."""
    for number, one in enumerate(findings, 1):
        for repair in one.steps:
            if one.severity is not Severity.INFO or repair.column is None:
                yield number, repair


def repaired_value(column: Column, repair: Repair) -> str:
    """SQL for a repair's value in the column's stored type."""
    as_is = column.type.startswith(("VARCHAR", "ENUM")) or repair.value == "NULL"
    return repair.value if as_is else f"({repair.value})::{column.type}"


def cleaning_query(table: Table, findings: Sequence[Finding], query: str | None = None) -> str:
    """A query on `t` in which each repair is one line, commented out unless it is certain.

    `query` is the user's own, if the table is its result.
    """
    steps: dict[str | None, list[_Step]] = defaultdict(list)
    for number, repair in numbered_repairs(findings):
        state = "" if repair.certain else ", suggested"
        comment = f"-- finding {number}: {findings[number - 1].kind}{state}"
        steps[repair.column].append((repair, comment))
    _announce([repair for own in steps.values() for repair, _ in own])
    writer = _Writer(table)
    cells = ",\n".join(writer.cell(column, steps[column.name]) for column in table.columns)
    source = f"(\n{query.strip().rstrip(';')}\n)" if query else "t"
    return "\n".join(["SELECT", cells, *writer.rows(source, steps[None]), ""])


def _announce(repairs: Sequence[Repair]) -> None:
    if not any(repair.certain for repair in repairs):
        notes.note("no repair is certain, so this query changes nothing")
    if doubtful := sum(not repair.certain for repair in repairs):
        notes.note(
            f"{plural(doubtful, 'suggestion')} left in comments; to apply one, delete its --"
        )


class _Writer:
    """Writes the query in printable characters only.

    Otherwise a line break in a cell or a name could end a comment, and an escape character could
    control the terminal. SQL has no escapes in names, so a column with such a name is selected by a
    regular expression and given an alias.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._position = identifier(free_name("row_position", table.names))
        self._aliases = {
            column.sql: identifier(free_name(f"column_{at}_", table.names))
            for at, column in enumerate(table.columns, 1)
            if not column.name.isprintable()
        }

    def cell(self, column: Column, steps: Sequence[_Step]) -> str:
        """A column's entry in the SELECT list."""
        if not steps:
            return f"  {_reference(column)}"
        # A CASE needs at least one branch that is not commented out.
        lines = ["CASE" if any(each.certain for each, _ in steps) else "CASE WHEN false THEN NULL"]
        for repair, comment in sorted(steps, key=lambda step: not step[0].certain):
            value = repaired_value(column, repair)
            lines += [comment, self._line(f"WHEN {repair.where} THEN {value}", repair.certain)]
        name = r'"\0"' if column.sql in self._aliases else column.sql
        return "  " + "\n    ".join([*lines, f"ELSE {_reference(column)} END AS {name}"])

    def rows(self, source: str, steps: Sequence[_Step]) -> Iterator[str]:
        """The clauses from FROM on. `steps` drop all but the first of equal rows."""
        table = self._table
        added = [
            f"{_reference(column)} AS {self._aliases[column.sql]}"
            for column in table.columns
            if column.sql in self._aliases
        ]
        fields = (table.fields.get(name.lower()) for name in (*table.names, *table.left_out))
        added += [
            f"{f.sql} AS {f.column.sql}" for f in fields if f and f.path[1:] and f.sql.isprintable()
        ]
        added += [f"row_number() OVER () AS {self._position}"] if steps else []
        yield f"FROM (SELECT *, {', '.join(added)} FROM {source}) t" if added else f"FROM {source}"
        if table.conditions:
            yield self._line(f"WHERE {all_of(table.conditions)}")
        if steps:
            steps = [step for step in steps if step[0].certain] or steps
            cells = ", ".join(f"t.{column.sql}" for column in table.columns)
            kept = f"row_number() OVER (PARTITION BY {cells} ORDER BY {self._position}) = 1"
            if certain := steps[0][0].certain:
                kept += f" OR ({any_of(repair.where for repair, _ in steps)}) IS NOT TRUE"
            yield from dict.fromkeys(comment for _, comment in steps)
            yield self._line(f"QUALIFY {kept}", certain)
            yield f"ORDER BY {self._position}"

    def _line(self, sql: str, active: bool = True) -> str:
        return ("" if active else "-- ") + _QUOTED.sub(self._printable, sql)

    def _printable(self, token: re.Match[str]) -> str:
        text = token[0]
        if text[0] == '"' or text.isprintable():
            return self._aliases.get(text, text)
        spelled = (c if c.isprintable() else f"', chr({ord(c)}), '" for c in text)
        return f"concat({''.join(spelled)})"


def _reference(column: Column) -> str:
    r"""A column's name in printable SQL.

    >>> print(_reference(Column("a\x1bb", "VARCHAR")))
    COLUMNS('^a\x{1b}b$')
    """
    if column.name.isprintable():
        return column.sql
    pattern = re.sub(r"[^A-Za-z0-9_ ]", lambda char: f"\\x{{{ord(char[0]):x}}}", column.name)
    return f"COLUMNS({literal(f'^{pattern}$')})"
