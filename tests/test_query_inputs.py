import os

import pytest
from helpers import PENGUINS, process

ROWS = "a\n1\n2\n3\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("in1.csv", "in2.csv", "source.csv"):
        (tmp_path / name).write_text(ROWS)
    return tmp_path


@pytest.mark.parametrize(
    "relation",
    [
        "'in2.csv'",
        "in2.csv",
        "'~/in2.csv'",
        "'in*.csv'",
        "read_csv(['in1.csv', 'in?.csv'])",
        "read_csv('in' || 2 || '.csv')",
        "query('FROM ''in2.csv''')",
    ],
)
@pytest.mark.parametrize("command", ["subtable", "relax", "query"])
def test_an_output_never_replaces_a_file_that_sql_reads(subtab, folder, relation, command):
    query = f"SELECT a FROM {relation} LIMIT 1"
    asked = [command, "source.csv", "--where", f"a > 0 AND a IN ({query})"]
    result = subtab(*(["--sql", query] if command == "query" else asked), "-o", "in2.csv", "-q")
    assert result.fails(2, "in2.csv is an input")
    assert (folder / "in2.csv").read_text() == ROWS


def test_a_file_that_sql_only_mentions_may_be_replaced(subtab, folder):
    assert subtab("--sql", "SELECT 'in2.csv' AS x FROM 'in1.csv'", "-o", "in2.csv").code == 0
    assert "in2.csv" in (folder / "in2.csv").read_text()


@pytest.mark.parametrize(
    "options",
    [["--columns", "A"], ["--exclude", "A"], ["--where", "A > 0"], ["--sql", "SELECT A FROM t"]],
)
def test_a_name_that_two_columns_had_is_refused(subtab, options):
    assert subtab("-", "-q", *options, stdin="a,A\n1,-1\n").fails(2, '"A" is ambiguous', '"A_2"')


def test_names_ignore_case_where_only_one_column_fits(subtab):
    assert subtab("-", "--columns", "A", "-f", "csv", stdin="a,a_2\n1,-1\n").out.endswith("1\n")
    assert subtab("-", "--columns", "A_2", "-f", "csv", stdin="a,A\n1,-1\n").out.endswith("-1\n")


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_a_closed_stream_is_no_error(descriptor):
    assert process(PENGUINS, preexec_fn=lambda: os.close(descriptor)).code == 0


def test_a_check_never_judges_the_wrong_one_of_two_such_columns(subtab, folder):
    (folder / "c.toml").write_text("[columns.A]\nrange = { min = 0 }\n")
    result = subtab("check", "-", "--expect", "c.toml", "-q", stdin="a,A\n1,-1\n")
    assert result.fails(2, '"A" is ambiguous')


@pytest.mark.parametrize("second", ["A,a\n-2,2\n", "A\n-2\n"])
def test_such_columns_are_not_mixed_across_files(subtab, folder, second):
    (folder / "in1.csv").write_text("a,A\n1,-1\n")
    (folder / "in2.csv").write_text(second)
    assert subtab("in?.csv", "-q").fails(3, "letter case")
    assert subtab("in1.csv", "in1.csv", "-q").code == 0
