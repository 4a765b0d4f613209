"""What a segment may differ in: a rate, a mean, or the gap between two sides."""

from abc import ABC, abstractmethod
from functools import cache
from statistics import NormalDist

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.stats.information import x_log_x

#: Ranks are rounded to this many levels, which limits a normal score to 3.3.
_LEVELS = 1024
#: The tilts at which `Mean` tabulates its likelihood. They lie closest together near zero.
_TILTS = np.sinh(np.linspace(-6, 6, 401)) / 5
_TINY = 1e-300


class Objective(ABC):
    """A measure of how far some rows differ from others, computed from sums over the rows.

    `terms` has a line for each quantity to sum, and a place in it for each row. Only the rows that
    are `known` are searched.
    """

    terms: Floats
    known: Flags

    def sums(self, rows: Ints, codes: Ints, size: int) -> Floats:
        """For each of `size` bins, the number of `rows` in it and then the sum of each term.

        `codes` has a line for each of the rows, with all the bins that the row is in.
        """
        flat, width = codes.ravel().astype(np.intp), codes.shape[1]
        weights = [None, *(term[rows].repeat(width) for term in self.terms)]
        return np.array([np.bincount(flat, each, size) for each in weights], float)

    def total(self, rows: Flags) -> Floats:
        """The sums of some rows, as those of a single bin."""
        at = np.flatnonzero(rows)
        return self.sums(at, np.zeros((len(at), 1), np.intp), 1)

    def compare(self, rows: Flags, among: Flags) -> float:
        """The `evidence` that some rows differ from the others `among` which they are."""
        return float(self.evidence(self.total(rows & among), self.total(among))[0])

    @abstractmethod
    def evidence(self, inside: Floats, total: Floats) -> Floats:
        """The log-likelihood ratio that each set of rows differs from the rest of `total`.

        It is negative for a set that is lower than the rest, and 0 for none or all of the rows.
        """


class Likelihood(Objective):
    """An objective with one term, whose mean is the parameter of a model of the rows."""

    @abstractmethod
    def fit(self, sums: Floats) -> Floats:
        """The log-likelihood of each set of rows under its own mean, up to a constant per row."""

    def evidence(self, inside: Floats, total: Floats) -> Floats:
        ratio = self.fit(inside) + self.fit(total - inside) - self.fit(total)
        return np.maximum(ratio, 0) * np.sign(inside[1] * total[0] - total[1] * inside[0])


class Proportion(Likelihood):
    """The share of rows that are flagged."""

    def __init__(self, flags: Flags, known: Flags | None = None) -> None:
        self.flags = flags
        self.terms = flags[None].astype(float)
        self.known = np.ones(len(flags), bool) if known is None else known

    def sums(self, rows: Ints, codes: Ints, size: int) -> Floats:
        counted = codes, codes[self.flags[rows]]
        return np.array([np.bincount(each.ravel(), minlength=size) for each in counted], float)

    def fit(self, sums: Floats) -> Floats:
        rows, flagged = sums
        return x_log_x(flagged) + x_log_x(rows - flagged) - x_log_x(rows)


class Mean(Likelihood):
    """The mean of the normal scores of numbers, so that a few huge ones make no segment.

    NaN is unknown. The likelihood comes from exponential tilting of the scores' own distribution.
    Unlike a normal likelihood, it stays honest where nearly all the numbers are equal.
    """

    def __init__(self, numbers: Floats) -> None:
        self.known = ~np.isnan(numbers)
        self.terms = normal_scores(numbers)[None]
        scores, counts = np.unique(self.terms[0, self.known], return_counts=True)
        weights = np.exp(np.outer(_TILTS, scores)) * counts / max(counts.sum(), 1)
        scale = np.maximum(weights.sum(axis=1), _TINY)
        self._means = np.maximum.accumulate((weights * scores).sum(axis=1) / scale)
        self._divergences = _TILTS * self._means - np.log(scale)

    def fit(self, sums: Floats) -> Floats:
        rows, scores = sums
        return rows * np.interp(scores / np.maximum(rows, 1), self._means, self._divergences)


def normal_scores(numbers: Floats) -> Floats:
    """Each number replaced by the normal quantile of its rank. NaN stays NaN."""
    known = ~np.isnan(numbers)
    _, places, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    levels = ((counts.cumsum() - counts / 2) / max(len(places), 1) * _LEVELS).astype(int)
    scores = np.full(len(numbers), np.nan)
    scores[known] = _quantiles()[levels][places]
    return scores


@cache
def _quantiles() -> Floats:
    return np.array([NormalDist().inv_cdf((level + 0.5) / _LEVELS) for level in range(_LEVELS)])
