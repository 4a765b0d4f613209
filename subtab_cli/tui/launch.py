"""Starting the explorer on a source, and ending it cleanly however it ends."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from subtab_cli.api.explorer.source import ExploredSource
from subtab_cli.api.explorer.steps import Step
from subtab_cli.api.explorer.subset import RowSubset
from subtab_cli.spelling import spelling_flags
from subtab_cli.tui.app import Explorer
from subtab_cli.tui.place import Place
from subtab_cli.tui.session import preview_rows

#: The worker hands the interpreter to the screen after so many seconds. With Python's usual 5 ms,
#: a key would wait that long many times over.
_SWITCH_INTERVAL = 0.0005
#: What messages call the options that the screen sets for the user.
_OPTION_WORDS = {"where": "the condition", "target": "the target"}


def first_places(source: ExploredSource, screen_height: int) -> list[Place]:
    """The whole table and, as a first step that can be undone, the rows that `where` selects."""
    subsets = [RowSubset(source)]
    if where := source.first_step:
        narrowed = subsets[0].then(Step.typed(where))
        subsets += [narrowed] if narrowed.opened.size else []
    k = preview_rows(screen_height)
    return [Place(each, each.overview(k, ()), ((), source.is_revised)) for each in subsets]


def run(
    source: ExploredSource, places: list[Place], notes: list[str], signals: Iterable[signal.Signals]
) -> str:
    """Show the screen until the user leaves, and return what is to be printed.

    One of the `signals` closes the screen first, and is then raised again.
    """
    sys.setswitchinterval(_SWITCH_INTERVAL)
    with spelling_flags(_OPTION_WORDS), _on_the_terminal():
        app = Explorer(source, places, notes)
        try:
            with _closing_on(signals, app):
                farewell = app.run()
        finally:
            app.worker.finish()
    if app.failure is not None:
        raise app.failure
    if app.return_code:
        raise KeyboardInterrupt
    return farewell or ""


@contextmanager
def _on_the_terminal() -> Iterator[None]:
    """Textual reads standard input and draws on standard error, and either may be redirected."""
    with ExitStack() as stack:
        terminal = stack.enter_context(open(os.ttyname(1), "r+b", buffering=0)).fileno()
        for descriptor in (0, 2):
            if not os.isatty(descriptor):
                saved = os.dup(descriptor)
                stack.callback(os.close, saved)
                stack.callback(os.dup2, saved, descriptor)
                os.dup2(terminal, descriptor)
        yield


@contextmanager
def _closing_on(signals: Iterable[signal.Signals], app: Explorer) -> Iterator[None]:
    received: list[int] = []

    def close(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        if not os.isatty(2):  # the terminal is gone, and writing to it would fail
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        app.session.leave()

    heeded = [each for each in signals if signal.getsignal(each) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, close) for number in heeded}
    try:
        yield
    finally:
        app.worker.finish()
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
