"""The default model of a user's interest: Gaussian process preference learning.

Interest is a latent function of a pattern, and a ranking says which of two values is higher.
`Kernels` gives the prior covariance, as a weighted sum of similarities between patterns. None of
them uses the target. `expectation_propagation` approximates the posterior
and learns the kernels' weights, and `InterestModel` turns that into a score.
"""

import math
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.explore.patterns.feedback import Rankings
from subtab_cli.explore.patterns.space import PAD, Patterns, PatternSpace, joined
from subtab_cli.mining import bitsets

STATISTICS = (
    "frequency",
    "length",
    "rarest item",
    "mean item",
    "commonest item",
    "distinctness",
    "leverage",
)
#: Each kernel's weight before any feedback. These were chosen by experiment.
KERNEL_WEIGHTS = {
    "shared items": 0.7,
    "correlation of rows": 0.3,
    "squared correlation of rows": 0.5,
    "nearly the same rows": 0.1,
    "product of profiles": 0.3,
    "squared product of profiles": 4.0,
    "near in all statistics": 2.0,
    **dict.fromkeys(STATISTICS, 0.3),
}
#: A profile has at most this many items: those whose frequency is nearest to one half.
_PROBES = 96
#: The prior weight of a white-noise kernel, for what no feature explains, such as a user's mistake.
NOISE_KERNEL_WEIGHT = 0.1
#: How fast the two radial basis kernels fall: with 1 - correlation, and with squared distance.
_ROW_DECAY, _STATISTICS_DECAY = 4, 0.08
#: Floors that keep a nearly constant statistic, or kernel, from being scaled up into noise.
_MIN_DEVIATION, _MIN_VARIANCE = 0.02, 0.05
#: The kernels' variances are estimated on this many patterns.
_CALIBRATION_PATTERNS = 64

#: Expectation propagation makes this many parallel updates, damped so that they do not oscillate.
SWEEPS, _DAMPING = 20, 0.7
#: The kernels' weights stay fixed for this many sweeps, while the sites are still far off.
_WARM_UP = 2
#: The prior weights of the kernels count as much as this many comparisons.
PRIOR_STRENGTH = 1.0
#: The variance of the noise in the probit likelihood of a comparison.
NOISE = 1e-3
#: Sites start with almost no effect. Their precisions stay above 0, because they are inverted.
_INITIAL_PRECISION, _MIN_PRECISION = 1e-3, 1e-4
#: Beyond this z-score, the normal tail is too small to divide by accurately.
_MAX_Z = 6
#: Only the latest comparisons are used, because the cost of a round grows with their cube.
MEMORY = 240
#: The number of typical patterns whose mean interest is defined as zero.
_ANCHORS = 16
#: The distribution of interest over all patterns is summarised by this many quantiles.
_QUANTILES = 100


@dataclass(frozen=True, eq=False)
class Features:
    """What the kernels compare, with one array row for each pattern.

    `shares` are frequencies. A pattern's *profile* is the correlation of its cover with each item.
    `statistics` are the `STATISTICS`, as z-scores among the frequent patterns.
    """

    patterns: Patterns
    shares: Floats
    profiles: Floats
    statistics: Floats

    @property
    def distinctness(self) -> Floats:
        """The norm of the profile, which says how much the pattern's rows differ from the rest."""
        return self.statistics[:, STATISTICS.index("distinctness")]


class Kernels:
    """The kernels of `KERNEL_WEIGHTS`, each scaled to unit variance over the `typical` patterns."""

    def __init__(self, space: PatternSpace, typical: Patterns) -> None:
        self.space = space
        shares = (space.counts / max(space.rows, 1)).astype(np.float32)
        probes = np.argsort(abs(shares - 0.5), kind="stable")[:_PROBES]
        self._probes, self._probed = space.bits[probes], shares[probes]
        self._norm = 1.0
        self._centre, self._spread = np.zeros(len(STATISTICS)), np.ones(len(STATISTICS))
        self._scales: Floats = np.ones(len(KERNEL_WEIGHTS), np.float32)
        if len(typical):
            self._calibrate(typical)

    def _calibrate(self, typical: Patterns) -> None:
        self._norm = float(np.sqrt((self.features(typical).profiles ** 2).sum(1).mean())) or 1.0
        raw = self.features(typical).statistics
        self._centre, self._spread = raw.mean(axis=0), np.maximum(raw.std(axis=0), _MIN_DEVIATION)
        some = self.features(typical[:_CALIBRATION_PATTERNS])
        variances = [np.diag(each).mean() - each.mean() for each in self.each(some, some)]
        self._scales = 1 / np.maximum(np.array(variances, np.float32), _MIN_VARIANCE)

    def features(self, patterns: Patterns) -> Features:
        rows, lengths = np.float32(max(self.space.rows, 1)), patterns.lengths
        shares = bitsets.count(patterns.covers).astype(np.float32) / rows
        both = bitsets.overlaps(patterns.covers, self._probes) / rows
        profiles = _correlation(both, shares, self._probed) / self._norm
        # A count of 0 is taken as half a row, so that its logarithm is finite.
        logs = np.log(np.maximum(self.space.counts, 0.5) / rows)[patterns.sets]
        raw = (
            np.log(np.maximum(shares, 0.5 / rows)),
            lengths,
            logs.min(axis=1),
            logs.sum(axis=1) / np.maximum(lengths, 1),
            np.where(patterns.sets == PAD, logs.min(axis=1, keepdims=True), logs).max(axis=1),
            np.linalg.norm(profiles, axis=1),
            shares - np.exp(logs.sum(axis=1)),
        )
        statistics = (np.column_stack(raw) - self._centre) / self._spread
        return Features(patterns, shares, profiles, statistics.astype(np.float32))

    def each(self, a: Features, b: Features) -> Floats:
        """Each kernel's matrix between two lists of patterns."""
        linear = a.statistics.T[:, :, None] * b.statistics.T[:, None, :]
        return np.concatenate([self._between(a, b), linear]) * self._scales[:, None, None]

    def mixed(self, a: Features, b: Features, weights: Floats) -> Floats:
        """The weighted sum of `each`."""
        scaled, parts = (weights * self._scales).astype(np.float32), self._between(a, b)
        total = (a.statistics * scaled[len(parts) :]) @ b.statistics.T
        for weight, part in zip(scaled, parts, strict=False):
            total += weight * part
        return total

    def own(self, a: Features, weights: Floats) -> Floats:
        """The diagonal of `mixed(a, a)`."""
        varies = ((a.shares > 0) & (a.shares < 1)).astype(float)
        lengths, profiles = a.patterns.lengths.astype(float), (a.profiles**2).sum(axis=1)
        parts = _nonlinear_kernels(lengths, varies, profiles, np.zeros(len(varies)))
        return (weights * self._scales) @ np.vstack([*parts, a.statistics.T**2])

    def _between(self, a: Features, b: Features) -> list[Floats]:
        flags = self.space.flags(b.patterns.sets)
        used = flags.any(axis=0)
        own = self.space.flags(a.patterns.sets)[:, used].astype(np.float32)
        items = own @ flags[:, used].T.astype(np.float32)
        both = bitsets.overlaps(a.patterns.covers, b.patterns.covers) / np.float32(
            max(self.space.rows, 1)
        )
        x, y = a.statistics, b.statistics
        distance = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1) - 2 * x @ y.T
        correlation = _correlation(both, a.shares, b.shares)
        return _nonlinear_kernels(items, correlation, a.profiles @ b.profiles.T, distance)


def _nonlinear_kernels(
    items: Floats, rows: Floats, profiles: Floats, distance: Floats
) -> list[Floats]:
    """The kernels that precede the `STATISTICS` in `KERNEL_WEIGHTS`, in that order."""
    near_rows = np.exp(_ROW_DECAY * (rows - 1))
    near_statistics = np.exp(-_STATISTICS_DECAY * distance)
    return [items, rows, rows * rows, near_rows, profiles, profiles * profiles, near_statistics]


def _correlation(both: Floats, a: Floats, b: Floats) -> Floats:
    """The phi coefficient of sets of rows, from the shares of rows in both sets and in each."""
    return (both - a[:, None] * b) * _per_deviation(a)[:, None] * _per_deviation(b)


def _per_deviation(shares: Floats) -> Floats:
    """1 / the standard deviation of a flag with these frequencies, or 0 if it is constant."""
    variance = shares * (1 - shares)
    return (variance > 0) / np.sqrt(np.maximum(variance, np.float32(1e-12)))


@dataclass(frozen=True, eq=False)
class Posterior:
    """The result of expectation propagation. `weights` are the learned weights of the kernels.

    Let `c` be a value's prior covariances with the compared differences. Its posterior mean is
    `c @ coefficients`, and its variance is the prior one minus `c @ precision @ c`.
    """

    weights: Floats
    coefficients: Floats
    precision: Floats


def expectation_propagation(kernels: Floats, prior: Floats) -> Posterior:
    """The posterior, given that each of some differences, plus noise, is above zero.

    `kernels` has the differences' covariance matrix under each kernel, and `prior` has the kernels'
    prior weights. Each comparison is approximated by a Gaussian factor, called a site.
    """
    size = kernels.shape[1]
    flat = kernels.reshape(len(kernels), size * size)
    weights, site_precision, shift = prior, np.full(size, _INITIAL_PRECISION), np.zeros(size)
    for sweep in range(SWEEPS + 1):
        covariance = (weights @ flat).reshape(size, size)
        precision = np.linalg.inv(covariance + np.diag(1 / site_precision))
        coefficients = precision @ (shift / site_precision)
        if sweep == SWEEPS:
            break
        # The cavity distribution: each difference given all comparisons but its own.
        variance = np.maximum(1 / np.diag(precision) - 1 / site_precision, 1e-9)
        mean = shift / site_precision - coefficients / np.diag(precision)
        new_precision, new_shift = _sites(mean, variance)
        site_precision += _DAMPING * (new_precision - site_precision)
        shift += _DAMPING * (new_shift - shift)
        if sweep >= _WARM_UP:
            # MacKay's fixed-point update for the marginal likelihood, shrunk towards the prior.
            explained = weights**2 * (flat @ np.outer(coefficients, coefficients).ravel())
            determined = weights * (flat @ precision.ravel())
            weights = (explained + PRIOR_STRENGTH * prior) / (determined + PRIOR_STRENGTH)
            weights *= prior.sum() / weights.sum()
    return Posterior(weights, coefficients, precision)


def _sites(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Each site's precision and shift (precision times mean), by moment matching."""
    spread = np.sqrt(variance + NOISE)
    z = np.clip(mean / spread, -_MAX_Z, _MAX_Z)
    above = np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in z.tolist()])
    hazard = np.exp(-z * z / 2) / math.sqrt(2 * math.pi) / above
    shrink = hazard * (z + hazard) / spread**2
    site_precision = np.maximum(shrink / (1 - variance * shrink), _MIN_PRECISION)
    return site_precision, mean * site_precision + hazard / spread * (1 + variance * site_precision)


class InterestModel:
    """The posterior interest of any pattern, given some rankings.

    `typical` is a uniform sample of the frequent patterns, against which scores are percentiles.
    """

    def __init__(self, kernels: Kernels, typical: Patterns, rankings: Rankings) -> None:
        steps = [step for ranking in rankings for step in ranking.steps()][-MEMORY:]
        place = {pattern: at for at, pattern in enumerate(dict.fromkeys(sum(steps, ())))}
        self.kernels = kernels
        # Rankings reveal only differences, so each value is taken relative to the anchors' mean.
        anchors = typical[:_ANCHORS]
        self._basis = kernels.features(joined([kernels.space.of(place), anchors]))
        size = len(place) + len(anchors)
        better, worse = np.array([[place[p] for p in step] for step in steps], int).reshape(-1, 2).T
        differences = np.eye(size)[better] - np.eye(size)[worse]
        each = np.concatenate([kernels.each(self._basis, self._basis), [np.eye(size)]])
        half = each[:, better] - each[:, worse]
        prior = np.array([*KERNEL_WEIGHTS.values(), NOISE_KERNEL_WEIGHT])
        posterior = expectation_propagation(half[:, :, better] - half[:, :, worse], prior)
        self._weights = posterior.weights[:-1]
        self._coefficients = posterior.coefficients @ differences
        self._precision = differences.T @ posterior.precision @ differences
        self._anchor = (np.arange(size) >= len(place)) / max(len(anchors), 1)
        self._to_anchor = np.tensordot(self._weights, each[:-1], 1) @ self._anchor
        means, variances = self._moments(kernels.features(typical))
        shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        self._levels = np.quantile(means if len(means) else 0.0, shares)
        self._mean_variance = float(variances.sum()) / max(len(variances), 1)

    def score(self, patterns: Patterns) -> Floats:
        """The share of all frequent patterns that the user is expected to like less."""
        return self.expected(self.kernels.features(patterns))

    def expected(self, features: Features) -> Floats:
        """`score`, for patterns whose features are already computed."""
        means, variances = self._moments(features)
        spread = np.sqrt(variances + self._mean_variance + 1e-9)
        gaps = ((means[:, None] - self._levels) / spread[:, None]).astype(np.float32)
        # This tanh is within 0.01 of the normal distribution function, which NumPy lacks.
        return (1 + np.tanh(0.85 * gaps).mean(axis=1)) / 2

    def _moments(self, features: Features) -> tuple[Floats, Floats]:
        """The posterior mean and variance of each pattern's interest."""
        across = self.kernels.mixed(features, self._basis, self._weights)
        prior = self.kernels.own(features, self._weights)
        prior += self._to_anchor @ self._anchor - 2 * across @ self._anchor
        centred = across - self._to_anchor
        known = ((centred @ self._precision) * centred).sum(axis=1)
        return centred @ self._coefficients, np.maximum(prior - known, 0)
