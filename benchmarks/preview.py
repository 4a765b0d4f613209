"""The preview: its speed on wide tables, and its quality by outside judges."""

import csv
import json
import statistics
import subprocess
import sys

from common import SUBTAB, arguments, made, print_table, side_by_side


def generated(options, columns, rows=50_000):
    """Numbers, skewed categories and flags that depend on a few hidden classes."""
    kinds = [
        "(hash(i % 97, {0}) % 50 + hash(i, {0}) % 30) / 10",
        "'v' || floor(sqrt(hash(i % 13, {0}) % 20 + hash(i, {0}) % 30))",
        "hash(i % 7, {0}) % 10 + hash(i, {0}) % 10 < 6",
    ]
    cells = ", ".join(f"{kinds[at % 3].format(at)} AS c{at}" for at in range(columns))
    return made(options, f"wide{columns}.parquet", f"SELECT {cells} FROM range({rows}) t(i)")


def wide_tables(options):
    tables = options.data / "tables"
    paths = {
        "flights, 336,776 x 19": tables / "flights.parquet",
        "nslkdd, 25,192 x 43": tables / "nslkdd.parquet",
        "ames, 2,930 x 82": tables / "ames.parquet",
        "generated, 50,000 x 200": generated(options, 200),
        "wide_helpfull, 1,472 x 788": tables / "wide_helpfull.parquet",
        "generated, 50,000 x 788": generated(options, 788),
    }
    timings = side_by_side({name: [SUBTAB, path] for name, path in paths.items()}, options.runs)
    base = next(iter(timings.values())).seconds
    return [(name, own, f"{own.seconds / base:.1f}") for name, own in timings.items()]


def help_time(options):
    commands = {0: [SUBTAB, "--help"], 1: [sys.executable, "-c", "import click"]}
    own, bare = side_by_side(commands, 3 * options.runs).values()
    return [(f"{own.seconds:.3f} s", f"{bare.seconds:.3f} s", f"{own.seconds / bare.seconds:.1f}")]


def scores(options):
    folder, judge = options.data / "binned", options.data.parent / "judge" / "score.py"
    shares = []
    with (folder / "best.tsv").open() as file:
        for case in csv.DictReader(file, delimiter="\t"):
            path = folder / f"{case['table']}.parquet"
            asked = ["-k", case["k"], "-l", case["l"], "--label", "none", "--method", "search"]
            chosen = subprocess.check_output([SUBTAB, path, *asked, "-f", "json"])
            verdict = subprocess.check_output([sys.executable, judge, path], input=chosen)
            score = json.loads(verdict)["combined"]
            shares.append(score / float(case["best"]))
            shape = f"{case['k']} x {case['l']}"
            yield case["table"], shape, f"{score:.3f}", case["best"], f"{shares[-1]:.1%}"
    yield "mean", "", "", "", f"{sum(shares) / len(shares):.1%}"
    yield "least", "", "", "", f"{min(shares):.1%}"


def fidelity(options):
    """Means for each method. The default was tuned on every other table, and the rest set aside."""
    judge = options.data.parent / "judge" / "fidelity.py"
    paths = sorted([*options.data.glob("tables/*.parquet"), *options.data.glob("wide/*.parquet")])
    paths = [path for path in paths if path.stem != "wide_helpfull"]  # too wide for the judge
    for method in ("miniature", "search"):
        figures = []
        for path in paths:
            chosen = subprocess.check_output([SUBTAB, path, "--method", method, "-f", "json"])
            verdict = subprocess.check_output([sys.executable, judge, path], input=chosen)
            figures.append([*json.loads(verdict).values(), json.loads(chosen)["score"]["combined"]])
        for name, part in {"all": figures, "tuned": figures[::2], "aside": figures[1::2]}.items():
            means = (f"{statistics.mean(column):.3f}" for column in zip(*part, strict=True))
            yield f"{method}, {name}", *means, f"{max(row[0] for row in part):.3f}"


if __name__ == "__main__":
    options = arguments(
        __doc__,
        scores="score data/binned with judge/score.py, beside the data",
        fidelity="measure data/tables and data/wide with judge/fidelity.py, beside the data",
    )
    if options.fidelity:
        figures = ["Distortion", "Explained", "Information", "Paper's score", "Most distortion"]
        print_table(["Method and tables", *figures], fidelity(options))
    elif options.scores:
        print_table(["Table", "Size", "Score", "Best known", "Share"], scores(options))
    else:
        print_table(["Table", "subtab", "Times flights"], wide_tables(options))
        print_table(["subtab --help", "Python with click", "Ratio"], help_time(options))
