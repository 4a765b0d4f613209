"""The files that version 0.1.0 stored open whole, also after DuckDB's hash() changes."""

import json
import shutil

import duckdb
import pytest
from helpers import ROOT, needs_gensim

from subtab_cli.table.engine import local


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests" / "released" / "0.1.0", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda name: json.loads((tmp_path / name).read_text())


@pytest.fixture
def change_hash(monkeypatch):
    """A function after whose call every new engine has another hash()."""
    lists = (", ".join(f"x{at}" for at in range(count)) for count in range(1, 21))
    forms = ", ".join(f"({xs}) AS system.main.hash({xs}, 'changed')" for xs in lists)
    settings = f"{local._SETTINGS}; CREATE OR REPLACE TEMP MACRO hash{forms}"
    return lambda: monkeypatch.setattr(local, "_SETTINGS", settings)


@pytest.fixture(params=["same hash", "changed hash"])
def either_hash(request, change_hash):
    if request.param == "changed hash":
        change_hash()


def test_bins(subtab, released):
    used = subtab("bin", "penguins.csv", "--bins", "bins.json", "-f", "json").json["columns"]
    assert [c["bins"] for c in used] == [c["bins"] for c in released("bins.json")["columns"]]


def test_embedding(subtab):
    rows = subtab("embed", "--embedding", "cells.parquet", "-f", "jsonl").out.splitlines()
    assert len(rows) == len(duckdb.sql("FROM 'cells.parquet'").fetchall())
    shown = subtab("penguins.csv", "--embedding", "cells.parquet", "-f", "json").json
    assert len(shown["rows"]) == 10


@needs_gensim
def test_an_embedding_may_be_trained_again_in_place(subtab):
    assert subtab("embed", "penguins.csv", "-o", "cells.parquet").code == 0


def test_checks(subtab):
    report = subtab("check", "penguins.csv", "--expect", "checks.toml", "-f", "json").json
    assert report["passed"] and len(report["checks"]) > 8


def test_subtable(subtab, released):
    scored = subtab("evaluate", "penguins.csv", "--subtable", "subtable.json", "-f", "json").json
    assert scored["score"] == pytest.approx(released("subtable.json")["score"])


def test_trees(subtab, released):
    assert subtab("tah", "show", "trees.json", "-f", "json").json == released("trees.json")
    asked = "--tah", "trees.json", "--where", "body_mass_g = 1", "-f", "json"
    assert subtab("relax", "penguins.csv", *asked).json["rows"]


def test_tour(subtab, released, either_hash):
    before = released("tour.json")["steps"]
    for length in (4, 5):
        tour = subtab("summarize", "penguins.csv", "--state", "tour.json", "-f", "json").json
        assert len(tour["steps"]) == length
    assert released("tour.json")["steps"][:3] == before


def test_policy(subtab, either_hash):
    guided = "--policy", "policy.json", "--steps", 3, "-f", "json"
    assert len(subtab("summarize", "penguins.csv", *guided).json["steps"]) == 3


def test_patterns(subtab, released, either_hash):
    first, second = released("patterns.json")["rounds"]
    for _ in range(2):
        ranked = subtab("patterns", "penguins.csv", "--state", "patterns.json", "--rank", "2,1")
        assert ranked.code == 0
    assert released("patterns.json")["rounds"][:2] == [first, second | {"rank": [2, 1]}]


@pytest.mark.parametrize(
    "command",
    [
        "summarize --state tour.json --where year>2007",
        "summarize --policy policy.json --exclude sex",
        "patterns --state patterns.json --where year>2007",
    ],
)
def test_other_data_is_refused(subtab, either_hash, command):
    assert subtab(*command.split(), "penguins.csv", "-q").code == 3


@pytest.mark.parametrize("command", ["summarize", "patterns"])
def test_a_state_of_a_sampled_table_outlives_the_hash(
    subtab, parquet, released, change_hash, command
):
    cells = "sqrt(i) AS x, i * i % 977 AS y, 'k' || i % 3 AS kind, i % 7 = 0 AS flag"
    query = f"SELECT {cells}, DATE '2020-01-01' + (i % 9)::INT AS d FROM range(70000) r(i)"
    run = command, parquet(query), "--seed", 5, "-f", "json", "--state"
    first = subtab(*run, "a.json").json
    change_hash()
    assert subtab(*run, "b.json").json == first
    assert released("a.json") == released("b.json")
    resumed = subtab(*run, "a.json")
    assert (resumed.code, "DuckDB" in resumed.err) == (0, False)
    for old, new in [("sqrt(i)", "sqrt(i + (i = 9)::INT)"), ("'k'", "if(i = 9, 'j', 'k')")]:
        parquet(query.replace(old, new))
        assert subtab(*run, "a.json").fails(3, "other data")
