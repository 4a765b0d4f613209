"""Notes and errors, which go to stderr, one line each."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from subtab_cli.notes import log


def say(message: str) -> None:
    from subtab_cli.render.text import printable

    print(f"subtab: {printable(message)}", file=sys.stderr)


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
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


def be_quiet() -> None:
    log.setLevel(logging.ERROR)
