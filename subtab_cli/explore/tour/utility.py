"""The utility of a step: a weighted sum of its uniformity, diversity and novelty, once scaled."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.errors import UsageError, one_of
from subtab_cli.explore.tour.space import SegmentSummary
from subtab_cli.options.summarize import DECREASING, PRESETS, SCHEMES, TourSettings, Weights
from subtab_cli.spelling import option

#: The Box-Cox powers that are tried: the customary range of -2 to 2, in steps of 0.25.
_POWERS = np.linspace(-2, 2, 17).tolist()
#: Z-scores are clipped to this, so that one extreme measure cannot outweigh the others.
_MAX_Z = 4.0
#: The part of its utility that a step keeps if all its segments were shown before. With a half,
#: tours showed the same large segments again rather than small new ones.
_REPEATED = 0.1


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
        """Fit to the positive values, choosing the power by maximum likelihood."""
        logs = np.log([value for value in values if value > 0])
        if len(logs) < 2 or np.ptp(logs) < 1e-9:
            return cls(0.0, float(logs[0])) if len(logs) else cls()
        shapes = {power: np.expm1(power * logs) / power if power else logs for power in _POWERS}
        best = max(shapes, key=lambda power: power * logs.mean() - math.log(shapes[power].std()))
        return cls(best, float(shapes[best].mean()), float(shapes[best].std()))

    def z(self, value: float) -> float:
        if value <= 0:
            return -_MAX_Z
        log = math.log(value)
        shaped = math.expm1(self.power * log) / self.power if self.power else log
        return max(-_MAX_Z, min(_MAX_Z, (shaped - self.mean) / self.deviation))

    def percentile(self, value: float) -> float:
        """The normal distribution function of the value's z-score."""
        return (1 + math.erf(self.z(value) / math.sqrt(2))) / 2


@dataclass(frozen=True)
class Scales:
    """A scale for each measure, fitted on random walks.

    Box-Cox needs positive values and novelty may be 0, so that scale is for 1 + novelty.
    `separation` is the greatest that was met. It is 0 in the states of version 0.1.0, whose
    utility does without it.
    """

    uniformity: Scale = Scale()
    diversity: Scale = Scale()
    novelty: Scale = Scale()
    separation: float = 0.0

    def utility(
        self, summary: SegmentSummary, novelty: float, weights: Weights, kind: str
    ) -> float:
        """A step's utility. The kind `paper` sums weighted z-scores.

        The kind `screen` sums weighted percentiles, and scales that by fullness, by novelty and by
        separation.
        """
        a, b, c = weights
        if kind == "paper":
            mix = a * self.uniformity.z(summary.uniformity) + c * self.novelty.z(1 + novelty)
            mix += b * self.diversity.z(summary.diversity)
        else:
            mix = a * self.uniformity.percentile(summary.uniformity) + c * novelty
            mix += b * self.diversity.percentile(summary.diversity)
            # Without the novelty factor, repeating one good summary would score well every time.
            mix *= summary.fullness * (_REPEATED + (1 - _REPEATED) * novelty)
            if self.separation > 0:
                mix *= math.sqrt(min(summary.separation / self.separation, 1))
        # Rounding removes floating-point noise, so that equally good steps tie.
        return round(mix, 9)


def novelty(summary: SegmentSummary, seen: Container[bytes]) -> float:
    """The share of the segments whose rows no earlier step has shown as a segment."""
    return sum(key not in seen for key in summary.keys) / max(len(summary.keys), 1)


def weights_at(settings: TourSettings, seen: int) -> Weights:
    """The weights once `seen` different segments have been shown.

    >>> weights_at({"weights": "decreasing-novelty", "k": 10, "horizon": 4}, 20)
    (0.375, 0.375, 0.25)
    >>> weights_at({"weights": "2,1,1"}, 0)
    (0.5, 0.25, 0.25)
    """
    scheme = settings["weights"]
    if "," in scheme:
        return _parse_weights(scheme)
    if one_of(scheme, SCHEMES, "weights") in PRESETS:
        return PRESETS[scheme]
    remaining = (1 - min(1, seen / (settings["k"] * settings["horizon"]))) ** 2
    of_novelty = remaining if scheme == DECREASING else 1 - remaining
    return (1 - of_novelty) / 2, (1 - of_novelty) / 2, of_novelty


def _parse_weights(text: str) -> Weights:
    try:
        a, b, c = map(float, text.split(","))
    except ValueError:
        a = b = c = 0
    if min(a, b, c) < 0 or not 0 < (total := a + b + c) < math.inf:
        wanted = "a name, or three numbers such as 2,1,1"
        raise UsageError(f'{option("weights")} takes {wanted}, not "{text}"')
    return a / total, b / total, c / total
