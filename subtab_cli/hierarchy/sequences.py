"""Time series as categories: the domain of CoBase's evolutionary hierarchies.

A series is the rows with one value of a column. Its sequence is the mean of a measure in each
stage of time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.hierarchy.domains import DISTANCE_DECIMALS, Categories
from subtab_cli.hierarchy.scales import fit_compression
from subtab_cli.table.schema.column import Column

#: Two series are compared on their common stages, which must be this share of the template's.
LEAST_OVERLAP = 0.5


@dataclass(frozen=True, eq=False)
class Sequences(Categories):
    """`means` has a line for each known series, and NaN in the stages where it has no value.

    `starts` has the first `time` of each stage. Series `match` by their "shape", whatever their
    size, or by their "level".
    """

    measure: str
    time: Column
    starts: Floats
    means: Floats
    match: str

    @property
    def sampled(self) -> bool:
        return False

    @cached_property
    def curves(self) -> Floats:
        """The sequences as they are compared, with gaps filled, but NaN before and after them.

        Levels are on a scale that suits the measure, and have a variance of 1 over all series.
        """
        means = self.means / (np.nanmax(np.abs(self.means), initial=0) or 1)
        if self.match == "level":
            present = np.isfinite(means)
            scale = fit_compression(*np.unique(means[present], return_counts=True))
            means = scale(means) if scale else means
            means = _standardised(means.reshape(1, -1), present.reshape(1, -1)).reshape(means.shape)
        else:
            means = _standardised(means, np.isfinite(means))
        return _interpolated(self.starts, np.where(np.isfinite(self.means), means, np.nan), np.nan)

    @cached_property
    def coordinates(self) -> Floats:
        """The curves, each continued at its first and last value."""
        return _interpolated(self.starts, self.curves, None) / np.sqrt(2 * len(self.starts))

    def outline(self, members: Ints) -> Floats | None:
        """The mean curve of some series, or None if none of them is known."""
        places = self.places(members)
        return self.coordinates[places].mean(axis=0) if len(places) else None

    def distances_from(self, member: int) -> Floats:
        """Each series' root mean square distance from a template, or NaN if they hardly overlap.

        Unrelated series are at 1. For shapes, it is the square root of 1 minus their correlation.
        """
        distances = np.full(len(self.values), np.nan)
        for template in self.curves[self.places(np.array([member]))]:
            common = np.isfinite(self.curves) & np.isfinite(template)
            own, others = np.broadcast_to(template, common.shape), self.curves
            if self.match == "shape":
                own, others = _standardised(own, common), _standardised(others, common)
            stages = common.sum(axis=1)
            squares = np.square(own - others).sum(axis=1, where=common) / np.maximum(2 * stages, 1)
            enough = stages >= max(LEAST_OVERLAP * np.isfinite(template).sum(), 2)
            distances[self.known] = np.where(enough, np.sqrt(squares), np.nan)
        return distances.round(DISTANCE_DECIMALS)


def _standardised(lines: Floats, present: Flags) -> Floats:
    """Each line's present entries as z-scores. The others, and a constant line's, are 0."""
    sizes = np.maximum(present.sum(axis=1, keepdims=True), 1)
    # Measuring from the greatest entry makes the spread of a constant line exactly 0.
    lines = np.where(present, lines - lines.max(1, where=present, initial=-np.inf)[:, None], 0)
    centred = np.where(present, lines - lines.sum(axis=1, keepdims=True) / sizes, 0)
    spreads = np.sqrt(np.square(centred).sum(axis=1, keepdims=True) / sizes)
    return centred / np.where(spreads > 0, spreads, 1)


def _interpolated(times: Floats, lines: Floats, outside: float | None) -> Floats:
    """The lines with their gaps bridged. Past its ends, a line is `outside` or keeps its value."""
    filled = lines.copy()
    for at in np.flatnonzero(np.isnan(lines).any(axis=1)):
        present = np.isfinite(lines[at])
        filled[at] = np.interp(times, times[present], lines[at, present], outside, outside)
    return filled
