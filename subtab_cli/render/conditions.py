"""How the condition of a listed segment, rule or pattern is shown, in every command."""

import re
from collections.abc import Iterable

from rich.text import Text

from subtab_cli.render.text import plain, printable
from subtab_cli.shell import quoted
from subtab_cli.spelling import current_flags, option

#: A string literal or a quoted name of SQL.
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def condition_lines(conditions: Iterable[str | None]) -> str:
    r"""The format `where`: one condition on each line. None stands for all rows.

    >>> print(condition_lines(["a > 1", None, "b = 'x\ny'"]), end="")
    a > 1
    true
    b = 'x' || chr(10) || 'y'
    """
    return "".join(f"{_QUOTED.sub(_in_one_line, each or 'true')}\n" for each in conditions)


def where_line(indent: int, condition: str, name: str = "where") -> Text:
    """The option that selects some rows, as the user would type it. It is never wrapped."""
    value = condition if current_flags() is None else quoted(condition)
    line = plain(" " * indent + option(name, value), "dim")
    line.no_wrap = True
    return line


def where_hint(noun: str, of: str = "") -> str:
    """The sentence that tells how to get the conditions of a list."""
    if current_flags() is None:
        return f"Each {noun}'s .where is its condition, for where=."
    return f"-f where prints the --where of each {noun}{of}."


def _in_one_line(match: re.Match[str]) -> str:
    """The same SQL without control characters, which would break the line or reach a terminal."""
    if match[0].startswith('"'):  # SQL has no escapes in names
        return printable(match[0])
    return "".join(
        own if printable(own) == own else f"' || chr({ord(own)}) || '" for own in match[0]
    )
