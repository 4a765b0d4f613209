"""Cell-level detection: on the published dirty tables, and on errors put into clean tables."""

import csv
import gzip
import html
import logging
import random
import re
import string
from collections import Counter, defaultdict
from itertools import zip_longest

import duckdb

from subtab_cli.api.profile import profile, profiling

logging.getLogger("subtab").setLevel(logging.ERROR)
ROWS = 5000
SHARE = 0.02


def suspects(path, detectors=None):
    """The suspect cells of a file, as pairs of a row number and a column's position."""
    with profiling(str(path), detectors=detectors) as found:
        cells = found.cells().select(["row", "column"]).to_pylist()
        return {(cell["row"], found.table.position(cell["column"])) for cell in cells}


def read(path):
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def scores(found, wrong):
    hits = len(found & wrong)
    return hits / max(len(found), 1), hits / len(wrong), 2 * hits / (len(found) + len(wrong))


def plain(cell):
    """A cell without what differs between the programs that saved a pair, such as 2.0 for 2."""
    cell = " ".join(html.unescape(cell).split())
    return repr(float(cell)) if is_number(cell) and not re.match(r"-?0\d|\d{15}", cell) else cell


def published(data, detectors=None):
    """Precision, recall and F1 on each family of tables with known errors."""
    found, wrong = defaultdict(set), defaultdict(set)
    for folder in sorted([*(data / "dirty").iterdir(), *(data / "errors").iterdir()]):
        (path,), (right,) = folder.glob("dirty.*"), folder.glob("clean.*")
        family = folder.name.split("-")[0]
        found[family] |= {(folder, *cell) for cell in suspects(path, detectors)}
        wrong[family] |= {
            (folder, row, at)
            for row, pair in enumerate(zip(read(path), read(right), strict=True))
            for at, (a, b) in enumerate(zip_longest(*pair, fillvalue=""))
            if row and a != b and plain(a) != plain(b)
        }
    for family, cells in found.items():
        yield family, *(f"{score:.2f}" for score in scores(cells, wrong[family]))


def false_alarms(data):
    """On the tables taken as clean: how many, how many with a warning, and the suspect cells."""
    paths = sorted((data / "clean").iterdir())
    profiles = [profile(str(path)) for path in paths]
    warned = sum(any(one.severity != "info" for one in each.findings) for each in profiles)
    cells = sum(each.rows * len(each.columns) for each in profiles)
    return len(paths), warned, round(1e6 * sum(len(suspects(path)) for path in paths) / cells)


def cleaning(data):
    """For each table with known errors, and each taken as clean, what `cleaned` counts."""
    for folder in sorted([*(data / "dirty").iterdir(), *(data / "errors").iterdir()]):
        yield "with errors", folder.name, cleaned(*folder.glob("dirty.*"), *folder.glob("clean.*"))
    for path in sorted((data / "clean").iterdir()):
        yield "clean", path.name, cleaned(path, path)


def typo(cell, rng):
    at, letter = rng.randrange(len(cell)), rng.choice(string.ascii_lowercase)
    edits = (letter + cell[at + 1 :], cell[at + 1 :], letter + cell[at:])
    return cell[:at] + rng.choice(edits)


#: For each kind of error, whether it applies to numbers, and a function that puts it into a cell.
ERRORS = {
    "typo in text": (False, typo),
    "letter case": (False, lambda cell, _: cell.lower() if cell.isupper() else cell.upper()),
    "stray space": (False, lambda cell, _: cell + " "),
    "letter in a number": (True, lambda cell, rng: cell + rng.choice("xoq") + "1"),
    "unit text": (True, lambda cell, rng: cell + rng.choice([" kg", "kg", " lbs"])),
    "-999": (True, lambda *_: "-999"),
    "times 1,000": (True, lambda cell, _: f"{float(cell) * 1000:.0f}" if float(cell) else cell),
    "times 10": (True, lambda cell, _: f"{float(cell) * 10:.10g}" if float(cell) else cell),
}


def is_number(cell):
    return cell.lstrip("-").replace(".", "", 1).isdigit()


def cleaned(dirty, clean):
    """How many wrong cells `--clean` changes, how many right ones, and how many rows it drops.

    Cells are compared as text. `clean` has the right value of each cell of `dirty`.
    """
    with profiling(str(dirty)) as found:
        query, table = found.cleaning_query(), found.table
        texts = ", ".join(column.text for column in table.columns)
        source = f'(SELECT * EXCLUDE ("#row") FROM ({table.sql}) ORDER BY "#row")'
        before, after = (
            table.engine.run(f"WITH t AS {source} SELECT {texts} FROM ({each})")
            for each in ("FROM t", query)
        )
    if len(after) < len(before):
        return 0, 0, len(before) - len(after)
    rows = zip(before, after, read(dirty)[1:], read(clean)[1:], strict=True)
    cells = (cell for row in rows for cell in zip_longest(*row, fillvalue=""))
    was_right = Counter(typed == right for old, new, typed, right in cells if old != new)
    return was_right[False], was_right[True], 0


def spoil(rows, rng):
    """Give each column one kind of error in a few rows. Returns the kind of each wrong cell."""
    wrong = {}
    for at in range(len(rows[0])):
        filled = [row for row in range(1, len(rows)) if rows[row][at]]
        numeric = all(is_number(rows[row][at]) for row in filled)
        kind = rng.choice([kind for kind, (numbers, _) in ERRORS.items() if numbers == numeric])
        for row in rng.sample(filled, round(SHARE * len(filled))):
            cell = ERRORS[kind][1](rows[row][at], rng)
            if cell and cell != rows[row][at]:
                rows[row][at], wrong[row, at] = cell, kind
    return wrong


def injected(data, work, seed):
    """A line for each table of up to 100 columns, and the cells found and spoiled by kind."""
    lines, found_by_kind, by_kind = [], Counter(), Counter()
    for path in sorted((data / "tables").glob("*.parquet")):
        copy, table = work / "spoiled.csv", duckdb.read_parquet(str(path))
        if len(table.columns) > 100:
            continue
        table.limit(ROWS).write_csv(str(copy))
        rows, untouched = read(copy), len(suspects(copy))
        wrong = spoil(rows, random.Random(f"{seed} {path.stem}"))
        with open(copy, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        found = suspects(copy)
        by_kind.update(wrong.values())
        found_by_kind.update(wrong[cell] for cell in found & wrong.keys())
        lines.append((path.stem, untouched, *scores(found, set(wrong))))
    return lines, {kind: found_by_kind[kind] / by_kind[kind] for kind in ERRORS}
