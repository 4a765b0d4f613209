"""The preview of sources too large to read: its time, the bytes it fetches, and its fidelity."""

import random
import subprocess
import sys

from bucket import serving
from common import SUBTAB, arguments, flights, peer, print_table, run_once, side_by_side


def linked(options, name, file, copies):
    """A folder with hard links to one file."""
    folder = options.work / name
    folder.mkdir(exist_ok=True)
    for at in range(copies):
        if not (link := folder / f"part-{at:02}{file.suffix}").exists():
            link.hardlink_to(file)
    return folder


def long_csv(options):
    """The rows of the 551 MB file, ten times."""
    path, file = options.work / "flights180.csv", flights(options, suffix="csv")
    if not path.exists():
        draft = path.with_suffix(".draft")
        with draft.open("wb") as out:
            subprocess.run(["head", "-n1", file], stdout=out, check=True)
            subprocess.run(["tail", "-qn+2", *[file] * 10], stdout=out, check=True)
        draft.rename(path)
    return path


def wide_csv(options):
    """Measurements of 6,830 genes in 64 samples of six classes, and the class."""
    path, rng = options.work / "genes.csv", random.Random(0)
    if not path.exists():
        centres = [[rng.gauss(0, 0.5) for _ in range(6830)] for _ in range(6)]
        lines = [[*(f"gene{at}" for at in range(6830)), "class"]]
        for at in range(64):
            cells = (str(round(rng.gauss(centre, 0.6), 3)) for centre in centres[at % 6])
            lines.append([*cells, "ABCDEF"[at % 6]])
        path.write_text("".join(",".join(line) + "\n" for line in lines))
    return path


def times(options):
    parquet, csv = flights(options), flights(options, suffix="csv")
    duckdb = [peer(options, "duckdb"), "-c"]
    pairs = {
        "600M rows in 100 Parquet files, against 6M in one": (
            linked(options, "flights18x100", parquet, 100),
            [SUBTAB, parquet],
        ),
        "A 5.5 GB CSV file, against 551 MB": (long_csv(options), [SUBTAB, csv]),
        "6M x 19 Parquet, against DuckDB": (parquet, [*duckdb, f"FROM '{parquet}'"]),
        "6M x 19 CSV, against DuckDB": (csv, [*duckdb, f"FROM '{csv}'"]),
        "64 x 6,831 CSV, against flights": (
            wide_csv(options),
            [SUBTAB, options.data / "tables" / "flights.parquet"],
        ),
    }
    for name, (source, command) in pairs.items():
        own, other = side_by_side({0: [SUBTAB, source], 1: command}, options.runs).values()
        ratios = own.seconds / other.seconds, own.cpu / other.cpu
        yield name, own, other, *(f"{ratio:.2f}" for ratio in ratios)


def with_row_groups(options, rows):
    """The 6M rows as pyarrow writes them, in row groups of this many."""
    path = options.work / f"flights18-groups{rows}.parquet"
    if not path.exists():
        script = (
            "import sys, pyarrow.parquet as p; "
            f"p.write_table(p.read_table(sys.argv[1]), sys.argv[2], row_group_size={rows})"
        )
        subprocess.run([sys.executable, "-c", script, flights(options), path], check=True)
    return path


def traffic(options):
    sources = {
        "Parquet, row groups of 2 MB": ("flights18x100", flights(options), 100),
        "Parquet, row groups of 17 MB": ("groups17x100", with_row_groups(options, 1 << 20), 100),
        "Parquet, row groups of 50 MB": ("groups50x100", with_row_groups(options, 3 << 20), 100),
        "CSV": ("flights180x2", long_csv(options), 2),
    }
    with serving(options.work) as server:
        for name, made_of in sources.items():
            folder = linked(options, *made_of)
            files = sorted(folder.iterdir())
            urls = {
                "HTTP": [f"{server.url}/{folder.name}/{file.name}" for file in files],
                "S3": [f"s3://tables/{folder.name}"],
            }
            for protocol, words in urls.items():
                server.sent.clear()
                timing = run_once([SUBTAB, *words])
                size = sum(file.stat().st_size for file in files) / 1e9
                fetched = f"{sum(server.sent) / 1e6:.0f} MB"
                yield name, f"{size:.1f} GB", protocol, fetched, len(server.sent), timing


if __name__ == "__main__":
    options = arguments(__doc__, fidelity="measure distortion with judge/fidelity.py instead")
    if options.fidelity:
        # It is imported late, since a child's peak memory starts from its parent's.
        from large_fidelity import distortions

        columns = ["Table", "Sorted", "Parquet (most)", "CSV (most)", "Read whole"]
        print_table(columns, distortions(options))
    else:
        print_table(["Preview of", "subtab", "Other", "Ratio", "Ratio of CPU time"], times(options))
        print_table(["Source", "Size", "From", "Fetched", "Requests", "subtab"], traffic(options))
