"""Turning lines into bytes for a terminal, a pipe or a file."""

import codecs
import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from rich.console import Console, RenderableType
from rich.text import Text

#: The width of output that does not go to a terminal.
PIPE_WIDTH, PIPE_HEIGHT = 120, 50

#: ASCII replacements for subtab's own symbols, for encodings that lack them.
_ASCII = dict(zip("–⋮─│├└…→×∅·†ᵃᵇᶜᵈᵉ▁▂▃▄▅▆▇█░▒▓", "-:-||`~>x-.^*****_.:-=+*#.:#", strict=True))


def _replace_with_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lost = error.object[error.start : error.end]
    return "".join(_ASCII.get(char, "?") for char in lost), error.end


codecs.register_error("subtab", _replace_with_ascii)


def width_of(stream: TextIO | None) -> int:
    """The width of the terminal that a stream writes to. `COLUMNS` overrides it."""
    return _size(stream, "columns") or PIPE_WIDTH


def height_of(stream: TextIO | None) -> int:
    """The height of the terminal that a stream writes to. `LINES` overrides it."""
    return _size(stream, "lines") or PIPE_HEIGHT


def _size(stream: TextIO | None, side: str) -> int:
    if (given := os.environ.get(side.upper(), "")).isdigit() and int(given):
        return int(given)
    with suppress(OSError, ValueError):
        if stream is not None:
            return int(getattr(os.get_terminal_size(stream.fileno()), side))
    return 0


def render(lines: Iterable[RenderableType], stream: TextIO | None) -> bytes:
    """The lines in the encoding of `stream`, or in UTF-8 for None. Only a terminal gets colour."""
    text = io.StringIO()
    terminal = stream is not None and Console(file=stream).is_terminal
    console = Console(
        file=text, width=width_of(stream), height=25, force_terminal=terminal, markup=False
    )
    for line in lines:
        whole = isinstance(line, Text) and bool(line.no_wrap)
        console.print(line, highlight=False, emoji=False, soft_wrap=whole)
    trimmed = re.sub(r" +$", "", text.getvalue(), flags=re.MULTILINE)
    return trimmed.encode(stream.encoding if stream else "utf-8", "subtab")
