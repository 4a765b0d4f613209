"""Reaching a Dask scheduler, or starting one on this machine."""

import asyncio
import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask.config
from distributed import Client, LocalCluster
from distributed.comm import connect

from subtab_cli.errors import InputError, UsageError

LOOPBACK = "127.0.0.1"
#: Seconds to wait for a scheduler, and for its first worker.
PATIENCE = 10


@contextmanager
def connected(address: str, scratch: Path) -> Iterator[Client]:
    with ExitStack() as stack:
        if address == "local":
            stack.enter_context(dask.config.set({"temporary-directory": str(scratch)}))
            address = stack.enter_context(_local_cluster()).scheduler_address
        try:
            _knock(address)
            client = stack.enter_context(Client(address, timeout=PATIENCE, set_as_default=False))
        except OSError as error:
            raise InputError(f"the scheduler at {address} does not answer") from error
        except ValueError as error:
            raise UsageError(
                f'--scheduler takes local or an address such as tcp://host:8786, not "{address}"'
            ) from error
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise InputError(f"the scheduler at {address} has no workers") from error
        yield client


def _knock(address: str) -> None:
    """Dask's client would wait for ever on a port that accepts and then says nothing."""

    async def greet() -> None:
        await (await connect(address, timeout=PATIENCE)).close()

    with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has an event loop already
        thread.submit(asyncio.run, asyncio.wait_for(greet(), PATIENCE)).result()


def _local_cluster() -> LocalCluster:
    # Dask opens HTTP listeners even with its dashboard off; these keep them on this machine.
    return LocalCluster(
        n_workers=os.cpu_count(),
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=None,
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )
