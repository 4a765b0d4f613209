"""The ways in which two patterns can be alike: in items, in rows, and in simple statistics.

None of them knows a label or any measure of interest. Feedback decides how much each counts.
"""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.explore.patterns.space import PAD, Patterns, Space, overlaps
from subtab_cli.mining import bitsets

STATISTICS = ("frequency", "length", "rarest item", "mean item", "commonest item", "distinctness")
#: The kernels, each with its weight before any feedback.
ASPECTS = {
    "shared items": 0.7,
    "correlation of rows": 0.3,
    "squared correlation of rows": 0.5,
    "nearly the same rows": 0.1,
    "product of profiles": 0.3,
    "squared product of profiles": 4.0,
    "near in all statistics": 2.0,
    **dict.fromkeys(STATISTICS, 0.3),
}
#: A profile has at most this many items: those that split the rows most evenly.
_PROBES = 96


@dataclass(frozen=True, eq=False)
class Features:
    """A profile says what a pattern's rows look like: how they correlate with each item.

    `statistics` are standardised over the frequent patterns.
    """

    patterns: Patterns
    shares: Floats
    profiles: Floats
    statistics: Floats

    @property
    def distinctness(self) -> Floats:
        """The length of the profile: how much the pattern's rows differ from the rest."""
        return self.statistics[:, STATISTICS.index("distinctness")]


class Kernels:
    """Kernels scaled so that each varies alike over the `typical` patterns."""

    def __init__(self, space: Space, typical: Patterns) -> None:
        self.space = space
        shares = (space.counts / max(space.rows, 1)).astype(np.float32)
        probes = np.argsort(abs(shares - 0.5), kind="stable")[:_PROBES]
        self._probes, self._probed = space.bits[probes], shares[probes]
        self._norm = 1.0
        self._centre, self._spread = np.zeros(len(STATISTICS)), np.ones(len(STATISTICS))
        self._scales: Floats = np.ones(len(ASPECTS), np.float32)
        if len(typical):
            self._calibrate(typical)

    def _calibrate(self, typical: Patterns) -> None:
        self._norm = float(np.sqrt((self.features(typical).profiles ** 2).sum(1).mean())) or 1.0
        raw = self.features(typical).statistics
        self._centre, self._spread = raw.mean(axis=0), np.maximum(raw.std(axis=0), 0.02)
        some = self.features(typical[:64])
        variances = [np.diag(each).mean() - each.mean() for each in self.each(some, some)]
        self._scales = 1 / np.maximum(np.array(variances, np.float32), 0.05)

    def features(self, patterns: Patterns) -> Features:
        rows, lengths = np.float32(max(self.space.rows, 1)), patterns.lengths
        shares = bitsets.count(patterns.covers).astype(np.float32) / rows
        both = overlaps(patterns.covers, self._probes) / rows
        profiles = _correlation(both, shares, self._probed) / self._norm
        logs = np.log(np.maximum(self.space.counts, 0.5) / rows)[patterns.sets]
        raw = (
            np.log(np.maximum(shares, 0.5 / rows)),
            lengths,
            logs.min(axis=1),
            logs.sum(axis=1) / np.maximum(lengths, 1),
            np.where(patterns.sets == PAD, logs.min(axis=1, keepdims=True), logs).max(axis=1),
            np.linalg.norm(profiles, axis=1),
        )
        statistics = (np.column_stack(raw) - self._centre) / self._spread
        return Features(patterns, shares, profiles, statistics.astype(np.float32))

    def each(self, a: Features, b: Features) -> Floats:
        """One matrix for each of `ASPECTS`."""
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
        parts = _shapes(lengths, varies, profiles, np.zeros(len(varies)))
        return (weights * self._scales) @ np.vstack([*parts, a.statistics.T**2])

    def _between(self, a: Features, b: Features) -> list[Floats]:
        flags = self.space.flags(b.patterns.sets)
        used = flags.any(axis=0)
        own = self.space.flags(a.patterns.sets)[:, used].astype(np.float32)
        items = own @ flags[:, used].T.astype(np.float32)
        both = overlaps(a.patterns.covers, b.patterns.covers) / np.float32(max(self.space.rows, 1))
        x, y = a.statistics, b.statistics
        distance = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1) - 2 * x @ y.T
        correlation = _correlation(both, a.shares, b.shares)
        return _shapes(items, correlation, a.profiles @ b.profiles.T, distance)


def _shapes(items: Floats, rows: Floats, profiles: Floats, distance: Floats) -> list[Floats]:
    """The kernels that are not linear in one statistic, in the order of `ASPECTS`."""
    near_rows, near_statistics = np.exp(4 * (rows - 1)), np.exp(-0.08 * distance)
    return [items, rows, rows * rows, near_rows, profiles, profiles * profiles, near_statistics]


def _correlation(both: Floats, a: Floats, b: Floats) -> Floats:
    """Of sets of rows, from the shares of rows that are in both and in each."""
    return (both - a[:, None] * b) * _per_deviation(a)[:, None] * _per_deviation(b)


def _per_deviation(shares: Floats) -> Floats:
    variance = shares * (1 - shares)
    return (variance > 0) / np.sqrt(np.maximum(variance, np.float32(1e-12)))
