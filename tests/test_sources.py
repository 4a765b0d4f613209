"""Every format, from files, folders, pipes and memory."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import shutil
import threading
import zipfile
from contextlib import closing
from datetime import date
from decimal import Decimal

import duckdb
import openpyxl
import pyarrow
import pyarrow.ipc
import pyarrow.parquet
import pytest
from helpers import PENGUINS, process

from subtab_cli.errors import InputError, LimitError, UsageError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.scans.nesting import unflattened
from subtab_cli.table.sources.json.schema import joint_structure
from subtab_cli.table.sql import literals

ARROW = pyarrow.table(
    {"n": [2, 1], "zip": ["02134", "NA"], "day": [date(2024, 1, 31), None], "x": [0.5, None]}
)
ROWS = [["n", "zip", "day", "x"], [2, "02134", "2024-01-31", 0.5], [1, "NA", None, None]]
TYPES = ["BIGINT", "VARCHAR", "DATE", "DOUBLE"]
CSV = b"n,zip,day,x\n2,02134,2024-01-31,0.5\n1,NA,,\n"
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def read(data, **reading):
    with open_table(data, reading) as opened:
        table = unflattened(opened)
        return [table.names, *first(table, 10).values()]


def ipc(new):
    def write(path):
        with new(str(path), ARROW.schema) as writer:
            writer.write_table(ARROW)

    return write


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], ROWS[0], *(row.values() for row in ARROW.to_pylist())]:
        sheet.append(list(row))
    book.save(path)


def database(path):
    with duckdb.connect(path) as connection:
        connection.from_arrow(ARROW).create("things")


def archive(path):
    with zipfile.ZipFile(path, "w") as packed:
        packed.writestr("inside.csv", CSV)


def saved(data):
    return lambda path: path.write_bytes(data.encode() if isinstance(data, str) else data)


WRITERS = {
    "csv": saved(CSV),
    "gzip": saved(gzip.compress(CSV)),
    "zstd": saved(pyarrow.compress(CSV, "zstd", asbytes=True)),
    "bzip2": saved(bz2.compress(CSV)),
    "xz": saved(lzma.compress(CSV)),
    "zip": archive,
    "json": saved(json.dumps(RECORDS, indent=1)),
    "json in an object": saved(json.dumps({"page": 1, "result": {"rows": RECORDS}})),
    "jsonl": saved("\ufeff" + "\r\n".join(map(json.dumps, RECORDS))),
    "parquet": lambda path: pyarrow.parquet.write_table(ARROW, path),
    "arrow file": ipc(pyarrow.ipc.new_file),
    "arrow stream": ipc(pyarrow.ipc.new_stream),
    "workbook": workbook,
    "database": database,
}


@pytest.mark.parametrize("format_", WRITERS)
def test_every_format_reads_alike_from_a_file_and_a_pipe(subtab, tmp_path, format_):
    WRITERS[format_](path := tmp_path / "it's [1]")
    with open_table(path, {}) as table:
        assert [column.type for column in table.columns] == TYPES
        assert [table.names, *first(table, 10).values()] == ROWS
    assert subtab("-", "-f", "json", stdin=path.read_bytes()).json["cells"] == ROWS[1:]


@pytest.mark.parametrize("format_", sorted(WRITERS.keys() - {"csv"}))
def test_a_file_that_is_cut_off_is_refused(subtab, tmp_path, format_):
    WRITERS[format_](path := tmp_path / "cut")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert subtab(path, "-q").fails(3, "cut")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_fifo_is_read_once(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    threading.Thread(target=path.write_bytes, args=(CSV,), daemon=True).start()
    assert read(path) == ROWS


def test_frames_keep_their_order_and_types():
    import polars

    frames = [ARROW, ARROW.to_pandas(), polars.from_arrow(ARROW), polars.from_arrow(ARROW).lazy()]
    for frame in [*frames, duckdb.connect().from_arrow(ARROW), io.BytesIO(CSV)]:
        assert read(frame) == ROWS
    long = pyarrow.table({"n": range(300_000)}).to_reader(1000)
    assert read(long, sql="SELECT count(*) FROM t WHERE n = 299999")[1] == [1]
    with pytest.raises(UsageError, match="cannot read a dict"):
        read({"a": [1]})


def test_pandas_dates_in_the_index_intervals_and_periods_are_shown():
    import pandas

    import subtab_cli

    days = pandas.date_range("2020", periods=8)
    frame = pandas.DataFrame({"cut": pandas.cut(range(8), [-1, 3, 7]), "day": days.to_period()})
    cells = subtab_cli.subtable(frame.set_index(days)).cells
    assert [str(cell)[:10] for cell in cells[0]] == ["2020-01-01", "(-1, 3]", "2020-01-01"]


def test_a_pandas_frame_may_have_an_index_and_mixed_objects():
    import pandas

    frame = pandas.DataFrame({0: [1, "x", None]}, index=pandas.Index(list("cba"), name="key"))
    assert read(frame) == [["key", "0"], ["c", "1"], ["b", "x"], ["a", None]]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_a_partitioned_folder_is_one_table_joined_by_name(tmp_path, suffix, caplog):
    parts = {"year=2023/id=9": "1 AS id, 'a' AS s", "year=2024/id=9": "2.5::DOUBLE AS x, 2 AS id"}
    for folder, cells in parts.items():
        (tmp_path / folder).mkdir(parents=True)
        duckdb.connect().sql(f"COPY (SELECT {cells}) TO '{tmp_path / folder}/part.{suffix}'")
    (tmp_path / "_SUCCESS").touch()
    for source in (tmp_path, f"{tmp_path}/**/*.{suffix}", sorted(tmp_path.glob("*/*/*"))):
        rows = read(source, columns="id,s,x,year")
        assert rows[1:] == [[1, "a", None, 2023], [2, None, 2.5, 2024]]


def test_files_are_typed_together(tmp_path, parquet):
    (tmp_path / "a.csv").write_text("zip,n\n10001,1\n")
    (tmp_path / "b.csv").write_text("N;zip\n2;02134\n")
    assert read(f"{tmp_path}/*.csv") == [["zip", "n"], ["10001", 1], ["02134", 2]]
    assert read([parquet("SELECT 3 AS n"), tmp_path / "a.csv"])[1:] == [[3, None], [1, 10001]]


ONE = '{"n": 12345678901234567.89, "s": "a, 0.12345678901234567891"}'
TWO = '{"n": 1, "s": null}'


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (f'{{"page": {{"items": [{ONE}, {TWO}]}}}}', None),
        (f'{{"schema": {{"fields": [{{"name": "n"}}]}}, "data": [{ONE}, {TWO}]}}', None),
        (f'{{"x": {ONE}, "y\\"": {TWO}}}', ["x", 'y"']),
        (
            '{"columns": ["n", "s"], "index": [0, 1],'
            ' "data": [[12345678901234567.89, "a, 0.12345678901234567891"], [1, null]]}',
            None,
        ),
        (
            '{"columns": ["n", "s"], "index": ["x", "y"],'
            ' "data": [[12345678901234567.89, "a, 0.12345678901234567891"], [1, null]]}',
            ["x", "y"],
        ),
        ('{"n": [12345678901234567.89, 1], "s": ["a, 0.12345678901234567891", null]}', None),
        (
            '{"n": {"0": 12345678901234567.89, "1": 1},'
            ' "s": {"0": "a, 0.12345678901234567891", "1": null}}',
            None,
        ),
        (
            '{"n": {"x": 12345678901234567.89, "y": 1},'
            ' "s": {"x": "a, 0.12345678901234567891", "y": null}}',
            ["x", "y"],
        ),
    ],
)
def test_a_table_inside_one_json_object_keeps_its_values(tmp_path, text, keys):
    (path := tmp_path / "t.json").write_text(text)
    rows = [["n", "s"], ["12345678901234567.89", "a, 0.12345678901234567891"], ["1", None]]
    if keys:
        rows = [[key, *row] for key, row in zip(["key", *keys], rows, strict=True)]
    assert read(path) == rows


@pytest.mark.parametrize("text", ['{"a": [1], "b": [1, 2]}', '{"a": {"x": 1}, "b": {"y": 1}}'])
def test_a_json_object_that_holds_no_table_is_one_row(tmp_path, text):
    (path := tmp_path / "t.json").write_text(text)
    names, _ = read(path)
    assert names == ["a", "b"]


def test_json_whose_shape_could_mislead(tmp_path):
    def shape(name, text):
        (tmp_path / name).write_text(text)
        names, *rows = read(tmp_path / name)
        return names, len(rows)

    assert shape("one.json", '{"a": {"0": 1, "1": 2, "2": 3}}') == (["a"], 3)
    assert shape("log.jsonl", '{"req": {"ms": 1}, "res": {"ms": 5}}\n') == (["req", "res"], 1)
    assert shape("sql.json", '{"columns": [{"name": "a"}], "data": [[1], [2]]}') == (["a"], 2)
    users = '{"u1": {"age": 3, "orders": []}, "u2": {"age": 4, "orders": [{"id": 1}]}}'
    assert shape("users.json", users) == (["key", "age", "orders"], 2)


def test_json_values_do_not_change(tmp_path):
    (path := tmp_path / "t.jsonl").write_text(
        '{"id": 89014103211118510721, "sum": 12345678901234567.89, "s": "12", "a/b": [1], "k": 1}\n'
        '{"id": 1, "sum": 0.30000000000000004, "s": "01/02/03", "o": {"p": null}, "K": "x"}\n'
    )
    assert read(path) == [
        ["id", "sum", "s", "a/b", "k", "o", "K_2"],
        ["89014103211118510721", "12345678901234567.89", "12", "[1]", 1, None, None],
        ["1", "0.30000000000000004", "01/02/03", None, None, "{'p': NULL}", "x"],
    ]
    path.write_text('{"a": 1}\n// a comment\n')
    with pytest.raises(InputError, match="line 2"):
        read(path)


def test_types_that_duckdb_lacks_stay_exact(tmp_path):
    digits = "1" * 45 + ".5"
    odd = pyarrow.table(
        {
            "long": pyarrow.array([Decimal(digits)], pyarrow.decimal256(50, 1)),
            "half": pyarrow.array([1.5], pyarrow.float16()),
            "none": pyarrow.nulls(1),
        }
    )
    pyarrow.parquet.write_table(odd, tmp_path / "t.parquet")
    assert read(odd)[1] == read(tmp_path / "t.parquet")[1] == [digits, 1.5, None]


def test_a_query_keeps_its_types_through_staging():
    cells = (
        "(1::HUGEINT << 100) + 1, INTERVAL 90 MINUTE, 'a'::ENUM('a', 'b'), [1, 2]::INT[2], "
        "TIMESTAMP_S '2024-01-31', TIMESTAMP_NS '2024-01-31 00:00:00.000000001', "
        "'10:00:00+02'::TIMETZ, {orbit: 1}, '\\x00'::BLOB, MAP {'a': 1}, 0.7::FLOAT"
    )
    expected = duckdb.connect().sql(f"SELECT {cells}")
    with open_table(None, {"sql": f"SELECT {cells}"}) as opened:
        table = unflattened(opened)
        assert [column.type for column in table.columns] == list(map(str, expected.types))
        assert list(first(table, 1).cells) == expected.select("COLUMNS(*)::VARCHAR").fetchall()


def test_options_also_change_the_types_of_parquet(parquet):
    path = parquet("SELECT 7 AS a, '31/01/24' AS b, -999 AS c, '5' AS d")
    assert read(path, types="a=text", date_format="%d/%m/%y", null="-999")[1] == [
        *("7", "2024-01-31", None, "5")
    ]


def test_sheets_and_tables_are_picked_by_name(tmp_path):
    workbook(book := tmp_path / "book.xlsx")
    assert read(book, sheet="data") == read(book, sheet="2") == ROWS
    with pytest.raises(UsageError, match='did you mean "Data"'):
        read(book, sheet="Dta")
    database(path := tmp_path / "two.duckdb")
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE other AS SELECT 1 AS a")
    assert read(path, table="things") == ROWS
    with pytest.raises(UsageError, match=r"other \(1 row.* and things \(2 rows"):
        read(path)


def test_what_is_unpacked_or_spooled_has_a_limit(subtab, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "corners.xlsx")
    with pytest.raises(LimitError, match="spans"):
        read(tmp_path / "corners.xlsx")
    monkeypatch.setenv("SUBTAB_MAX_GB", "0.001")
    assert subtab("-", stdin=b"1\n" * 10**6).fails(3, "holds over", "SUBTAB_MAX_GB")
    assert subtab("-", stdin=gzip.compress(b"1\n" * 10**6)).fails(3, "unpacks to over")


def test_a_full_disk_leaves_nothing_behind(subtab, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert subtab("-", "-o", tmp_path / "out.csv", stdin=CSV).fails(3, "TMPDIR")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("data", [gzip.compress(PENGUINS.read_bytes()), b"%PDF-" * 50_000], ids=len)
def test_tee_passes_its_input_on_untouched(data):
    result = process("--tee", stdin=data)
    assert result.data == data
    assert result.fails(3, "PDF") if data.startswith(b"%") else "344 rows" in result.err


@pytest.mark.parametrize(
    ("one", "other", "cells"),
    [
        ("9007199254740993", "1.5::DOUBLE", ["9007199254740993", "1.5"]),
        ("7::BIGINT", "1.5::DOUBLE", [7, 1.5]),
        ("1.25", "1.5::DOUBLE", [1.25, 1.5]),
        ("true", "5", ["true", "5"]),
    ],
)
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_files_that_type_a_column_apart_keep_its_values(subtab, parquet, one, other, cells, suffix):
    paths = [parquet(f"SELECT {one} AS x", "a.parquet"), parquet(f"SELECT {other} AS X", "b.pq")]
    if suffix == "csv":
        paths[1] = paths[1].with_suffix(".csv")
        paths[1].write_text(f"X\n{cells[1]}\n")
    assert subtab(*paths, "-f", "json").json["cells"] == [[cell] for cell in cells]


def test_the_joint_structure_of_records_is_duckdbs():
    rng = random.Random(1)

    def value(depth):
        if depth and rng.random() < 0.5:
            inner = [value(depth - 1) for _ in range(rng.randint(1, 2))]
            return inner if rng.random() < 0.3 else {rng.choice("abcdef"): v for v in inner}
        return rng.choice([None, None, None, 1, 1, -1, 0.5, "x", True, []])

    with closing(Engine()) as engine:
        for _ in range(100):
            texts = [json.dumps({"a": value(3), rng.choice("xy"): value(1)}) for _ in range(3)]
            records = f"SELECT unnest([{literals(texts)}])::JSON AS json"
            ((naive,),) = engine.run(f"SELECT json_group_structure(json) FROM ({records})")
            count, found = joint_structure(engine, records)
            assert (count, json.dumps(found)) == (3, json.dumps(json.loads(naive)))


def test_empty_json_objects_leave_the_others_their_keys(tmp_path):
    (path := tmp_path / "t.jsonl").write_text('{}\n{"a": {}, "b": {}}\n{"a": {"x": 1}, "b": 2}\n')
    assert read(path) == [["a", "b"], [None, None], ["{'x': NULL}", "{}"], ["{'x': 1}", "2"]]


def test_an_output_never_replaces_a_file_that_a_view_reads(subtab, tmp_path):
    (other := tmp_path / "other.csv").write_text(rows := "n\n" + "1\n" * 50)
    with duckdb.connect(path := tmp_path / "d.duckdb") as connection:
        connection.execute(f"CREATE VIEW v AS FROM '{other}'")
    assert subtab(path, "--table", "v", "-o", other).fails(2, "is an input")
    assert other.read_text() == rows
