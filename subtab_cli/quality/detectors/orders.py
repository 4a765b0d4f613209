"""Two dates in the opposite order to nearly all other rows, such as shipped before ordered."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.columns.name_hints import names_end, names_start
from subtab_cli.quality.fields import EXAMPLES, Field
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.sql import all_of

TURN = 74

#: Every pair of columns is tested, so their number is limited.
_MOST_FIELDS = 12

# The thresholds below were chosen by experiment.
_FEWEST_ROWS = 30
#: Violations are at most this share of the rows.
_VIOLATION_SHARE = 0.05
#: They are so many times rarer than among dates of different rows, and than rows in strict order.
_TIMES_CHANCE, _TIMES_ORDERED = 5, 10
#: The lags pass smoothly through zero if those just above it are between so many and so many times
#: as numerous as the negative ones.
_SMOOTH_LOW, _SMOOTH_HIGH = 0.5, 8


def detect(survey: Survey) -> Iterator[Finding]:
    """Orders are learned from the sample, and their violations are counted on all rows."""
    fields = [field for field in survey.ordered_fields if field.is_dated][:_MOST_FIELDS]
    for late in fields:
        pairs = {early: _times(late, early) for early in fields if early is not late}
        lags = {early: pair[0] - pair[1] for early, pair in pairs.items() if _is_order(*pair)}
        # Of several earlier dates, test only the nearest: a violation breaks that order first.
        early = min(lags, key=lambda early: np.median(lags[early]), default=None)
        if early and ((lags[early] < 0).any() or not survey.sample.whole):
            yield _finding(late, early, pairs[early])


def _unit(*fields: Field) -> int:
    """The seconds to round to: a day if either column holds only whole days."""
    return (
        SECONDS_PER_DAY
        if any(not (field.cells.values % SECONDS_PER_DAY).any() for field in fields)
        else 1
    )


def _times(*fields: Field) -> Floats:
    """Each column's times in seconds, in the sampled rows where all have an unclaimed one."""
    numbers = np.array([field.cells.numbers for field in fields])
    taken = [value for field in fields for value in field.claimed_numbers]
    usable, unit = (np.isfinite(numbers) & ~np.isin(numbers, taken)).all(axis=0), _unit(*fields)
    return np.floor(numbers[:, usable] / unit) * unit


def _is_order(late: Floats, early: Floats) -> bool:
    """Whether few rows break the order, though the dates of different rows often would."""
    if len(late) < _FEWEST_ROWS or (broken := (late < early).mean()) > _VIOLATION_SHARE:
        return False
    chance = 1 - np.sort(early).searchsorted(late, "right").mean() / len(late)
    # The second limit excludes two dates that are nearly always equal.
    return bool(broken <= min(chance / _TIMES_CHANCE, (late > early).mean() / _TIMES_ORDERED))


def _finding(late: Field, early: Field, times: Floats) -> Finding:
    lags = times[0] - times[1]
    # Lags that pass smoothly through zero, as between planned and actual dates, may be real.
    negative = lags[lags < 0]
    within = ((lags >= 0) & (lags <= -np.median(negative))).sum() if len(negative) else 0
    smooth = _SMOOTH_LOW <= within / max(len(negative), 1) <= _SMOOTH_HIGH
    sure = not smooth or (names_start(early.name) and names_end(late.name))
    unit = _unit(late, early)
    before = " < ".join(f"floor({field.column.number} / {unit})" for field in (late, early))
    free = (f"NOT ({taken})" for field in (late, early) for taken in field.claimed_ranges)
    pairs = times.T[np.argsort(lags, kind="stable")[:EXAMPLES]]
    return Finding(
        "broken-order",
        (late.name, early.name),
        Severity.WARNING if sure else Severity.INFO,
        UNCOUNTED,
        f"{late.name} is before {early.name}, unlike in nearly all other rows",
        all_of([before, *free]),
        tuple(f"{late.column.spell(a)} < {early.column.spell(b)}" for a, b in pairs if a < b),
    )
