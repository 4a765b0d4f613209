"""Explaining why `where` matched no rows, and suggesting the `relax` command for it."""

import os
from collections.abc import Mapping
from dataclasses import replace

from subtab_cli.notes import note
from subtab_cli.options.declare import declared, only
from subtab_cli.options.reading import Data, Reading
from subtab_cli.redaction import redact
from subtab_cli.relaxation.diagnosis import blame
from subtab_cli.shell import quoted
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.queries.conjuncts import mentioned, split
from subtab_cli.table.queries.where import interpret
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table


def explain_empty(table: Table, data: Data, reading: Reading) -> None:
    """Note which part of `where` matched no rows, and the command that finds the nearest rows."""
    where = reading.get("where")
    if not where or not table.source_rows:
        return
    whole = with_columns(replace(table, conditions=()), mentioned(table, where))
    conditions = split(whole, where)
    texts = [condition.text for condition in conditions]
    _, reason = blame(whole, texts, [interpret(whole, text) for text in texts])
    if reason and not table.prefiltered:
        note(reason)
    if not any(condition.column for condition in conditions):
        return
    if current_flags() is None:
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


def _command(data: Data, reading: Reading) -> str | None:
    """The `relax` command for the same table, or None if the table is not read from paths."""
    sources = [] if data is None else data if isinstance(data, list | tuple) else [data]
    paths = [str(source) for source in sources if isinstance(source, str | os.PathLike)]
    if len(paths) < len(sources):
        return None
    words = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]
    for name, value in only(Reading, reading).items():
        if name in ("columns", "exclude") or (not value and (name, value) != ("skip", 0)):
            continue
        flag = declared(Reading)[name].flags[-1]
        if isinstance(value, Mapping):
            value = [f"{column}={type_}" for column, type_ in value.items()]
        for each in value if isinstance(value, list | tuple) else [value]:
            words += [flag] if each is True else [flag, str(each)]
    return " ".join(["subtab relax", *map(quoted, words)])
