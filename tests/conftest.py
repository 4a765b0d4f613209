import io
import sys

import duckdb
import pytest
from helpers import Result
from postgres_server import programs, running_postgres

from subtab_cli.cli.main import run


@pytest.fixture(autouse=True)
def no_terminal_size(monkeypatch):
    """Importing readline sets these, and the test workers inherit them."""
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.delenv("LINES", raising=False)


@pytest.fixture
def subtab(capsysbinary, monkeypatch):
    """Run a command line in this process. An internal error raises, with its traceback."""
    monkeypatch.setenv("SUBTAB_DEBUG", "1")

    def call(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        code = run([str(argument) for argument in arguments])
        out, err = capsysbinary.readouterr()
        return Result(code, out, err.decode())

    return call


@pytest.fixture
def parquet(tmp_path):
    """Save a query's result as Parquet, and give the path."""

    def save(query, name="table.parquet"):
        with duckdb.connect() as connection:
            connection.sql(query).write_parquet(str(tmp_path / name))
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def postgres():
    """The URL, with user and password, of a real PostgreSQL server that all tests share.

    Mark a test with `xdist_group("postgres")`, so that only one worker starts a server.
    """
    if not programs():
        pytest.skip("PostgreSQL is not installed")
    with running_postgres() as url:
        yield url
