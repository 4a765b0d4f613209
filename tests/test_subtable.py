"""`subtab FILE`: what is chosen, and what is said about it."""

import csv
import io

import duckdb
import pytest
from helpers import AIRPORTS, FLIGHTS, PENGUINS
from rich.cells import cell_len

import subtab_cli
from subtab_cli.table.engine.local import Engine


def test_cells_are_the_sources_own(subtab):
    found = subtab(FLIGHTS, "--exclude", "time_hour", "-f", "json").json
    assert (found["kind"], len(found["rows"]), len(found["columns"])) == ("subtable", 10, 10)
    source = duckdb.sql(f"SELECT {', '.join(found['columns'])} FROM '{FLIGHTS}'").fetchall()
    assert found["cells"] == [list(source[row - 1]) for row in found["rows"]]


def test_evaluate_confirms_the_score(subtab):
    preview = subtab(FLIGHTS, "--target", "origin", "-f", "json")
    exact = subtab("evaluate", FLIGHTS, "--subtable", "-", "-f", "json", stdin=preview.out)
    assert exact.json["score"] == pytest.approx(preview.json["score"])
    assert preview.json["columns"][0] == "origin"


@pytest.mark.parametrize("options", [[], ["--sql", "SELECT a, b, sum(x) FROM t GROUP BY ALL"]])
def test_threads_do_not_change_the_output(subtab, parquet, monkeypatch, options):
    table = parquet(
        "SELECT hash(i) % 700 AS a, hash(i, 1) % 90 AS b, sqrt(i) AS x FROM range(400000) AS t(i)"
    )
    start, outputs = Engine.__init__, []
    for threads in (1, 2):

        def with_threads(self, *arguments, threads=threads, **named):
            start(self, *arguments, **named)
            self.run(f"SET threads = {threads}")

        monkeypatch.setattr(Engine, "__init__", with_threads)
        outputs.append(subtab(table, *options, "-f", "json").json)
    assert outputs[0] == outputs[1]
    assert outputs[0]["estimated"]


def test_evaluate_tells_if_the_sub_table_came_from_other_rows(subtab, tmp_path):
    saved, where = tmp_path / "july.json", ("--where", "month = 7")
    subtab(FLIGHTS, *where, "-o", saved)
    assert "give the --where" in subtab("evaluate", FLIGHTS, "--subtable", saved).err
    assert not subtab("evaluate", FLIGHTS, "--subtable", saved, *where).err


def test_the_seed_changes_the_sample(parquet):
    table = parquet("SELECT sin(i) AS x, cos(i * 7) AS y FROM range(100000) AS t(i)")
    assert subtab_cli.subtable(table).rows != subtab_cli.subtable(table, seed=1).rows


@pytest.mark.parametrize("width", [60, 80, 120, 200])
@pytest.mark.parametrize("table", [FLIGHTS, AIRPORTS, PENGUINS])
def test_it_fits_the_terminal_in_one_block(subtab, monkeypatch, table, width):
    monkeypatch.setenv("COLUMNS", str(width))
    lines = subtab(table).out.splitlines()
    assert max(map(cell_len, lines)) <= width
    assert sum(line.startswith("─") for line in lines) == 1


def test_a_narrow_terminal_shows_narrow_columns_rather_than_few(subtab, parquet, monkeypatch):
    wide = [f"repeat('wide', 5) || i % {n} AS wide{n}" for n in (8, 9, 10)]
    narrow = [f"(i >> {n}) % 2 AS n{n}" for n in range(5)]
    monkeypatch.setenv("COLUMNS", "60")
    lines = subtab(parquet(f"SELECT {', '.join(wide + narrow)} FROM range(500) AS t(i)")).out
    (rule,) = (line for line in lines.splitlines() if line.startswith("─"))
    assert len(rule.split()) - 1 >= 4


@pytest.mark.parametrize("width", [1, 35, 50])
@pytest.mark.parametrize("options", [[], ["--target", "tz,dst"], ["--method", "head-tail"]])
def test_any_terminal_has_room_for_some_column(subtab, monkeypatch, width, options):
    monkeypatch.setenv("COLUMNS", str(width))
    assert subtab(AIRPORTS, *options).code == 0


def test_columns_that_were_asked_for_wrap_rather_than_go(subtab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = subtab(FLIGHTS, "-l", 12).out.splitlines()
    assert max(map(cell_len, lines)) <= 60
    blocks = [line.split() for line in lines if line.startswith("─")]
    assert sum(len(block) - 1 for block in blocks) == 12


def test_the_label_comes_first_and_identifiers_take_no_slot(parquet):
    table = parquet(
        "SELECT i + 1 AS n, md5(i::VARCHAR) AS token, i % 3 AS a, i % 7 AS b, "
        "'The ' || repeat(chr(97 + i::INT % 26), 3) || ' of ' || chr(65 + i::INT // 26) AS title "
        "FROM range(300) AS t(i)"
    )
    assert subtab_cli.subtable(table).columns == ["title", "a", "b"]
    assert subtab_cli.subtable(table, label="token").columns[0] == "token"
    assert subtab_cli.subtable(table, label="none").columns[0] == "a"


def test_a_time_axis_and_steady_growth_are_no_counters(parquet):
    table = parquet(
        "SELECT i AS n, 1700 + i AS year, 150000 + 200 * i + (i * i) % 37 AS people, "
        "strftime(DATE '2000-01-01' + 7 * i::INT, '%Y%m%d')::INT AS date FROM range(300) AS t(i)"
    )
    assert subtab_cli.subtable(table).columns == ["year", "people", "date"]


def test_a_name_that_recodes_its_identifier_is_pointed_out(subtab, parquet):
    table = parquet(
        "SELECT i % 90 AS shop_id, 'The shop ' || i % 90 AS shop, i % 7 AS a FROM range(900) t(i)"
    )
    assert '"shop" recodes an identifier' in subtab(table, "-f", "json").err
    labelled = subtab(table, "--label", "shop", "-f", "json")
    assert labelled.json["columns"] == ["shop", "a"] and not labelled.err


@pytest.mark.parametrize("odd", ["NULL", "0"])
def test_unique_measurements_with_a_few_ties_recode_nothing(parquet, odd):
    measures = (f"CASE WHEN i < 5 THEN {odd} ELSE {f}(i) END AS {f}" for f in ("sin", "cos"))
    table = parquet(f"SELECT {', '.join(measures)} FROM range(300) AS t(i)")
    assert subtab_cli.subtable(table).columns == ["sin", "cos"]


def test_echoes_take_a_slot_only_if_one_is_spare():
    wanted = "air_time,distance,sched_dep_time,hour,origin"
    kept = ["air_time", "sched_dep_time", "origin"]
    assert subtab_cli.subtable(FLIGHTS, columns=wanted, l=3).columns == kept
    assert len(subtab_cli.subtable(FLIGHTS, columns=wanted, l=5).columns) == 5


def test_the_footer_names_idle_columns_that_are_idle_in_all_rows(subtab, parquet):
    table = parquet(
        "SELECT i % 4 AS a, 'k' || i % 4 AS twin, 2013 AS year, NULL::INT AS void, "
        "(i = 77777)::INT AS nearly FROM range(900000) AS t(i)"
    )
    out = " ".join(subtab(table, "-l", 2).out.split())
    assert "twin recodes a year always 2013 void empty" in out
    assert "900,000 rows × 5 columns" in out


def test_an_odd_row_stands_for_few(parquet):
    table = parquet(
        "SELECT i % 3 AS a, i % 2 AS b, if(i % 200 = 0, 99999, 0) AS gain FROM range(6000) t(i)"
    )
    found = subtab_cli.subtable(table, method="search")
    assert len(set(map(tuple, found.cells))) == 9  # all that the table has
    odd = [at for at, row in enumerate(found.cells) if row[2] == 99999]
    assert sum(found.shares[at] for at in odd) == pytest.approx(0.005)
    assert {found.marks[at][2] for at in odd} == {"rare"}
    assert sum(found.shares) == pytest.approx(1)


def test_highlighted_rules_hold_and_are_spelled_out(subtab):
    found = subtab(PENGUINS, "--columns", "species,island,sex", "-f", "json").json
    with PENGUINS.open() as file:
        rows = list(csv.DictReader(file))

    def holding(items):
        return {
            at for at, row in enumerate(rows, 1) if all(row[i["column"]] == i["bin"] for i in items)
        }

    marked = [row for rule in found["rules"] for row in rule["rows"]]
    assert marked and len(marked) == len(set(marked))
    for rule in found["rules"]:
        both = holding(rule["if"] + rule["then"])
        assert set(rule["rows"]) <= both
        assert rule["support"] == pytest.approx(len(both) / len(rows))
        assert rule["confidence"] == pytest.approx(len(both) / len(holding(rule["if"])))
    out = subtab(PENGUINS, "--columns", "species,island,sex").out
    assert "ᵃ" in out and "\na  " in out and "confidence" in out and "\x1b" not in out


def test_a_small_table_is_shown_whole_and_in_order(subtab):
    text = "same,id,name\n1,3,c\n1,1,a\n1,2,b\n"
    assert subtab("-", "-f", "csv", stdin=text).out == text


def test_csv_and_markdown_hold_the_same_cells(subtab):
    found = subtab(PENGUINS, "-k", 3, "--columns", "species,year", "-f", "json").json
    cells = [list(map(str, row)) for row in found["cells"]]
    text = subtab(PENGUINS, "-k", 3, "--columns", "species,year", "-f", "csv").out
    assert list(csv.reader(io.StringIO(text))) == [["species", "year"], *cells]
    markdown = subtab(PENGUINS, "-k", 3, "--columns", "species,year", "-f", "markdown").out
    assert f"| {found['rows'][0]} | {' | '.join(cells[0])} |" in markdown.replace("**", "")


@pytest.mark.parametrize(
    ("query", "rows", "columns"),
    [
        ("SELECT 1 AS a, 'x' AS b WHERE false", 0, 2),
        ("SELECT 1 AS a, 'x' AS b", 1, 2),
        ("SELECT i % 50 AS a FROM range(500) t(i)", 10, 1),
        ("SELECT NULL::INT AS a, NULL::VARCHAR AS b FROM range(500)", 10, 2),
        ("SELECT i AS id FROM range(500) t(i)", 10, 1),
        ("SELECT i % 11 AS a, i % 13 AS b, i % 17 AS c FROM range(2431) t(i)", 10, 3),
    ],
)
def test_degenerate_tables(subtab, parquet, query, rows, columns):
    table = parquet(query)
    found = subtab(table, "-f", "json").json
    assert (len(found["rows"]), len(found["columns"])) == (rows, columns)
    assert found["score"]["coverage"] == 0
    assert f"× {columns} column" in subtab(table).out


def test_a_very_wide_table_is_searched_on_its_commonest_items(subtab, monkeypatch):
    monkeypatch.setattr("subtab_cli.preview.problem.MOST_ITEMS", 6)
    monkeypatch.setattr("subtab_cli.table.engine.local._LONG_QUERY", 100)
    found = subtab(PENGUINS, "--target", "species", "-f", "json").json
    assert found["estimated"] and found["score"]["coverage"] > 0 and len(found["rows"]) == 10
