"""Spikes and level shifts, in a table that has one row for each moment."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import EXAMPLES, Field, Survey
from subtab_cli.stats.robust import hampel, moving_median
from subtab_cli.table.scans.series import periods
from subtab_cli.table.sql import any_of, literal
from subtab_cli.words import rounded

TURN = 72

_FEWEST = 30
_PERIODS = 20_000
_MOST_FIELDS = 50
_REACH = 5
_DEVIATIONS = 7
_MOST_SPIKES = 200


def detect(survey: Survey) -> Iterator[Finding]:
    fields = [field for field in survey.ordered_fields if field.summary.distinct > 10]
    time = next(filter(_is_clock, fields), None)
    measures = [field for field in fields if field.column.kind.numeric][:_MOST_FIELDS]
    if time is None or time.summary.spread is None or not measures:
        return
    first, _, third = time.summary.spread.quartiles
    span = time.summary.spread.high - time.summary.spread.low
    width = max(min(span, 10 * (third - first)) / _PERIODS, span / _PERIODS / 20)
    numbers = [field.column.number for field in measures]
    found = periods(survey.table, time.column.number, width, numbers)
    for field, lows, highs in zip(measures, found.lows, found.highs, strict=True):
        taken = field.claimed_numbers
        kept = np.isfinite(lows) & ~np.isin(lows, taken) & ~np.isin(highs, taken)
        starts, lows, highs = found.starts[kept], lows[kept], highs[kept]
        if len(starts) >= _FEWEST:
            yield from _spikes(time, field, starts, width, lows, highs)
            yield from _shift(time, field, starts, lows / 2 + highs / 2)


def _is_clock(field: Field) -> bool:
    summary = field.summary
    return field.is_dated and summary.distinct >= max(_FEWEST, 0.95 * summary.valid)


def _spikes(
    time: Field, field: Field, starts: Floats, width: float, lows: Floats, highs: Floats
) -> Iterator[Finding]:
    """Points far from the moving median, by Hampel's X84 and by the series' own rough days."""
    middles = lows / 2 + highs / 2
    level = moving_median(middles, _REACH)
    # Where neighbours say nothing of each other, a spike is a plain extreme.
    noise = hampel(np.diff(middles))[1]
    if noise > hampel(middles)[1]:
        return
    peaks = np.where(highs - level > level - lows, highs, lows)
    apart = np.abs(peaks - level)
    bar = max(_DEVIATIONS * noise, 3 * float(np.quantile(apart, 0.97)))
    # A series may be far rougher in some years than in others.
    rough = moving_median(np.abs(np.diff(middles, prepend=middles[0])), 2 * _REACH)
    at = np.flatnonzero(apart > np.maximum(bar, _DEVIATIONS * rough))
    if not bar or not 0 < len(at) <= _MOST_SPIKES or (middles == np.median(middles)).mean() > 0.3:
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
    """The largest lasting step, if it dwarfs both the noise and the series' other movements."""
    window = 2 * _REACH + 1
    levels = moving_median(series, _REACH)[_REACH:-_REACH]
    steps = np.abs(levels[window:] - levels[:-window])
    best = int(np.argmax(steps))
    elsewhere = np.delete(steps, np.s_[max(best - window, 0) : best + window + 1])
    noise = hampel(np.diff(series))[1]
    if len(elsewhere) < 5 or steps[best] <= max(3 * noise, 2.5 * np.quantile(elsewhere, 0.98)):
        return
    before, after = levels[best], levels[best + window]
    near = series[best : best + 2 * window]
    # A decline over many periods is a trend, however steep.
    if np.abs(np.diff(near)).max() < steps[best] / 2:
        return
    cut = best + 1 + int(np.argmin(np.cumsum(np.abs(near - before) - np.abs(near - after))))
    start = float(starts[min(cut, len(starts) - 1)])
    yield Finding(
        "level-shift",
        (field.name, time.name),
        Severity.WARNING,
        UNCOUNTED,
        f"{field.name} steps from about {rounded(before)} to {rounded(after)} "
        f"at {time.column.spell(start)}",
        f"{time.column.number} >= {literal(start)}",
    )
