"""How many tables that real programs have printed are read back with every name and cell right.

    python benchmarks/drawn_tables.py DATA [--half tuning|held-out] [--seed N] [--keep FOLDER]

Each table is a few rows and columns of a Parquet file in DATA. It is printed by psql, sqlite3,
duckdb, Rscript and column, where they are installed, and by pandas, polars and tabulate.
"""

import argparse
import logging
import math
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
from common import print_table

from subtab_cli.errors import InputError
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from postgres_server import running_postgres

#: Cells that programs draw in special ways. Those with a line break are only in the last table.
AWKWARD = ["a | b", "C++", "東京都", "Zoë", "etc.", "#1", "-", 'say "hi"', "x, y", None, "a + b"]
PSQL = [
    *(f"border={n} linestyle={style}" for n in (0, 1, 2) for style in ("ascii", "unicode")),
    *(f"expanded=on border={n} linestyle={s}" for n in (0, 1, 2) for s in ("ascii", "unicode")),
    *(
        f"format=wrapped columns=50 border={n} linestyle={s}"
        for n in (1, 2)
        for s in ("ascii", "unicode")
    ),
    *("footer=off", "null=(null)", "title=Report", "format=unaligned", "linestyle=old-ascii"),
    "border=2 linestyle=unicode unicode_border_linestyle=double unicode_header_linestyle=double",
]
SQLITE = ["box", "table", "markdown", "column", "line", "list", "tabs", "quote"]
DUCKDB = ["duckbox", "box", "table", "markdown", "column", "line"]
NUMBERS = ["BIGINT", "DOUBLE"]
POLARS = [
    "UTF8_FULL_CONDENSED",
    "UTF8_FULL",
    "ASCII_FULL",
    "ASCII_MARKDOWN",
    "ASCII_FULL_CONDENSED",
]
TABULATE = [
    *("plain", "simple", "github", "grid", "simple_grid", "rounded_grid", "heavy_grid", "rst"),
    *("double_grid", "fancy_grid", "outline", "rounded_outline", "pipe", "orgtbl", "presto"),
    *("pretty", "psql"),
]
R = {
    "write.table": "write.table(t)",
    "write.table row.names=F": "write.table(t, row.names=FALSE)",
    "write.table sep=,": "write.table(t, sep=',')",
    "print": "options(width=999); print(t)",
}


def output(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def tables(folder, rng):
    for path in sorted(folder.glob("*.parquet")):
        whole = duckdb.sql(f"FROM '{path}' LIMIT 2000").df()
        plain = [name for name in whole if whole[name].dtype.kind in "ifO" and name.strip()]
        names = rng.sample(plain, min(len(plain), rng.randint(2, 7)))
        frame = whole[names].sample(rng.choice([3, 8, 30]), random_state=rng.randrange(999))
        frame = frame.map(lambda cell: cell.strip()[:38].strip() if isinstance(cell, str) else cell)
        yield path.stem, frame.round(2).reset_index(drop=True)
    for name, more in (
        ("awkward", []),
        ("unusual", ["é"]),
        ("lines", ["two\nlines"]),
        ("breaks", ["a\nb\nc"]),
    ):
        cells = [rng.sample(AWKWARD + more, len(AWKWARD + more)) for _ in range(2)]
        columns = {"id": range(len(cells[0])), "first note": cells[0], "last": cells[1]}
        yield name, pd.DataFrame(columns)


def printed(frame, url, scratch):
    """Each program's name, its style, and a function that prints the table so."""
    source, database = scratch / "t.csv", scratch / "t.db"
    frame.to_csv(source, index=False)
    database.unlink(missing_ok=True)
    with sqlite3.connect(database) as connection:
        frame.to_sql("t", connection, index=False)
    schema = pd.io.sql.get_schema(frame, "t").replace("REAL", "float8").replace("INTEGER", "int8")
    psql = ("psql", "-Xq", url)
    output(*psql, text=f"DROP TABLE IF EXISTS t; {schema};\n\\copy t FROM '{source}' CSV HEADER")
    for style in PSQL:
        settings = [f"--pset={each}" for each in style.split()]
        yield "psql", style, lambda own=settings: output(*psql, *own, "-c", "TABLE t")
    for mode in SQLITE if shutil.which("sqlite3") else ():
        yield (
            "sqlite3",
            mode,
            lambda m=mode: output("sqlite3", "-header", f"-{m}", database, "SELECT * FROM t"),
        )
    for mode in DUCKDB if shutil.which("duckdb") else ():
        script = f"FROM read_csv('{source}', auto_type_candidates={NUMBERS});"
        script = f".mode {mode}\n.maxwidth 999\n{script}"
        yield "duckdb", mode, lambda own=script: output("duckdb", text=own)
    for style, call in R.items() if shutil.which("Rscript") else ():
        script = f"t <- read.csv('{source}', check.names=FALSE, na.strings=''); {call}"
        yield (
            "R",
            style,
            lambda own=script: output("Rscript", "--default-packages=utils", "-e", own),
        )
    yield (
        "column",
        "-t",
        lambda: output("column", "-ts\t", text=frame.to_csv(sep="\t", index=False, quotechar="\a")),
    )
    yield "pandas", "to_string", frame.to_string
    yield "pandas", "to_string index=False", lambda: frame.to_string(index=False)
    yield "pandas", "to_markdown", lambda: frame.to_markdown(floatfmt="")
    for style in TABULATE:
        yield (
            "tabulate",
            style,
            lambda s=style: frame.to_markdown(index=False, tablefmt=s, floatfmt=""),
        )
    for style in POLARS:
        yield "polars", style, lambda own=style: by_polars(frame, own)


def by_polars(frame, style):
    wide = {"tbl_rows": -1, "tbl_cols": -1, "tbl_width_chars": 999, "fmt_str_lengths": 99}
    with pl.Config(tbl_formatting=style, fmt_float="full", **wide):
        return str(pl.from_pandas(frame))


def same(got, want):
    if pd.isna(want) or want == "":
        return got in (None, "", "NA")
    try:
        return math.isclose(float(got), float(want), rel_tol=1e-6)
    except (TypeError, ValueError):
        return got == str(want) or (got is None and want in ("NA", "None", "NULL"))


def verdict(path, frame):
    """Whether the file reads as the frame, after any index, and if not whether subtab said so."""
    try:
        with open_table(path, {"as_written": list(frame)}) as table:
            index = int(table.names[0] == "column1")
            names, rows = table.names[index:], [row[index:] for row in first(table, 99).cells]
            told = any(e.kind not in ("row_count_lines", "title_lines") for e in table.events)
    except InputError:
        return "refused"
    is_right = names == list(frame) and len(rows) == len(frame)
    if is_right and all(all(map(same, *pair)) for pair in zip(rows, frame.values, strict=True)):
        return "right"
    return "wrong, with a note" if told or len(names) == 1 else "wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="Save the files that are not read right here.")
    options = parser.parse_args()
    logging.disable()
    counts = {}
    with running_postgres() as url, tempfile.TemporaryDirectory() as scratch:
        for at, (name, frame) in enumerate(tables(options.data, random.Random(options.seed))):
            if at % 2 != (options.half == "held-out"):
                continue
            for program, style, draw in printed(frame, url, Path(scratch)):
                (path := Path(scratch, "printed")).write_text(draw())
                counts.setdefault(program, Counter())[found := verdict(path, frame)] += 1
                if options.keep and found != "right":
                    shutil.copy(path, options.keep / f"{name} {program} {style}.txt")
    kinds = ["right", "refused", "wrong, with a note", "wrong"]
    counts["all"] = sum(counts.values(), Counter())
    print_table(
        ["program", *kinds], [(name, *(own[k] for k in kinds)) for name, own in counts.items()]
    )


if __name__ == "__main__":
    main()
