"""The default model of an analyst's interest."""

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.explore.patterns import preference
from subtab_cli.explore.patterns.feedback import Rankings
from subtab_cli.explore.patterns.kernels import ASPECTS, Features, Kernels
from subtab_cli.explore.patterns.space import Patterns, joined

#: The latest comparisons that count. The cost of a round grows with their cube.
MEMORY = 240
_ANCHORS = 16
#: The prior weight of what no feature explains, such as a slip or a whim.
WHIM = 0.1


class Interest:
    """What some rankings imply about any pattern. `typical` ones set the scale."""

    def __init__(self, kernels: Kernels, typical: Patterns, rankings: Rankings) -> None:
        steps = [step for ranking in rankings for step in ranking.steps()][-MEMORY:]
        place = {pattern: at for at, pattern in enumerate(dict.fromkeys(sum(steps, ())))}
        self.kernels = kernels
        # Only differences are observed, so doubt is measured against the mean of a few anchors.
        anchors = typical[:_ANCHORS]
        self._basis = kernels.features(joined([kernels.space.of(place), anchors]))
        size = len(place) + len(anchors)
        better, worse = np.array([[place[p] for p in step] for step in steps], int).reshape(-1, 2).T
        differences = np.eye(size)[better] - np.eye(size)[worse]
        each = np.concatenate([kernels.each(self._basis, self._basis), [np.eye(size)]])
        half = each[:, better] - each[:, worse]
        prior = np.array([*ASPECTS.values(), WHIM])
        posterior = preference.fit(half[:, :, better] - half[:, :, worse], prior)
        self._weights = posterior.weights[:-1]
        self._pull = posterior.pull @ differences
        self._precision = differences.T @ posterior.precision @ differences
        self._anchor = (np.arange(size) >= len(place)) / max(len(anchors), 1)
        self._to_anchor = np.tensordot(self._weights, each[:-1], 1) @ self._anchor
        means, variances = self._moments(kernels.features(typical))
        self._levels = np.quantile(means if len(means) else 0.0, (np.arange(100) + 0.5) / 100)
        self._doubt = float(variances.sum()) / max(len(variances), 1)

    def score(self, patterns: Patterns) -> Floats:
        """The share of all frequent patterns that the analyst is expected to like less."""
        return self.expected(self.kernels.features(patterns))

    def expected(self, features: Features) -> Floats:
        """`score`, from features."""
        means, variances = self._moments(features)
        spread = np.sqrt(variances + self._doubt + 1e-9)
        gaps = ((means[:, None] - self._levels) / spread[:, None]).astype(np.float32)
        # This tanh is within 0.01 of the normal distribution function, which NumPy lacks.
        return (1 + np.tanh(0.85 * gaps).mean(axis=1)) / 2

    def _moments(self, features: Features) -> tuple[Floats, Floats]:
        across = self.kernels.mixed(features, self._basis, self._weights)
        prior = self.kernels.own(features, self._weights)
        prior += self._to_anchor @ self._anchor - 2 * across @ self._anchor
        centred = across - self._to_anchor
        known = ((centred @ self._precision) * centred).sum(axis=1)
        return centred @ self._pull, np.maximum(prior - known, 0)
