"""Notes, errors and progress, which all go to stderr."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from subtab_cli.notes import log, tasks
from subtab_cli.redaction import redact

_ERASE = "\r\x1b[K"
_lock = threading.RLock()
_drawn = threading.Event()
_lent = threading.Event()


def say(message: str) -> None:
    from subtab_cli.render.text import printable

    with _lock:
        clear_progress()
        print(f"subtab: {printable(redact(message))}", file=sys.stderr)


def draw_progress(seconds: float) -> None:
    """Show the work under way on one line, if stderr is a terminal and notes are wanted."""
    if _lent.is_set() or not (sys.stderr.isatty() and log.isEnabledFor(logging.WARNING)):
        return
    from subtab_cli.render.progress import progress_line

    with _lock:
        if (under_way := list(tasks)) and (line := progress_line(under_way, seconds, sys.stderr)):
            _drawn.set()
            sys.stderr.buffer.write(b"\r" + line + b"\x1b[K")
            sys.stderr.buffer.flush()


def clear_progress() -> None:
    with _lock:
        if _drawn.is_set():
            _drawn.clear()
            print(_ERASE, end="", file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if not _lent.is_set() and (message := record.getMessage()) not in self.said:
            self.said.add(message)
            say(message)


@contextmanager
def showing_notes() -> Iterator[None]:
    handler = _Notes()
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


@contextmanager
def lending_terminal() -> Iterator[None]:
    """Print no notes and no progress while a full-screen view shows them itself."""
    clear_progress()
    _lent.set()
    try:
        yield
    finally:
        _lent.clear()


def be_quiet() -> None:
    log.setLevel(logging.ERROR)
