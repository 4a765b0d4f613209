"""Each suspect cell has a probability, and a breach of a rule is found in any row."""

import random

import pyarrow
import pytest

from subtab_cli.api.profile import profile, profiling
from subtab_cli.quality import assessment


def serious(data, **options):
    found = profile(data, **options).findings
    return [(one.kind, one.columns, one.count) for one in found if one.severity != "info"]


def test_a_very_dirty_column_is_searched_and_confidence_filters_its_cells():
    rng = random.Random(0)
    right = rng.choices(["Portland", "Seattle", "Houston", "Philadelphia"], k=600)
    towns = [
        f"{town[: (at := rng.randrange(7))]}{rng.choice('qxzwk')}{town[at:]}"
        if row % 4 == 0
        else town
        for row, town in enumerate(right)
    ]
    table = pyarrow.table({"town": towns, "n": [rng.randrange(50) for _ in towns]})
    with profiling(table) as found:
        cells = found.cells().to_pylist()
    assert [cell["row"] for cell in cells] == list(range(1, 601, 4))
    assert [cell["suggestion"] for cell in cells] == right[::4]
    assert all(0.5 <= cell["confidence"] <= 1 for cell in cells)


def test_a_cell_under_the_least_confidence_is_not_listed():
    table = pyarrow.table({"id": [*range(200), 7], "n": list(range(201))})
    for least, count in ((0.5, 1), (0.6, 0)):
        with profiling(table, min_confidence=least, detectors="duplicates") as found:
            assert len(found.cells()) == count


def test_a_key_may_have_two_columns(parquet):
    rows = """SELECT hash(i) % 9 AS shop, hash(i * 7 + 1) % 8 AS item,
        'b' || hash(shop * 8 + item + (i % 500 = 250)::INT) % 20 AS place FROM range(3000) r(i)"""
    with profiling(parquet(rows)) as found:
        assert [one.columns for one in found.profile.findings if one.suspects] == [
            ("shop", "item", "place")
        ]
        suspects = found.cells()["row"].to_pylist()
    assert len(suspects) >= 4
    assert set(suspects) <= set(range(251, 3000, 500))


@pytest.mark.parametrize(
    ("right", "wrong", "columns"),
    [
        ("a + b", "a + b + 9", ("c", "a", "b")),
        ("a * b", "a * b + 90", ("c", "a", "b")),
        ("least(a, b)", "a + 5", ("c", "a")),
    ],
)
def test_a_rule_between_numbers(parquet, right, wrong, columns):
    rows = f"""SELECT (hash(i) % 90 + 1)::INT AS a, (hash(i * 7 + 1) % 80 + 1)::INT AS b,
        if(i % 400 = 9, {wrong}, {right}) AS c FROM range(1200) r(i)"""
    found = serious(parquet(rows), detectors="constraints")
    assert found[0] == ("broken-constraint", columns, 3)


def test_no_children_yet_an_allowance(parquet):
    rows = """SELECT i % 3 AS children,
        if(children > 0 OR i = 300, 900 + i, 0)
        AS allowance FROM range(900) r(i)"""
    found = serious(parquet(rows), detectors="constraints")
    assert found == [("broken-constraint", ("children", "allowance"), 1)]


def test_breaches_are_found_outside_the_sample(parquet, monkeypatch):
    monkeypatch.setattr("subtab_cli.table.table.sample_size", lambda width: 1500)
    monkeypatch.setattr(assessment, "SAMPLE_CELLS", 0)
    rows = """SELECT DATE '2020-01-01' + (hash(i) % 300)::INT AS ordered,
        ordered + if(i = 777, -4, (i % 6)::INT) AS shipped, hash(i * 7 + 1) % 40 AS shop,
        if(i = 999, ['Albny', 'Bufalo', 'Itaca'][(shop % 3)::INT + 1],
        ['Albany', 'Buffalo', 'Ithaca'][((shop + (i = 555)::INT) % 3)::INT + 1])
        AS town FROM range(40000) r(i)"""
    assert sorted(serious(parquet(rows))) == [
        ("broken-dependency", ("shop", "town"), 1),
        ("broken-order", ("shipped", "ordered"), 1),
        ("variants", ("town",), 1),
    ]


def test_a_bound_is_an_answer(subtab, tmp_path):
    path = tmp_path / "survey.csv"
    hours = ("<5" if at % 30 == 0 else "60+" if at == 7 else at % 50 + 5 for at in range(300))
    path.write_text("n,hours\n" + "".join(f"{at},{each}\n" for at, each in enumerate(hours)))
    assert serious(path) == []
    assert ("censored", 11) in [(one.kind, one.count) for one in profile(path).findings]


def test_a_crash_is_measured_against_the_level_of_its_time(parquet):
    rows = """SELECT DATE '2000-01-01' + i::INT AS day,
        exp(sum(if(i = 400, -0.25, (hash(i) % 100) / 2000 - 0.022)) OVER (ORDER BY i)) AS price
        FROM range(2000) r(i)"""
    assert serious(parquet(rows), detectors="series") == [("jump", ("price", "day"), 1)]
