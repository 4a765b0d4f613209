"""The miner against brute force and against efficient-apriori, on seeded tables."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from efficient_apriori import apriori

from subtab_cli.api.rules import rules
from subtab_cli.errors import LimitError
from subtab_cli.mining import counting, frequent, rule_generation, search
from subtab_cli.mining.items import Items, pack_items
from subtab_cli.table.engine.chunks import ChunkedArray


@pytest.fixture
def table(tmp_path):
    """Write a seeded table with related columns. Gives its path and its rows as sets of items."""

    def make(seed, size=90, width=6):
        rng = np.random.default_rng(seed)
        cells = rng.choice(3, (width, size), p=[0.6, 0.3, 0.1])
        cells[1] = np.where(rng.random(size) < 0.8, cells[0], cells[1])
        cells[3] = cells[2] > 0
        frame = pd.DataFrame({f"c{at}": column for at, column in enumerate(cells)})
        frame.to_csv(path := tmp_path / f"{seed}.csv", index=False)
        return path, [frozenset(zip(frame, map(str, row), strict=True)) for row in cells.T]

    return make


def key(items):
    return frozenset((item.column, item.bin) for item in items)


def count_all(rows):
    counts = {}
    for row in rows:
        for length in range(len(row) + 1):
            for part in map(frozenset, combinations(row, length)):
                counts[part] = counts.get(part, 0) + 1
    return counts


def frequent_sets(counts, support, targets):
    def bases(items):
        own = [frozenset([item]) for item in items if item[0] in targets]
        return [counts[base] for base in (own if targets else [frozenset()])]

    return {
        items: count
        for items, count in counts.items()
        if items and any(count >= support * base - 1e-9 for base in bases(items))
    }


TARGETS = pytest.mark.parametrize("targets", [(), ("c1",), ("c4", "c2")])


@TARGETS
@pytest.mark.parametrize("miner", ["bitset", "apriori"])
@pytest.mark.parametrize("seed", range(2))
def test_itemsets_equal_brute_force(table, seed, miner, targets):
    path, rows = table(seed)
    expected = frequent_sets(count_all(rows), 0.1, targets)
    kinds = {
        "frequent": lambda items, n: True,
        "closed": lambda items, n: not any(items < more and n == m for more, m in expected.items()),
        "maximal": lambda items, n: not any(items < more for more in expected),
    }
    for kind, test in kinds.items():
        longest = 3 if seed else None
        found = rules(path, itemsets=kind, target=targets, miner=miner, max_length=longest)
        wanted = {s: n for s, n in expected.items() if test(s, n) and len(s) <= (longest or 9)}
        assert {key(each.items): each.count for each in found} == wanted
        assert found.count == len(found) == len(wanted)


@TARGETS
@pytest.mark.parametrize("size", [90, 1500])
def test_rules_equal_brute_force(table, monkeypatch, size, targets):
    monkeypatch.setattr(frequent, "_CHUNK", 50)
    monkeypatch.setattr(rule_generation, "_CHUNK", 40)
    path, rows = table(size, size)
    counts = count_all(rows)
    expected = {
        (items - then, then): (n, n / counts[items - then], n / counts[items - then] / base)
        for items, n in frequent_sets(counts, 0.05, targets).items()
        for length in range(1, len(items))
        for then in map(frozenset, combinations(items, length))
        if 2 * n >= counts[items - then] and (base := counts[then] / size)
    }
    found = rules(path, all=True, min_support=0.05, min_confidence=0.5, target=targets)
    assert len(found) == len(expected) > 100
    for rule in found:
        wanted = expected.pop((key(rule.premise), key(rule.conclusion)))
        assert np.allclose((rule.count, rule.confidence, rule.lift), wanted)


@pytest.mark.parametrize("seed", range(3))
def test_rules_equal_those_of_efficient_apriori(table, seed):
    path, rows = table(seed, size=97)
    _, theirs = apriori(list(map(tuple, rows)), min_support=0.1, min_confidence=0.6)
    expected = {(frozenset(rule.lhs), frozenset(rule.rhs)): rule for rule in theirs}
    ours = list(rules(path, all=True))
    assert {(key(rule.premise), key(rule.conclusion)) for rule in ours} == expected.keys()
    for rule in (rule for rule in ours if rule.confidence < 1):
        same = expected[key(rule.premise), key(rule.conclusion)]
        assert rule.conviction == pytest.approx(same.conviction, rel=1e-5)
    assert list(rules(path, all=True, miner="apriori")) == ours
    assert list(rules(path, miner="apriori")) == list(rules(path))


def test_limits_only_filter(table):
    path, _ = table(0)
    every = list(rules(path, all=True))
    limits = {"min_lift": 1.2, "min_conviction": 1.5, "min_length": 3, "max_length": 4}
    expected = [
        rule
        for rule in every
        if rule.lift >= 1.2 and rule.conviction >= 1.5 and len(rule.conclusion) == 1
        if 2 <= len(rule.premise) <= 3
    ]
    assert set(rules(path, all=True, max_then=1, **limits)) == set(expected) != set()
    assert rules(path, count=True).count == len(every)


@TARGETS
def test_no_shorter_rule_explains_a_top_rule(table, targets):
    path, rows = table(5, size=600)
    counts, found = count_all(rows), rules(path, min_support=0.02, target=targets)
    assert len(found)
    for rule in found:
        premise, then = key(rule.premise), key(rule.conclusion)
        assert rule.count == counts[premise | then]
        for length in range(len(premise)):
            for part in map(frozenset, combinations(premise, length)):
                shorter = counts[part | then] / counts[part]
                assert rule.confidence >= min(shorter + 0.049, 1.5 * shorter if targets else 1)


def items_of(flags, chunks=1, room=1 << 20):
    wanted = [(at, 1) for at in range(len(flags))]
    return Items.of(
        wanted, ChunkedArray(pack_items(wanted, np.array_split(flags, chunks, axis=1)), room)
    )


def test_the_measure_of_work_does_not_depend_on_the_chunks():
    flags = np.random.default_rng(0).random((30, 9001)) < 0.2
    counters = [counting.SupportCounter(items_of(flags, chunks)) for chunks in (1, 7)]
    for counter in counters:
        counter.supports(np.array(list(combinations(range(30), 3))))
    assert counters[0].work == counters[1].work > 0


@pytest.mark.parametrize("cache", [0, 1 << 20])
def test_counting_in_chunks_and_projections_is_exact(monkeypatch, cache):
    monkeypatch.setattr(counting, "_PLANES_BYTES", cache)
    monkeypatch.setattr(counting, "_CACHE_BYTES", cache)
    flags = np.random.default_rng(0).random((19, 9001)) < np.geomspace(0.002, 0.9, 19)[:, None]
    flags[0, :5000] = False
    counter = counting.SupportCounter(items_of(flags, chunks=3, room=cache))
    for length in (2, 3, 4):
        sets = np.array(list(combinations(range(19), length)))
        assert (counter.supports(sets) == flags[sets].all(axis=1).sum(axis=1)).all()


def test_the_limits_stop_at_their_numbers(table, monkeypatch):
    flags = np.random.default_rng(0).random((12, 200)) < 0.5
    items = items_of(flags)
    total = sum(map(len, frequent.frequent_itemsets(items, 10)))
    assert sum(map(len, frequent.frequent_itemsets(items, 10, limit=total))) == total
    with pytest.raises(LimitError, match="raise min_support"):
        frequent.frequent_itemsets(items, 10, limit=total - 1)
    monkeypatch.setattr(search, "MOST_RULES", 10)
    with pytest.raises(LimitError, match="over 10 rules"):
        rules(table(0)[0], all=True)
