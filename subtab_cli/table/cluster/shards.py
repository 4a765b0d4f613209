"""A hash shuffle that adds up the parts' counts of distinct keys, in shards that fit a worker."""

from collections.abc import Sequence
from operator import getitem, itemgetter

from distributed import Future

from subtab_cli.table.cluster import worker
from subtab_cli.table.cluster.tasks import Tasks, results, submit
from subtab_cli.table.storage.limits import packed

#: A query on `inputs`, the rows of several counts.
ADDED = "SELECT * EXCLUDE (n), sum(n)::BIGINT AS n FROM inputs GROUP BY ALL"

_FEWEST_ROWS, _MOST_ROWS, _MOST_SHARDS = 10_000, 1_000_000, 256


def sharded(tasks: Tasks, counts: list[Future], together: Sequence[str]) -> list[list[Future]]:
    """For each shard, the futures of the counts that it must add up.

    A key's shard follows from its hash, or from the hash of the columns `together`. Every sending
    task sends to every shard, so both are kept as few as the size of the counts allows.
    """
    sizes = list(results([submit(tasks.client, len, each) for each in counts]))
    rows = max(_FEWEST_ROWS, min(_MOST_ROWS, sum(sizes) // tasks.wanted))
    runs = packed(zip(counts, sizes, strict=True), itemgetter(1), rows)
    shards = min(sum(sizes) // rows, _MOST_SHARDS)
    if shards < 2:
        return [counts]
    key = ", ".join(together) or "*COLUMNS(* EXCLUDE (n))"
    query = f"SELECT *, ((hash({key}) >> 32) * {shards}) >> 32 AS {worker.SHARD} FROM "
    dealt = [
        tasks.start(
            worker.deal,
            {"inputs": [future for future, _ in run]},
            query + (f"({ADDED})" if len(run) > 1 else "inputs"),
            shards,
        )
        for run in runs
    ]
    return [tasks.client.map(getitem, dealt, [at] * len(dealt)) for at in range(shards)]
