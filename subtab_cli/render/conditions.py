"""The format `where`: the condition of each listed segment, rule or pattern, one on a line."""

import re
from collections.abc import Iterable

from subtab_cli.render.text import printable

#: A string literal or a quoted name of SQL.
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def condition_lines(conditions: Iterable[str | None]) -> str:
    r"""Conditions for `--where`. None stands for all rows.

    >>> print(condition_lines(["a > 1", None, "b = 'x\ny'"]), end="")
    a > 1
    true
    b = 'x' || chr(10) || 'y'
    """
    return "".join(f"{_QUOTED.sub(_in_one_line, each or 'true')}\n" for each in conditions)


def _in_one_line(quoted: re.Match[str]) -> str:
    """The same SQL without control characters, which would break the line or reach a terminal."""
    if quoted[0].startswith('"'):  # SQL has no escapes in names
        return printable(quoted[0])
    return "".join(
        own if printable(own) == own else f"' || chr({ord(own)}) || '" for own in quoted[0]
    )
