"""Fitting text to the exact widths that a full screen needs."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from subtab_cli.render.text import plain
from subtab_cli.words import plural

#: Wrapping takes a moment for so many characters, which are about sixty screens.
_LONGEST_TEXT = 100_000


def fitted(text: Text, width: int, *, right: bool = False) -> Text:
    """A copy that is cut or padded to a width."""
    fitting = text.copy()
    fitting.truncate(max(width, 1), overflow="ellipsis")
    padding = " " * (width - fitting.cell_len)
    return Text.assemble(padding, fitting) if right else Text.assemble(fitting, padding)


def ends(left: Text, right: Text, width: int) -> Text:
    """One line with text at both its ends. The left one is cut if they do not fit."""
    return Text.assemble(fitted(left, width - right.cell_len - 1), " ", right)


def in_full(text: str, width: int) -> Iterator[Text]:
    """A text's lines, wrapped between words. Its own line breaks stay."""
    console = Console()
    for line in text[:_LONGEST_TEXT].replace("\r\n", "\n").split("\n"):
        yield from plain(line).wrap(console, max(width, 1))
    if (rest := len(text) - _LONGEST_TEXT) > 0:
        yield Text(f"and {plural(rest, 'more character')}; save the rows to see them", "dim")
