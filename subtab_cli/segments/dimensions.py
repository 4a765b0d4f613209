"""The columns that a segment's conditions may test, in fine bins, and those conditions."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Ints
from subtab_cli.binning import coarse
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.edges import on_steps, round_edges
from subtab_cli.binning.fit import finite_values
from subtab_cli.table.predicates import In, Interval, Not, Or, Predicate, Range, labelled
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.words import shortened

#: The ranges of a column of numbers. Finer ones found planted segments no better.
_RANGES = 64
#: The quantiles at which a `rounded_dimension` is cut.
_TAIL = np.array([0.0005, 0.002, 0.005, 0.01, 0.025])
_ROUNDED_CUTS = np.r_[_TAIL, np.arange(1, 20) / 20, 1 - _TAIL]
#: A column's commonest values that conditions may name. Any other is in under 1% of the rows.
_CATEGORIES = 100
#: The most bins of a `rounded_dimension`: those values, and other, invalid and missing.
MOST_BINS = _CATEGORIES + 3
#: A longer value is cut short in a sentence.
_LONGEST_LABEL = 40


@dataclass(frozen=True, eq=False)
class Dimension:
    """A column's sampled cells with one set of bins. A column of dates also has its cycles."""

    cells: EncodedColumn
    bins: ColumnBins

    @property
    def name(self) -> str:
        return self.cells.column.name

    @property
    def ordered(self) -> bool:
        """Whether conditions are ranges of the column's values. Otherwise they are sets of bins."""
        return self.bins.ranged and not self.bins.transform

    @cached_property
    def codes(self) -> Ints:
        return self.bins.code(self.cells)

    @cached_property
    def starts(self) -> Ints:
        """Where each range starts among the column's values, and then the number of values."""
        values = self.cells.values
        return np.r_[0, values.searchsorted(self.bins.edges), len(values)]


def dimensions_of(columns: Iterable[EncodedColumn]) -> list[Dimension]:
    """The dimensions of some columns of one sample. A column of equal cells has none."""
    found = []
    for cells in columns:
        if len(cells.codes) and cells.codes.min() < cells.codes.max():
            found.append(Dimension(cells, _ranges(cells) if cells.ordered else _categories(cells)))
            if cells.ordered and cells.column.kind.temporal and len(cells.values) > _RANGES:
                calendars = coarse.by_calendar(cells)
                found += [Dimension(cells, bins) for bins in calendars if not bins.ranged]
    return found


def rounded_dimension(cells: EncodedColumn) -> Dimension:
    """A dimension whose thresholds need no refining: round, and closer together in the tails."""
    if not cells.ordered:
        return Dimension(cells, _categories(cells))
    values, counts = finite_values(cells)
    cuts: Ints = np.arange(1, len(values))
    if len(values) > len(_ROUNDED_CUTS):
        below = counts.cumsum()
        at = below.searchsorted(_ROUNDED_CUTS * below[-1], "right")
        cuts = _among(cuts, np.r_[1, at, at[counts[at] * _RANGES > below[-1]] + 1])
    kind = cells.column.kind
    edges = round_edges(values, counts, cuts.tolist(), kind) if len(cuts) else []
    return Dimension(cells, ColumnBins.of_ranges(cells.column, on_steps(kind, edges)))


def _ranges(cells: EncodedColumn) -> ColumnBins:
    """Ranges of about equal rows. A very common value, the least and the greatest stand alone."""
    last = len(cells.values) - 1
    starts: Ints = np.arange(1, last + 1)
    if last >= _RANGES:
        below = cells.counts.cumsum()
        cuts = below.searchsorted(np.arange(1, _RANGES) * below[-1] / _RANGES, "right")
        common = np.flatnonzero(cells.counts * _RANGES > below[-1])
        starts = _among(starts, np.r_[1, cuts, common, common + 1, last])
    edges = cells.values[starts]
    return ColumnBins.of_ranges(cells.column, edges[np.isfinite(edges)].tolist())


def _among(positions: Ints, wanted: Ints) -> Ints:
    """As `np.intersect1d`, which would import `numpy.ma` and so slow down a short run."""
    return positions[np.isin(positions, wanted, kind="table")]


def _categories(cells: EncodedColumn) -> ColumnBins:
    common = np.argsort(-cells.counts, kind="stable")[:_CATEGORIES]
    repeated = np.sort(common[cells.counts[common] > 1])
    return ColumnBins.of_values(cells.column, cells.values[repeated].tolist())


@dataclass(frozen=True)
class Clause(Predicate):
    """One condition of a segment. Choosing it among all that were tried has a `cost` in nats."""

    dimension: Dimension
    cost: float

    @property
    @abstractmethod
    def rows(self) -> Flags:
        """Which of the sampled rows meet the condition."""

    @property
    @abstractmethod
    def predicate(self) -> Predicate: ...

    @property
    @abstractmethod
    def length(self) -> int:
        """How much there is to read: the column, each value or threshold, and any `not`."""

    @property
    def sql(self) -> str:
        return self.predicate.sql

    @property
    def where(self) -> str:
        return self.predicate.where

    @property
    def words(self) -> str:
        return self.predicate.words


@dataclass(frozen=True)
class Between(Clause):
    """The values of an ordered dimension from `low` to just below `high`. None is no bound."""

    low: float | None
    high: float | None

    @property
    def length(self) -> int:
        start, stop = self.span
        return 2 + (self.low is not None and self.high is not None and stop - start > 1)

    @property
    def span(self) -> tuple[int, int]:
        """The positions of the first value in the range, and of the first above it."""
        values = self.dimension.cells.values
        start = 0 if self.low is None else int(values.searchsorted(self.low))
        return start, len(values) if self.high is None else int(values.searchsorted(self.high))

    @cached_property
    def rows(self) -> Flags:
        (start, stop), codes = self.span, self.dimension.cells.codes
        return (codes >= start) & (codes < stop)

    @property
    def predicate(self) -> Predicate:
        (start, stop), cells = self.span, self.dimension.cells
        if stop - start == 1 and cells.counts[start] > 1 and np.isfinite(cells.values[start]):
            return In(cells.column, (float(cells.values[start]),))
        return Range(cells.column, Interval.half_open(self.low, self.high))


@dataclass(frozen=True)
class Among(Clause):
    """The rows in some bins of a dimension or, if `negated`, all the other rows."""

    codes: tuple[int, ...]
    negated: bool = False

    @property
    def length(self) -> int:
        return 1 + len(self.codes) + self.negated

    @cached_property
    def rows(self) -> Flags:
        chosen = np.full(len(self.dimension.bins), self.negated)
        chosen[list(self.codes)] = not self.negated
        return chosen.take(self.dimension.codes)

    @property
    def predicate(self) -> Predicate:
        bins = self.dimension.bins
        values = tuple(value for code in self.codes for value in bins.bins[code].values)
        listed = In(bins.subject, values) if values else Or(tuple(map(bins.predicate, self.codes)))
        return Not(listed) if self.negated else listed

    @property
    def label(self) -> str:
        """The bins without their column, such as `JFK or LGA`."""
        labels = (self.dimension.bins.bins[code].label for code in self.codes)
        *others, last = (shortened(text, _LONGEST_LABEL) for text in labels)
        return f"{', '.join(others)} or {last}" if others else last

    @property
    def words(self) -> str:
        bins = self.dimension.bins
        if self.negated or not bins.bins[self.codes[0]].values:
            return f"{bins.subject.name} is {'not ' * self.negated}{self.label}"
        return labelled(bins.subject.name, self.label)
