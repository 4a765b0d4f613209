"""`tah build`, `show` and `edit`, and `bin --tah`."""

import json

import duckdb
import pytest
from helpers import AIRPORTS, FLIGHTS, PENGUINS

import subtab_cli
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy import reader

PETS = "pet,legs,skin,home\n" + "".join(
    f"{pet},{traits}\n" * rows
    for pet, traits, rows in [
        ("cat", "4,fur,sofa", 5),
        ("dog", "4,fur,yard", 4),
        ("hen", "2,down,yard", 3),
        ("jay", "2,down,sofa", 2),
        ("fox", "4,fur,den", 1),
    ]
)


def nodes(node):
    yield node
    for child in node["children"]:
        yield from nodes(child)


def leaves(node):
    return sorted(value for each in nodes(node) for value in each.get("values", []))


def shape(node):
    return [shape(child) for child in node["children"]] or node["label"]


@pytest.fixture
def build(subtab):
    def call(*arguments, stdin=b""):
        return subtab("tah", "build", *arguments, "-f", "json", stdin=stdin).json["hierarchies"]

    return call


@pytest.fixture
def trees(subtab, tmp_path):
    path = tmp_path / "trees.json"
    table = "x,pet\n" + "".join(
        f"{x},{pet}\n" for x, pet in zip([1, 2, 10, 11, 50, 52], "aabcdd", strict=True)
    )
    assert subtab("tah", "build", "-", "-o", path, stdin=table).code == 0
    return path


def root(path, at=0):
    return json.loads(path.read_text())["hierarchies"][at]["root"]


def test_every_column_gets_a_tree_whose_counts_add_up(build):
    found = build(PENGUINS)
    assert len(found) == 8
    for tree in found:
        for node in nodes(tree["root"]):
            assert not node["children"] or node["count"] == sum(
                c["count"] for c in node["children"]
            )
    assert found[2]["root"]["count"] == 342


@pytest.mark.parametrize("method", ["informed", "pki"])
def test_weights_and_exclusions_steer_the_clusters(build, method):
    def pairs(*options):
        (tree,) = build("-", "--columns", "pet", "--method", method, *options, stdin=PETS)
        return {" and ".join(leaves(node)) for node in nodes(tree["root"])}

    assert "hen and jay" in pairs()
    assert {"cat and jay", "dog and hen"} <= pairs("--weight", "home=10")
    assert {"cat and jay", "dog and hen"} <= pairs("--exclude", "legs,skin")


def test_nary_clusters_and_the_popularity_threshold(build):
    (tree,) = build("-", "--columns", "pet", "--exclude", "home", "--nary", stdin=PETS)
    assert shape(tree["root"]) == [["cat", "dog", "fox"], ["hen", "jay"]]
    (tree,) = build("-", "--columns", "pet", "--popularity", 3, stdin=PETS)
    assert tree["root"]["children"][-1]["values"] == ["fox", "jay"]


def test_by_builds_a_tree_for_each_context(build):
    found = build(PENGUINS, "--columns", "body_mass_g", "--by", "species")
    sizes = {tree["context"]["value"]: tree["root"]["count"] for tree in found}
    assert sizes == {"Adelie": 151, "Chinstrap": 68, "Gentoo": 123}


def test_counts_are_exact_past_the_sample_and_rare_values_get_evidence(build, parquet):
    path = parquet(
        "SELECT i % 100 AS x, CASE WHEN i % 40000 = 7 THEN 'rare' ELSE 'k' || i % 4 END AS kind, "
        "i % 2 AS odd FROM range(120000) AS t(i)"
    )
    numbers, kinds = build(path, "--columns", "x,kind")
    assert (numbers["sampled"], numbers["root"]["count"]) == (False, 120000)
    assert numbers["root"]["error"] == pytest.approx(33.33)
    assert (kinds["sampled"], kinds["evidence"]["seen"][-1]) == (True, 3)


def test_too_many_values_are_sampled_or_refused(subtab, build, parquet, monkeypatch):
    monkeypatch.setattr(reader, "MOST_VALUES", 1000)
    path = parquet("SELECT i / 7 AS x, 'k' || i AS key FROM range(50000) AS t(i)")
    (tree,) = build(path, "--leaf-size", 10000)
    assert (tree["sampled"], tree["root"]["count"], tree["root"]["high"]) == (
        True,
        50000,
        49999 / 7,
    )
    assert subtab("tah", "build", path, "--columns", "key").fails(3, "over 1,000 distinct")


def test_show_draws_to_a_depth_and_exports_mermaid(subtab, trees):
    drawn = subtab("tah", "show", trees, "--columns", "x", "--depth", 1).out
    assert "├─ 1 to 11" in drawn and "1 to 2 " not in drawn
    mermaid = subtab("tah", "show", trees, "--columns", "x", "-f", "mermaid").out
    assert 't1n1 --> t1n3["50 to 52 (2 rows, error 1)"]' in mermaid
    assert subtab("tah", "show", trees, "-f", "json").out == trees.read_text()


def test_users_text_stays_text(subtab):
    table = 'a,b\n"x""] --> <b>\x1b",1\ny,1\n'
    assert '"]' not in subtab("tah", "build", "-", "-f", "mermaid", stdin=table).out.replace(
        '"]\n', ""
    )
    assert "\x1b" not in subtab("tah", "build", "-", stdin=table).out


def test_a_file_is_rebuilt_only_with_force(subtab, trees):
    assert subtab("tah", "build", PENGUINS, "-o", trees).fails(2, "--force")
    assert subtab("tah", "build", PENGUINS, "-o", trees, "--force").code == 0


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["move", "10..11", "@3"], [["1", "2"], [["10", "11"], "50", "52"]]),
        (["add", "mid", "2..10"], [["1", ["2", "10"], "11"], ["50", "52"]]),
        (["delete", "@2"], [["1", "2"], ["10", "11"], ["50", "52"]]),
        (["prune", "1 to 11"], ["1 to 11", ["50", "52"]]),
        (["add", "all", "@2", "@3"], [[["1", "2"], ["10", "11"]], ["50", "52"]]),
    ],
)
def test_edits_reshape_the_tree(subtab, trees, words, expected):
    other = root(trees, 1)
    assert subtab("tah", "edit", trees, "--columns", "x", *words).code == 0
    assert (shape(root(trees)), root(trees, 1)) == (expected, other)


def test_edits_compute_the_figures_again(subtab, trees):
    subtab("tah", "edit", trees, "--columns", "x", "move", "11", "@3")
    right = root(trees)["children"][1]
    assert (right["count"], right["error"]) == (3, pytest.approx(2 * (39 + 41 + 2) / 9))
    subtab("tah", "edit", trees, "--columns", "pet", "add", "ends", "a", "d")
    (ends,) = (node for node in nodes(root(trees, 1)) if node["name"] == "ends")
    assert (ends["count"], ends["correlation"]) == (4, 0)


def test_a_range_can_be_carved_out_of_a_leaf(subtab, trees):
    subtab("tah", "edit", trees, "--columns", "x", "prune", "@2")
    assert subtab("tah", "edit", trees, "--columns", "x", "add", "mid", "2..10").code == 0
    assert shape(root(trees)["children"][0]) == ["1", "mid", "11"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["x", "delete", "50"], "lose 50"),
        (["x", "delete", "@1"], "root"),
        (["x", "move", "1", "@3"], "overlap"),
        (["x", "move", "@2", "@4"], "into itself"),
        (["x", "add", "ends", "1", "52"], "overlap"),
        (["x", "add", "mid", "2..10"], 'overlap "low"'),
        (["x", "name", "@3", "low"], "two nodes"),
        (["x", "name", "lwo", "tiny"], 'did you mean "low"'),
        (["x", "name", "@3"], "NODE NAME"),
        (["x", "rename", "@3", "a"], 'did you mean "name"'),
        (["pet", "name", "@1", "a"], "both a name and a value"),
        (["x,pet", "name", "@1", "all"], "choose one with --columns"),
    ],
)
def test_a_refused_edit_leaves_the_file_as_it_was(subtab, trees, words, message):
    subtab("tah", "edit", trees, "--columns", "x", "name", "@4", "low")
    before = trees.read_bytes()
    assert subtab("tah", "edit", trees, "--columns", *words).fails(2, message)
    assert trees.read_bytes() == before


def test_a_joint_tree_survives_its_file(subtab, tmp_path):
    path = tmp_path / "map.json"
    subtab("tah", "build", AIRPORTS, "--columns", "lat,lon", "--joint", "--greedy", "-o", path)
    assert subtab("tah", "show", path, "-f", "json").out == path.read_text()
    assert subtab("tah", "edit", path, "move", "@4", "@3").fails(2, "overlap")


def test_a_file_that_lost_a_leaf_is_damaged(subtab, trees):
    document = json.loads(trees.read_text())
    del document["hierarchies"][0]["root"]["children"][1]
    trees.write_text(json.dumps(document))
    assert subtab("tah", "show", trees).fails(3, "damaged", "no leaf holds 50 to 52")


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--joint", "--columns", "species,year"], 2, '"species"'),
        (["--by", "bill_length_mm"], 3, "at most 100"),
        (["--weight", "sex"], 2, "COLUMN=NUMBER"),
        (["--weight", "sex=-1"], 2, "0 or more"),
        (["--where", "year = 0"], 2, "no row has a value"),
    ],
)
def test_bad_options_get_one_line(subtab, options, code, message):
    assert subtab("tah", "build", PENGUINS, *options).fails(code, message)


def test_bins_speak_of_named_nodes(subtab, tmp_path):
    path = tmp_path / "trees.json"
    subtab("tah", "build", FLIGHTS, "--columns", "distance,carrier,air_time", "-o", path)
    subtab("tah", "edit", path, "--columns", "distance", "add", "long", "2000..")
    subtab("tah", "edit", path, "--columns", "carrier", "add", "legacy", "AA", "DL", "UA")
    columns = subtab("bin", FLIGHTS, "--tah", path, "-f", "json").json["columns"]
    counts = {c["name"]: {b["label"]: b["count"] for b in c["bins"]} for c in columns}
    query = "SELECT countif(distance >= 2000), countif(carrier IN ('AA', 'DL', 'UA')) FROM"
    expected = duckdb.sql(f"{query} '{FLIGHTS}'").fetchall()[0]
    assert (counts["distance"]["long"], counts["carrier"]["legacy"]) == expected
    assert len(counts["air_time"].keys() - {"missing", "invalid"}) == 5


def test_counting_in_bulk_gives_the_same_trees(subtab, monkeypatch, tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(
        """SELECT i % 3 = 0 AS flag, ['é', 'Z', 'a', ' ', NULL][i % 5 + 1] AS word, [i % 2] AS list,
            if(i % 9 = 0, 'nan'::FLOAT, (i % 7 / 10)::FLOAT) AS share,
            2::BIGINT << 60 | i % 300 AS big,
            if(i % 50 = 0, 'oops', i % 4 || ['', '.0'][i % 3 % 2 + 1]) AS price,
            DATE '2024-01-01' + (i % 6)::INTEGER AS day, NULL::INTEGER AS nothing
        FROM range(31000) AS t(i)"""
    ).write_parquet(str(path))
    singly = subtab("tah", "build", path, "-f", "json").json
    monkeypatch.setattr("subtab_cli.hierarchy.reader._MANY_COLUMNS", 0)
    monkeypatch.setattr("subtab_cli.hierarchy.reader.count_combinations", None)
    assert subtab("tah", "build", path, "-f", "json").json == singly


def test_empty_columns_share_one_note(subtab):
    result = subtab("tah", "build", "-", stdin="a,b,c\n1,,\n2,,\n")
    assert result.fails(0, "left out b and c (empty)")


def test_the_list_of_commands_says_what_each_does(subtab):
    assert "Example" not in subtab("tah", "--help").out.split("Commands:")[1]


def test_a_result_has_the_forms_of_the_command(subtab):
    result = subtab_cli.tah_build(PENGUINS, columns="body_mass_g,island")
    command = "tah", "build", PENGUINS, "--columns", "body_mass_g,island"
    assert result.to_json() == subtab(*command, "-f", "json").out
    assert result.to_mermaid(1) == subtab(*command, "-f", "mermaid", "--depth", 1).out
    assert result.to_arrow().num_rows == sum(len(tree.ids) for tree in result.hierarchies)
    assert "draw(depth=0)" in repr(result) and "draw(depth=0)" not in result.draw(depth=0)
    assert "--depth 0" in subtab(*command).out


def test_a_result_stands_for_its_file(trees):
    result = subtab_cli.tah_show(trees)
    assert subtab_cli.tah_show(result).to_json() == trees.read_text()
    edited = subtab_cli.tah_edit(result, "name", "@2", "low", columns="x")
    assert result.to_json() == trees.read_text()
    subtab_cli.tah_edit(trees, "name", "@2", "low", columns="x")
    assert edited.to_json() == trees.read_text() != result.to_json()


def test_bins_come_from_a_result(tmp_path):
    trees = subtab_cli.tah_build(PENGUINS, columns="body_mass_g")
    named = subtab_cli.tah_edit(trees, "name", "@2", "light", "@3", "heavy")
    subtab_cli.bin(PENGUINS, columns="body_mass_g", tah=named).save(tmp_path / "bins.json")
    (column,) = json.loads((tmp_path / "bins.json").read_text())["columns"]
    assert [each["label"] for each in column["bins"]][:2] == ["light", "heavy"]


def test_a_range_of_dates_takes_dates_and_no_bare_year(subtab, tmp_path):
    path = tmp_path / "days.json"
    subtab("tah", "build", "-", "-o", path, stdin="day\n2023-05-01\n2024-02-01\n2024-03-01\n")
    assert subtab("tah", "edit", path, "add", "new", "2024..").fails(2, 'no node "2024.."')
    assert subtab("tah", "edit", path, "add", "new", "2024-01-01..").code == 0
    assert shape(root(path)) == ["2023-05-01", ["2024-02-01", "2024-03-01"]]


def test_a_value_of_the_wrong_type_is_located(subtab, trees):
    document = json.loads(trees.read_text())
    document["hierarchies"][0]["root"]["children"][1]["name"] = 5
    trees.write_text(json.dumps(document))
    assert subtab("tah", "show", trees).fails(3, "damaged", "root.children[1].name")


def test_python_errors_name_keywords():
    with pytest.raises(UsageError, match=r"^greedy is a way to build joint trees"):
        subtab_cli.tah_build(PENGUINS, greedy=True)


def test_help_says_that_columns_choose_the_trees(subtab):
    assert "The trees of these columns." in subtab("tah", "build", "--help").out
