"""Reaching a Dask scheduler, or starting one on this machine."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import dask.config
import dask.system
from distributed import Client, LocalCluster
from distributed.comm import connect

from subtab_cli.errors import InputError, UsageError
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import CHUNKS_SHARE

LOOPBACK = "127.0.0.1"
#: Seconds to wait for a scheduler, and for its first worker.
PATIENCE = 10
_LEAST_SHARE = 150e6
#: Local workers spill results to disk. DuckDB enforces the memory limit, so Dask's own pausing and
#: killing are turned off.
_SPILLING = {
    f"distributed.worker.memory.{name}": share
    for name, share in {
        "target": CHUNKS_SHARE,
        "spill": False,
        "pause": False,
        "terminate": False,
    }.items()
}

T = TypeVar("T")


@contextmanager
def connected(
    address: str, scratch: Path, limit: float | None
) -> Iterator[tuple[Client, float | None]]:
    """A Dask client, and the memory in bytes that the client and each task may use.

    A local cluster divides `limit` among its workers and the client.
    """
    with ExitStack() as stack:
        if address == "local":
            workers = dask.system.cpu_count()  # which heeds CPU affinity and container limits
            if limit is not None:
                workers = max(1, min(workers, int(limit // _LEAST_SHARE) - 1))
                limit /= workers + 1
            stack.enter_context(dask.config.set(_SPILLING | {"temporary-directory": str(scratch)}))
            address = _start_undisturbed(stack, workers, limit).scheduler_address
        try:
            _knock(address)
            client = stack.enter_context(Client(address, timeout=PATIENCE, set_as_default=False))
        except OSError as error:
            raise InputError(f"the scheduler at {address} does not answer") from error
        except ValueError as error:
            raise UsageError(
                f"{option('scheduler')} takes local or an address such as tcp://host:8786, "
                f'not "{address}"'
            ) from error
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise InputError(f"the scheduler at {address} has no workers") from error
        yield client, limit


def _knock(address: str) -> None:
    """Check that the scheduler answers. Dask's client would wait for ever on a silent port."""

    async def greet() -> None:
        await (await connect(address, timeout=PATIENCE)).close()

    # A notebook's own thread has an event loop already.
    _on_a_thread(lambda: asyncio.run(asyncio.wait_for(greet(), PATIENCE)))


def _start_undisturbed(stack: ExitStack, workers: int, limit: float | None) -> LocalCluster:
    """Dask fails or hangs on a half-started or half-closed cluster, so Ctrl-C waits for both."""
    own = ExitStack()
    stack.callback(_on_a_thread, own.close)

    def start() -> LocalCluster:
        if hasattr(signal, "pthread_sigmask"):
            # Workers inherit this mask; a terminal's Ctrl-C would have each print a traceback.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
            resource_tracker.ensure_running()  # which would unblock Ctrl-C if it started later
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with _without_main():
            return own.enter_context(_local_cluster(workers, limit))

    return _on_a_thread(start)


@contextmanager
def _without_main() -> Iterator[None]:
    """A new worker would import the user's script, and so run it again. It needs none of it."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _on_a_thread(step: Callable[[], T]) -> T:
    """Run a step where no event loop runs, and to its end even after Ctrl-C."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(step).result()


def _local_cluster(workers: int, limit: float | None) -> LocalCluster:
    # Dask opens HTTP listeners even with its dashboard off; these keep them on this machine.
    return LocalCluster(
        n_workers=workers,
        memory_limit=int(limit) if limit else "auto",
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=None,
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )
