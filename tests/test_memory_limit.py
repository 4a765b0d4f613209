"""`--memory-limit` changes where the work is held, and never the answer."""

import os

import duckdb
import pytest

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.csv import read


@pytest.fixture(scope="module")
def distinct(tmp_path_factory):
    """Its counts of distinct values take more than the limit."""
    path = tmp_path_factory.mktemp("distinct") / "table.parquet"
    duckdb.sql(
        "SELECT i % 1499990 AS id, md5(i::VARCHAR) AS token, hash(i) / 2e19 + i % 3 AS x, "
        "'g' || i % 3 AS kind FROM range(1500000) t(i)"
    ).write_parquet(str(path))
    return path


@pytest.fixture
def spilled(monkeypatch):
    """For each engine that has closed, whether DuckDB made its folder for spilling."""
    found, close = [], Engine.close

    def closing(engine):
        ((folder,),) = engine.run("SELECT current_setting('temp_directory')")
        found.append(os.path.isdir(folder))
        close(engine)

    monkeypatch.setattr(Engine, "close", closing)
    return found


@pytest.mark.parametrize(
    ("command", "spills"),
    [
        (["subtable"], False),
        (["rules"], False),
        (["profile"], True),
        (["subtable", "--sql", "FROM t ORDER BY token"], True),
    ],
)
def test_the_answer_is_the_same(subtab, distinct, spilled, command, spills):
    unlimited = subtab(*command, distinct, "-f", "json").json
    assert not any(spilled)
    assert subtab(*command, distinct, "-f", "json", "--memory-limit", "150MB").json == unlimited
    assert any(spilled) == spills


def test_a_limit_that_is_too_low_or_no_size(subtab, distinct):
    assert subtab("profile", distinct, "--memory-limit", "2MB").fails(3, "--memory-limit")
    assert subtab(distinct, "--memory-limit", "lots").fails(2, "--memory-limit")


def test_json_lines_are_streamed(subtab, tmp_path):
    cells = "i, md5(i::VARCHAR) AS token, if(i % 3, NULL, i / 8) AS x, repeat('ab', 40) AS text"
    duckdb.sql(f"COPY (SELECT {cells} FROM range(600000) t(i)) TO '{tmp_path}/t.jsonl'")
    assert subtab(tmp_path / "t.jsonl", "-f", "json", "--memory-limit", "300MB").json["rows"]


def test_large_delimited_files_are_typed_one_at_a_time(subtab, tmp_path, monkeypatch):
    for at, cells in enumerate(["1,2024-01-31", "2.5,", "NA,2024-02-01"]):
        (tmp_path / f"{at}.csv").write_text("x,day\n" + f"{cells}\n" * 3000)
    command = "bin", tmp_path, "--apply", "-f", "csv"
    together = subtab(*command).data
    monkeypatch.setattr(read, "_PIECE_BYTES", 100)
    assert subtab(*command).data == together and together.count(b"\n") == 9001
