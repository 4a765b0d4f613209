"""What a session shows."""

from dataclasses import dataclass
from typing import Any

from subtab_cli.mining.catalog import Item


@dataclass(frozen=True)
class Contrast:
    """The share of a target's bin within a pattern's rows, and within all rows."""

    item: Item
    share: float
    overall: float


@dataclass(frozen=True)
class Found:
    """A pattern with its exact count. `interest` is the learned score, where it was asked for."""

    items: tuple[Item, ...]
    count: int
    share: float
    where: str
    target: tuple[Contrast, ...] = ()
    kept: bool = False
    interest: float | None = None


@dataclass(frozen=True)
class Round:
    """The patterns of round `number`, or with `best`, the best of all rounds up to it."""

    number: int
    patterns: tuple[Found, ...]
    rows: int
    unit: str
    min_count: int
    best: bool = False


@dataclass(frozen=True)
class Learned:
    """How the score correlates with a few traits, and what each item adds to it."""

    rankings: int
    traits: dict[str, float]
    items: tuple[tuple[Item, float], ...]


@dataclass(frozen=True)
class RankedRules:
    """The entries under `key` in a result of `rules`, best first, with their learned scores."""

    key: str
    entries: tuple[dict[str, Any], ...]
    words: tuple[str, ...]
    interests: tuple[float, ...]


@dataclass(frozen=True)
class Regrets:
    """For each round, how far its patterns fell short of 1: in the mean and in the best of their
    percentile ranks among all `frequent` patterns, and in joint entropy per pattern.
    """

    measure: str
    method: str
    frequent: int
    min_count: int
    #: The limit on a pattern's items, if any pattern reaches it.
    max_length: int | None
    mean_quality: tuple[float, ...]
    max_quality: tuple[float, ...]
    joint_entropy: tuple[float, ...]
