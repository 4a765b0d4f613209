"""Timing whole processes side by side, and the tables that the benchmarks share."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SUBTAB = str(Path(sys.executable).with_name("subtab"))


def arguments(description, **flags):
    """Parse the options of every benchmark, and on/off `flags` given with their help."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder, with tables/, binned/ and so on")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "subtab-bench"))
    parser.add_argument("--peers", type=Path, help="a folder with the peers' programs")
    parser.add_argument("--runs", type=int, default=3, help="each time is the median of so many")
    for name, text in flags.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=text)
    parsed = parser.parse_args()
    parsed.work.mkdir(parents=True, exist_ok=True)
    return parsed


def peer(options, name):
    """The path of another tool's program."""
    return shutil.which(name, path=options.peers) or sys.exit(f"{name} not found; see --peers")


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run_once(command, codes=(0,)):
    """Time a list of arguments, or a line for the shell."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    words = ["sh", "-c", command] if isinstance(command, str) else list(map(str, command))
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        null = subprocess.DEVNULL
        child = subprocess.Popen(words, stdin=null, stdout=null, stderr=errors, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in codes:
            errors.seek(0)
            raise RuntimeError(f"{words} exited {child.returncode}: {errors.read().decode()}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def side_by_side(commands, runs, codes=(0,)):
    """The median timing of each named command. They take turns, so that noise hits all alike."""
    timings = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            timings[name].append(run_once(command, codes))
    return {
        name: Timing(
            statistics.median(each.seconds for each in own),
            statistics.median(each.cpu for each in own),
            max(each.megabytes for each in own),
        )
        for name, own in timings.items()
    }


def made(options, name, query):
    """A file in the work folder that holds a query's result, made on first use."""
    path = options.work / name
    if not path.exists():
        draft = path.with_name(f"{os.getpid()}-{name}")
        # In a process of its own: a child's peak memory starts from its parent's.
        script = "import duckdb, sys; duckdb.sql(sys.stdin.read())"
        copy = f"SET enable_progress_bar = false; COPY ({query}) TO '{draft}'"
        subprocess.run([sys.executable, "-c", script], input=copy, text=True, check=True)
        draft.rename(path)
    return path


def flights(options, copies=18, suffix="parquet"):
    """`flights` repeated. 18 copies are the table called 6M x 19."""
    query = " UNION ALL ".join([f"FROM '{options.data}/tables/flights.parquet'"] * copies)
    return made(options, f"flights{copies}.{suffix}", query)


def print_table(header, rows):
    """A Markdown table, a line as soon as it is known."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
