"""`relax`, against brute force and as users run it."""

import shlex
from itertools import product

import duckdb
import numpy as np
import pytest
from helpers import AIRPORTS, FLIGHTS, PENGUINS

import subtab_cli
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy import reader
from subtab_cli.hierarchy.scales import fit_compression
from subtab_cli.relaxation import search

NO_FLIGHT = "origin = 'LGA' AND dest = 'SFO'"
PLAYERS = """name,position,height,team
a,guard,70,red
b,guard,72,red
c,guard,77,blue
d,center,81,blue
e,center,86,green
f,center,,green
"""


@pytest.fixture
def relax(subtab):
    def call(source, *options, stdin=b""):
        return subtab("relax", source, *options, "-f", "json", stdin=stdin).json

    return call


@pytest.fixture
def players(tmp_path):
    (path := tmp_path / "players.csv").write_text(PLAYERS)
    return path


def count(path, where):
    return duckdb.sql(f"SELECT count(*) FROM '{path}' WHERE {where}").fetchall()[0][0]


def spread(values):
    return np.abs(values[:, None] - values).mean()


def test_no_flight_from_lga_to_sfo(subtab, relax):
    found = relax(FLIGHTS, "--where", NO_FLIGHT)
    assert found["blame"].startswith("dest = 'SFO' leaves none")
    assert [step["column"] for step in found["steps"]] == ["origin"]
    assert count(FLIGHTS, found["where"]) == found["count"] > 0
    assert found["differing"][0] == ["origin"]
    assert "EWR*" in subtab("relax", FLIGHTS, "--where", NO_FLIGHT).out


@pytest.mark.parametrize("seed", range(4))
def test_the_widening_has_the_least_error_of_all(subtab, relax, tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows, target = rng.integers(0, 40, (60, 2)), rng.integers(-5, 45, 2)
    table, trees = tmp_path / "t.csv", tmp_path / "t.json"
    np.savetxt(table, rows, "%d", ",", header="x,y", comments="")
    subtab("tah", "build", table, "-o", trees)

    def generalizations(node, values, wanted):
        start = min(sorted(values), key=lambda value: abs(value - wanted))
        while node:
            yield (min(node["low"], wanted) <= values) & (values <= max(node["high"], wanted))
            node = next((c for c in node["children"] if c["low"] <= start <= c["high"]), None)
        yield values == wanted

    roots = [t["root"] for t in subtab("tah", "show", trees, "-f", "json").json["hierarchies"]]
    distances = (np.abs(rows - target) / [spread(values) for values in rows.T]).mean(axis=1)
    masks = [a & b for a, b in product(*map(generalizations, roots, rows.T, target))]
    where = f"x = {target[0]} AND y = {target[1]}"
    found = relax(table, "--where", where, "--at-least", 5, "--tah", trees)
    assert found["error"] == pytest.approx(min(distances[m].mean() for m in masks if m.sum() >= 5))
    assert found["distances"] == pytest.approx(sorted(distances[np.array(found["rows"]) - 1]))
    assert count(table, found["where"]) == found["count"]


def test_pkis_error_between_categories_is_one_minus_their_cosine(relax):
    table = "a,b,c\nx,p,1\nx,q,1\ny,p,2\nz,r,3\n"
    found = relax("-", "--where", "a = 'x' AND c + 0 = 2", "--method", "pki", stdin=table)
    assert (found["rows"], found["error"]) == ([3], pytest.approx(1 - 0.5 / (1.5 * 2) ** 0.5))


@pytest.mark.parametrize(
    ("where", "expected", "rows"),
    [
        ("height = 76", "height BETWEEN 76 AND 77", [3]),
        ("height > 100", "height >= 86", [5]),
        ("60 > height", "height <= 70", [1]),
        ("height IN (0, 99)", "(height BETWEEN 0 AND 70 OR height BETWEEN 86 AND 99)", [5, 1]),
        ("height > 72 AND height < 75", "height BETWEEN 72 AND 74", [2]),
        (
            "height = 75 and position = 'guard'",
            "height BETWEEN 75 AND 77 AND position = 'guard'",
            [3],
        ),
        ("height = 70", "height = 70", [1]),
        ("height = 71 AND (name LIKE 'a%' OR false)", None, [1]),
    ],
)
def test_numbers_start_from_the_nearest_leaf(relax, players, where, expected, rows):
    found = relax(players, "--where", where)
    assert (found["where"], found["rows"]) == (expected or found["where"], rows)
    assert count(players, found["where"]) == len(rows)


def test_dates_and_numbers_with_bad_cells(relax):
    table = "day,price\n2024-01-01,5\n2024-03-01,oops\n2024-03-09,7\n2024-09-01,9\n"
    assert relax("-", "--where", "day = DATE '2024-03-07'", stdin=table)["rows"] == [3]
    assert relax("-", "--where", "day = '2024-3-7'", stdin=table)["rows"] == [3]
    assert relax("-", "--where", "price = 20", "--at-least", 4, stdin=table)["rows"] == [4, 3, 1]


def test_a_missing_value_is_never_near(subtab, players):
    result = subtab("relax", players, "--where", "height = 90", "--at-least", 6, "-f", "json")
    assert result.fails(0, "found 5 rows of the 6")
    assert 6 not in result.json["rows"]


def test_controls(relax, players):
    def widened(*options):
        found = relax(players, "--where", "position = 'guard' AND height = 81", *options)
        return [step["column"] for step in found["steps"]], found["rows"][0]

    assert widened() == (["height"], 3)
    for options in [["--fixed", "height"], ["--order", "position"], ["--weight", "height=9"]]:
        assert widened(*options) == (["position"], 4)
    assert widened("--fixed", "position", "--reject", "height=77") == (["height"], 2)


def test_rejected_categories_are_left_out(relax):
    found = relax(FLIGHTS, "--where", NO_FLIGHT, "--fixed", "dest", "--reject", "origin=EWR")
    assert found["count"] == count(FLIGHTS, "origin = 'JFK' AND dest = 'SFO'")
    assert count(FLIGHTS, found["where"]) == found["count"]


@pytest.mark.parametrize("cap", [["--max-level", "1"], ["--max-error", "0.2"]])
def test_a_cap_gives_what_is_within_it_and_says_so(subtab, players, cap):
    result = subtab("relax", players, "--where", "height = 76", "--at-least", 4, *cap, "-f", "json")
    assert result.fails(0, "found 1 row of the 4", *cap)
    assert result.json["rows"] == [3]
    assert result.json["shortfall"] in result.err


def test_a_name_is_a_value_in_its_context(subtab, relax, players, tmp_path):
    trees = tmp_path / "trees.json"
    subtab("tah", "build", players, "--columns", "height", "--by", "position", "-o", trees)
    for context in ("guard", "center"):
        subtab("tah", "edit", trees, "--context", context, "name", "@3", "tall")
    options = ["--tah", trees, "--fixed", "position", "--where"]
    assert relax(players, *options, "position = 'guard' AND height = 'tall'")["rows"] == [3]
    assert relax(players, *options, "position = 'center' AND height = 'tall'")["rows"] == [5]
    assert relax(players, *options, "position = 'guard' AND height < 'tall'")["rows"] == [1, 2]
    assert subtab("relax", players, *options, "height = 'tall'").fails(2, "where position =")


def test_names_of_groups_and_of_joint_nodes(subtab, relax, players, tmp_path):
    trees = tmp_path / "trees.json"
    subtab("tah", "build", players, "--columns", "team", "-o", trees)
    subtab("tah", "edit", trees, "add", "cool", "blue", "green")
    assert relax(players, "--tah", trees, "--where", "team = 'cool'")["rows"] == [3, 4, 5, 6]
    subtab("tah", "build", AIRPORTS, "--columns", "lat,lon", "--joint", "-o", trees, "--force")
    subtab("tah", "edit", trees, "name", "@3", "north")
    found = relax(AIRPORTS, "--tah", trees, "--where", "lat = 'north'")
    assert found["count"] == count(AIRPORTS, "lat > 50")


def test_points_and_rows_get_the_true_nearest(subtab, relax, tmp_path):
    places = np.array(duckdb.sql(f"SELECT lat, lon FROM '{AIRPORTS}'").fetchall())
    scales = [spread(values) for values in places.T]

    def truth(point):
        return (
            np.argsort((np.abs(places - point) / scales).sum(axis=1), kind="stable") + 1
        ).tolist()

    trees = tmp_path / "map.json"
    subtab("tah", "build", AIRPORTS, "--columns", "lat,lon", "--joint", "-o", trees)
    for options in [["--near", "lat=49,lon=-100"], ["--where", "lat = 49 AND lon = -100"]]:
        assert relax(AIRPORTS, *options, "--at-least", 12)["rows"] == truth([49, -100])[:12]
    for options in [["--on", "lat,lon"], ["--tah", trees]]:
        found = relax(AIRPORTS, "--like", 700, *options)
        assert found["rows"] == truth(places[699])[1:11]
    assert found["expected_error"] == found["neighbourhoods"][0]["error"] > 0
    capped = relax(AIRPORTS, "--like", 700, "--tah", trees, "--max-level", 0, "--at-least", 50)
    assert 0 < capped["count"] < 50


def test_like_mixes_numbers_and_categories_and_obeys_the_controls(relax):
    found = relax(PENGUINS, "--like", 1, "--fixed", "island", "--where", "year = 2009")
    assert {(line[1], line[7]) for line in found["cells"]} == {("Torgersen", 2009)}
    assert found["distances"] == sorted(found["distances"])


def test_like_on_a_wide_table_with_gaps_everywhere(subtab, tmp_path):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 9, (100, 120)).astype(str)
    cells[1:][rng.random((99, 120)) < 0.04] = ""
    header = ",".join(f"c{at}" for at in range(120))
    np.savetxt(path := tmp_path / "t.csv", cells, "%s", ",", header=header, comments="")
    found = subtab("relax", path, "--like", 1, "-f", "json").json
    compared = [found["columns"].index(name) for name in found["compared"]]
    assert len(found["rows"]) == 10 and len(compared) > 20
    assert all(line[at] is not None for line in found["cells"] for at in compared)
    assert len(subtab("relax", path, "--like", 1).out.splitlines()) < 40


def test_too_many_widenings_are_narrowed_down(subtab, monkeypatch):
    monkeypatch.setattr(search, "MOST_WIDENINGS", 16)
    where = "bill_length_mm > 60 AND body_mass_g < 3000 AND flipper_length_mm > 230"
    result = subtab("relax", PENGUINS, "--where", where, "--at-least", 7, "-f", "json")
    assert result.fails(0, "too many widenings") and result.json["count"] >= 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--where", "team = 'gren' AND height = 1", "--fixed", "team"], 'did you mean "green"?'),
        (["--where", "height = 1", "--reject", "team=gren"], 'did you mean "green"?'),
        (["--where", "team = 'xxx'"], "it holds blue, green and red"),
        (["--where", "height < 0 or height > 99"], "(height < 0 or height > 99) cannot be"),
        (["--where", "name LIKE 'z%'"], "name LIKE 'z%' cannot be widened"),
        (["--where", "height = 1", "--fixed", "height"], "--fixed leaves no condition"),
        (["--where", "height > 80 AND height < 70"], "contradict"),
        (["--where", "height = 'tall'"], "names no node"),
        (["--where", "hieght = 1"], 'did you mean "height"'),
        (["--where", "height ="], "syntax error"),
        (["--where", "height = 1", "--at-least", "0"], "at least 1"),
        (["--like", "7"], "no row 7"),
        (["--like", "red"], "name its column in --series"),
        (["--like", "6", "--on", "height"], "no value to compare"),
        ([], "nothing to relax"),
    ],
)
def test_bad_input_gets_one_line(subtab, players, options, message):
    assert subtab("relax", players, *options).fails(2, message)


def test_an_empty_preview_prints_a_command_that_runs(subtab, tmp_path):
    (path := tmp_path / "it's $x.csv").write_text(PLAYERS)
    where = """position = 'guard' AND "height" BETWEEN 80 AND 90"""
    notes = subtab(path, "--where", where, "--columns", "name").err
    assert '"height" BETWEEN 80 AND 90 leaves none of the 3 rows' in notes
    (command,) = (line.split("run: ")[1] for line in notes.splitlines() if "run: " in line)
    assert shlex.split(command) == ["subtab", "relax", str(path), "--where", where]
    assert subtab(*shlex.split(command)[1:]).code == 0


@pytest.mark.parametrize(
    ("where", "rows"),
    [("team = 'RED'", [1, 2]), ("team = 'gren'", [5, 6]), ("team = 'Bleu' AND height = 80", [4])],
)
def test_a_misspelled_value_is_relaxed_to_the_real_one(subtab, players, where, rows):
    command = shlex.split(subtab(players, "--where", where).err.split("run: ")[1])
    found = subtab(*command[1:], "-f", "json").json
    assert (found["rows"], found["asked"], found["steps"][0]["level"]) == (rows, where, 0)
    assert "team" in found["differing"][0] and count(players, found["where"]) == len(rows)


def test_the_nearest_category_is_tried_before_its_whole_group(relax):
    table = "kind,size,new\n" + "far,100,n\na,1,y\nb,2,y\nc,3,y\nd,4,y\n" * 9
    found = relax("-", "--where", "kind = 'far' AND new = 'y'", "--fixed", "new", stdin=table)
    assert found["where"] == "kind IN ('far', 'd') AND new = 'y'"


@pytest.mark.parametrize(
    ("typed", "meant"), [("Mar", "March"), ("U.K.", "United Kingdom"), ("Mey", "May")]
)
def test_an_abbreviation_finds_its_value_among_many(relax, typed, meant):
    names = ["May", "March", "United Kingdom", *(f"ukulele {at}" for at in range(300))]
    found = relax("-", "--where", f"name = '{typed}'", stdin="\n".join(["name", *names]))
    assert found["where"] == f"name = '{meant}'"


@pytest.mark.parametrize("asked", [46, 47, 52, 53])
def test_the_nearest_row_is_found_across_a_cut(relax, asked):
    table = "x,new\n" + "".join(
        f"{x},{'y' if x in (41, 48, 51, 58) else 'n'}\n" for x in range(100)
    )
    table = table.replace("48,y", "48,n") if asked < 50 else table.replace("51,y", "51,n")
    found = relax("-", "--where", f"x = {asked} AND new = 'y'", "--fixed", "new", stdin=table)
    nearest = {46: {41, 51}, 47: {51}, 52: {48}, 53: {48, 58}}[asked]
    assert nearest <= {row - 1 for row in found["rows"]}


def test_a_far_category_is_named_among_many(relax):
    table = (
        "kind,size,new\n" + "".join(f"k{at},{at},n\n" for at in range(60)) * 3 + "far,900,y\n" * 3
    )
    found = relax("-", "--where", "kind = 'k0' AND new = 'y'", "--fixed", "new", stdin=table)
    assert found["where"] == "kind IN ('k0', 'far') AND new = 'y'"


def test_other_spellings_come_before_other_values(relax):
    table = "land,n\nusa,1\nU.S.A.,9\nPeru,1\n"
    found = relax("-", "--where", "land = 'usa'", "--at-least", 2, stdin=table)
    assert (found["where"], found["rows"]) == ("land IN ('usa', 'U.S.A.')", [1, 2])


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("team = 'xxx'", "it holds blue, green and red"),
        ("name LIKE 'z%' AND height = 70", "name LIKE 'z%' cannot be widened"),
        ("height > 80 AND height < 70", "contradict"),
    ],
)
def test_an_empty_preview_suggests_no_command_that_would_fail(subtab, players, where, message):
    notes = subtab(players, "--where", where).err
    assert message in notes and "subtab relax" not in notes


def test_only_heavy_tails_are_compressed():
    def compressed(numbers):
        return fit_compression(*np.unique(numbers, return_counts=True)) is not None

    rng = np.random.default_rng(0)
    bulk = rng.normal(40, 5, 500)
    assert not any(map(compressed, [bulk, -bulk, rng.random(500), np.arange(500.0) % 50 // 49]))
    heavy = [rng.lognormal(9, 1, 500), rng.standard_cauchy(500), np.append(bulk, -99999)]
    assert all(map(compressed, heavy))


def test_a_heavy_tail_is_measured_by_ratios(relax, parquet):
    path = parquet(
        "SELECT floor(exp(i / 40))::INT AS shares, 3 * shares AS likes FROM range(40, 520) AS t(i)"
    )
    asked = "--where", "shares < 100 AND likes > 1200"
    bound = int(relax(path, *asked, "--fixed", "likes")["where"].split()[2])
    assert 400 < bound <= 800
    near = "--near", "shares=100000,likes=30"
    by_ratio, by_difference = (
        relax(path, *near, "--weight", "likes=2", "--method", method)
        for method in ("informed", "cobase")
    )
    assert by_ratio["cells"][0] == [10, 30] and by_ratio["error"] != by_difference["error"]
    errors = [relax(path, "--where", f"shares <= {n}")["error"] for n in (1, 0)]
    assert 0.05 < errors[0] < errors[1]


def test_a_condition_may_use_a_column_that_is_not_selected(relax, players):
    found = relax(players, "--where", "height = 76", "--columns", "name")
    assert found["cells"] == [["c", 77]]


def test_the_printed_command_reads_the_table_in_the_same_way(subtab, players):
    options = ["--where", "height = 1", "--skip", "0", "--type", "team=text"]
    command = shlex.split(subtab(players, *options).err.split("run: ")[1])
    assert command[3:] == options
    assert subtab(*command[1:]).code == 0


@pytest.mark.parametrize(
    ("where", "first"),
    [
        ("(name = 'a' or name = 'e') and height = 85", "(name = 'a' or name = 'e')"),
        ("((name = 'a') or (name = 'e')) and height = 85", "((name = 'a') or (name = 'e'))"),
    ],
)
def test_an_or_stays_as_typed(relax, players, where, first):
    found = relax(players, "--where", where)
    assert (found["where"], found["rows"]) == (f"{first} AND height BETWEEN 85 AND 86", [5])


def test_the_blame_for_a_single_row(relax, players):
    found = relax(players, "--where", "name = 'a' AND height = 72")
    assert found["blame"] == "height = 72 rules out the only row with name = 'a'"


def test_a_control_on_a_column_that_is_not_compared_gets_a_note(subtab, players):
    command = "relax", players, "--where", "height = 76"
    assert subtab(*command, "--weight", "team=2").fails(0, "not on team")
    assert not subtab(*command, "--weight", "height=2").err


def test_the_row_asked_for_stands_above_those_like_it(subtab, players):
    shown = subtab("relax", players, "--like", 2, "--on", "height", "--at-least", 1).out
    asked, nearest = (line.split() for line in shown.split("─\n")[1].splitlines()[:2])
    assert (asked[:3], nearest[0]) == (["2", "asked", "72"], "1")


def test_like_counts_only_the_columns_whose_scale_the_sample_cannot_tell(
    relax, parquet, monkeypatch
):
    path = parquet(
        "SELECT hash(i) % 1000 AS even, (i % 5000 = 1)::INT AS rare, 'k' || i % 3 AS kind "
        "FROM range(60000) AS t(i)"
    )
    counted, count_combinations = [], reader.count_combinations

    def counting(table, columns, *rest):
        counted.append(columns[0].name)
        return count_combinations(table, columns, *rest)

    monkeypatch.setattr(reader, "count_combinations", counting)
    assert relax(path, "--like", 1)["sampled"] and counted == ["rare", "kind"]
    assert not relax(path, "--like", 1, "--on", "even,rare")["sampled"]


def test_categories_may_hold_any_character(relax, parquet):
    words = "['a' || chr(1) || 'b', 'c' || chr(2), 'it''s' || chr(0)]"
    path = parquet(f"SELECT {words}[i + 1] AS word, i AS n, i = 0 AS first FROM range(3) AS t(i)")
    assert relax(path, "--like", 3, "--on", "word", "--method", "pki")["distances"] == [0.5, 1]


def test_like_compares_over_a_thousand_text_columns(subtab, parquet):
    cells = ", ".join(f"if(i % 6 = {at % 5}, 'aa', 'bb') AS c{at}" for at in range(1010))
    path = parquet(f"SELECT {cells} FROM range(12) r(i)")
    assert subtab("relax", path, "--like", 1, "--at-least", 1, "-f", "json").json["rows"] == [7]


def test_python_takes_built_hierarchies_and_gives_the_commands_json(relax, players):
    result = subtab_cli.relax(players, where="height = 76", tah=subtab_cli.tah_build(players))
    assert result.to_dict() == relax(players, "--where", "height = 76")
    assert result.to_arrow()["row"].to_pylist() == [3]
    assert "height BETWEEN 76 AND 77" in repr(result)


def test_python_errors_name_keywords(players):
    with pytest.raises(UsageError, match=r"^order is for widening where; use weights with like"):
        subtab_cli.relax(players, like=1, order="height")


@pytest.fixture
def works(tmp_path):
    (path := tmp_path / "works.csv").write_text(
        "artist,sold,price,size\n"
        '"Hockney, David",2024-03-06 23:50:00,10,1\n'
        '"Rego, Paula",2024-03-07 15:00:00,20,2\n'
        '"Rego, Paula",2024-03-07 18:00:00,21,9\n'
        '"Doig, Peter",2024-03-08 00:00:00,22,9\n'
        '"Doig, Peter",2024-03-09 09:00:00,23,9\n'
    )
    return path


def test_a_value_is_found_by_its_words(relax, works):
    assert relax(works, "--where", "artist = 'david hockney'")["rows"] == [1]


def test_a_date_stands_for_its_day_but_midnight_does_not(relax, works):
    assert relax(works, "--where", "sold = '2024-03-07'")["rows"] == [2, 3]
    assert relax(works, "--where", "sold = '2024-03-07 00:00'")["rows"] == [1]


def test_a_condition_reaches_no_further_than_its_answers(relax, works):
    found = relax(works, "--where", "price <= 10 AND size < 3", "--at-least", 2, "--fixed", "size")
    assert (found["where"], found["rows"]) == ("price <= 20 AND size < 3", [1, 2])


def test_like_takes_a_condition(relax, subtab, works):
    assert relax(works, "--like", "price = 21") == relax(works, "--like", 3)
    assert "no row has price = 5" in subtab("relax", works, "--like", "price = 5").err
