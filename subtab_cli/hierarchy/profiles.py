"""Categories that are compared by their profiles: how their rows spread over other columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.hierarchy.domains import DISTANCE_DECIMALS, Categories
from subtab_cli.table.predicates import In, Interval, Predicate, Range
from subtab_cli.table.schema.column import Column

#: The informed method keeps this many attributes. Later ones add more noise than they tell.
_MOST_TELLING = 12
#: What an attribute is taken to tell before any row shows it. It counts as much as one row, so it
#: matters only where values hardly repeat, and there it makes all attributes count alike.
_PRIOR = 0.5
#: A column subdivides the values if at most this share of the rows are in another value's bin,
#: which leaves room for errors in the data.
_MOST_SHARED = 0.02


@dataclass(frozen=True)
class Attribute:
    """Another column on which categories are compared. `width` is its number of bins.

    It has a bin for each of `values`, or else ranges between `edges`. A tree built by PKI stores
    neither these nor the column's `type`.
    """

    name: str
    weight: float
    width: int
    type: str = "VARCHAR"
    values: tuple[float | str, ...] = ()
    edges: tuple[float, ...] = ()

    @cached_property
    def ordered(self) -> bool:
        return not any(isinstance(value, str) for value in self.values)

    def predicate(self, bins: Ints) -> Predicate:
        """The condition that a row is in one of these bins. Ordered ones must be a run."""
        column, first, last = Column(self.name, self.type), bins[0], bins[-1]
        if not self.ordered:
            return In(column, tuple(self.values[at] for at in bins))
        if self.values:
            return Range(column, Interval(float(self.values[first]), float(self.values[last])))
        ends = [None, *self.edges, None]
        return Range(column, Interval.half_open(ends[first], ends[last + 1]))


@dataclass(frozen=True, eq=False)
class Profiles(Categories):
    """Categories with their rules, which say "rows with this value are in that bin".

    `together` is a contingency table of the rows seen: one row for each known value, and one column
    for each bin of each attribute. PKI counts every attribute alike and its bins as unordered.
    `informed` profiles weigh an attribute by what it tells, and know the order of numbers.
    """

    attributes: tuple[Attribute, ...]
    together: Ints
    informed: bool = False

    @cached_property
    def tables(self) -> list[Ints]:
        """For each attribute, its part of `together`."""
        ends = np.cumsum([each.width for each in self.attributes], dtype=int)
        return np.split(self.together, ends, axis=1)[:-1]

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
        places = self.places(members)
        counts = self.counts[self.known[places]]
        return counts @ self.profiles[places] / max(counts.sum(), 1)

    @cached_property
    def coordinates(self) -> Floats:
        weights = self.influences
        blocks = [
            means * np.sqrt(weight)
            for (means, _), weight in zip(self._evidence, weights, strict=True)
            if weight
        ]
        return np.hstack([np.zeros((len(self.known), 1)), *blocks])

    @cached_property
    def influences(self) -> Floats:
        """Each attribute's share of the evidence: what it tells, times the user's weight."""
        weights = self.tells * [each.weight for each in self.attributes]
        return weights / (weights.sum() or 1)

    @property
    def tells(self) -> Floats:
        """What each attribute tells of the values. It is near 0 for one that is independent."""
        return np.array([tells for _, tells in self._evidence], dtype=float)

    def most_telling(self) -> "Profiles":
        """Informed profiles over the attributes with the most influence, the greatest first."""
        order = np.argsort(-self.influences.round(DISTANCE_DECIMALS), kind="stable")
        kept = order[:_MOST_TELLING].tolist()
        return replace(
            self,
            attributes=tuple(self.attributes[at] for at in kept),
            together=np.hstack([self.together[:, :0], *(self.tables[at] for at in kept)]),
            informed=True,
        )

    def error(self, members: Ints) -> float | None:
        return super().error(members) if self.informed else None

    def distances(self, members: Ints) -> Floats:
        """PKI's distance is the cosine distance between two profiles."""
        if self.informed:
            return super().distances(members)
        lengths = np.linalg.norm(self.profiles, axis=1, keepdims=True)
        directions = self.profiles / np.where(lengths > 0, lengths, 1)
        cosines = directions @ directions[self.places(members)].T
        distances = np.ones(len(self.values))
        distances[self.known] = (1 - cosines.max(axis=1, initial=0)).clip(0, 1)
        distances[members] = 0
        return distances.round(DISTANCE_DECIMALS)

    @cached_property
    def _evidence(self) -> list[tuple[Floats, float]]:
        pairs, seen = zip(self.attributes, self.tables, strict=True), int(self.seen.sum())
        return [_evidence(table, seen, ordered=each.ordered) for each, table in pairs]


def _evidence(table: Ints, seen: int, *, ordered: bool) -> tuple[Floats, float]:
    """From one attribute's contingency table, a point for each value, and how much it tells.

    A value's point is the mean of its rows' flags, scaled so that two rows are 1 apart on average.
    For categories it is the mean's root, as in the Hellinger distance, so that rare bins count too.
    An attribute tells only of those of the rows `seen` that have a cell in it.
    """
    rows = table.sum(axis=1)
    total = int(rows.sum())
    means, overall = _flag_means(table, ordered=ordered)
    variances = overall * (1 - overall)
    # A column that only subdivides the values, as cities do states, makes none nearer than another.
    shared = total - table.max(axis=0, initial=0).sum()
    subdivides = not ordered and shared <= _MOST_SHARED * (total - rows.max(initial=0))
    if not (variance := variances.sum()) or subdivides:
        return np.zeros((len(rows), 0)), 0.0
    # A value with one row explains that row by itself. If such values counted, one stray row would
    # make a column that is otherwise constant seem to tell everything.
    repeated = table[rows > 1] if np.count_nonzero(rows > 1) > 1 else table
    # Among many categories, the same share rules out more. The root was chosen by experiment.
    categories = 1 if ordered else variance**2 / np.square(variances).sum()
    tells = _explained(repeated, ordered=ordered) * np.sqrt(categories) * total / seen
    return (means if ordered else np.sqrt(means)) / np.sqrt(2 * variance), float(tells)


def _flag_means(table: Ints, *, ordered: bool) -> tuple[Floats, Floats]:
    """The means of each value's flags, and of all rows' flags.

    A row is coded by a flag for each bin: that it is in the bin or, if the bins are `ordered`, that
    it is no higher. A value whose cells are all missing gets the means of all rows.
    """
    rows = table.sum(axis=1, keepdims=True)
    flagged = table.cumsum(axis=1) if ordered else table
    overall = flagged.sum(axis=0) / max(rows.sum(), 1)
    return np.where(rows > 0, flagged / np.maximum(rows, 1), overall), overall


def _explained(table: Ints, *, ordered: bool) -> float:
    """The share of the flags' variance that the values explain.

    This is Goodman and Kruskal's tau, adjusted for chance as R² is.
    """
    rows = table.sum(axis=1)
    total = int(rows.sum())
    means, overall = _flag_means(table, ordered=ordered)
    variance = (overall * (1 - overall)).sum() or 1
    unexplained = 1 - rows @ np.square(means - overall).sum(axis=1) / total / variance
    repeats = total - np.count_nonzero(rows)
    return float((max(repeats - unexplained * (total - 1), 0) + _PRIOR) / (repeats + 1))
