"""Mixed units: some of a column's numbers are the others' times a usual factor."""

import math
from collections.abc import Iterator

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.table.scans.statistics import quantiles

TURN = 65

_FACTORS = (1.609, 2.205, 2.54, 3.281, 10, 12, 25.4, 28.35, 30.48, 60, 100, 453.6, 1e3, 3600, 1e6)
_FEWEST_VALUES = 5


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.ordered_fields:
        values, counts = field.open_numbers()
        if field.column.kind.numeric and len(values) > 4 * _FEWEST_VALUES and values[0] >= 0:
            yield from _mixed(field, values[values > 0], counts[values > 0])


def _mixed(field: Field, values: Floats, counts: Ints) -> Iterator[Finding]:
    """Two clusters on a log scale, parted by the widest gap and alike but for their place."""
    logs, through = np.log(values), counts.cumsum() / counts.sum()
    gaps = np.diff(logs) * (np.minimum(through, 1 - through)[:-1] >= 0.003)
    cut = _FEWEST_VALUES + int(np.argmax(gaps[_FEWEST_VALUES - 1 : 1 - _FEWEST_VALUES]))
    low, high = (
        quantiles(logs[part], counts[part], [0.1, 0.5, 0.9]) for part in (np.s_[:cut], np.s_[cut:])
    )
    narrow, wide = sorted([low[2] - low[0], high[2] - high[0]])
    shift = high[1] - low[1]
    factor = min(_FACTORS, key=lambda factor: abs(math.log(factor) - shift))
    fewer = min(counts[:cut].sum(), counts[cut:].sum())
    fits = abs(math.log(factor) - shift) <= min(wide * (0.05 + 1.5 / math.sqrt(fewer)), 0.5)
    alike = wide <= narrow * (1.3 + 4 / math.sqrt(fewer))
    if (
        not fits
        or not alike
        or fewer < 10
        or gaps[cut - 1] < 0.4 * wide
        or shift < (2 if factor >= 10 else 4) * wide
    ):
        return
    larger = through[cut - 1] > 0.5
    middle = float(math.sqrt(values[cut - 1]) * math.sqrt(values[cut]))
    yield field.flag_range(
        "mixed-units",
        Severity.WARNING,
        f"about {factor:,g} times {'larger' if larger else 'smaller'} than the rest: another unit?",
        [(middle, math.inf) if larger else (math.ulp(0), middle)],
    )
