"""The explorer's response times and memory on 6M x 19, in a real pseudo-terminal.

Each time runs from sending a key until the screen shows what the key asked for. The
processor time beside it is that of all the explorer's threads, which a busy machine changes less.
"""

import ctypes
import os
import re
import statistics
import time
from pathlib import Path

import pexpect
from common import SUBTAB, arguments, flights, print_table

LINES, COLUMNS = 40, 120
RIGHT, DOWN, END, HOME, ESCAPE = "\x1b[C", "\x1b[B", "\x1b[F", "\x1b[H", "\x1b"
#: The last key in the footer, which ends each drawing of the table.
DRAWN = "command"
CONDITIONS = ("carrier = 'UA'", "dep_delay > 60", "dest = 'LAX' AND month = 7", "origin <> 'JFK'")
#: A subset of 1.4% is too small to be sampled from the reserve, so it takes a scan of all rows.
SCANNED = "dest = 'PHX'"
ROWS = (5_000_000, 17, 3_141_592, 6_000_000)


def spawn(*words):
    environment = os.environ | {"TERM": "xterm-256color"}
    child = pexpect.spawn(
        SUBTAB,
        list(map(str, words)),
        env=environment,
        dimensions=(LINES, COLUMNS),
        timeout=60,
        encoding="utf-8",
    )
    child.delaybeforesend = None
    return child


def timed(child, keys, shown, pause=0.1):
    """The seconds from some keys until a text is drawn, after the screen has come to rest."""
    while child.expect([r"(?s).+", pexpect.TIMEOUT], timeout=pause) == 0:
        pass
    start, used = time.perf_counter(), processor_seconds(child)
    child.send(keys)
    child.expect(shown)
    return time.perf_counter() - start, processor_seconds(child) - used


def wait_until_idle(child):
    """The explorer prepares its drills while a person looks at the first screen."""
    used = 0
    while (now := processor_seconds(child)) > used + 0.03:
        used = now
        child.expect(pexpect.TIMEOUT, timeout=1)


def drill(child, condition):
    timed(child, f"w{condition}", "cancel")
    return timed(child, "\r", r"rows, \S+%")


def processor_seconds(child):
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(child.pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def peak_megabytes(child):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())[1]) / 1024
    )


def started(*words, until):
    start = time.perf_counter()
    child = spawn(*words)
    child.expect(until)
    return child, (time.perf_counter() - start, processor_seconds(child))


def explore(path, ask):
    """The figures of one exploration."""
    child, first = started("explore", path, until=DRAWN)
    timed(child, "g1\r", "m1 of ")  # waits until all rows are read
    timed(child, "a", "Preview")
    keys = [timed(child, key, DRAWN) for key in (RIGHT, DOWN) * 8]
    scans = [drill(child, SCANNED)]
    timed(child, "u", "19 columns")
    wait_until_idle(child)
    drills, jumps = [], []
    for condition in CONDITIONS:
        drills.append(drill(child, condition))
        jumps.append(timed(child, "a" + END, r"m([\d,]{5,}) of \1 . \+"))
        keys.append(timed(child, "u", "19 columns"))
    for _ in range(4):
        drills.append(timed(child, "+", r"rows, \S+%"))
        timed(child, "u" + RIGHT, "19 columns")
    for row in ROWS:
        timed(child, f"g{row}", "cancel")
        jumps.append(timed(child, "\r", f"m{row:,} of "))
    timed(child, "s", "m1 of ")
    timed(child, END, r"m([\d,]{5,}) of \1 . \+")
    memory = [peak_megabytes(child)]
    for key, title in ask.items():
        timed(child, key, rf"› \S*{title}")
        timed(child, ESCAPE, "findings")
    memory.append(peak_megabytes(child))
    child.send("q")
    child.expect(pexpect.EOF)
    return first, keys, drills, scans, jumps, memory


def medians(timings):
    return [statistics.median(each) for each in zip(*timings, strict=True)]


def spread(timings):
    (wall, cpu), slowest = medians(timings), max(timings)[0]
    return f"{1000 * wall:.0f} ms (processor {1000 * cpu:.0f}, slowest {1000 * slowest:.0f})"


def figures(path, options):
    ask = {"d": "drivers", "f": "findings", "r": "rules", "m": "map", "p": "patterns"}
    previews, runs = [], []
    for run in range(options.runs):
        previews.append(started(path, until="columns")[1])
        runs.append(explore(path, {} if run else ask))
    firsts, *timings, memory = zip(*runs, strict=True)
    (first, first_cpu), (preview, preview_cpu) = medians(firsts), medians(previews)
    return [
        f"{first / preview:.1f} ({first:.2f} s against {preview:.2f} s; "
        f"processor {first_cpu / preview_cpu:.1f})",
        *(spread([each for run in times for each in run]) for times in timings),
        f"{max(own[0] for own in memory):.0f} MB; {memory[0][1]:.0f} MB after all five questions",
    ]


def main():
    options = arguments(__doc__, csv="also measure the same table as CSV")
    suffixes = ["parquet", *["csv"] * options.csv]
    measured = [figures(flights(options, suffix=suffix), options) for suffix in suffixes]
    names = ["First screen, in previews", "A key that needs no scan", "Drill"]
    names += ["Drill that scans all rows", "Jump", "Memory"]
    print_table(["", *suffixes], zip(names, *measured, strict=True))


if __name__ == "__main__":
    main()
