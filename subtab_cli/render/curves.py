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
    parts = [
        part[np.isfinite(part)] for part in np.array_split(values, min(len(values), _MOST_BARS))
    ]
    means = np.array([part.mean() if len(part) else np.nan for part in parts])
    heights = means - np.fmin.reduce(means)
    return sparkline(np.nan_to_num(heights / (np.fmax.reduce(heights) or 1) + _LOWEST).tolist())
