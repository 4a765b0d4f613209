"""The default trees: what they weigh, the hierarchies that they take over, and their labels."""

import json
import re

import duckdb
import numpy as np
import pytest
from helpers import FLIGHTS

import subtab_cli
from subtab_cli.hierarchy.descriptions import Describer
from subtab_cli.hierarchy.tree import MOST_LEVELS


def table_of(tmp_path, **columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    (path := tmp_path / "t.csv").write_text("".join(",".join(map(str, x)) + "\n" for x in lines))
    return path


def root_of(path, column, **options):
    return subtab_cli.tah_build(path, columns=column, **options).to_dict()["hierarchies"][0]["root"]


def values(node):
    return sorted(node.get("values") or (v for child in node["children"] for v in values(child)))


def labels(node):
    return sorted(child["label"] for child in node["children"])


@pytest.fixture
def grades(tmp_path):
    """`rate` orders eight grades, and thirty other columns are noise."""
    rng = np.random.default_rng(0)
    rank = rng.integers(0, 8, 400)
    noise = {f"n{at}": rng.choice(["x", "y"], 400) for at in range(30)}
    rate = (rank / 9 + 3 * (rank > 3) + rng.random(400)).round(2)
    return table_of(tmp_path, grade=np.array(list("qazwsxed"))[rank], rate=rate, **noise)


def test_one_telling_column_outweighs_many_and_names_the_nodes(grades):
    low, high = sorted(root_of(grades, "grade")["children"], key=lambda node: node["label"])
    assert (values(low), values(high)) == (sorted("qazw"), sorted("sxed"))
    assert low["label"].startswith("rate < ") and high["label"].startswith("rate >= ")
    assert "by rate" in repr(subtab_cli.tah_build(grades, columns="grade"))


def test_labels_survive_the_file_and_follow_edits(subtab, grades, tmp_path):
    subtab("tah", "build", grades, "--columns", "grade", "-o", path := tmp_path / "trees.json")
    assert subtab("tah", "show", path, "-f", "json").out == path.read_text()
    low = labels(json.loads(path.read_text())["hierarchies"][0]["root"])[0]
    assert subtab("tah", "edit", path, "move", "d", low).code == 0
    assert low not in labels(json.loads(path.read_text())["hierarchies"][0]["root"])


def test_cities_lie_in_states_and_states_in_regions(tmp_path):
    city = np.arange(120) % 24
    names = [f"{chr(97 + at)} town" for at in city]
    state, region = np.array(list("PQRSTU"))[city % 6], np.array(["east", "west"])[city % 2]
    path = table_of(
        tmp_path,
        city=names,
        state=state,
        size=city // 6 * 100.5 + np.arange(120) / 9,
        region=region,
    )
    root = root_of(path, "city")
    assert labels(root) == ["region = east", "region = west"]
    assert labels(root["children"][0]) == ["state = P", "state = R", "state = T"]


def test_codes_are_grouped_by_their_parts_but_not_by_a_letter(tmp_path):
    codes = [f"{land}-{state}-{n}" for land in ("US", "CA") for state in ("N", "S") for n in (1, 2)]
    ports = ["ABE", "ALB", "BOS", "BUF", "ATL", "AUS", "BNA", "BWI"]
    path = table_of(tmp_path, code=codes, port=ports)
    root = root_of(path, "code", exclude="port")
    assert (labels(root), labels(root["children"][0])) == (["CA-…", "US-…"], ["CA-N-…", "CA-S-…"])
    assert labels(root_of(path, "port", exclude="code")) == sorted(ports)


def test_days_lie_in_months_and_months_in_years(tmp_path):
    days = np.datetime64("2023-11-20") + np.arange(0, 90, 3)
    root = root_of(path := table_of(tmp_path, day=days), "day")
    assert (labels(root), labels(root["children"][0])) == (["2023", "2024"], ["2023-11", "2023-12"])
    assert root_of(path, "day", method="disc")["children"][0]["count"] == 15


def test_values_that_are_equally_far_apart_make_no_deep_tree(tmp_path):
    own = np.repeat(np.arange(150), np.arange(150) % 40 + 1)
    names = ["".join(chr(97 + int(digit)) for digit in f"{at:03}") + " x" for at in own]
    path = table_of(tmp_path, name=names, twin=[name.upper() for name in names])

    def height(node):
        return 1 + max(map(height, node["children"]), default=0)

    assert height(root_of(path, "name")) <= MOST_LEVELS + 2


def test_a_heavy_tail_does_not_take_the_first_cut(tmp_path):
    retweets = np.random.default_rng(0).lognormal(2, 3, 400).astype(int)
    path = table_of(tmp_path, retweets=retweets)
    informed, plain = (root_of(path, "retweets", method=each) for each in ("informed", "disc"))
    assert informed["children"][1]["count"] > 100 > plain["children"][1]["count"]
    assert informed["error"] == plain["error"]


def test_one_stray_row_does_not_make_a_constant_column_telling(tmp_path):
    own = np.arange(120) % 6
    price = own + np.random.default_rng(0).normal(0, 1, 120)
    names = [*np.array(list("qazwsx"))[own], "stray"]
    path = table_of(tmp_path, name=names, term=["fall"] * 120 + ["x"], price=[*price, 3])
    assert "values, by price\n" in repr(subtab_cli.tah_build(path, columns="name"))


def test_a_label_holds_for_the_values_named_beside_it():
    tree = subtab_cli.tah_build(FLIGHTS, columns="carrier").hierarchies[0]
    checked = 0
    for node, label in Describer(tree).labelled():
        if match := re.fullmatch(r"(\w+ (?:<|>=) \d+) \(.*%\)", label):
            for at in tree.domain.listed(node.members):
                rows = f"FROM '{FLIGHTS}' WHERE carrier = '{tree.domain.values[at]}'"
                assert duckdb.sql(f"SELECT avg(({match[1]})::INT) {rows}").fetchall()[0][0] >= 0.5
                checked += 1
    assert checked


def test_a_long_run_of_days_ends_in_months(tmp_path):
    path = table_of(tmp_path, day=np.datetime64("2010-01-01") + np.arange(0, 2920, 2))
    years = root_of(path, "day")["children"]
    assert [month["children"] for year in years for month in year["children"]] == [[]] * 96


def test_a_sparse_year_ends_in_months_too(tmp_path):
    days = np.datetime64("2010-01-01") + np.r_[0:365:90, 365:2920:2]
    sparse = root_of(table_of(tmp_path, day=days), "day")["children"][0]
    assert len(sparse["children"]) == 5


def test_a_column_that_is_nearly_empty_tells_little(tmp_path):
    kinds = np.arange(400) % 4
    sizes = kinds // 2 + np.random.default_rng(0).integers(0, 3, 400)
    pools = [["yes", "no"][kind % 2] if at < 8 else "" for at, kind in enumerate(kinds)]
    path = table_of(tmp_path, kind=np.array(list("abcd"))[kinds], size=sizes, pool=pools)
    assert "by size" in subtab_cli.tah_build(path, columns="kind").draw()


def test_a_note_names_a_tree_that_lacks_many_cells(subtab, tmp_path):
    path = table_of(tmp_path, code=[*range(100, 195), "85B", "86B", "87C", "88C", "89D"])
    assert "--type code=text" in subtab("tah", "build", path).err
