"""`subtab rules` beside pyfim, its memory on a long table, and settings that explode."""

import subprocess

from common import SUBTAB, arguments, flights, made, peer, print_table, run_once, side_by_side

#: pyfim reads no files, so it gets the standard library's reader and one shared object per item.
PYFIM = """
import csv, sys, fim
path, support, target = sys.argv[1:]
with open(path, newline="") as file:
    rows = csv.reader(file)
    items = [{} for _ in next(rows)]
    tracts = [
        [own.get(cell) or own.setdefault(cell, f"{at}={cell}")
         for at, (own, cell) in enumerate(zip(items, row))]
        for row in rows
    ]
print(*fim.fpgrowth(tracts, target=target, supp=100 * float(support), conf=60), sep="\\n")
"""
#: Table 1 of Dzyuba and van Leeuwen, "Learning what matters": the support and the itemsets.
PUBLISHED = {
    "anneal": (660, 149_331),
    "australian-credit": (300, 141_551),
    "german-credit": (300, 161_858),
    "heart-cleveland": (115, 153_214),
    "hepatitis": (48, 148_289),
    "lymph": (48, 146_969),
    "primary-tumor": (16, 162_296),
    "soybean": (28, 143_519),
    "vote": (25, 142_095),
    "zoo-1": (10, 151_806),
}


def beside_pyfim(options):
    path = made(options, "binned_flights.csv", f"FROM '{options.data}/binned/flights.parquet'")
    for support in (0.1, 0.02):
        ours = [SUBTAB, "rules", path, "--min-support", support]
        timings = side_by_side(
            {
                "pyfim": [peer(options, "python"), "-c", PYFIM, path, support, "r"],
                "default": ours,
                "the same rules, as JSON": [*ours, "--all", "--max-then", 1, "-f", "json"],
            },
            options.runs,
        )
        theirs = timings.pop("pyfim")
        for name, own in timings.items():
            ratios = own.seconds / theirs.seconds, own.cpu / theirs.cpu
            yield support, name, own, theirs, *(f"{ratio:.2f}" for ratio in ratios)


def long_table(options):
    for support in (0.1, 0.02):
        yield support, run_once([SUBTAB, "rules", flights(options), "--min-support", support])


def explosions(options):
    cells = ", ".join(f"(hash(range) % 3 = 0)::INT AS c{at}" for at in range(28))
    agreeing = made(options, "agreeing.parquet", f"SELECT {cells} FROM range(300000)")
    settings = {
        "28 flags that agree": [agreeing, "--flags"],
        "flights at 0.0001": [flights(options, 1), "--min-support", 0.0001],
    }
    for name, setting in settings.items():
        command = [SUBTAB, "rules", *setting]
        yield name, run_once(command), run_once([*command, "--all"], codes=(3,))


def published_counts(options):
    for name, (support, published) in PUBLISHED.items():
        source = [options.data / "itemsets" / f"{name}.csv", "--exclude", "label", "--flags"]
        command = [SUBTAB, "rules", *source, "--min-support", str(support), "--itemsets", "--count"]
        yield name, support, published, int(subprocess.check_output(command))


if __name__ == "__main__":
    options = arguments(__doc__, counts="count the published itemsets", explode="run explosions")
    if options.counts:
        print_table(["Data", "Support", "Published", "Found"], published_counts(options))
    elif options.explode:
        print_table(["Setting", "Default view", "--all, until it stops"], explosions(options))
    else:
        header = ["Support", "Output", "subtab", "pyfim", "Time ratio", "CPU ratio"]
        print_table(header, beside_pyfim(options))
        print_table(["Support", "flights x 18"], long_table(options))
