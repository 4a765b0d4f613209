"""No value changes on the way in, and what is repaired is reported."""

import json
import subprocess
import sys
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import openpyxl
import pandas
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest

from subtab_cli.errors import InputError
from subtab_cli.table.opening import open_table
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.scans.nesting import unflattened


def read(data, **reading):
    with open_table(data, reading) as table:
        return [table.names, *first(table, 20).values()]


def column(data, **reading):
    return [row[0] for row in read(data, **reading)[1:]]


def texts(data):
    with open_table(data, {}) as opened:
        table = unflattened(opened)
        return [table.names, *first(table, 20).cells]


def events(data):
    with open_table(data, {}) as table:
        return [(event.kind, event.count) for event in table.events]


def save(path, rows, merged=()):
    """Rows under their header, in the format of the suffix."""
    records = [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(path)
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, records)))
    elif path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    else:
        save_arrow(path, pyarrow.Table.from_pylist(records))
    return path


def save_arrow(path, table):
    if path.suffix == ".duckdb":
        with duckdb.connect(path) as connection:
            connection.from_arrow(table).create("things")
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
    else:
        pyarrow.feather.write_feather(table, path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize(
    "reading",
    [{}, {"decimal": ","}, {"decimal": ",", "types": "w=number"}, {"date_format": "%Y%m%d"}],
)
def test_a_typed_number_keeps_its_value(tmp_path, suffix, reading):
    rows = [["w", "n", "k"], [1.125, 20240131, "1,5"], [2.375, 20240201, "2,25"]]
    found = read(save(tmp_path / f"t.{suffix}", rows), **reading)
    assert [row[:2] for row in found] == [row[:2] for row in rows]


@pytest.mark.parametrize("suffix", ["xlsx", "jsonl"])
def test_typed_and_text_cells_share_a_column(tmp_path, suffix):
    def cells(*values, **reading):
        rows = [["w", "k"], *([value, "a"] for value in values)]
        return column(save(tmp_path / f"t.{suffix}", rows), **reading)

    assert cells(1.125, "1,5", "2.250") == [1.125, 1.5, 2250]
    assert cells(1.125, "2.250", decimal=",") == [1.125, 2250]
    assert cells(1.125, -999, null="-999") == [1.125, None]
    assert cells(1.125, "1,5", "2,5", "what") == ["1.125", "1,5", "2,5", "what"]
    assert cells(1.125, "1,5", "2,5", "what", where="try_cast(w AS DOUBLE) > 1000") == []
    assert cells(1.125, 2, as_written=["w"]) == ["1.125", "2"]
    assert cells(1.9, "1.10", 1.1) == ["1.9", "1.10", "1.1"]
    assert cells(31012024, types="w=date", date_format="%d%m%Y") == ["2024-01-31"]


def test_a_typed_date_ignores_the_date_format(tmp_path):
    rows = [["d", "b"], [date(2024, 1, 2), True], ["2024-03-04", False]]
    found = read(save(tmp_path / "t.xlsx", rows), date_format="%Y-%d-%m")
    assert found[1:] == [["2024-01-02", True], ["2024-04-03", False]]


@pytest.mark.parametrize("reading", [{}, {"date_format": "%d/%m/%Y %H:%M"}])
@pytest.mark.parametrize("copies", [1, 16_000])
def test_typed_dates_and_timestamps_share_a_column(tmp_path, caplog, reading, copies):
    moments = [date(2024, 1, 2), datetime(2024, 1, 2, 10, 0, 0, 500)]
    paths = [
        save_arrow(tmp_path / f"{at}.parquet", pyarrow.table({"d": [moment] * copies}))
        for at, moment in enumerate(moments)
    ]
    found = column(paths, sql="SELECT DISTINCT epoch_us(d) % 86400000000 FROM t", **reading)
    assert sorted(found) == [0, 36_000_000_500] and not caplog.text


def test_typed_numbers_keep_their_values_when_files_are_joined(tmp_path):
    paths = [
        save(tmp_path / f"{at}.parquet", [["w"], [value]])
        for at, value in enumerate([1.125, "1,5"])
    ]
    assert column(paths) == column(paths, decimal=",") == [1.125, 1.5]
    assert column(paths, where="w < 1.2") == [1.125]


def test_codes_that_one_file_stores_as_text_stay_text(tmp_path):
    paths = [save(tmp_path / f"{at}.parquet", [["w"], [own]]) for at, own in enumerate([7, "8"])]
    assert column(paths) == ["7", "8"]


@pytest.mark.parametrize("copies", [1, 3000])
def test_a_semicolon_file_does_not_settle_the_decimal_mark_of_a_comma_file(tmp_path, copies):
    (tmp_path / "a.csv").write_text("k;x\n" + "1;1.125\n2;2.250,5\n" * copies)
    (tmp_path / "b.csv").write_text("k,x\n" + "3,1.125\n4,2.250\n" * copies)
    found = column(tmp_path, sql="SELECT x FROM t GROUP BY k, x ORDER BY k")
    assert found == [1125, 2250.5, 1.125, 2.25]
    (other := tmp_path / "c.txt").write_text("k;y\n5;07\n")
    assert column([other, tmp_path / "b.csv"], types="y=integer", columns="y")[:2] == [7, None]
    other.unlink()
    with open_table(tmp_path, {}, need=Need.SAMPLE) as table:
        assert table.size == 4 * copies and table.name == str(tmp_path)


BIG = 2**60 + 1
MAPS = [pyarrow.map_(pyarrow.string(), values) for values in (pyarrow.int64(), pyarrow.float64())]
APART = [
    (pyarrow.array([Decimal("19.99")]), pyarrow.array([5], pyarrow.decimal128(38, 0)), "19.99"),
    (pyarrow.array([16777217], "uint32"), pyarrow.array([0.5], "float32"), "16777217"),
    (pyarrow.array([0.1], "float32"), [0.5], "'0.1'"),
    (pyarrow.array([2**64 - 1], "uint64"), [-1], str(2**64 - 1)),
    ([BIG], [0.5], str(BIG)),
    ([[BIG]], [[0.5]], str(BIG)),
    ([{"a": BIG}], [{"b": 1, "a": 0.5}], str(BIG)),
    ([{"a": 7}], [{"b": 1}], "'a': 7"),
    (pyarrow.array([[("k", BIG)]], MAPS[0]), pyarrow.array([[("k", 0.5)]], MAPS[1]), str(BIG)),
    ([[7]], [{"a": 1}], "[7]"),
    ([date(2024, 1, 1)], [20240102], "2024-01-01"),
    ([timedelta(hours=1)], [5], "01:00:00"),
    ([b"\xff"], ["x"], "xFF"),
    (pyarrow.array([123456789], "timestamp[ns]"), [datetime(9999, 12, 31)], ".123456789"),
]


@pytest.mark.parametrize(("one", "other", "wanted"), APART)
@pytest.mark.parametrize("suffixes", ["parquet parquet", "arrow arrow", "duckdb parquet"])
def test_types_that_differ_between_files_lose_nothing(tmp_path, one, other, wanted, suffixes):
    paths = [
        save_arrow(tmp_path / f"t{at}.{suffix}", pyarrow.table({"x": cells}))
        for at, (suffix, cells) in enumerate(zip(suffixes.split(), (one, other), strict=True))
    ]
    _, ours, theirs = texts(paths)
    assert wanted in repr(ours) and theirs[0] is not None


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "csv"])
def test_an_empty_column_has_no_say_in_the_type(tmp_path, suffix):
    empty = save(tmp_path / f"a.{suffix}", [["x", "y"], ["" if suffix == "csv" else None, 1]])
    assert column([empty, save(tmp_path / "b.arrow", [["x", "y"], [5, 2]])]) == [None, 5]


def frames():
    plain = pandas.DataFrame({"a": [5, 6, 7]})
    days = pandas.date_range("2024-02-28 10:20:30", periods=3)
    return {
        "filtered": plain.iloc[[2, 0, 1]],
        "range": plain.set_axis(pandas.RangeIndex(2020, 2026, 2, name="year")),
        "labels": plain.set_axis(list("xyz")),
        "taken": plain.set_axis(pandas.Index([3, 1, 2], name="a")),
        "levels": plain.set_axis(pandas.MultiIndex.from_arrays([[1, 1, 2], list("xyz")])),
        "months": plain.set_axis(days.to_period("M")),
        "categories": plain.assign(c=pandas.Categorical(["b", None, "a"])),
        "intervals": plain.assign(i=pandas.interval_range(0, 1.5, 3, closed="left")),
        "durations": plain.assign(
            **{u: pandas.to_timedelta([1, -50, None], "h").as_unit(u) for u in ("s", "ms", "ns")}
        ),
    }


@pytest.mark.parametrize("name", frames())
@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_a_saved_frame_reads_as_the_frame_does(tmp_path, name, suffix):
    frame = frames()[name]
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"t.{suffix}")
    assert texts(path) == texts(frame)
    assert texts([path, path])[1:] == 2 * texts(frame)[1:]


def test_periods_and_intervals_read_as_pandas_shows_them_without_pandas(tmp_path):
    days = pandas.DatetimeIndex(["1960-02-29 10:20:30", "2024-12-31"])
    units = ("Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min", "s", "ms", "ns")
    frame = pandas.DataFrame({unit: days.to_period(unit) for unit in units})
    frame = frame.assign(cut=pandas.cut([1, 2.5], 2)).rename(columns={"ms": "milli"})
    frame.to_feather(path := tmp_path / "t.feather")
    code = (
        "import sys; sys.path.insert(0, sys.argv[1]); from subtab_cli.cli.main import main; "
        f"sys.argv[1:] = [{str(path)!r}, '-l', '20', '-f', 'json']; main()"
    )
    (tmp_path / "pandas.py").write_text("raise ImportError")
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, check=True)
    assert json.loads(done.stdout)["cells"] == frame.astype(str).values.tolist()


def test_durations_keep_their_unit_and_their_nanoseconds(tmp_path):
    paths = [
        save_arrow(tmp_path / f"{unit}.parquet", pyarrow.table({"d": pyarrow.array([n], unit)}))
        for n, unit in [(2, "duration[s]"), (-1_000_000_001, "duration[ns]")]
    ]
    assert column(paths) == ["00:00:02", "-00:00:01.000000001"]


def test_merged_cells_are_filled_but_not_titles_or_group_names(tmp_path):
    rows = [
        [None, "Sales"],
        [None, "region", "2024"],
        [None, None, "q1", "q2"],
        [None, "North", 1, 2],
        [None, None, 3],
        [None, "South", 5, 6],
    ]
    path = save(tmp_path / "t.xlsx", [[], *rows], ["B2:D2", "B3:B4", "C3:D3", "B5:B6", "C6:D6"])
    assert read(path) == [
        ["region", "q1", "q2"],
        ["North", 1, 2],
        ["North", 3, None],
        ["South", 5, 6],
    ]
    assert ("merged_cells", 2) in events(path)


def test_a_merged_number_counts_once_and_a_merged_date_is_repeated(tmp_path):
    rows = [["item", "day", "shipping"], ["a", date(2024, 1, 2), 10], ["b"], ["c", None, 5]]
    path = save(tmp_path / "t.xlsx", rows, ["B2:B4", "C2:C3"])
    assert [row[1:] for row in read(path)[1:]] == [["2024-01-02", n] for n in (10, None, 5)]


def test_a_note_beside_a_sheet_is_no_long_row(tmp_path):
    rows = [["k", "n"], *(["a", n] for n in range(20)), ["b", 1, "check this"]]
    assert events(save(tmp_path / "t.xlsx", rows)) == []


def test_formulas_with_no_saved_result_are_reported(tmp_path):
    path = save(tmp_path / "t.xlsx", [["n", "twice"], [1, "=A2*2"], [2, "=A3*2"]])
    assert events(path) == [("unsaved_formulas", 2)]


def test_an_opendocument_sheet_has_merged_cells_and_formulas_too(tmp_path):
    def cell(text, more=""):
        inner = f"<text:p>{text}</text:p>"
        return f'<table:table-cell office:value-type="string" {more}>{inner}</table:table-cell>'

    rows = [
        cell("region") + cell("town") + cell("sum"),
        cell("North", 'table:number-rows-spanned="2"') + cell("a") + cell("x"),
        "<table:covered-table-cell/>" + cell("b") + '<table:table-cell table:formula="of:=1"/>',
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path := tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert column(path) == ["North", "North"]
    assert events(path) == [("unsaved_formulas", 1), ("merged_cells", 1)]


@pytest.mark.parametrize(
    ("cells", "wanted", "said"),
    [
        (["1.9", "1.10", "1.1"], ["1.9", "1.10", "1.1"], "versions"),
        (["3.9", "3.10", "3.11"], ["3.9", "3.10", "3.11"], "versions"),
        (["1.50", "1.5", "1.49"], [1.5, 1.5, 1.49], "now equal"),
        (["1e3", "1000", "0.5"], [1000, 1000, 0.5], "now equal"),
        (["1.10", "1.09", "2.50"], [1.1, 1.09, 2.5], None),
    ],
)
def test_different_cells_do_not_merge_without_a_note(tmp_path, caplog, cells, wanted, said):
    assert column(save(tmp_path / "t.csv", [["v"], *zip(cells)])) == wanted
    assert said in caplog.text if said else not caplog.text


@pytest.mark.parametrize(("usual", "late"), [("2.5", "2.50"), ("2.50", "2.5")])
def test_cells_that_merge_outside_the_sample_are_noted(tmp_path, caplog, usual, late):
    read(save(tmp_path / "t.csv", [["v"], *[[usual]] * 50_000, [late]]))
    assert "now equal" in caplog.text


def test_a_view_finds_the_tables_of_its_database(tmp_path):
    with duckdb.connect(path := tmp_path / "shop.duckdb") as connection:
        connection.execute(
            "CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b (n INT); CREATE SCHEMA s; "
            "CREATE VIEW s.v AS FROM a; CREATE VIEW s.w AS FROM shop.main.a; "
            "CREATE VIEW broken AS FROM b; DROP TABLE b"
        )
    assert column(path, table="s.v") == column(path, table="s.w") == [1]
    with pytest.raises(InputError, match="does not exist"):
        read(path, table="broken")


def test_numbers_in_json_lists_and_objects_keep_their_digits(tmp_path):
    long, fine = "123456789012345678901234", "0.12345678901234567890123"
    (path := tmp_path / "t.jsonl").write_text(
        f'{{"l": [{fine}, 1], "s": [{{"id": {long}, "x": 0.30000000000000004}}], '
        f'"m": [9007199254740993, 0.5], "key: ": {fine}}}\n{{}}'
    )
    assert texts(path)[1] == (
        *(f"[{fine}, 1]", f"[{{'id': {long}, 'x': 0.30000000000000004}}]"),
        *("[9007199254740993, 0.5]", fine),
    )
    assert column(path, sql="SELECT DISTINCT typeof(s[1].x) FROM t") == ["DOUBLE"]


@pytest.mark.parametrize("other", ["csv", "parquet", "arrow", "jsonl", "xlsx", "duckdb"])
@pytest.mark.parametrize("mixed", [False, True])
def test_a_part_that_lacks_a_column_is_reported(tmp_path, caplog, other, mixed):
    whole = save(tmp_path / f"a.{'parquet' if mixed else other}", [["x", "y"], [1, 2]])
    assert events([whole, save(tmp_path / f"b.{other}", [["x"], [3]])]) == [("absent_columns", 1)]
    assert f"first in {tmp_path}/b.{other}" in caplog.text


@pytest.mark.parametrize("suffix", ["csv", "parquet", "arrow", "jsonl", "xlsx"])
def test_renamed_columns_are_reported(tmp_path, suffix):
    assert events(save(tmp_path / f"t.{suffix}", [["a", "A"], [1, 2]])) == [("renamed_columns", 1)]


TEMPORAL = {
    **{
        type_: f"(TIMESTAMP '2024-01-01' + INTERVAL (25 * n) HOUR)::{type_}"
        for type_ in ("DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS")
    },
    **{
        type_: f"(TIMESTAMPTZ '2024-01-01' + INTERVAL (25 * n) HOUR)::{type_}"
        for type_ in ("TIMESTAMPTZ", "TIMESTAMPTZ_NS")
    },
    **{type_: f"printf('%02d:30:00', n % 24)::{type_}" for type_ in ("TIME", "TIME_NS", "TIMETZ")},
    "INTERVAL": "INTERVAL (n) HOUR",
}


@pytest.mark.parametrize("type_", TEMPORAL)
@pytest.mark.parametrize("command", ["subtable", "profile", "bin", "check"])
def test_every_temporal_type_is_read(subtab, tmp_path, command, type_):
    with duckdb.connect(path := tmp_path / "t.duckdb") as connection:
        cell = f"if(n = 7, NULL, {TEMPORAL[type_]})"
        connection.execute(f"CREATE TABLE t AS SELECT {cell} AS t, n % 5 AS v FROM range(60) r(n)")
    assert subtab(command, path).code == 0


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_zoned_nanoseconds_count_seconds(tmp_path, suffix):
    times = pandas.date_range("2024-01-01 01:00", periods=2, tz="Europe/Paris", unit="ns")
    getattr(pandas.DataFrame({"t": times}), f"to_{suffix}")(path := tmp_path / f"t.{suffix}")
    with open_table(path, {}) as table:
        seconds = table.engine.run(f"SELECT {table.columns[0].number} FROM ({table.sql})")
    assert seconds == [(1704067200,), (1704153600,)]
