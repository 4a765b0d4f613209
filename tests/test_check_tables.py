"""Several tables in one run: `--each`, foreign keys, sums and counts, and what a report says."""

from pathlib import Path
from xml.etree import ElementTree

import pyarrow
import pytest
import yaml
from helpers import ROOT

from subtab_cli import check

TABLES = {
    "customers": "id,region\n1,north\n2,south\n3,south\n",
    "orders": "id,customer,amount,items\n10,1,0.3,2\n11,2,5,1\n12,9,7.5,1\n13,,1,0\n",
    "lines": "order_id,price\n10,0.1\n10,0.2\n11,5\n12,7\n14,2\n",
}
SHOP = """
[tables.customers.columns.id]
unique = true
[tables.orders.columns.customer]
references = "customers.id"
"""


@pytest.fixture(autouse=True)
def _shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in TABLES.items():
        Path(f"{name}.csv").write_text(text)


@pytest.fixture
def gate(subtab):
    def run(toml, *arguments):
        Path("checks.toml").write_text(toml)
        return subtab("check", *arguments, "--expect", "checks.toml")

    return run


def test_one_file_gates_several_tables_in_one_report(gate):
    report = gate(SHOP, "orders.csv", "customers.csv", "-f", "json")
    assert report.code == 1
    assert [(t["source"], t["passed"]) for t in report.json["tables"]] == [
        ("customers.csv", True),
        ("orders.csv", False),
    ]
    orphan = report.json["checks"][1]
    assert (orphan["source"], orphan["count"], orphan["subtable"]["rows"]) == ("orders.csv", 1, [3])
    assert "Failed: 1 of 2 tables (orders.csv)." in gate(SHOP, "orders.csv", "customers.csv").out
    suites = ElementTree.fromstring(gate(SHOP, "orders.csv", "customers.csv", "-f", "junit").out)
    assert [each.get("failures") for each in (suites, *suites)] == ["1", "0", "1"]
    for format_ in ("github", "markdown", "csv"):
        assert "orders.csv" in gate(SHOP, "orders.csv", "customers.csv", "-f", format_).out


def test_tables_are_named_on_the_command_line_and_in_python(gate):
    Path("all.csv").write_text("id\n1\n2\n9\n")
    assert gate(SHOP, "orders.csv", "customers=all.csv").code == 0
    frames = {"orders": "orders.csv", "customers": pyarrow.table({"id": ["1", "2", "09"]})}
    assert [each.count for each in check(frames, expect="checks.toml").failures] == [1]
    frames["customers"] = pyarrow.table({"id": [1.0, 2.0, 9.0]})
    assert check(frames, expect="checks.toml").passed


def test_a_key_may_have_several_columns_or_refer_to_its_own_table(gate):
    pair = "[[check]]\ncolumns = ['id', 'amount']\nreferences = ['lines.order_id', 'lines.price']"
    assert gate(pair, "orders.csv", "lines.csv", "-f", "json").json["checks"][0]["count"] == 3
    own = "columns.items.references = 'orders.customer'"
    assert gate(own, "orders.csv", "-f", "json").json["checks"][0]["count"] == 1


def test_options_that_pick_rows_leave_a_table_that_is_only_compared_with_whole(gate):
    toml = "columns.customer.references = 'customers.id'"
    assert gate(toml, "orders.csv", "customers.csv", "--where", "amount < 6").code == 0


BY_ORDER = "by = 'id', on = 'order_id'"


@pytest.mark.parametrize(
    ("toml", "passed", "found"),
    [
        ("columns.amount.sum = { min = 13.8, max = 13.8 }", True, "the expected sum"),
        ("columns.amount.sum = 'lines.price'", False, "3.5% too low"),
        ("columns.amount.sum = { equals = 'lines.price', within = 0.5 }", True, ""),
        ("columns.amount.sum = { equals = 'lines.price', tolerate = 0.04 }", True, ""),
        (
            f"columns.amount.sum = {{ equals = 'lines.price', {BY_ORDER} }}",
            False,
            "3 of 5 groups off, 1 of them only in lines",
        ),
        (f"columns.items.sum = {{ equals = 'lines', {BY_ORDER} }}", False, "1 of 5 groups"),
        ("table.count = 'lines'", False, "20% too low"),
        ("table.count = { by = 'items', max = 1 }", False, "1 of 3 groups"),
        ("table.count = { by = 'customer', min = 1 }", True, "4 groups"),
    ],
)
def test_sums_and_counts(gate, toml, passed, found):
    others = ["lines.csv"] if "lines" in toml else []
    (outcome,) = gate(toml, "orders.csv", *others, "-f", "json").json["checks"]
    assert outcome["passed"] == passed
    assert found in outcome["found"]


def test_totals_name_no_personal_group(gate):
    Path("pay.csv").write_text("who,pay\n" + "zorblat@example.com,5\nb@example.com,1\n" * 20)
    result = gate("columns.pay.sum = { by = 'who', max = 50 }", "pay.csv", "--rows-to", "bad.csv")
    assert result.code == 1
    assert "zorblat" not in result.out + result.err
    assert Path("bad.csv").read_text().count("zorblat") == 20


@pytest.mark.parametrize(
    ("column", "declared"),
    [("pay", "key.personal = true"), ("pay", "pay.personal = true"), ("salary", "")],
)
def test_totals_show_no_personal_value_of_the_other_table(gate, column, declared):
    Path("staff.csv").write_text(f"key,{column}\nzorblat,777\nb,5\n")
    Path("paid.csv").write_text("key,amount\nb,5\n")
    toml = (
        f"[tables.staff.columns]\nkey.unique = true\n{declared}\n[tables.paid.columns]\n"
        f"amount.sum = {{ by = 'key', equals = 'staff.{column}' }}"
    )
    result = gate(toml, "staff.csv", "paid.csv")
    assert "1 of 2 groups off" in result.out
    assert "zorblat" not in result.out
    assert "777" not in result.out
    assert "zorblat has 0 against 777" in gate(toml, "staff.csv", "paid.csv", "--show-values").out


@pytest.mark.parametrize(
    ("toml", "sources", "words"),
    [
        (SHOP.replace('"customers.id', '"custmers.id'), "orders customers", 'mean "customers"'),
        (SHOP.replace("customers.id", "customers.idd"), "orders customers", 'mean "id"'),
        (SHOP.replace("tables.orders", "tables.order"), "orders customers", 'mean "orders"'),
        (SHOP.replace("references", "referenses"), "orders customers", 'mean "references"'),
        (SHOP, "orders customers lines", 'no table "lines"'),
        # The file is there to be read, but the command line did not give it.
        (SHOP, "orders", '"customers", which was not given'),
        ("columns.id.references = 'customers.csv.id'", "orders", "not given"),
        ("table.count = 'lines'", "orders", "not given"),
        ("columns.id.references = 'customers'", "orders", "TABLE.COLUMN"),
        ("columns.id.references = { to = 'a.b', other = 'c' }", "orders", 'key "other"'),
        ("table.unique = true\n" + SHOP, "orders customers", "[tables.NAME.table]"),
    ],
    ids=range(11),
)
def test_an_unknown_table_or_key_is_wrong_usage(gate, toml, sources, words):
    assert gate(toml, *(f"{name}.csv" for name in sources.split())).fails(2, words)


def test_each_file_is_judged_by_itself(gate, subtab):
    Path("again.csv").write_text(TABLES["customers"])
    files = ["customers.csv", "again.csv"]
    assert gate("columns.id.unique = true", *files).code == 1
    assert gate("columns.id.unique = true", *files, "--each").code == 0
    result = gate("columns.id.unique = true", "gone.csv", "lines.csv", *files, "--each", "-fjson")
    assert result.code == 3
    assert [each["passed"] for each in result.json["tables"]] == [False, False, True, True]
    assert [each.rows for each in check(files, each=True).tables] == [3, 3]
    assert subtab("check", *files, "--each", "--rows-to", "bad.csv").fails(2, "one table")


def test_the_hook_judges_only_the_tables_that_changed(gate):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    options = hook["entry"].split()[2:]
    assert gate(SHOP, *options, "customers.csv", "customers.csv").code == 0
    assert gate(SHOP, *options, "customers.csv", "orders.csv").code == 1


def test_a_pass_says_what_it_tolerated_and_drift_stands_apart(gate):
    toml = "columns.customer.not_missing.tolerate = 0.3\n"
    assert "; tolerated 1 offending row." in gate(toml, "orders.csv").out
    assert gate(toml, "orders.csv", "-f", "json").json["tolerated"] == 1
    toml += "columns.amount.range = { max = 6, severity = 'warning' }\ntable.rows.min = 9"
    damage, drift = gate(toml, "orders.csv").out.split("do not fail the gate")
    assert "table: rows" in damage
    assert "amount: range" not in damage
    assert "amount: range" in drift
