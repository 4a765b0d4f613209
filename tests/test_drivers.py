import numpy as np
import pyarrow
import pytest
from helpers import PENGUINS

from subtab_cli import drivers
from subtab_cli.table import table as tables


def planted(rows=4000, seed=0):
    """Churn is 60% among the young in the north, and 10% elsewhere. They also spend more."""
    rng = np.random.default_rng(seed)
    age, region = rng.integers(18, 80, rows), rng.choice(["north", "south", "east", "west"], rows)
    inside = (age < 40) & (region == "north")
    churn = rng.random(rows) < np.where(inside, 0.6, 0.1)
    columns = {"age": age, "region": region, "noise": rng.normal(size=rows), "churn": churn}
    return columns | {"spend": np.exp(rng.normal(1.5 * inside))}, inside


def test_a_rate_gets_its_segment_with_exact_figures():
    columns, inside = planted()
    found = drivers(pyarrow.table(columns), target="churn", ignore="spend")
    (segment,), churn = found.segments, columns["churn"]
    assert set(segment.where.split(" AND ")) == {"age < 40", "region = 'north'"}
    assert (segment.count, segment.level) == (inside.sum(), pytest.approx(churn[inside].mean()))
    assert segment.share == pytest.approx(churn[inside].sum() / churn.sum())
    assert found.targets[0].level == pytest.approx(churn.mean())
    assert [each.column for each in found.columns] == ["region", "age"]
    assert found.columns[0].groups[-1].label == "north"


def test_a_segment_is_found_wherever_its_columns_stand_in_a_wide_table():
    columns, inside = planted()
    rng = np.random.default_rng(1)
    noise = [(f"x{at}", rng.integers(0, 9, len(inside))) for at in range(120)]
    age, region, churn = ((name, columns[name]) for name in ("age", "region", "churn"))
    table = pyarrow.table(dict([churn, *noise[:60], age, *noise[60:], region]))
    (segment,) = drivers(table, target="churn").segments
    assert set(segment.where.split(" AND ")) == {"age < 40", "region = 'north'"}


def test_a_mean_leaves_unknown_values_out_but_counts_their_rows():
    columns, inside = planted()
    columns["spend"][::10], columns["spend"][1] = np.nan, np.inf
    known = inside & np.isfinite(columns["spend"])
    (segment,) = drivers(pyarrow.table(columns), target="spend", ignore="churn").segments
    assert (segment.count, segment.known) == (inside.sum(), known.sum())
    assert segment.level == pytest.approx(columns["spend"][known].mean())


@pytest.mark.parametrize("seed", range(3))
def test_chance_gives_nothing(seed):
    columns, _ = planted(seed=seed)
    rng = np.random.default_rng(seed + 10)
    columns["claim"] = (rng.random(4000) < 0.005) * rng.lognormal(5, 2, 4000)
    for target in ("noise", "claim"):
        found = drivers(pyarrow.table(columns), target=target)
        assert not found.segments and not found.columns
        assert "No segment differs" in repr(found)


def test_a_column_that_restates_the_target_is_set_aside():
    columns, inside = planted()
    columns["status"] = np.where(columns["churn"], "left", "stayed")
    found = drivers(pyarrow.table(columns), target="churn=true", ignore="spend")
    assert [(each.column, each.words) for each in found.restating] == [("status", "status = left")]
    assert [each.count for each in found.segments] == [inside.sum()]


def test_a_column_that_accounts_for_gaps_is_the_answer():
    tenure = np.arange(2000) % 70
    data = pyarrow.table({"tenure": tenure, "paid": np.where(tenure == 0, np.nan, 1.0)})
    assert [each.where for each in drivers(data, target="paid=missing").segments] == ["tenure = 0"]


def test_a_trend_gives_its_two_ends_and_no_nested_segments():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 5000)
    found = drivers(pyarrow.table({"x": x, "y": x + rng.normal(0, 20, 5000)}), target="y")
    assert sorted(each.high for each in found.segments) == [False, True]
    assert all(each.share is None and 0.1 < each.count / 5000 < 0.4 for each in found.segments)


def test_an_event_that_the_sample_hardly_has_is_fetched(monkeypatch):
    monkeypatch.setattr(tables, "SAMPLE_ROWS", 250)
    monkeypatch.setattr(tables, "FEWEST_SAMPLE_ROWS", 250)
    at = np.arange(50_000)
    data = pyarrow.table({"shop": at % 20, "fraud": at % 1000 == 7})
    found = drivers(data, target="fraud")
    assert [(s.where, s.count, s.level) for s in found.segments] == [("shop = 7", 2500, 0.02)]
    assert max(group.level for group in found.columns[0].groups) < 0.03


def test_each_class_gets_a_segment_whose_where_selects_it(subtab):
    found = subtab("drivers", PENGUINS, "--target", "species", "-f", "json").json
    assert len({each["target"] for each in found["segments"]}) == 3
    for each in found["segments"]:
        rows = subtab("rows", PENGUINS, "--where", each["where"], "-f", "csv").out
        assert len(rows.splitlines()) - 1 == each["count"]


@pytest.mark.parametrize("format_", ["table", "csv", "markdown"])
def test_every_form_names_the_segment(subtab, format_):
    result = subtab("drivers", PENGUINS, "--target", "body_mass_g", "-f", format_)
    assert result.code == 0 and "212" in result.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give --target"),
        (["--target", "sex,island"], "takes one column"),
        (["--target", "species=Gento"], 'did you mean "Gentoo"'),
        (["--target", "sex", "--ignore", "sex"], "names the target"),
        (["--target", "island", "--where", "species = 'Gentoo'"], "is always Biscoe"),
        (["--target", "island=Biscoe", "--where", "species = 'Gentoo'"], "is always Biscoe"),
        (["--target", "id", "--sql", "SELECT row_number() OVER () AS id, * FROM t"], "identifies"),
        (["--target", "sex", "--where", "false", "-q"], "no rows"),
    ],
)
def test_a_target_with_nothing_to_explain_gets_one_line(subtab, options, message):
    assert subtab("drivers", PENGUINS, *options).fails(2, message)


def test_a_long_where_stays_on_one_line(subtab, parquet):
    name = "a long name " * 12 + "indeed"
    path = parquet(
        f"SELECT if(i < 100, '{name}', 'ab'[i % 2 + 1]) AS plan, i < 90 OR i % 7 = 0 AS churn "
        "FROM range(600) t(i)"
    )
    assert f"--where \"plan = '{name}'\"\n" in subtab("drivers", path, "--target", "churn").out
