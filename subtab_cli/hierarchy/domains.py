"""A hierarchy's domain: the distinct values of its columns, with their counts.

A domain has all that is needed to compute a node's error or correlation without the table. A set of
values is given as `members`: an ascending array of positions in the domain.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.binning.disc import relaxation_error
from subtab_cli.table.schema.column import Column
from subtab_cli.words import listing

#: A label lists up to this many categories, so that it fits on a line.
_MOST_IN_LABEL = 5
#: Distances are rounded to this many decimals, so that equal ones are not ordered by float noise.
_DECIMALS = 12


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


@dataclass(frozen=True)
class Attribute:
    """Another column on which categories are compared. `width` is its number of bins."""

    name: str
    weight: float
    width: int


@dataclass(frozen=True, eq=False)
class Categories:
    """The domain of a column of categories: its distinct values, ascending, and their PKI rules.

    A rule says "rows with this value are in this bin of that attribute". `seen` is the number of
    sampled rows of each value, or 0 for a value that is not clustered. `together` is a contingency
    table of those rows: one row for each value that was seen, and one column for each bin of each
    attribute.
    """

    column: Column
    values: tuple[str, ...]
    counts: Ints
    attributes: tuple[Attribute, ...]
    seen: Ints
    together: Ints

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    @property
    def sampled(self) -> bool:
        """Whether the correlations come from a sample. The counts never do."""
        return bool(((self.seen > 0) & (self.seen < self.counts)).any())

    @cached_property
    def positions(self) -> dict[str, int]:
        return {value: at for at, value in enumerate(self.values)}

    @cached_property
    def known(self) -> Ints:
        """The members that have rules, in the order of `together`."""
        return np.flatnonzero(self.seen)

    @cached_property
    def profiles(self) -> Floats:
        """For each known value, the vector of its rules' confidences.

        It is weighted so that the dot product of two profiles is the values' correlation.
        """
        weights = np.array([each.weight for each in self.attributes], dtype=float)
        widths = np.array([each.width for each in self.attributes], dtype=int)
        shares = np.repeat(weights / (weights.sum() or 1), widths)
        return self.together / self.seen[self.known, None] * np.sqrt(shares)

    def profile(self, members: Ints) -> Floats:
        """The profile of a set of values: the mean of theirs, weighted by their counts."""
        if len(members) == 1 and self.seen[members[0]]:
            return self.profiles[self.known.searchsorted(members[0])]
        members = members[self.seen[members] > 0]
        counts = self.counts[members]
        return counts @ self.profiles[self.known.searchsorted(members)] / max(counts.sum(), 1)

    def distances(self, members: Ints) -> Floats:
        """For every value, the cosine distance from its profile to the closest of `members`."""
        lengths = np.linalg.norm(self.profiles, axis=1, keepdims=True)
        directions = self.profiles / np.where(lengths > 0, lengths, 1)
        cosines = directions @ directions[np.isin(self.known, members)].T
        distances = np.ones(len(self.values))
        distances[self.known] = (1 - cosines.max(axis=1, initial=0)).clip(0, 1).round(_DECIMALS)
        distances[members] = 0
        return distances

    def label(self, members: Ints) -> str:
        if len(members) == 1:
            return self.values[members[0]]
        commonest = members[np.argsort(-self.counts[members], kind="stable")].tolist()
        most = _MOST_IN_LABEL - (len(members) > _MOST_IN_LABEL)  # "and N more" takes one place
        return listing([self.values[at] for at in commonest], most=most)


Domain = Points | Categories
