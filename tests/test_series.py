"""Time series: their hierarchies in `tah build`, and the most similar ones in `relax`."""

import duckdb
import numpy as np
import pytest

from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.series import stage_means

DAYS = np.arange(12)
NOISE = np.random.default_rng(0).normal(0, 0.3, (5, 12))
SALES = {
    "small up": 10 + DAYS + NOISE[0],
    "big up": 1000 + 50 * (DAYS + NOISE[1]),
    "small down": 22 - DAYS + NOISE[2],
    "big down": 1600 - 50 * (DAYS + NOISE[3]),
    "late up": (500 + DAYS + NOISE[4])[4:],
    "brief": np.array([1.0, 2]),
}


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    lines = [
        f"{shop},{at},2024-01-{day:02},{sold}\n"
        for at, (shop, own) in enumerate(SALES.items(), 1)
        for day, sold in enumerate(own, 13 - len(own))
    ]
    (path := tmp_path_factory.mktemp("series") / "shops.csv").write_text(
        "shop,number,day,sold\n" + "".join(lines)
    )
    return path


def similar(subtab, shops, *options):
    return subtab("relax", shops, "--series", "shop", "--on", "sold", *options, "-f", "json")


def values(node):
    return sorted(node.get("values") or (v for child in node["children"] for v in values(child)))


def test_shapes_are_ranked_by_their_correlation_on_common_days(subtab, shops):
    result = similar(subtab, shops, "--like", "small up")
    assert result.fails(0, "found 4 series", "same time")
    found = result.json
    expected = {
        shop: np.sqrt(1 - np.corrcoef(SALES["small up"][-len(own) :], own)[0, 1])
        for shop, own in SALES.items()
        if shop not in ("small up", "brief")
    }
    errors = {each["name"]: each["error"] for each in found["series"]["matches"]}
    assert errors == pytest.approx(expected) and list(errors) == sorted(expected, key=expected.get)
    query = f"SELECT count(*) FROM '{shops}' WHERE {found['where']}"
    assert duckdb.sql(query).fetchall() == [(found["count"],)]
    assert found["cells"][0][0] == next(iter(errors))


def test_levels_filters_and_keys_of_numbers(subtab, shops):
    level = "--match", "level", "--at-least", 1
    assert (
        similar(subtab, shops, "--like", "Small Up", *level).json["where"] == "shop = 'small down'"
    )
    late = similar(subtab, shops, "--like", "big up", "--where", "day > '2024-01-08'").json
    assert late["series"]["stages"][0] == "2024-01-09" and len(late["series"]["matches"]) == 5
    drawn = subtab("relax", shops, "--series", "number", "--like", 3, "--at-least", 1).out
    assert "Where  number = '4'" in drawn and "█" in drawn


def test_top_limits_the_series_listed(subtab, shops):
    found = similar(subtab, shops, "--like", "small up", "-k", 2).json
    assert {each["name"] for each in found["series"]["matches"]} == {"big up", "late up"}


def test_groups_of_one_course_are_named_by_where_they_differ(subtab):
    bumps = {"a": (3, 4), "b": (3, 4), "c": (14, 15), "d": (14, 15)}
    lines = (
        f"{k},{2000 + at},{at + 0.4 * (at in own)}\n"
        for k, own in bumps.items()
        for at in range(20)
    )
    options = "--series", "shop", "--time", "year", "-f", "json"
    found = subtab("tah", "build", "-", *options, stdin="shop,year,sold\n" + "".join(lines)).json
    assert {
        each["label"]: values(each) for each in found["hierarchies"][0]["root"]["children"]
    } == {
        "relatively high 2003 to 2004": ["a", "b"],
        "relatively high 2014 to 2015": ["c", "d"],
    }


def test_a_tree_of_series_is_saved_edited_and_relaxed_along(subtab, shops, tmp_path):
    path = tmp_path / "trees.json"
    subtab("tah", "build", shops, "--series", "shop", "--columns", "sold", "-o", path)
    shown = subtab("tah", "show", path, "-f", "json")
    assert shown.out == path.read_text()
    clustered, short = shown.json["hierarchies"][0]["root"]["children"]
    assert {child["label"][:5]: values(child) for child in clustered["children"]} == {
        "rises": ["big up", "late up", "small up"],
        "falls": ["big down", "small down"],
    }
    assert values(short) == ["brief"]
    assert subtab("tah", "edit", path, "--columns", "sold", "name", "@4", "winners").code == 0
    asked = "--where", "shop = 'big down' AND sold < 30", "--fixed", "sold", "--tah", path
    assert subtab("relax", shops, *asked, "-f", "json").json["cells"][0][0] == "small down"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--like", "nowhere"], 'no series "nowhere"'),
        (["--like", "brief", "--time", "shop"], "dates or numbers"),
        (["--like", "brief", "--on", "day"], "compares numbers"),
        (["--like", "brief", "--exclude", "day"], "needs --time"),
        ([], "needs --like"),
    ],
)
def test_bad_input_gets_one_line(subtab, shops, options, message):
    assert similar(subtab, shops, *options).fails(2, message)


def test_numbers_that_cancel_out_have_a_mean_of_zero_in_any_order(parquet):
    path = parquet("SELECT 'a' AS shop, 1 AS day, unnest([0.1, 0.2, -0.3]::DOUBLE[]) AS sold")
    with open_table(path, {}) as table:
        assert stage_means(table, "shop", "day", "day", "sold")[-1].tolist() == [0]
