"""Living with a checks file: accepting a change, learning from history, and exporting it."""

import json
import tomllib
from importlib import resources
from pathlib import Path

import jsonschema
import pytest
import yaml
from helpers import ROOT

from subtab_cli import accept_changes, check, export_checks, learn_checks

ROWS = "id,qty,state,email\n" + "".join(
    f"{n},{n % 7 * 10},{'abc'[n % 3]},zorblat{n % 3}@example.com\n" for n in range(90)
)
CHECKS = """\
# Ours.
[table]
rows = { min = 10,   max = 500 }  # odd spacing

[columns.state]  # the order's state
# Ask sales first.
values = ["a", "b", "z"]  # z is rare

[columns.qty]
range = { min = -5, max = 20 }
not_missing = true

[[check]]
name = "small"
sql = "qty < 1000"
"""


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("new.csv").write_text(ROWS)


@pytest.fixture
def accept(subtab):
    def run(toml, *names, data="new.csv"):
        Path("checks.toml").write_bytes(toml.encode())
        result = subtab("check", data, "--expect", "checks.toml", "--accept", *names)
        return result, Path("checks.toml").read_bytes().decode()

    return run


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_accepting_alters_only_what_failed(accept, start, end):
    result, text = accept(start + CHECKS.replace("\n", end))
    most = tomllib.loads(text.removeprefix(start))["columns"]["qty"]["range"]["max"]
    expected = CHECKS.replace('"z"]', '"z", "c"]').replace("max = 20", f"max = {most}")
    assert (result.code, text) == (0, start + expected.replace("\n", end))
    assert "allowed gains c" in result.out
    assert "max 20 → " in result.out
    assert check("new.csv", expect="checks.toml").passed
    assert not accept_changes("new.csv", "checks.toml").changes


@pytest.mark.parametrize("name", ["state", "values", "STATE: values"])
def test_named_checks_alone_are_altered(accept, name):
    result, text = accept(CHECKS, name)
    assert (result.code, text) == (1, CHECKS.replace('"z"]', '"z", "c"]'))


def test_a_hand_written_rule_is_altered_only_by_its_name(accept):
    toml = "[[check]]\nname = 'small'\nsql = 'qty < 60'  # by law\n"
    result, text = accept(toml)
    assert (result.code, text) == (1, toml)
    result, text = accept(toml, "small")
    assert (result.code, text.count("# by law")) == (0, 1)
    assert tomllib.loads(text)["check"][0]["sql"] == {"condition": "qty < 60", "tolerate": 0.2}


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ("unique = true", "state: unique"),
        ("pattern = '[A-Z]{3}'", "state: pattern"),
        ("sql = { condition = 'qty < 60' }", "qty < 60"),
    ],
)
def test_a_check_is_removed_and_strict_sql_loosened_only_by_its_name(accept, entry, name):
    toml = f"[columns.state]\nnot_missing = true\n{entry}\n"
    for names in ([], ["state"]):
        result, text = accept(toml, *names)
        assert (result.code, text) == (1, toml)
    result, text = accept(toml, name)
    assert result.code == 0
    assert entry not in text


def test_a_column_of_another_type_loses_the_checks_that_no_longer_fit(accept):
    result, text = accept("[columns.state]\ntype = 'integer'\nrange = { min = 0 }\n")
    assert (result.code, text) == (0, '[columns.state]\ntype = "text"\n')
    assert accept(text + "median = { max = 5 }\n")[1] == text


def test_untouched_lines_with_dates_stay_as_they_are(accept):
    Path("days.csv").write_text("day,state\n2024-05-01,b\n")
    toml = "columns.day.range = { min = 2010-01-01 }\ncolumns.state.values = ['a']\n"
    assert accept(toml, data="days.csv")[1] == toml.replace("'a'", "'a', \"b\"")


def test_a_name_with_its_table_alters_only_that_table(subtab):
    toml = "tables.one.table.count.max = 80\ntables.two.table.count.max = 80\n"
    Path("checks.toml").write_text(toml)
    arguments = "check", "one=new.csv", "two=new.csv", "--expect", "checks.toml", "--accept"
    assert "two.table: count" in subtab(*arguments).out
    assert subtab(*arguments, "two.table: count").code == 1
    assert [each.passed for each in check(list(arguments[1:3]), expect="checks.toml").tables] == [
        False,
        True,
    ]


def test_columns_come_go_and_change_their_type(accept):
    toml = (
        "[table]\nno_other_columns = true\n[columns.id]\ntype = 'text'\n"
        "[columns.old]\ntype = 'text'\nrange = [{ min = 1 }, { min = 2 }]\n"
        "[columns.older]\nnot_missing = true  # ask Kim\n"
        "[[check]]\ncolumns = ['id', 'old']\nunique = true\n"
    )
    result, text = accept(toml)
    columns = tomllib.loads(text)["columns"]
    assert result.code == 0
    assert set(columns) == {"id", "qty", "state", "email"}
    assert columns["id"] == {"type": "integer"}
    assert "[[check]]" not in text
    assert columns["email"]["personal"]
    assert "# ask Kim" in text
    assert "zorblat" not in text + result.out + result.err


@pytest.mark.parametrize(
    "toml",
    [
        "columns.email.values = ['a@example.com']\n",
        "[columns.state]\npersonal = true\nvalues = ['a']\n",
        "[columns.qty]\npersonal = true\nrange.max = 5\n",
        "[[check]]\ncolumns = ['qty', 'id']\nrange.max = 70\n",
    ],
)
def test_personal_values_and_shared_entries_are_left_to_the_user(accept, toml):
    result, text = accept(toml)
    assert (result.code, text) == (1, toml)
    assert "zorblat" not in result.out + result.err


def test_drift_is_accepted_too_and_never_removes_a_check(accept):
    toml = "columns.state.values = { allowed = ['a', 'b'], tolerate = 0.5, warn = 0 }\n"
    assert accept(toml)[1] == toml.replace("'b'", "'b', \"c\"")
    toml = "columns.state.unique = { tolerate = 0.99, warn = 0.1 }\n"
    assert accept(toml)[1] == toml


def test_lost_data_is_accepted_only_by_name(accept):
    Path("cut.csv").write_text(ROWS + "91,1\n")
    assert accept("table.rows.min = 1\n", data="cut.csv")[0].code == 1
    result, text = accept("table.rows.min = 1\n", "short_rows", data="cut.csv")
    assert (result.code, tomllib.loads(text)["reader"]) == (0, {"short_rows": "warning"})


def test_one_of_several_tables_is_accepted(accept):
    toml = (
        "[tables.new.columns.state]\nvalues = ['a']\n[tables.new.table]\nno_other_columns = true\n"
    )
    result, text = accept(toml)
    columns = tomllib.loads(text)["tables"]["new"]["columns"]
    assert (result.code, columns["state"]["values"], len(columns)) == (0, ["a", "b", "c"], 4)


def test_the_file_stays_whole_if_anything_goes_wrong(accept, monkeypatch):
    Path("empty.csv").write_text("id,qty,state\n")
    for toml, names, data, code, words in [
        (CHECKS, ["stat"], "new.csv", 2, 'mean "state"'),
        (CHECKS, [], "gone.csv", 3, "gone.csv"),
        (CHECKS, [], "empty.csv", 3, "no rows"),
        (CHECKS + "[[", [], "new.csv", 2, "not valid TOML"),
        ("columns.gone.type = 'text'", [], "new.csv", 2, "unchanged"),
    ]:
        result, text = accept(toml, *names, data=data)
        assert result.fails(code, words)
        assert text == toml

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full_disk)
    result, text = accept(CHECKS)
    assert (result.code, text, list(Path().glob(".subtab*"))) == (3, CHECKS, [])


@pytest.fixture
def history(parquet):
    """Six whole weeks from Monday 8 January, between two partial ones. The fifth has no amounts."""
    return parquet(
        "SELECT TIMESTAMP '2024-01-05' + INTERVAL (i) HOUR AS created, i // 168 AS load, "
        "CASE WHEN week(created) <> 6 THEN hash(i) % 50 END::INT AS amount FROM range(1130) r(i)"
    )


def test_learning_from_the_history_in_one_table(history, subtab):
    learned = learn_checks(history, batch_by="created:week", exclude="load")
    assert "6 batches of 168 rows" in learned
    assert list(learned.backtest.batches) == ["2024-01-29", "2024-02-05", "2024-02-12"]
    assert learned.backtest.failed == ["2024-02-05"]
    result = subtab("check", history, "--learn", "--batch-by", "load", "--last", 2)
    assert "2 batches of 122 to 168 rows" in result.out
    assert "of 1 batch failed checks" in result.err
    assert "1 batch of 90" in subtab("check", "gone.csv", "new.csv", "--learn", "--last", 1).out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--learn --batch-by creatd:week", 'mean "created"'),
        ("--learn --batch-by created:weeks", 'mean "week"'),
        ("--learn --batch-by amount:week", "no dates"),
        ("--learn --batch-by created", "give a period"),
        ("--last 3", "goes with --learn"),
        ("--accept", "needs --expect"),
        ("--learn --accept", "only one of"),
    ],
)
def test_wrong_usage(history, subtab, options, words):
    assert subtab("check", history, *options.split()).fails(2, words)


def validate(contract):
    schema = resources.files("open_data_contract_standard").joinpath("schema.json").read_text()
    schema = json.loads(schema)
    jsonschema.validators.validator_for(schema)(schema).validate(contract)


EVERY_KIND = """
[tables.customers.columns.id]
type = "integer"
unique = true
range = { above = 0 }
[tables.orders.table]
rows = { min = 10, max = 100, tolerate = 0.1 }
unique = true
count = "customers"
[tables.orders.columns.customer]
type = "integer"
references = "customers.id"
not_missing = { tolerate = 0.05, severity = "warning" }
[tables.orders.columns."paid on"]
range = { min = 2020-01-01 }
not_missing = true
[tables.orders.columns.state]
type = "text"
values = ["no", "yes"]
pattern = "[a-z]+"
case = "lower"
fixed_by = "customer"
top_share = 0.9
sql = { when = "customer > 1", condition = "state = 'no'", tolerate = 0.1 }
"""


def test_the_export_meets_the_standards_own_schema_and_names_what_it_cannot_express(subtab):
    Path("shop.toml").write_text(EVERY_KIND)
    result = subtab("check", "--expect", "shop.toml", "--export")
    contract = yaml.safe_load(result.out)
    customers, orders = contract["schema"]
    assert customers["properties"] == [
        {
            "name": "id",
            "logicalType": "integer",
            "unique": True,
            "logicalTypeOptions": {"exclusiveMinimum": 0},
        }
    ]
    customer, state = orders["properties"]
    assert customer["relationships"] == [{"type": "foreignKey", "to": "customers.id"}]
    assert customer["quality"][0]["mustBeLessOrEqualTo"] == 5
    assert state["quality"][0]["arguments"] == {"validValues": ["no", "yes"]}
    assert orders["quality"][-2]["query"].endswith('WHERE "paid on" IS NULL')
    assert [rule["type"] for rule in orders["quality"][:2]] == ["library", "sql"]
    assert export_checks("shop.toml").unexpressed == (
        "orders.table: count",
        "orders.state: top_share",
    )
    assert "state: top_share" in result.err
    pytest.importorskip("open_data_contract_standard")
    validate(contract)
    validate(export_checks(learn_checks(ROOT / "fixtures" / "penguins.csv")).document)
