"""Mixed units: two clusters of numbers that differ by a common conversion factor."""

import math
from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.columns.name_hints import names_code, names_key
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.scans.statistics import quantiles

TURN = 65

#: Factors between metric and imperial units, between units of time, and powers of ten.
_FACTORS = (1.609, 2.205, 2.54, 3.281, 10, 12, 25.4, 28.35, 30.48, 60, 100, 453.6, 1e3, 3600, 1e6)

# The thresholds below were chosen by experiment. A cluster's width is the distance between these
# quantiles on a log scale, and n is the number of rows in the smaller cluster.
_LOW, _HIGH = 0.1, 0.9
#: The column has more than so many distinct values.
_COLUMN_VALUES = 20
#: Each cluster has so many distinct values, so many rows, and this share of all rows at least.
_FEWEST_VALUES, _FEWEST_ROWS, _LEAST_SHARE = 5, 10, 0.003
#: The clusters' distance is within (a + b / sqrt(n)) widths of a factor, and within c in any case.
_FIT_WIDTHS, _FIT_NOISE, _WORST_FIT = 0.05, 1.5, 0.5
#: One cluster is at most (a + b / sqrt(n)) times as wide as the other.
_WIDTH_RATIO, _WIDTH_NOISE = 1.3, 4
#: The gap between the clusters is so many widths at least.
_GAP_WIDTHS = 0.4
#: Their medians are so many widths apart, or more for a factor under `_LARGE_FACTOR`, since real
#: groups often differ by that little.
_APART_WIDTHS, _APART_WIDTHS_IF_SMALL, _LARGE_FACTOR = 2, 4, 10


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.ordered_fields:
        values, counts = field.open_numbers()
        measure = field.column.kind.numeric and not (
            names_key(field.name) or names_code(field.name)
        )
        if measure and len(values) > _COLUMN_VALUES and values[0] >= 0:
            yield from _mixed(field, values[values > 0], counts[values > 0])


def _mixed(field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    """Split the logarithms at their widest gap, and test whether one side is the other shifted."""
    logs, through = np.log(values), counts.cumsum() / counts.sum()
    gaps = np.diff(logs) * (np.minimum(through, 1 - through)[:-1] >= _LEAST_SHARE)
    cut = _FEWEST_VALUES + int(np.argmax(gaps[_FEWEST_VALUES - 1 : 1 - _FEWEST_VALUES]))
    low, high = (
        quantiles(logs[part], counts[part], [_LOW, 0.5, _HIGH])
        for part in (np.s_[:cut], np.s_[cut:])
    )
    narrow, wide = sorted([low[2] - low[0], high[2] - high[0]])
    shift = high[1] - low[1]
    factor = min(_FACTORS, key=lambda factor: abs(math.log(factor) - shift))
    fewer = min(counts[:cut].sum(), counts[cut:].sum())
    tolerance = min(wide * (_FIT_WIDTHS + _FIT_NOISE / math.sqrt(fewer)), _WORST_FIT)
    fits = abs(math.log(factor) - shift) <= tolerance
    alike = wide <= narrow * (_WIDTH_RATIO + _WIDTH_NOISE / math.sqrt(fewer))
    widths = _APART_WIDTHS if factor >= _LARGE_FACTOR else _APART_WIDTHS_IF_SMALL
    apart = gaps[cut - 1] >= _GAP_WIDTHS * wide and shift >= widths * wide
    if not (fits and alike and apart and fewer >= _FEWEST_ROWS):
        return
    larger = through[cut - 1] > 0.5
    middle = float(math.sqrt(values[cut - 1]) * math.sqrt(values[cut]))
    yield field.flag_range(
        "mixed-units",
        Severity.WARNING,
        f"about {factor:,g} times {'larger' if larger else 'smaller'} than the rest: another unit?",
        [(middle, math.inf) if larger else (math.ulp(0), middle)],
    )
