"""What the interactive prompts of `summarize` and `patterns` share."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from subtab_cli.cli.output import Output
from subtab_cli.cli.stderr import say
from subtab_cli.errors import SubtabError

if TYPE_CHECKING:
    from rich.console import RenderableType

_LEAVE = ("q", "quit", "exit")
_HELP = ("?", "h", "help")


def wants_prompt(output: Output) -> bool:
    """Whether the result would be shown in a terminal whose user can also type.

    It raises if the output's format is wrong, so that this fails before any work is done.
    """
    return output.format() == "table" and output.file is None and os.isatty(0) and os.isatty(1)


def show(lines: Callable[[int], Iterable["RenderableType"]]) -> None:
    """Print the lines that a function, such as a view's `terminal`, gives for the current width."""
    from subtab_cli.render.terminal import render, width_of

    sys.stdout.buffer.write(render(lines(width_of(sys.stdout)), sys.stdout))
    sys.stdout.flush()


def converse(prompt: str, answer: Callable[[str], None], help_: str) -> None:
    """Pass each line, stripped and perhaps empty, to `answer` until `quit` or Ctrl-D.

    `help` prints `help_`. An error that the user caused is reported, and the loop goes on.
    Ctrl-C ends the command, so `answer` must save what it wants kept.
    """
    with suppress(ImportError):  # where it exists, importing it gives `input` editing and history
        import readline  # noqa: F401
    while (line := _read(prompt)).lower() not in _LEAVE:
        if line.lower() in _HELP:
            print(help_.strip("\n"))
            continue
        try:
            answer(line)
        except SubtabError as error:
            say(str(error))


def _read(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        print()
        return _LEAVE[0]
    except KeyboardInterrupt:
        print()
        raise
