"""A Gaussian process learned from comparisons, by expectation propagation.

Each comparison says that a difference of two hidden values, plus noise, is above zero. The prior
covariance of the differences is a weighted sum of kernels, and the weights are learned too.
"""

import math
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats

SWEEPS = 20
_DAMPING = 0.7
#: How many comparisons' worth of evidence the prior weights of the kernels count for.
CONVICTION = 1.0
NOISE = 1e-3


@dataclass(frozen=True, eq=False)
class Posterior:
    """For a value with prior covariances `c` to the differences, the mean is `c @ pull`, and the
    variance falls by `c @ precision @ c`.
    """

    weights: Floats
    pull: Floats
    precision: Floats


def fit(kernels: Floats, prior: Floats) -> Posterior:
    """Learn from one covariance matrix of the differences per kernel, and their prior weights."""
    size = kernels.shape[1]
    flat = kernels.reshape(len(kernels), size * size)
    weights, tightness, shift = prior, np.full(size, 1e-3), np.zeros(size)
    for sweep in range(SWEEPS + 1):
        covariance = (weights @ flat).reshape(size, size)
        precision = np.linalg.inv(covariance + np.diag(1 / tightness))
        pull = precision @ (shift / tightness)
        if sweep == SWEEPS:
            break
        # What the other comparisons say about each difference.
        variance = np.maximum(1 / np.diag(precision) - 1 / tightness, 1e-9)
        mean = shift / tightness - pull / np.diag(precision)
        new_tightness, new_shift = _sites(mean, variance)
        tightness += _DAMPING * (new_tightness - tightness)
        shift += _DAMPING * (new_shift - shift)
        if sweep >= 2:
            # MacKay's fixed point for the evidence, drawn towards the prior.
            explained = weights**2 * (flat @ np.outer(pull, pull).ravel())
            determined = weights * (flat @ precision.ravel())
            weights = (explained + CONVICTION * prior) / (determined + CONVICTION)
            weights *= prior.sum() / weights.sum()
    return Posterior(weights, pull, precision)


def _sites(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The Gaussian factors that have the same effect on each difference as being above zero."""
    spread = np.sqrt(variance + NOISE)
    z = np.clip(mean / spread, -6, 6)
    above = np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in z.tolist()])
    hazard = np.exp(-z * z / 2) / math.sqrt(2 * math.pi) / above
    shrink = hazard * (z + hazard) / spread**2
    tightness = np.maximum(shrink / (1 - variance * shrink), 1e-4)
    return tightness, mean * tightness + hazard / spread * (1 + variance * tightness)
