"""Measures of how far two columns, or two items, say the same. Callers choose the thresholds."""

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.stats.information import cross_counts, mutual_information


def shared_information(a: Ints, b: Ints) -> float:
    """The mutual information of two coded columns, as a share of the smaller entropy.

    It is 1 if either column determines the other, and 0 if either is constant.

    >>> shared_information(np.array([0, 1, 2, 3]), np.array([0, 0, 1, 1]))
    1.0
    """
    shared, *own = mutual_information(cross_counts(a, b))
    return shared / min(own) if min(own) > 0 else 0.0


def uncertainty_coefficients(joint_entropies: Floats) -> Floats:
    """Theil's U: at [a, b], the share of column b's entropy that column a explains.

    The argument has the joint entropy of each two columns, so its diagonal has their own.
    """
    own = joint_entropies.diagonal()
    return (own[:, None] + own - joint_entropies) / own


def phi_coefficients(joint_shares: Floats) -> Floats:
    """The correlation of each two items, from the share of rows that hold both.

    >>> phi_coefficients(np.array([[0.5, 0.0], [0.0, 0.5]])).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    share = joint_shares.diagonal()
    deviation = np.sqrt(share * (1 - share))
    covariance = joint_shares - np.outer(share, share)
    return covariance / np.maximum(np.outer(deviation, deviation), 1e-12)


def rank_correlations(ranks: Floats) -> tuple[Floats, Floats]:
    """Spearman's correlation of each two columns, and the number of rows that have both.

    Each line of `ranks` has one column's ranks less their mean, with NaN for no value.
    """
    present = np.isfinite(ranks).astype(float)
    ranks = np.nan_to_num(ranks)
    squares = ranks**2 @ present.T
    return ranks @ ranks.T / np.maximum(np.sqrt(squares * squares.T), 1e-12), present @ present.T


def mutual_information_matrix(codes: Ints) -> Floats:
    """The bits that each two coded columns share, less what chance gives (Miller and Madow's bias).

    `codes` has a line for each column. The diagonal holds the columns' entropies.

    >>> mutual_information_matrix(np.array([[0, 1] * 500, [1, 0] * 500])).round(2).tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    size = codes.shape[1]
    dense = [np.unique(line, return_inverse=True)[1] for line in codes]
    levels = np.array([int(line.max()) + 1 for line in dense])
    starts = levels.cumsum() - levels
    one_hot = np.zeros((size, levels.sum()), np.float32)
    one_hot[np.arange(size), np.array(dense) + starts[:, None]] = 1
    joint = (one_hot.T @ one_hot).astype(float) / size
    independent = np.outer(joint.diagonal(), joint.diagonal())
    terms = joint * np.log2(np.where(joint > 0, joint / independent, 1))
    bits = np.add.reduceat(np.add.reduceat(terms, starts, axis=0), starts, axis=1)
    chance = np.outer(levels - 1, levels - 1) / (2 * size * np.log(2))
    np.fill_diagonal(chance, 0)
    return np.maximum(bits - chance, 0)
