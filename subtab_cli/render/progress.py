"""The progress bar."""

from collections.abc import Sequence
from typing import TextIO

from rich.console import Console
from rich.text import Text

from subtab_cli.notes import Task
from subtab_cli.render.terminal import render, width_of
from subtab_cli.render.text import plain

#: The bar's width in characters.
_BAR = 24
#: When progress is unknown, a block of this width moves along the bar at this many steps a second.
_PULSE, _PULSE_SPEED = 6, 8


def progress_line(tasks: Sequence[Task], seconds: float, stream: TextIO) -> bytes:
    """The outermost task's name, and a bar for the outermost task whose progress is known."""
    if Console(file=stream).is_dumb_terminal:
        return b""
    line = progress_bar(tasks[0].description, tasks, seconds)
    line.truncate(width_of(stream) - 1)
    return render([line], stream).rstrip(b"\n")


def progress_bar(description: str, tasks: Sequence[Task], seconds: float) -> Text:
    share = next((done for task in tasks if (done := task.done()) is not None), None)
    start = int(seconds * _PULSE_SPEED) % (_BAR - _PULSE) if share is None else 0
    length = _PULSE if share is None else round(_BAR * min(share, 1))
    return Text.assemble(
        plain(description),
        ("  " + "─" * start, "dim"),
        ("█" * length, "cyan"),
        ("─" * (_BAR - start - length), "dim"),
        "" if share is None else f" {share:4.0%}",
        (f"  {seconds:.0f} s", "dim"),
    )
