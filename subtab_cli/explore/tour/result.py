"""The result of `summarize`."""

from dataclasses import dataclass, field
from typing import Any, Literal

from subtab_cli.results import Result

Lean = Literal["low", "middle", "high"]


@dataclass(frozen=True)
class ColumnContrast:
    """A column in which a segment differs from the whole table, or from the segment that was split.

    `bin` is the bin whose share rises most, unless another's falls far more. `words` has it with
    its column. It holds `share` of the segment and `overall` of the other.

    For an ordered column, `lifts` has the smoothed ratio of those shares for each bin from low to
    high, and `lean` says where the segment's values lie. They are empty and None if the column is
    categorical, if its missing cells are that bin, or if no one word fits the lifts.
    `medians` has the segment's median and the other's, as text, if they bear out the lean.
    """

    column: str
    bin: str
    words: str
    share: float
    overall: float
    lean: Lean | None
    lifts: tuple[float, ...]
    medians: tuple[str, str] | None = None


@dataclass(frozen=True)
class TargetMean:
    """The target's exact mean in a segment and `overall`, or with a `value`, the rate of that.

    Both leave out the rows where the target is missing, and are None if that leaves no row. The
    segment has `known` other rows.
    """

    value: str | None
    mean: float | None
    overall: float | None
    known: int


@dataclass(frozen=True)
class Segment:
    """The rows that meet some conditions. `count` is exact, and `items` are columns with labels.

    It is `new` if no earlier step showed the same rows as a segment. `group` is the group of the
    ground truth that it discovers.
    """

    phrases: tuple[str, ...]
    items: tuple[tuple[str, str], ...]
    conditions: tuple[str, ...]
    count: int
    contrasts: tuple[ColumnContrast, ...]
    new: bool
    group: str | None
    target: TargetMean | None

    @property
    def description(self) -> str:
        return ", ".join(self.phrases) or "all rows"

    @property
    def where(self) -> str:
        """What `--where` takes to select the segment's rows from the source."""
        return " AND ".join(self.conditions) or "true"


@dataclass(frozen=True)
class TourStep:
    """One summary. `origin` is the position, from 1, of its input segment in the step before.

    An `origin` of 0 is the whole table. `uniformity`, `diversity` and `separation` are unscaled.
    `discovered` counts the groups found so far.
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
    separation: float
    discovered: int | None
    sets: tuple[Segment, ...]


@dataclass(frozen=True)
class Truth:
    """The ground-truth column, its number of groups, and those that the tour discovered."""

    column: str
    groups: int
    discovered: tuple[str, ...]


@dataclass(frozen=True)
class Tour(Result, view="summarize.TourView"):
    """The steps of a tour. Measures and contrasts come from `measured_rows` of the table's `rows`.

    The first `earlier` steps came from a `state`. `target` is the name of that column.
    """

    source: str
    rows: int
    measured_rows: int
    attributes: tuple[str, ...]
    method: str
    weights: str
    steps: tuple[TourStep, ...]
    truth: Truth | None
    target: str | None
    earlier: int = 0
    _state: dict[str, Any] = field(default_factory=dict, compare=False)

    def state_document(self) -> dict[str, Any]:
        """What the state file would hold. It lets any `state=` take this tour."""
        return self._state

    @property
    def utility(self) -> float:
        """The cumulated utility."""
        return round(sum(step.utility for step in self.steps), 9)
