"""Loading heavy modules while a scan runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Thread


@contextmanager
def importing(*modules: str) -> Iterator[None]:
    """Import modules on another thread while the block runs.

    DuckDB releases the GIL during a scan, so the two overlap. If the block imports one of the
    modules itself, it waits until the thread has finished that import.
    """

    def load() -> None:
        with suppress(Exception):  # the main thread's own import raises the error again
            for module in modules:
                import_module(module)

    thread = Thread(target=load)
    thread.start()
    try:
        yield
    finally:
        thread.join()
