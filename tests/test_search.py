"""The default method, against the exhaustive optimum."""

import itertools

import numpy as np
import pytest
from naive import coded_from, naive_rules, naive_score, random_codes

from subtab_cli.mining.items import Thresholds
from subtab_cli.preview.problem import Problem, sample_scorer
from subtab_cli.preview.search import search


def problem_for(codes, k, l, targets=(), alpha=0.5):
    coded = coded_from(codes)
    scorer = sample_scorer(coded, Thresholds(0.2, targets=targets), (), alpha)
    free = tuple(at for at in range(len(codes)) if at not in targets)
    return Problem(coded, scorer, k, l, targets, free, seed=0, sample=None, order=None)


def share_of_the_optimum(seed):
    codes = random_codes(np.random.default_rng(seed), columns=5, rows=10)
    targets, alpha = [(), (), (2,)][seed % 3], [0.5, 0.5, 1, 0][seed % 4]
    problem = problem_for(codes, 3, 4, targets, alpha)
    rules = naive_rules(codes, problem.scorer.lattice.thresholds)
    best = max(
        naive_score(codes, rules, rows, columns, alpha)
        for rows in itertools.combinations(range(10), 3)
        for columns in itertools.combinations(range(5), 4)
        if set(targets) <= set(columns)
    )
    return problem.score(search(problem)).combined / best


def test_tiny_tables_nearly_always_reach_the_optimum():
    shares = np.array([share_of_the_optimum(seed) for seed in range(24)])
    assert shares.min() > 0.98
    assert np.isclose(shares, 1).sum() >= 22


@pytest.mark.parametrize(("k", "l"), [(1, 1), (1, 5), (7, 2), (40, 59), (200, 3), (5, 60)])
def test_any_size_gives_distinct_rows_and_columns(k, l):
    codes = random_codes(np.random.default_rng(k), columns=60, rows=200)
    choice = search(problem_for(codes, k, l, targets=(59,)))
    assert (len(set(choice.rows)), len(set(choice.columns))) == (k, l)
    assert 59 in choice.columns
