"""Learned checks report drift and pass, and fail on damage."""

import re
from datetime import date, timedelta

import duckdb
import pytest

from subtab_cli.api.check import check, learn_checks


def sales(week, rows=3000, start="2024-01-01"):
    """A week of sales in twelve teams, made in office hours. Each team has its own price level."""
    return f"""
        SELECT TIMESTAMP '{start}' + to_days({7 * week} + (i * 7 // {rows})::INT)
                + to_seconds(8 * 3600 + (hash(h, 1) % 36000)::INT) AS sold,
            ['Alder', 'Birch', 'Cedar', 'Elm', 'Fir', 'Hazel', 'Larch', 'Maple', 'Oak', 'Pine',
                'Rowan', 'Yew'][(h % 12)::INT + 1] AS team,
            ['open', 'paid', 'void'][(hash(h, 2) % 3)::INT + 1] AS status,
            (h % 12 + 1)::INT * (100 + (hash(h, 3) % 20)::INT) AS units,
            round(5 + hash(h, 4) % 50000 / 100, 2) AS amount,
            round(12 + 3 * sin(i / 200) + hash(h, 5) % 50 / 100, 1) AS celsius,
            hash(h, 6) % 2 = 0 AS online
        FROM (SELECT i, hash(i, {week}) AS h FROM range({rows}) r(i))"""


NEW_TEAM = f"SELECT * REPLACE ('QA' AS team, units % 90 + 1500 AS units) FROM ({sales(3, 500)})"


def learned_from(folder, *queries):
    paths = [folder / f"good{at}.parquet" for at in range(len(queries))]
    for path, query in zip(paths, queries, strict=True):
        duckdb.sql(query).write_parquet(str(path))
    return learn_checks(*paths)


@pytest.fixture(scope="module")
def weekly(tmp_path_factory):
    return learned_from(tmp_path_factory.mktemp("weekly"), *map(sales, range(3)))


@pytest.fixture(scope="module")
def ample(tmp_path_factory):
    return learned_from(tmp_path_factory.mktemp("ample"), sales(0, 100_000))


def named(report, severity):
    return [each.name for each in report.failures if each.severity == severity]


def changed(column, value, one_in=1):
    chosen = f"hash(sold, units) % {one_in} = 0"
    return f"SELECT * REPLACE (if({chosen}, {value}, {column}) AS {column}) FROM t"


def test_the_next_batch_has_nothing_to_report(weekly, parquet):
    assert check(parquet(sales(3)), expect=weekly).failures == []


@pytest.mark.parametrize(
    ("change", "reported"),
    [
        (f"FROM t UNION ALL {NEW_TEAM}", "team: values"),
        ("SELECT * REPLACE (replace(team, 'Oak', 'Teak') AS team) FROM t", "team: includes"),
        (changed("amount", "round(amount * 1.6, 2)"), "amount: distribution"),
        (changed("celsius", "round(celsius - 14, 1)"), "celsius: distribution"),
        (sales(3, 6000), "table: rows"),
        (sales(2), "sold: newer_than"),
    ],
)
def test_drift_is_reported_and_passes(weekly, parquet, change, reported):
    report = check(parquet(f"WITH t AS ({sales(3)}) {change}"), expect=weekly)
    assert named(report, "error") == []
    assert reported in named(report, "warning")


@pytest.mark.parametrize(
    ("change", "caught_by"),
    [
        (f"FROM t UNION ALL ({changed('team', 'team || 2')} LIMIT 300)", ": unique"),
        ("FROM t WHERE team <> 'Oak'", "team: includes"),
        (changed("team", "team[:2]", 10), "team: one_spelling"),
        (changed("team", "team || ' '", 10), "team: one_spelling"),
        (changed("team", "'#REF!'", 10), "team: one_spelling"),
        (changed("team", "reverse(team)", 10), "team: distinct"),
        (changed("units", "units * 2", 10), "units: near"),
        (changed("celsius", "-celsius", 10), "celsius: near"),
        (changed("amount", "round(amount)"), "amount: decimals"),
        (changed("sold", "sold - INTERVAL 5 HOUR"), "sold: daily_cycle"),
        ("FROM t WHERE sold < '2024-01-25'", "sold: period"),
        (sales(-2), "sold: newer_than"),
    ],
)
def test_damage_fails(weekly, parquet, change, caught_by):
    report = check(parquet(f"WITH t AS ({sales(3)}) {change}"), expect=weekly)
    assert any(name.endswith(caught_by) for name in named(report, "error"))


def test_the_order_of_the_rows_does_not_matter(weekly, parquet):
    assert check(parquet(f"FROM ({sales(3)}) ORDER BY amount"), expect=weekly).failures == []


def test_what_never_happened_in_much_data_is_not_tolerated(ample, parquet):
    batch = f"""
        SELECT * EXCLUDE (n) REPLACE (
            CASE n WHEN 1 THEN NULL WHEN 2 THEN -9999999 ELSE amount END AS amount,
            if(n = 3, 'lost', status) AS status, if(n = 4, TIMESTAMP '2999-01-01', sold) AS sold)
        FROM (SELECT *, row_number() OVER () AS n FROM ({sales(1, 100_000)}))"""
    report = check(parquet(batch), expect=ample, no_rows=True)
    assert {each.name: each.count for each in report.failures} == dict.fromkeys(
        ["amount: not_missing", "amount: range", "status: values", "sold: not_future"], 1
    )


def test_a_live_feed_must_stay_fresh(tmp_path):
    start = date.today() - timedelta(days=14)
    text = learned_from(tmp_path, *(sales(week, 300, start) for week in (0, 1)))
    assert re.search(r'fresh = "1[78] days"', text)  # two intervals and a weekend


def test_postgresql_truth_values_are_booleans(weekly, tmp_path):
    rows = duckdb.sql(f"SELECT * REPLACE (if(online, 't', 'f') AS online) FROM ({sales(3)})")
    rows.write_csv(str(path := tmp_path / "export.csv"))
    assert check(path, expect=weekly).failures == []


@pytest.mark.parametrize(("odd", "code"), [("<5", 0), ("65+", 0), ("5x", 1)])
def test_bounds_among_numbers_are_answers(subtab, odd, code):
    cells = (odd if i % 40 == 0 else 5 + i * 7 % 53 for i in range(400))
    assert (
        subtab(
            "check", "-", stdin="id,n\n" + "".join(f"{i},{n}\n" for i, n in enumerate(cells))
        ).code
        == code
    )


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("near = { by = 'sex' }", "needs a factor"),
        ("median = {}", "needs min or max"),
        ("daily_cycle = [1, 2]", "needs 24"),
    ],
)
def test_incomplete_checks_are_refused(subtab, tmp_path, text, problem):
    (file := tmp_path / "c.toml").write_text(f"[columns.a]\n{text}")
    assert subtab("check", "-", "--expect", file, stdin="a\n1\n").fails(2, problem)


def test_a_column_that_slips_by_a_row_fails(parquet, tmp_path):
    batch = """
        SELECT ['s', 'm', 'l'][(hash(i) % 3)::INT + 1] AS size,
            ['bag', 'box', 'crate'][(hash(if(i % 3 = 0, -i, i + {})) % 3)::INT + 1] AS packing
        FROM range({}, {}) r(i)"""
    learned = learned_from(tmp_path, batch.format(0, 0, 900))
    assert check(parquet(batch.format(0, 900, 1800)), expect=learned).passed
    slipped = check(parquet(batch.format(1, 900, 1800)), expect=learned)
    assert named(slipped, "error") == ["size: goes_with"]
