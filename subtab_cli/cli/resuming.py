"""The options of the commands that go on from a state file. None leaves one to the state."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from subtab_cli.cli.source import Source
from subtab_cli.options.declare import Option

State = Annotated[
    Path | None,
    Option("--state", metavar="FILE", help="Keep the session here, and go on from what it holds."),
]
BinCount = Annotated[
    int | None,
    Option(
        "--bin-count", metavar="N", help="Ranges for each column of numbers or dates.  [default: 5]"
    ),
]


def given(settings: Any, source: Source) -> dict[str, Any]:
    """A group of settings and the reading options, with a seed only if the user named one."""
    return {**asdict(settings), **source.reading}
