import logging
import traceback

import pytest
from helpers import PENGUINS

import subtab_cli
from subtab_cli.notes import note
from subtab_cli.redaction import redact


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("http://me:pw@host:80/t.csv?token=1: gone", "http://host:80/t.csv: gone"),
        ("http:/me:pw@host/t.csv#access_token=1", "http:/host/t.csv"),
        ("https://TOKEN@host/t.csv", "https://host/t.csv"),
        ("postgresql://me:p/a?s s@w@db:5432/x?password=1", "postgresql://db:5432/x"),
        ("https://h/a?name=a b c&token=1 and https://h/b?x=1", "https://h/a and https://h/b"),
        ("jdbc:mysql://h/db?user=a&password=b", "jdbc:mysql://h/db"),
        ("Server=x;Pwd={a;b};Uid=me", "Server=x;Pwd=***;Uid=me"),
        ("AccountName=a;AccountKey=bG9uZw==;x=1", "AccountName=a;AccountKey=***;x=1"),
        ("host=db PASSWORD = pw dbname=x", "host=db PASSWORD = *** dbname=x"),
        ("Server=x;Pwd=a b;", "Server=x;Pwd=***;"),
        ("host=db pass=pw", "host=db pass=***"),
        ("mysql://me:1234/pw@db/x", "mysql://db/x"),
        ("jdbc:oracle:thin:me/pw@db:1521/x", "jdbc:oracle:thin:me/***@db:1521/x"),
        ("me:pw@tcp(db)/x", "me:***@tcp(db)/x"),
    ],
)
def test_credentials_are_removed(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "cannot read s3://bucket/part-?.csv: no such file",
        "http://host:8000/a.csv belongs to me@example.org",
        "http://host:8000: ask me@example.org",
        "https://host/@user/a.csv",
        "hf://datasets/a/b@main/x.csv",
        "no row has token = 'the'",
        "mailto:me@example.org",
    ],
)
def test_other_text_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", PENGUINS, "--expect", "https://me:SECRET@host/c.toml?token=SECRET"],
        ["rules", PENGUINS, "--bins", "https://host/b.json?a=b c&sig=SECRET"],
        [PENGUINS, "-o", "s3://key:SECRET@bucket/out.csv"],
        [PENGUINS, "-k", "postgresql://me:SECRET@db/x"],
        ["host=db user=me password=SECRET"],
    ],
)
def test_no_error_shows_a_credential(subtab, arguments):
    result = subtab(*arguments)
    assert result.code in (2, 3)
    assert "SECRET" not in result.err


def test_python_callers_get_no_credential(caplog):
    with caplog.at_level(logging.WARNING, "subtab"):
        note("read https://me:pw@host/a.csv")
    assert caplog.messages == ["read https://host/a.csv"]
    query = "SELECT 'password=' || 'hunter2' AS x"
    with pytest.raises(subtab_cli.UsageError) as raised:
        subtab_cli.subtable(None, sql=f"SELECT x::INT FROM ({query})")
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
