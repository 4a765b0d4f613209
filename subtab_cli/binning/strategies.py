"""The ways to cut a column into ranges.

Each takes ascending distinct finite `values` with their `counts`, and gives the edges of at most
`parts` ranges.
"""

import math

import numpy as np

from subtab_cli.arrays import Array, Floats
from subtab_cli.binning.disc import relaxation_error, unit_scale
from subtab_cli.binning.edges import round_edges, roundest
from subtab_cli.binning.fit import Cutter, disc_edges
from subtab_cli.errors import one_of
from subtab_cli.table.schema.column import Kind

#: How far rounding may move an edge whose exact place is the point of its method.
_TIGHT = 0.02
_GRID = 512


def quantile_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """Equal numbers of rows, which is the most entropy. What a tie leaves is shared anew."""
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
    if step := {Kind.INTEGER: 1.0, Kind.DATE: 86400.0}.get(kind):
        edges = [math.ceil(edge / step) * step for edge in edges]
    return sorted(set(edges))


def gap_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """Cuts in the biggest gaps between values."""
    widest = np.argsort(-np.diff(values / 2), kind="stable")[: parts - 1]
    return round_edges(values, counts, sorted((widest + 1).tolist()), kind, 0)


def kde_edges(values: Floats, counts: Array, parts: int, kind: Kind) -> list[float]:
    """Cuts in the valleys of a Gaussian kernel density estimate.

    The bandwidth starts at Scott's rule, and narrows until there are enough hills.
    """
    scaled, rows = values / unit_scale(values), counts.cumsum()
    # A far outlier would squeeze all other rows into one step of the grid.
    low, high = scaled[rows.searchsorted([0.005 * rows[-1], 0.995 * rows[-1]])]
    low, high = (low, high) if low < high else (scaled[0], scaled[-1])
    steps = np.rint((scaled.clip(low, high) - low) / (high - low) * (_GRID - 1)).astype(np.intp)
    heights = np.bincount(steps, counts * ((low <= scaled) & (scaled <= high)), _GRID)
    spread = math.sqrt(np.average((steps - np.average(steps, weights=counts)) ** 2, weights=counts))
    bandwidth = max(spread * float(rows[-1]) ** -0.2, 1)
    while len(found := valleys(heights, bandwidth, parts)) < parts - 1 and bandwidth > 1:
        bandwidth /= 1.5
    cuts = sorted(set(steps.searchsorted(found).tolist()) - {0, len(values)})
    return round_edges(values, counts, cuts, kind, _TIGHT)


def valleys(heights: Array, bandwidth: float, parts: int) -> list[int]:
    """Where a smoothed histogram is lowest between its `parts` heaviest hills."""
    reach = math.ceil(6 * bandwidth)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / bandwidth) ** 2)
    density = np.convolve(heights, kernel)[reach:-reach]
    slope = np.diff(density)
    lowest = np.flatnonzero((slope[:-1] < 0) & (slope[1:] >= 0)) + 1
    bounds, before = [0, *lowest.tolist(), len(heights)], np.append(0, heights.cumsum())
    while len(bounds) > 2:
        masses = np.diff(before[bounds])
        lightest = int(masses.argmin())
        if len(masses) <= parts and masses[lightest] >= 0.05 * before[-1] / parts:
            break
        # The hill joins the neighbour from which the shallower valley parts it.
        sides = [at for at in (lightest, lightest + 1) if 0 < at < len(bounds) - 1]
        del bounds[max(sides, key=lambda at: density[bounds[at]])]
    return bounds[1:-1]


METHODS: dict[str, Cutter] = {
    "disc": disc_edges,
    "kde": kde_edges,
    "quantile": quantile_edges,
    "width": width_edges,
    "gap": gap_edges,
}
_ALIASES = {
    "relaxation": "disc",
    "relaxation-error": "disc",
    "quantiles": "quantile",
    "entropy": "quantile",
    "equal-width": "width",
    "biggest-gap": "gap",
}


def method_name(typed: str) -> str:
    return one_of(_ALIASES.get(typed.lower(), typed.lower()), METHODS, "binning method")


def error_of(values: Floats, counts: Array, edges: list[float]) -> float:
    """The relaxation error of the ranges with these edges, in the values' own unit."""
    unit = unit_scale(values)
    error = relaxation_error(values / unit, counts, values.searchsorted(edges).tolist()) * unit
    return min(error, 1e308)
