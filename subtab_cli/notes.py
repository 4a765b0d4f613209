"""What the library tells its user beside a result: notes and progress.

Notes go to the `subtab` logger. The command line prints them, and draws progress, on stderr.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

from subtab_cli.redaction import MASK as MASK
from subtab_cli.redaction import redact

T = TypeVar("T")


log = logging.getLogger("subtab")


def note(message: str, masked: str | None = None) -> None:
    """Say in one short line what was guessed, skipped or left out.

    `masked` is the same message with `MASK` in place of each cell, for logs that must show no data.
    """
    log.warning("%s", redact(message), extra={"masked": masked or message})


@contextmanager
def collecting() -> Iterator[list[str]]:
    """The notes that the block gives, each once. They also go where they usually do."""
    said: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.getMessage() not in said:
            said.append(record.getMessage())
        return True

    log.addFilter(collect)
    try:
        yield said
    finally:
        log.removeFilter(collect)


@dataclass(frozen=True, eq=False)
class Task:
    """Work under way. `done` gives the finished share, or None when that is unknown."""

    description: str
    done: Callable[[], float | None]
    #: Stops the work from another thread, where a signal alone would not.
    cancel: Callable[[], object]


#: Outermost first. A display polls this from its own thread, so the work pays nothing for it.
tasks: list[Task] = []
#: Called when the last task ends, before anything else is printed.
when_idle: Callable[[], None] | None = None
#: Signals reach only the main thread. Another thread sets this, and is stopped through the event.
stop_request: ContextVar[Event | None] = ContextVar("stop_request", default=None)


def stop_if_asked() -> None:
    """A point at which long work in Python can be cancelled."""
    if (request := stop_request.get()) is not None and request.is_set():
        raise KeyboardInterrupt


@contextmanager
def working(
    description: str,
    done: Callable[[], float | None] = lambda: None,
    cancel: Callable[[], object] = lambda: None,
) -> Iterator[None]:
    """Mark a stretch of work that may take over a second."""
    stop_if_asked()
    task = Task(description, done, cancel)
    tasks.append(task)
    try:
        yield
    finally:
        tasks.remove(task)
        if when_idle is not None and not tasks:
            when_idle()


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Pass `steps` through, and report the share of `total` that has passed."""
    passed = 0
    with working(description, lambda: passed / max(total, 1)):
        for step in steps:
            yield step
            passed += 1
            stop_if_asked()
