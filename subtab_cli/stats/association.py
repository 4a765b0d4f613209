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
