"""`--memory-limit` changes where the work is held, and never the answer."""

import duckdb
import pytest


@pytest.fixture(scope="module")
def distinct(tmp_path_factory):
    """Its counts of distinct values take more than the limit."""
    path = tmp_path_factory.mktemp("distinct") / "table.parquet"
    duckdb.sql(
        "SELECT i % 1499990 AS id, md5(i::VARCHAR) AS token, hash(i) / 2e19 + i % 3 AS x, "
        "'g' || i % 3 AS kind FROM range(1500000) t(i)"
    ).write_parquet(str(path))
    return path


@pytest.mark.parametrize(
    "command",
    [["subtable"], ["profile"], ["rules"], ["subtable", "--sql", "FROM t ORDER BY token"]],
    ids=" ".join,
)
def test_the_answer_is_the_same(subtab, distinct, command):
    limited = subtab(*command, distinct, "-f", "json", "--memory-limit", "150MB")
    assert limited.json == subtab(*command, distinct, "-f", "json").json


def test_a_limit_that_is_too_low_or_no_size(subtab, distinct):
    assert subtab("profile", distinct, "--memory-limit", "2MB").fails(3, "--memory-limit")
    assert subtab(distinct, "--memory-limit", "lots").fails(2, "--memory-limit")
