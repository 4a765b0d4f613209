"""One line that shows how far the work is."""

from collections.abc import Sequence
from typing import TextIO

from rich.console import Console
from rich.text import Text

from subtab_cli.notes import Task
from subtab_cli.render.terminal import render, width_of
from subtab_cli.render.text import plain

_BAR = 24
_PULSE = 6


def progress_line(tasks: Sequence[Task], seconds: float, stream: TextIO) -> bytes:
    """The outermost task's name, with the share of the outermost one that knows its own."""
    if Console(file=stream).is_dumb_terminal:
        return b""
    share = next((done for task in tasks if (done := task.done()) is not None), None)
    start = int(seconds * 8) % (_BAR - _PULSE) if share is None else 0
    length = _PULSE if share is None else round(_BAR * min(share, 1))
    line = Text.assemble(
        plain(tasks[0].description),
        ("  " + "─" * start, "dim"),
        ("█" * length, "cyan"),
        ("─" * (_BAR - start - length), "dim"),
        "" if share is None else f" {share:4.0%}",
        (f"  {seconds:.0f} s", "dim"),
    )
    line.truncate(width_of(stream) - 1)
    return render([line], stream).rstrip(b"\n")
