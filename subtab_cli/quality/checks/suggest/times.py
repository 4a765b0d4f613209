"""Proposing checks on times: the future, stale batches, short periods and shifted clocks."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.quality.checks.aggregate_checks import Fresh
from subtab_cli.quality.checks.sample_checks import numbers_of
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn
from subtab_cli.quality.checks.suggest.ranges import FEWEST_TO_LEARN
from subtab_cli.quality.checks.suggest.tolerance import two_digits
from subtab_cli.quality.checks.time_checks import (
    HOURS,
    SECONDS_PER_HOUR,
    DailyCycle,
    NewerThan,
    NotFuture,
    Period,
    hour_of,
    hourly_shares,
    latest_plausible,
)
from subtab_cli.quality.results import Severity
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.violations import latest
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Table

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: A column whose median is this many days after the clock's may hold plans, such as due dates.
_PLANNED_DAYS = 1
#: A batch must span this share of the shortest good period, if the longest is under this multiple.
_LEAST_PERIOD, _STEADY_PERIOD = 0.6, 1.5
#: A cycle is learned if it would show a shift of this many hours.
_TESTED_SHIFT = 6
#: Rows come round the clock if every hour has this share of an even part of them.
_EVEN_SHARE = 0.5
#: Batches are live if the last ended at most this many intervals ago. The next may be as late, plus
#: this many days for a weekend.
_LIVE_INTERVALS, _WEEKEND = 2, 3
#: No feed of batches is older than 1970, so an earlier time, in seconds, dates something else.
_EARLIEST = 0


def propose_times(
    subjects: Sequence[TrainingColumn], clock: EncodedColumn | None, tables: Sequence[Table]
) -> Iterator[CandidateCheck]:
    if clock is None or not clock.column.kind.temporal:
        return
    for subject in subjects:
        if subject.cells.column.kind not in (Kind.DATE, Kind.TIMESTAMP):
            continue
        batches = [times[np.isfinite(times)] for times in map(numbers_of, subject.batches)]
        if min(map(len, batches)) < FEWEST_TO_LEARN:
            continue
        lead = np.median(np.concatenate(batches)) - np.nanmedian(clock.numbers)
        if lead <= _PLANNED_DAYS * SECONDS_PER_DAY:
            yield CandidateCheck(NotFuture(columns=(subject.name,)), Firmness.FIXED)
        if subject.personal:
            continue
        yield from _cycle(subject.name, batches)
        if subject.cells is clock:
            yield from _period(subject.name, batches)
            yield from _staleness(subject, batches, tables)


def _cycle(name: str, batches: Sequence[Floats]) -> Iterator[CandidateCheck]:
    shares = hourly_shares(np.concatenate(batches))
    check = DailyCycle(columns=(name,), percents=tuple((100 * shares).round().tolist()))
    timed = bool((batches[-1] % SECONDS_PER_DAY).any())
    if timed and check.shift(batches[-1] + _TESTED_SHIFT * SECONDS_PER_HOUR):
        yield CandidateCheck(check, Firmness.FIXED)


def _period(name: str, batches: Sequence[Floats]) -> Iterator[CandidateCheck]:
    """The least span. Rows that come round the clock have no cycle, but may begin at one hour."""
    days = [float(np.ptp(times)) / SECONDS_PER_DAY for times in batches]
    if not 0 < max(days) < _STEADY_PERIOD * min(days):
        return
    hours = [int(hour_of(times.min())) for times in batches]
    even = hourly_shares(np.concatenate(batches)).min() >= _EVEN_SHARE / HOURS
    whole = all(abs(each - round(each)) <= 2 / HOURS for each in days)
    least = two_digits(_LEAST_PERIOD * min(days), -1)
    hour = int(np.median(hours))
    steady = even and whole and all(abs(each - hour) <= 1 for each in hours)
    period = Period(columns=(name,), days=least, from_hour=hour if steady else None)
    yield CandidateCheck(period, Firmness.FIXED)


def _staleness(
    subject: TrainingColumn, batches: Sequence[Floats], tables: Sequence[Table]
) -> Iterator[CandidateCheck]:
    """If each batch is later than the one before, the next must be later still."""
    ends = sorted(float(times.max()) for times in batches)
    advancing = len(ends) > 1 and all(a < b for a, b in pairwise(ends))
    if not advancing or ends[0] < _EARLIEST or ends[-1] > latest_plausible():
        return
    columns, last = (subject.name,), max(range(len(batches)), key=lambda at: batches[at].max())
    column = subject.batches[last].column
    first = datetime.fromtimestamp(max(min(map(min, batches)) - SECONDS_PER_DAY, _EARLIEST), UTC)
    yield CandidateCheck(NewerThan(columns=columns, time=first.date()), Firmness.FIXED)
    # The good batches themselves must pass, so one that is no newer than they are only warns.
    end = datetime.fromtimestamp(min(latest(tables[last], column), latest_plausible()), UTC)
    zoned = "TIME ZONE" in column.value_type or "TZ" in column.value_type
    time = end.date() if column.kind is Kind.DATE else end if zoned else end.replace(tzinfo=None)
    repeated = NewerThan(columns=columns, time=time, severity=Severity.WARNING)
    yield CandidateCheck(repeated, Firmness.AHEAD)
    interval = max(b - a for a, b in pairwise(ends))
    if datetime.now(UTC).timestamp() - ends[-1] <= _LIVE_INTERVALS * interval:
        days = math.ceil(_LIVE_INTERVALS * interval / SECONDS_PER_DAY) + _WEEKEND
        yield CandidateCheck(Fresh(columns=columns, within=f"{days} days"), Firmness.AHEAD)
