"""Loading modules while DuckDB works, which leaves Python's lock and often a core free."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Thread


@contextmanager
def loading(*modules: str) -> Iterator[None]:
    """Import modules on another thread. An import of one in the block waits for it."""

    def load() -> None:
        with suppress(Exception):  # whoever needs the module meets the same error
            for module in modules:
                import_module(module)

    thread = Thread(target=load)
    thread.start()
    try:
        yield
    finally:
        thread.join()
