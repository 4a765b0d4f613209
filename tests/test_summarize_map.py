"""A tour's map, its target, and the facets of the whole table."""

import duckdb
import numpy as np
import pytest
from helpers import FLIGHTS, PENGUINS

from subtab_cli.api.summarize import open_tour, summarize
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import Coded
from subtab_cli.explore.tour.space import SegmentSpace
from subtab_cli.explore.tour.splits import Splitter
from subtab_cli.explore.tour.unions import unions_of
from subtab_cli.render.summarize import TourView
from subtab_cli.table.schema.column import Column

#: `kind` decides x and y. `won` depends on `coin` alone, which goes with nothing else.
PLANTED = """
    SELECT i // 4 % 2 AS coin, ['a', 'b', 'c', 'd'][i % 4 + 1] AS kind,
        (i % 4 IN (0, 2))::INT * 100 + i * 7 % 131 AS x,
        CASE WHEN i % 4 > 0 OR i % 3 > 0 THEN (i % 4 > 1)::INT * 100 + i * 11 % 127 END AS y,
        CASE WHEN i % 50 > 0 THEN i // 8 % 10 < 1 + 7 * coin END AS won
    FROM range(1600) AS rows(i)
"""


def test_the_map_divides_nearly_all_rows_and_fits_a_screen():
    tour = summarize(FLIGHTS, steps=1)
    sets = tour.steps[0].sets
    held = " + ".join(f"coalesce({each.where}, false)::INT" for each in sets)
    ((most, covered),) = duckdb.sql(f"SELECT max({held}), sum({held}) FROM '{FLIGHTS}'").fetchall()
    assert (most, covered) == (1, sum(each.count for each in sets))
    assert covered >= 0.9 * tour.rows
    assert len(sets) >= 4
    assert all(1 <= len(each.items) <= 3 and each.contrasts for each in sets)
    lines = list(TourView(tour).terminal(80))
    assert len(lines) <= 22
    assert max(line.cell_len for line in lines) <= 80


def test_the_map_cuts_where_other_columns_differ(parquet):
    sets = summarize(parquet(PLANTED), steps=1, exclude="won", k=4).steps[0].sets
    assert {each.description for each in sets} == {f"kind = {kind}" for kind in "abcd"}


def test_independent_columns_get_only_the_first_cut(parquet):
    columns = "i % 2 AS a, i // 2 % 3 AS b, i // 6 % 5 AS c, i // 30 % 4 AS d"
    tour = summarize(parquet(f"SELECT {columns} FROM range(600) AS rows(i)"), steps=1)
    assert [each.contrasts for each in tour.steps[0].sets] == [(), ()]


def test_long_names_give_a_smaller_map_and_not_a_longer_screen(parquet):
    asked = "How satisfied were you with the way that we dealt with item"
    columns = ", ".join(f'(i >> {at // 2} & 1) * 3 + i % 3 AS "{asked} {at}"' for at in range(8))
    tour = summarize(parquet(f"SELECT {columns} FROM range(960) AS rows(i)"), steps=1)
    assert sum(each.count for each in tour.steps[0].sets) == 960
    assert len(list(TourView(tour).terminal(80))) <= 22


@pytest.mark.parametrize(
    ("target", "number"),
    [
        ("won", "won::INT"),
        ("won=false", "(NOT won)::INT"),
        ("y", "y"),
        ("kind=b", "(kind = 'b')::INT"),
    ],
)
def test_each_segment_has_the_exact_rate_or_mean_of_the_target(subtab, parquet, target, number):
    path = parquet(PLANTED)
    tour = subtab("summarize", path, "--target", target, "--steps", 2, "-f", "json").json
    assert tour["target"] not in tour["attributes"]
    for each in (each for step in tour["steps"] for each in step["sets"]):
        means = f"avg({number}) FILTER ({each['where']}), avg({number})"
        (exact,) = duckdb.sql(f"SELECT {means} FROM '{path}'").fetchall()
        assert (each["target"]["mean"], each["target"]["overall"]) == pytest.approx(exact)


def test_a_target_steers_the_map_and_the_steps(subtab, parquet):
    path = parquet(PLANTED)
    first, _, third = summarize(
        path, target="won", steps=3, operator="facet", attribute="kind"
    ).steps
    assert [each.description for each in first.sets] == ["coin = 1", "coin = 0"]
    assert third.attribute == "coin"
    assert summarize(path, exclude="won", operator="facet").steps[-1].attribute != "coin"
    command = "summarize", path, "--target", "won", "--steps", 1
    assert "won = true (45%)" in subtab(*command).out
    assert "target_value,target_mean" in subtab(*command, "-f", "csv").out


def test_a_target_of_several_values_names_the_commonest():
    sets = summarize(PENGUINS, target="species", steps=1).steps[0].sets
    assert {each.target.value for each in sets} == {"Adelie", "Chinstrap", "Gentoo"}
    assert min(each.target.mean for each in sets) > 0.9


def test_a_state_keeps_its_target_and_a_facet_of_the_whole_table(subtab, tmp_path):
    command = "summarize", PENGUINS, "--state", tmp_path / "s.json", "-f", "json"
    facet = "--operator", "facet", "--attribute", "island"
    _, islands = subtab(*command, *facet, "--target", "body_mass_g").json["steps"]
    assert (islands["origin"], sum(each["count"] for each in islands["sets"])) == (0, 344)
    _, again, species = subtab(*command, "--set", 0, "--attribute", "species").json["steps"]
    assert again == islands
    assert [round(each["target"]["mean"]) for each in species["sets"]] == [3701, 3733, 5076]


def test_an_open_tour_suggests_the_step_that_it_takes():
    with open_tour(PENGUINS) as session:
        suggested = session.suggestion()
        session.step()
        step = session.tour().steps[-1]
    assert (step.origin, step.operator, step.attribute) == tuple(vars(suggested).values())


@pytest.fixture
def space():
    """Ranges with gaps, categories with `other` and gaps, and a number of few values."""
    bins = (
        ColumnBins.of_ranges(Column("x", "DOUBLE"), [1, 2, 3]),
        ColumnBins.of_values(Column("c", "VARCHAR"), "pqrs"),
        ColumnBins.of_values(Column("n", "BIGINT"), [1.0, 2.0, 3.0, 4.0]),
    )
    rng = np.random.default_rng(0)
    x = rng.choice([0, 1, 2, 3, 5], 500)
    codes = [x, rng.choice([0, 1, 2, 3, 4, 6], 500), (x // 2 + rng.integers(3, size=500)) % 4]
    return SegmentSpace(
        Coded(bins, np.array(codes)), 10, 2, target=rng.normal(size=(500, 1)) + (x == 2)[:, None]
    )


@pytest.mark.parametrize(
    ("segment", "words", "where"),
    [
        ((1, 2), "x 1 to <3", "x >= 1 AND x < 3"),
        ((0, 1, 4), "x < 2 or missing", "(x < 2 OR x IS NULL)"),
        ((0, 1, 2, 3), "x is not missing", "x IS NOT NULL"),
        ((5, 6), "c = p or q", "c IN ('p', 'q')"),
        ((5, 6, 7, 9), "c is not s", "c IS NOT NULL AND NOT (c = 's')"),
        ((5, 9, 10), "c is not q, r or s (or is missing)", None),
        ((12, 13, 14), "n >= 2", "n IN (2, 3, 4)"),
    ],
)
def test_a_union_of_bins_reads_as_one_condition(space, segment, words, where):
    (union,) = unions_of(space.items, segment)
    assert union.words == words
    assert where in (None, union.predicate.where)


def test_the_best_cut_and_the_separation_match_a_plain_analysis_of_variance(space):
    def explained(parts):
        own = [space.target[space.members(part)] for part in parts]
        return sum(len(each) * (each.mean() - np.vstack(own).mean()) ** 2 for each in own) / 500

    (split,) = Splitter(space).best((0, 1, 2), 1)
    assert split.parts == ((0, 1), (2,))
    assert split.gain == pytest.approx(explained(split.parts), rel=0.05)
    assert space.summary(split.parts).separation == pytest.approx(explained(split.parts))
