"""The report's counts and its page, without a browser."""

import base64
import bisect
import json
import re
import zlib
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest
from helpers import AIRPORTS, PENGUINS

from subtab_cli.api.profile import profiling
from subtab_cli.api.report import profile_report, report_of
from subtab_cli.binning.edges import calendar_marks, linear_marks
from subtab_cli.quality import flagged_lists
from subtab_cli.quality.charts import boards
from subtab_cli.quality.charts.boards import boards_of
from subtab_cli.render.report.page import packed
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.crosstabs import Coding, Cube, count_cubes


def content(page):
    return json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


def drawn(path):
    with profiling(path) as found:
        return found.profile, boards_of(found.profiler, found.profile)


def own_counts(made, column):
    (axis,) = made.columns[column][0].axes
    return made.axes[axis], made.cubes[Cube((axis,))].tolist()


def test_cubes_count_as_a_counter_does(parquet):
    # More rows than one batch holds, and more cells than a byte or two can number.
    path = parquet("SELECT i FROM range(140000) AS r(i)")
    sizes = (7, 251, 101)
    codings = [Coding(f"i * i % {size}", size) for size in sizes]
    cubes = [Cube((0,)), Cube((0, 1)), Cube((0, 1, 2)), Cube((0, 2), within=0)]
    with open_table(path, {}) as table:
        counted = count_cubes(table, codings, ["nullif(i % 3, 2) = 0"], cubes)
    for cube, counts in zip(cubes, counted, strict=True):
        rows = range(0, 140000, 1 if cube.within is None else 3)
        naive = Counter(tuple(i * i % sizes[axis] for axis in cube.axes) for i in rows)
        shaped = counts.reshape([sizes[axis] for axis in cube.axes])
        assert {tuple(at): shaped[tuple(at)] for at in np.argwhere(shaped).tolist()} == naive


@pytest.mark.parametrize("seed", range(2))
def test_each_row_is_in_the_bin_that_its_marks_name(tmp_path, seed):
    random = np.random.default_rng(seed)
    columns = {
        "tenths": (random.integers(-9, 15, 500) / 10).tolist(),
        "skewed": random.lognormal(3, 3, 500).round(2).tolist(),
        "far": [-999_999, *random.integers(1900, 2020, 498).tolist(), 10**9],
        "day": [date(1990, 1, 1) + timedelta(int(n)) for n in random.integers(0, 4000, 500)],
    }
    lines = [columns, *zip(*columns.values(), strict=True)]
    (tmp_path / "t.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    _, made = drawn(tmp_path / "t.csv")
    for at, (name, values) in enumerate(columns.items()):
        axis, counts = own_counts(made, at)
        inner = list(map(date.fromisoformat if name == "day" else float, axis.marks[1:-1]))
        naive = Counter(bisect.bisect_right(inner, value) for value in values)
        assert counts == [naive[bin_] for bin_ in range(len(counts))]
        assert max(counts) < 250, "no far value may squeeze the rest together"
    assert own_counts(made, 1)[0].note == "log scale"


def test_marks_ascend_and_are_few_at_any_scale():
    random = np.random.default_rng(0)
    for _ in range(300):
        low, high = sorted((random.choice([-1, 1], 2) * 10 ** random.uniform(-20, 20, 2)).tolist())
        for marks in (linear_marks(low, high, 24), calendar_marks(low, high, 24)):
            assert 2 <= len(marks) <= 28 and marks == sorted(set(marks))
            assert marks[0] <= low + abs(low) * 1e-14 and marks[-1] >= high


def test_invalid_missing_and_infinite_cells_have_bins_of_their_own(parquet):
    cells = "CASE i WHEN 0 THEN 'x' WHEN 1 THEN NULL WHEN 2 THEN '' ELSE i::VARCHAR END"
    floats = "CASE i WHEN 0 THEN 'inf' WHEN 1 THEN 'nan' ELSE i::DOUBLE END"
    _, made = drawn(parquet(f"SELECT {cells} AS a, {floats} AS b FROM range(200) AS r(i)"))
    found = [own_counts(made, at) for at in range(2)]
    assert [dict(zip(axis.extras, counts[-2:], strict=True)) for axis, counts in found] == [
        {"invalid": 1, "missing": 2},
        {"missing": 1, "infinite": 1},
    ]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("state", "TX tx Texas Ohio CA NY WA", {"Texas": 30, "Ohio": 10}),
        ("country", "DE DEU Germany France Peru Japan Kenya", {"276": 30, "250": 10}),
        ("fips", "1001 1003 1005 48201 6037 36061 53033", {"01": 30, "48": 10}),
    ],
)
def test_a_map_counts_all_spellings_of_a_place(tmp_path, name, values, expected):
    (tmp_path / "t.csv").write_text("\n".join([name, *values.split() * 10]))
    _, made = drawn(tmp_path / "t.csv")
    (view,) = (view for view in made.overview if view.chart == "map")
    counts = dict(zip(made.axes[view.axes[0]].marks, made.cubes[Cube(view.axes)], strict=True))
    assert expected.items() <= counts.items()


def test_cubes_add_up_to_the_table_or_to_their_finding():
    profile, made = drawn(AIRPORTS)
    assert {cube.within for cube in made.cubes} == {None, *range(len(profile.findings))}
    for cube, counts in made.cubes.items():
        whole = profile.rows if cube.within is None else profile.findings[cube.within].count
        assert counts.sum() == whole


def test_views_are_left_out_when_the_page_is_full(monkeypatch):
    monkeypatch.setattr(boards, "MOST_CELLS", 500)
    _, made = drawn(PENGUINS)
    assert sum(len(counts) for cube, counts in made.cubes.items() if len(cube.axes) > 1) <= 500
    assert all(made.columns) and all(made.findings)


def test_counts_past_four_billion_survive_packing():
    counts = np.array([0, 255, 256, 2**40 + 1])
    planes = np.frombuffer(zlib.decompress(base64.b64decode(packed([counts]))), np.uint8)
    assert (256 ** np.arange(6) @ planes.reshape(6, -1)).tolist() == counts.tolist()


def test_the_page_is_the_same_each_time_and_names_no_folder(subtab, tmp_path):
    assert subtab("profile", PENGUINS, "-o", tmp_path / "report.html").code == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert subtab("profile", PENGUINS, "-f", "html").out == page
    assert content(page)["name"] == "penguins.csv" and str(PENGUINS.parent) not in page
    assert content(page)["outlines"] == {}


def test_python_gives_the_page_that_the_command_writes(subtab, tmp_path):
    report = profile_report(PENGUINS, detectors="missing")
    report.save(tmp_path / "report.html")
    command = ("profile", PENGUINS, "--detectors", "missing", "-f")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report.to_html()
    assert report.to_html() == subtab(*command, "html").out
    assert report.to_dict() == subtab(*command, "json").json
    assert repr(report) == repr(report.profile)


def test_other_results_of_the_command_are_no_report(subtab):
    assert subtab("profile", PENGUINS, "--cells", "-f", "html").fails(2, "html")


def test_each_of_a_few_lengths_has_its_own_labelled_bar(parquet):
    _, made = drawn(parquet("SELECT 'k' || i AS code FROM range(10, 1000) AS r(i)"))
    axis, counts = own_counts(made, 0)
    assert dict(zip(axis.marks, counts, strict=False)) == {"< 3": 0, "3": 90, "4": 900, ">= 5": 0}


def test_every_finding_lists_its_rows_until_the_page_is_full(monkeypatch):
    report = profile_report(AIRPORTS)
    sizes = [len(each.records.cells) for each in report.lists]
    assert sizes == [one.count for one in report.profile.findings] and max(sizes) > 2
    monkeypatch.setattr(flagged_lists, "MOST_ROWS", 2)
    for whole, cut in zip(report.lists, profile_report(AIRPORTS).lists, strict=True):
        assert cut.records.cells == whole.records.cells[:2]
        assert whole.complete and cut.complete == (len(whole.records.cells) <= 2)


def test_no_mark_lies_past_the_last_date(parquet):
    days = "DATE '9999-12-31' - 1000 * i::INTEGER"
    axis, counts = own_counts(drawn(parquet(f"SELECT {days} AS d FROM range(200) r(i)"))[1], 0)
    assert all(map(date.fromisoformat, filter(None, axis.marks))) and sum(counts) == 200


def test_an_invalid_cell_is_given_the_value_of_its_entitys_other_rows(tmp_path):
    lines = [f"p{i % 40},{2050000000 + i % 40 * 7919}" for i in range(400)]
    lines[5], lines[6] = "p5,20500x9595", "new,2050x00000"
    (path := tmp_path / "t.csv").write_text("\n".join(["provider,phone", *lines]))
    with profiling(path, detectors="types") as found:
        (listed,), cells = report_of(found).lists, found.cells()
    assert listed.records.cells == (
        ("6", "p5", "20500x9595", "2050039595"),
        ("7", "new", "2050x00000", None),
    )
    assert cells["suggestion"].to_pylist() == ["2050039595", None]
