"""The ways to cut a column into ranges.

Each takes ascending distinct finite `values` with their `counts`, and gives the edges of at most
`parts` ranges.
"""

import math
from collections.abc import Callable

import numpy as np

from subtab_cli.arrays import Array, Floats
from subtab_cli.binning.disc import balanced_cuts, relaxation_error, unit_scale
from subtab_cli.binning.edges import on_steps, round_edges, roundest
from subtab_cli.errors import one_of
from subtab_cli.options.bin import METHOD_NAMES
from subtab_cli.table.schema.column import Kind

Cutter = Callable[[Floats, Array, int, Kind], list[float]]

#: The share of a range by which rounding may move an edge, in methods that promise its place.
_TIGHT = 0.02
#: The density is estimated at this many points, as is usual for a binned kernel estimate.
_GRID = 512
#: The grid leaves out this share of the rows at each end. Otherwise a far outlier would put all
#: other rows at one point.
_TRIMMED = 0.005
#: Scott's rule: the bandwidth is the standard deviation times the rows to this power.
_SCOTT_EXPONENT = -0.2
#: The bandwidth is divided by this while there are too few modes. Chosen by experiment.
_NARROWING = 1.5
#: The Gaussian kernel is negligible beyond this many bandwidths.
_KERNEL_REACH = 6
#: A mode with less than this part of an equal share of the rows is noise. Chosen by experiment.
_LEAST_MODE = 0.05
#: Errors are capped at this, because JSON has no infinity.
_GREATEST_ERROR = 1e308


def disc_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """The edges with the least relaxation error."""
    return round_edges(values, counts, balanced_cuts(values, counts, parts), kind)


def quantile_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """Equal numbers of rows, which gives the maximum entropy.

    A repeated value cannot be split, so each cut aims at an equal share of the remaining rows.
    """
    rows, cuts = counts.cumsum(), [0]
    for left in range(parts, 1, -1):
        if cuts[-1] == len(values) - 1:
            break
        done = rows[cuts[-1] - 1] if cuts[-1] else 0
        misses = np.abs(rows[cuts[-1] : -1] - done - (rows[-1] - done) / left)
        cuts.append(cuts[-1] + 1 + int(misses.argmin()))
    return round_edges(values, counts, cuts[1:], kind, _TIGHT)


def width_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """Equal widths from the least value to the greatest."""
    low, high = float(values[0]), float(values[-1])
    width = high / parts - low / parts
    exact = (low * (1 - at / parts) + high * (at / parts) for at in range(1, parts))
    edges = [roundest(edge - _TIGHT * width, edge, edge + _TIGHT * width, kind) for edge in exact]
    return on_steps(kind, edges)


def gap_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """Cuts in the biggest gaps between values."""
    widest = np.argsort(-np.diff(values / 2), kind="stable")[: parts - 1]
    return round_edges(values, counts, sorted((widest + 1).tolist()), kind, 0)


def kde_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """Cuts in the valleys of a Gaussian kernel density estimate.

    The bandwidth starts at Scott's rule, and narrows until there are enough modes.
    """
    scaled, rows = values / unit_scale(values), counts.cumsum()
    low, high = scaled[rows.searchsorted([_TRIMMED * rows[-1], (1 - _TRIMMED) * rows[-1]])]
    low, high = (low, high) if low < high else (scaled[0], scaled[-1])
    steps = np.rint((scaled.clip(low, high) - low) / (high - low) * (_GRID - 1)).astype(np.intp)
    heights = np.bincount(steps, counts * ((low <= scaled) & (scaled <= high)), _GRID)
    spread = math.sqrt(np.average((steps - np.average(steps, weights=counts)) ** 2, weights=counts))
    bandwidth = max(spread * float(rows[-1]) ** _SCOTT_EXPONENT, 1)
    while len(found := valleys(heights, bandwidth, parts)) < parts - 1 and bandwidth > 1:
        bandwidth /= _NARROWING
    cuts = sorted(set(steps.searchsorted(found).tolist()) - {0, len(values)})
    return round_edges(values, counts, cuts, kind, _TIGHT)


def valleys(heights: Array, bandwidth: float, parts: int) -> list[int]:
    """The local minima of a smoothed histogram that separate its `parts` largest modes."""
    reach = math.ceil(_KERNEL_REACH * bandwidth)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / bandwidth) ** 2)
    density = np.convolve(heights, kernel)[reach:-reach]
    slope = np.diff(density)
    lowest = np.flatnonzero((slope[:-1] < 0) & (slope[1:] >= 0)) + 1
    bounds, before = [0, *lowest.tolist(), len(heights)], np.append(0, heights.cumsum())
    while len(bounds) > 2:
        masses = np.diff(before[bounds])
        lightest = int(masses.argmin())
        if len(masses) <= parts and masses[lightest] >= _LEAST_MODE * before[-1] / parts:
            break
        # Merge the smallest mode with a neighbour, by removing its shallower valley.
        sides = [at for at in (lightest, lightest + 1) if 0 < at < len(bounds) - 1]
        del bounds[max(sides, key=lambda at: density[bounds[at]])]
    return bounds[1:-1]


_CUTTERS = (disc_edges, kde_edges, quantile_edges, width_edges, gap_edges)
METHODS: dict[str, Cutter] = dict(zip(METHOD_NAMES, _CUTTERS, strict=True))
_ALIASES = {
    "relaxation": "disc",
    "relaxation-error": "disc",
    "quantiles": "quantile",
    "entropy": "quantile",
    "equal-width": "width",
    "biggest-gap": "gap",
}


def method_name(typed: str) -> str:
    """The key in `METHODS` for a name or an alias that a user typed."""
    return one_of(_ALIASES.get(typed.lower(), typed.lower()), METHODS, "binning method")


def error_of(values: Floats, counts: Array, edges: list[float]) -> float:
    """The relaxation error of the ranges with these edges, in the values' own unit."""
    unit = unit_scale(values)
    error = relaxation_error(values / unit, counts, values.searchsorted(edges).tolist()) * unit
    return min(error, _GREATEST_ERROR)
