"""The scale on which distances between a column's numbers are measured."""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.table.sql import literal

#: Amounts, which are never negative, have a heavy tail if the greatest is this many times the
#: median of those above zero. People then compare them by ratios.
_WIDE_RATIO = 10
#: In other columns, the tail is this share of the rows, those farthest from the median.
_TAIL = 0.05
#: It is heavy if it has this share of all rows' distance from the median. The share is 0.15 in a
#: normal distribution, 0.24 in an exponential one, and 0.37 in a standard log-normal one.
_HEAVY = 0.35
#: Such a column is compressed only if that shrinks the tail's share to this part of what it was.
_LIGHTER = 0.7
#: A tail with this share outweighs all other rows together.
_DOMINANT = 0.5
#: The share of the rows for which a compressed scale is nearly linear. Amounts are compared by
#: their ratios almost down to zero. Around a median, the bulk of the rows keeps its distances.
_LINEAR_AT_ZERO, _LINEAR_AT_MEDIAN = 0.05, 0.9
#: Numbers and the inverse of the unit stay below this, so that their product cannot overflow.
_GREATEST = 1e150


@dataclass(frozen=True)
class Compression:
    """The arcsinh scale: linear within about one `unit` of the `centre`, and logarithmic beyond."""

    centre: float
    unit: float

    def __call__(self, numbers: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.arcsinh((numbers - self.centre) / self.unit)

    def sql(self, number: str) -> str:
        centre, unit = (f"{literal(each)}::DOUBLE" for each in (self.centre, self.unit))
        return f"asinh(({number} - {centre}) / {unit})"


def fit_compression(values: Floats, counts: Ints) -> Compression | None:
    """The scale for ascending distinct values with a heavy tail, or None if the tail is light.

    Amounts such as counts and prices are compressed from zero. A column whose few wild values lie
    far from the others is compressed from its median.
    """
    if len(values) < 3 or counts.sum() * _TAIL < 1 or np.abs(values).max() > _GREATEST:
        return None
    positive = values > 0
    if values[0] >= 0 and values[-1] >= _WIDE_RATIO * _quantile(
        values[positive], counts[positive], 0.5
    ):
        return _around(0, values, counts, _LINEAR_AT_ZERO)
    if (heavy := _tail_share(values, counts)) < _HEAVY:
        return None
    zero, median = float(np.clip(0, values[0], values[-1])), _quantile(values, counts, 0.5)
    for centre, linear in ((zero, _LINEAR_AT_ZERO), (median, _LINEAR_AT_MEDIAN)):
        scale, away = _around(centre, values, counts, linear), values != centre
        # Rows at the centre are left out: no scale spreads a column that is nearly all one value.
        if _tail_share(scale(values[away]), counts[away]) <= _LIGHTER * heavy:
            return scale
    return None


def tail_dominates(values: Floats, counts: Ints) -> bool:
    """Whether a few rows are so far out that they would decide where the others are cut."""
    return _tail_share(values, counts) >= _DOMINANT


def _around(centre: float, values: Floats, counts: Ints, linear: float) -> Compression:
    """The scale that is nearly linear for a share of the rows, those nearest to the centre."""
    away = values != centre
    unit = _quantile(np.abs(values[away] - centre), counts[away], linear)
    return Compression(centre, max(unit, 1 / _GREATEST))


def _tail_share(values: Floats, counts: Ints) -> float:
    distances = np.abs(values - _quantile(values, counts, 0.5))
    order = np.argsort(-distances, kind="stable")
    rows, distances = counts[order], distances[order] / (distances.max() or 1)
    in_tail = np.diff(rows.cumsum().clip(max=_TAIL * rows.sum()), prepend=0)
    return float((in_tail * distances).sum() / ((rows * distances).sum() or 1))


def _quantile(values: Floats, counts: Ints, share: float) -> float:
    return float(np.quantile(values, share, weights=counts, method="inverted_cdf"))
