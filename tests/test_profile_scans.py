"""The profile's scans and measures against naive code."""

import re
from collections import Counter, defaultdict

import numpy as np
import pytest

from subtab_cli import profile
from subtab_cli.quality.related import Relations
from subtab_cli.quality.text_patterns import ShapeDetail, pattern, shape
from subtab_cli.stats.dependencies import dependencies
from subtab_cli.stats.information import cross_counts, mutual_information
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans import ranks, statistics, value_counts
from subtab_cli.table.scans.dependencies import agreement
from subtab_cli.table.scans.duplicates import count_repeats, repeating_rows
from subtab_cli.table.scans.series import holes
from subtab_cli.table.scans.statistics import summaries
from subtab_cli.table.sql import among

MIXED = """
    SELECT CASE WHEN i % 97 = 0 THEN NULL WHEN i % 1001 = 0 THEN 'inf' WHEN i % 1003 = 0 THEN 'nan'
            ELSE exp(hash(i) % 100000 / 9999) - 50 END::DOUBLE AS x,
        (hash(i, 1) % 700)::INTEGER AS k,
        CASE WHEN i % 50 = 0 THEN ' ' ELSE 'v' || (hash(i, 2) % 900) // (1 + i % 3) END AS s,
        CASE i % 200 WHEN 0 THEN 'oops' WHEN 1 THEN 'NA' ELSE (hash(i, 3) % 999)::VARCHAR END AS t
    FROM range(40001) AS r(i)
"""


def cells(table, *expressions):
    return table.engine.run(f"SELECT {', '.join(expressions)} FROM ({table.sql})")


@pytest.mark.parametrize(
    ("most", "sorted_"), [(100, 0), (100, 10**6), (10**6, 0)], ids=["scans", "sorting", "tallies"]
)
def test_summaries_are_exact(parquet, monkeypatch, most, sorted_):
    monkeypatch.setattr(statistics, "MOST_SORTED", sorted_)
    monkeypatch.setattr(value_counts, "MOST_NUMBERS", most)
    monkeypatch.setattr(value_counts, "MOST_TEXTS", most)
    with open_table(parquet(MIXED), {}) as opened:
        table = opened.with_inferred_types()
        tallies = value_counts.count_values(table, table.sample)
        x, k, s, t = summaries(table, tallies)
        xs, ks, ss, ts = zip(*cells(table, "x", "k", "s", "t"), strict=True)
    assert {tally.complete for tally in tallies} == {most > 100}
    xs = np.array(xs, dtype=float)
    typed = np.array([int(cell) for cell in ts if cell.isdigit()])
    for summary, values in ((x, xs[np.isfinite(xs)]), (k, np.array(ks)), (t, typed)):
        spread = summary.spread
        assert (spread.low, spread.high) == (values.min(), values.max())
        assert spread.quartiles == pytest.approx(np.quantile(values, [0.25, 0.5, 0.75]), rel=1e-12)
        assert (spread.mean, spread.deviation) == pytest.approx((values.mean(), values.std(ddof=1)))
        assert list(spread.histogram) == np.histogram(values, 12)[0].tolist()
    assert (x.missing, x.infinite) == (np.isnan(xs).sum(), np.isinf(xs).sum())
    assert x.distinct == len(set(xs[~np.isnan(xs)]))
    assert (t.invalid, t.missing) == (ts.count("oops"), ts.count("NA"))
    texts = Counter(cell for cell in ss if cell.strip())
    assert (s.distinct, s.missing) == (len(texts), ss.count(" "))
    assert list(s.top) == sorted(texts.items(), key=lambda item: (-item[1], item[0]))[:10]


@pytest.mark.parametrize("last", ["new", "id 7", " pad", "tab\t", "Ã©", "a\x7fb"])
def test_one_text_beyond_the_sample_counts(parquet, monkeypatch, last):
    monkeypatch.setattr(value_counts, "MOST_TEXTS", 100)
    monkeypatch.setattr("subtab_cli.table.table.SAMPLE_ROWS", 0)
    texts = f"SELECT CASE i WHEN 0 THEN '' WHEN 19999 THEN '{last}' ELSE 'id ' || i END AS s"
    found = profile(parquet(f"{texts} FROM range(20000) r(i)"), detectors="characters")
    (summary,) = (column.summary for column in found.columns)
    assert (summary.distinct, summary.missing) == (19998 if last == "id 7" else 19999, 1)
    assert summary.top[0] == ((last, 2) if last == "id 7" else (min(last, "id 1"), 1))
    assert [each.count for each in found.findings] == ([] if last in ("new", "id 7") else [1])


@pytest.mark.parametrize("keys", [300, 10**6], ids=["mostly repeats", "few repeats"])
def test_repeats_are_counted_by_value_in_a_long_table(parquet, keys):
    lists = "[NULL, [], [0, 1], [1]][1 + i % 4]"
    path = parquet(f"SELECT hash(i) % {keys} AS k, {lists} AS l FROM range(40000) r(i)")
    with open_table(path, {}) as opened:
        table = opened.with_inferred_types()
        rows = cells(table, "k", "l::VARCHAR")
        assert count_repeats(table, table.columns) == len(rows) - len(set(rows))


def test_repeats_and_agreement_match_a_loop(parquet):
    query = """SELECT (hash(i) % 40)::INT AS a, CASE WHEN i % 31 > 0 THEN a // 4
        + (i % 17 = 0)::INTEGER END AS b FROM range(600) AS r(i)"""
    with open_table(parquet(query), {}) as table:
        rows = cells(table, "a::VARCHAR", "b::VARCHAR")
        later = [at + 1 for at, row in enumerate(rows) if row in rows[:at]]
        assert repeating_rows(table, table.columns) == later
        assert count_repeats(table, table.columns) == len(later)
        found = agreement(table, *table.columns, most=1000)
        assert not agreement(table, *table.columns, most=2).complete
    groups = defaultdict(Counter)
    for a, b in rows:
        groups[a].update([b] if b else [])
    usual = {a: min(own, key=lambda b: (-own[b], int(b))) for a, own in groups.items()}
    odd = Counter((a, b) for a, b in rows if b != usual[a])
    assert {(each.key, each.value): each.count for each in found.violations} == odd
    assert found.violating == sum(count for (_, b), count in odd.items() if b)


def test_holes_are_found_across_blocks(parquet):
    query = "FROM range(140000) AS r(i) WHERE i NOT IN (5, 65535, 65536, 131072)"
    with open_table(parquet(query), {}) as table:
        assert holes(table, "i", 1.0, 10) == [(4, 6), (65534, 65537), (131071, 131073)]


def test_long_lists_hold_any_text(parquet):
    texts = [f"it's |¦ {at}" for at in range(40)]
    with open_table(parquet("SELECT 'it''s |¦ ' || i AS s FROM range(90) AS r(i)"), {}) as table:
        assert table.filter(among("s", texts)).size == 40
        assert table.filter(among("s", [*texts, "‖\x1f"])).size == 40


def test_distance_is_the_papers(parquet):
    query = (
        "SELECT i % 6 AS a, i % 6 // 2 + (i % 35 = 0)::INT AS b, i % 7 AS c FROM range(2100) r(i)"
    )
    with open_table(parquet(query), {}) as table:
        relations = Relations(table.sample)
        a, b, _ = (own.codes for own in table.sample.cells)
    for found, own in (
        (relations.to_values(0), a),
        (relations.to_rows(relations.counts(a == 0), 1 / 6, ["a"]), (a == 0).astype(int)),
    ):
        shared, *entropies = mutual_information(cross_counts(own, b))
        assert [each.column for each in found] == ["b"]
        assert found[0].distance == pytest.approx(1 - shared / max(entropies), abs=1e-5)


def test_dependencies_go_one_way_and_ignore_chance(parquet):
    query = """SELECT i % 50 AS zip, i % 50 // 5 AS city, hash(i) % 9 AS noise,
        i = 7 AS rare, i AS id FROM range(2000) AS r(i)"""
    with open_table(parquet(query), {}) as table:
        assert [(d.key, d.value) for d in dependencies(table.sample.cells)] == [(0, 1)]


@pytest.mark.parametrize("level", ShapeDetail)
def test_a_pattern_matches_just_the_texts_of_its_shape(level):
    rng = np.random.default_rng(3)
    texts = ["".join(rng.choice(list("Aab79.(\\- é"), rng.integers(1, 4))) for _ in range(120)]
    for text in texts:
        matches = re.compile(pattern([shape(text, level)], level)).fullmatch
        assert all(bool(matches(t)) == (shape(t, level) == shape(text, level)) for t in texts)


@pytest.mark.parametrize("seed", range(8))
def test_values_at_ranks_are_exact_from_any_guess(parquet, monkeypatch, seed):
    monkeypatch.setattr(ranks, "MOST_EXACT", [0, 50][seed % 2])
    tail = f"(hash(i, {seed}) % 3 - 1.0) * exp(hash(i) % 1400 - 700.0)"
    values = [tail, "(i % 7) * 5e-324", "if(i % 2, 1.7e308, -1.7e308)", "i // 3 / 7"][seed // 2]
    random = np.random.default_rng(seed)
    wanted, guess = random.integers(3000, size=6), sorted(random.normal(size=2).tolist())
    with open_table(parquet(f"SELECT ({values})::DOUBLE AS x FROM range(3000) r(i)"), {}) as table:
        found = ranks.at_ranks(table, "t", wanted, [tuple(guess)], 3000)
        assert found.tolist() == np.sort(np.ravel(cells(table, "x")))[wanted].tolist()
