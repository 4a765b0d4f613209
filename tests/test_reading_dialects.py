"""Random tables, written in random dialects, must read back equal."""

import csv
import gzip
import io
import random
from datetime import date, timedelta

import pytest

from subtab_cli.table.opening import open_table
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.fetch import fetch, first
from subtab_cli.table.sources.csv import repair
from subtab_cli.table.sources.csv.blocks import record_ends
from subtab_cli.table.sources.csv.dialect import Layout
from subtab_cli.table.sources.csv.lines import Dialect

WORDS = ["Ann", "b, c", "x;y", 'say "hi"', "two\nlines", "Zoë", "a|b", "#1", "it's", "tab\there"]


def random_column(rng, rows, mark, layout):
    """A type, the exact text that each cell must read as, and the text that is written."""
    kind = rng.choice(["BIGINT", "DOUBLE", "DATE", "BOOLEAN", "VARCHAR", "code"])
    if kind == "BIGINT":
        values = [rng.randint(-(10 ** rng.randint(1, 18)), 10**6) for _ in range(rows)]
        written = list(map(str, values))
    elif kind == "DOUBLE":
        values = [0.25, *(round(rng.uniform(-1e5, 1e5), rng.randint(1, 14)) for _ in range(rows))]
        grouped = rng.choice(["", ","])
        marks = str.maketrans(".,", ",.") if mark == "," else {}
        written = [format(value, grouped).translate(marks) for value in values]
    elif kind == "DATE":
        values = [date(2024, 1, 31) - timedelta(at and rng.randint(0, 9999)) for at in range(rows)]
        written = [value.strftime(layout) for value in values]
    elif kind == "BOOLEAN":
        values = [rng.choice(["true", "false"]) for _ in range(rows)]
        written = [value.upper() for value in values]
    elif kind == "code":
        values = written = ["007", *(f"{rng.randint(0, 99999):05}" for _ in range(rows))]
    else:
        values = written = [rng.choice(WORDS) for _ in range(rows)]
    nothing = "" if kind in ("VARCHAR", "code") else rng.choice(["", "NA", "NULL"])
    pairs = [
        (None, nothing) if at > 1 and rng.random() < 0.1 else (str(values[at]), written[at])
        for at in range(rows)
    ]
    return kind.replace("code", "VARCHAR"), *zip(*pairs, strict=True)


@pytest.mark.parametrize("seed", range(60))
def test_a_random_table_in_a_random_dialect_reads_back_equal(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(repair, "BLOCK", rng.choice([64, 300, 1 << 19]))
    rows, delimiter = rng.randint(3, 40), rng.choice(",;\t|")
    mark = rng.choice(".,") if delimiter == ";" else "."
    layout = rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"])
    ids = list(map(str, range(rows)))
    drawn = [random_column(rng, rows, mark, layout) for _ in range(rng.randint(1, 6))]
    types, exact, written = zip(("BIGINT", ids, ids), *drawn, strict=True)
    names = [f"column {at}" for at in range(len(types))]

    text, end = io.StringIO(), rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    text.write(rng.choice(["", "", f"Yearly report{end}{end}"]))
    for row in [names, *zip(*written, strict=True)]:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row)
        text.write(line.getvalue()[:-2] + end * rng.choice([1] * 15 + [2]))
    text.write(rng.choice(["", "", f"{end}Source: the office"]))
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    path = tmp_path / "table"
    path.write_bytes(gzip.compress(data) if rng.random() < 0.2 else data)

    with open_table(path, {}) as table:
        assert [(c.name, c.type) for c in table.columns] == list(zip(names, types, strict=True))
        assert first(table, 100).cells == tuple(zip(*exact, strict=True))


def test_blocks_are_well_formed_only_if_the_csv_module_reads_them_alike():
    rng, regular = random.Random(0), 0
    layout = Layout(Dialect(","), ("a", "b"), 0, 0, "\n")
    cells = ["x", "", '"a,b"', '"a\nb"', '"a""b"', '""', "y" * 61] * 6 + [
        '"',
        'a"',
        "\r",
        ",",
        "\n",
    ]
    for _ in range(2000):
        text = "".join(f"{rng.choice(cells)},{rng.choice(cells)}\n" for _ in range(4))
        if (ends := record_ends(text.encode(), layout)) is not None:
            regular += 1
            for start, end in zip([0, *ends], ends, strict=False):
                (row,) = csv.reader(io.StringIO(text[start:end], newline=""), strict=True)
                assert len(row) == 2 and text[start:end] != ",\n"
    assert 500 < regular < 1500


@pytest.mark.parametrize("irregular", [False, True])
def test_a_sample_only_table_holds_the_rows_of_the_sample(tmp_path, irregular):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    lines = [f'{n},"a\n{n % 7}",{n / 4}\n' for n in range(1, 150_001)]
    if irregular:
        lines[60_000] += "\n,,\n"
        lines[120_000] = "120001,short\n"
        lines[140_000] = "140001,long,1.5,more\n"
    paths[0].write_text("n,text,x\n" + "".join(lines[:100_000]))
    paths[1].write_text("n,text,x\n" + "".join(lines[100_000:]))
    with (
        open_table(paths, {"seed": 3}, need=Need.SAMPLE) as sample_only,
        open_table(paths, {"seed": 3}) as whole,
    ):
        assert (sample_only.sample_only, whole.sample_only) == (True, False)
        assert sample_only.size == whole.size == 150_000
        assert sample_only.columns == whole.columns
        rows = sample_only.sample.rows.tolist()
        assert rows == whole.sample.rows.tolist()
        seen = fetch(sample_only, rows[::50])
        assert seen == fetch(whole, rows[::50])
        assert [int(cells[0]) for cells in seen.cells] == rows[::50]
