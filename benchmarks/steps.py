"""`bin`, `embed` and `subtable` as a pipeline, and the paper's method beside its baselines."""

import csv
import statistics

from common import SUBTAB, arguments, flights, print_table, side_by_side


def timings(options):
    small, work = options.data / "tables/flights.parquet", options.work
    bins, cells = work / "steps-bins.json", work / "steps-cells.parquet"
    embed = [SUBTAB, "embed", "-o", work / "steps-other.parquet"]
    commands = {
        "bin, embed and subtable on flights": (
            f"{SUBTAB} bin {small} -o {bins} --force && "
            f"{SUBTAB} embed {small} --bins {bins} -o {cells} && "
            f"{SUBTAB} subtable {small} --embedding {cells}"
        ),
        "embed on flights": [*embed, small],
        "embed on flights x 18": [*embed, flights(options)],
        "bin on flights x 18": [SUBTAB, "bin", flights(options)],
        "bin on 788 columns": [SUBTAB, "bin", options.data / "tables/wide_helpfull.parquet"],
    }
    found = side_by_side(commands, options.runs)
    print_table(["Job", "Time", "CPU"], ([job, t, f"{t.cpu:.2f} s"] for job, t in found.items()))


def cases(options):
    """The path, the size and the reference scores of each binned table."""
    with (options.data / "binned/best.tsv").open() as lines:
        for case in csv.DictReader(lines, delimiter="\t"):
            size = {"k": int(case["k"]), "l": int(case["l"]), "label": "none"}
            name = f"{case['table']} {case['k']} x {case['l']}"
            yield name, options.data / f"binned/{case['table']}.parquet", size, case


def print_scores(header, rows):
    """Lines of a name and scores, and their means."""

    def lines():
        scores = []
        for name, own in rows:
            scores.append(own)
            yield [name, *(f"{score:.3f}" for score in own)]
        yield ["mean", *(f"{statistics.mean(own):.3f}" for own in zip(*scores, strict=True))]

    print_table(["Table", *header], lines())


def embedding_scores(options, seeds=(0, 1, 2)):
    from subtab_cli import compare

    def scores(path, size, case):
        found = (compare(path, methods="embedding", seed=seed, **size) for seed in seeds)
        return [float(case["embedding"]), *(f.trials[0].evaluation.score.combined for f in found)]

    rows = ((name, scores(*rest)) for name, *rest in cases(options))
    print_scores(["reference", *(f"seed {seed}" for seed in seeds)], rows)


def comparison(options):
    from subtab_cli import compare
    from subtab_cli.options.subtable import METHODS

    def scores(path, size):
        # With tries in place of seconds, the scores do not depend on the machine.
        trials = compare(path, budget=None, **size).trials
        return [trial.evaluation.score.combined for trial in trials]

    rows = ((name, scores(path, size)) for name, path, size, _ in cases(options) if size["k"] == 10)
    print_scores(METHODS, rows)


if __name__ == "__main__":
    given = arguments(
        __doc__,
        embedding="score the embedding method against the reference, on three seeds",
        compare="score every method on the binned tables, which takes a few minutes",
    )
    if given.embedding:
        embedding_scores(given)
    if given.compare:
        comparison(given)
    if not (given.embedding or given.compare):
        timings(given)
