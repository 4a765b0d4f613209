"""The values that a hierarchy arranges, with all that is needed to measure any set of them.

A set of values is an ascending array of `members`: positions in the domain.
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


@dataclass(frozen=True, eq=False)
class Points:
    """The distinct finite values of ordered columns: a line of `values` each, ascending.

    If they are `sampled`, their counts are scaled up to the table's rows, except in a rough survey.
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
        """For each column, a power of two in which no sum of its values overflows."""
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
        """The mean distance between two of a set's rows: relative only for several columns."""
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
        """A set's range in all columns, or in those at `axes`."""
        lows, highs = (end.tolist() for end in self.box(members))
        spans = [
            " to ".join(dict.fromkeys([column.spell(low), column.spell(high)]))
            for column, low, high in zip(self.columns, lows, highs, strict=True)
        ]
        if not self.joint:
            return spans[0]
        return ", ".join(f"{self.columns[at].name} {spans[at]}" for at in axes or range(len(spans)))

    def _errors(self, members: Ints) -> Floats:
        counts = self.counts[members]
        errors = []
        for values in self.scaled[members].T:
            order = values.argsort(kind="stable")
            errors.append(relaxation_error(values[order], counts[order]))
        return np.array(errors)


@dataclass(frozen=True)
class Attribute:
    """Another column as evidence. It has `width` values, or ranges of values."""

    name: str
    weight: float
    width: int


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's distinct values, ascending, and the rules that they are the premises of.

    `seen` rows of each value were examined. `together` counts how many of those hold each value
    of each attribute in turn, and has a line for each value with any.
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
        """For each known value, its rules' confidences, weighted so that the product of two
        profiles is the values' correlation."""
        weights = np.array([each.weight for each in self.attributes], dtype=float)
        widths = np.array([each.width for each in self.attributes], dtype=int)
        shares = np.repeat(weights / (weights.sum() or 1), widths)
        return self.together / self.seen[self.known, None] * np.sqrt(shares)

    def profile(self, members: Ints) -> Floats:
        """The profile of the joint value that replaces a set of values."""
        if len(members) == 1 and self.seen[members[0]]:
            return self.profiles[self.known.searchsorted(members[0])]
        members = members[self.seen[members] > 0]
        counts = self.counts[members]
        return counts @ self.profiles[self.known.searchsorted(members)] / max(counts.sum(), 1)

    def distances(self, members: Ints) -> Floats:
        """For every value, 1 minus its normalised correlation with the closest of `members`."""
        lengths = np.linalg.norm(self.profiles, axis=1, keepdims=True)
        directions = self.profiles / np.where(lengths > 0, lengths, 1)
        cosines = directions @ directions[np.isin(self.known, members)].T
        distances = np.ones(len(self.values))
        distances[self.known] = (1 - cosines.max(axis=1, initial=0)).clip(0, 1).round(12)
        distances[members] = 0
        return distances

    def label(self, members: Ints) -> str:
        if len(members) == 1:
            return self.values[members[0]]
        commonest = members[np.argsort(-self.counts[members], kind="stable")].tolist()
        return listing([self.values[at] for at in commonest], most=4 if len(members) > 5 else 5)


Domain = Points | Categories
