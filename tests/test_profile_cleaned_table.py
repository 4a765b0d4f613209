"""`--clean` in a table format, `--convert`, and `--sql` with a file."""

import csv
import io

import pyarrow
import pyarrow.parquet
import pytest

import subtab_cli

HEADER = ["id", "city", "amount", "day", "paid"]


def text_of(rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def order(i):
    amount = "NA" if i == 4 else f"{i % 30 + 1}.10"
    return [i, ["Oslo", "Rome", "Bern"][i % 3], amount, f"{i % 28 + 1:02}/01/2020", "TRUE"]


RIGHT = [order(i) for i in range(1, 201)]
DIRTY = [[5, " Bern ", *row[2:]] if row[0] == 5 else row for row in RIGHT] + [RIGHT[6]]


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "orders.csv").write_text(text_of([HEADER, *DIRTY]))
    return tmp_path / "orders.csv"


def test_csv_keeps_every_other_cell_as_it_was_spelled(subtab, orders, tmp_path):
    out, log = tmp_path / "out.csv", tmp_path / "log.csv"
    said = subtab("profile", orders, "--clean", "-o", out, "--changes", log, "--null", "NA").err
    assert out.read_text() == text_of([HEADER, *RIGHT])
    assert 'changed 1 cell of "city"' in said and "row 5: ' Bern ' → 'Bern'" in said
    assert "dropped 1 repeated row" in said and said.count("dates like") == 1
    changes = [row[:4] + row[5:] for row in csv.reader(log.read_text().splitlines()[1:])]
    assert changes == [
        ["5", "city", " Bern ", "Bern", "characters"],
        ["201", "", "", "", "duplicate-rows"],
    ]


def test_a_pipe_is_cleaned_within_a_condition_and_some_columns(subtab, orders):
    options = (
        "--clean",
        "-f",
        "csv",
        "--where",
        "id between 8 and 150 or id = 5",
        "--columns",
        "day,city",
    )
    out = subtab("profile", "-", *options, stdin=orders.read_text()).out
    assert out == text_of(
        [["day", "city"], *([row[3], row[1]] for row in [RIGHT[4], *RIGHT[7:150]])]
    )


def test_other_formats_hold_the_stored_types_and_equal_the_query(subtab, orders, tmp_path):
    changes = subtab_cli.clean(orders, tmp_path / "out.parquet")
    assert changes["row"].to_pylist() == [5, 201]
    subtab("profile", orders, "--clean", "-o", tmp_path / "clean.sql")
    queried = ("--sql", tmp_path / "clean.sql", "--clean", "-o", tmp_path / "again.parquet")
    assert "no cell was repaired" in subtab("profile", orders, *queried).err
    out, again = (pyarrow.parquet.read_table(tmp_path / f"{n}.parquet") for n in ("out", "again"))
    assert out == again and out["amount"].to_pylist()[2:5] == [4.1, None, 6.1]


def test_a_frame_is_cleaned(tmp_path):
    frame = pyarrow.table({"city": [row[1] for row in DIRTY[:200]]})
    subtab_cli.clean(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["city", *(row[1] for row in RIGHT)]


def test_nothing_is_written_over_an_input_or_in_an_unknown_format(subtab, orders, tmp_path):
    (query := tmp_path / "q.sql").write_text("FROM t")
    clean = ("profile", orders, "--clean", "-q")
    assert subtab(*clean, "-o", orders).fails(2, "is an input")
    assert subtab(*clean, "-f", "csv", "--changes", orders).fails(2, "is an input")
    assert subtab(*clean, "--sql", query, "-o", query).fails(2, "is an input")
    assert subtab(*clean, "-o", tmp_path / "out.xlsx").fails(2, "names no format")
    assert subtab(*clean, "--convert").fails(2, "need --clean and a table")


def test_any_command_takes_a_long_query_from_a_file(subtab, orders, tmp_path):
    query = tmp_path / "my query"
    query.write_text(f"\ufeff-- {'x' * 200_000}\nSELECT 'é' AS only FROM t;", encoding="utf-8")
    assert "é" in subtab(orders, "--sql", query).out
    assert "cannot read the query in gone.sql" in subtab(orders, "--sql", "gone.sql").err


CONVERSIONS = {
    "money": ("v", ["$1,250", "($5.10)", "-$3", "N/A"], {"v ($)": [1250, -5.1, -3, None]}),
    "percent": ("v", ["15%", "+7 %", "-2%"], {"v (%)": [15, 7, -2]}),
    "commas": ("v", ["1.250,5 €", "3,25 €"], {"v (€)": [1250.5, 3.25]}),
    "a stated unit": ("v_km", ["5 km", "6km"], {"v_km": [5, 6]}),
    "several": ("v", ["5 mg/dL", "7 g", "8"], {"v": [5, 7, 8], "v_unit": ["mg/dL", "g", None]}),
    "an unknown mark": ("v", ["1.250 kg", "3.500 kg"], None),
    "a word": ("v", ["5 kg", "6 kg", "heavy"], None),
    "a multiplier too": ("v", ["$5", "$1.5M"], None),
    "too many digits": ("v", ["$0.12345678901234567891", "$1.5"], None),
    "leading zeros": ("v", ["007 kg", "12 kg"], None),
    "seats": ("v", ["12A", "14C"], None),
    "ordinals": ("v", ["1st", "2nd"], None),
}


@pytest.mark.parametrize(("name", "cells", "expected"), CONVERSIONS.values(), ids=CONVERSIONS)
def test_text_is_converted_only_if_nothing_is_lost(tmp_path, name, cells, expected):
    out = tmp_path / "out.parquet"
    subtab_cli.clean(pyarrow.table({name: cells}), out, convert=True, detectors="missing")
    assert pyarrow.parquet.read_table(out).to_pydict() == (expected or {name: cells})
