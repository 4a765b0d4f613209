"""Every command and method, through the command line and from Python, on tables of every shape.

With no flag it times the commands on small, long and high-cardinality tables.
"""

import hashlib
import shlex
import subprocess
import sys
from pathlib import Path

from common import SUBTAB, arguments, flights, made, print_table, run_once, side_by_side

FEATURES = ["preview", "reading", "steps", "rules", "profiling", "report", "check", "tah"]
FEATURES += ["summarize", "patterns", "cluster", "large", "databases", "explore"]
#: The methods beside the defaults. Those that search until their time is up get one second.
BUDGETED = ["ran", "mab", "greedy", "semi-greedy", "embdi"]
METHODS = {
    "subtable": ["head-tail", "nc", "embedding", *BUDGETED],
    "bin": ["kde", "quantile", "width", "gap"],
    "summarize": ["swap", "random"],
    "patterns": ["letsip"],
}
#: A check may fail; that is an answer too.
CODES = (0, 1)


def commands(options):
    """For each job, its arguments before the source, and the same call from Python."""
    vectors = options.work / "vectors.parquet"
    return {
        "subtable": (["subtable"], "subtable(path)"),
        "evaluate": (["evaluate", "--rows", "1,2,3"], "evaluate(path, rows=[1, 2, 3])"),
        "bin": (["bin"], "bin(path)"),
        "embed": (["embed", "-o", vectors], "embed(path)"),
        "rules": (["rules"], "rules(path)"),
        "profile": (["profile"], "profile(path)"),
        "drivers": (["drivers", "--target", "c0"], "drivers(path, target='c0')"),
        "diff": (["diff", "--split", "c2 > 12"], "diff(path, split='c2 > 12')"),
        "rows": (["rows"], f"rows(path, '{options.work}/rows.csv')"),
        "check": (["check"], "check(path)"),
        "check --learn": (["check", "--learn"], "learn_checks(path)"),
        "tah build": (["tah", "build"], "tah_build(path)"),
        "relax": (["relax", "--like", "1"], "relax(path, like=1)"),
        "summarize": (["summarize", "--steps", "5"], "summarize(path, steps=5)"),
        "patterns": (["patterns"], "patterns(path)"),
    }


def orders(options, rows, columns=12, suffix="parquet"):
    """Made-up orders: skewed amounts, categories and days that follow a hidden class."""
    kinds = [
        "round(exp((hash(i % 11, {0}) % 30 + hash(i, {0}) % 40) / 10), 2)",
        "'kind ' || floor(sqrt(hash(i % 11, {0}) % 40 + hash(i, {0}) % 40))::INT",
        "hash(i % 5, {0}) % 9 + hash(i, {0}) % 20",
        "DATE '2020-01-01' + (hash(i, {0}) % 1000)::INT",
    ]
    cells = ", ".join(f"{kinds[at % 4].format(at)} AS c{at}" for at in range(columns))
    query = f"SELECT {cells} FROM range({rows}) t(i)"
    return made(options, f"orders{rows}x{columns}.{suffix}", query)


def distinct(options, rows, suffix="parquet"):
    """Keys and floats that hardly ever repeat."""
    query = (
        "SELECT i AS id, md5(i::VARCHAR) AS token, hash(i, 1) / 2e19 AS c0, "
        f"ln(hash(i, 2)) + i % 3 - 31 AS c2, 'g' || i % 3 AS kind FROM range({rows}) t(i)"
    )
    return made(options, f"keys{rows}.{suffix}", query)


def timed(options, command):
    return side_by_side({0: command}, options.runs, CODES)[0]


def shapes(options):
    tables = [orders(options, 1000), orders(options, 300_000), orders(options, 3_000_000)]
    tables += [distinct(options, 1_000_000)]
    for name, (words, _) in commands(options).items():
        times = [timed(options, [SUBTAB, *words, path]).seconds for path in tables]
        yield name, *(f"{seconds:.2f}" for seconds in times), f"{times[2] / times[1]:.1f}"


def widths(options):
    tables = [orders(options, 5000, columns) for columns in (250, 2500)]
    for name, (words, _) in commands(options).items():
        narrow = timed(options, [SUBTAB, *words, tables[0]])
        try:
            wide = timed(options, [SUBTAB, *words, tables[1]])
        except RuntimeError as error:
            yield name, narrow, str(error).rpartition("subtab: ")[2].strip(), ""
        else:
            yield name, narrow, wide, f"{wide.seconds / narrow.seconds:.1f}"


def interfaces(options):
    parquet, csv = (orders(options, 300_000, suffix=suffix) for suffix in ("parquet", "csv"))
    for name, (words, call) in commands(options).items():
        script = f"import subtab_cli, sys; path = sys.argv[1]; subtab_cli.{call}"
        piped = f"cat {shlex.quote(str(csv))} | {shlex.join(map(str, [SUBTAB, *words]))}"
        ways = [[SUBTAB, *words, parquet], [SUBTAB, *words, csv], piped]
        ways += [[sys.executable, "-c", script, parquet]]
        yield name, *(f"{timed(options, way).seconds:.2f}" for way in ways)


def methods(options):
    tables = [orders(options, 1000), orders(options, 300_000)]
    lines = [[name, "--method", each] for name, own in METHODS.items() for each in own]
    lines += [["rules", "--miner", "apriori"], ["tah", "build", "--joint", "--columns", "c0,c2"]]
    for words in lines:
        budget = ["--budget", "1"] if words[-1] in BUDGETED else []
        times = (timed(options, [SUBTAB, *words, *budget, path]).seconds for path in tables)
        yield " ".join(words), *(f"{seconds:.2f}" for seconds in times)


def under_a_limit(options, copies=10):
    """The 60M rows are one file of 6M named ten times. Each answer is compared with no limit's."""
    tables = [[distinct(options, 20_000_000)], [flights(options)] * copies]
    for name, (words, _) in commands(options).items():
        on_flights = [
            word.replace("c0", "dep_delay").replace("c2", "hour") for word in map(str, words)
        ]
        pairs = zip((words, on_flights), tables, strict=True)
        yield name, *(outcome(options, [SUBTAB, *own, *paths]) for own, paths in pairs)
    yield (
        "rules --basket",
        *(
            outcome(options, [SUBTAB, "rules", *paths, "--basket", columns])
            for paths, columns in zip(tables, ["token,kind", "time_hour,dest"], strict=True)
        ),
    )
    csv = [[distinct(options, 20_000_000, "csv")], [flights(options, suffix="csv")] * copies]
    yield "profile, from CSV", *(outcome(options, [SUBTAB, "profile", *paths]) for paths in csv)


def outcome(options, command):
    suffix = (
        "parquet" if command[1] in ("embed", "rows") else "toml" if "--learn" in command else "json"
    )
    answers = []
    for limit in ([], ["--memory-limit", "500MB"]):
        (path := options.work / f"answer.{suffix}").unlink(missing_ok=True)
        try:
            timing = run_once([*command, "-o", path, *limit], CODES)
        except RuntimeError as error:
            return str(error).rpartition("subtab: ")[2].strip()
        # Only a digest is kept, since a child's peak memory starts from its parent's.
        with path.open("rb") as file:
            answers.append(hashlib.file_digest(file, "sha256").digest())
    return f"{timing}{'' if answers[0] == answers[1] else ', ANOTHER ANSWER'}"


if __name__ == "__main__":
    options = arguments(
        __doc__,
        interfaces="time Parquet, CSV, a pipe and the Python API instead",
        wide="time tables of 250 and 2,500 columns instead",
        methods="time the other methods instead",
        memory="measure peak memory under --memory-limit 500MB instead",
        features="run each feature's own benchmark, beside its peers, instead",
    )
    if options.interfaces:
        print_table(["Seconds", "Parquet", "CSV", "Pipe", "Python"], interfaces(options))
    elif options.wide:
        print_table(["Command", "5,000 x 250", "5,000 x 2,500", "Ratio"], widths(options))
    elif options.methods:
        print_table(["Seconds", "1,000 x 12", "300,000 x 12"], methods(options))
    elif options.memory:
        print_table(["Command", "20M x 5, distinct", "60M x 19"], under_a_limit(options))
    elif options.features:
        rest = [word for word in sys.argv[1:] if word != "--features"]
        for feature in FEATURES:
            print(f"## {feature}\n", flush=True)
            subprocess.run([sys.executable, Path(__file__).with_name(f"{feature}.py"), *rest])
    else:
        sizes = ["1,000 x 12", "300,000 x 12", "3M x 12", "1M distinct"]
        print_table(["Seconds", *sizes, "10x rows"], shapes(options))
