"""What a user may choose about a tour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.errors import UsageError, one_of

FACET, SUPERSET, DISTRIB, NEIGHBORS = "by-facet", "by-superset", "by-distrib", "by-neighbors"
OPERATORS = (FACET, SUPERSET, DISTRIB, NEIGHBORS)
METHODS = ("swap", "top1", "rl", "random")
UTILITIES = ("screen", "paper")
MOST_SEGMENTS = 50
MOST_STEPS = 1000

#: The weights of uniformity, diversity and novelty.
Weights = tuple[float, float, float]
PRESETS: dict[str, Weights] = {
    "balanced": (1 / 3, 1 / 3, 1 / 3),
    "high-uniformity": (0.8, 0.1, 0.1),
    "high-diversity": (0.1, 0.8, 0.1),
    "high-novelty": (0.1, 0.1, 0.8),
    "low-novelty": (0.45, 0.45, 0.1),
}
INCREASING, DECREASING = "increasing-novelty", "decreasing-novelty"
SCHEMES = (*PRESETS, INCREASING, DECREASING)

#: The settings that decide what a segment or a utility is, and so hold for a whole tour.
#: `bins` may be another path to the same file: the state checks the bins themselves.
FIXED = ("k", "utility", "min_size", "min_uniformity", "bin_count", "truth", "seed")


@dataclass(frozen=True)
class Settings:
    """`horizon` is the number of steps over which evolving weights run their course."""

    k: int = 10
    method: str = "top1"
    weights: str = "balanced"
    operators: tuple[str, ...] = OPERATORS
    utility: str = "screen"
    min_size: float | int | None = None
    min_uniformity: float | int | None = None
    #: As in every command. `--help` loads this module, so it cannot import that from `binning`.
    bin_count: int = 5
    bins: str | None = None
    truth: str | None = None
    policy: str | None = None
    seed: int = 0
    horizon: int = 50

    def __post_init__(self) -> None:
        if not 1 <= self.k <= MOST_SEGMENTS:
            raise UsageError(f"-k must be from 1 to {MOST_SEGMENTS}")
        if not 1 <= self.horizon <= MOST_STEPS:
            raise UsageError(f"--steps must be from 1 to {MOST_STEPS:,}")
        if self.min_size is not None and not 0 < self.min_size < math.inf:
            raise UsageError("--min-size must be a share of the rows, or a row count from 1")
        if self.min_uniformity is not None and not 0 <= self.min_uniformity < math.inf:
            raise UsageError("--min-uniformity must be a number from 0")
        one_of(self.method, METHODS, "method")
        one_of(self.utility, UTILITIES, "utility")
        self.weights_at(0)

    def weights_at(self, seen: int) -> Weights:
        """The weights once so many different segments have been shown.

        >>> Settings(weights="decreasing-novelty", k=10, horizon=4).weights_at(20)
        (0.375, 0.375, 0.25)
        >>> Settings(weights="2,1,1").weights_at(0)
        (0.5, 0.25, 0.25)
        """
        if "," in self.weights:
            return _own_weights(self.weights)
        if one_of(self.weights, SCHEMES, "weights") in PRESETS:
            return PRESETS[self.weights]
        ahead = (1 - min(1, seen / (self.k * self.horizon))) ** 2
        novelty = ahead if self.weights == DECREASING else 1 - ahead
        return (1 - novelty) / 2, (1 - novelty) / 2, novelty


def operator_named(name: str) -> str:
    """
    >>> operator_named("facet"), operator_named("By-Distrib")
    ('by-facet', 'by-distrib')
    """
    return one_of("by-" + name.strip().lower().removeprefix("by-"), OPERATORS, "operator")


def operators_named(names: str | Sequence[str]) -> tuple[str, ...]:
    chosen = set(map(operator_named, names.split(",") if isinstance(names, str) else names))
    return tuple(name for name in OPERATORS if name in chosen)


def _own_weights(text: str) -> Weights:
    try:
        a, b, c = map(float, text.split(","))
    except ValueError:
        a = b = c = 0
    if min(a, b, c) < 0 or not 0 < (total := a + b + c) < math.inf:
        raise UsageError(f'--weights takes a name, or three numbers such as 2,1,1, not "{text}"')
    return a / total, b / total, c / total
