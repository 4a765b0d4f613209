"""Rows that break an order of two dates which nearly all rows keep: shipped before ordered."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.columns.roles import name_words
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import EXAMPLES, Field, Survey
from subtab_cli.table.sql import all_of

TURN = 74

_DAY = 86400
_FEWEST_ROWS = 30
_MOST_FIELDS = 12
_BROKEN = 0.05
#: How the words start that name a beginning, and an end.
_FIRST = ("start", "begin", "order", "creat", "open", "pickup", "admi", "hire", "depart", "first")
_LAST = ("end", "finish", "ship", "deliver", "updat", "clos", "drop", "discharg", "arriv", "last")


def detect(survey: Survey) -> Iterator[Finding]:
    """Only a breach in the sample leads to a scan."""
    fields = [field for field in survey.ordered_fields if field.is_dated][:_MOST_FIELDS]
    for late in fields:
        pairs = {early: _moments(late, early) for early in fields if early is not late}
        lags = {early: pair[0] - pair[1] for early, pair in pairs.items() if _is_order(*pair)}
        # In a chain of dates, a row that is out of order is so with the nearest of them.
        early = min(lags, key=lambda early: np.median(lags[early]), default=None)
        if early and (lags[early] < 0).any():
            yield _finding(late, early, pairs[early])


def _unit(*fields: Field) -> int:
    """A date takes in all of its day, so it is compared with the day of a timestamp."""
    return _DAY if any(not (field.cells.values % _DAY).any() for field in fields) else 1


def _moments(*fields: Field) -> Floats:
    """Each column's moments, in the sampled rows where all have one that no detector claimed."""
    numbers = np.array([field.cells.numbers for field in fields])
    taken = [value for field in fields for value in field.claimed_numbers]
    usable, unit = (np.isfinite(numbers) & ~np.isin(numbers, taken)).all(axis=0), _unit(*fields)
    return np.floor(numbers[:, usable] / unit) * unit


def _is_order(late: Floats, early: Floats) -> bool:
    """Whether few rows break the order, though the dates of different rows often would."""
    if len(late) < _FEWEST_ROWS or (broken := (late < early).mean()) > _BROKEN:
        return False
    chance = 1 - np.sort(early).searchsorted(late, "right").mean() / len(late)
    # Where the two are nearly always equal, that is their relation, and neither comes first.
    return bool(broken <= min(chance / 5, (late > early).mean() / 10))


def _finding(late: Field, early: Field, moments: Floats) -> Finding:
    lags = moments[0] - moments[1]
    # Lags that thin out through zero, as those of a plan and its outcome do, may be all true.
    reach = -np.median(lags[lags < 0])
    within = ((lags >= 0) & (lags <= reach)).sum() / (lags < 0).sum()
    sure = not 0.5 <= within <= 8 or (_named(early, _FIRST) and _named(late, _LAST))
    unit = _unit(late, early)
    before = " < ".join(f"floor({field.column.number} / {unit})" for field in (late, early))
    free = (f"NOT ({taken})" for field in (late, early) for taken in field.claimed_ranges)
    pairs = moments.T[np.argsort(lags, kind="stable")[:EXAMPLES]]
    return Finding(
        "broken-order",
        (late.name, early.name),
        Severity.WARNING if sure else Severity.INFO,
        UNCOUNTED,
        f"{late.name} is before {early.name}, unlike in nearly all other rows",
        all_of([before, *free]),
        tuple(f"{late.column.spell(a)} < {early.column.spell(b)}" for a, b in pairs if a < b),
    )


def _named(field: Field, starts: tuple[str, ...]) -> bool:
    return any(word.startswith(starts) for word in name_words(field.name))
