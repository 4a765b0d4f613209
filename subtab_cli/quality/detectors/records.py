"""Missing records: holes in a sequence of numbers or dates, and days with too few or many rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.quality.fields import EXAMPLES, Field
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.stats.robust import hampel, moving_median
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.scans.series import holes
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import literals
from subtab_cli.words import plural

TURN = 84

# The thresholds below were chosen by experiment.
#: A sequence has so many distinct values at least, and this share of its steps are the usual one.
_FEWEST_VALUES, _REGULAR_SHARE = 20, 0.9
#: Integers may be a counter if this share of them are distinct.
_COUNTER_SHARE = 0.98
#: An absent value is notable if no value has much more than the median number of rows, or if the
#: median is so high that chance would hardly ever give none.
_STEADY_TIMES, _BUSY_MEDIAN = 1.1, 15
#: The values on both sides of a hole have the median number of rows, or at least so many.
_BUSY_ROWS = 10
#: A step is a hole if it is so many times the usual one.
_HOLE_STEPS = 1.5
#: Holidays are at most this share of the working days, and make a step of at most so many.
_HOLIDAY_SHARE, _HOLIDAY_STEP = 0.08, 3
#: More holes than this are needed to recognize closing hours.
_FEWEST_CLOSINGS = 5
#: A counter that lacks more than this share of its values was probably filtered, which is info.
_ABSENT_SHARE = 0.05
#: Daily row counts are compared from so many days on, with a median of so many rows.
_FEWEST_DAYS, _FEWEST_DAILY_ROWS = 35, 30
#: A day is compared with the same weekday in so many weeks before and after.
_WEEKS = 3
#: An unusual day's log count is so many robust deviations off, and its count this factor.
_DEVIATIONS, _FACTOR = 8, 1.8
#: If more than this share of the days are unusual, the counts simply vary.
_UNUSUAL_SHARE = 0.05

_SHORTEST_MONTH = 28 * SECONDS_PER_DAY
#: More seconds than this, some 30,000 years, are no real date.
_LATEST = 1e12


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.ordered_fields:
        dated, summary = field.is_dated, field.summary
        unique = summary.distinct >= _COUNTER_SHARE * summary.valid
        counter = unique and field.column.kind is Kind.INTEGER
        if summary.distinct < _FEWEST_VALUES or not (dated or counter):
            continue
        if not field.tally.complete:
            yield from _long_sequence(survey, field)
            continue
        values, counts = field.open_numbers()
        found = list(_sequence(field, values, counts))
        if dated and len(values):
            days, at = np.unique(values // SECONDS_PER_DAY * SECONDS_PER_DAY, return_inverse=True)
            rows = np.bincount(at, counts).astype(int)
            found = found or list(_sequence(field, days, rows))
            found += _volumes(field, days, rows)
        yield from found


def _sequence(field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    """The holes in ascending values that otherwise advance by one step."""
    if len(values) < _FEWEST_VALUES:
        return
    dated = field.is_dated
    places = _calendar(values) if dated else values
    steps = np.diff(places)
    step = float(np.median(steps))
    median = np.median(counts)
    steady = counts.max() <= _STEADY_TIMES * median + 1 or median >= _BUSY_MEDIAN
    if not steady or (steps == step).mean() < _REGULAR_SHARE or not (dated or step == 1):
        return
    busy = counts >= min(median, _BUSY_ROWS)
    at = np.flatnonzero((steps > _HOLE_STEPS * step) & busy[1:] & busy[:-1])
    absent = int(np.round(steps[at] / step - 1).sum())
    timed = dated and places is values
    if not 0 < absent <= len(values) / 2 or (timed and _are_closing_hours(values[at])):
        return
    closed = dated and absent <= _HOLIDAY_SHARE * len(values) and _keeps_holidays(values)
    brief = (steps[at] <= _HOLIDAY_STEP) & closed
    for own, holidays in ((at[~brief], False), (at[brief], True)):
        gaps = list(zip(values[own], values[own + 1], strict=True))
        found = _finding(field, gaps, int(np.round(steps[own] / step - 1).sum()))
        message = f"no row on {plural(found.count, 'working day')}, probably holidays"
        yield replace(found, severity=Severity.INFO, message=message) if holidays else found


def _days(seconds: Floats) -> Array | None:
    """The times as NumPy dates, or None unless all are whole days."""
    whole = not (seconds % SECONDS_PER_DAY).any() and np.abs(seconds).max() <= _LATEST
    return (seconds // SECONDS_PER_DAY).astype(np.int64).astype("datetime64[D]") if whole else None


def _calendar(seconds: Floats) -> Floats:
    """Times in the unit in which they may be regular: months, working days, days or seconds."""
    if (days := _days(seconds)) is None:
        return seconds
    if np.diff(seconds).min() >= _SHORTEST_MONTH:
        return days.astype("datetime64[M]").astype(float)
    if np.is_busday(days).all():
        return np.busday_count(days[0], days).astype(float)
    return seconds / SECONDS_PER_DAY


def _keeps_holidays(seconds: Floats) -> bool:
    """Whether a series of working days skips every New Year's Day that is on a weekday."""
    if (days := _days(seconds)) is None:
        return False
    firsts = np.unique(days.astype("datetime64[Y]"))[1:].astype("datetime64[D]")
    working = np.is_busday(days).all() and np.is_busday(firsts).any()
    return bool(working and not np.isin(firsts, days).any())


def _are_closing_hours(starts: Floats) -> bool:
    """Whether most holes start at the same time of day."""
    if len(starts) <= _FEWEST_CLOSINGS:
        return False
    return bool(np.unique(starts % SECONDS_PER_DAY, return_counts=True)[1].max() > len(starts) / 2)


def _long_sequence(survey: Survey, field: Field) -> Iterator[Finding]:
    """The holes in a column with too many values to tally. The sample gives its step."""
    spread, values = field.summary.spread, field.open_numbers()[0]
    if spread is None or len(values) < _FEWEST_VALUES or (values % 1).any() or spread.high > 2**53:
        return
    step = float(np.gcd.reduce(np.diff(values).astype(np.int64)))
    slots = round((spread.high - spread.low) / step) + 1
    absent = slots - field.summary.distinct
    if 0 < absent <= (1 - _REGULAR_SHARE) * slots and not field.summary.invalid:
        gaps = holes(survey.table, field.column.number, step, survey.listed + 1)
        if gaps:
            finding = _finding(field, gaps[: survey.listed], absent)
            yield replace(finding, partial=len(gaps) > survey.listed)


def _finding(field: Field, gaps: list[tuple[float, float]], absent: int) -> Finding:
    column = field.column
    widest = sorted(gaps, key=lambda gap: gap[0] - gap[1])[:EXAMPLES]
    return Finding(
        "missing-records",
        (field.name,),
        Severity.WARNING
        if absent <= _ABSENT_SHARE * field.summary.distinct or column.kind.temporal
        else Severity.INFO,
        absent,
        f"{plural(absent, 'step')} of a regular sequence {'has' if absent == 1 else 'have'} no row",
        f"{column.number} IN ({literals(float(before) for before, _ in gaps)})",
        tuple(
            f"between {column.spell(before)} and {column.spell(after)}" for before, after in widest
        ),
    )


def _volumes(field: Field, days: Floats, rows: Ints) -> Iterator[Finding]:
    """Days with far fewer or more rows than the same weekday has in the weeks around."""
    daily = (np.diff(days) == SECONDS_PER_DAY).sum() >= _REGULAR_SHARE * (len(days) - 1)
    if len(days) < _FEWEST_DAYS or np.median(rows) < _FEWEST_DAILY_ROWS or not daily:
        return
    logs, residuals = np.log(rows), np.zeros(len(rows))
    for weekday in range(7):
        own = np.flatnonzero(days // SECONDS_PER_DAY % 7 == weekday)
        if len(own) > _WEEKS:
            residuals[own] = logs[own] - moving_median(logs[own], _WEEKS)
    odd = np.abs(residuals) > max(_DEVIATIONS * hampel(residuals)[1], np.log(_FACTOR))
    # The first and last days are often incomplete.
    odd[[0, -1]] = False
    if 0 < odd.sum() <= _UNUSUAL_SHARE * len(days):
        column = field.column
        numbers = literals((days[odd] // SECONDS_PER_DAY).tolist())
        worst = np.argsort(-np.abs(residuals) * odd, kind="stable")[: min(EXAMPLES, odd.sum())]
        yield Finding(
            "frequency",
            (field.name,),
            Severity.INFO,
            int(rows[odd].sum()),
            f"{plural(int(odd.sum()), 'day')} with far fewer or more rows than usual",
            f"floor({column.number} / {SECONDS_PER_DAY}) IN ({numbers})",
            tuple(f"{column.spell(days[at])} has {rows[at]:,}" for at in worst),
        )
