"""Reading CSV: typing every cell, and how that grows with rows and columns."""

import sys

from common import arguments, flights, made, peer, print_table, side_by_side

# Opening a table in full types and stages every cell, which is all that this does.
READ = """
import sys
from subtab_cli.table.opening import open_table
with open_table(sys.argv[1], {}): pass
"""


def read(path):
    return [sys.executable, "-c", READ, path]


def compare(options, name, ours, other, theirs):
    timings = side_by_side({"ours": ours, "theirs": theirs}, options.runs)
    ours, theirs = timings["ours"], timings["theirs"]
    ratios = f"{ours.seconds / theirs.seconds:.2f}x", f"{ours.cpu / theirs.cpu:.2f}x"
    return name, ours, other, theirs, *ratios


def mixed(options, rows, columns):
    """Integers, prices, full-length doubles, distinct keys and dates, in turn."""
    kinds = (
        "hash(i, {0}) % 1000",
        "(hash(i, {0}) % 100000) / 100",
        "hash(i, {0}) / 2 ** 64",
        "'k' || hash(i, {0})",
        "DATE '2020-01-01' + (hash(i, {0}) % 2000)::INT",
    )
    cells = ", ".join(f"{kinds[at % 5].format(at)} AS c{at}" for at in range(columns))
    return made(options, f"mixed{rows}x{columns}.csv", f"SELECT {cells} FROM range({rows}) t(i)")


def rows(options):
    duckdb, big = peer(options, "duckdb"), flights(options, suffix="csv")

    def copy(path):
        return [duckdb, "-c", f"COPY (FROM '{path}') TO '{options.work}/copy.parquet'"]

    yield compare(options, "type 6M x 19", read(big), "duckdb COPY", copy(big))
    if options.growth:
        small, long = mixed(options, 100_000, 20), mixed(options, 1_000_000, 20)
        wide = mixed(options, 100_000, 200)
        yield compare(options, "type 1M x 20, mixed", read(long), "duckdb COPY", copy(long))
        for name, path in (("1M x 20", long), ("100K x 200", wide)):
            yield compare(options, f"type {name}", read(path), "100K x 20", read(small))


if __name__ == "__main__":
    given = arguments(__doc__, growth="also ten times the rows, and ten times the columns")
    print_table(["Work", "subtab", "Against", "That", "Time", "CPU"], rows(given))
