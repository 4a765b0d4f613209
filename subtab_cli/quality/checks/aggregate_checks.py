"""Checks on a figure of a whole column or table, such as its row count or its distribution."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.quality.checks.check import Batch, Check, Measure, fine_percent
from subtab_cli.quality.checks.row_checks import (
    FEWEST_VALUES,
    Category,
    comparable,
    ordered,
    spell,
    texts_among,
)
from subtab_cli.table.predicates import SECONDS_PER_DAY, In, Not, Or, Predicate
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import literal
from subtab_cli.words import listing, percent, plural

#: Shares in a file are rounded, so their sum may differ from 1 by this much.
_SUM_MARGIN = 0.1
#: New values have replaced an absent one if they add this share to a multiple of `others`.
#: The multiple allows for every share rising when rows are lost.
_REPLACING_SHARE, _OTHERS_FACTOR = 0.03, 1.5
_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168}


@dataclass(frozen=True, kw_only=True)
class RowCount(Check):
    """`tolerate` is the share by which the count may miss a bound."""

    key, arity = "rows", range(1)
    min: int | None = None
    max: int | None = None

    def __post_init__(self) -> None:
        if self.min is None and self.max is None:
            raise ValueError("needs min or max")

    def expected(self) -> str:
        if self.max is None:
            return f"at least {plural(self.min or 0, 'row')}"
        return f"{'at most' if self.min is None else f'{self.min:,} to'} {plural(self.max, 'row')}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        return []

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        size = batch.table.size
        nearest = max(self.min or 0, size if self.max is None else min(size, self.max))
        return Measure(abs(size - nearest) / max(nearest, 1), plural(size, "row"))


@dataclass(frozen=True, kw_only=True)
class NoOtherColumns(Check):
    key, arity = "no_other_columns", range(1)

    def expected(self) -> str:
        return "only the columns that the checks name"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        return []

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        others = batch.unlisted
        found = f"also {listing(others)}" if others else "no other"
        return Measure(len(others) / len(batch.table.names), found)


@dataclass(frozen=True, kw_only=True)
class Fresh(Check):
    """Some value must be recent, and at most `tolerate` of the rows may be older."""

    key, shorthand = "fresh", "within"
    within: str
    tolerate: float = 1.0

    def __post_init__(self) -> None:
        self._since()

    def _since(self) -> datetime:
        found = re.fullmatch(rf"(\d{{1,5}}(?:\.\d+)?) *({'|'.join(_HOURS)})s?", self.within)
        if not found:
            raise ValueError('takes minutes, hours, days or weeks, such as "36 hours"')
        return datetime.now(UTC) - timedelta(hours=float(found[1]) * _HOURS[found[2]])

    @property
    def required_kind(self) -> Kind:
        return Kind.TIMESTAMP

    def expected(self) -> str:
        return f"{'a value' if self.tolerate == 1 else 'values'} from the last {self.within}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.required_kind)
        since = self._since().timestamp() - (SECONDS_PER_DAY if column.kind is Kind.DATE else 0)
        # Up to a day ahead counts as recent, to allow for time zones. A later date is probably
        # wrong, and must not make the check pass.
        until = datetime.now(UTC).timestamp() + SECONDS_PER_DAY
        return [f"{column.number} < {since}", f"{column.number} BETWEEN {since} AND {until}"]

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        older, recent = counts
        found = f"{plural(recent, 'recent row') if recent else 'no recent row'} and {older:,} older"
        measure = replace(super().measure(batch, row_sets, counts), found=found)
        return measure if recent else replace(measure, share=1.0, broken=True)


@dataclass(frozen=True, kw_only=True)
class TopShare(Check):
    """Bounds on the share of a column's commonest value. `max` finds a column that is stuck."""

    key, shorthand = "top_share", "max"
    min: float = 0.0
    max: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.min <= self.max <= 1:
            raise ValueError("takes shares from 0 to 1")

    def needs_sample(self, column: Column) -> bool:
        return True

    def expected(self) -> str:
        if self.min:
            most = f" and at most {fine_percent(self.max)}" if self.max < 1 else ""
            return f"one value in at least {fine_percent(self.min)}{most} of the filled cells"
        return f"no one value in more than {fine_percent(self.max)} of the filled cells"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        cells = batch.cells[self.column(batch).name]
        column, present = cells.column, f"NOT {cells.column.missing}"
        if not len(cells.values):
            return ["false", "false"]
        top = cells.values[cells.counts.argmax()]
        subject = column.number if cells.ordered else f"({column.value})::VARCHAR"
        return [f"{subject} = {literal(top)}", present]

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        top, present = counts
        if present < FEWEST_VALUES:
            return Measure(0.0, f"only {plural(present, 'value')}")
        share = top / present
        found = f"the commonest in {fine_percent(share)}"
        if share < self.min:
            others = f"({row_sets[0]}) IS NOT true AND {row_sets[1]}"
            return Measure(self.min - share, found, present - top, others)
        return Measure(max(0.0, share - self.max), found, top, row_sets[0])


@dataclass(frozen=True, kw_only=True)
class Includes(Check):
    """Each of the `values` must occur. `tolerate` is the share of them that may be absent.

    An absent value that was renamed or replaced is only drift. That is so if the column still has
    as many values as `among`, or if all other values have clearly more than their share `others`.
    """

    key, shorthand = "includes", "values"
    values: tuple[Category, ...]
    among: int | None = None
    others: float = 1.0

    def __post_init__(self) -> None:
        if not self.values:
            raise ValueError("needs at least one value")

    @property
    def tests_spelling(self) -> bool:
        return bool(self.literals)

    @property
    def literals(self) -> tuple[str, ...]:
        return texts_among(self.values)

    def needs_sample(self, column: Column) -> bool:
        return True

    def expected(self) -> str:
        return f"rows with each of {plural(len(self.values), 'listed value')}"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        column = self.column(batch)
        groups = comparable(column, self.values)
        each = [In(subject, (value,)).sql for subject, values in groups for value in values]
        return [*each, f"NOT {column.missing}"]

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        *listed, present = counts
        absent = [spell(value) for value, n in zip(self.values, listed, strict=True) if not n]
        if not absent:
            return Measure(0.0, "all of them")
        found = f"no row with {len(absent)} of them"
        grown = present - sum(listed) > (_OTHERS_FACTOR * self.others + _REPLACING_SHARE) * present
        distinct = len(batch.cells[self.column(batch).name].values)
        if grown or (self.among is not None and distinct >= self.among):
            found += ", but other values in their place"
            return Measure(0.0, found, detail=listing(absent), drifted=True)
        return Measure(len(absent) / len(listed), found, detail=listing(absent))


@dataclass(frozen=True, kw_only=True)
class Distribution(Check):
    """The usual `shares` of the ranges between `edges`, or of `values` and then of the rest.

    `tolerate` is the share of the values that would have to change their bin to give those shares,
    which is the total variation distance.
    """

    key = "distribution"
    edges: tuple[float, ...] = ()
    values: tuple[Category, ...] = ()
    shares: tuple[float, ...]

    def __post_init__(self) -> None:
        if bool(self.edges) == bool(self.values) or any(a >= b for a, b in pairwise(self.edges)):
            raise ValueError("needs either ascending edges or values")
        if len(self.shares) - len(self.edges or self.values) not in (0 if self.values else 1, 1):
            raise ValueError("needs one share for each bin")
        if min(self.shares) < 0 or not 1 - _SUM_MARGIN <= sum(self.shares) <= 1 + _SUM_MARGIN:
            raise ValueError("needs shares that add up to 1")

    @property
    def required_kind(self) -> Kind | None:
        return Kind.NUMBER if self.edges else None

    @property
    def tests_spelling(self) -> bool:
        return bool(self.literals)

    @property
    def literals(self) -> tuple[str, ...]:
        return texts_among(self.values)

    def expected(self) -> str:
        return "the usual distribution"

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        """The rows in each bin but the last, and then all rows that have a value."""
        column = self.column(batch)
        listed = [predicate.sql for _, predicate in self._bins(column)[:-1]]
        return [*listed, self._present(column)]

    def total_variation(self, counts: Sequence[int]) -> float:
        """The distance from the usual shares, given the counts of the `row_sets`."""
        return sum(max(share - usual, 0) for _, share, usual in self._shares(counts))

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        """The violations are the rows of the bin whose share grew most."""
        if counts[-1] < FEWEST_VALUES:
            return Measure(0.0, f"only {plural(counts[-1], 'value')}")
        column, shares = self.column(batch), self._shares(counts)
        at = max(range(len(shares)), key=lambda at: shares[at][1] - shares[at][2])
        count, share, usual = shares[at]
        label, predicate = self._bins(column)[at]
        distance = self.total_variation(counts)
        return Measure(
            distance,
            f"{percent(distance)} in other bins",
            count,
            f"{predicate.sql} AND {self._present(column)}",
            detail=f"{label} has {percent(share)}, usually {percent(usual)}",
        )

    def _present(self, column: Column) -> str:
        """SQL for the cells that are in some bin. An invalid cell is `other`, but in no range."""
        return f"NOT {column.missing}" if self.values else f"{column.value} IS NOT NULL"

    def _bins(self, column: Column) -> list[tuple[str, Predicate]]:
        """The label and the predicate of each bin, in the order of `shares`."""
        if self.edges:
            ranges = ColumnBins.of_ranges(ordered(column, Kind.NUMBER), self.edges)
            return _first_bins(ranges, len(self.edges) + 1)
        listed = [
            each
            for subject, values in comparable(column, self.values)
            for each in _first_bins(ColumnBins.of_values(subject, values), len(values))
        ]
        return [*listed, ("other", Not(Or(tuple(predicate for _, predicate in listed))))]

    def _shares(self, counts: Sequence[int]) -> list[tuple[int, float, float]]:
        """Each bin's count, its share and its usual share."""
        *listed, present = counts
        usual = (share / sum(self.shares) for share in (*self.shares, 0.0))
        pairs = zip([*listed, present - sum(listed)], usual, strict=False)
        return [(count, count / present, share) for count, share in pairs]


def _first_bins(bins: ColumnBins, count: int) -> list[tuple[str, Predicate]]:
    return [(bins.bins[at].label, bins.predicate(at)) for at in range(count)]
