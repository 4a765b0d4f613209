"""Explore a table on one screen: move, drill down and ask questions."""

import os
import sys
from contextlib import ExitStack

from subtab_cli.cli import stderr, watcher
from subtab_cli.cli.command import command
from subtab_cli.cli.importing import importing
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.notes import collecting


@command
def explore(source: Source) -> None:
    """\b
    Example: subtab explore flights.parquet

    Open the preview full screen. Move through all rows and columns, keep or exclude values, and ask
    for drivers, findings, rules, a map or patterns with one key each. Leave with the rows, or with
    the command that gives the view again. The keys are at the foot of the screen; ? explains them
    and q quits. The source is read once, and memory holds a sample for each filter that you add.
    """
    if source.tee:
        raise UsageError("--tee needs standard output, where explore draws its screen")
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        raise UsageError("explore needs a terminal; without one, `subtab FILE` prints a preview")
    from subtab_cli.api.explorer.source import ExploredSource

    with ExitStack() as stack:
        with collecting() as notes:
            with importing("subtab_cli.tui.launch"):
                explored = stack.enter_context(ExploredSource(source.data, source.reading))
            from subtab_cli.render.terminal import height_of
            from subtab_cli.tui.launch import first_places, run

            places = first_places(explored, height_of(sys.stdout))
        with stderr.lending_terminal():
            farewell = run(explored, places, notes, watcher.stopping_signals())
    if farewell:
        print(farewell)
