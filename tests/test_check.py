"""Enforcing a checks file."""

import csv
import json
import random
import subprocess
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from helpers import COMMAND, FLIGHTS, PENGUINS

from subtab_cli.table.opening import open_table
from subtab_cli.table.scans import violations
from subtab_cli.table.scans.violations import KeyConstraint, count_rows

ORDERS = """\
item,kind,price,code,day
1,a,5.5,AB1,2020-01-01
2,a,7.25,AB2,2020-01-02
3,b,,ab3,2020-01-03
3,c,-1,AB4,2020-01-04
5,,12,AB4,2020-01-05
"""


@pytest.fixture
def gate(subtab, tmp_path):
    """Run some TOML on a file or on the text of a CSV file."""

    def run(toml, *options, data=ORDERS):
        if isinstance(data, str):
            (tmp_path / "data.csv").write_text(data)
            data = tmp_path / "data.csv"
        (tmp_path / "checks.toml").write_text(toml)
        return subtab("check", data, "--expect", tmp_path / "checks.toml", *options)

    return run


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("price.not_missing = true", 1),
        ("item.unique = true", 1),
        ("kind.unique = true", 1),
        ("price.range = { min = 0, max = 7.25 }", 2),
        ("price.range = { above = -1, below = 7.25 }", 3),
        ("day.range = { min = 2020-01-02, max = 2020-01-04 }", 2),
        ("day.range = { above = 2020-01-02T12:00:00, below = 2020-01-04T12:00:00Z }", 3),
        ("kind.values = ['a', 'b']", 1),
        ("item.values = [1, 2, 5]", 2),
        ("code.pattern = '[A-Z]+[0-9]'", 1),
        ("code.case = 'upper'", 1),
        ("price.decimals = 1", 1),
        ("price.type = 'integer'", 2),
        ("code.fixed_by = 'item'", 1),
        ("price.sql = 'price > item'", 1),
        ("price.sql = { when = \"kind = 'a'\", condition = 'price > 6' }", 1),
    ],
)
def test_each_kind_counts_its_violations_and_tolerates_their_share(gate, line, count):
    result = gate(f"[columns]\n{line}", "-f", "json")
    (check,) = result.json["checks"]
    assert (result.code, result.json["passed"], check["count"]) == (1, False, count)
    assert len(check["subtable"]["rows"]) == count
    column, rest = line.split(".", 1)
    assert gate(f"[columns.{column}]\n{rest}\ntolerate = {count / 5}").code == 0
    assert gate(f"[columns.{column}]\n{rest}\ntolerate = {count / 5 - 0.01}").code == 1


@pytest.mark.parametrize(
    ("toml", "code"),
    [
        ("table.rows = { min = 5, max = 5 }", 0),
        ("table.rows = { min = 6 }", 1),
        ("table.rows = { max = 4, tolerate = 0.25 }", 0),
        ("table.unique = true", 0),
        ("table.sql = ['item > 0', 'len(code) = 3', 'code.upper() LIKE \"code\".upper()']", 0),
        ("table.sql = 'day < current_date AND nullif(item, 0) > 0'", 0),
        ("table.no_other_columns = true\ncolumns.item.type = 'integer'", 1),
        ("[[check]]\ncolumns = ['item', 'kind']\nunique = true", 0),
        ("[[check]]\ncolumns = ['item', 'kind']\nnot_missing = true", 1),
        ("columns.ITEM.type = 'number'", 0),
        ("columns.item.type = 'text'", 1),
        ("columns.day.fresh = '2 days'", 1),
    ],
)
def test_exit_code(gate, toml, code):
    assert gate(toml).code == code


def test_a_date_in_the_future_keeps_nothing_fresh(gate):
    def code(*hours):
        times = (datetime.now(UTC) + timedelta(hours=each) for each in hours)
        data = "at\n" + "".join(f"{time:%Y-%m-%d %H:%M:%S}\n" for time in times)
        return gate("columns.at.fresh = '6 hours'", data=data).code

    assert (code(-100, -5), code(-100, -7), code(-100, 1000)) == (0, 1, 1)


def test_invalid_cells_violate_ranges_and_conditions(gate):
    data = "price\n" + "5\n" * 9 + "5 kg\nNA\n"
    toml = "[columns.price]\nrange = { min = 0 }\nsql = 'price > 0'\nnot_missing = true"
    checks = gate(toml, "-f", "json", data=data).json["checks"]
    assert [check["subtable"]["rows"] for check in checks] == [[10], [10], [11]]


def test_an_empty_column_breaks_only_not_missing(gate):
    toml = "[columns.b]\ntype = 'integer'\nrange = { min = 0 }\nsql = 'b > a'\nvalues = [1]"
    assert gate(toml, data="a,b\n1,\n2,\n").code == 0


def test_severity_decides_with_fail_on(gate):
    toml = "columns.price.not_missing = { severity = 'warning' }"
    result = gate(toml, "-f", "json")
    assert (result.code, result.json["passed"]) == (0, True)
    assert result.json["checks"][0]["passed"] is False
    assert gate(toml, "--fail-on", "warning").code == 1
    assert gate(toml, "--fail-on", "fatal").fails(2, "fatal")


@pytest.mark.parametrize(
    "line",
    [
        "columns.prize.not_missing = { severity = 'info' }",
        "columns.day.range = { min = 0 }",
        "table.sql = 'gone > 0'",
        "table.sql = 'code::INTEGER > 0'",
        "table.sql = 'day + code > 0'",
    ],
)
def test_a_check_that_cannot_run_never_passes_nor_stops_the_others(gate, line):
    result = gate(f"{line}\ncolumns.item.range = {{ min = 0 }}", "-f", "json")
    assert result.code == 1
    assert sorted(check["status"] for check in result.json["checks"]) == ["not run", "passed"]


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("columns.a.not_mising = true", ['"not_mising"', '"not_missing"']),
        ("columns.a.range = { min = 0, tolerat = 0.1 }", ['"tolerat"', "[columns.a]"]),
        ("colums.a.unique = true", ['"colums"']),
        ("columns.a.range = { min = 'low' }", ["min", "number"]),
        ("columns.a.range = { min = '2020-01-01' }", ["min", "a number or a date"]),
        ("columns.a.range = { min = nan }", ["min", "number"]),
        ("columns.a.range = { min = true }", ["min", "number"]),
        ("table.rows = { min = 1.0 }", ["min", "whole number"]),
        ("columns.a.pattern = 2020-01-01", ["regex", "text"]),
        ("columns.a.type = 'int'", ["one of", "integer"]),
        ("columns.a.range = {}", ["needs min"]),
        ("columns.a.unique = { tolerate = 5 }", ["tolerate", "0 to 1"]),
        ("columns.a.unique = { severity = 'fatal' }", ["fatal"]),
        ("columns.a.pattern = '('", ["regular expression"]),
        ("columns.a.fresh = 'recently'", ["36 hours"]),
        ("table.not_missing = true", ["needs a column"]),
        ("table.sql = 'a >'", ["sql in [table]"]),
        ("[[check]]\ncolumn = 'a'", ["no check"]),
        ("", ["no check"]),
        ("a = = 1", ["TOML"]),
    ],
)
def test_a_fault_in_the_file_is_wrong_usage(gate, toml, words):
    assert gate(toml).fails(2, "checks.toml", *words)


@pytest.mark.parametrize(
    "condition",
    [
        "item IN (SELECT 1)",
        "EXISTS (FROM read_text('data.csv'))",
        "read_text('data.csv') IS NULL",
        "current_setting('threads') > 0",
        "getenv('HOME') = ''",
        "getvariable('x') IS NULL",
        "pg_get_viewdef(1) IS NULL",
        "json_serialize_plan('SELECT 1') IS NULL",
        "item < max(item)",
        "item < row_number() OVER ()",
        "random() < 2",
        "COLUMNS(*) IS NULL",
        "true ORDER BY 1",
        "true; SELECT 1",
    ],
)
def test_sql_may_read_only_the_row(gate, condition):
    assert gate(f'table.sql = "{condition}"').fails(2, "sql in [table]")
    assert gate(f'table.sql = {{ when = "{condition}", condition = "true" }}').code == 2


def test_an_empty_table_fails_unless_allowed(gate, subtab, tmp_path):
    toml = "table.rows = { min = 3 }\ncolumns.a.type = 'integer'"
    assert gate(toml, data="a\n").code == 1
    assert subtab("check", tmp_path / "data.csv").code == 1
    assert gate(toml, "--allow-empty", data="a\n").code == 0
    assert gate(f"allow_empty = true\n{toml}", data="a\n").code == 0
    assert gate(toml, "--allow-empty", data="b\n").code == 1


def test_unreadable_inputs_are_not_failed_data(gate, subtab, tmp_path):
    assert gate("table.unique = true", data=tmp_path / "gone.csv").code == 3
    assert subtab("check", PENGUINS, "--expect", tmp_path / "gone.toml").code == 3


def test_a_closed_pipe_does_not_pass_the_gate(tmp_path):
    (tmp_path / "c.toml").write_text("table.rows = { max = 1 }")
    command = [*COMMAND, "check", PENGUINS, "--expect", tmp_path / "c.toml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.close()
    assert child.returncode == 1


def test_without_a_file_the_profile_decides(subtab, tmp_path):
    assert subtab("check", PENGUINS).code == 0
    assert subtab("check", PENGUINS, "--fail-on", "info").code == 1
    cells = [str(n % 17) for n in range(200)] + ["oops"]
    (tmp_path / "bad.csv").write_text("\n".join(["size", *cells]))
    result = subtab("check", tmp_path / "bad.csv")
    assert result.code == 1
    assert "oops" in result.out


def test_a_failure_names_what_goes_with_it(gate):
    result = gate("columns.dep_time.not_missing = true", "-f", "json", data=FLIGHTS)
    (check,) = result.json["checks"]
    assert "dep_delay" in [related["column"] for related in check["related"]]
    assert check["subtable"]["columns"][0] == "dep_time"
    assert {row[0] for row in check["subtable"]["cells"]} == {None}


@pytest.mark.parametrize(("bad", "related"), [("i % 7 = 0", ["week"]), ("i < 9000", ["part"])])
def test_runs_of_rows_represent_a_long_table_only_if_violations_are_spread(
    gate, parquet, monkeypatch, bad, related
):
    monkeypatch.setattr(violations, "_LONG", 50_000)
    query = f"SELECT i % 7 AS week, i // 9000 AS part, {bad} AS bad FROM range(90000) r(i)"
    (check,) = gate("table.sql = 'NOT bad'", "-f", "json", data=parquet(query)).json["checks"]
    assert [each["column"] for each in check["related"]] == related


def test_all_violating_rows_go_to_a_file(gate, tmp_path):
    toml = "[columns]\nitem.unique = true\nprice.range = { min = 0 }\nkind.not_missing = true"
    assert gate(toml, "--rows-to", tmp_path / "bad.csv").code == 1
    rows = list(csv.DictReader((tmp_path / "bad.csv").open()))
    assert [(row["row"], row["failed"], row["code"]) for row in rows] == [
        ("4", "item: unique; price: range", "AB4"),
        ("5", "kind: not_missing", "AB4"),
    ]
    assert gate("table.unique = true", "--rows-to", tmp_path / "bad.csv").code == 0
    assert not list(csv.DictReader((tmp_path / "bad.csv").open()))
    assert gate(toml, "--rows-to", tmp_path / "data.csv").fails(2, "is an input")


def test_formats_keep_text_as_text(gate):
    data = 'kind\n"<b>|\n::error::x\x1b"\n' + "a\n" * 5
    toml = "[columns.kind]\nvalues = { allowed = ['a'], name = 'a, \"b\" & c' }\nnot_missing = true"
    (suite,) = ElementTree.fromstring(gate(toml, "-f", "junit", data=data).data)
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite[0].get("name") == 'a, "b" & c'
    assert "<b>|" in suite[0][0].text
    annotation, verdict = gate(toml, "-f", "github", data=data).out.splitlines()
    assert annotation.startswith("::error file=")
    assert 'title=a%2C "b" & c::expected' in annotation
    assert verdict.startswith("Failed")
    assert r"\<b\>\|" in gate(toml, "-f", "markdown", data=data).out


PEOPLE = "customer,contact,c3,city,amount\n" + "".join(
    f"Zorblat Qux{'abc'[n % 3]},zorblat{n}@example.com,{7770000000 + n * 7919},"
    f"{'zorblat@example.org' if n == 6 else 'Rome'},{-1 if n % 3 == 0 else n % 5}\n"
    for n in range(90)
)
ON_PEOPLE = """
[columns]
customer.values = ["Zorblat Quxa"]
customer.distribution = { values = ["Zorblat Quxa"], shares = [0.01, 0.99] }
contact.pattern = '[0-9]+'
contact.sql = "contact::INTEGER > 0"
c3.sql = "c3 < 0"
city.values = ["Rome"]
amount.range = { min = 0 }
amount.fixed_by = "customer"
"""


@pytest.mark.parametrize("format_", ["table", "json", "markdown", "junit", "github", "csv"])
def test_personal_values_are_masked_in_every_format(gate, subtab, tmp_path, format_):
    result = gate(ON_PEOPLE, "-f", format_, data=PEOPLE)
    profiled = subtab("check", tmp_path / "data.csv", "-f", format_, "--fail-on", "info")
    assert result.code == 1
    for text in (result.out, result.err, profiled.out, profiled.err):
        assert "zorblat" not in text.lower()
        assert "7770" not in text.replace(",", "")
    assert "zorblat" in gate(ON_PEOPLE, "-f", format_, "--show-values", data=PEOPLE).out.lower()


def test_the_file_overrides_what_looks_personal(gate):
    toml = "[columns.{}]\npersonal = {}\npattern = 'x'"
    assert "Zorblat" in gate(toml.format("customer", "false"), data=PEOPLE).out
    shown = gate(toml.format("amount", "true"), "-f", "json", data=PEOPLE).json["checks"][0]
    assert json.dumps(shown["subtable"]["cells"][0][0]) == '"***"'


@pytest.mark.parametrize("seed", range(4))
def test_keys_and_dependencies_agree_with_plain_counting(parquet, seed):
    rng = random.Random(seed)
    rows = [(rng.randrange(40), rng.randrange(3), rng.randrange(5)) for _ in range(150)]
    groups = defaultdict(Counter)
    for a, b, _ in rows:
        groups[a][b] += 1
    expected = {
        KeyConstraint(("a", "c")): len(rows) - len({(a, c) for a, _, c in rows}),
        KeyConstraint(("a",), "b"): sum(own.total() - max(own.values()) for own in groups.values()),
        **{f"c = {n}": sum(c == n for *_, c in rows) for n in range(3 + 2 * seed)},
    }
    with open_table(parquet(f"FROM (VALUES {str(rows)[1:-1]}) v(a, b, c)"), {}) as table:
        assert count_rows(table, list(expected)) == expected
        for each, count in list(expected.items())[:3]:
            assert violations.labelled_rows(table, {each: "x"}, "why").size == count


def test_what_the_reader_quotes_is_masked_too(gate, subtab, tmp_path):
    data = "age\n" + "41\n" * 50 + "zorblat@example.com\n"
    toml = "columns.age.type = 'integer'"
    assert 'kept "age" (*** is no integer)' in gate(toml, data=data).err
    assert "zorblat" in gate(toml, "--show-values", data=data).err
    learned = subtab("check", tmp_path / "data.csv", "--learn")
    assert "zorblat" not in learned.out + learned.err
    (broken := tmp_path / "broken.jsonl").write_text('{"a": 1}\n{"a": 2 zorblat}\n')
    assert subtab("check", broken).fails(3, "at ***")


def test_joined_names_and_a_single_person_are_masked(gate):
    rows = (f"{n % 4},{77100 + n % 5},zorblat{n % 3},{'abcdefghijkl'[n % 12]}\n" for n in range(90))
    data = "n,customerid,EMAILADDRESS,grade\n" + "".join(rows) + "0,77100,zorblat0,Mary Zorblat\n"
    result = gate("columns.grade.pattern = '[a-f]'\ncolumns.n.range.min = 1", data=data)
    assert result.code == 1
    assert "zorblat" not in result.out.lower()
    assert "771" not in result.out.replace(",", "")


def test_a_masked_note_still_names_each_column(gate):
    data = "age,rank\n" + "1,2\n" * 9 + "Al,Bo\n"
    said = gate("[columns]\nage.not_missing = true", data=data).err
    assert 'kept "age" (*** is no integer) and "rank" (*** is no integer) as text' in said


def test_long_integers_are_compared_exactly(gate, parquet):
    data = parquet("SELECT 9007199254740992 + i AS n FROM range(4) r(i)")
    toml = "[columns.n]\nrange.max = 9007199254740993\nvalues = [9007199254740993]"
    assert [each["count"] for each in gate(toml, "-f", "json", data=data).json["checks"]] == [2, 3]


@pytest.mark.parametrize(
    ("bins", "found", "count"),
    [
        ("edges = [2, 3], shares = [0.6, 0.2, 0.2]", ">= 3 has 56%, usually 20%", 10),
        ("values = [1, 'x'], shares = [0.4, 0.1, 0.5]", "other has 70%, usually 50%", 14),
        ("values = ['x', 3], shares = [0.1, 0.1, 0.8]", "3 has 50%, usually 10%", 10),
    ],
)
def test_a_distribution_names_the_bin_that_grew_most(gate, tmp_path, bins, found, count):
    data = "n\n" + "1.0\n" * 4 + "2.0\n" * 4 + "3.0\n" * 10 + "x\n" * 2
    toml = f"columns.n.distribution = {{ {bins} }}"
    result = gate(toml, "-f", "json", "--rows-to", tmp_path / "bad.csv", data=data)
    (check,) = result.json["checks"]
    assert check["found"].endswith(found)
    assert check["count"] == count == len((tmp_path / "bad.csv").read_text().splitlines()) - 1
