import io
import json

import duckdb
import pyarrow.ipc
import pyarrow.parquet
import pytest

from subtab_cli.errors import UsageError
from subtab_cli.table.export import export, write_table
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first

ODD = """
    FROM (VALUES
        (1, 'a,"b"', 1.5::DOUBLE, 12345678901234567.89, true, DATE '2024-01-31', [1, 2], -1),
        (9007199254740993, '=1+1', 'inf', NULL, false, NULL, [], (1::HUGEINT << 126) + 1),
        (-3, e'x\\ry\\né', 'nan', -0.5, NULL, NULL, NULL, NULL),
        (NULL, '-5', 1e22, NULL, NULL, NULL, NULL, NULL)
    ) v(n, "=text", x, exact, flag, day, list, huge)
"""


def written(content, format_, **options):
    out = io.BytesIO()
    export(content, format_, out, **options)
    return out.getvalue()


@pytest.fixture(scope="module")
def odd():
    with open_table(None, {"sql": ODD}) as table:
        yield table


@pytest.mark.parametrize("escape", [False, True])
def test_a_table_and_its_records_give_the_same_csv(odd, escape):
    text = written(odd, "csv", escape_formulas=escape)
    assert text == written(first(odd, 10), "csv", escape_formulas=escape)
    assert (b",'=1+1," in text, b",'=text," in text) == (escape, escape)
    assert b"\n-3," in text and b",-5," in text


def test_a_table_and_its_records_give_the_same_json_lines(odd):
    both = [written(content, "jsonl").splitlines() for content in (odd, first(odd, 10))]
    streamed, small = ([json.loads(line) for line in lines] for lines in both)
    assert [row.pop("list") for row in streamed] == [[1, 2], [], None, None]
    assert [row.pop("list") for row in small] == ["[1, 2]", "[]", None, None]
    assert streamed == small
    assert [row["x"] for row in streamed] == [1.5, "inf", None, 1e22]
    assert streamed[1]["n"] == "9007199254740993"


@pytest.mark.parametrize("format_", ["parquet", "arrow"])
@pytest.mark.parametrize("rows", [0, 10, None])
def test_columnar_formats_keep_types(odd, format_, rows):
    data = io.BytesIO(written(odd if rows is None else first(odd, rows), format_))
    read = pyarrow.parquet.read_table if format_ == "parquet" else pyarrow.ipc.open_file
    back = read(data) if format_ == "parquet" else read(data).read_all()
    assert str(back.schema.field("exact").type) == "decimal128(19, 2)"
    assert back["list"].to_pylist() == ([] if rows == 0 else [[1, 2], [], None, None])
    assert rows == 0 or back["huge"][1].as_py() == str(2**126 + 1)


def test_a_row_of_missing_cells_is_not_an_empty_line():
    with open_table(None, {"sql": "FROM (VALUES (1, 'x'), (NULL, NULL)) v(a, b)"}) as table:
        assert written(table, "csv") == written(first(table, 5), "csv") == b'a,b\n1,x\n"",\n'


def test_a_long_table_keeps_its_order(tmp_path):
    with open_table(None, {"sql": "FROM range(300000)"}) as table:
        write_table(table, tmp_path / "all.csv")
        write_table(table, tmp_path / "all.parquet")
        with pytest.raises(UsageError, match="end it in"):
            write_table(table, tmp_path / "all.doc")
    assert (tmp_path / "all.csv").read_text().split()[1:] == list(map(str, range(300000)))
    back = duckdb.read_parquet(str(tmp_path / "all.parquet")).fetchnumpy()["range"]
    assert back.tolist() == list(range(300000))


def test_a_huge_cell_does_not_flood_the_terminal(subtab):
    result = subtab("relax", "-", "--like", "1", stdin=f"id,name\n1,{'x' * 200_000}\n2,b\n")
    assert result.code == 0 and len(result.out) < 30_000
