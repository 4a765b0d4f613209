"""Learning a checks file."""

import tomllib

import duckdb
import pytest
from helpers import FLIGHTS, PENGUINS

from subtab_cli.api.check import check, learn_checks
from subtab_cli.quality.checks.suggest.tolerance import rate_limit
from subtab_cli.table.engine.local import Engine


def orders(month, rows=2000):
    """A month of orders. Its dates, counter and identifiers follow those of the month before."""
    return f"""
        SELECT i AS order_no, 'ORD-' || i AS reference, {month} AS mes,
            DATE '2024-01-01' + ({month} * 30 + j * 28 // {rows})::INTEGER AS placed,
            'Zorblat' || chr(97 + (h % 5)::INTEGER) AS customer_name,
            'zorblat' || h % 900 || '@example.com' AS c5,
            ['Rome', 'Bern', 'Oslo', 'Graz'][(h % 40 % 4)::INTEGER + 1] AS city,
            'S' || h % 40 AS shop,
            CASE WHEN j % 200 = 0 THEN 'new{month}' WHEN hash(h) % 3 = 0 THEN 'card' ELSE 'cash' END
                AS payment,
            round(10 + {month} / 4 + hash(h, 1) % 9000 / 100, 2) AS price,
            CASE WHEN hash(h, 2) % 100 >= 3 + {month} / 4 THEN (hash(h, 3) % 30)::INT END AS days
        FROM (SELECT j, {month * rows * 2} + j AS i, hash(i) AS h FROM range({rows}) r(j))"""


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    duckdb.sql(orders(2)).write_parquet(str(folder / "good.parquet"))
    learn_checks(folder / "good.parquet", to=folder / "checks.toml")
    return folder / "checks.toml"


@pytest.mark.parametrize("month", [2, 3, 7])
def test_later_batches_pass_though_they_moved_on(learned, parquet, month):
    report = check(parquet(orders(month, 2000 + 30 * month)), expect=learned)
    assert report.passed
    # Each month has a way of paying of its own, which is drift.
    assert [each.name for each in report.failures] == ["payment: values"] * (month != 2)


def errors(report):
    return [each.name for each in report.failures if each.severity == "error"]


def tenth(column, spoiled):
    return f"SELECT * REPLACE (if(order_no % 10 = 3, {spoiled}, {column}) AS {column}) FROM t"


@pytest.mark.parametrize(
    ("spoil", "caught_by"),
    [
        (tenth("price", "price * 100"), "price: range"),
        (tenth("price", "price * 0.4536"), "price: decimals"),
        (tenth("payment", "upper(payment)"), "payment: one_spelling"),
        (tenth("customer_name", "lower(customer_name)"), "customer_name: one_spelling"),
        (tenth("days", "NULL"), "days: not_missing"),
        (tenth("city", "'Rome'"), "city: fixed_by shop"),
        (tenth("reference", "'ORD-1'"), "reference: unique"),
        (tenth("placed", "DATE '1970-01-01'"), "placed: range"),
        ("SELECT * REPLACE (50.25::DOUBLE AS price) FROM t", "price: top_share"),
        ("SELECT * REPLACE (days // 4 AS days) FROM t", "days: median"),
        ("SELECT * REPLACE (days::VARCHAR AS days) FROM t", "days: type"),
        ("SELECT * EXCLUDE (shop) FROM t", "shop: type"),
        ("FROM t UNION ALL FROM t", "table: unique"),
        ("FROM t LIMIT 1000", "table: rows"),
    ],
)
def test_spoiled_batches_fail(learned, parquet, spoil, caught_by):
    report = check(parquet(f"WITH t AS ({orders(3)}) {spoil}"), expect=learned)
    assert not report.passed
    assert caught_by in errors(report)


def test_no_personal_or_unique_value_is_stored(learned):
    text = learned.read_text()
    assert "zorblat" not in text.lower()
    assert "ORD" not in text
    for name in ("order_no", "reference", "customer_name", "c5"):
        assert not {"values", "range", "distribution"} & set(tomllib.loads(text)["columns"][name])


def test_a_learned_file_runs_in_a_few_scans(learned, parquet, monkeypatch):
    data, scans, gather = parquet(orders(2)), [], Engine.gather

    def counting(self, table, work):
        scans.extend([work] * (data.name in table.source))
        return gather(self, table, work)

    monkeypatch.setattr(Engine, "gather", counting)
    assert len(check(data, expect=learned).checks) > 40
    assert 0 < len(scans) <= 4


def test_several_batches_sharpen_the_tolerances(learned, parquet):
    batches = [parquet(orders(month), f"{month}.parquet") for month in range(1, 6)]
    one, many = tomllib.loads(learned.read_text()), tomllib.loads(learn_checks(*batches))
    for key in ("not_missing", "fixed_by"):
        assert many["columns"]["city"][key]["tolerate"] < one["columns"]["city"][key]["tolerate"]


def test_batches_that_differ_widen_them():
    assert rate_limit([0.05] * 3, 10_000) < 0.1 < 0.2 < rate_limit([0.01, 0.04, 0.1], 10_000)


def test_batches_with_other_columns_and_types_all_pass(subtab, tmp_path):
    texts = ["a,b,c\n" + "1,,x\n" * 30, "a,b\n" + "1.5,2\n2.5,3\n" * 20, "b,a\n" + "4,1\n" * 25]
    paths = [tmp_path / f"{at}.csv" for at in range(3)]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    assert "some batches lack" in subtab("check", *paths, "--learn", "-o", tmp_path / "c.toml").err
    assert [subtab("check", p, "--expect", tmp_path / "c.toml").code for p in paths] == [0, 0, 0]


def test_odd_names_and_values_survive_the_file(subtab, parquet, tmp_path):
    values = r"""['it''s', 'a"b\e', 'x' || chr(27), 'l' || chr(10) || '#', 'é ß']"""
    data = parquet(
        f'SELECT {values}[i % 5 + 1] AS "a.b ""c""", i % 5 AS "select", [i] AS list, '
        "if(i = 3, 'inf'::DOUBLE, i * 7 % 50) AS x, NULL AS nothing FROM range(400) r(i)"
    )
    assert subtab("check", data, "--learn", "-o", tmp_path / "c.toml").code == 0
    stored = tomllib.loads((tmp_path / "c.toml").read_text())["columns"]['a.b "c"']
    assert {'a"b\\e', "x\x1b", "l\n#"} < set(stored["values"]["allowed"])
    assert subtab("check", data, "--expect", tmp_path / "c.toml").code == 0


def test_real_flights_pass_in_other_months(subtab, tmp_path):
    file = tmp_path / "c.toml"
    assert subtab("check", FLIGHTS, "--where", "month = 3", "--learn", "-o", file).code == 0
    for month in (4, 10):
        assert subtab("check", FLIGHTS, "--where", f"month = {month}", "--expect", file).code == 0


def test_edits_are_kept_unless_forced(subtab, tmp_path):
    (file := tmp_path / "c.toml").write_text("# mine")
    assert subtab("check", PENGUINS, "--learn", "-o", file).fails(2, "--force")
    assert file.read_text() == "# mine"
    assert subtab("check", PENGUINS, "--learn", "-o", file, "--force").code == 0
    assert file.read_text() == subtab("check", PENGUINS, "--learn").out


def test_nothing_is_learned_from_no_rows(subtab):
    assert subtab("check", "-", "--learn", stdin="a,b\n").fails(3, "no rows")


@pytest.mark.parametrize(
    ("column", "spoiled"),
    [
        ("stars", "stars // 100"),
        ("balance", "balance // 100"),
        ("day", "day // 100"),
        ("adults", "adults * 3"),
        ("title", "lower(title)"),
    ],
)
def test_faults_among_values_that_do_occur_are_caught(parquet, tmp_path, column, spoiled):
    def batch(start):
        return f"""
            SELECT i AS order_no, (1 + hash(i, 1) % 16)::INT AS stars,
                (hash(i, 2) % 3000)::INT - 500 AS balance, (1 + hash(i, 3) % 28)::INT AS day,
                if(i % 1500 = 0, 6, if(hash(i, 4) % 9 = 0, 1, 2)) AS adults,
                if(hash(i, 5) % 4 = 0, 'OK ', 'Go ') || repeat('!?', (hash(i) % 300)::INT) AS title
            FROM range({start}, {start + 3000}) r(i)"""

    learn_checks(parquet(batch(0)), to=(file := tmp_path / "c.toml"))
    assert check(parquet(batch(3000)), expect=file).passed
    report = check(parquet(f"WITH t AS ({batch(3000)}) {tenth(column, spoiled)}"), expect=file)
    assert {each.columns for each in report.failures if each.severity == "error"} == {(column,)}


def test_a_dependency_of_a_nearly_constant_column_can_fail(parquet, tmp_path):
    batch = "SELECT hash(i) % 40 AS shop, if({} = 0, 'sea', 'land') AS route FROM range(3000) r(i)"
    good = parquet(batch.format("if(i % 800 = 0, 0, shop)"))
    learn_checks(good, to=(file := tmp_path / "c.toml"))
    report = check(parquet(batch.format("if(i % 80 = 0, 0, shop)")), expect=file)
    assert "route: fixed_by shop" in [each.name for each in report.failures]


def test_an_autocorrelated_measure_need_only_keep_its_scale(parquet, tmp_path):
    def month(at):
        return f"""
            SELECT i AS order_no, TIMESTAMP '2024-01-01' + INTERVAL (i) HOUR AS taken,
                round(13 - 7 * cos(i / 1394) + sin(i / 9) + hash(i) % 40 / 100, 2) AS celsius
            FROM range({720 * at}, {720 * at + 720}) r(i)"""

    learn_checks(parquet(month(2)), to=(file := tmp_path / "c.toml"))
    assert check(parquet(month(3)), expect=file).passed
    spoiled = f"WITH t AS ({month(3)}) {tenth('celsius', 'round(celsius * 1.8 + 32, 2)')}"
    assert errors(check(parquet(spoiled), expect=file)) == ["celsius: range", "celsius: near"]


def test_a_year_of_two_digits_moves_on(parquet, tmp_path):
    batch = "SELECT {} + i % 2 AS yr, hash(i) % 1000 AS weight FROM range(60) r(i)"
    learn_checks(parquet(batch.format(70)), to=(file := tmp_path / "c.toml"))
    assert check(parquet(batch.format(72)), expect=file).passed


def test_one_cluster_of_the_usual_size_may_violate_a_check(parquet, tmp_path):
    batch = """
        SELECT hash(j) % 100000 / 100 AS price, hash(j, 1) % 900 AS agent,
            if(j = 0, {}, (hash(j, 2) % 300)::INT) AS wait
        FROM (SELECT if(i < {}, 0, i) AS j FROM range(4000) r(i))"""
    learn_checks(parquet(batch.format(5, 60)), to=(file := tmp_path / "c.toml"))
    assert check(parquet(batch.format(900, 58)), expect=file).passed
    assert not check(parquet(batch.format(900, 200)), expect=file).passed


def test_checks_are_not_written_under_the_suffix_of_another_format(subtab, tmp_path):
    assert subtab("check", PENGUINS, "--learn", "-o", tmp_path / "c.json").fails(2, "c.toml")


def test_a_column_that_is_absent_is_reported_once(subtab, learned, parquet):
    result = subtab("check", parquet(orders(3)), "--exclude", "price", "--expect", learned)
    assert (result.code, result.out.count('there is no column "price"')) == (1, 1)
