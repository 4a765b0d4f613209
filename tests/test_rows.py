"""`rows`, and `relax --all`: the commands that write every row."""

import json
import sys

import duckdb
import pyarrow.parquet
import pytest
from helpers import FLIGHTS, PENGUINS

import subtab_cli
from subtab_cli.api import relax

NO_FLIGHT = "origin = 'LGA' AND dest = 'SFO'"


def test_every_selected_row_is_written_as_typed(subtab):
    text = 'zip,note,n\n02134,"a, b",1\n10001,,2\n00501,x,12345678901234567890\n'
    assert subtab("rows", "-", stdin=text).out == text
    chosen = subtab("rows", "-", "--where", "zip <> '02134'", "--columns", "zip", stdin=text)
    assert chosen.out == "zip\n10001\n00501\n"


def test_rows_keep_their_order_and_types(tmp_path):
    subtab_cli.rows(FLIGHTS, tmp_path / "out.parquet", where="origin = 'JFK'")
    expected = duckdb.sql(f"FROM '{FLIGHTS}' WHERE origin = 'JFK'").to_arrow_table()
    assert duckdb.sql(f"FROM '{tmp_path}/out.parquet'").to_arrow_table().equals(expected)


def test_json_lines_keep_lists_and_records_and_stay_strict(subtab):
    query = "FROM (VALUES ({a: 'x\" NaN', b: [1.5::DOUBLE]}), ({a: 'y', b: ['nan'::DOUBLE]})) v(s)"
    first, second = subtab("rows", "--sql", query, "-f", "jsonl").out.splitlines()
    assert json.loads(first) == {"s": {"a": 'x" NaN', "b": [1.5]}}
    assert json.loads(second) == {"s": "{'a': y, 'b': [nan]}"}


def test_control_characters_are_escaped_only_for_a_terminal(subtab, monkeypatch):
    text = "a\tb\nx\x1b[2J\t1\n"
    assert subtab("rows", "-", stdin=text).out == "a,b\nx\x1b[2J,1\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert subtab("rows", "-", stdin=text).out == "a,b\nx\\x1b[2J,1\n"


def test_no_row_gives_a_header_and_a_reason(subtab):
    result = subtab("rows", PENGUINS, "--where", "year = 1", "--columns", "species")
    assert (result.code, result.out) == (0, "species\n")
    assert "no row has year = 1" in result.err


def test_rows_refuse_other_formats_and_their_input(subtab, parquet):
    assert subtab("rows", PENGUINS, "-f", "markdown").fails(2, "choose csv")
    path = parquet("FROM range(3)")
    assert subtab("rows", path, "-o", path).fails(2, "is an input")


@pytest.mark.parametrize(
    "query",
    [
        ["--where", NO_FLIGHT],
        ["--where", "dep_delay > 700", "--at-least", 40],
        ["--where", "dest = 'SFO'"],
        ["--like", 5, "--at-least", 30],
        ["--near", "dep_delay=50,distance=900", "--at-least", 30, "--max-error", 0.05],
    ],
)
def test_relax_writes_all_its_answers_past_the_listing_limit(subtab, monkeypatch, query):
    listed = subtab("relax", FLIGHTS, *query, "--top", 5000, "-f", "csv").out
    monkeypatch.setattr(relax, "MOST_LISTED", 20)
    assert subtab("relax", FLIGHTS, *query, "--all").out == listed


def test_relax_says_when_a_file_holds_only_some_answers(subtab, tmp_path):
    assert (
        "20 of 209 rows; --all" in subtab("relax", FLIGHTS, "--where", NO_FLIGHT, "-f", "csv").err
    )
    assert subtab("relax", FLIGHTS, "--where", NO_FLIGHT, "--all", "--top", 3).fails(2, "--top")
    found = subtab_cli.relax_rows(FLIGHTS, tmp_path / "near.parquet", where=NO_FLIGHT)
    written = pyarrow.parquet.read_table(tmp_path / "near.parquet")["row"].to_pylist()
    assert (len(written), tuple(written[:20])) == (found.count, found.rows)
