"""The hierarchy that dates hold: hours in days, days in months, months in years and decades."""

import math

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.hierarchy.disc import disc_cut
from subtab_cli.hierarchy.domains import Points
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.schema.column import Column, Kind

#: The name of this method in a hierarchy.
CALENDAR = "calendar"
#: NumPy's names for the periods, from the longest to the shortest.
_PERIODS = ("10Y", "Y", "M", "D", "h")
#: Up to this many years stand side by side, as months do. More are grouped in decades.
_MOST_YEARS = 12
#: Periods are the leaves only if there are this share of the leaves wanted. Fewer are too coarse.
_FEWEST_PERIODS = 0.25
#: A period is precise enough to name a time within a span of at least this many days.
_LEAST_SPANS = {"M": 730, "D": 28}
_DATED = (Kind.DATE, Kind.TIMESTAMP)


def has_calendar(points: Points) -> bool:
    return not points.joint and points.columns[0].kind in _DATED


def calendar_cut(points: Points, members: Ints) -> list[Ints]:
    """A part for each of the longest periods that divide the members. DISC cuts an hour."""
    moments = _moments(points, members)
    first_year, last_year = moments[[0, -1]].astype("datetime64[Y]").astype(np.int64)
    for period in _PERIODS[int(last_year - first_year < _MOST_YEARS) :]:
        periods = moments.astype(f"datetime64[{period}]")
        if periods[0] != periods[-1]:
            return np.split(members, np.flatnonzero(periods[1:] != periods[:-1]) + 1)
    return disc_cut(points, members)


def leaf_periods(points: Points, leaves: int) -> Ints | None:
    """The period of each point, if there are nearly as many periods of one length as `leaves`.

    These make the leaves. A period is cut into dozens of parts at once, so going by size would give
    far too many.
    """
    if len(points.counts) <= leaves:
        return None
    moments = _moments(points, np.arange(len(points.counts)))
    for period in reversed(_PERIODS):
        distinct, codes = np.unique(moments.astype(f"datetime64[{period}]"), return_inverse=True)
        if _FEWEST_PERIODS * leaves <= len(distinct) <= leaves:
            return codes
    return None


def coarse_times(time: Column, numbers: Floats) -> list[str]:
    """Ascending times as text: months if they span years, and days if they span weeks.

    Plain numbers, such as years with fractions, are rounded to about a hundredth of their span.
    """
    span = numbers[-1] - numbers[0]
    if time.kind.numeric and 0 < span < math.inf:
        decimals = max(math.ceil(2 - math.log10(span)), 0)
        return [time.spell(round(each, decimals)) for each in numbers.tolist()]
    if time.kind in _DATED:
        for period, least in _LEAST_SPANS.items():
            if span >= least * SECONDS_PER_DAY:
                return _as_moments(numbers).astype(f"datetime64[{period}]").astype(str).tolist()
    return [time.spell(each) for each in numbers.tolist()]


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
    return _as_moments(points.values[members, 0])


def _as_moments(seconds: Floats) -> np.typing.NDArray[np.datetime64]:
    return np.floor(seconds).astype(np.int64).astype("datetime64[s]")
