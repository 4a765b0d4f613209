"""SQLite and DuckDB files, and any database that has an ADBC driver."""

import gzip
import sqlite3
from contextlib import closing

import duckdb
import openpyxl
import pytest

from subtab_cli.table.opening import open_table
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.sources.databases import sqlite_values

SHOP = """
    CREATE TABLE orders (id INTEGER, customer INTEGER, day DATE);
    INSERT INTO orders VALUES (3, 1, '2024-01-02'), (1, 2, '2023-05-06'), (2, 1, NULL);
    CREATE INDEX by_id ON orders (id);
    CREATE TABLE "Our customers" (id INTEGER, name TEXT);
    INSERT INTO "Our customers" VALUES (1, 'Zoë'), (2, 'Bo');
    CREATE VIEW recent AS SELECT id FROM orders WHERE day > '2024-01-01';
"""


def write_sqlite(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@pytest.fixture(params=["sqlite", "duckdb"])
def shop(request, tmp_path):
    if request.param == "sqlite":
        return write_sqlite(tmp_path / "a ?#%.db", f"PRAGMA journal_mode = wal; {SHOP}")
    with duckdb.connect(path := tmp_path / "shop.db") as connection:
        connection.execute(SHOP)
    return path


def test_tables_are_listed_picked_and_joined(shop, subtab):
    before = shop.read_bytes()
    assert subtab(shop, "-f", "csv").out.splitlines()[1:] == [
        "Our customers,table,2,2,false",
        "orders,table,3,3,false",
        "recent,view,,,false",
    ]
    assert subtab(shop, "-k", "3").fails(2, "orders (3 rows × 3 columns) and recent (view)")
    assert (
        subtab("rows", shop, "--table", "ORDERS", "--exclude", "day,customer").out
        == "id\n3\n1\n2\n"
    )
    assert subtab("rows", "-", "--table", "recent", stdin=gzip.compress(before)).out == "id\n3\n"
    query = (
        'SELECT name, year(day) y FROM {} o, "our customers" c WHERE c.id = customer AND o.id = 1'
    )
    for words in ([query.format("main.orders")], [query.format("t"), "--table", "orders"]):
        assert subtab("rows", shop, "--sql", *words).out == "name,y\nBo,2023\n"
    assert subtab("rows", shop, "--table", "orders", "-f", "csv", "-o", shop).fails(2, "an input")
    assert list(shop.parent.iterdir()) == [shop] and shop.read_bytes() == before


def test_columns_that_are_left_out_can_still_split_and_relax(shop, subtab):
    reading = [shop, "--table", "orders", "--columns", "day"]
    assert subtab("diff", *reading, "--split", "id > 1").code == 0
    assert subtab("relax", *reading, "--where", "id = 7", "--at-least", "1").code == 0


def test_a_source_can_name_its_table(shop, subtab, tmp_path):
    orders, customers = f"{shop}:orders", f"{shop}:Our customers"
    assert (
        subtab("diff", orders, customers, "--key", "id", "-f", "json").json["rows"]["removed"] == 1
    )
    assert subtab("profile", orders, "--clean", "-o", tmp_path / "clean.csv").code == 0


def test_any_adbc_driver_is_enough(tmp_path, subtab):
    with duckdb.connect(path := tmp_path / "shop.db") as connection:
        connection.execute(SHOP)
    url = f"adbc+duckdb+file://{path}"
    assert [each["columns"] for each in subtab(url, "-f", "json").json["tables"]] == [2, 3, None]
    assert subtab("rows", f"{url}:orders", "--columns", "id").out == "id\n3\n1\n2\n"
    assert subtab("rows", url, "--sql", "SELECT max(id) n FROM orders;").out == "n\n3\n"
    assert subtab(url, "--sql", "DROP TABLE orders").fails(2, "one SELECT")
    assert subtab(url, "--sql", "SELECT 1; COMMIT; DROP TABLE orders").fails(2, "one SELECT")


#: A column's values as SQL, and the type and the texts that it has once it is read.
LOOSE = [
    ("NULL, NULL, NULL, '007'", "VARCHAR", [None, None, None, "007"]),
    ("NULL, NULL, 1, 2", "BIGINT", [None, None, "1", "2"]),
    ("1, 2, 2.5, 3", "DOUBLE", ["1.0", "2.0", "2.5", "3.0"]),
    ("1, 2, 'n/a', ''", "VARCHAR", ["1", "2", "n/a", ""]),
    ("'n/a', '', 1, 2, 2.5, 3, x'ff'", "VARCHAR", ["n/a", "", "1", "2", "2.5", "3", "\\xff"]),
    ("0.5, 1.5, 9007199254740993, 1", "VARCHAR", ["0.5", "1.5", "9007199254740993", "1"]),
    ("x'00ff', NULL, x'01', x''", "BLOB", ["\\x00\\xFF", None, "\\x01", ""]),
    ("'é', x'ff', 1, CAST(x'e9' AS TEXT)", "VARCHAR", ["é", "\\xff", "1", "\\xe9"]),
    ("NULL, 0.30000000000000004, 1e999", "DOUBLE", [None, "0.30000000000000004", "inf"]),
    ("NULL, NULL, x'61'", "BLOB", [None, None, "a"]),
    ("1, '2', 'null', NULL", "VARCHAR", ["1", "2", "null", None]),
    ("'2024-01-01', '[\"\\,' || char(10)", "VARCHAR", ["2024-01-01", '["\\,\n']),
]


@pytest.mark.parametrize(("batch_rows", "name"), [(2, "t"), (100, "t"), (2, "v")])
@pytest.mark.parametrize(("values", "type_", "texts"), LOOSE)
def test_sqlite_loses_no_value(tmp_path, monkeypatch, batch_rows, name, values, type_, texts):
    monkeypatch.setattr(sqlite_values, "_BATCH_CELLS", batch_rows)
    monkeypatch.setattr(sqlite_values, "_FIRST_ROWS", batch_rows)
    monkeypatch.setattr(sqlite_values, "_GROWTH", 1)
    script = f"CREATE TABLE t (c); INSERT INTO t VALUES ({values.replace(', ', '), (')})"
    path = write_sqlite(tmp_path / "loose", f"{script}; CREATE VIEW v AS SELECT c FROM t")
    with open_table(path, {"table": name}) as table:
        assert (table.columns[0].type, [c for (c,) in first(table, 9).cells]) == (type_, texts)


def test_sqlite_keeps_the_text_of_a_generated_column(tmp_path):
    script = "CREATE TABLE t (a, b AS (json_quote(a))); INSERT INTO t VALUES ('x')"
    with open_table(write_sqlite(tmp_path / "a.db", script), {}) as table:
        assert list(first(table, 1).cells[0]) == ["x", '"x"']


@pytest.mark.parametrize("step", [1, 3])
def test_sqlite_gives_a_preview_only_the_rows_of_the_sample(tmp_path, step):
    path = write_sqlite(
        tmp_path / "big.db",
        f"""CREATE TABLE big (number INTEGER PRIMARY KEY, id); WITH RECURSIVE s(i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT 40000)
        INSERT INTO big SELECT 5 + i * {step}, i FROM s""",
    )
    with open_table(path, {}, need=Need.SAMPLE) as table, open_table(path, {}) as whole:
        assert (table.size, table.filter('id = "#row"').size) == (40_000, 30_000)
        assert list(table.sample.rows) == list(whole.sample.rows)


def test_a_second_table_outside_a_query_is_refused(tmp_path, subtab):
    path = write_sqlite(tmp_path / "a.db", "CREATE TABLE a (x); CREATE TABLE b (x)")
    assert subtab(f"{path}:a", "--where", "x IN (FROM b)").fails(2, 'table "b"; use --sql')
    assert subtab(f"{path}:a", f"{path}:b").fails(2, "must be the only source")


def test_sqlite_does_not_list_the_storage_of_a_search_index(tmp_path, subtab):
    script = "CREATE TABLE a (x); CREATE TABLE f_old (x); CREATE VIRTUAL TABLE f USING fts5(x)"
    listed = subtab(write_sqlite(tmp_path / "a.db", script), "-f", "json").json["tables"]
    assert [each["name"] for each in listed] == ["a", "f", "f_old"]


def test_sqlite_shows_what_is_committed_to_its_log_and_refuses_damage(tmp_path, subtab):
    with closing(sqlite3.connect(path := tmp_path / "live.db")) as writer:
        writer.executescript("PRAGMA journal_mode = wal; CREATE TABLE t (a, b)")
        assert subtab("rows", path).out == "a,b\n"
        writer.executescript("INSERT INTO t VALUES (1, 2); BEGIN; INSERT INTO t VALUES (3, 4)")
        assert subtab("rows", path, "--sql", "SELECT a FROM t").out == "a\n1\n"
    path.write_bytes(path.read_bytes()[:200])
    assert subtab(path).fails(3, "cannot read", "malformed")


def test_a_workbook_names_its_other_sheets_with_their_sizes(tmp_path, subtab):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, 2), (book.create_sheet("Costs"), 4)):
        for row in [("a", "b"), *[(1, 2)] * rows]:
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert '"Costs" (4 rows × 2 columns)' in subtab(path).err
    assert subtab("rows", path, "--table", "costs").out.count("\n") == 5
