"""The score, against the paper's figures 3 and 4 and against brute force."""

import itertools
import math

import numpy as np
import pytest
from naive import coded_from, naive_rules, naive_score, random_codes

import subtab_cli
from subtab_cli.errors import LimitError
from subtab_cli.mining import bitsets, lattice
from subtab_cli.mining import coverage as described
from subtab_cli.mining.items import Items, Thresholds, likely_items, pack_items
from subtab_cli.mining.lattice import Lattice
from subtab_cli.preview import score
from subtab_cli.preview.score import Scorer
from subtab_cli.table.engine.chunks import ChunkedArray

FIGURE_3 = """CANCELLED,DEP_TIME,YEAR,SCHED_DEP,DISTANCE
1,,2015,afternoon,short
1,,2015,afternoon,medium
1,,2015,morning,medium
1,,2015,morning,short
0,morning,2016,morning,medium
0,morning,2015,morning,medium
0,evening,2015,evening,long
0,evening,2015,afternoon,long
"""
RULES = ["--target", "CANCELLED", "--min-support", "0.5", "--min-confidence", "0"]


@pytest.mark.parametrize(
    ("show", "covered", "diversity"),
    [
        ("CANCELLED,DEP_TIME,YEAR,DISTANCE", 28, 5 / 6),
        ("CANCELLED,DEP_TIME,YEAR,SCHED_DEP", 26, 5 / 6),
        ("CANCELLED,DEP_TIME,SCHED_DEP,DISTANCE", 24, 11 / 12),
    ],
)
def test_the_papers_sub_tables(subtab, show, covered, diversity):
    arguments = ["evaluate", "-", "--rows", "1,5,7", "--show", show, *RULES, "-f", "json"]
    found = subtab(*arguments, stdin=FIGURE_3).json
    assert found["describable"] == 36
    combined = (covered / 36 + diversity) / 2
    expected = {"coverage": covered / 36, "diversity": diversity, "combined": combined}
    assert found["score"] == pytest.approx(expected)


def test_the_search_finds_the_papers_optimum(subtab):
    asked = ["-k", 3, "-l", 4, "--method", "search", *RULES]
    found = subtab("-", *asked, "-f", "json", stdin=FIGURE_3).json
    assert found["score"]["combined"] == pytest.approx(0.8056, abs=1e-4)


@pytest.mark.parametrize("seed", range(60))
def test_score_equals_brute_force(seed, monkeypatch):
    monkeypatch.setattr(lattice, "_PATIENCE", [0, 10**6][seed % 7 > 3])
    monkeypatch.setattr(described, "_COMMONEST", [3, 40][seed % 3 == 0])
    random = np.random.default_rng(seed)
    codes = random_codes(random, columns=6, rows=int(random.integers(5, 150)))
    thresholds = Thresholds(
        support=random.choice([0.03, 0.1, 0.25]),
        confidence=random.choice([0, 0.6, 0.9]),
        targets=[(), (), (0,), (1, 4)][seed % 4],
    )
    wanted = likely_items(coded_from(codes), codes.shape[1], thresholds)
    batches = np.array_split(codes, 1 + seed % 3, axis=1)
    chunks = ChunkedArray(pack_items(wanted, batches), room=[0, 1 << 20][seed % 5 > 1])
    scorer = Scorer(Lattice(Items.of(wanted, chunks), thresholds), alpha=0.3, exact=True)
    rules = naive_rules(codes, thresholds)
    for _ in range(3):
        rows = random.choice(codes.shape[1], 4, replace=False)
        columns = random.choice(6, random.integers(1, 7), replace=False).tolist()
        expected = naive_score(codes, rules, rows, columns, alpha=0.3)
        assert scorer.score(codes[:, rows], columns).combined == pytest.approx(expected)


def test_items_do_not_depend_on_how_rows_are_batched():
    coded = coded_from(random_codes(np.random.default_rng(1), columns=3, rows=200))
    wanted = list(itertools.product(range(3), range(2)))
    batches = np.split(coded.codes, [3, 5, 69, 133], axis=1)
    items = Items.of(wanted, ChunkedArray(pack_items(wanted, batches), room=100))
    flags = np.array([coded.codes[column] == code for column, code in wanted])
    rows = np.array([0, 2, 3, 68, 69, 140, 199])
    assert items.bits.sizes == [3, 2, 195]
    assert (items.count == flags.sum(axis=1)).all()
    assert (bitsets.unpack(items.in_rows(rows), len(rows)) == flags[:, rows]).all()


def test_evaluate_counts_rows_beyond_the_sample(parquet):
    rows = 50_000
    table = parquet(
        "SELECT i % 2 AS a, (i % 2 = 0 AND i % 7 > 0)::INT AS b, (i % 5 < 3)::INT AS c, "
        f"(i % 10 = 3)::INT AS d FROM range({rows}) AS t(i)"
    )
    i = np.arange(rows)
    codes = np.stack([i % 2, (i % 2 == 0) & (i % 7 > 0), i % 5 < 3, i % 10 == 3])
    expected = naive_score(codes, naive_rules(codes, Thresholds()), [0, 3, 49_998], [0, 1, 3], 0.5)
    found = subtab_cli.evaluate(table, rows=[1, 4, 49_999], show="a,b,d")
    assert math.isclose(found.score.combined, expected)


def test_idle_columns_are_in_no_rule(parquet):
    table = parquet("SELECT i % 2 AS a, 'x' || i % 2 AS twin, 7 AS same FROM range(40) AS t(i)")
    assert subtab_cli.evaluate(table, rows=[1, 2]).describable == 0


def test_an_exact_score_stops_at_its_limit(monkeypatch, parquet):
    monkeypatch.setattr(score, "EXACT_BUDGET", 10)
    cells = ", ".join(f"i >> {bit} & 1 AS c{bit}" for bit in range(6))
    with pytest.raises(LimitError, match="raise min_support"):
        subtab_cli.evaluate(parquet(f"SELECT {cells} FROM range(64) AS t(i)"), rows=[1, 2])


def test_an_exact_score_refuses_too_many_triples(monkeypatch, parquet):
    monkeypatch.setattr(score, "MOST_TRIPLES", 10)
    monkeypatch.setattr("subtab_cli.mining.lattice._MOST_TRIED", 0)
    monkeypatch.setattr("subtab_cli.mining.coverage._COMMONEST", 2)
    cells = ", ".join(f"i >> {bit} & 1 AS c{bit}" for bit in range(6))
    with pytest.raises(LimitError, match="or 10 triples"):
        subtab_cli.evaluate(parquet(f"SELECT {cells} FROM range(64) AS t(i)"), rows=[1, 2])


@pytest.mark.parametrize(
    ("sets", "rows", "share"), [(1, 9, 0.5), (257, 8200, 1), (515, 4100, 0.97)]
)
def test_pairs_are_counted_exactly_however_many_rows_they_share(sets, rows, share):
    flags = np.random.default_rng(sets).random((sets, rows)) < share
    expected = flags.astype(float) @ flags.T
    assert (bitsets.pair_supports(bitsets.pack(flags)) == expected).all()
