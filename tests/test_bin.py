import csv
import io
import json
from collections import Counter

import pytest
from helpers import FLIGHTS, PENGUINS

import subtab_cli


def counts(result):
    return {c["name"]: {b["label"]: b["count"] for b in c["bins"]} for c in result.json["columns"]}


@pytest.fixture
def bins_file(tmp_path):
    def save(type_, *bins, **header):
        columns = [{"name": "x", "type": type_, "bins": list(bins)}]
        document = {"kind": "bins", "version": 1, "columns": columns} | header
        (tmp_path / "bins.json").write_text(json.dumps(document))
        return tmp_path / "bins.json"

    return save


def test_counts_are_exact_past_the_sample_and_match_the_applied_table(subtab, parquet):
    path = parquet(
        "SELECT i * i AS x, nullif(i % 13, 0)::VARCHAR || 'c' AS c FROM range(40000) r(i)"
    )
    found = counts(subtab("bin", path, "--where", "x > 100", "-f", "json"))
    applied = subtab("bin", path, "--where", "x > 100", "--apply").out
    rows = list(csv.DictReader(io.StringIO(applied)))
    assert len(rows) == 39989
    assert {name: Counter(row[name] for row in rows) for name in found} == found


def test_methods_apply_to_all_columns_or_to_one_and_report_their_errors(subtab):
    options = ("--method", "quantile", "--method", "distance=gap", "--bin-count", 3)
    columns = subtab("bin", FLIGHTS, "--columns", "air_time,distance", *options, "-f", "json")
    air_time, distance = columns.json["columns"]
    assert (air_time["method"], distance["method"]) == ("quantile", "gap")
    assert distance["error"] == distance["errors"]["gap"] > distance["errors"]["disc"]
    assert len(distance["bins"]) == 3


def test_the_histogram_fits_the_terminal(subtab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    out = subtab("bin", FLIGHTS).out
    assert "█" in out
    assert "error disc" in out
    assert max(map(len, out.splitlines())) <= 80


def test_the_saved_default_changes_no_command(subtab, tmp_path):
    subtab("bin", FLIGHTS, "-o", tmp_path / "bins.json")
    assert subtab(FLIGHTS, "--bins", tmp_path / "bins.json") == subtab(FLIGHTS)


def test_a_file_that_may_hold_edits_is_replaced_only_by_force(subtab, tmp_path):
    path = tmp_path / "bins.json"
    path.write_text("edited")
    assert subtab("bin", PENGUINS, "-o", path).fails(2, "--force")
    assert path.read_text() == "edited"
    assert subtab("bin", PENGUINS, "-o", path, "--force").code == 0


def test_names_are_kept_and_labels_that_an_edit_made_wrong_are_not(subtab, parquet, bins_file):
    ranges = [("tiny", 2), ("2 to 4", 7), (">= 5", None)]
    path = bins_file("integer", *({"label": label, "below": edge} for label, edge in ranges))
    result = subtab(
        "bin", parquet("SELECT i - 5 AS x FROM range(20) r(i)"), "--bins", path, "-fjson"
    )
    assert counts(result) == {"x": {"tiny": 7, "2 to 6": 5, ">= 7": 8}}


def test_groups_take_their_values_and_unseen_ones_go_to_other(subtab, parquet, bins_file):
    path = bins_file("text", {"label": "a", "values": ["a", "b"]}, {"label": "C", "values": ["c"]})
    table = parquet("SELECT unnest(['a', 'b', 'c', 'new', NULL]) AS x")
    expected = {"x": {"a, b": 2, "C": 1, "other": 1, "missing": 1}}
    assert counts(subtab("bin", table, "--bins", path, "-f", "json")) == expected


@pytest.mark.parametrize(
    ("type_", "bins", "cells", "expected"),
    [
        ("text", [{"values": ["007"]}, {"values": ["8", "x"]}], "[7, 8]", ["other", "8, x"]),
        ("integer", [{"values": [1]}], "['1', 'a', 'b']", ["1", "other", "other"]),
        ("text", [{"values": ["1); --"]}, {"values": ["true"]}], "[true]", ["true"]),
        ("integer", [{"below": 2}, {"below": None}], "['1', '3', 'x']", ["< 2", ">= 2", "invalid"]),
        ("integer", [{"below": 2}, {"below": None}], "[NULL::VARCHAR]", ["missing"]),
        (
            "timestamp",
            [{"label": "early", "below": "2020-01-01 12:00"}, {"label": "late", "below": None}],
            "[DATE '2020-01-01', DATE '2020-01-02']",
            ["early", "late"],
        ),
    ],
)
def test_bins_apply_to_a_column_of_a_related_type(
    subtab, parquet, bins_file, type_, bins, cells, expected
):
    table = parquet(f"SELECT unnest({cells}) AS x")
    result = subtab("bin", table, "--bins", bins_file(type_, *bins), "--apply", "-f", "jsonl")
    assert [json.loads(line)["x"] for line in result.out.splitlines()] == expected


@pytest.mark.parametrize(
    ("bins", "words"),
    [
        ([{"below": 5}, {"below": 2}, {"below": None}], "must rise"),
        ([{"below": 5}], "last range"),
        ([{"below": "soon"}, {"below": None}], "soon"),
        ([{"below": None}, {"values": [1]}], "mixed"),
        ([{"values": [1]}, {"values": [1]}], "twice"),
        ([{"label": "missing", "values": [1]}], "twice"),
        ([{"values": [None]}], "null"),
        ([{"label": "x"}], "just one of"),
        ([3], 'column "x", expected object, got int, at [0]'),
        ([{"takes": "other", "label": "a"}, {"takes": "other", "label": "b"}], "twice"),
    ],
)
def test_a_faulty_edit_is_named(subtab, bins_file, bins, words):
    assert subtab(PENGUINS, "--bins", bins_file("integer", *bins)).fails(3, "damaged", words)


@pytest.mark.parametrize(
    ("type_", "edge", "words"),
    [("date", 2020, "no date"), ("timestamp", "2020", "no timestamp"), ("int", 1, "integer")],
)
def test_a_year_is_no_edge_and_types_are_listed(subtab, bins_file, type_, edge, words):
    path = bins_file(type_, {"below": edge}, {"below": None})
    assert subtab(PENGUINS, "--bins", path).fails(3, "damaged", words)


def test_a_label_does_not_name_a_value_that_was_taken_out(subtab, parquet, bins_file):
    path = bins_file("integer", {"label": "1", "values": [2]}, {"label": "3, 4", "values": [3]})
    result = subtab("bin", parquet("SELECT i AS x FROM range(5) r(i)"), "--bins", path, "-fjson")
    assert counts(result) == {"x": {"2": 1, "3": 1, "other": 3}}


def test_a_file_that_suits_the_source_suits_any_part_of_it(subtab, parquet, tmp_path):
    table = parquet("SELECT if(i < 3, 'oops', i::VARCHAR) AS x, i % 2 AS y, i FROM range(40) r(i)")
    path = tmp_path / "bins.json"
    subtab("bin", table, "--columns", "x,y", "-o", path)
    using = ("bin", table, "--bins", path, "-f", "json")
    assert counts(subtab(*using, "--exclude", "x"))["y"] == {"0": 20, "1": 20}
    assert counts(subtab(*using, "--where", "i < 3"))["x"] == {"oops": 3}
    words = parquet("SELECT 'a' AS x, 1 AS y", "words.parquet")
    assert subtab("bin", words, "--bins", path, "--where", "y = 1").fails(3, "other columns")


def test_other_files_are_refused_for_what_they_are(subtab, parquet, bins_file, tmp_path):
    ranges = ({"below": 1}, {"below": None})
    assert subtab(PENGUINS, "--bins", bins_file("integer", version=2)).fails(3, "newer version")
    assert subtab(PENGUINS, "--bins", bins_file("text", kind="subtable")).fails(3, "another kind")
    words = parquet("SELECT 'a' AS x")
    assert subtab(words, "--bins", bins_file("integer", *ranges)).fails(3, "other columns", '"x"')
    subtab_cli.bin(FLIGHTS).save(tmp_path / "flights.json")
    assert subtab(PENGUINS, "--bins", tmp_path / "flights.json").fails(3, "other columns")


def test_a_file_may_have_only_some_of_the_columns(subtab, tmp_path):
    path = tmp_path / "bins.json"
    subtab("bin", PENGUINS, "--columns", "body_mass_g", "--bin-count", 2, "-o", path)
    result = subtab("bin", PENGUINS, "--bins", path, "-f", "json")
    assert "has no bins for species" in result.err
    assert [len(counts(result)[name]) for name in ("body_mass_g", "bill_depth_mm")] == [3, 6]


def test_bins_from_hierarchies_survive_the_file(subtab, tmp_path):
    trees, path = tmp_path / "tah.json", tmp_path / "bins.json"
    subtab("tah", "build", FLIGHTS, "--columns", "distance,carrier", "-o", trees)
    subtab("bin", FLIGHTS, "--tah", trees, "-o", path)
    saved = {column["name"]: column for column in json.loads(path.read_text())["columns"]}
    assert saved["distance"]["method"] == "tah"
    assert any(len(bin_.get("values", ())) > 1 for bin_ in saved["carrier"]["bins"])
    again = subtab("bin", FLIGHTS, "--bins", path, "-f", "json").json["columns"]
    assert [column["bins"] for column in again] == [column["bins"] for column in saved.values()]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--method", "kdee"], '"kde"'),
        (["--method", "mass=kde"], 'no column "mass"'),
        (["--method", "kde", "--method", "gap"], "one --method"),
        (["--bin-count", 1], "--bin-count"),
    ],
)
def test_wrong_options(subtab, options, words):
    assert subtab("bin", PENGUINS, *options).fails(2, words)


def test_a_result_is_its_file_and_other_functions_take_it(subtab, tmp_path):
    found = subtab_cli.bin(PENGUINS, bin_count=2)
    found.save(path := tmp_path / "bins.json")
    assert path.read_text() == subtab("bin", PENGUINS, "--bin-count", 2, "-f", "json").out
    assert found.to_json() == path.read_text()
    assert found.to_arrow()["column"][0].as_py() == "species" and "█" in repr(found)
    assert subtab_cli.bin(PENGUINS, bins=found).columns[2].counts == found.columns[2].counts
    by_result, by_file, usual = (subtab_cli.rules(PENGUINS, bins=b) for b in (found, path, None))
    assert list(by_result) == list(by_file) != list(usual)


def test_python_errors_name_keywords():
    with pytest.raises(subtab_cli.UsageError, match=r"^give one method for"):
        subtab_cli.bin(PENGUINS, method=["kde", "gap"])
    with pytest.raises(subtab_cli.UsageError, match=r"^bin_count must be"):
        subtab_cli.bin(PENGUINS, bin_count=1)
