"""The gate: its speed beside pointblank, its false alarms, and the faults that it catches."""

import sys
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
#: Real batches that follow each other: a table, SQL for a row's batch, and the rows to keep.
SERIES = {
    "flights, days 1 to 14 of each month": ("flights", "month", "day <= 14"),
    "flights, weeks": ("flights", "week(make_date(year, month, day))", "month BETWEEN 2 AND 5"),
    "taxis, weeks": ("taxis", "(day(pickup) - 1) // 7", "month(pickup) = 3 AND day(pickup) < 29"),
    "seattle_weather, years": ("seattle_weather", "year(date)", "true"),
    "ames, years": ("ames", '"Yr.Sold"', '"Yr.Sold" < 2010'),
    "hotels, months of 2016": (
        "hotels",
        "month(strptime(arrival_date_month, '%B'))",
        "arrival_date_year = 2016",
    ),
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


def load(options, table, select="*", where="true"):
    import duckdb
    import pandas as pd

    rows = duckdb.sql(f"SELECT {select} FROM '{options.data}/tables/{table}.parquet' WHERE {where}")
    return rows.to_arrow_table().to_pandas(types_mapper=pd.ArrowDtype)


def tell(*parts):
    print(*parts, file=sys.stderr, flush=True)


def seasons(options, folder):
    import numpy as np

    flights = load(options, "flights", where="day <= 14")
    months = {month: flights[flights.month == month] for month in (3, 4, 5, 10)}
    rng, april = np.random.default_rng(0), months[4]
    others = {name: sorted(set(april.carrier) - {name}) for name in set(april.carrier)}
    carriers = [rng.choice(others[name]) if rng.random() < 0.1 else name for name in april.carrier]
    batches = {
        "April": april,
        "May": months[5],
        "October": months[10],
        "April, a tenth of the carriers swapped": april.assign(carrier=carriers),
    }
    gate = Gate(folder, months[3])
    rows = ([name, "; ".join(gate.objections(b)) or "passes"] for name, b in batches.items())
    common.print_table(["Days 1 to 14, learned on March", "Objections"], rows)


def series(options, folder):
    """Test each real batch with the checks learned from the one, or the three, before it."""
    rows = []
    for name, (table, batch, where) in SERIES.items():
        frame = load(options, table, f"*, {batch} AS _batch", where)
        batches = [rows.drop(columns="_batch") for _, rows in frame.groupby("_batch")]
        batches = [b for b in batches if len(b) > len(frame) / len(batches) / 2][:12]
        cells = []
        for known in (1, 3):
            found = [
                Gate(folder, *batches[at - known : at]).objections(batches[at])
                for at in range(known, len(batches))
            ]
            for objections in filter(None, found):
                tell(name, known, "false alarm:", objections)
            cells.append(f"{sum(map(bool, found))} of {len(found)}")
        rows.append([name, *cells])
    common.print_table(["Real next batches that fail", "Learned on one", "On three"], rows)


def thirds(options, folder, seed=2, names=None):
    """Learn on a random third. The other two are clean batches, and one is spoiled in each way."""
    import numpy as np
    from check_faults import FAULTS

    by_kind, by_table = defaultdict(list), defaultdict(lambda: ([], []))
    for name in names or sorted(path.stem for path in options.data.glob("tables/*.parquet")):
        frame = load(options, name)
        # Chance matters most in small tables, so they get further splits, with clean batches alone.
        for split in range(options.runs * (4 if frame.size < 100_000 else 1)):
            rng = np.random.default_rng([seed, split, len(frame)])
            third = rng.permutation(len(frame)) % 3
            good, *clean = (frame[third == at].reset_index(drop=True) for at in range(3))
            gate = Gate(folder, good)
            for batch in clean:
                if objections := gate.objections(batch):
                    tell(name, "false alarm:", objections)
                by_kind["clean"].append(bool(objections))
                by_table[name][0].append(bool(objections))
            for kind, spoil in FAULTS.items() if split < options.runs else ():
                if spoiled := spoil(clean[0], rng):
                    if not (caught := bool(gate.objections(spoiled[0]))):
                        tell(name, "missed:", kind, spoiled[1])
                    by_kind[kind].append(caught)
                    by_table[name][1].append(caught)
    by_kind["all spoiled"] = [caught for _, own in by_table.values() for caught in own]
    common.print_table(["Batch", "Failed"], ([kind, rate(own)] for kind, own in by_kind.items()))
    rows = ([name, *map(rate, own)] for name, own in by_table.items())
    common.print_table(["Table", "Clean that failed", "Spoiled that failed"], rows)


def rate(flags):
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.1%})"


def main():
    experiments = {"seasons": seasons, "series": series, "thirds": thirds}
    options = common.arguments(
        __doc__,
        seasons="learn on March of flights, and judge other months",
        series="count false alarms on real batches that follow each other",
        thirds="count false alarms and caught faults on --runs random splits of each table",
    )
    chosen = [run for name, run in experiments.items() if getattr(options, name)]
    for run in chosen:
        (folder := options.work / run.__name__).mkdir(exist_ok=True)
        run(options, folder)
    if not chosen:
        speed(options)


if __name__ == "__main__":
    main()
