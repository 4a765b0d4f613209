"""Robust estimates of centre and scale, which a few outliers do not affect."""

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.table.scans.statistics import quantiles

#: The median absolute deviation of a normal variable, times this, is its standard deviation.
NORMAL = 1.4826
#: The same factor for the mean absolute deviation: the square root of pi / 2.
_NORMAL_MEAN = 1.2533


def hampel(values: Floats, counts: Ints | None = None) -> tuple[float, float]:
    """The median, and the standard deviation as estimated by the median absolute deviation.

    Hampel's X84 rule for outliers uses these two. If over half the values are equal, the mean
    absolute deviation is used instead. With `counts`, the values must be in ascending order.

    >>> hampel(np.array([1.0, 2, 3, 4, 100]))
    (3.0, 1.4826)
    """
    if counts is None:
        values, counts = np.unique(values, return_counts=True)
    (middle,) = quantiles(values, counts, [0.5])
    apart = np.abs(values - middle)
    order = np.argsort(apart, kind="stable")
    (deviation,) = quantiles(apart[order], counts[order], [0.5])
    scale = NORMAL * deviation or _NORMAL_MEAN * np.average(apart, weights=counts)
    return float(middle), float(scale)


def moving_median(series: Floats, reach: int) -> Floats:
    """The median of each point and the `reach` points on either side.

    The series is extended by odd reflection, which continues a trend past its ends.
    """
    padded = np.pad(series, reach, mode="reflect", reflect_type="odd")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1)
