"""A time series drawn in a few characters."""

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.render.cells import sparkline

#: A curve has at most this many bars, which leaves room for labels in a narrow terminal.
_MOST_BARS = 20
#: The height of the lowest bar as a share of the range. It keeps that bar from being blank.
_LOWEST = 0.01


def curve(values: Floats) -> str:
    """A sparkline from the least value to the greatest. It is blank where the values are NaN.

    >>> curve(np.array([np.nan, 10, 15, 20]))
    ' ▁▅█'
    """
    scaled = values / (np.fmax.reduce(np.abs(values)) or 1)  # so that no sum overflows
    spans = np.array_split(scaled, min(len(values), _MOST_BARS))
    parts = [span[np.isfinite(span)] for span in spans]
    means = np.array([part.mean() if len(part) else np.nan for part in parts])
    heights = means - np.fmin.reduce(means)
    return sparkline(np.nan_to_num(heights / (np.fmax.reduce(heights) or 1) + _LOWEST).tolist())
