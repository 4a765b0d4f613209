"""A column that goes with some flagged rows, and so may explain them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

#: A column predicts the flagged rows well up to this distance. Chosen by experiment.
CLOSE_DISTANCE = 0.9
#: How many times its share of all rows a bin must hold of the flagged ones. Chosen by experiment.
CLOSE_LIFT = 1.5
#: A narrow group can be lost in a grouping's bins. It is close all the same if it has this share
#: of the flagged rows, and so many times its share of all rows. Chosen by experiment.
_NEARLY_ALL, _NARROW_LIFT = 0.9, 10


@dataclass(frozen=True)
class Related:
    """A column at a mutual-information `distance` (0 to 1), in the bins that `grouping` names.

    For flagged rows, `group` is the label of the values that best set them apart. Those are in
    `flagged_share` of them and `share` of all rows, both measured on the sample.
    """

    column: str
    grouping: str
    distance: float
    group: str = ""
    flagged_share: float = 0.0
    share: float = 0.0
    #: The group with its column in words, such as `age < 20` or `day (by month) = May`.
    place: str = ""

    @property
    def close(self) -> bool:
        """Whether the column predicts the flagged rows well, and they are common in its group."""
        if self.flagged_share >= max(_NEARLY_ALL, _NARROW_LIFT * self.share):
            return True
        return self.distance <= CLOSE_DISTANCE and self.flagged_share >= CLOSE_LIFT * self.share


def json_fields(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A `dict_factory` for `asdict`. JSON has a cause's column and group, so it omits `place`."""
    return {name: value for name, value in fields if name != "place"}
