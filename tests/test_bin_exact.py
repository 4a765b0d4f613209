"""Bins on values that are easy to lose: infinite ones, and those that the sample missed."""

import csv
import io
from collections import Counter

import pytest

ENDS = "CASE i % 20 WHEN 0 THEN 'infinity' WHEN 1 THEN '-infinity' WHEN 2 THEN NULL ELSE {} END"
DAY, MOMENT = "DATE '2020-01-01' + (i % {})::INT", "TIMESTAMP '2020-01-01' + to_hours(i % {})"


def selected(subtab, path, where):
    return subtab(path, "--where", where, "-k", 1000, "-f", "jsonl", "-q").out.count("\n")


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.out)))


@pytest.mark.parametrize("distinct", [3, 100])
@pytest.mark.parametrize(
    "cell",
    [DAY, MOMENT, f"({MOMENT})::TIMESTAMPTZ", f"({MOMENT})::TIMESTAMP_NS", "(i % {})::DOUBLE"],
)
def test_a_bin_selects_the_rows_that_it_counts(subtab, parquet, tmp_path, cell, distinct):
    path = parquet(f"SELECT {ENDS.format(cell.format(distinct))} AS x FROM range(200) r(i)")
    bins = rows_of(subtab("bin", path, "-f", "csv"))
    assert [selected(subtab, path, b["where"]) for b in bins] == [int(b["count"]) for b in bins]
    assert bins[-1]["count"] == "10"
    subtab("bin", path, "-o", saved := tmp_path / "bins.json")
    applied = Counter(row["x"] for row in rows_of(subtab("bin", path, "--bins", saved, "--apply")))
    assert sorted(applied.values()) == sorted(int(b["count"]) for b in bins)


@pytest.mark.parametrize("distinct", [3, 100])
def test_other_commands_count_infinite_dates(subtab, parquet, distinct):
    day = ENDS.format(DAY.format(distinct))
    path = parquet(f"SELECT {day} AS d, i % 4 AS a, 'k' || i % 5 AS b FROM range(200) r(i)")
    found = subtab("patterns", path, "-f", "json").json["patterns"]
    found += subtab("summarize", path, "--steps", 1, "-f", "json").json["steps"][0]["sets"]
    for asked in ("d = '2019-01-01'", "d > '2030-01-01'", "d < '2020-01-01'"):
        found.append(subtab("relax", path, "--where", asked, "--at-least", 15, "-f", "json").json)
    assert [selected(subtab, path, f["where"]) for f in found] == [f["count"] for f in found]


@pytest.fixture
def rare(parquet):
    """With the default seed, none of the first three rows is in the sample."""
    return parquet("""
        SELECT if(i < 3, 'fraud', if(i % 2 = 0, 'ok', 'late')) AS status,
            if(i < 3, 7, i // 2 % 2) AS code, if(i < 3, 'b', 'a') AS constant,
            if(i < 3, 2.5::DOUBLE, NULL) AS empty, if(i < 12, i + 1, 0) AS many
        FROM range(1500000) r(i)""")


def test_values_that_the_sample_missed_get_bins(subtab, rare):
    columns = subtab("bin", rare, "-f", "json").json["columns"]
    *few, many = [{b["label"]: b["count"] for b in column["bins"]} for column in columns]
    assert few == [
        {"fraud": 3, "late": 749999, "ok": 749998},
        {"0": 749998, "1": 749999, "7": 3},
        {"a": 1499997, "b": 3},
        {"2.5": 3, "missing": 1499997},
    ]
    assert "other" not in many and all("below" in b for b in columns[-1]["bins"])
    applied = subtab("bin", rare, "--columns", "status,code", "--apply").out
    assert applied.count("fraud,7") == 3 and "other" not in applied


@pytest.mark.parametrize("target", ["status", "status=fraud"])
def test_a_class_that_the_sample_missed_gets_rules(subtab, rare, target):
    rules = subtab("rules", rare, "--target", target, "--all", "-f", "json").json["rules"]
    fraud = [rule for rule in rules if rule["then"] == [{"column": "status", "bin": "fraud"}]]
    assert {"code", "constant", "empty"} <= {i["column"] for rule in fraud for i in rule["if"]}


def test_applying_a_file_reports_the_values_that_it_lacks(subtab, tmp_path):
    subtab("bin", "-", "-o", saved := tmp_path / "bins.json", stdin="kind\nok\nlate\nok\n")
    applied = subtab("bin", "-", "--bins", saved, "--apply", stdin="kind\nok\nfraud\nfraud\n")
    assert applied.out.split() == ["kind", "ok", "other", "other"]
    assert "kind (2 rows)" in applied.err
