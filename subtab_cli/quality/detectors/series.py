"""Spikes, jumps and level shifts, in a time series, which is a table with one row for each time."""

from collections.abc import Callable, Iterator

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.quality.fields import EXAMPLES, Field
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.stats.robust import hampel, moving_median
from subtab_cli.table.scans.series import periods
from subtab_cli.table.sql import any_of, literal
from subtab_cli.words import rounded

TURN = 72

# These bound the time and memory taken.
_MOST_FIELDS = 50
#: A series is summarized in about so many periods, which cover at most so many interquartile ranges
#: of its times. Outlying times may add up to so many times as many periods.
_PERIODS, _SPAN_IQRS, _MOST_PERIODS_TIMES = 20_000, 10, 20

# The thresholds below were chosen by experiment.
#: A series has so many periods at least, and more distinct values than so many.
_FEWEST_PERIODS, _FEWEST_VALUES = 30, 10
#: This share of its times are distinct.
_DISTINCT_SHARE = 0.95
#: The moving median takes so many periods on each side.
_REACH = 5
#: A spike is so many robust deviations from the moving median, and so many times as far from it as
#: this quantile of all periods.
_DEVIATIONS, _SPIKE_TIMES, _SPIKE_QUANTILE = 7, 3, 0.97
#: Spikes are normal in a series with more than so many, or with one value in over this share of it.
_MOST_SPIKES, _CONSTANT_SHARE = 200, 0.3
#: A level shift is so many robust deviations, and so many times this quantile of the other steps,
#: of which there must be so many.
_SHIFT_DEVIATIONS, _SHIFT_TIMES, _SHIFT_QUANTILE, _FEWEST_STEPS = 3, 2.5, 0.98, 5
#: A spike, a shift or a jump is so many times the largest ordinary one.
_APART_TIMES = 1.5
#: A jump is so many times this quantile of all steps from one period to the next.
_JUMP_TIMES, _JUMP_QUANTILE = 5, 0.99
#: A series grows manyfold if its top decile is so many times its lowest.
_GROWTH = 4


def detect(survey: Survey) -> Iterator[Finding]:
    fields = [field for field in survey.ordered_fields if field.summary.distinct > _FEWEST_VALUES]
    time = next(filter(_is_time_axis, fields), None)
    measures = [field for field in fields if field.column.kind.numeric][:_MOST_FIELDS]
    if time is None or time.summary.spread is None or not measures:
        return
    first, _, third = time.summary.spread.quartiles
    span = time.summary.spread.high - time.summary.spread.low
    width = max(
        min(span, _SPAN_IQRS * (third - first)) / _PERIODS, span / _PERIODS / _MOST_PERIODS_TIMES
    )
    numbers = [field.column.number for field in measures]
    found = periods(survey.table, time.column.number, width, numbers)
    for field, lows, highs in zip(measures, found.lows, found.highs, strict=True):
        taken = field.claimed_numbers
        kept = np.isfinite(lows) & ~np.isin(lows, taken) & ~np.isin(highs, taken)
        starts, lows, highs = found.starts[kept], lows[kept], highs[kept]
        if len(starts) >= _FEWEST_PERIODS:
            middles = lows / 2 + highs / 2
            yield from _spikes(time, field, starts, width, lows, highs)
            yield from [*_shift(time, field, starts, middles)] or _jump(
                time, field, starts, middles
            )


def _steadied(series: Floats) -> Callable[[Floats], Floats]:
    """The logarithm if the series grows manyfold, since its noise then grows too."""
    low, high = np.quantile(series, [0.1, 0.9])
    return np.log if series.min() > 0 and high > _GROWTH * low else np.positive


def _is_time_axis(field: Field) -> bool:
    summary = field.summary
    return field.is_dated and summary.distinct >= max(
        _FEWEST_PERIODS, _DISTINCT_SHARE * summary.valid
    )


def _spikes(
    time: Field, field: Field, starts: Floats, width: float, lows: Floats, highs: Floats
) -> Iterator[Finding]:
    """Points far from the moving median, by a Hampel filter with global and local thresholds."""
    steady = _steadied(lows)
    middles = steady(lows / 2 + highs / 2)
    level = moving_median(lows / 2 + highs / 2, _REACH)
    # Without autocorrelation, a spike is an ordinary outlier, which `extremes` reports.
    noise = hampel(np.diff(middles))[1]
    if noise > hampel(middles)[1]:
        return
    peaks = np.where(highs - level > level - lows, highs, lows)
    apart = np.abs(steady(peaks) - steady(level))
    threshold = max(_DEVIATIONS * noise, _SPIKE_TIMES * float(np.quantile(apart, _SPIKE_QUANTILE)))
    # The noise may be far larger in some stretches, so it is also measured locally.
    local_noise = moving_median(np.abs(np.diff(middles, prepend=middles[0])), 2 * _REACH)
    at = np.flatnonzero(apart > np.maximum(threshold, _DEVIATIONS * local_noise))
    # A series with heavy tails has many peaks that are nearly as large. Spikes stand apart.
    rest = np.delete(apart, at).max(initial=0)
    at = at[apart[at] >= _APART_TIMES * rest]
    mostly_constant = (middles == np.median(middles)).mean() > _CONSTANT_SHARE
    if not threshold or not 0 < len(at) <= _MOST_SPIKES or mostly_constant:
        return
    at = at[np.argsort(-apart[at], kind="stable")]
    clock, number = time.column.number, field.column.number
    yield Finding(
        "spike",
        (field.name, time.name),
        Severity.WARNING,
        UNCOUNTED,
        f"{field.name} leaps away from its neighbours in time, and comes back",
        any_of(
            f"{number} = {literal(float(peaks[i]))} AND {clock} >= {literal(float(starts[i]))} "
            f"AND {clock} < {literal(float(starts[i] + width))}"
            for i in at
        ),
        tuple(
            f"{rounded(peaks[i])} among about {rounded(level[i])} at {time.column.spell(starts[i])}"
            for i in at[:EXAMPLES]
        ),
        (field.name,),
    )


def _shift(time: Field, field: Field, starts: Floats, series: Floats) -> Iterator[Finding]:
    """The largest lasting step, if it is far larger than the noise and than the other steps."""
    window = 2 * _REACH + 1
    steady = _steadied(series)
    raw, series = moving_median(series, _REACH)[_REACH:-_REACH], steady(series)
    levels = steady(raw)
    steps = np.abs(levels[window:] - levels[:-window])
    best = int(np.argmax(steps))
    elsewhere = np.delete(steps, np.s_[max(best - window, 0) : best + window + 1])
    noise = hampel(np.diff(series))[1]
    if len(elsewhere) < _FEWEST_STEPS:
        return
    usual = np.quantile(elsewhere, _SHIFT_QUANTILE)
    if steps[best] <= max(
        _SHIFT_DEVIATIONS * noise, _SHIFT_TIMES * usual, _APART_TIMES * elsewhere.max()
    ):
        return
    before, after = levels[best], levels[best + window]
    near = series[best : best + 2 * window]
    # Half of the step must happen in one period. A slower change is a trend.
    if np.abs(np.diff(near)).max() < steps[best] / 2:
        return
    cut = best + 1 + int(np.argmin(np.cumsum(np.abs(near - before) - np.abs(near - after))))
    start = float(starts[min(cut, len(starts) - 1)])
    yield Finding(
        "level-shift",
        (field.name, time.name),
        Severity.WARNING,
        UNCOUNTED,
        f"{field.name} steps from about {rounded(raw[best])} to {rounded(raw[best + window])} "
        f"at {time.column.spell(start)}",
        f"{time.column.number} >= {literal(start)}",
    )


def _jump(time: Field, field: Field, starts: Floats, series: Floats) -> Iterator[Finding]:
    """The largest change in one period, if it is far larger than any other and is not undone."""
    steps = np.abs(np.diff(_steadied(series)(series)))
    best = int(np.argmax(steps))
    usual, second = np.quantile(steps, _JUMP_QUANTILE), np.delete(steps, best).max()
    if usual and steps[best] > max(_JUMP_TIMES * usual, _APART_TIMES * second):
        start, end = np.append(starts, np.inf)[best + 1 : best + 3].tolist()
        clock = time.column.number
        yield Finding(
            "jump",
            (field.name, time.name),
            Severity.WARNING,
            UNCOUNTED,
            f"{field.name} jumps from {rounded(series[best])} to {rounded(series[best + 1])} "
            f"at {time.column.spell(start)}, far more than at any other time",
            f"{clock} >= {literal(start)} AND {clock} < {literal(end)}",
        )
