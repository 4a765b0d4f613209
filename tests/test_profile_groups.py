"""Statistics for each group, similar values, rows with too many cells, and close figures."""

import csv
import statistics

import pyarrow
import pytest
from helpers import PENGUINS

import subtab_cli

FILMS = {
    "title": ["The Grudge", "The Pledge", "Toy Story", "Toy Story 2", "toy story 2", "Up", "Us"],
    "year": [2004, 2001, 1995, 1999, 1999, 2009, 2009],
}


def test_each_group_has_its_own_statistics(subtab):
    found = subtab("profile", PENGUINS, "--by", "island", "--detectors", "missing", "-f", "json")
    rows = list(csv.DictReader(PENGUINS.read_text().splitlines()))
    assert [group["label"] for group in found.json["groups"]] == ["Biscoe", "Dream", "Torgersen"]
    for group in found.json["groups"]:
        cells = [row["body_mass_g"] for row in rows if row["island"] == group["label"]]
        masses = [int(cell) for cell in cells if cell != "NA"]
        (own,) = (each for each in group["columns"] if each["name"] == "body_mass_g")
        assert (group["rows"], own["missing"]) == (len(cells), len(cells) - len(masses))
        assert (own["median"], own["max"]) == (statistics.median(masses), max(masses))
        assert own["mean"] == pytest.approx(statistics.mean(masses))
    grouped = subtab_cli.profile(PENGUINS, by="island", detectors="missing")
    assert grouped.to_dict() == found.json and "Torgersen" in repr(grouped).split("By island")[1]


def test_conditioning_leaves_the_similar_values_of_one_group():
    def clusters(**options):
        found = subtab_cli.similar(pyarrow.table(FILMS), "title", **options)
        return [(each.group, [own.value for own in each.values]) for each in found.clusters]

    assert clusters() == [(None, FILMS["title"][2:5]), (None, FILMS["title"][:2])]
    assert clusters(by="year") == [("1999", ["Toy Story 2", "toy story 2"])]


def test_the_command_lists_similar_values(subtab):
    given = ("profile", "-", "--similar", "city")
    table = "city,n\nBoston,1\nBostin,2\nBoston,3\nRome,4\n,5\n"
    assert "Boston ×2 | Bostin" in subtab(*given, stdin=table).out
    assert subtab(*given, "-f", "csv", stdin=table).out.split()[1:] == [
        "1,,Boston,2,0",
        "1,,Bostin,1,1",
    ]
    assert "no similar values" in subtab(*given, "--by", "n", stdin=table).out


def test_rows_with_too_many_cells_are_the_finding(subtab):
    table = "a,b\n" + "".join(f"{i},x{',y' * (i % 100 == 50)}\n" for i in range(1, 301))
    found = subtab("profile", "-", "-f", "json", stdin=table).json["findings"]
    about = [(one["kind"], one["count"]) for one in found if "extra" in one["columns"]]
    assert about == [("long-rows", 3)]
    rows = subtab("profile", "-", "--flagged", "long-rows", stdin=table).out.split()
    assert rows[1:] == ["50,50,x,y", "150,150,x,y", "250,250,x,y"]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("price", [10000.25, 10000.4, 10000.54], "10,000.25 ["),
        ("lon", [-74.0091, -74.005, -74.0012], "-74.0091 ["),
        ("id", [2**62 + 1, 2**62 + 2], f"{2**62 + 1} to {2**62 + 2}"),
        ("phone", [2053258100, 9075436300], "2053258100 to 9075436300"),
        ("phone_sales", [2053258100, 9075436300], "2.05B ["),
    ],
)
def test_figures_tell_close_values_apart(name, values, expected):
    assert expected in repr(subtab_cli.profile(pyarrow.table({name: values}), detectors="missing"))
