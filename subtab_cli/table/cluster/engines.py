"""A pool of DuckDB engines on each worker, since starting one takes longer than most tasks."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from distributed import get_worker

from subtab_cli.table.engine.local import Engine

#: An engine closes, and drops its caches, after this many seconds without a task.
_LINGER = 5

_idle: dict[Engine, tuple[str, threading.Timer]] = {}
_lock = threading.Lock()


@contextmanager
def borrowed(command: str, memory_limit: str | None) -> Iterator[Engine]:
    """An engine for one task of a command."""
    base = _take(command) or _start(memory_limit)
    try:
        with closing(base.afresh()) as engine:
            yield engine
    except BaseException:
        base.close()  # the failure may have left it unusable
        raise
    timer = threading.Timer(_LINGER, _expire, [base])
    timer.daemon = True
    with _lock:
        _idle[base] = command, timer
    timer.start()


def _take(command: str) -> Engine | None:
    with _lock:
        found = next((engine for engine, (own, _) in _idle.items() if own == command), None)
        if found is not None:
            _idle.pop(found)[1].cancel()
        return found


def _expire(engine: Engine) -> None:
    with _lock:
        if _idle.pop(engine, None):
            engine.close()


def _start(memory_limit: str | None) -> Engine:
    worker = get_worker()
    if memory_limit is None and (most := worker.memory_manager.memory_limit):
        memory_limit = f"{most // worker.state.nthreads // 2}B"
    engine = Engine(memory_limit, worker.local_directory)
    engine.run("SET threads = 1")  # Dask runs a task for each core already
    return engine
