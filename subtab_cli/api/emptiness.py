"""Explaining why `where` matched no rows, and suggesting the `relax` command for it."""

from dataclasses import replace

from subtab_cli.api.command_lines import command_line, paths_of
from subtab_cli.notes import note
from subtab_cli.options.declare import only
from subtab_cli.options.reading import Data, Reading
from subtab_cli.redaction import redact
from subtab_cli.relaxation.diagnosis import blame
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.queries.conjuncts import mentioned, split
from subtab_cli.table.queries.where import interpret
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table


def explain_empty(table: Table, data: Data, reading: Reading) -> None:
    """Note which part of `where` matched no rows, and the command that finds the nearest rows."""
    where = reading.get("where")
    if not where or not (table.source_rows or table.prefiltered):
        return
    whole = with_columns(replace(table, conditions=()), mentioned(table, where))
    conditions = split(whole, where)
    texts = [condition.text for condition in conditions]
    _, reason = blame(whole, texts, [interpret(whole, text) for text in texts])
    if reason and not table.prefiltered:
        note(reason)
    if not any(condition.column for condition in conditions):
        return
    if not table.prefiltered and (hindrance := _obstacle(whole.with_inferred_types(), where)):
        note(hindrance)
    elif current_flags() is None:
        note(f"for the nearest rows, call relax with the same data and {option('where')}")
    elif line := _command(data, reading):
        if redact(line) != line:  # without its credentials, the line would not run
            line = f"subtab relax, with the same source and {option('where')}"
        note(f"for the nearest rows, run: {line}")


def with_columns(table: Table, names: set[str]) -> Table:
    """Add back the named columns that `columns` or `exclude` removed. Names are in lower case."""
    if not (absent := names.difference(map(str.lower, table.names))):
        return table
    described = table.engine.describe(table.source)
    added = (Column(name, type_) for name, type_ in described if name.lower() in absent)
    return replace(table, columns=(*table.columns, *added))


def _obstacle(table: Table, where: str) -> str | None:
    """Why `relax` would find no row either. Its modules load only when a result is empty."""
    from subtab_cli.hierarchy.reader import DomainReader
    from subtab_cli.relaxation.hierarchies import GivenHierarchies
    from subtab_cli.relaxation.relaxer import Controls, Relaxer
    from subtab_cli.relaxation.search import obstacle

    relaxer = Relaxer(DomainReader(table), GivenHierarchies.for_table(table, []), Controls())
    return obstacle(relaxer, split(table, where))


def _command(data: Data, reading: Reading) -> str | None:
    """The `relax` command for the same table, or None if the table is not read from paths."""
    if (paths := paths_of(data)) is None:
        return None
    return command_line("relax", paths, {**only(Reading, reading), "columns": (), "exclude": ()})
