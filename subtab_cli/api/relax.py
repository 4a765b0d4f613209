"""Near answers for a condition that finds too few rows."""

import os
import shlex
from dataclasses import replace

from subtab_cli.hierarchy.blame import blame
from subtab_cli.hierarchy.conditions import split
from subtab_cli.notes import note
from subtab_cli.table.column import Column
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table
from subtab_cli.table.where import interpret


def explain_empty(table: Table, data: Data, reading: Reading) -> None:
    """Note which part of `where` left an open table empty, and the command that widens it."""
    where = reading.get("where")
    if not where or not table.source_rows:
        return
    whole = _unfiltered(table)
    conditions = split(whole, where)
    texts = [condition.text for condition in conditions]
    if reason := blame(whole, texts, [interpret(whole, text) for text in texts]):
        note(reason)
    if any(condition.column for condition in conditions) and (line := _command(data, reading)):
        note(f"for the nearest rows, run: {line}")


def _unfiltered(table: Table) -> Table:
    """The table with all of its rows, and the columns that `columns` and `exclude` took away."""
    described = table.engine.describe(f"SELECT * EXCLUDE ({ROW}) FROM ({table.source})")
    return replace(table, conditions=(), columns=tuple(Column(*pair) for pair in described))


def _command(data: Data, reading: Reading) -> str | None:
    """The `relax` command for the same table, or None for one that has no path."""
    sources = [] if data is None else data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return None
    paths = [os.fspath(source) for source in sources]
    words = [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths]
    for name, value in reading.items():
        option = f"--{name.replace('_', '-')}"
        if name in ("columns", "exclude") or not value:
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            words += [option] if each is True else [option, str(each)]
    return " ".join(["subtab relax", *map(_quoted, words)])


def _quoted(word: str) -> str:
    r"""A word for the shell, on one line, in double quotes where that is safe and reads better.

    >>> print(_quoted("a = 'x'"), _quoted("a = '$x'"), _quoted("a\n= 'x'"))
    "a = 'x'" 'a = '"'"'$x'"'"'' $'a\x0a= \x27x\x27'
    """
    if not word.isprintable():
        escaped = (
            char if char.isprintable() and char not in "'\\" else _escaped(char) for char in word
        )
        return f"$'{''.join(escaped)}'"
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _escaped(char: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(char))
