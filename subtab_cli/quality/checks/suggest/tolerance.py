"""Prediction limits for a good next batch, which allow for sampling noise and for drift.

Shares are compared after the arcsine transform, 2 asin(sqrt(p)). On that scale the standard error
of n rows is 1 / sqrt(n), whatever the share. Drift starts from a prior, and each further good batch
gives more weight to the variation that was observed between batches.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.table.sampling.encoded import INVALID, EncodedColumn

#: Anscombe's correction adds this to a count, and twice this to its total, before the transform.
_ANSCOMBE = 3 / 8
#: The mean total variation of a sample is about 1 / sqrt(2 pi) of the sum of its bins' standard
#: errors.
_MEAN_DISTANCE = 0.4
#: Equal rows are taken for clusters if chance would give a row an equal less often than this.
_CHANCE_OF_EQUAL = 0.001
#: A prime, for combining the codes of a row's cells into one hash.
_HASH_FACTOR = 1_000_003

# The figures below were chosen by experiment with benchmarks/check.py.
#: The prior for drift counts as much as this many batches.
_PRIOR_WEIGHT = 2
#: Limits lie this many observed deviations out, because real batches have heavy tails.
_DEVIATIONS = 4
#: A limit is at least this share of the drift beyond the worst good batch.
_PAST_WORST = 0.25
#: Variance is put down to drift only beyond this multiple of the sampling variance.
_NOISE_FACTOR = 1.5
#: Clustering never reduces a batch to fewer independent rows than this.
_FEWEST_CLUSTERS = 500
#: The most of a batch's rows that may violate a check as one cluster.
_LARGEST_CLUSTER = 0.02
#: The standard deviation of a sample's total variation, times the square root of its size.
_DISTANCE_DEVIATION = 0.42
#: The prior for drift in total variation. Variation within a batch adds a multiple, up to a limit.
_DISTANCE_DRIFT, _WITHIN_FACTOR, _MOST_ADDED_DISTANCE = 0.2, 1.5, 0.3
#: The prior for drift in the logarithm of a batch's size, and the weight of its observed deviation.
_SIZE_DRIFT, _SIZE_WEIGHT = math.log(1.4), 0.6
#: A size may also vary by this many standard errors of a Poisson count.
_SIZE_ERRORS = 3


@dataclass(frozen=True)
class Rate:
    count: int
    size: int

    @property
    def share(self) -> float:
        return self.count / max(self.size, 1)


def arcsine(share: float) -> float:
    return 2 * math.asin(math.sqrt(min(max(share, 0.0), 1.0)))


def _inverse_arcsine(angle: float) -> float:
    return math.sin(min(max(angle, 0.0), math.pi) / 2) ** 2


def _corrected_arcsine(count: float, size: float) -> float:
    return arcsine((count + _ANSCOMBE) / (size + 2 * _ANSCOMBE))


def z_score(probability: float) -> float:
    """The value that a standard normal variable exceeds with this probability."""
    return -statistics.NormalDist().inv_cdf(probability)


@dataclass(frozen=True)
class Clustering:
    """How far rows come in clusters of identical ones, which all pass or all violate a check."""

    #: The factor by which clusters multiply a variance: the size of the average row's cluster.
    design_effect: float = 1.0
    #: The share of the rows in the largest cluster.
    largest: float = 0.0


def clustering(columns: Sequence[EncodedColumn], size: int) -> Clustering:
    """The clustering in batches of at least `size` rows, measured on a sample's columns."""
    rows = len(columns[0].codes)
    by_chance = rows * math.prod(
        float(((np.bincount(cells.codes - INVALID) / rows) ** 2).sum()) for cells in columns
    )
    if by_chance >= _CHANCE_OF_EQUAL:
        return Clustering()
    hashes = np.zeros(rows, np.int64)
    for cells in columns:
        hashes = hashes * _HASH_FACTOR + cells.codes
    clusters = np.unique(hashes, return_counts=True)[1]
    effect = max(1.0, min(float((clusters**2).sum() / rows), size / _FEWEST_CLUSTERS))
    return Clustering(effect, min(int(clusters.max() - 1) / min(rows, size), _LARGEST_CLUSTER))


def overdispersion(rates: Sequence[Rate], scope: float = 1.0) -> float:
    """The standard deviation of some rates on the arcsine scale, less what sampling explains."""
    seen = [(rate.count, rate.size * scope) for rate in rates if rate.size * scope >= 1]
    if len(seen) < 2:
        return 0.0
    variance = statistics.variance(_corrected_arcsine(count, size) for count, size in seen)
    noise = statistics.fmean(1 / size for _, size in seen)
    return math.sqrt(max(0.0, variance - _NOISE_FACTOR * noise))


def _drift(prior: float, deviation: float, batches: int) -> float:
    """The weighted root mean square of a prior and a multiple of the observed deviation."""
    # The deviation of few batches may be far too small, so it is inflated more.
    seen = deviation * (_DEVIATIONS + _DEVIATIONS / batches)
    return math.sqrt(
        (_PRIOR_WEIGHT * prior**2 + (batches - 1) * seen**2) / (_PRIOR_WEIGHT + batches - 1)
    )


def noise_limit(rates: Sequence[Rate], z: float) -> float:
    """The highest share that sampling alone would give a batch as small as the smallest."""
    count, size = sum(rate.count for rate in rates), sum(rate.size for rate in rates)
    least = max(min(rate.size for rate in rates), 1)
    angle = _corrected_arcsine(count, size) + z * math.sqrt(1 / max(size, 1) + 1 / least)
    if angle >= math.pi:
        return 1.0
    return min(1.0, (_inverse_arcsine(angle) * (least + 2 * _ANSCOMBE) - _ANSCOMBE) / least)


def rate_limit(
    rates: Sequence[Rate], z: float, prior: float, scope: float = 1.0, novelty: float = 0.0
) -> float:
    """The share of rows that the next batch may reach, given the `rates` of the good ones.

    `prior` is the expected drift on the arcsine scale. See `CandidateCheck` for the other two.
    """
    usual = sum(rate.count for rate in rates) / max(sum(rate.size for rate in rates), 1)
    scope = max(scope, usual, 1e-9)
    angle = _drift(prior, overdispersion(rates, scope), len(rates))
    novel = _drift(novelty, 0, len(rates)) * (scope - usual)
    drift = scope * _inverse_arcsine(arcsine(usual / scope) + angle) - usual + novel
    worst = max(rate.share for rate in rates)
    noise = noise_limit(rates, z) - usual
    return max(usual + math.hypot(noise, drift), worst + _PAST_WORST * drift)


def distance_noise(shares: Sequence[float], rows: float, z: float = 0.0) -> float:
    """The mean total variation of a sample of this many rows, plus z standard deviations."""
    spread = sum(math.sqrt(share * (1 - share)) for share in shares)
    return (_MEAN_DISTANCE * spread + _DISTANCE_DEVIATION * z) / math.sqrt(max(rows, 1))


def distance_limit(distances: Sequence[float], within: float, noise: float) -> float:
    """The total variation that the next batch may reach, given the good batches' `distances`.

    `within` is the mean distance of the segments of a batch, beyond their sampling noise.
    """
    seen = math.sqrt(sum(each**2 for each in distances) / max(len(distances) - 1, 1))
    prior = _DISTANCE_DRIFT + min(_WITHIN_FACTOR * within, _MOST_ADDED_DISTANCE)
    drift = _drift(prior, seen / 2, len(distances))
    return max(math.hypot(noise, drift), max(distances) + _PAST_WORST * drift)


def size_limits(sizes: Sequence[int]) -> tuple[int, int]:
    """The fewest and the most rows of the next batch.

    >>> size_limits([10_000]), size_limits([10_000] * 7)
    ((7100, 15000), (8400, 12000))
    """
    logs = [math.log(size) for size in sizes]
    seen = statistics.stdev(logs) * _SIZE_WEIGHT if len(sizes) > 1 else 0.0
    margin = math.hypot(_drift(_SIZE_DRIFT, seen, len(sizes)), _SIZE_ERRORS / math.sqrt(min(sizes)))
    low = min(statistics.fmean(logs) - margin, min(logs) - _PAST_WORST * margin)
    high = max(statistics.fmean(logs) + margin, max(logs) + _PAST_WORST * margin)
    return max(1, int(_two_digits(math.exp(low), -1))), math.ceil(_two_digits(math.exp(high), 1))


def round_up(share: float) -> float:
    """A share rounded up to two significant digits, or near 1, those of its distance from 1.

    >>> round_up(0.01234), round_up(0.9951)
    (0.013, 0.9951)
    """
    if not 0 < share < 1:
        return min(max(share, 0.0), 1.0)
    return _two_digits(share, 1) if share < 0.9 else round(1 - _two_digits(1 - share, -1), 12)


def _two_digits(number: float, direction: int) -> float:
    """A number rounded to two significant digits: up if `direction` is 1, and down if -1."""
    power = math.floor(math.log10(number)) - 1
    return float(f"{direction * math.ceil(direction * number / 10**power - 1e-9)}e{power}")
