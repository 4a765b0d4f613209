"""Checks on when a batch's rows happened. Times without a zone count as UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.quality.checks.check import Batch, Check, Measure
from subtab_cli.quality.checks.row_checks import FEWEST_VALUES, InRange, ordered, spell
from subtab_cli.quality.checks.sample_checks import SampleCheck
from subtab_cli.table.predicates import SECONDS_PER_DAY
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Kind
from subtab_cli.words import plural

HOURS, SECONDS_PER_HOUR = 24, 3600
#: A shift of this many hours is daylight saving time or a change of habit, and no fault.
_HARMLESS_HOURS = 1
#: A shifted cycle must leave at most this share of the distance from the usual one, and remove
#: this many times the distance that sampling noise causes, which is about 1 / sqrt(rows).
_LEFT_BY_SHIFT, _NOISE_MULTIPLE = 0.65, 1.5
#: It must remove at least this much of the total variation distance, however many the rows.
_LEAST_GAIN = 0.05


def latest_plausible() -> float:
    """A day from now, in seconds, which allows for any time zone."""
    return datetime.now(UTC).timestamp() + SECONDS_PER_DAY


@dataclass(frozen=True, kw_only=True)
class NotFuture(Check):
    key = "not_future"

    @property
    def required_kind(self) -> Kind:
        return Kind.TIMESTAMP

    def expected(self) -> str:
        return "no time more than a day ahead"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.required_kind)
        return [f"{column.number} > {int(latest_plausible())}"]


@dataclass(frozen=True, kw_only=True)
class NewerThan(Check):
    """Some value must be later than a `time`. A batch with none is stale."""

    key, shorthand = "newer_than", "time"
    time: date

    @property
    def required_kind(self) -> Kind:
        return Kind.TIMESTAMP

    def expected(self) -> str:
        return f"some value later than {self.time}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.required_kind)
        (later,) = InRange(columns=self.columns, max=self.time).row_sets(batch)
        return [f"({later}) AND NOT {column.invalid}"]

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        if counts[0]:
            return Measure(0.0, plural(counts[0], "later row"))
        return Measure(1.0, "no later value, so the batch is stale")


@dataclass(frozen=True, kw_only=True)
class Period(SampleCheck):
    """The times must span at least so many `days`, and begin within an hour of `from_hour`."""

    key, shorthand = "period", "days"
    days: float = 0.0
    from_hour: int | None = None

    @property
    def required_kind(self) -> Kind:
        return Kind.TIMESTAMP

    def expected(self) -> str:
        start = "" if self.from_hour is None else f", from about {self.from_hour:02}:00"
        return f"times that span at least {spell(self.days)} days{start}"

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        if not len(times := self.numbers(batch)):
            return Measure(1.0, "no value")
        days, hour = np.ptp(times) / SECONDS_PER_DAY, int(hour_of(times.min()))
        if days < self.days:
            return Measure(1.0, f"{days:.3g} days")
        if self.from_hour is not None and abs(_signed(hour - self.from_hour)) > _HARMLESS_HOURS:
            return Measure(1.0, f"a start at about {hour:02}:00")
        return Measure(0.0, f"{days:.4g} days")


@dataclass(frozen=True, kw_only=True)
class DailyCycle(SampleCheck):
    """The usual percentage of the rows in each hour of the day, from midnight.

    The cycle may change freely. It fails only if it is the usual one shifted by some hours, as when
    a time zone is lost.
    """

    key, shorthand = "daily_cycle", "percents"
    percents: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.percents) != HOURS or min(self.percents) < 0 or not sum(self.percents):
            raise ValueError(f"needs {HOURS} percentages, one for each hour")

    @property
    def required_kind(self) -> Kind:
        return Kind.TIMESTAMP

    def expected(self) -> str:
        return "the usual hours of the day"

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        if len(times := self.numbers(batch)) < FEWEST_VALUES:
            return Measure(0.0, f"only {plural(len(times), 'value')}")
        if shift := self.shift(times):
            way = "later" if shift > 0 else "earlier"
            return Measure(1.0, f"the usual cycle, but about {abs(shift)} hours {way}")
        return Measure(0.0, "no shift")

    def shift(self, times: Floats) -> int:
        """By how many hours the cycle of some times is shifted, or 0 if it is not clearly so."""
        change = hourly_shares(times), np.array(self.percents) / sum(self.percents)
        distances = {
            _signed(hours): np.abs(_smoothed(change[0] - np.roll(change[1], hours))).sum() / 2
            for hours in range(HOURS)
        }
        best = min(distances, key=distances.__getitem__)
        unshifted = min(each for hours, each in distances.items() if abs(hours) <= _HARMLESS_HOURS)
        noise = max(_NOISE_MULTIPLE / np.sqrt(len(np.unique(times))), _LEAST_GAIN)
        return best if distances[best] < min(_LEFT_BY_SHIFT * unshifted, unshifted - noise) else 0


def hour_of(times: Floats) -> Floats:
    return times % SECONDS_PER_DAY // SECONDS_PER_HOUR


def hourly_shares(times: Floats) -> Floats:
    return np.bincount(hour_of(times).astype(int) % HOURS, minlength=HOURS) / len(times)


def _smoothed(shares: Floats) -> Floats:
    return (np.roll(shares, -1) + shares + np.roll(shares, 1)) / 3


def _signed(hours: int) -> int:
    """A difference of hours on the clock, from -12 to 11."""
    return (hours + HOURS // 2) % HOURS - HOURS // 2
