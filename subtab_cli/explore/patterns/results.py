"""The results of a pattern session, of `rank_rules` and of `emulate`."""

from dataclasses import dataclass
from typing import Any

from subtab_cli.mining.catalog import Item
from subtab_cli.results import Result


@dataclass(frozen=True)
class ItemShare:
    """The share of an item, such as a target's bin, in a pattern's rows and in all rows."""

    item: Item
    share: float
    overall: float


@dataclass(frozen=True)
class ShownPattern:
    """A pattern with its exact count. It is `kept` if it was carried over from the last round.

    `implied` has those of its `items` that follow from the others, which are its `conditions`.
    `lift` is how many times commoner it is than if the conditions were independent. `goes_with` is
    another item that is much commoner in its rows than overall.

    `interest` is the learned score, and is set only in the result of `best`.
    """

    items: tuple[Item, ...]
    count: int
    share: float
    where: str
    lift: float
    implied: tuple[Item, ...] = ()
    goes_with: ItemShare | None = None
    target: tuple[ItemShare, ...] = ()
    kept: bool = False
    interest: float | None = None

    @property
    def conditions(self) -> tuple[Item, ...]:
        return tuple(item for item in self.items if item not in self.implied)


@dataclass(frozen=True)
class Round(Result, view="patterns.RoundView"):
    """The patterns of round `number`, or if `best` is true, the best of all rounds up to it."""

    number: int
    patterns: tuple[ShownPattern, ...]
    rows: int
    unit: str
    min_count: int
    best: bool = False


@dataclass(frozen=True)
class LearnedInterest(Result, view="patterns.LearnedView"):
    """The learned score's correlation with a few traits, and each item's effect on it."""

    rankings: int
    traits: dict[str, float]
    items: tuple[tuple[Item, float], ...]


@dataclass(frozen=True)
class RankedRules(Result, view="patterns.RankedRulesView"):
    """The JSON `entries` of a result of `rules`, best first, with their words and learned scores.

    `key` is `rules` or `itemsets`.
    """

    key: str
    entries: tuple[dict[str, Any], ...]
    words: tuple[str, ...]
    interests: tuple[float, ...]


@dataclass(frozen=True)
class Regrets(Result, view="patterns.RegretsView"):
    """Three regrets for each round, each of which is 1 minus a value from 0 to 1.

    The values are the mean and the highest percentile rank of the round's patterns among all
    `frequent` ones, and their joint entropy divided by their number.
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


def rounded(score: float) -> float:
    """A score to four decimals, since further digits are floating-point noise."""
    return round(float(score), 4)
