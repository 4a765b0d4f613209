"""Missing records: holes in a sequence of numbers or dates, and days with too few or many rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import EXAMPLES, Field, Survey
from subtab_cli.stats.robust import hampel, moving_median
from subtab_cli.table.scans.series import holes
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import literals
from subtab_cli.words import plural

TURN = 84

_DAY = 86400
_FEWEST = 20
#: A column is a sequence if this share of its steps are the usual one.
_REGULAR = 0.9
_HOLIDAYS = 0.08


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.ordered_fields:
        dated, summary = field.is_dated, field.summary
        counter = field.column.kind is Kind.INTEGER and summary.distinct >= 0.98 * summary.valid
        if summary.distinct < _FEWEST or not (dated or counter):
            continue
        if not field.tally.complete:
            yield from _long_sequence(survey, field)
            continue
        values, counts = field.open_numbers()
        found = list(_sequence(field, values, counts))
        if dated and len(values):
            days, at = np.unique(values // _DAY * _DAY, return_inverse=True)
            rows = np.bincount(at, counts).astype(int)
            found = found or list(_sequence(field, days, rows))
            found += _volumes(field, days, rows)
        yield from found


def _sequence(field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    if len(values) < _FEWEST:
        return
    dated = field.is_dated
    places = _calendar(values) if dated else values
    steps = np.diff(places)
    step = float(np.median(steps))
    # Among events that come at random, a quiet day is no hole.
    steady = counts.max() <= 1.1 * np.median(counts) + 1 or np.median(counts) >= 15
    if steady and (steps == step).mean() >= _REGULAR and (dated or step == 1):
        busy = counts >= min(np.median(counts), 10)
        at = np.flatnonzero((steps > 1.5 * step) & busy[1:] & busy[:-1])
        absent = int(np.round(steps[at] / step - 1).sum())
        if 0 < absent <= len(values) / 2 and not _nightly(values[at], places is values and dated):
            closed = dated and absent <= _HOLIDAYS * len(values) and _keeps_holidays(values)
            brief = (steps[at] <= 3) & closed
            for own, holidays in ((at[~brief], False), (at[brief], True)):
                gaps = list(zip(values[own], values[own + 1], strict=True))
                found = _finding(field, gaps, int(np.round(steps[own] / step - 1).sum()))
                message = f"no row on {plural(found.count, 'working day')}, probably holidays"
                yield replace(found, severity=Severity.INFO, message=message) if holidays else found


def _days(seconds: Floats) -> Array | None:
    whole = not (seconds % _DAY).any() and np.abs(seconds).max() <= 1e12
    return (seconds // _DAY).astype(np.int64).astype("datetime64[D]") if whole else None


def _calendar(seconds: Floats) -> Floats:
    """Moments on the scale on which they may be regular: months, working days or seconds."""
    if (days := _days(seconds)) is None:
        return seconds
    if np.diff(seconds).min() >= 28 * _DAY:
        return days.astype("datetime64[M]").astype(float)
    if np.is_busday(days).all():
        return np.busday_count(days[0], days).astype(float)
    return seconds / _DAY


def _keeps_holidays(seconds: Floats) -> bool:
    """Whether a series of working days skips each New Year's Day that would be one."""
    if (days := _days(seconds)) is None:
        return False
    firsts = np.unique(days.astype("datetime64[Y]"))[1:].astype("datetime64[D]")
    working = np.is_busday(days).all() and np.is_busday(firsts).any()
    return bool(working and not np.isin(firsts, days).any())


def _nightly(starts: Floats, timed: bool) -> bool:
    """Whether the gaps keep opening at one time of day, as closing hours do."""
    return (
        timed
        and len(starts) > 5
        and np.unique(starts % _DAY, return_counts=True)[1].max() > len(starts) / 2
    )


def _long_sequence(survey: Survey, field: Field) -> Iterator[Finding]:
    """The holes in a column with too many values to tally. The sample gives its step."""
    spread, values = field.summary.spread, field.open_numbers()[0]
    if spread is None or len(values) < _FEWEST or (values % 1).any() or spread.high > 2**53:
        return
    step = float(np.gcd.reduce(np.diff(values).astype(np.int64)))
    slots = round((spread.high - spread.low) / step) + 1
    absent = slots - field.summary.distinct
    if 0 < absent <= (1 - _REGULAR) * slots and not field.summary.invalid:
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
        if absent <= 0.05 * field.summary.distinct or column.kind.temporal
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
    if len(days) < 35 or np.median(rows) < 30 or (np.diff(days) == _DAY).mean() < _REGULAR:
        return
    logs, residuals = np.log(rows), np.zeros(len(rows))
    for weekday in range(7):
        own = np.flatnonzero(days // _DAY % 7 == weekday)
        if len(own) > 3:
            residuals[own] = logs[own] - moving_median(logs[own], 3)
    odd = np.abs(residuals) > max(8 * hampel(residuals)[1], np.log(1.8))
    # The first and last days are often cut short.
    odd[[0, -1]] = False
    if 0 < odd.sum() <= 0.05 * len(days):
        column = field.column
        worst = np.argsort(-np.abs(residuals) * odd, kind="stable")[: min(EXAMPLES, odd.sum())]
        yield Finding(
            "frequency",
            (field.name,),
            Severity.INFO,
            int(rows[odd].sum()),
            f"{plural(int(odd.sum()), 'day')} with far fewer or more rows than usual",
            f"floor({column.number} / {_DAY}) IN ({literals((days[odd] // _DAY).tolist())})",
            tuple(f"{column.spell(days[at])} has {rows[at]:,}" for at in worst),
        )
