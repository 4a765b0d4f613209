"""The gate judges the file as it was written, and shows no more of it than it must."""

import json
import re
from xml.etree import ElementTree

import pytest

ROWS = "id,qty,state\n" + "".join(f"{n},{n % 7},{'abc'[n % 3]}\n" for n in range(60))
ANY = "table.rows.min = 1\n"
KEY = "zorblat@example.com"


@pytest.fixture
def gate(subtab, tmp_path):
    def run(toml, data, *options):
        if isinstance(data, str):
            (tmp_path / "data.csv").write_text(data)
            data = tmp_path / "data.csv"
        (tmp_path / "checks.toml").write_text(toml or "")
        expect = ["--expect", tmp_path / "checks.toml"] if toml else []
        return subtab("check", data, *expect, *options)

    return run


@pytest.mark.parametrize(
    ("data", "kind", "severity"),
    [
        (ROWS + "60,1\n", "short_rows", "error"),
        (ROWS + '60,1,"a', "short_rows", "error"),
        (ROWS + "60,1,5,a\n", "long_rows", "error"),
        (ROWS + "60,1,5,\n", "long_rows", "error"),
        (ROWS + "ERROR: zorblat closed the connection\n", "error_messages", "error"),
        (ROWS + ",,\n60,1,a\n", "empty_rows", "warning"),
        ('Report "id" for zorblat\n' + ROWS, "title_lines", "warning"),
        (ROWS + "Source: zorblat\n", "footer_lines", "warning"),
    ],
    ids=range(8),
)
def test_what_the_reader_repairs_is_a_result(gate, data, kind, severity):
    for toml, *options in ([None], [ANY, "--where", "id > 3"], [ANY, "--sql", "SELECT id FROM t"]):
        result = gate(toml, data, "-f", "json", *options)
        (found,) = (each for each in result.json["checks"] if each["kind"] == kind)
        assert (found["severity"], found["count"], found["passed"]) == (severity, 1, False)
        assert result.code == (severity == "error")
        assert "zorblat" not in result.out + result.err
    assert gate(f"{ANY}reader.{kind} = 'accept'", data, "--fail-on", "info").code == 0


@pytest.mark.parametrize("data", ["a,b,\n1,2\n3,4\n", "a,b\n1,2,\n3,4,\n", "a,b\n1,2,\n"])
def test_a_spare_delimiter_in_the_header_or_in_every_row_is_no_fault(gate, data):
    assert gate(ANY, data, "--fail-on", "info").code == 0


def test_learning_allows_only_the_events_that_it_saw(gate, subtab):
    toml = subtab("check", "-", "--learn", stdin="Sales report\n" + ROWS).out
    assert gate(toml, "Sales report\n" + ROWS).code == 0
    assert gate(toml, ROWS + "Source: a shop\n").code == 1
    assert gate("reader.titles = 'accept'", ROWS).fails(2, "titles")


@pytest.mark.parametrize(
    ("cells", "checks", "code"),
    [
        ("31/01/2024 30/01/2024", "pattern = '[0-9]{4}-[0-9]{2}-[0-9]{2}'", 1),
        ("1.10 2.50", "pattern = '.[.]..'\ntype = 'float'\nrange.max = 3\nsql = 'a < 3'", 0),
        ("1.10 1.1", "pattern = '.*'\nunique = true", 1),
        ("TRUE FALSE", "values = ['TRUE', 'FALSE']\ncase = 'upper'\ntype = 'boolean'", 0),
        ("TRUE FALSE", "values = ['true', 'false']", 1),
        ("TRUE FALSE", "values = [true, false]\ncase = 'upper'", 0),
        ("1.0 2.0 1.0 x", "values = [1, 2, 'x']", 0),
        ("NA NULL NaN", "not_missing = { tolerate = 0.9 }", 1),
        ("NA NA", "not_missing = true", 1),
        ("NULL NULL", "not_missing = true\ntype = 'text'", 1),
        ("NULL NULL", "values = ['a']", 1),
        ("NA NA", "unique = true\nvalues = [1, 2]\nsql = 'a IS NULL'", 0),
        ("NA NA", "not_missing = true\ntype = 'text'", 0),
        ("NA NA", "not_missing = true\nvalues = ['NA', 'ZA']", 0),
    ],
)
def test_cells_are_judged_as_written(gate, cells, checks, code):
    data = "a,b\n" + "".join(f"{cell},1\n" for cell in cells.split())
    assert gate(f"[columns.a]\n{checks}", data).code == code


def test_a_batch_with_grouped_digits_passes_its_own_checks(gate, subtab):
    data = "user_id,gone\n" + "".join(f'"{20_000 + n * 37 % 900:,}",NULL\n' for n in range(200))
    assert gate(subtab("check", "-", "--learn", stdin=data).out, data).code == 0


@pytest.mark.parametrize(
    "pair", ["([]::INT[]), (NULL)", "([0, 1]), ([1])", "({x: [0, 1]}), ({x: [1]})"]
)
def test_values_with_one_hash_are_no_repeats(gate, parquet, tmp_path, pair):
    data = parquet(f"SELECT a, 1 AS k FROM (VALUES {pair}) v(a), range(2)")
    result = gate("table.unique = true", data, "-f", "json", "--rows-to", tmp_path / "bad.csv")
    assert result.json["checks"][0]["count"] == 2
    assert len((tmp_path / "bad.csv").read_text().splitlines()) == 3


def test_values_with_one_hash_break_a_dependency(gate, parquet):
    data = parquet("FROM (VALUES ([0, 1], 1), ([1], 1)) v(a, k)")
    assert gate("columns.a.fixed_by = 'k'", data).code == 1


def test_junit_names_differ(gate):
    result = gate("columns.qty.range = [{ max = 9 }, { max = 2 }]", ROWS, "-f", "junit")
    names = [case.get("name") for case in ElementTree.fromstring(result.data).iter("testcase")]
    assert names == ["qty: range", "qty: range (2)"]


def test_a_failure_shows_only_its_own_columns(gate):
    toml = "columns.qty.range.max = 3"
    assert gate(toml, ROWS, "-f", "json").json["checks"][0]["subtable"]["columns"] == ["qty"]
    assert "subtable" not in gate(toml, ROWS, "-f", "json", "--no-rows").json["checks"][0]


@pytest.mark.parametrize("format_", ["table", "json", "markdown", "junit", "github"])
def test_a_check_of_whole_rows_shows_no_unrelated_cell(gate, format_):
    data = "place,qty\n" + "".join(f"quux,{n}\n" for n in [*range(76), 5])
    result = gate("table.unique = true", data, "-f", format_)
    assert result.code == 1
    assert "quux" not in result.out
    if format_ == "json":
        assert result.json["checks"][0]["subtable"] == {"rows": [77], "columns": [], "cells": [[]]}
    else:
        assert re.search(r"rows\W+77\b", result.out)


def test_a_check_of_whole_rows_shows_the_columns_of_its_cause(gate):
    rows = [f"{n % 7},{n * 37 % 400},{'old' if n % 10 else 'new'}\n" for n in range(400)]
    data = "a,b,feed\n" + "".join(rows + rows[::10])
    (check,) = gate("table.unique = true", data, "-f", "json").json["checks"]
    assert check["subtable"]["columns"] == ["feed"]


@pytest.mark.parametrize(
    "check", [f"values = ['{KEY}']", f"pattern = '{KEY}'", f"sql = \"state <> '{KEY}'\""]
)
def test_a_check_does_not_give_away_what_it_quotes(gate, check):
    assert "zorblat" not in json.dumps(gate(f"columns.state.{check}", ROWS, "-f", "json").json)
