"""The fast cuts and clusters against brute force."""

from itertools import combinations

import numpy as np
import pytest

from subtab_cli.hierarchy import mdisc, pki, ward
from subtab_cli.hierarchy.disc import disc_cut, grow, nary_partition
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.tree import find_defect
from subtab_cli.table.schema.column import Column


def points_of(rows):
    values, counts = np.unique(np.array(rows, dtype=float), axis=0, return_counts=True)
    return Points(
        tuple(Column(f"c{at}", "DOUBLE") for at in range(values.shape[1])), values, counts
    )


def rows_of(node):
    return node.domain.values[node.members].repeat(node.domain.counts[node.members], axis=0)


def errors(rows):
    return np.abs(rows[:, None] - rows).mean(axis=(0, 1))


def left_over(*parts):
    return sum(len(part) * errors(part) for part in parts) / sum(map(len, parts))


def cuts(rows):
    for axis, values in enumerate(rows.T):
        for edge in np.unique(values)[1:]:
            yield axis, rows[values < edge], rows[values >= edge]


def skewed(seed, size, width):
    return np.random.default_rng(seed).lognormal(2, 1, (size, width)).round()


@pytest.mark.parametrize("seed", range(5))
def test_every_disc_cut_and_error_equals_brute_force(seed):
    root = grow(points_of(skewed(seed, 60, 1)), disc_cut)
    assert find_defect(root) is None
    for node in root.walk():
        assert node.error == pytest.approx(errors(rows_of(node))[0])
        assert node.children or len(node.members) == 1
        if node.children:
            best = min(left_over(a, b)[0] for _, a, b in cuts(rows_of(node)))
            assert left_over(*map(rows_of, node.children))[0] == pytest.approx(best)


@pytest.mark.parametrize("few", [1000, 8])
@pytest.mark.parametrize("seed", range(3))
def test_every_mdisc_cut_equals_brute_force(seed, few, monkeypatch):
    monkeypatch.setattr(mdisc, "_FEW", few)
    rows = skewed(seed, 50, 3) * [1, 100, 0.01]
    root = grow(points_of(rows), mdisc.mdisc_cut, leaf_size=4)
    assert find_defect(root) is None
    for node in (node for node in root.walk() if node.children):
        best = min((left_over(a, b) / errors(rows)).mean() for _, a, b in cuts(rows_of(node)))
        assert (left_over(*map(rows_of, node.children)) / errors(rows)).mean() == pytest.approx(
            best
        )
        assert node.error == pytest.approx((errors(rows_of(node)) / errors(rows)).mean())


@pytest.mark.parametrize("seed", range(3))
def test_a_greedy_cut_saves_the_most_in_its_own_column(seed):
    rows = skewed(seed, 50, 3) * [1, 100, 0.01]
    for node in grow(points_of(rows), mdisc.greedy_cut, leaf_size=4).walk():
        if node.children:
            own = rows_of(node)
            saved = [
                (((errors(own) - left_over(a, b)) / errors(rows))[axis], a)
                for axis, a, b in cuts(own)
            ]
            most = max(gain for gain, _ in saved)
            sides = [rows_of(child) for child in node.children]
            best = [a for gain, a in saved if gain == pytest.approx(most)]
            assert any(np.array_equal(a, side) for a in best for side in sides)


def test_many_columns_are_cut_on_a_thinned_set():
    rng = np.random.default_rng(0)
    rising = np.arange(12.0) + rng.normal(0, 0.2, (300, 12))
    falling = np.arange(12.0)[::-1] + rng.normal(0, 0.2, (300, 12))
    root = grow(points_of([*rising, *falling]), mdisc.mdisc_cut, leaf_size=400)
    assert [child.count for child in root.children] == [300, 300]


def test_the_nary_partition_stops_when_utility_falls():
    def sizes(numbers):
        points = points_of([[x] for x in numbers])
        return [len(part) for part in nary_partition(points, np.arange(len(numbers)), disc_cut)]

    assert sizes([0, 1, 2, 100, 101, 102]) == [3, 3]
    assert sizes([0, 100, 200]) == [1, 1, 1]


def symmetric(seed, size):
    upper = np.triu(np.random.default_rng(seed).integers(0, 6, (size, size)), 1)
    return (upper + upper.T) / 5 - np.eye(size)


@pytest.mark.parametrize("seed", range(20))
def test_pairs_are_those_of_the_sorted_greedy_algorithm(seed):
    correlations, free, expected = symmetric(seed, 15), set(range(15)), []
    for pair in sorted(combinations(range(15), 2), key=lambda pair: -correlations[pair]):
        if free.issuperset(pair) and correlations[pair] > 0:
            free -= set(pair)
            expected.append(list(pair))
    assert pki.pairs(correlations) == sorted(expected + [[single] for single in free])


@pytest.mark.parametrize("seed", range(5))
def test_every_pair_of_a_clique_reaches_the_threshold(seed):
    correlations = symmetric(seed, 20)
    groups = pki.cliques(correlations, 0.5)
    assert sorted(at for group in groups for at in group) == list(range(20))
    assert max(map(len, groups)) > 2
    assert all(correlations[pair] >= 0.5 for group in groups for pair in combinations(group, 2))


@pytest.mark.parametrize("seed", range(3))
def test_wards_merges_are_those_of_the_naive_algorithm(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=(12, 3)), rng.integers(1, 9, 12)

    def scatter(group):
        own = points[list(group)]
        centre = np.average(own, axis=0, weights=weights[list(group)])
        return weights[list(group)] @ np.square(own - centre).sum(axis=1)

    groups, expected = {frozenset([at]) for at in range(12)}, set()
    while len(groups) > 1:
        a, b = min(
            combinations(groups, 2), key=lambda p: scatter(p[0] | p[1]) - sum(map(scatter, p))
        )
        groups ^= {a, b, a | b}
        expected.add(a | b)
    clusters, found = [frozenset([at]) for at in range(12)], set()
    for kept, merged, _ in ward.merges(points, weights):
        clusters[kept] |= clusters[merged]
        found.add(clusters[kept])
    assert found == expected
