"""Centres and scales that a few wild values do not move."""

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.table.scans.statistics import quantiles

#: The median absolute deviation of a normal variable, times this, is its standard deviation.
NORMAL = 1.4826


def hampel(values: Floats, counts: Ints | None = None) -> tuple[float, float]:
    """The median and the scale of Hampel's X84. Values that have `counts` ascend.

    Where over half the values are equal, the mean absolute deviation gives the scale.

    >>> hampel(np.array([1.0, 2, 3, 4, 100]))
    (3.0, 1.4826)
    """
    if counts is None:
        values, counts = np.unique(values, return_counts=True)
    (middle,) = quantiles(values, counts, [0.5])
    apart = np.abs(values - middle)
    order = np.argsort(apart, kind="stable")
    (deviation,) = quantiles(apart[order], counts[order], [0.5])
    return float(middle), float(NORMAL * deviation or 1.2533 * np.average(apart, weights=counts))


def moving_median(series: Floats, reach: int) -> Floats:
    """The median of each point and of `reach` on either side. The trend goes on past the ends."""
    padded = np.pad(series, reach, mode="reflect", reflect_type="odd")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1)
