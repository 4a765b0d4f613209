"""What one part costs on a worker, and the bytes that travel from it, for each command."""

import time

from common import arguments, flights, print_table

import subtab_cli
from subtab_cli.table.cluster.engine import ClusterEngine

JOBS = {
    "subtable": subtab_cli.subtable,
    "bin": subtab_cli.bin,
    "rules": subtab_cli.rules,
    "profile": subtab_cli.profile,
    "tah build": subtab_cli.tah_build,
}
GOAL_ROWS = 10**10


def measure(job, path, rows):
    """Run a job on a local cluster, and add up what its tasks report."""
    seen = {}
    start, close = ClusterEngine.__init__, ClusterEngine.close

    def starting(self, *arguments):
        start(self, *arguments)
        self._client.get_task_stream()  # the first call starts the recording
        seen["began"] = time.perf_counter()

    def closing(self):
        seen["wall"] = time.perf_counter() - seen["began"]
        seen["tasks"] = self._client.get_task_stream()
        seen["parts"] = max(map(len, self._parts.values()))
        close(self)

    ClusterEngine.__init__, ClusterEngine.close = starting, closing
    try:
        job(path, scheduler="local")
    finally:
        ClusterEngine.__init__, ClusterEngine.close = start, close
    spans = (span for task in seen["tasks"] for span in task["startstops"])
    work = sum(span["stop"] - span["start"] for span in spans if span["action"] == "compute")
    # A shard that is picked out of a part's counts would be counted twice.
    sent = sum(task["nbytes"] for task in seen["tasks"] if "getitem" not in str(task["key"]))
    parts, hours = seen["parts"], work * GOAL_ROWS / rows / 3600
    return (
        f"{seen['wall']:.1f}",
        parts,
        f"{work / parts:.2f}",
        f"{sent / parts / 1e6:.1f}",
        f"{hours:.1f}",
    )


if __name__ == "__main__":
    path = flights(arguments(__doc__))
    rows = subtab_cli.subtable(path).total_rows
    header = ["Command", "Seconds", "Parts", "Worker seconds a part", "MB a part"]
    lines = ((name, *measure(job, path, rows)) for name, job in JOBS.items())
    print_table([*header, "Core-hours for 10 billion rows (estimate)"], lines)
