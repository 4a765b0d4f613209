"""Quick ways to put a column's values into a dozen familiar groups.

A profile tries several of them on each column to find what goes with a finding. The methods of
`subtab bin`, which cut into a given number of ranges, are in `strategies`.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.binning import transforms
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.edges import multiples, on_steps, round_step, roundest
from subtab_cli.binning.fit import finite_values
from subtab_cli.binning.transforms import MOST_SECONDS, Transform
from subtab_cli.table.predicates import SECONDS_PER_DAY as DAY
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.table.schema.column import Column, Kind

#: As many bars as a small chart can show, and as a year has months.
MOST_GROUPS = 12
_QUANTILES = 8
#: Rounding may move a quantile's edge by this share of a range's rows.
_QUANTILE_SLACK = 0.25
#: A smaller spread of values has no round step that doubles can hold.
_LEAST_SPREAD = 1e-300
#: The span of a column of dates is measured between these quantiles, to ignore outliers.
_SPAN_QUANTILES = (0.005, 0.995)
#: The spans above which dates are grouped by year, month and weekday: each gives several groups.
_SPAN_FOR_YEARS, _SPAN_FOR_MONTHS, _SPAN_FOR_WEEKDAYS = 2 * 365.25 * DAY, 90 * DAY, 7 * DAY
_YEAR_STEPS = (1, 2, 5, 10, 50, 500, 10**6)
_TWO_HOURS = transforms.hours(24 // MOST_GROUPS)


def by_value(cells: EncodedColumn) -> ColumnBins:
    """A bin for each value of an ordered column, or for each of the commonest texts."""
    values = cells.values if cells.ordered else _commonest(cells.values, cells.counts)
    return replace(ColumnBins.of_values(cells.column, values.tolist()), name="value")


def by_function(
    cells: EncodedColumn, name: str, function: Callable[[str], str | None]
) -> ColumnBins:
    """Bins for the commonest results of a function of a value's text, such as an email's domain.

    The function is Python, so these bins code samples and have no SQL.
    """

    def compute(values: Array) -> Array:
        texts = values.tolist() if values.dtype == object else map(cells.column.spell, values)
        return np.array([function(text) or "" for text in texts], dtype=object)

    results, positions = np.unique(compute(cells.values), return_inverse=True)
    common = [text for text in _commonest(results, np.bincount(positions, cells.counts)) if text]
    transform = Transform(name, "VARCHAR", compute=compute)
    return replace(ColumnBins.of_values(cells.column, common, transform), name=name)


def _commonest(values: Array, counts: Array) -> Array:
    """The commonest values first. Where not all fit, those that occur once are left out."""
    common = np.argsort(-counts, kind="stable")[:MOST_GROUPS]
    return values[common[counts[common] > 1] if len(values) > MOST_GROUPS else common]


def by_range(cells: EncodedColumn) -> Iterator[ColumnBins]:
    """A column of many numbers in ranges of one round width, and then in ranges of equal rows."""
    column, (values, counts) = cells.column, finite_values(cells)
    low, high = float(values[0]), float(values[-1])
    if _LEAST_SPREAD < high - low < math.inf:
        step = round_step((high - low) / MOST_GROUPS, whole=True)
        yield _ranges(column, "range", multiples(low, high, step)[1:-1])
    shifts = (-_QUANTILE_SLACK, 0, _QUANTILE_SLACK)
    shares = [(at + shift) / _QUANTILES for at in range(1, _QUANTILES) for shift in shifts]
    around = quantiles(values, counts, shares).reshape(-1, len(shifts)).tolist()
    edges = {roundest(a, b, c, column.kind) if a < c else b for a, b, c in around}
    if column.kind is Kind.INTEGER:
        edges = {float(math.ceil(edge)) for edge in edges}
    yield _ranges(column, "quantile", sorted(edges - {low}) or [float(values[1])])


def by_calendar(cells: EncodedColumn) -> Iterator[ColumnBins]:
    """A column of many dates or times in periods, and in each cycle that its span can show."""
    column, (values, counts) = cells.column, finite_values(cells)
    low, high = quantiles(values.clip(-MOST_SECONDS, MOST_SECONDS), counts, _SPAN_QUANTILES)
    if high - low > _SPAN_FOR_YEARS:
        yield _years(column, low, high)
    elif column.kind is not Kind.TIME:
        yield _periods(column, low, high)
    if high - low > _SPAN_FOR_MONTHS:
        yield ColumnBins.of_cycle(column, transforms.MONTH)
    if high - low > _SPAN_FOR_WEEKDAYS:
        yield ColumnBins.of_cycle(column, transforms.WEEKDAY)
    if column.kind is not Kind.DATE and (transforms.whole_seconds(values) % DAY).any():
        yield ColumnBins.of_cycle(column, _TWO_HOURS)


def _years(column: Column, low: float, high: float) -> ColumnBins:
    first, last = transforms.years(np.array([low, high])).tolist()
    step = next(n for n in _YEAR_STEPS if last - first <= n * MOST_GROUPS)
    edges = list(map(float, range(first // step * step + step, last + 1, step)))
    return replace(ColumnBins.of_ranges(column, edges, transforms.YEAR), name="year")


def _periods(column: Column, low: float, high: float) -> ColumnBins:
    """Ranges of about equal length, which start at round moments."""
    marks = np.linspace(low, high, MOST_GROUPS - 1)[1:-1].tolist()
    slack = (high - low) / MOST_GROUPS / 2 or 1
    edges = {roundest(mark - slack, mark, mark + slack, column.kind) for mark in marks}
    return _ranges(column, "range", sorted(edges))


def _ranges(column: Column, name: str, edges: list[float]) -> ColumnBins:
    return replace(ColumnBins.of_ranges(column, on_steps(column.kind, edges)), name=name)
