"""Maps, rules and patterns on tables whose obvious findings are definitions or gaps."""

import pytest

import subtab_cli
from subtab_cli.render.summarize import TourView


@pytest.fixture
def jobs(parquet):
    """`works` restates `hours`, and depends on `kids`. `shop_no` is a code that follows `day`."""
    return parquet(
        "SELECT hours, hours > 0 AS works, kids, day, day * 100 + hash(i, 3) % 100 AS shop_no "
        "FROM (SELECT i, i % 2 AS kids, (hash(i, 1) % 30)::INT AS day, "
        "if(hash(i) % 10 < 8 - 5 * kids, 10 + hash(i, 2) % 40, 0)::INT AS hours "
        "FROM range(1200) r(i))"
    )


@pytest.fixture
def injuries(parquet):
    """`hurt` is recorded mostly on the old form, and depends only on `fled`."""
    return parquet(
        "SELECT if(i % 3 = 0, 'old', 'new') AS form, if(hash(i) % 4 = 0, 'yes', 'no') AS fled, "
        "CASE WHEN form = 'old' OR hash(i, 2) % 10 = 0 THEN "
        "if(hash(i, 1) % 10 < if(fled = 'yes', 9, 3), 'yes', 'no') END AS hurt "
        "FROM range(3000) r(i)"
    )


def named(step):
    return {column for segment in step.sets for column, _ in segment.items}


def test_a_tour_avoids_a_column_that_restates_the_target(jobs):
    steps = subtab_cli.summarize(jobs, target="works", steps=2).steps
    assert "kids" in named(steps[0])
    assert "hours" not in named(steps[0]) | named(steps[1])
    asked = subtab_cli.summarize(jobs, target="works", attribute="hours")
    assert named(asked.steps[-1]) == {"hours"}


def test_a_map_uses_a_restating_column_if_no_other_tells_anything(jobs):
    tour = subtab_cli.summarize(jobs, target="works", exclude="kids", steps=1)
    assert "hours" in named(tour.steps[0])


def test_ranges_of_codes_neither_name_nor_describe_a_map(jobs):
    tour = subtab_cli.summarize(jobs, steps=1)
    assert "shop_no" not in str(tour)


def test_a_later_step_fits_a_screen(parquet):
    path = parquet(
        "SELECT 'kind ' || i % 12 AS kind, i % 12 * 3 + hash(i) % 5 AS size, "
        "repeat(if(i // 12 % 2 = 0, 'a', 'b'), 60) AS side FROM range(2400) r(i)"
    )
    with subtab_cli.open_tour(path, bin_count=12) as session:
        session.step(0, "facet", "side")
        session.step(1, "facet", "size")
        tour = session.tour()
    lines = list(TourView(tour).screen(tour.steps[-1], 80))
    assert len(tour.steps[-1].sets) == 10
    assert len(lines) == 23


def test_a_segment_with_few_known_targets_says_how_few(injuries):
    tour = subtab_cli.summarize(injuries, target="hurt", attribute="form")
    old = next(each for each in tour.steps[-1].sets if each.items == (("form", "old"),))
    new = next(each for each in tour.steps[-1].sets if each is not old)
    assert old.target.known == old.count
    assert f"form = new ({new.target.known} known)" in str(tour)


def test_being_recorded_is_no_rule_about_a_targets_value(injuries):
    found = subtab_cli.rules(injuries, target="hurt")
    valued = [rule for rule in found if rule.conclusion[0].bin != "missing"]
    assert valued
    assert all("fled" in {item.column for item in rule.premise} for rule in valued)


def test_a_pattern_compares_the_rows_that_have_a_target(injuries):
    shown = " ".join(str(subtab_cli.patterns(injuries, target="hurt").round()).split())
    assert "hurt is missing: 90% here" in shown
    assert "overall, where known" in shown


def test_a_flag_that_a_threshold_defines_goes_with_its_column(parquet):
    path = parquet(
        "SELECT (hash(i) % 80)::INT AS age, if(age >= 70, 'yes', 'no') AS senior, "
        "hash(i, 1) % 9 AS other FROM range(1000) r(i)"
    )
    assert [group.names for group in subtab_cli.rules(path).groups] == [("age", "senior")]
