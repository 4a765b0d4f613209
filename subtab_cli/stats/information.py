"""Entropy and mutual information of coded columns, in bits."""

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints


def entropy(counts: Array) -> Floats:
    """The entropy of the counts along the last axis.

    >>> float(entropy(np.array([2, 2, 0, 4])))
    1.5
    """
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def x_log_x(numbers: Array) -> Floats:
    """Each number times its natural logarithm, which is taken to be 0 for 0."""
    return numbers * np.log(np.maximum(numbers, 1e-300))


def cross_counts(a: Ints, b: Ints) -> Ints:
    """How many rows hold each pair of codes."""
    height, width = int(a.max(initial=0)) + 1, int(b.max(initial=0)) + 1
    return np.bincount(a.astype(np.intp) * width + b, minlength=height * width).reshape(-1, width)


def mutual_information(joint: Array) -> tuple[float, float, float]:
    """The information that the two sides of a table of counts share, and the entropy of each."""
    a, b = float(entropy(joint.sum(axis=1))), float(entropy(joint.sum(axis=0)))
    return max(a + b - float(entropy(joint.ravel())), 0.0), a, b


def chi_square_bound(free: Array | int, surprise: float) -> Floats:
    """A value that chi-square exceeds with a chance under exp(-surprise) (Laurent and Massart)."""
    return free + 2 * np.sqrt(free * surprise) + 2 * surprise
