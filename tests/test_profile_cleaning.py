"""The cleaning query changes only what is surely wrong, and labels of ranges are true."""

import csv
import io
import random
import re

import numpy as np
import pytest

from subtab_cli.api import profile as api
from subtab_cli.api.profile import profile, profiling
from subtab_cli.quality.group_by import subsets
from subtab_cli.quality.groupings import groupings
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Column


@pytest.fixture
def write(tmp_path):
    def write(header, rows, name="table.csv"):
        path = tmp_path / name
        with path.open("w", newline="") as out:
            csv.writer(out).writerows([header, *rows])
        return path

    return write


@pytest.fixture
def cleaned(subtab):
    """The rows of a file after cleaning, header first, with or without the suggestions."""

    def cleaned(path, *options, suggested=False):
        query = subtab("profile", path, "--clean", *options).out
        assert all(line.isprintable() for line in query.split("\n"))
        if suggested:
            query = re.sub("-- (?=WHEN|QUALIFY)", "", query)
        with profiling(str(path), sql=query, detectors="missing") as found:
            table = found.table
            cells = ", ".join(f"coalesce({column.text}, '')" for column in table.columns)
            rows = table.engine.run(f'SELECT {cells} FROM ({table.sql}) ORDER BY "#row"')
            return [table.names, *map(list, rows)]

    return cleaned


def numbered(make, size=300):
    return [[str(at), str(make(at))] for at in range(1, size + 1)]


def suggestions(subtab, path):
    found = csv.DictReader(io.StringIO(subtab("profile", path, "--cells", "-f", "csv").out))
    return {cell["value"]: cell["suggestion"] for cell in found if cell["suggestion"]}


QUANTITIES = {
    "two units": ("dose", lambda i: f"{i % 97 * 5 + 5} {'mg' if i % 3 else 'mcg'}"),
    "two rates": ("v", lambda i: f"{i % 97} {'mg/dL' if i % 3 else 'mg/L'}"),
    "bits and bytes": ("v", lambda i: f"{i % 97} {'MB' if i % 3 else 'Mb'}"),
    "a multiplier": ("v", lambda i: 100000 + i * 2311 if i % 10 else f"{i % 7 + 1}.5 million"),
    "a short multiplier": ("v", lambda i: 100000 + i * 2311 if i % 10 else f"${i % 7 + 1}.5m"),
    "another scale": ("v", lambda i: 500 + i * 13 if i % 10 else f"{i % 7 + 1} kg"),
    "percent among shares": ("v", lambda i: i % 97 / 100 if i % 10 else f"{i % 97}%"),
    "months among years": ("age", lambda i: i % 89 + 1 if i % 10 else f"{i % 23 + 1} months"),
    "not the name's unit": ("weight_kg", lambda i: f"{i % 29 + 1}{'' if i % 10 else ' lb'}"),
}


@pytest.mark.parametrize(("name", "make"), QUANTITIES.values(), ids=QUANTITIES)
def test_no_quantity_is_changed(subtab, write, cleaned, name, make):
    path = write(["id", name], rows := numbered(make))
    assert cleaned(path)[1:] == rows
    assert suggestions(subtab, path) == {}


@pytest.mark.parametrize("name", ["weight_kg", "v"])
def test_a_unit_goes_and_a_decimal_comma_stays(subtab, write, cleaned, name):
    rows = numbered(lambda i: f"{i % 29 + 1},{i % 9 + 1}{'' if i % 10 else ' kg'}")
    path = write(["id", name], rows)
    bare = [[at, cell.removesuffix(" kg")] for at, cell in rows]
    assert cleaned(path)[1:] == (bare if name == "weight_kg" else rows)
    assert cleaned(path, suggested=True)[1:] == bare
    assert suggestions(subtab, path)["11,2 kg"] == "11,2"


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("cost_per_kg", " kg"),
        ("cost/kg", " kg"),
        ("price_kg", " kg"),
        ("discount", "%"),
        ("weight", " lb"),
    ],
)
def test_a_unit_that_the_name_does_not_state_stays(write, cleaned, name, unit):
    rows = numbered(lambda i: f"{i % 41 + 1}{'' if i % 10 else unit}")
    assert cleaned(write(["id", name], rows))[1:] == rows


def test_a_duration_does_not_become_a_year(write, cleaned):
    rows = numbered(lambda i: 1990 + i % 31 if i % 10 else f"{i % 7 + 2} years")
    assert cleaned(write(["id", "year"], rows))[1:] == rows


def test_groups_keep_their_different_units(write, cleaned):
    rows = [["ab"[i % 2], f"{i} {['mg', 'mcg'][i % 2]}"] for i in range(200)]
    assert cleaned(write(["g", "v"], rows), "--by", "g", suggested=True)[1:] == rows


FACTS = {
    "price": lambda i: [9, 19, 29, 49, 99, 149, 199, 249, 999][i % 9],
    "floor": lambda i: [-1, 1, 2, 3, 4, 5][i % 6],
    "house": lambda i: i % 97 + 1 if i % 20 else "12b",
    "refund": lambda i: i * 4 if i % 100 else -999,
    "answer": lambda i: ["agree", "disagree", "unknown"][i % 3],
    "salt": lambda i: ["nitrate", "sulfate"][i % 2] if i != 7 else "nitrite",
    "account": lambda i: ["Assets", "  Cash", "Debts", "Equity", "    Petty cash"][i % 5],
    "parts": lambda i: f"part{i % 7}" if i % 50 else "left\x1fright",
}


@pytest.mark.parametrize("name", FACTS)
def test_facts_are_kept(write, cleaned, name):
    rows = numbered(FACTS[name])
    assert cleaned(write(["id", name], rows))[1:] == rows


def test_an_exception_to_a_dependency_is_only_suggested(write, cleaned):
    usual = [[str(i), f"shop{i % 59}", ["card", "cash", "wire"][i % 59 % 3]] for i in range(3000)]
    rows = [[*row[:2], "chargeback"] if at % 150 == 7 else row for at, row in enumerate(usual)]
    path = write(["txn", "merchant", "paid"], rows)
    assert cleaned(path)[1:] == rows
    assert cleaned(path, suggested=True)[1:] == usual


TOWNS = ["Albany", "Buffalo", "Ithaca", "Yonkers"]
TYPOS = ["Albny", "Bufalo", "Ithcaa", "Yonkrs", "Albanyy"]


def test_certain_errors_are_repaired_and_typos_are_suggested(write, cleaned):
    right = [[str(i), TOWNS[i % 4], str(i % 23)] for i in range(200)]
    rows = [list(row) for row in right]
    for row, error in zip(rows, [*TYPOS, "BUFFALO", "Ithaca ", "Yon\u200bkers"], strict=False):
        row[1] = error
    rows[9][2], right[9][2] = "-999", ""
    path = write(["id", "town", "age"], rows)
    assert cleaned(path)[1:] == rows[:5] + right[5:]
    assert cleaned(path, suggested=True)[1:] == right


def test_a_typo_is_repaired_where_another_column_proves_it(write, cleaned):
    right = [[str(i), TOWNS[i % 4], f"area {i % 8}"] for i in range(200)]
    rows = [list(row) for row in right]
    for row, typo in zip(rows, TYPOS, strict=False):
        row[1] = typo
    rows[4][2] = "area 9"  # no other row says which town this is
    assert cleaned(write(["id", "town", "area"], rows))[1:] == [*right[:4], rows[4], *right[5:]]


@pytest.mark.parametrize("shared_accounts", [False, True])
def test_no_person_is_renamed(write, cleaned, shared_accounts):
    common = ["Daniel", "Michel", "Robert", "Julia", "Christian", "Alexander", "Paula"]
    rare = {"Daniela": 0, "Michael": 1, "Roberta": 2, "Julian": 3, "Christina": 4, "Paul": 6}
    people = [(common[i % 7], i % 70) for i in range(600)] + [*rare.items(), ("Julia", 0)]
    rows = [
        [str(i), name, f"account {account if shared_accounts else i % 9}"]
        for i, (name, account) in enumerate(people)
    ]
    assert cleaned(write(["id", "name", "account"], rows))[1:] == rows


def test_a_few_groups_prove_no_spelling(write, cleaned):
    common = [["Europe", "Slovakia"], ["Asia", "Iran"], ["Africa", "Zambia"]]
    rows = [*common * 150, ["Europe", "Slovenia"], ["Asia", "Iraq"], ["Africa", "Gambia"]]
    path = write(["region", "country"], rows)
    assert cleaned(path)[1:] == rows


def test_a_state_is_split_off_but_a_second_name_is_not(write, cleaned):
    others = ["NY", "CA", "WA", "FL", "OH", "GA", "NV", "UT", "AZ", "CO"]
    places = [["Portland", "OR"], ["Austin", "TX"], *(["Springfield", s] for s in others)] * 10
    path = write(["city", "state"], [*places, ["Portland OR", ""], ["Austin TX", ""]])
    assert cleaned(path)[1:] == places + places[:2]
    names = [["Mary", "Ann"], ["John", "Paul"], ["Susan", "Lee"]] * 40
    names += [["Mary Ann", ""], ["John Paul", ""]]
    assert cleaned(write(["first", "middle"], names))[1:] == names


def test_a_percent_sign_stays_among_fractions(write, cleaned):
    rows = numbered(lambda i: i % 97 / 100 if i % 10 else f"{i % 97 / 2}%")
    assert cleaned(write(["id", "share_pct"], rows))[1:] == rows


@pytest.mark.parametrize("by", [(), ("--by", "v")])
def test_rows_that_differ_in_a_column_left_out_stay(write, cleaned, by):
    rows = [[*row, "first"] for row in people()]
    rows.append([*rows[0][:2], "second"])
    path = write(["id", "v", "note"], rows)
    assert cleaned(path, "--exclude", "note", *by)[1:] == [row[:2] for row in rows]


def people(size=300):
    draw = random.Random(0)
    return [[str(draw.randrange(10**6) * 7), draw.choice("abc")] for _ in range(size)]


@pytest.mark.parametrize(("key", "file"), [("id", "t.csv"), ("order_id", "orders_2024.csv")])
def test_copies_with_the_tables_identifier_go_and_the_order_stays(write, cleaned, key, file):
    rows = people()
    assert cleaned(write([key, "v"], rows + rows[:3], file))[1:] == rows


@pytest.mark.parametrize(("key", "copies"), [("order_id", 3), ("id", 300)])
def test_a_foreign_key_or_many_repeats_leave_copies_in_doubt(write, cleaned, key, copies):
    rows = people()
    path = write([key, "v"], rows + rows[:copies], "order_lines.csv")
    assert cleaned(path)[1:] == rows + rows[:copies]
    assert cleaned(path, suggested=True)[1:] == rows


def test_equal_rows_without_an_identifier_stay(write, cleaned):
    rows = people()
    path = write(["fare", "v"], rows + rows[:3])
    assert cleaned(path)[1:] == rows + rows[:3]
    assert cleaned(path, suggested=True)[1:] == rows


def test_a_repeated_reference_or_an_absent_identifier_is_no_copy(write, cleaned):
    sales = people(30) * 5
    assert cleaned(write(["product_id", "v"], sales))[1:] == sales
    rows = [*people(), ["", "a"], ["", "a"]]
    rows.append([rows[0][0], "another"])
    assert cleaned(write(["id", "v"], rows + rows[:2]))[1:] == rows


@pytest.mark.parametrize("odd", ["\x1b]0;T\x07", "\n, 1 AS x --'\"", "\r", "\u202e"])
def test_names_and_cells_stay_inside_their_comments(write, cleaned, odd):
    header = ["id", f"n{odd}a", f"n{odd}b"]
    rows = [[str(i), f"x{odd}{i % 9}", str(i % 30) if i % 40 else f"b{odd}c"] for i in range(120)]
    path = write(header, rows + rows[1:3])
    assert cleaned(path) == [header, *rows]
    assert [row[2] for row in cleaned(path, suggested=True)[1::40]] == [""] * 3


def test_no_list_of_rows_is_cut_short(parquet, monkeypatch):
    monkeypatch.setattr(api, "ALL_LISTED", 5)
    query = """SELECT i % 50 AS shop, 'town' || if(i % 149 = 0, i % 50 + 1, i % 50) % 10 AS town
        FROM range(3000) r(i)"""
    with profiling(str(parquet(query)), detectors="dependencies") as found:
        assert found.profile.findings[0].partial
        assert len(found.cells()) == len(found.rows()) == len(found.rows(1)) == 21


def test_each_group_has_a_label_that_is_true_of_it(parquet):
    with profiling(str(parquet("SELECT i AS n FROM range(2000) r(i)")), detectors="types") as found:
        groups = [(one.label, one.sample.cells[0].values) for one in subsets(found.table, "n")]
    groups.sort(key=lambda group: group[1][0])
    inner = [f"{values[0]:.0f} to {values[-1]:.0f}" for _, values in groups[1:-1]]
    ends = f"< {groups[0][1][-1] + 1:.0f}", f">= {groups[-1][1][0]:.0f}"
    assert [label for label, _ in groups] == [ends[0], *inner, ends[1]]


def test_an_infinite_date_is_in_no_month():
    values = np.append(np.arange(100) * 86400.0 * 30, np.inf)
    cells = EncodedColumn(Column("day", "DATE"), values, np.arange(101))
    last = {each.name: each.labels[each.code(cells)[-1]] for each in groupings(cells)}
    assert last == {"year": ">= 1978", "month": "infinite", "weekday": "infinite"}


def test_one_detector_may_be_named_by_a_string(write):
    path = write(["id", "v"], numbered(lambda i: i % 30 if i != 5 else 10**6))
    assert [one.kind for one in profile(str(path), detectors="extremes").findings] == ["extreme"]
