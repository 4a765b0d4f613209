"""The quality of `summarize`'s first screen, measured apart from the code that makes it."""

import json
import os
import statistics
import subprocess

import common
import numpy as np

#: The constants of the map were chosen without looking at the tables that are set aside.
TUNED_ON = [
    "tables/telco.parquet",
    "tables/penguins.parquet",
    "tables/titanic.parquet",
    "tables/adult.parquet",
    "tables/diamonds.parquet",
    "tables/flights.parquet",
    "tables/usda.parquet",
    "tables/movies.parquet",
]
SET_ASIDE = [
    "tables/hotels.parquet",
    "tables/ames.parquet",
    "tables/mushroom.parquet",
    "tables/taxis.parquet",
    "wide/openintro.resume.parquet",
    "wide/AER.NMES1988.parquet",
    "clean/survival.flchain.csv.gz",
    "clean/modeldata.concrete.csv.gz",
    "series/txhousing.parquet",
    "series/mpls_stops.parquet",
]
HEADER = ["Segments", "Most conditions", "Covered", "In two", "Lines", "Explained"]
HEADER += ["In unnamed columns", "Later steps: most lines", "Their median size"]
FORMATS = [".3g", ".2g", ".1%", ".1%", ".3g", ".1%", ".1%", ".3g", ".1%"]


def run(path, *options):
    command = [common.SUBTAB, "summarize", path, "-q", *options]
    return subprocess.check_output(command, text=True, env=os.environ | {"COLUMNS": "80"})


def explained(cells, groups):
    """The share of a column's variance between groups: η² of its ranks, or τ of its categories."""
    codes = cells.codes
    if cells.ordered:
        ranks = cells.counts.cumsum() - cells.counts / 2
        features, groups = ranks[codes[codes >= 0], None], groups[codes >= 0]
    else:
        features = codes[:, None] == np.unique(codes)
    features = features - features.mean(axis=0)
    between = sum(
        (groups == each).sum() * (features[groups == each].mean(axis=0) ** 2).sum()
        for each in np.unique(groups)
    )
    return between / ((features**2).sum() or 1)


def measured(path, *options):
    """Coverage and overlap are of all rows. Variation is of the sample, where a row belongs to the
    first segment that holds it, and the rows in none form one more group."""
    from subtab_cli.table.opening import open_table
    from subtab_cli.table.queries.where import interpret
    from subtab_cli.table.scans.counts import count_where
    from subtab_cli.table.sql import ROW

    tour = json.loads(run(path, *options, "-f", "json"))
    sets, *later = (step["sets"] for step in tour["steps"])
    first, *screens = (each.strip().split("\n") for each in run(path, *options).split("\nStep "))
    with open_table(path, {}) as table:
        tests = [f"coalesce({interpret(table, each['where'])}, false)" for each in sets]
        held = " + ".join(f"{test}::INT" for test in tests)
        covered, twice, *counts = count_where(table, [f"{held} > 0", f"{held} > 1", *tests])
        assert counts == [each["count"] for each in sets]
        group = " ".join(f"WHEN {test} THEN {at}" for at, test in enumerate(tests))
        rows = f"({table.sample.table.source}) ORDER BY {ROW}"
        (groups,) = table.engine.arrays(f"SELECT CASE {group} ELSE -1 END FROM {rows}")
        cells = {each.column.name: each for each in table.sample.cells}
        shares = {name: explained(cells[name], groups) for name in tour["attributes"]}
    named = {item["column"] for each in sets for item in each["items"]}
    return (
        *(len(sets), max(len(each["items"]) for each in sets)),
        *(covered / tour["rows"], twice / tour["rows"], len(first)),
        statistics.fmean(shares.values()),
        statistics.fmean([share for name, share in shares.items() if name not in named] or [0]),
        max(map(len, screens), default=0),
        statistics.median([each["count"] / tour["rows"] for own in later for each in own] or [0]),
    )


def table_of(data, tables):
    """The map of each table, and then the means of the maps and of SWAP's first screens."""
    found = []
    for name in tables:
        found.append(measured(data / name))
        yield name, *map(format, found[-1], FORMATS)
    yield "Mean", *map(format, np.mean(found, axis=0), FORMATS)
    swapped = [measured(data / name, "--method", "swap") for name in tables]
    yield "Mean of --method swap", *map(format, np.mean(swapped, axis=0), FORMATS)


def report(data):
    for title, tables in (("Tuned on", TUNED_ON), ("Set aside", SET_ASIDE)):
        common.print_table([title, *HEADER], table_of(data, tables))
