"""`--where`, `--sql` and `--columns`."""

import duckdb
import numpy as np
import pyarrow.parquet
import pytest
from helpers import FLIGHTS
from naive import scanned_cells

import subtab_cli
from subtab_cli.table.opening import open_table
from subtab_cli.table.sql import identifier, literal

MIXED = "id,price,name\n1,3,a\n2,12,b\n3,oops,a\n4,NA, \n5,7,c\n6,40,d\n"


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("price > 5", [2, 5, 6]),
        ("NOT price > 5", [1]),
        ("price > '5'", [2, 5, 6]),
        ("price IN (3, 7)", [1, 5]),
        ("price > 10 OR name = 'a'", [1, 2, 3, 6]),
        ("price = 'oops'", [3]),
        ("price LIKE 'o%'", [3]),
        ("price IS NULL", [4]),
        ("name IS NULL -- a blank is missing", [4]),
        ("id > (SELECT 4)", [5, 6]),
    ],
)
def test_conditions_read_what_a_column_means(subtab, condition, rows):
    assert subtab("-", "--where", condition, "-f", "json", stdin=MIXED).json["rows"] == rows


def test_a_note_counts_the_cells_that_cannot_match(subtab):
    assert '1 cell of "price"' in subtab("-", "--where", "price > 5", stdin=MIXED).err
    assert subtab("-", "--where", "price > 5", "-q", stdin=MIXED).err == ""


def test_a_fraction_that_the_sample_missed_still_matches(parquet):
    cells = "CASE i WHEN 7 THEN '90.5' WHEN 8 THEN 'oops' ELSE (i % 50)::VARCHAR END"
    table = parquet(f"SELECT {cells} AS v FROM range(600000) t(i)")
    assert subtab_cli.subtable(table, where="v > 85").rows == [8]


@pytest.mark.parametrize(
    "options",
    [
        ["--where", "k IN (1, 2, 3, 5, 8, 13, 21) OR i < 0"],
        ["--where", "k IN (SELECT unnest([1, 2, 3, 5, 8, 13, 21]))"],
        ["--sql", "FROM t WHERE k IN (1, 2, 3, 5, 8, 13, 21) OR i < 0"],
    ],
)
def test_rows_keep_their_order_through_a_list_or_a_subquery(parquet, options):
    path = parquet("SELECT i, i % 40 AS k FROM range(1500000) t(i)")
    with open_table(path, {options[0][2:]: options[1]}) as table:
        streamed = scanned_cells(table, ["i"], "BIGINT")[0]
        assert len(streamed) == 262_500
        assert (np.diff(streamed) > 0).all()
        assert (np.diff(table.sample.rows) > 0).all()


def test_nan_meets_no_comparison(tmp_path):
    # pyarrow leaves NaN out of the statistics by which DuckDB skips rows.
    table = tmp_path / "nan.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"x": [1, float("nan"), 9, None]}), table)
    assert subtab_cli.subtable(table, where="x > 5").rows == [3]
    assert subtab_cli.subtable(table, where="x IS NULL").rows == [2, 4]
    assert subtab_cli.subtable(table, where="isnan(x)").rows == [2]


def test_sql_numbers_its_own_result(subtab):
    query = "SELECT origin, count(*) AS n FROM t GROUP BY 1 ORDER BY 1; -- three"
    found = subtab(FLIGHTS, "--sql", query, "-f", "json").json
    assert found["rows"] == [1, 2, 3]
    assert [row[0] for row in found["cells"]] == ["EWR", "JFK", "LGA"]


def test_sql_alone_reads_its_own_files(subtab):
    found = subtab("--sql", f"SELECT count(*) FROM '{FLIGHTS}'", "-f", "json").json
    assert found["cells"] == [[13472]]


def test_a_glob_is_one_table_with_running_numbers(parquet, tmp_path):
    parquet("SELECT 1 AS a, 'x' AS b UNION ALL SELECT 2, 'y'", "1.parquet")
    parquet("SELECT 'z' AS b, 3 AS a", "2.parquet")
    found = subtab_cli.subtable(tmp_path / "*.parquet", where="a > 1")
    assert (found.rows, found.cells) == ([2, 3], [[2, "y"], [3, "z"]])


def test_every_keyword_works_as_a_name():
    connection = duckdb.connect()
    for (word,) in connection.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall():
        name = identifier(word)
        query = f'SELECT {name} FROM (SELECT 7 AS "{word}") WHERE {name} IN (7)'
        assert connection.sql(query).fetchall() == [(7,)]


@pytest.mark.parametrize("value", [0.1 + 0.2, 1e-7, 123456789.12345679, -5.0, 1e300, "a'\\\0b"])
def test_literals_come_back_unchanged(value):
    type_ = "VARCHAR" if isinstance(value, str) else "DOUBLE"
    assert duckdb.sql(f"SELECT ({literal(value)})::{type_}").fetchall() == [(value,)]


def test_a_condition_picks_the_same_rows_in_every_scan(subtab, parquet):
    table = parquet("SELECT i, DATE '2020-01-01' + i::INT AS today FROM range(50) t(i)")
    assert subtab(table, "--where", "random() < 0.5").fails(2, "random()", "--sql")
    with open_table(table, {"where": "epoch_us(now()) % 50 > i AND today < current_date"}) as rows:
        counts = {rows.engine.run(f"SELECT count(*) FROM ({rows.sql})")[0] for _ in range(20)}
    assert len(counts) == 1
