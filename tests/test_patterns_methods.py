from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from helpers import PENGUINS

from subtab_cli.api.patterns import patterns
from subtab_cli.explore.patterns import emulation
from subtab_cli.explore.patterns.diversity import choose, joint_entropy
from subtab_cli.explore.patterns.gaussian_process import expectation_propagation
from subtab_cli.explore.patterns.letsip import XorSampler
from subtab_cli.explore.patterns.space import PatternSpace, draw_pool
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import Items
from subtab_cli.table.engine.chunks import ChunkedArray

HELD = np.random.default_rng(0).random((9, 70)) < 0.75
SPACE = PatternSpace(bitsets.pack(HELD), 70, 16)
FREQUENT = [
    pattern
    for length in range(1, 10)
    for pattern in combinations(range(9), length)
    if HELD[list(pattern)].all(axis=0).sum() >= 16
]


def test_cells_are_sampled_in_proportion_to_the_weights():
    rng, draws = np.random.default_rng(1), 8000
    flags = SPACE.flags(SPACE.of(FREQUENT).sets)
    weights = 0.1 + 0.9 / (1 + np.exp(flags @ np.linspace(-3, 3, 9)))
    assert weights.sum() > 100  # so that constraints are needed
    sampler = XorSampler(bitsets.pack(flags), weights.__getitem__, 0.1)
    drawn = np.bincount([sampler.draw(None, rng)[0] for _ in range(draws)], minlength=len(weights))
    expected = draws * weights / weights.sum()
    chi_square = ((drawn - expected) ** 2 / expected).sum()
    assert chi_square < len(weights) + 4 * np.sqrt(2 * len(weights))


def test_top_takes_the_heaviest_of_a_cell():
    weights = np.array([0.2, 0.9, 0.5, 0.7])
    sampler = XorSampler(bitsets.pack(np.eye(4, dtype=bool)), weights.__getitem__, 0.1)
    assert sampler.draw(2, np.random.default_rng(0)).tolist() == [1, 3]


def test_a_broad_pool_is_every_frequent_pattern():
    pool = draw_pool(SPACE, 1000, np.random.default_rng(0))
    assert sorted(pool.patterns.tuples()) == sorted(FREQUENT)
    assert pool.weights == pytest.approx(1)


def test_a_narrow_pool_is_unbiased():
    totals = [draw_pool(SPACE, 15, np.random.default_rng(seed)).total for seed in range(200)]
    assert np.mean(totals) == pytest.approx(len(FREQUENT), rel=0.05)


def test_neighbours_are_frequent_and_one_step_away():
    start = FREQUENT[100]
    near = SPACE.neighbours(SPACE.of([start]), 300, np.random.default_rng(0))
    assert (near.covers == SPACE.of(near.tuples()).covers).all()
    assert {len(pattern) - len(start) for pattern in near.tuples()} == {-1, 0, 1}
    assert all(p in FREQUENT and len(set(p) ^ set(start)) <= 2 for p in near.tuples())


def test_a_copy_is_passed_over_for_a_pattern_that_splits_the_rows_anew():
    covers = bitsets.pack(np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0]], bool))
    chosen = choose(PatternSpace(covers, 4, 1), covers, np.array([9, 8, 0.9]), covers[:0], 2, 0.25)
    assert sorted(chosen) == [0, 2]
    items = Items.of([(at, 1) for at in range(3)], ChunkedArray([(covers, 4)]))
    assert joint_entropy(items, [(at,) for at in chosen]) == 2


def test_one_comparison_gives_the_moments_of_a_half_normal():
    posterior = expectation_propagation(np.ones((1, 1, 1)), np.ones(1))
    assert posterior.coefficients[0] == pytest.approx(np.sqrt(2 / np.pi), abs=0.01)
    assert 1 - posterior.precision[0, 0] == pytest.approx(1 - 2 / np.pi, abs=0.01)


@pytest.mark.parametrize("longest", [None, 3])
def test_regrets_are_ranks_among_all_frequent_patterns(parquet, longest):
    rows = ", ".join(str(tuple(row)) for row in HELD.T.astype(int).tolist())
    table = parquet(f"FROM (VALUES {rows}) t({', '.join(f'c{at}' for at in range(9))})")
    session = patterns(table, flags=True, min_support=16, max_length=longest)
    result = emulation.EmulatedUser(session.dataset, "freq", emulation.frequency).play(session, 3)
    counts = np.array(
        [HELD[list(p)].all(axis=0).sum() for p in FREQUENT if len(p) <= (longest or 9)]
    )
    assert (result.frequent, result.max_length) == (len(counts), longest)
    for at, record in enumerate(session.history):
        items = [[int(session.dataset.names[i].column[1:]) for i in p] for p in record.shown]
        covers = np.array([HELD[each].all(axis=0) for each in items])
        ranks = [(counts < n).mean() + (counts == n).mean() / 2 for n in covers.sum(axis=1)]
        shares = np.array(list(Counter(map(tuple, covers.T)).values())) / 70
        assert result.mean_quality[at] == pytest.approx(1 - np.mean(ranks))
        assert result.joint_entropy[at] == pytest.approx(1 + shares @ np.log2(shares) / 5)


def test_the_measures_match_their_definitions():
    dataset = patterns(PENGUINS, target="sex=male", min_support=0.2).dataset
    pairs, size = dataset.listed(1000)[1], dataset.items.size
    male, *flags = bitsets.unpack(dataset.catalog.items.in_rows(np.arange(size)), size)
    held = np.array(flags)[pairs.sets]
    covers = held.all(axis=1)
    phi = np.array([np.corrcoef(cover, male)[0, 1] for cover in covers])
    excess = covers.mean(axis=1) - held.mean(axis=2).prod(axis=1)
    assert emulation.chi_square(dataset, pairs.sets, pairs.counts) == pytest.approx(size * phi**2)
    assert emulation.surprise(dataset, pairs.sets, pairs.counts) == pytest.approx(excess.clip(0))
