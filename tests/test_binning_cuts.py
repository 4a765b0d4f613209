"""Each way of cutting, against a naive version of it."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.stats import gaussian_kde

from subtab_cli.binning.disc import balanced_cuts, binary_cut, disc_cuts, relaxation_error
from subtab_cli.binning.strategies import METHODS, error_of, valleys
from subtab_cli.table.schema.column import Kind


def naive_error(values, counts, cuts):
    parts = (np.repeat(values[a:b], counts[a:b]) for a, b in pairwise([0, *cuts, len(values)]))
    return sum(np.abs(part[:, None] - part).sum() / len(part) for part in parts) / counts.sum()


def drawn(seed, size=12):
    random = np.random.default_rng(seed)
    return np.sort(random.normal(size=size) ** 3), random.integers(1, 6, size)


def edges(method, numbers, parts, kind=Kind.NUMBER):
    return METHODS[method](*np.unique(np.array(numbers, float), return_counts=True), parts, kind)


@pytest.mark.parametrize("seed", range(20))
def test_the_error_and_the_best_single_cut_equal_brute_force(seed):
    values, counts = drawn(seed)
    errors = [naive_error(values, counts, [cut]) for cut in range(1, len(values))]
    cut, gain = binary_cut(values, counts)
    assert cut == np.argmin(errors) + 1
    assert gain / counts.sum() == pytest.approx(naive_error(values, counts, []) - min(errors))
    assert relaxation_error(values, counts, [3, 7]) == pytest.approx(
        naive_error(values, counts, [3, 7])
    )


def test_disc_is_close_to_exhaustive_search():
    ratios = []
    for seed in range(30):
        values, counts = drawn(seed)
        best = min(naive_error(values, counts, cuts) for cuts in combinations(range(1, 12), 3))
        ratios.append(naive_error(values, counts, disc_cuts(values, counts, 4)) / best)
    assert np.median(ratios) == pytest.approx(1)
    assert min(ratios) > 1 - 1e-9
    assert np.mean(ratios) < 1.03


def test_a_heavy_tail_does_not_leave_the_rows_in_one_range():
    numbers = np.random.default_rng(0).lognormal(5, 4, 5000).round()
    values, counts = np.unique(numbers, return_counts=True)
    sizes = np.add.reduceat(counts, [0, *balanced_cuts(values, counts, 5)])
    assert sizes.max() < 0.6 * len(numbers)


def test_each_method_cuts_where_its_name_says():
    assert edges("quantile", range(100), 4) == [25, 50, 75]
    assert edges("quantile", [0] * 900 + list(range(1, 101)), 3, Kind.INTEGER) == [1, 50]
    assert edges("width", [0, 1, 2, 3, 1000], 4) == [250, 500, 750]
    assert edges("gap", [1, 2, 3, 14, 15, 95, 96], 3) == [10, 50]
    hills = np.random.default_rng(0).normal([0, 10, 30], 1, (500, 3)).ravel()
    low, high = edges("kde", hills, 3)
    assert 2 < low < 8
    assert 12 < high < 28


def test_valleys_are_those_of_scipys_estimate():
    steps = np.random.default_rng(1).normal([120, 250, 380], 25, (400, 3)).ravel().astype(int)
    density = gaussian_kde(steps, 15 / steps.std(ddof=1))(np.arange(512))
    lowest = [at for at in range(1, 511) if density[at - 1] > density[at] <= density[at + 1]]
    assert valleys(np.bincount(steps, minlength=512), 15, 3) == lowest


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "numbers",
    [
        [-1.7e308, *range(12), 1.7e308],
        [5e-324 * n for n in range(14)],
        [1 + n * 2**-52 for n in range(14)],
        [0] * 100_000 + list(range(1, 12)),
    ],
)
@pytest.mark.parametrize("parts", [2, 5, 40])
def test_extreme_numbers_give_finite_rising_edges(method, numbers, parts):
    found = edges(method, numbers, parts)
    assert len(found) < parts
    assert found == sorted(set(found))
    assert np.isfinite([*found, error_of(*np.unique(numbers, return_counts=True), found)]).all()
