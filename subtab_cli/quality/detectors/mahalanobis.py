"""Rows far from the line of two correlated columns, by Mahalanobis distance."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.stats.association import rank_correlations
from subtab_cli.table.sql import literal

TURN = 75

# These bound the time taken.
_MOST_ROWS = 4000
_MOST_FIELDS = 100
_MOST_PAIRS = 3

# The thresholds below were chosen by experiment.
#: A covariance needs so many rows, and columns with more distinct values than this.
_FEWEST_ROWS, _FEWEST_VALUES = 50, 20
#: The least rank correlation of a pair.
_CORRELATION = 0.85
#: An outlier's Mahalanobis distance, and the part of it that is across the regression line.
_DISTANCE, _DISTANCE_ACROSS = 8, 6.0
#: The covariance is fitted so many times, each time without this share of the farthest rows.
_FITS, _TRIMMED_SHARE = 3, 0.02
#: With more outliers than so many and this share, the two columns are not jointly normal.
_MOST_OUTLIERS, _OUTLIER_SHARE = 5, 0.005
#: A column is skewed if its third quartile is so many times as far from the median as its first.
_SKEW = 1.3
#: With a smaller share of unexplained variance, one column is computed from the other.
_LEAST_RESIDUAL = 1e-9


def detect(survey: Survey) -> Iterator[Finding]:
    fields = [
        field
        for field in survey.ordered_fields
        if field.column.kind.numeric and len(field.cells.values) > _FEWEST_VALUES
    ][:_MOST_FIELDS]
    if len(fields) < 2 or len(survey.sample.rows) < _FEWEST_ROWS:
        return
    step = -(-len(survey.sample.rows) // _MOST_ROWS)
    ranks = np.array([field.cells.codes[::step] for field in fields], dtype=float)
    ranks = np.where(ranks < 0, np.nan, ranks)
    # A missing value gets the mean rank, so columns with many of them are less likely to be paired.
    ranks = np.nan_to_num(ranks - np.nansum(ranks, 1)[:, None] / (ranks >= 0).sum(1)[:, None])
    # Rounding makes ties between pairs come out the same on every machine.
    strength = np.triu(np.abs(rank_correlations(ranks)[0]), 1).round(9)
    for _ in range(_MOST_PAIRS):
        a, b = np.unravel_index(np.argmax(strength), strength.shape)
        if strength[a, b] < _CORRELATION:
            return
        strength[[a, b], :] = strength[:, [a, b]] = 0
        yield from _outliers(fields[a], fields[b], step)


def _scaled(field: Field, step: int) -> tuple[Floats, str]:
    """A column's numbers and their SQL: logarithms if they are positive and skewed."""
    numbers, sql = field.cells.numbers[::step], field.column.number
    assert field.summary.spread is not None
    low, middle, high = field.summary.spread.quartiles
    if low > 0 <= field.summary.spread.low and high - middle > _SKEW * (middle - low):
        return np.log(numbers), f"ln(CASE WHEN {sql} > 0 THEN {sql} END)"
    return numbers, sql


def _outliers(a: Field, b: Field, step: int) -> Iterator[Finding]:
    (x, x_sql), (y, y_sql) = _scaled(a, step), _scaled(b, step)
    points = np.stack([x, y])[:, np.isfinite(x) & np.isfinite(y)]
    if points.shape[1] < _FEWEST_ROWS:
        return
    core = points
    # Outliers inflate the covariance and so mask each other. Trimming them prevents that.
    for _ in range(_FITS):
        (mean_x, mean_y), ((xx, xy), (_, yy)) = core.mean(axis=1), np.cov(core)
        slope, rest = xy / xx, yy - xy * xy / xx
        if not _LEAST_RESIDUAL * yy < rest < np.inf:
            return
        along = (points[0] - mean_x) / np.sqrt(xx)
        across = (points[1] - mean_y - slope * (points[0] - mean_x)) / np.sqrt(rest)
        distances = np.hypot(along, across)
        core = points[:, distances <= np.quantile(distances, 1 - _TRIMMED_SHARE)]
    if (distances > _DISTANCE).sum() > max(_MOST_OUTLIERS, _OUTLIER_SHARE * len(distances)):
        return
    mx, my, sx, sy, rise = (
        literal(float(f"{value:.12g}")) for value in (mean_x, mean_y, xx**0.5, rest**0.5, slope)
    )
    first, second = (
        f"(({x_sql}) - ({mx})) / {sx}",
        f"(({y_sql}) - ({my}) - ({rise}) * (({x_sql}) - ({mx}))) / {sy}",
    )
    # `extremes` reports rows that are only far along the line. The upper bound excludes infinity.
    off = f"abs({second}) BETWEEN {_DISTANCE_ACROSS} AND 1e150"
    yield Finding(
        "joint-extreme",
        (a.name, b.name),
        Severity.INFO,
        UNCOUNTED,
        f"the two move together, but not here (Mahalanobis distance over {_DISTANCE})",
        f"{off} AND pow({first}, 2) + pow({second}, 2) > {_DISTANCE**2}",
    )
