"""Escaping text from a table for the terminal, Markdown and HTML."""

import html
import re
from collections.abc import Iterator
from pathlib import PurePath

from rich.console import Console
from rich.text import Text

# Controls, line separators and bidi controls would move the cursor or reorder the line.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
#: Wrapped text is cut after this many characters, which is about two screens.
_LONGEST_BODY = 5000
#: Wrapped text gets at least this width, however narrow the terminal is.
_LEAST_WRAP = 10
#: Huge text is first cut to this many characters per terminal cell, so that escaping it is quick.
#: It is above 1 because combining characters have no width.
_CHARACTERS_PER_CELL = 8
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    r"""Text with its control characters written as escapes.

    >>> print(printable("a\nb\x1b[31m"))
    a\nb\x1b[31m
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def plain(text: str, style: str = "", width: int | None = None) -> Text:
    """Text for the terminal in which nothing is markup, cut to `width` if one is given."""
    shown = Text(
        printable(text if width is None else text[: _CHARACTERS_PER_CELL * (width + 1)]), style
    )
    if width is not None:
        shown.truncate(width, overflow="ellipsis")
    return shown


def hanging(lead: Text, body: Text, width: int) -> Iterator[Text]:
    """The lines of `body`, wrapped with a hanging indent after a `lead` such as a number.

    A body that would fill many screens, as one with a huge cell does, is cut.
    """
    if len(body) > _LONGEST_BODY:
        body = body[:_LONGEST_BODY].append("…")
    indent = lead.cell_len + 2
    for at, line in enumerate(body.wrap(Console(), max(width - indent, _LEAST_WRAP))):
        line.rstrip()
        yield Text.assemble(*((lead, "  ") if at == 0 else (" " * indent,)), line)


def wrapped(line: str, style: str, width: int) -> Iterator[Text]:
    """The lines of a sentence, with no indent."""
    return (each[2:] for each in hanging(Text(), plain(line, style), width + 2))


def markdown_text(text: str) -> str:
    r"""
    >>> print(markdown_text("dep_time | *b* <i>"))
    dep_time \| \*b\* \<i\>
    """
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def html_text(text: str) -> str:
    r"""Text for an HTML element or a quoted attribute.

    >>> print(html_text('<a href="x">\x00'))
    &lt;a href=&quot;x&quot;&gt;\x00
    """
    return html.escape(printable(text))


def short_name(name: str) -> str:
    """A source's name without its folders, which may be private while the output may be shared.

    >>> short_name("/home/ann/sales.csv"), short_name("exports/2026/")
    ('sales.csv', '2026')
    """
    return PurePath(name).name or name
