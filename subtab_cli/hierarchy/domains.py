"""A hierarchy's domain: the distinct values of its columns, with their counts.

A domain has all that is needed to compute a node's error or correlation without the table. A set of
values is given as `members`: an ascending array of positions in the domain.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.binning.disc import relaxation_error
from subtab_cli.hierarchy.scales import Compression, fit_compression
from subtab_cli.table.schema.column import Column
from subtab_cli.words import listable, listing

#: A label lists up to this many categories, so that it fits on a line.
_MOST_IN_LABEL = 5
#: Two categories are at least this far apart, or one that no other column tells of would be given
#: up for nothing. It equals a small step in a column of numbers.
_LEAST_DISTANCE = 0.25
#: Distances and errors are rounded to this many decimals. That hides float noise, and lets a scan
#: sum them as integers, whose total does not depend on the order of the rows.
DISTANCE_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Points:
    """The domain of one or more columns of numbers or dates.

    `values` is a matrix with one row for each distinct finite point, in ascending order, and one
    column (axis) for each of `columns`. If the points are `sampled`, their counts are scaled up to
    the table's size, unless an `approximate` `DomainReader` read them.
    """

    columns: tuple[Column, ...]
    values: Floats
    counts: Ints
    sampled: bool = False

    @property
    def joint(self) -> bool:
        return len(self.columns) > 1

    @cached_property
    def units(self) -> Floats:
        """For each column, a power of two to divide its values by, so that no sum overflows."""
        return np.ldexp(1.0, np.frexp(np.abs(self.values).max(axis=0))[1] - 1)

    @cached_property
    def scaled(self) -> Floats:
        return self.values / self.units

    @cached_property
    def spreads(self) -> Floats:
        """Each column's relaxation error over all rows, in its `units`; 1 if it is constant."""
        errors = self._errors(np.arange(len(self.counts)))
        return np.where(errors > 0, errors, 1.0)

    def scale(self, axis: int) -> float:
        """What a difference in one column is divided by, to compare it with other columns'."""
        return min(float(self.spreads[axis]) * float(self.units[axis]), sys.float_info.max)

    @cached_property
    def compression(self) -> Compression | None:
        """The scale that suits one column with a heavy tail. None if the plain scale does."""
        return None if self.joint else fit_compression(self.values[:, 0], self.counts)

    def relative_error(self, members: Ints) -> float:
        """A set's relaxation error as a share of all rows', averaged over the columns."""
        return float((self._errors(members) / self.spreads).mean())

    def error(self, members: Ints) -> float:
        """A set's relaxation error: the mean distance between two of its rows.

        For one column it is in that column's unit. For several, it is the `relative_error`.
        """
        if len(members) == 1:
            return 0.0
        if self.joint:
            return self.relative_error(members)
        return min(float(self._errors(members)[0]) * float(self.units[0]), sys.float_info.max)

    def box(self, members: Ints) -> tuple[Floats, Floats]:
        """A set's least and greatest value in each column."""
        if not self.joint:
            return self.values[members[0]], self.values[members[-1]]
        values = self.values[members]
        return values.min(axis=0), values.max(axis=0)

    def within(self, low: Floats, high: Floats) -> Ints:
        """The members in a box, bounds included."""
        first = self.values[:, 0]
        start, stop = first.searchsorted(low[0]), first.searchsorted(high[0], side="right")
        values = self.values[start:stop]
        return start + np.flatnonzero(((low <= values) & (values <= high)).all(axis=1))

    def nearest(self, point: Sequence[float]) -> int:
        """The member that is closest to a point."""
        inside = np.clip(point, self.values.min(axis=0), self.values.max(axis=0)) / self.units
        return int((np.abs(self.scaled - inside) / self.spreads).sum(axis=1).argmin())

    def label(self, members: Ints, axes: Sequence[int] = ()) -> str:
        """A set's range as text, in all columns or only in those at `axes`."""
        lows, highs = (end.tolist() for end in self.box(members))
        ranges = [
            " to ".join(dict.fromkeys([column.spell(low), column.spell(high)]))
            for column, low, high in zip(self.columns, lows, highs, strict=True)
        ]
        if not self.joint:
            return ranges[0]
        return ", ".join(
            f"{self.columns[at].name} {ranges[at]}" for at in axes or range(len(ranges))
        )

    def _errors(self, members: Ints) -> Floats:
        counts = self.counts[members]
        errors = []
        for values in self.scaled[members].T:
            order = values.argsort(kind="stable")
            errors.append(relaxation_error(values[order], counts[order]))
        return np.array(errors)


@dataclass(frozen=True, eq=False)
class Categories(ABC):
    """The domain of a column of categories: its distinct values, ascending.

    `seen` is the number of a value's rows that its evidence comes from, or 0 for a value that is
    not clustered. A subclass holds that evidence.
    """

    column: Column
    values: tuple[str, ...]
    counts: Ints
    seen: Ints

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    @property
    def sampled(self) -> bool:
        """Whether the evidence comes from a sample. The counts never do."""
        return bool(((self.seen > 0) & (self.seen < self.counts)).any())

    @cached_property
    def positions(self) -> dict[str, int]:
        return {value: at for at, value in enumerate(self.values)}

    @cached_property
    def known(self) -> Ints:
        """The members that have evidence, in the order in which it is held."""
        return np.flatnonzero(self.seen)

    @property
    @abstractmethod
    def coordinates(self) -> Floats:
        """A point for each known value. Values are alike if their points are close."""

    def places(self, members: Ints) -> Ints:
        """The positions in `known` of those members that have evidence."""
        return self.known.searchsorted(members[self.seen[members] > 0])

    def error(self, members: Ints) -> float | None:
        """The root mean square distance between two rows of a set, as a share of all rows'."""
        if len(members) == 1:
            return 0.0
        if not len(places := self.places(members)):
            return None
        share = self._variance(places) / (self._whole_variance or 1)
        return round(math.sqrt(share), DISTANCE_DECIMALS)

    def distances(self, members: Ints) -> Floats:
        """For every value, how far it is from the closest of `members`.

        A value without evidence is as far as the farthest, and at least 1.
        """
        distances = np.full(len(self.values), np.inf)
        for point in self.coordinates[self.places(members)]:
            own = np.hypot(np.linalg.norm(self.coordinates - point, axis=1), _LEAST_DISTANCE)
            distances[self.known] = np.minimum(distances[self.known], own)
        distances[members] = 0
        farthest = distances.max(where=np.isfinite(distances), initial=1)
        return distances.clip(max=farthest).round(DISTANCE_DECIMALS)

    def _variance(self, places: Ints) -> float:
        # Measuring from the first point makes the variance of equal points exactly 0.
        points = self.coordinates[places] - self.coordinates[places[0]]
        shares = self.counts[self.known[places]] / self.counts[self.known[places]].sum()
        return float(shares @ np.square(points - shares @ points).sum(axis=1))

    @cached_property
    def _whole_variance(self) -> float:
        return self._variance(np.arange(len(self.known)))

    def label(self, members: Ints) -> str:
        if len(members) == 1:
            return self.values[members[0]]
        names = [listable(self.values[at]) for at in self.listed(members).tolist()]
        rest = len(members) - len(names)
        return listing([*names, f"{rest:,} more"] if rest else names, _MOST_IN_LABEL)

    def listed(self, members: Ints) -> Ints:
        """The members that a set's label names, the commonest first."""
        most = _MOST_IN_LABEL - (len(members) > _MOST_IN_LABEL)  # "and N more" takes one place
        return members[np.argsort(-self.counts[members], kind="stable")[:most]]


Domain = Points | Categories
