"""What one part costs on a worker, and the bytes that travel for it, for each command."""

import pickle
import time
from functools import partial

from common import arguments, flights, print_table
from distributed import Future

import subtab_cli
from subtab_cli.table.cluster.engine import ClusterEngine

JOBS = {
    "subtable --exact": partial(subtab_cli.subtable, exact=True),
    "bin": subtab_cli.bin,
    "rules": subtab_cli.rules,
    "profile": subtab_cli.profile,
    "check": subtab_cli.check,
    "drivers": partial(subtab_cli.drivers, target="arr_delay"),
    "diff": partial(subtab_cli.diff, split="month >= 7"),
    "tah build": subtab_cli.tah_build,
}
GOAL_ROWS = 10**10


def measure(job, path, rows):
    """Run a job on a local cluster, and add up what its tasks and its workers report."""
    seen = {"received": 0, "parts": 0}
    start, close, scan = ClusterEngine.__init__, ClusterEngine.close, ClusterEngine._scan
    result = Future.result

    def starting(self, *arguments):
        start(self, *arguments)
        self.tasks.client.get_task_stream()  # the first call starts the recording
        seen["began"] = time.perf_counter()

    def scanning(self, task, table, *rest):
        seen["parts"] = max(seen["parts"], len(self.splits.parts(table)))
        return scan(self, task, table, *rest)

    def receiving(future):
        seen["received"] += len(pickle.dumps(found := result(future)))
        return found

    def closing(self):
        client = self.tasks.client
        seen["wall"], seen["tasks"] = time.perf_counter() - seen["began"], client.get_task_stream()
        moved = client.run(lambda dask_worker: dask_worker.transfer_incoming_log)
        seen["moved"] = sum(entry["total"] for log in moved.values() for entry in log)
        close(self)

    ClusterEngine.__init__, ClusterEngine.close, ClusterEngine._scan = starting, closing, scanning
    Future.result = receiving
    try:
        job(path, scheduler="local")
    finally:
        ClusterEngine.__init__, ClusterEngine.close, ClusterEngine._scan = start, close, scan
        Future.result = result
    spans = (span for task in seen["tasks"] for span in task["startstops"])
    work = sum(span["stop"] - span["start"] for span in spans if span["action"] == "compute")
    parts = seen["parts"]
    return (
        f"{seen['wall']:.1f}",
        parts,
        f"{work / parts:.2f}",
        f"{seen['received'] / parts / 1e6:.2f}",
        f"{seen['moved'] / parts / 1e6:.2f}",
        f"{work * GOAL_ROWS / rows / 3600:.1f}",
    )


if __name__ == "__main__":
    options = arguments(__doc__)
    path = flights(options)
    rows = subtab_cli.subtable(path).total_rows
    lines = [(name, job, path) for name, job in JOBS.items()]
    lines += [("profile, from CSV", subtab_cli.profile, flights(options, suffix="csv"))]
    header = ["Command", "Seconds", "Parts", "Worker seconds a part", "MB to the client"]
    header += ["MB between workers", "Core-hours for 10 billion rows (estimate)"]
    print_table(header, ((name, *measure(job, own, rows)) for name, job, own in lines))
