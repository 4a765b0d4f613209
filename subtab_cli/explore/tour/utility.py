"""Putting uniformity, diversity and novelty on one scale, and mixing them."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.explore.tour.settings import Weights
from subtab_cli.explore.tour.space import Summary

_POWERS = np.linspace(-2, 2, 17).tolist()
#: No measure counts for more than so many standard deviations.
_REACH = 4.0


@dataclass(frozen=True)
class Scale:
    """A Box-Cox transform followed by a z-score."""

    power: float = 1.0
    mean: float = 0.0
    deviation: float = 1.0

    def __post_init__(self) -> None:
        if not (abs(self.power) <= 2 and math.isfinite(self.mean) and self.deviation > 0):
            raise ValueError("a scale is out of range")

    @classmethod
    def fit(cls, values: Sequence[float]) -> "Scale":
        """The power under which the positive values are likeliest to be normal."""
        logs = np.log([value for value in values if value > 0])
        if len(logs) < 2 or np.ptp(logs) < 1e-9:
            return cls(0.0, float(logs[0])) if len(logs) else cls()
        shapes = {power: np.expm1(power * logs) / power if power else logs for power in _POWERS}
        best = max(shapes, key=lambda power: power * logs.mean() - math.log(shapes[power].std()))
        return cls(best, float(shapes[best].mean()), float(shapes[best].std()))

    def z(self, value: float) -> float:
        if value <= 0:
            return -_REACH
        log = math.log(value)
        shaped = math.expm1(self.power * log) / self.power if self.power else log
        return max(-_REACH, min(_REACH, (shaped - self.mean) / self.deviation))

    def percentile(self, value: float) -> float:
        return (1 + math.erf(self.z(value) / math.sqrt(2))) / 2


@dataclass(frozen=True)
class Scales:
    """What the measures come to on random walks. Novelty may be 0, so its scale takes 1 more."""

    uniformity: Scale = Scale()
    diversity: Scale = Scale()
    novelty: Scale = Scale()

    def utility(self, summary: Summary, novelty: float, weights: Weights, kind: str) -> float:
        """The paper mixes z-scores. `screen` mixes percentiles, and counts only filled places."""
        a, b, c = weights
        if kind == "paper":
            mix = a * self.uniformity.z(summary.uniformity) + c * self.novelty.z(1 + novelty)
            mix += b * self.diversity.z(summary.diversity)
        else:
            mix = a * self.uniformity.percentile(summary.uniformity) + c * novelty
            mix += b * self.diversity.percentile(summary.diversity)
            # Uniformity and diversity could otherwise be earned by one screen, again and again.
            mix *= summary.fullness * (1 + novelty) / 2
        # Rounding lets equal steps tie, whatever the last bits of their sums.
        return round(mix, 9)


def novelty(summary: Summary, seen: Container[bytes]) -> float:
    """The share of the segments whose rows no earlier step has shown as a segment."""
    return sum(key not in seen for key in summary.keys) / max(len(summary.keys), 1)
