"""Reading from a real PostgreSQL server, which is always named by its host and port."""

import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from postgres_server import PASSWORD, USER, free_port, psql

import subtab_cli
from subtab_cli.table.opening import open_table
from subtab_cli.table.queries.where import narrow
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.sources.databases import postgresql

pytestmark = pytest.mark.xdist_group("postgres")

#: A type, a value of it, and the type and the text that it has once it is read.
TYPES = [
    ("numeric", "12345678901234567890.123456789", "DECIMAL(29,9)", None),
    ("numeric", "7", "BIGINT", None),
    ("numeric", "-inf", "DOUBLE", None),
    ("numeric", "1" * 40 + ".5", "VARCHAR", None),
    ("numeric(10,2)", "2.5", "DECIMAL(10,2)", "2.50"),
    ("numeric(10,2)", "NaN", "DECIMAL(10,2)", ""),
    ("price", "1.25", "DECIMAL(6,2)", None),
    ("money", "1.5", "DECIMAL(3,2)", "1.50"),
    ("timestamp", "infinity", "TIMESTAMP", None),
    ("timestamp", "0044-03-15 BC", "TIMESTAMP", "0044-03-15 (BC) 00:00:00"),
    ("timestamptz", "-infinity", "TIMESTAMP WITH TIME ZONE", None),
    ("timestamptz", "2020-01-01 12:00+02", "TIMESTAMP WITH TIME ZONE", "2020-01-01 10:00:00+00"),
    ("date", "infinity", "DATE", None),
    ("date", "-infinity", "DATE", None),
    ("time", "24:00:00", "TIME", None),
    ("interval", "-1 year +3 days -04:00:00.5", "INTERVAL", "-1 year 3 days -04:00:00.5"),
    ("interval", "100000000:00:00", "INTERVAL", None),
    ("int[]", "{1,NULL}", "INTEGER[]", "[1, NULL]"),
    ("int[]", "{{1,2},{3,4}}", "VARCHAR", None),
    ("numeric[]", "{0.1234567890123456789012}", "VARCHAR[]", "[0.1234567890123456789012]"),
    ("jsonb", '{"a": 1}', "VARCHAR", None),
    ("uuid", "9a5d33e8-cf40-47e4-b32e-34370314b27e", "UUID", None),
    ("mood", "glad", "VARCHAR", None),
    ("bytea", "\\x00ff", "BLOB", "\\x00\\xFF"),
    ("char(4)", "ab", "VARCHAR", None),
    ("inet", "10.0.0.1", "VARCHAR", None),
    ("int4range", "[1,3)", "VARCHAR", None),
    ("oid", "4000000000", "BIGINT", None),
]
SETUP = f"""
    CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN price AS numeric(6, 2);
    CREATE TABLE odd ({", ".join(f"c{at} {each[0]}" for at, each in enumerate(TYPES))});
    INSERT INTO odd VALUES ({", ".join(f"'{each[1]}'" for each in TYPES)});
    INSERT INTO odd DEFAULT VALUES;
    CREATE TABLE orders AS SELECT i AS id, i % 3 AS customer, (i / 4.0)::numeric(9, 2) AS total,
        (ARRAY['paid', 'Paid', '', NULL, 'a\\b'])[i % 5 + 1] AS status,
        (ARRAY['1', '01', '1.0', '2'])[i % 4 + 1] AS code, i % 2 = 0 AS even,
        (ARRAY['NaN', 0.1, NULL])[i % 3 + 1]::float8 AS rate, 0.1::real AS tenth,
        DATE '2024-01-01' + i AS day FROM generate_series(60, 1, -1) AS i;
    CREATE INDEX ON orders (id);
    CREATE VIEW paid AS SELECT * FROM orders WHERE status = 'paid';
    CREATE SCHEMA crm; CREATE TABLE crm."Our ""Customers" (id int, "Full name" text);
    INSERT INTO crm."Our ""Customers" VALUES (1, 'Zoë'), (2, 'Bo');
    CREATE TABLE events (n int, label text) PARTITION BY RANGE (n);
    CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (50000);
    CREATE TABLE late PARTITION OF events DEFAULT;
    INSERT INTO events SELECT i, md5(i::text) FROM generate_series(1, 100000) AS i; ANALYZE;
    CREATE INDEX ON events (label); CREATE VIEW recent AS SELECT n FROM events WHERE n > 60000;
    CREATE SEQUENCE counter; CREATE TYPE point2 AS (n int8, "A b" text, x float8);
"""


@pytest.fixture(scope="module")
def shop(postgres):
    psql(postgres, "CREATE DATABASE shop")
    psql(url := postgres.removesuffix("postgres") + "shop", SETUP)
    return url


def cells(table):
    return first(table, 100).cells


def test_every_type_arrives_with_its_value(shop):
    with open_table(shop, {"table": "odd"}) as table:
        values, nulls = cells(table)
        found = [(c.type, value or "") for c, value in zip(table.columns, values, strict=True)]
    assert found == [(type_, given if text is None else text) for _, given, type_, text in TYPES]
    assert set(nulls) == {None}


def test_a_composite_value_may_be_null(shop):
    query = "VALUES (NULL), ((9007199254740993, 'é\"', '-inf')::point2), ((NULL, '', 0.1)::point2)"
    with open_table(shop, {"sql": query}) as table:
        assert table.names == ["column1.n", "column1.A b", "column1.x"]
        assert list(map(tuple, cells(table))) == [
            (None, None, None),
            ("9007199254740993", 'é"', "-inf"),
            (None, "", "0.1"),
        ]


def test_tables_are_listed_and_found_by_any_of_their_names(shop, subtab):
    listed = {
        t["name"]: (t["rows"], t["columns"]) for t in subtab(shop, "-f", "json").json["tables"]
    }
    assert listed == {
        "events": (100_000, 2),
        "odd": (2, len(TYPES)),
        "orders": (60, 9),
        "paid": (None, None),
        "recent": (None, None),
        'crm.Our "Customers': (2, 2),
    }
    assert subtab("rows", shop).fails(2, "orders (60 rows × 9 columns)", "--table")
    for name in ('crm.Our "Customers', 'crm."Our ""Customers"'):
        assert subtab("rows", shop, "--table", name).out == "id,Full name\n1,Zoë\n2,Bo\n"
    assert subtab("rows", shop, "--table", "PUBLIC.paid").out.count("\n") == 13
    assert subtab(shop, "--table", "order").fails(2, 'did you mean "orders"')


CONDITIONS = {
    "id < 9 AND 2 <> id": True,
    "total BETWEEN 1.25 AND 2 OR NOT even": True,
    "status = 'paid'": True,
    "status NOT IN ('paid', 'a\\b')": True,
    "status LIKE 'a\\_'": True,
    "NOT rate > 5": True,
    "rate IS NULL": True,
    "rate NOT IN (1, 2)": True,
    "day >= DATE '2024-02-20' AND id / 2 = 27.5": True,
    "status IS NULL": False,
    "status < 'Q'": False,
    "code = '1' AND id < 30": False,
    "tenth = 0.1": False,
}


def test_a_condition_gives_the_rows_and_numbers_that_it_gives_on_a_file(shop, tmp_path):
    subtab_cli.rows(shop, file := tmp_path / "orders.parquet", table="orders")
    with open_table(file, {}) as copy:
        for where, is_pushed in CONDITIONS.items():
            with open_table(f"{shop}:orders", {"where": where, "columns": "id"}) as own:
                assert first(own, 100) == first(narrow(copy, where).select([0]), 100), where
                assert (own.prefiltered, {*own.left_out}) == (is_pushed, {*copy.names[1:]}), where


def test_a_large_table_or_view_sends_only_a_sample_of_the_rows_that_match(shop, monkeypatch):
    monkeypatch.setattr(postgresql, "LARGE_ROWS", 1000)
    for name, where, size, sent in (
        ("events", "n > 60000", 40_000, 30_000),
        ("recent", None, 40_000, 30_000),
        ("events", "n > 60000 AND n % 2 = 0", 20_000, 20_000),
    ):
        with open_table(f"{shop}:{name}", {"where": where}, need=Need.SAMPLE) as table:
            assert (table.size, table.filter('n = 60000 + "#row"').size) == (size, sent)


def test_a_large_table_is_searched_through_its_indexes(shop, subtab, monkeypatch):
    monkeypatch.setattr(postgresql, "LARGE_ROWS", 1000)
    stage, plans = postgresql.PostgreSQL._stage, []

    def explained(self, query, name, **options):
        plans.append(str(self._run(f"EXPLAIN {query}", **{"adbc.postgresql.use_copy": "false"})))
        return stage(self, query, name, **options)

    monkeypatch.setattr(postgresql.PostgreSQL, "_stage", explained)
    result = subtab("rows", f"{shop}:events", "--where", "label = 'none'")
    assert result.out == "n,label\n" and "subtab relax" in result.err
    assert len(plans) == 1 and "Seq Scan" not in plans[0]


def test_a_query_has_the_time_zone_that_it_has_in_psql(shop, subtab, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    query = "SELECT c11::date AS day, (c11 + '8 hours')::date AS \"later; --\" FROM odd LIMIT 1"
    assert subtab("rows", shop, "--sql", query).out == "day,later; --\n2020-01-01,2020-01-02\n"


def test_an_empty_result_is_explained_and_a_misspelt_column_found_early(shop, subtab, monkeypatch):
    assert "no row has id > 99" in subtab("rows", f"{shop}:orders", "--where", "id > 99").err
    monkeypatch.delattr(postgresql.PostgreSQL, "_fetch")
    assert subtab(f"{shop}:orders", "--where", "totl > 1").fails(2, 'did you mean "total"')


def test_only_the_columns_that_are_needed_are_asked_for(shop, subtab):
    psql(shop, "CREATE USER clerk PASSWORD 'pw'; GRANT SELECT (id, total) ON orders TO clerk")
    url = shop.replace(f"{USER}:{PASSWORD}", "clerk:pw")
    assert subtab("rows", url, "--columns", "total", "--where", "id = 1").out == "total\n0.25\n"
    assert subtab("rows", url).fails(2, "permission denied")


def test_a_preview_samples_on_the_server(shop, tmp_path, monkeypatch):
    subtab_cli.rows(shop, file := tmp_path / "events.parquet", table="events")
    monkeypatch.setattr(postgresql, "HUGE_ROWS", 1000)
    monkeypatch.setattr(postgresql, "PAGE_SAMPLE_ROWS", 40_000)
    with (
        open_table(shop, {"table": "events", "seed": 3}, need=Need.SPREAD) as table,
        open_table(file, {"seed": 3}) as whole,
    ):
        assert table.filter("true").size == 30_000 and table.size == 100_000
        assert list(table.sample.rows) == list(whole.sample.rows) and not table.estimated
        assert cells(table.sample.table) == cells(whole.sample.table)
    with open_table(shop, {"table": "events"}, need=Need.ESTIMATE) as table:
        assert table.estimated and table.size == pytest.approx(100_000, rel=0.1)
        assert not table.filter('abs("#row" - n) > 10000').size


def test_the_server_runs_a_query_unless_it_is_on_t(shop, subtab):
    join = 'FROM {} o JOIN crm."Our ""Customers" c ON c.id = customer WHERE o.id = 5'
    own = subtab("rows", shop, "--sql", f"SELECT o.id, c.*, o.id / 2 n {join.format('orders')}; --")
    assert own.out == "id,id_2,Full name,n\n5,2,Bo,2\n"
    query = f'SELECT "Full name", o.id / 2 n {join.format("t")}'
    assert subtab("rows", shop, "--table", "orders", "--sql", query).out == "Full name,n\nBo,2.5\n"
    assert subtab(shop, "--sql", "SELECT totl FROM orders").fails(2, '"totl"', "orders.total")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "SELECT nextval('counter')",
    ],
)
def test_nothing_can_be_written(shop, subtab, query):
    assert subtab(shop, "--sql", query).code in (2, 3)
    assert psql(shop, "SELECT count(*), bool_or(is_called) FROM orders, counter") == "60|f\n"


def test_a_password_comes_from_the_usual_places_and_goes_nowhere(
    shop, subtab, tmp_path, monkeypatch
):
    port, bare = urlsplit(shop).port, shop.replace(f"{USER}:{PASSWORD}@", "")
    monkeypatch.setenv("PGUSER", USER)
    monkeypatch.setenv("PGPASSFILE", str(passwords := tmp_path / "passwords"))
    monkeypatch.delenv("PGPASSWORD", raising=False)
    assert subtab(bare).fails(3, "PGPASSWORD")
    passwords.write_text(f"127.0.0.1:{port}:*:{USER}:{PASSWORD}\n")
    passwords.chmod(0o600)
    assert subtab("rows", bare, "--table", "paid").code == 0
    for command in (["profile", "-f", "html"], ["check", "--learn"], ["--where", "id < 0"]):
        result = subtab(*command, shop, "--table", "orders", "--columns", "id")
        assert result.code == 0 and PASSWORD not in result.out + result.err
    for wrong, code in (("wrong", 3), ("wr%ong", 3), ("12?ong", 3), ("wr@ong", 2), ("wr/ong", 2)):
        result = subtab(shop.replace(PASSWORD, wrong))
        assert result.fails(code) and "ong" not in result.err
    assert subtab(f"{bare}?password=wr'ong").fails(3, f"{bare}: password authentication failed")


#: Passes on two megabytes of the server's replies, and then hangs up. It is a process of its own,
#: since the driver lets no other thread run while it connects.
PROXY = """
import select, socket, sys
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
listener.settimeout(60)
room = 2_000_000
while room > 0:  # the driver connects twice
    ends = listener.accept()[0], socket.create_connection(("127.0.0.1", sys.argv[1]))
    while room > 0 and (data := (ready := select.select(ends, [], [])[0][0]).recv(65536)):
        ends[ready is ends[0]].sendall(data)
        room -= len(data)
"""


@contextmanager
def dropping(url):
    port = str(urlsplit(url).port)
    with subprocess.Popen([sys.executable, "-c", PROXY, port], stdout=subprocess.PIPE) as proxy:
        yield url.replace(f":{port}/", f":{int(proxy.stdout.readline())}/")


def test_a_failure_gives_one_line_and_no_rows(shop, subtab, tmp_path, monkeypatch):
    closed = f"postgresql://127.0.0.1:{free_port()}/shop"
    assert subtab(closed).fails(3, f"cannot connect to {closed}", "refused")
    monkeypatch.setattr(postgresql, "_BATCH_BYTES", 100_000)
    with dropping(shop) as url:
        result = subtab("rows", url, "--table", "events")
    assert result.fails(3, "cannot read", "the connection was lost") and not result.out
    failing = "SELECT 1 / (90000 - n) FROM events"
    assert subtab("rows", shop, "--sql", failing, "-o", tmp_path / "a.csv").fails(3, "by zero")
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(subtab, monkeypatch):
    monkeypatch.delitem(sys.modules, postgresql.__name__)
    monkeypatch.setitem(sys.modules, "adbc_driver_postgresql", None)
    assert subtab(f"postgres://127.0.0.1:{free_port()}/shop").fails(2, "extra `postgresql`")
