"""The hierarchy that dates hold: hours in days, days in months, months in years and decades."""

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.hierarchy.disc import disc_cut
from subtab_cli.hierarchy.domains import Points
from subtab_cli.table.schema.column import Kind

#: The name of this method in a hierarchy.
CALENDAR = "calendar"
#: NumPy's names for the periods, from the longest to the shortest.
_PERIODS = ("10Y", "Y", "M", "D", "h")
#: Up to this many years stand side by side, as months do. More are grouped in decades.
_MOST_YEARS = 12
#: Periods are the leaves only if there are this share of the leaves wanted. Fewer are too coarse.
_FEWEST_PERIODS = 0.25


def has_calendar(points: Points) -> bool:
    return not points.joint and points.columns[0].kind in (Kind.DATE, Kind.TIMESTAMP)


def calendar_cut(points: Points, members: Ints) -> list[Ints]:
    """A part for each of the longest periods that divide the members. DISC cuts an hour."""
    moments = _moments(points, members)
    first_year, last_year = moments[[0, -1]].astype("datetime64[Y]").astype(np.int64)
    for period in _PERIODS[int(last_year - first_year < _MOST_YEARS) :]:
        periods = moments.astype(f"datetime64[{period}]")
        if periods[0] != periods[-1]:
            return np.split(members, np.flatnonzero(periods[1:] != periods[:-1]) + 1)
    return disc_cut(points, members)


def period_leaf_size(points: Points, leaves: int) -> int | None:
    """The leaf size that keeps periods whole, if there are nearly as many of one as `leaves`.

    A period is cut into dozens of parts at once, so a smaller size would give far too many leaves.
    """
    if len(points.counts) <= leaves:
        return None
    moments = _moments(points, np.arange(len(points.counts)))
    for period in reversed(_PERIODS):
        _, sizes = np.unique(moments.astype(f"datetime64[{period}]"), return_counts=True)
        if _FEWEST_PERIODS * leaves <= len(sizes) <= leaves:
            return int(sizes.max())
    return None


def period_name(points: Points, members: Ints) -> str | None:
    """The shortest period that holds these members and no others, such as `2013-06` or `1990s`."""
    around = np.array([members[0] - 1, members[0], members[-1], members[-1] + 1])
    exists = (around >= 0) & (around < len(points.counts))
    moments = _moments(points, around.clip(0, len(points.counts) - 1))
    for period in reversed(_PERIODS):
        periods = moments.astype(f"datetime64[{period}]")
        if ((periods == periods[1]) & exists).tolist() == [False, True, True, False]:
            return str(periods[1]).replace("T", " ") + {"10Y": "s", "h": ":00"}.get(period, "")
    return None


def _moments(points: Points, members: Ints) -> np.typing.NDArray[np.datetime64]:
    return np.floor(points.values[members, 0]).astype(np.int64).astype("datetime64[s]")
