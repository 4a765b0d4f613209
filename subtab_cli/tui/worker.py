"""The one thread that uses the table, so that the screen never waits for a scan."""

import contextvars
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from subtab_cli import notes

#: An interrupt is lost if it falls between two queries, so it is repeated after so many seconds.
_REPEAT = 0.05


@dataclass(eq=False)
class Job:
    """`work` runs on the worker. Then either `done` or `failed` runs on the screen's thread.

    `failed` gets None if the job was cancelled. An `idle` job gives way to any other.
    """

    label: str
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception | None], object]
    idle: bool = False
    since: float = field(default_factory=time.monotonic)
    stop: threading.Event = field(default_factory=threading.Event)
    notes: list[str] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since


class Worker:
    """Runs jobs in turn. `post` calls a function on the screen's thread."""

    def __init__(self, post: Callable[[Callable[[], object]], object]) -> None:
        #: The jobs whose end the screen has not seen yet, oldest first.
        self.jobs: list[Job] = []
        self._post = post
        self._queue: list[Job | None] = []
        self._running: Job | None = None
        self._changed = threading.Condition()
        # The context holds the protected inputs, and the way to spell options.
        self._thread = threading.Thread(target=contextvars.copy_context().run, args=(self._serve,))

    def start(self) -> None:
        self._thread.start()

    def finish(self) -> None:
        """Stop all work, and wait until the table can be closed."""
        for job in self.jobs:
            job.stop.set()
        self._enqueue(None)
        while self._thread.is_alive():
            self.interrupt()
            self._thread.join(_REPEAT)

    def submit(self, job: Job) -> None:
        for other in [each for each in self.jobs if each.idle]:
            self.cancel(other)
        self.jobs.append(job)
        self._enqueue(job)

    def cancel(self, job: Job) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            job.stop.set()
            self.interrupt()
            job.failed(None)

    def interrupt(self) -> None:
        """Break off the query of a cancelled job that still runs."""
        with self._changed:
            if self._running is not None and self._running.stop.is_set():
                for task in list(notes.tasks):
                    task.cancel()

    def _enqueue(self, job: Job | None) -> None:
        with self._changed:
            self._queue.append(job)
            self._changed.notify()

    def _serve(self) -> None:
        while job := self._next():
            notes.stop_request.set(job.stop)
            try:
                if not job.stop.is_set():
                    with notes.collecting() as job.notes:
                        result = job.work()
                    self._post(partial(self._end, job, job.done, result))
            except KeyboardInterrupt:
                self._post(partial(self._end, job, job.failed, None))
            except Exception as error:
                self._post(partial(self._end, job, job.failed, error))

    def _next(self) -> Job | None:
        with self._changed:
            self._running = None
            self._changed.wait_for(lambda: self._queue)
            self._running = self._queue.pop(0)
            return self._running

    def _end(self, job: Job, then: Callable[[Any], object], outcome: object) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            then(outcome)
