"""The profile command: its overview, its other outputs and its errors."""

import csv
import io

import pytest
from helpers import FLIGHTS, PENGUINS

from subtab_cli.api.profile import profile, profiling
from subtab_cli.errors import UsageError

ORDERS = "zip,city,kg,sku\n" + "".join(
    f"{10001 + at % 8},{['Albany', 'Buffalo', 'Ithaca', 'Yonkers'][at % 4]},{at % 23 + 1},A{at}\n"
    for at in range(160)
)
FAULTY = "10001,Albny,3,A901\n10002,Buffalo,4 kg,A902\n10003,,5,A903\n10004,Yonkers,-999,A904\n"


@pytest.fixture
def orders(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS + FAULTY)
    return path


def test_json_has_exact_figures_and_joins_gaps(subtab):
    result = subtab("profile", PENGUINS, "-f", "json").json
    mass = next(column for column in result["columns"] if column["name"] == "body_mass_g")
    assert result["rows"] == 344
    assert [mass[key] for key in ("type", "missing", "invalid", "distinct")] == [
        "integer",
        2,
        0,
        94,
    ]
    assert [mass[key] for key in ("min", "q1", "median", "max")] == [2700, 3550, 4050, 6300]
    (gaps,) = [one for one in result["findings"] if "body_mass_g" in one["columns"]]
    assert (gaps["kind"], gaps["count"], len(gaps["columns"])) == ("missing", 2, 4)


@pytest.mark.parametrize("width", [60, 80, 140])
def test_the_terminal_forms_fit(subtab, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    out = subtab("profile", FLIGHTS).out + subtab("profile", FLIGHTS, "--explain", "1").out
    assert "missing together" in " ".join(out.split())
    assert "Some flagged rows" in out
    assert max(map(len, out.splitlines())) <= width


def test_cells_name_each_suspect_once_with_its_repair(subtab, orders):
    found = csv.DictReader(io.StringIO(subtab("profile", orders, "--cells", "-f", "csv").out))
    assert [(c["row"], c["column"], c["value"], c["kind"], c["suggestion"]) for c in found] == [
        ("161", "city", "Albny", "variants", "Albany"),
        ("162", "kg", "4 kg", "unit-text", "4"),
        ("163", "city", "", "broken-dependency", "Ithaca"),
        ("164", "kg", "-999", "disguised-missing", ""),
    ]
    assert len(subtab("profile", orders, "--cells", "-f", "json").json["cells"]) == 4


def test_python_gives_what_the_command_does(subtab, orders):
    def json(*options):
        return subtab("profile", orders, *options, "-f", "json").json

    with profiling(orders) as found:
        explained, cells, rows = found.explain("variants"), found.cells(), found.rows()
        query = found.cleaning_query()
    result = profile(orders)
    assert result.to_dict() == json()
    assert len(result.to_arrow()) == len(result.findings)
    assert "unit text" in str(result)
    assert "--" not in str(result)
    assert explained.to_dict() == json("--explain", "variants")
    assert cells.to_pylist() == json("--cells")["cells"]
    assert rows["row"].to_pylist() == [161, 162, 163, 164]
    assert query == subtab("profile", orders, "--clean").out


def test_python_rejects_an_unknown_option(orders):
    with pytest.raises(UsageError, match='did you mean "detectors"'):
        profile(orders, detector="types")


def test_a_long_tail_has_causes_but_no_suspects(subtab):
    options = ("--columns", "dep_delay,arr_delay", "--detectors", "extremes", "-f", "json")
    result = subtab("profile", FLIGHTS, "--cells", *options).json
    assert result["cells"] == []
    assert {(f["severity"], *f["columns"], *f["related"]) for f in result["findings"]} == {
        ("info", "dep_delay", "arr_delay"),
        ("info", "arr_delay", "dep_delay"),
    }


def test_the_cleaning_query_with_its_suggestions_leaves_no_suspect(subtab, orders):
    query = subtab("profile", orders, "--clean").out.replace("-- WHEN", "WHEN")
    cleaned = subtab("profile", orders, "--sql", query, "--cells", "-f", "json").json
    assert (cleaned["rows"], cleaned["cells"]) == (164, [])
    assert orders.read_text() == ORDERS + FAULTY


def test_flagged_rows_keep_their_numbers(subtab, orders):
    out = subtab("profile", orders, "--flagged", "variants:city", "--where", "zip < 10003").out
    assert out == "row,zip,city,kg,sku\n161,10001,Albny,3,A901\n"
    assert subtab("profile", orders, "--flagged", "all", "-o", orders, "-q").fails(2, "is an input")


def test_explain_picks_the_grouping_that_tells_most(subtab, parquet):
    path = parquet(
        """SELECT DATE '2001-01-01' + (hash(i) % 3650)::INTEGER AS day, i % 5 AS other,
            CASE WHEN month(day) <> 12 THEN hash(i, 1) % 100 END AS sales FROM range(3000) r(i)"""
    )
    result = subtab("profile", path, "--explain", "missing:sales", "-f", "json").json
    (chart,) = result["views"]["anomaly"]
    assert (chart["column"], chart["grouping"]) == ("day", "month")
    assert chart["flagged"] == [0] * 11 + [result["finding"]["count"]]
    assert "sales" in result["subtable"]["columns"]


def test_own_types(subtab, orders, tmp_path):
    types = tmp_path / "types.toml"
    types.write_text(
        """
        types.sku = { pattern = 'A1?[0-9]{1,2}' }
        types.parcel = { min = 0, max = 22, columns = ["KG"] }
        types.town = { values = ["Albany", "Buffalo", "Ithaca", "Yonkers"] }
        """
    )
    result = subtab("profile", orders, "--type-file", types, "-f", "json").json
    assert [(c["type"], c["invalid"]) for c in result["columns"]] == [
        ("ZIP code", 0),
        ("town", 1),
        ("parcel", 8),
        ("sku", 4),
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[types.a]\npatern = 'x'", 'did you mean "pattern"'),
        ("[types.a]\npattern = '('", "unterminated"),
        ("[types.a]\nmin = 1", "needs columns"),
        ("[types.a]\nvalues = 'x'", "list of texts"),
        ("[types.a]\nvalues = ['x']\ncolumns = ['cty']", 'no column "cty"'),
        ("types = 3", "needs a table"),
    ],
)
def test_a_bad_type_file_is_one_line(subtab, orders, tmp_path, content, words):
    (tmp_path / "types.toml").write_text(content)
    assert subtab("profile", orders, "--type-file", tmp_path / "types.toml", "-q").fails(2, words)


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--explain", "99"], 2, 'no finding "99"'),
        (["--cells", "--clean"], 2, "only one"),
        (["--detectors", "variant"], 2, 'did you mean "variants"'),
        (["--by", "origin:year"], 2, "column of dates"),
        (["--by", "tailnum"], 3, "the limit is 200"),
    ],
)
def test_wrong_options_are_one_line(subtab, options, code, words):
    assert subtab("profile", FLIGHTS, *options).fails(code, words)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT 1 AS n WHERE false",
        "SELECT (1::BIGINT << 62) + i AS big, i * 6.0 AS x, i AS n FROM range(60) r(i)",
        "SELECT NULL AS n, [1] AS v, {'a': 1} AS x, 'a'::BLOB AS k",
        "SELECT (i - 20) * 8e306 x, 'infinity'::DATE k, 'inf'::DOUBLE n FROM range(40) r(i)",
        "SELECT if(i = 3, e'a\\x1b[31m', 'abc') AS c, i::HUGEINT << 90 AS r FROM range(40) r(i)",
    ],
)
def test_odd_tables_give_every_output(subtab, query):
    for options in ([], ["-f", "json"], ["-f", "markdown"], ["--cells"], ["--clean"]):
        result = subtab("profile", "--sql", query, *options)
        assert result.code == 0, result.err
        assert "\x1b" not in result.out


def test_even_counts_of_whole_numbers_draw_a_flat_histogram(subtab, parquet):
    rows = "SELECT 1 + i % 31 AS day, DATE '2024-01-01' + (i % 20)::INT AS d FROM range(6200) r(i)"
    assert subtab("profile", parquet(rows), "-f", "markdown").out.count("█" * 12) == 2


def test_a_narrow_overview_cuts_no_figure(subtab, parquet, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    rows = """SELECT if(i % 9 > 0, 'A very long name ' || i % 2, NULL) AS a_column_with_a_long_name,
        TIMESTAMP '2001-01-01' + INTERVAL (i) DAY AS taken FROM range(900) r(i)"""
    lines = subtab("profile", parquet(rows)).out.splitlines()
    assert [line.split()[-1] for line in lines[5:7]] == ["44%", "2003"]


def test_a_cleaning_query_says_that_it_changes_nothing(subtab):
    assert "changes nothing" in subtab("profile", "-", "--clean", stdin="a\n1\n2\n").err
