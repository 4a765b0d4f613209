"""Sending tasks to a cluster, and telling why one failed."""

import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

import duckdb
from distributed import Client, Future, KilledWorker

from subtab_cli import spelling
from subtab_cli.errors import InputError
from subtab_cli.notes import track
from subtab_cli.table.cluster import connecting
from subtab_cli.table.cluster.engines import borrowed
from subtab_cli.table.cluster.worker import WorkerTask
from subtab_cli.table.engine.errors import first_line

#: How many more times `PATIENCE` may pass once a cluster is found to have no worker.
_WAITS = 5


class Tasks:
    """Starts tasks, each of which may use `limit` bytes and read URLs of the `protocols`."""

    def __init__(self, client: Client, limit: float | None, protocols: Collection[str]) -> None:
        self.client, self._protocols = client, protocols
        self._borrow = partial(borrowed, client.id, f"{limit:.0f}B" if limit else None)
        self.threads = max(1, sum(client.nthreads().values()))
        #: The number of parts that keeps every worker busy.
        self.wanted = 2 * self.threads

    def start(self, work: Callable[..., Any], part: dict[str, Any], *arguments: Any) -> Future:
        """Run `work(engine, *arguments)` on an engine that knows the relations of a part."""
        return submit(
            self.client, WorkerTask(work, arguments, self._borrow, [*self._protocols]), part
        )


def submit(client: Client, work: Callable[..., Any], *arguments: Any) -> Future:
    """Start a task. A future among its arguments arrives as its result."""
    with warnings.catch_warnings():
        # Dask advises to scatter large arguments, but those are lost with their worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(work, *arguments, pure=False)


def results(futures: list[Future], doing: str = "Scanning") -> Iterator[Any]:
    """The tasks' results, in order. The list is emptied, so that the workers can drop each."""
    total = len(futures)
    futures.reverse()
    return (result(futures.pop()) for _ in track(range(total), doing, total))


def result(future: Future) -> Any:
    try:
        _await(future)
        return future.result()
    except (duckdb.IOException, FileNotFoundError, PermissionError) as error:
        raise InputError(
            f"a worker cannot read the source ({first_line(error)}); "
            "every worker must see it under the same path or URL"
        ) from error
    except KilledWorker as error:
        raise InputError(
            f"workers keep dying on one part; lower {spelling.option('memory_limit')}"
        ) from error
    except (ConnectionError, CancelledError) as error:
        raise InputError("lost the connection to the cluster") from error
    except (ImportError, TimeoutError) as error:
        raise InputError(f"the cluster failed: {first_line(error)}") from error


def _await(future: Future) -> None:
    """Wait for a task, but give up if the cluster stays without workers. Dask never would."""
    deserted = 0
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=connecting.PATIENCE)
        deserted = 0 if future.done() or future.client.nthreads() else deserted + 1
        if deserted > _WAITS:
            raise InputError("the cluster has lost all its workers")
