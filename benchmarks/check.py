"""The gate: its speed beside pointblank, its false alarms, and the faults that it catches."""

import sys
import tomllib
from collections import defaultdict

import common

FIVE = """
[columns]
dep_time.not_missing = true
month.range = { min = 1, max = 12 }
origin.values = ["EWR", "JFK", "LGA"]
dep_delay.range = { max = 1000 }
distance.range = { above = 0 }
"""
FIVE_FOR_PB = """
steps:
- col_vals_not_null: {columns: dep_time}
- col_vals_between: {columns: month, left: 1, right: 12}
- col_vals_in_set: {columns: origin, set: [EWR, JFK, LGA]}
- col_vals_le: {columns: dep_delay, value: 1000, na_pass: true}
- col_vals_gt: {columns: distance, value: 0}
"""
#: Each series is cut in so many places. Checks are learned before a cut and judge batches after it.
CUTS, HISTORY, FOLLOWING = 2, 5, 4
#: Tables on which no threshold was set, in the form of `series/manifest.toml`.
HELD_OUT = {
    "tables/seattle_weather.parquet": {"batch": "date_trunc('quarter', date::DATE)"},
    "tables/sp500.parquet": {"batch": "year(date::DATE)"},
    "wide/mosaicData.Weather.parquet": {"batch": "100 * year + month"},
    "wide/plyr.baseball.parquet": {"batch": "year", "where": "year >= 1961"},
    "wide/openintro.mlb_teams.parquet": {"batch": "year", "where": "year >= 1961"},
    "wide/sampleSelection.nlswork.parquet": {"batch": "year"},
    "clean/tidyr.who2.csv.gz": {"batch": "year"},
    "clean/modeldata.tate_text.csv.gz": {"batch": "year"},
    "clean/stevedata.anes_partytherms.csv.gz": {"batch": "year"},
}


def speed(options):
    big = common.flights(options)
    five, for_pb, learned = (options.work / n for n in ("five.toml", "five.yaml", "learned.toml"))
    five.write_text(FIVE)
    for_pb.write_text(f"tbl: {big}{FIVE_FOR_PB}")
    commands = {
        "subtab check, five checks": [common.SUBTAB, "check", big, "--expect", five],
        "pb run, five checks": [common.peer(options, "pb"), "run", for_pb],
        "subtab check --learn": [common.SUBTAB, "check", big, "--learn", "--force", "-o", learned],
        "subtab check, learned checks": [common.SUBTAB, "check", big, "--expect", learned],
    }
    timings = common.side_by_side(commands, options.runs, codes=(0, 1))
    rows = ([name, timing, f"{timing.cpu:.2f} s"] for name, timing in timings.items())
    common.print_table(["6M x 19 Parquet", "Time and memory", "CPU"], rows)


class Gate:
    """Learns from frames and judges frames, through files, in this process."""

    def __init__(self, folder, *batches):
        from subtab_cli.api.check import learn_checks
        from subtab_cli.quality.checks.suite import read_suite

        self.folder = folder
        paths = [self._save(batch, f"good{at}") for at, batch in enumerate(batches)]
        self.suite = read_suite(learn_checks(*paths))

    def _save(self, frame, name):
        frame.to_parquet(path := self.folder / f"{name}.parquet", index=False)
        return path

    def objections(self, frame):
        from subtab_cli.quality.checks.outcomes import judge
        from subtab_cli.quality.results import Severity
        from subtab_cli.table.opening import open_table

        with open_table(self._save(frame, "new"), {}) as table:
            outcomes = [result.outcome for result in judge(table, self.suite, None)[1]]
        return [f"{o.name} ({o.found})" for o in outcomes if o.blocks(Severity.ERROR)]


def batches_of(path, spec):
    """A series as frames. `spec` has SQL for a row's `batch`, and `where` for the rows to keep."""
    import duckdb
    import pandas as pd

    query = f"SELECT *, {spec['batch']} AS _batch FROM '{path}' WHERE {spec.get('where', 'true')}"
    frame = duckdb.sql(query).to_arrow_table().to_pandas(types_mapper=pd.ArrowDtype)
    return [
        rows.drop(columns="_batch").reset_index(drop=True) for _, rows in frame.groupby("_batch")
    ]


def tell(*parts):
    print(*parts, file=sys.stderr, flush=True)


def tuned_on(data):
    manifest = tomllib.loads((data / "series/manifest.toml").read_text())
    return {f"series/{name}.parquet": spec for name, spec in manifest.items()}


def series(options, tables):
    """Judge the real batches after each cut. If the first passes, spoil it in each way."""
    import numpy as np
    from check_faults import FAULTS

    failed = defaultdict(lambda: {1: [], HISTORY: []})
    for name, spec in tables.items():
        batches = batches_of(options.data / name, spec)
        for at in np.linspace(HISTORY, len(batches) - FOLLOWING, 2 * CUTS + 1)[1::2].astype(int):
            rng = np.random.default_rng(at)
            spoiled = {kind: spoil(batches[at], rng) for kind, spoil in FAULTS.items()}
            for known in (1, HISTORY):
                gate = Gate(options.work, *batches[at - known : at])
                alarms = [gate.objections(batch) for batch in batches[at : at + FOLLOWING]]
                failed["untouched"][known] += map(bool, alarms)
                for objections in filter(None, alarms):
                    tell(name, known, "false alarm:", objections)
                for kind, fault in spoiled.items():
                    if fault and not alarms[0]:
                        failed[kind][known].append(caught := bool(gate.objections(fault[0])))
                        if not caught:
                            tell(name, known, "missed:", kind, fault[1])
    faults = [own for kind, own in failed.items() if kind != "untouched"]
    failed["all spoiled"] = {k: [hit for own in faults for hit in own[k]] for k in (1, HISTORY)}
    rows = ([kind, *map(rate, own.values())] for kind, own in failed.items())
    common.print_table(["Batches that fail", "Learned on 1", f"Learned on {HISTORY}"], rows)


def rate(flags):
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / max(len(flags), 1):.0%})"


def main():
    options = common.arguments(
        __doc__,
        series="count false alarms and caught faults on the real batches in series/",
        held_out="the same on tables that the gate was not tuned on",
    )
    if options.series or options.held_out:
        series(options, HELD_OUT if options.held_out else tuned_on(options.data))
    else:
        speed(options)


if __name__ == "__main__":
    main()
