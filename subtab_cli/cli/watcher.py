"""The thread that watches the work: it draws progress, and stops a query on a signal.

Python runs signal handlers only between bytecodes, so Ctrl-C would wait for a long DuckDB query.
This thread cancels the query.
"""

import selectors
import signal
import socket
import threading
import time

from subtab_cli import notes
from subtab_cli.cli import stderr

_TICK = 0.1
#: The seconds of work after which progress is shown.
_PATIENCE = 1.0
#: The seconds without work after which that wait starts again.
_PAUSE = 0.5


def start() -> None:
    reading, writing = socket.socketpair()
    writing.setblocking(False)
    signal.set_wakeup_fd(writing.detach(), warn_on_full_buffer=False)
    notes.when_idle = stderr.clear_progress
    threading.Thread(target=_watch, args=(reading,), daemon=True).start()


def _watch(signals: socket.socket) -> None:
    selector = selectors.DefaultSelector()
    selector.register(signals, selectors.EVENT_READ)
    began = seen = time.monotonic()
    while True:
        if selector.select(_TICK) and set(signals.recv(64)) & set(stopping_signals()):
            for task in list(notes.tasks):
                task.cancel()
        if notes.tasks:
            now = time.monotonic()
            began, seen = now if now - seen > _PAUSE else began, now
            if now - began > _PATIENCE:
                stderr.draw_progress(now - began)


def stopping_signals() -> list[signal.Signals]:
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    return [getattr(signal, name) for name in names if hasattr(signal, name)]
