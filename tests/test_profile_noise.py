"""Where a detector must tell a fault from a fact that looks like one."""

import random
from datetime import date, timedelta

import duckdb
import pyarrow
import pycountry
import pytest

from subtab_cli.api.profile import profile
from subtab_cli.quality.causes import Related
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.render.profile import ProfileView

DAYS = [date(2020, 1, 1) + timedelta(at) for at in range(200)]


@pytest.fixture
def alarms(tmp_path):
    """The kinds and counts of the warnings and errors on a table, given by its columns."""

    def found(**columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        path = tmp_path / "t.csv"
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        findings = profile(path).findings
        serious = (f for f in findings if f.severity != "info" and f.kind != "duplicate-rows")
        return [(f.kind, f.count) for f in serious]

    return found


def reports(wrong):
    """Ten reports on each of 60 things. `wrong(source, rng)` says whether a cell is off."""
    rng = random.Random(1)
    rows = [(thing, source) for thing in range(60) for source in range(10)]
    columns = {"thing": [100 + 3 * t for t, _ in rows], "source": [s for _, s in rows]}
    for name in "abcd":
        right = [rng.randrange(500) for _ in range(60)]
        columns[name] = [rng.randrange(500) if wrong(s, rng) else right[t] for t, s in rows]
    return columns


def test_a_dirty_column_is_put_to_the_vote(alarms):
    unreliable = alarms(**reports(lambda source, rng: source > 6 and rng.random() < 0.8))
    assert [kind for kind, _ in unreliable] == ["broken-dependency"] * 4
    scattered = alarms(**reports(lambda _, rng: rng.random() < 0.25))
    assert [kind for kind, _ in scattered].count("broken-dependency") == 4


def test_the_vote_is_a_detector_of_its_own():
    columns = reports(lambda source, rng: source > 6 and rng.random() < 0.8)
    table = pyarrow.table(columns)
    voted = profile(table, detectors="truth_discovery").findings
    assert sorted(one.columns for one in voted) == [("thing", name) for name in "abcd"]
    assert profile(table, detectors="dependencies,truth_discovery").findings == voted


def test_a_measure_that_things_share_blames_no_cell(alarms):
    sizes = [at % 20 for at in range(400)]
    cylinders = [size // 5 + 3 for size in sizes]
    cylinders[0] = cylinders[41] = 6
    assert not alarms(litres=[1 + size / 4 for size in sizes], cylinders=cylinders)
    assert alarms(model=sizes, cylinders=cylinders) == [("broken-dependency", 2)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["USA"] * 250 + ["Japan"] * 50 + ["Europe"] * 50, []),
        (["USA"] * 250 + ["Thailand", "Palau"], []),
        (["M", "F"] * 200 + ["Male", "Female"] * 8, [("variants", 16)]),
        (["open", "closed"] * 200 + ["op", "clo"] * 8, [("variants", 16)]),
        (["A", "B", "O"] * 200 + ["AB", "BC"] * 8, []),
        (["red", "green"] * 200 + ["17", "4.5"], [("type-error", 2)]),
        (["none", "some"] * 200 + ["0"] * 12, []),
        ([1, 2, 3, 4, 5] * 80 + [11, 22, 33, 44], [("extreme", 4)]),
        ([0] * 300 + [1] * 90 + [2] * 20 + [3] * 3 + [8], []),
        ([1, 2, 3, 4, 5] * 80 + [-1] * 4, [("disguised-missing", 4)]),
        ([at / 20 for at in range(150)] + [-0.4, -0.8, -2.1, -3.2, -4.4], []),
        (["OR", "WA", "CA", "TX", "NY", "FL"] * 50 + ["NA"] * 3, [("disguised-missing", 3)]),
    ],
)
def test_one_column(alarms, cells, expected):
    assert alarms(value=cells) == expected


def test_codes_may_mix_letters_and_digits(alarms):
    rng = random.Random(2)
    letters = ["".join(rng.choices("ABCDEFGHIJKLMNOPQRSTUVWXYZ", k=3)) for _ in range(460)]
    assert not alarms(code=sorted({*letters, *(f"{at:02}G" for at in range(40))}))


def test_a_decline_is_no_level_shift(alarms):
    rng = random.Random(3)

    def falling(days):
        drops = (min(max(at - 100, 0) / days, 1) for at in range(200))
        return [round(900 - 100 * drop + rng.gauss(0, 1), 2) for drop in drops]

    assert not alarms(day=DAYS, jobs=falling(12))
    assert alarms(day=DAYS, jobs=falling(1)) == [("level-shift", 99)]


def test_the_ends_of_huge_integers_are_exact(tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(f"SELECT {2**62} + i AS id FROM range(1, 60) r(i)").write_parquet(str(path))
    (column,) = ProfileView(profile(path)).json()["columns"]
    assert (column["min"], column["max"]) == (str(2**62 + 1), str(2**62 + 59))


def test_integers_that_doubles_blur_are_no_measures(tmp_path):
    path = tmp_path / "t.parquet"
    rows = f"SELECT {2**62} + i AS big, i * 6.0 AS x, i * 7.0 AS y FROM range(60) r(i)"
    duckdb.sql(rows).write_parquet(str(path))
    assert not profile(path).findings


def test_a_two_is_wrong_in_a_flag_but_not_in_a_count(alarms):
    cells = [2] * 5 + [0, 1] * 200
    assert alarms(is_member=cells) == [("frequency", 5)]
    assert not alarms(garages=cells)


def test_a_third_answer_is_wrong_only_if_it_is_rare(alarms):
    assert alarms(paid=["maybe"] * 8 + ["yes", "no"] * 200) == [("frequency", 8)]
    assert not alarms(paid=["maybe"] * 60 + ["yes", "no"] * 200)


def test_negated_shares_are_wrong_but_not_rates_that_pass_through_zero(alarms):
    rng = random.Random(1)
    shares = [round(rng.betavariate(1, 6), 3) for _ in range(1000)]
    assert alarms(x=[-each for each in shares[:15]] + shares[15:]) == [("extreme", 15)]
    for mean in (0.17, 0.2, 0.25):
        assert not alarms(x=[round(rng.gauss(mean, 0.1), 3) for _ in range(1000)])


def test_a_group_with_one_of_the_rows_is_no_cause():
    def cause(flagged_share):
        related = Related("country", "value", 0.8, "Palau", flagged_share, 0.001)
        return Finding("missing", ("city",), Severity.WARNING, 12, "", "", related=(related,)).cause

    assert cause(1 / 12) is None
    assert cause(4 / 12).group == "Palau"


def names(count, seed):
    """Pronounceable names, each of which occurs once."""
    rng = random.Random(seed)
    parts = [a + b for a in "bdfgklmnprstv" for b in ("a", "e", "i", "o", "an", "er", "in", "on")]
    return sorted({"".join(rng.choices(parts, k=4)).title() for _ in range(count)})


def test_a_name_with_its_own_state_is_no_misspelling(alarms):
    towns = names(300, 1)
    rows = [(town, f"s{at % 40}") for at, town in enumerate(towns) for _ in range(2)]
    rows += [("Reading", "s1")] * 12

    def with_row(*row):
        town, state = zip(*rows, row, strict=True)
        return alarms(town=town, state=state)

    assert with_row("Redding", "s1") == [("variants", 1)]
    assert not with_row("Redding", "s2")


def test_a_name_that_reads_like_the_others_is_no_misspelling(alarms):
    towns = [*names(400, 2), "Atlanta", "Clarion", *["Clinton"] * 9]
    assert dict(alarms(town=[*towns, "Clxnton"]))["variants"] == 1
    assert "variants" not in dict(alarms(town=[*towns, "Clanton"]))


def test_regions_among_countries_are_no_alarm(alarms):
    countries = [country.name for country in pycountry.countries if "," not in country.name][:80]
    regions = ["Africa", "Channel Islands", "Yugoslavia", "World", "Euro area"]
    assert not alarms(country=[*countries, "Russia", "Turkey"])
    assert not alarms(country=countries + regions)
    assert not alarms(country=(countries + regions) * 10)
    assert alarms(country=countries * 10 + regions) == [("type-error", 5)]


def test_holidays_are_no_missing_records(alarms):
    working = [day for at in range(1100) if (day := DAYS[1] + timedelta(at)).weekday() < 5]
    open_ = [day for day in working if (day.month, day.day) not in ((1, 1), (7, 4), (12, 25))]
    assert not alarms(day=open_)
    assert alarms(day=open_[:60] + open_[66:]) == [("missing-records", 6)]
    assert alarms(day=working[:60] + working[61:]) == [("missing-records", 1)]


def test_the_few_values_among_zeros_are_no_outliers(alarms):
    assert not alarms(ink=[0] * 2000 + [5, 6, 7, 8, 9, 10] + list(range(100, 250, 6)))
    assert alarms(ink=[0] * 2000 + list(range(1, 100)) + [9000, 9500]) == [("extreme", 2)]


def test_varied_text_is_a_key_only_by_its_name(alarms):
    cells = [f"#{at * 7919 % 65536:06}" for at in range(100)]
    assert "key-violation" not in dict(alarms(colour=cells + cells[:7], n=range(107)))
    assert dict(alarms(part_no=cells + cells[:7], n=range(107)))["key-violation"] == 7


def dates_after(lag, rows=1000):
    """Random days, and for each the day that is `lag(row, rng)` days later."""
    rng = random.Random(4)
    first = rng.choices(DAYS, k=rows)
    return first, [day + timedelta(lag(at, rng)) for at, day in enumerate(first)]


def test_a_date_before_the_one_that_it_follows(tmp_path):
    a, b = dates_after(lambda at, rng: rng.randint(0, 7) if at % 100 else -rng.randint(3, 9))
    c = [day + timedelta(2) for day in b]
    path = tmp_path / "t.csv"
    path.write_text("a,b,c\n" + "".join(f"{x},{y},{z}\n" for x, y, z in zip(a, b, c, strict=True)))
    (found,) = profile(path, detectors=["orders"]).findings
    assert (found.columns, found.severity, found.count) == (("b", "a"), "warning", 10)


def test_lags_that_thin_out_through_zero_are_wrong_only_by_name(alarms):
    a, b = dates_after(lambda _, rng: round(rng.gauss(10, 5)))
    assert "broken-order" not in dict(alarms(planned=a, actual=b))
    early = sum(y < x for x, y in zip(a, b, strict=True))
    assert dict(alarms(order_date=a, ship_date=b))["broken-order"] == early


def test_a_time_on_the_day_itself_is_not_after_it(alarms):
    a, b = dates_after(lambda at, rng: rng.randint(1, 7) if at % 100 else 0)
    ordered = [f"{day} {at % 24:02}:30:00" for at, day in enumerate(a)]
    assert "broken-order" not in dict(alarms(ordered=ordered, shipped=b))


def test_a_rare_list_of_tags_is_no_misspelling(alarms):
    common = ["Action|Crime|Thriller", "Comedy|Drama|Romance"] * 300
    others = [*common, "Action|Comedy|Thriller", "Action|Crime|Thriller|War"]
    assert alarms(n=range(602), tags=others) == []
    assert alarms(n=range(601), tags=[*common, "Action|Crime|Thrillre"]) == [("variants", 1)]
