"""The open table: the same answers as from the source, which it reads once."""

import io
import shutil

import pyarrow
import pytest
from helpers import PENGUINS

import subtab_cli
from subtab_cli import UsageError, open_table
from subtab_cli.table.scans import paging

CALLS = {
    "subtable": lambda data: subtab_cli.subtable(data, k=3, exclude="year"),
    "where": lambda data: subtab_cli.subtable(data, where="year = 2008", seed=2),
    "sql": lambda data: subtab_cli.subtable(data, sql="SELECT island, count(*) FROM t GROUP BY 1"),
    "drivers": lambda data: subtab_cli.drivers(data, target="sex"),
    "rules": subtab_cli.rules,
    "profile": subtab_cli.profile,
    "relax": lambda data: subtab_cli.relax(data, where="body_mass_g = 1"),
    "summarize": lambda data: subtab_cli.summarize(data, steps=1),
    "patterns": lambda data: subtab_cli.patterns(data).round(),
}


@pytest.fixture(scope="module")
def penguins():
    with open_table(PENGUINS) as table:
        yield table


def kept_tables(opened):
    return opened.table.engine.run("SELECT count(*) FROM duckdb_tables()")[0][0]


@pytest.mark.parametrize("name", CALLS)
def test_an_open_table_gives_the_answers_of_its_source(penguins, name):
    assert CALLS[name](penguins).to_dict() == CALLS[name](PENGUINS).to_dict()


def test_a_stream_answers_many_questions_until_it_is_closed():
    with open_table(io.BytesIO(b"a,b\n1,x\n2,y\n3,x\n")) as table:
        subset = open_table(table, where="b = 'x'")
        assert subtab_cli.subtable(subset).rows == [1, 3]
        assert pyarrow.table(subset).to_pydict() == {"a": [1, 3], "b": ["x", "x"]}
        assert subtab_cli.diff(table, subset, key="a").to_dict()["rows"]["removed"] == 1
        with pytest.raises(UsageError, match="open already; give delimiter to open_table"):
            subtab_cli.subtable(table, delimiter=";")
    with pytest.raises(UsageError, match="the table is closed"):
        subtab_cli.subtable(subset)


def test_calls_and_closed_subsets_leave_nothing_in_memory(penguins):
    before = kept_tables(penguins)
    with open_table(penguins, where="year = 2007") as subset:
        subtab_cli.subtable(subset, where="sex = 'male'")
        assert kept_tables(penguins) == before + 1
    assert kept_tables(penguins) == before


def test_the_source_of_an_open_table_is_never_replaced(tmp_path):
    source = shutil.copy(PENGUINS, tmp_path / "penguins.csv")
    with open_table(source) as table, pytest.raises(UsageError, match="is an input"):
        subtab_cli.rows(open_table(table, where="year = 2007"), source)


@pytest.mark.parametrize("where", [None, "n % 7 < 2 AND n NOT BETWEEN 100 AND 200"])
@pytest.mark.parametrize("descending", [None, False, True])
def test_pages_and_searches_agree_with_a_list(parquet, monkeypatch, where, descending):
    for name, size in (("_BLOCK", 32), ("_FIRST_SEARCHED", 4), ("_TOP_ROWS", 20)):
        monkeypatch.setattr(paging, name, size)
    query = "SELECT n, nullif(n * 37 % 11, 3) AS k, 'Ab' || n AS s FROM range(1, 300) AS r(n)"
    with open_table(parquet(query), where=where) as opened:
        table, rows = opened.table, pyarrow.table(opened).to_pylist()
        pages = paging.PagesInOrder(table)
        if descending is not None:
            pages = paging.SortedPages(table, table.column("k"), descending=descending)
            rows.sort(key=lambda row: 99 if row["k"] is None else row["k"] * (-1) ** descending)
        numbers = [row["n"] for row in rows]
        for start in (0, 9, 31, len(rows) - 3, len(rows)):
            assert pages.numbers(start, 10) == numbers[start : start + 10]
            found = (at for at, row in enumerate(rows) if at >= start and "Ab22" in row["s"])
            assert pages.find("aB22", table.columns, start) == next(found, None)
