"""How fast `subtab profile` is beside other profilers, and how well it finds wrong cells."""

from common import SUBTAB, arguments, flights, made, peer, print_table, side_by_side

SHAPES = {
    "250,000 x 31 distinct floats": (
        "floats.parquet",
        "SELECT "
        + ", ".join(f"ln(hash(i, {at} * i + 1) / 1e19 + 1e-9) AS x{at}" for at in range(31))
        + " FROM range(250000) AS r(i)",
    ),
    "5,000,000 distinct strings and floats": (
        "strings_floats.parquet",
        "SELECT md5(i::VARCHAR) AS s, hash(i, 1) / 2e19 AS x FROM range(5000000) AS r(i)",
    ),
}


def timings(options):
    parquet, csv = flights(options), flights(options, suffix="csv")
    pb, duckdb = peer(options, "pb"), peer(options, "duckdb")
    paths = {"6M x 19, Parquet": parquet, "6M x 19, CSV": csv}
    paths |= {name: made(options, *shape) for name, shape in SHAPES.items()}
    paths["1,472 x 788"] = options.data / "tables" / "wide_helpfull.parquet"
    for name, path in paths.items():
        peers = {"SUMMARIZE": [duckdb, "-c", f"SUMMARIZE FROM '{path}'"]}
        peers |= {"pb scan": [pb, "scan", path]} if path == parquet else {}
        found = side_by_side({"ours": [SUBTAB, "profile", path], **peers}, options.runs)
        ours = found.pop("ours")
        for other, theirs in found.items():
            ratios = (f"{ours.seconds / theirs.seconds:.2f}", f"{ours.cpu / theirs.cpu:.2f}")
            yield name, ours, other, theirs, *ratios


def detection(options):
    # Imported late: a child's peak memory starts from its parent's.
    from profile_errors import cleaning, false_alarms, injected, published

    from subtab_cli.options.profile import detector_names

    print_table(["Set", "Precision", "Recall", "F1"], published(options.data))
    others = [name for name in detector_names() if name != "truth_discovery"]
    header = ["Set, without truth_discovery", "Precision", "Recall", "F1"]
    print_table(header, published(options.data, others))
    header = ["Tables taken as clean", "With a warning or an error", "Suspect cells per million"]
    print_table(header, [false_alarms(options.data)])
    print_table(
        ["Kind", "Table", "Wrong cells changed", "Right cells changed", "Rows dropped"],
        ((kind, name, *counts) for kind, name, counts in cleaning(options.data)),
    )
    lines, recalls = injected(options.data, options.work, seed=7)
    means = [sum(each) / len(lines) for each in list(zip(*lines, strict=True))[2:]]
    print_table(
        ["Table", "Suspects before spoiling", "Precision", "Recall", "F1"],
        (
            (name, before, *(f"{score:.2f}" for score in scores))
            for name, before, *scores in [*lines, ("mean", "", *means)]
        ),
    )
    print_table(["Error", "Recall"], ((kind, f"{share:.2f}") for kind, share in recalls.items()))


if __name__ == "__main__":
    given = arguments(
        __doc__, detection="score --cells and --clean on dirty tables, in place of the timings"
    )
    if given.detection:
        detection(given)
    else:
        header = ["Table", "subtab profile", "Peer", "Its time", "Time ratio", "CPU ratio"]
        print_table(header, timings(given))
