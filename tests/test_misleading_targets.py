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


def test_rules_and_patterns_avoid_a_column_that_restates_the_target(jobs, caplog):
    rules = subtab_cli.rules(jobs, target="works")
    assert {item.column for rule in rules for item in rule.premise} == {"kids"}
    first = subtab_cli.patterns(jobs, target="works").round().patterns[0]
    assert [item.column for item in first.items] == ["kids"]
    assert caplog.text.count("set aside for restating the target: hours") == 2
    assert "hours" in str(subtab_cli.rules(jobs, target="works", all=True))
    assert "hours" in str(subtab_cli.rules(jobs, target="works", exclude="kids"))


def test_a_targets_gaps_take_one_rule_and_steer_no_round(parquet):
    path = parquet(
        "SELECT i % 5 AS site, hash(i) % 2 AS fled, "
        "if(site = 0, hash(i, 1) % 10 < 3 + 4 * fled, NULL) AS hurt FROM range(2000) r(i)"
    )

    def about_gaps(target):
        return sum(r.conclusion[0].is_gap for r in subtab_cli.rules(path, target=target))

    assert about_gaps("hurt") == 1 < about_gaps("hurt=missing")
    first = subtab_cli.patterns(path, target="hurt").round().patterns[0]
    assert [item.column for item in first.items] == ["fled"]


def test_a_first_round_does_not_follow_a_pattern_with_its_opposite(parquet):
    path = parquet(
        "SELECT i % 2 AS kids, hash(i) % 3 AS town, "
        "hash(i, 1) % 100 < 10 + 60 * kids + 15 * (town = 0)::INT AS works FROM range(2000) r(i)"
    )
    shown = subtab_cli.patterns(path, target="works", k=2).round().patterns
    assert {item.column for pattern in shown for item in pattern.items} == {"kids", "town"}


def test_a_rule_within_a_surer_one_is_left_out(parquet):
    path = parquet(
        "SELECT i % 10 < 4 AS electric, if(i % 10 = 0, 'Volt', 'make ' || hash(i) % 3) AS make, "
        "if(electric OR hash(i, 1) % 4 = 0, 'low', 'high') AS cost FROM range(2000) r(i)"
    )
    assert [*map(str, subtab_cli.rules(path, target="cost=low"))] == [
        "electric = true → cost = low"
    ]


def test_columns_that_are_almost_constant_do_not_go_together(parquet):
    path = parquet(
        "SELECT (i = 5)::INT AS a, (i = 6)::INT AS b, (i = 7)::INT AS c, (i = 8)::INT AS d "
        "FROM range(9000) r(i)"
    )
    assert not subtab_cli.rules(path).groups


def test_a_tour_refuses_the_gaps_of_a_column_that_has_none(jobs):
    with pytest.raises(subtab_cli.UsageError, match='"kids" is never missing'):
        subtab_cli.summarize(jobs, target="kids=missing")


def test_the_flags_of_a_one_hot_encoding_are_one_group(parquet):
    flags = ", ".join(f"(i % 4 = {at})::INT AS q{at}" for at in range(3))
    found = subtab_cli.rules(parquet(f"SELECT {flags}, hash(i) % 2 AS coin FROM range(400) r(i)"))
    assert [group.names for group in found.groups] == [("q0", "q1", "q2")]


def test_a_moderate_rise_in_a_rare_target_is_a_rule(parquet):
    path = parquet(
        "SELECT i % 5 = 0 AS smokes, hash(i) % 100 < if(smokes, 13, 8) AS ill FROM range(9000) r(i)"
    )
    assert [*map(str, subtab_cli.rules(path, target="ill=true"))] == ["smokes = true → ill = true"]
