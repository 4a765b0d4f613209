"""Each detector finds a fault that was put into a clean table, and leaves clean ones alone."""

import csv
import random
from datetime import date, timedelta
from math import sin

import pytest
from helpers import AIRPORTS, FLIGHTS, PENGUINS

from subtab_cli.api.profile import profile, profiling
from subtab_cli.table.scans import value_counts

CITIES = {
    "Portland": "OR",
    "Seattle": "WA",
    "San Diego": "CA",
    "Boston": "MA",
    "Philadelphia": "PA",
    "Houston": "TX",
}
ROWS = 400


def clean_rows():
    rng = random.Random(5)
    for at in range(ROWS):
        shop = rng.randrange(30)
        city, height = list(CITIES)[shop % 6], rng.gauss(170, 9)
        yield {
            "order_id": 1000 + at,
            "day": date(2020, 1, 1) + timedelta(at),
            "shop": 500 + shop * 7,
            "city": city,
            "state": CITIES[city],
            "colour": rng.choice(["dark red", "light blue", "green"]),
            "sku": f"{rng.choice(['AB', 'KL', 'XY'])}-{rng.randrange(100, 180)}",
            "email": f"user{rng.randrange(200)}@example.org",
            "height": round(height, 1),
            "span": round(height + rng.gauss(0, 1), 1),
            "level": round(50 + 20 * sin(at / 30) + rng.gauss(0, 0.5), 2),
        }


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def flagged(path, kind, **options):
    """The one finding of a kind that names a column, and the numbers of its rows."""
    with profiling(path, **options) as found:
        ((number, finding),) = [
            (n, one) for n, one in enumerate(found.profile.findings, 1) if one.kind == kind
        ]
        return finding, found.rows(number)["row"].to_pylist()


def test_a_clean_table_has_no_findings(tmp_path):
    result = profile(write(tmp_path / "t.csv", list(clean_rows())))
    assert result.findings == ()
    types = {column.name: column.type for column in result.columns}
    assert (types["state"], types["email"], types["city"]) == ("US state", "email", "text")


@pytest.mark.parametrize("path", [FLIGHTS, PENGUINS, AIRPORTS], ids=lambda path: path.stem)
def test_ordinary_tables_have_no_errors(path):
    assert "error" not in {one.severity for one in profile(path).findings}


def other_city(row):
    return {"city": "Boston" if row["city"] != "Boston" else "Houston"}


FAULTS = [
    ("type-error", "error", lambda row: {"height": "tall"}),
    ("type-error", "error", lambda row: {"email": "nobody at example.org"}),
    ("unit-text", "error", lambda row: {"height": f"{row['height']} cm"}),
    ("infinite", "warning", lambda row: {"height": "inf"}),
    ("disguised-missing", "warning", lambda row: {"height": -999}),
    ("disguised-missing", "warning", lambda row: {"colour": "unknown"}),
    ("characters", "warning", lambda row: {"colour": row["colour"] + " "}),
    ("characters", "warning", lambda row: {"colour": "rosÃ©"}),
    ("variants", "warning", lambda row: {"colour": "light bleu"}),
    ("variants", "warning", lambda row: {"colour": "Red, Dark"}),
    ("variants", "warning", lambda row: {"city": "Philladelfia"}),
    ("variants", "warning", lambda row: {"state": "Oregon"}),
    ("format", "warning", lambda row: {"sku": f"{row['order_id']}/Q"}),
    ("misfielded", "warning", lambda row: {"city": row["colour"], "colour": row["city"]}),
    ("misfielded", "warning", lambda row: {"city": f"{row['city']} {row['state']}", "state": ""}),
    ("extreme", "warning", lambda row: {"height": row["height"] * 7}),
    ("joint-extreme", "info", lambda row: {"height": 160, "span": 181}),
    ("spike", "warning", lambda row: {"level": round(100 - row["level"], 2)}),
    ("key-violation", "error", lambda row: {"order_id": 1000}),
    ("broken-dependency", "warning", other_city),
    ("broken-dependency", "warning", lambda row: {"city": ""}),
    ("missing", "info", lambda row: {"height": "", "span": ""}),
]


@pytest.mark.parametrize(("kind", "severity", "spoil"), FAULTS)
def test_a_fault_is_found_in_just_its_rows(tmp_path, kind, severity, spoil):
    rows, spoiled = list(clean_rows()), [48, 142, 236]
    for number in spoiled:
        rows[number - 1] |= spoil(rows[number - 1])
    finding, numbers = flagged(write(tmp_path / "t.csv", rows), kind)
    assert (finding.severity, finding.count, numbers) == (severity, 3, spoiled)


@pytest.mark.parametrize("fault", [0, 2, 4, 6, 12, 15])
def test_faults_are_found_past_the_tallies(tmp_path, monkeypatch, fault):
    """With a sample of half the rows, and no column's values all known."""
    monkeypatch.setattr("subtab_cli.table.table.sample_size", lambda width: ROWS // 2)
    monkeypatch.setattr(value_counts, "ALL_NUMBERS", 0)
    kind, _, spoil = FAULTS[fault]
    rows, spoiled = list(clean_rows()), list(range(10, ROWS, 45))
    for number in spoiled:
        rows[number - 1] |= spoil(rows[number - 1])
    finding, numbers = flagged(write(tmp_path / "t.csv", rows), kind)
    assert (finding.count, numbers) == (len(spoiled), spoiled)


def test_mixed_units_name_their_factor(tmp_path):
    rows = list(clean_rows())
    for row in rows[::10]:
        row["height"] = round(row["height"] / 2.54, 1)
    finding, numbers = flagged(write(tmp_path / "t.csv", rows), "mixed-units")
    assert "2.54 times smaller" in finding.message
    assert numbers == list(range(1, ROWS, 10))


def test_a_level_shift_starts_at_its_row(tmp_path):
    rows = list(clean_rows())
    for row in rows[250:]:
        row["level"] += 40
    assert flagged(write(tmp_path / "t.csv", rows), "level-shift")[1][0] == 251


def test_missing_records_and_copies(tmp_path):
    rows = list(clean_rows())
    path = write(tmp_path / "t.csv", [*rows[:100], *rows[103:], rows[7]])
    finding, numbers = flagged(path, "missing-records", columns=["day", "city"])
    assert (finding.count, numbers) == (3, [100])
    assert flagged(path, "duplicate-rows")[1] == [ROWS - 2]


def test_defaults_and_odd_lengths_are_info(tmp_path):
    rows = [{"note": f"note {at} " + "ok " * (at % 3) + "end", "size": at} for at in range(300)]
    rows[9]["note"] = "word " * 90 + "end"
    for row in rows[100:140]:
        row["size"] = 55
    found = profile(write(tmp_path / "t.csv", rows), detectors=["lengths", "frequencies"]).findings
    assert [(f.kind, f.severity, f.count) for f in found] == [
        ("frequency", "info", 41),
        ("length", "info", 1),
    ]


def test_by_finds_what_is_extreme_only_in_its_group(tmp_path):
    rng = random.Random(1)
    rows = [
        {"kind": kind, "kg": round(rng.gauss(kg, kg / 20), 2)}
        for kind, kg in [("cat", 4), ("dog", 30)] * 100
    ]
    rows[10]["kg"] = 30.123
    path = write(tmp_path / "t.csv", rows)
    assert not profile(path, detectors=["extremes"]).findings
    assert flagged(path, "extreme", by="kind", detectors=["extremes"])[1] == [11]
