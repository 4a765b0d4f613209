"""A tour as its reader gets it."""

from dataclasses import dataclass
from typing import Literal

Lean = Literal["low", "middle", "high"]


@dataclass(frozen=True)
class Contrast:
    """A column in which a segment differs from the whole table.

    `bin` is the one that gains most: it holds `share` of the segment and `overall` of the table.
    `lifts` has that ratio, damped in rare bins, for each bin of a scale from low to high. It is
    empty, and there is no `lean`, if the column has no scale, if its missing cells gain most, or
    if no one word fits the lifts.
    """

    column: str
    bin: str
    share: float
    overall: float
    lean: Lean | None
    lifts: tuple[float, ...]


@dataclass(frozen=True)
class Segment:
    """`count` is exact. `group` is the group of the ground truth that the segment discovers."""

    phrases: tuple[str, ...]
    items: tuple[tuple[str, str], ...]
    conditions: tuple[str, ...]
    count: int
    contrasts: tuple[Contrast, ...]
    new: bool
    group: str | None

    @property
    def description(self) -> str:
        return ", ".join(self.phrases) or "all rows"

    @property
    def where(self) -> str:
        """What `--where` takes to select the segment's rows from the source."""
        return " AND ".join(self.conditions) or "true"


@dataclass(frozen=True)
class TourStep:
    """`origin` is the segment of the step before that this one came from, counted from 1.

    `uniformity` and `diversity` are unscaled. `discovered` counts the groups found so far.
    """

    number: int
    operator: str
    origin: int | None
    attribute: str | None
    utility: float
    uniformity: float
    diversity: float
    novelty: float
    fullness: float
    discovered: int | None
    sets: tuple[Segment, ...]


@dataclass(frozen=True)
class Truth:
    column: str
    groups: int
    discovered: tuple[str, ...]


@dataclass(frozen=True)
class Tour:
    """Measures and contrasts come from `measured_rows` of the `rows`.

    The first `earlier` steps were taken before the call that returned this.
    """

    source: str
    rows: int
    measured_rows: int
    attributes: tuple[str, ...]
    method: str
    weights: str
    steps: tuple[TourStep, ...]
    truth: Truth | None
    earlier: int = 0

    @property
    def utility(self) -> float:
        """The cumulated utility."""
        return round(sum(step.utility for step in self.steps), 9)
