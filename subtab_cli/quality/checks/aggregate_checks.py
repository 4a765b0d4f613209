"""Checks that judge a column or the table as a whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from subtab_cli.binning.bins import range_label
from subtab_cli.quality.checks.check import (
    Batch,
    Check,
    Measure,
    fine_percent,
    offenders,
)
from subtab_cli.quality.checks.row_checks import Category, among, ordered, spell, texts_among
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import literal
from subtab_cli.words import listing, percent, plural

#: Shares of fewer values than this say nothing.
FEWEST_VALUES = 10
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

    def questions(self, batch: Batch) -> Sequence[Rows]:
        return []

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        size = batch.table.size
        nearest = max(self.min or 0, size if self.max is None else min(size, self.max))
        return Measure(abs(size - nearest) / max(nearest, 1), plural(size, "row"))


@dataclass(frozen=True, kw_only=True)
class NoOtherColumns(Check):
    key, arity = "no_other_columns", range(1)

    def expected(self) -> str:
        return "only the columns that the checks name"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        return []

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        others = [name for name in batch.table.names if name.lower() not in batch.listed]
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
    def wants(self) -> Kind:
        return Kind.TIMESTAMP

    def expected(self) -> str:
        return f"{'a value' if self.tolerate == 1 else 'values'} from the last {self.within}"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        column = ordered(self.column(batch), self.wants)
        since = self._since().timestamp() - (86400 if column.kind is Kind.DATE else 0)
        # A day ahead allows for time zones. A date beyond that must not keep a table fresh.
        until = datetime.now(UTC).timestamp() + 86400
        return [f"{column.number} < {since}", f"{column.number} BETWEEN {since} AND {until}"]

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        older, recent = answers
        found = f"{plural(recent, 'recent row') if recent else 'no recent row'} and {older:,} older"
        measure = replace(offenders(batch, questions[0], older), found=found, broken=not recent)
        return measure if recent else replace(measure, share=1.0)


@dataclass(frozen=True, kw_only=True)
class TopShare(Check):
    """The share of a column's values that its commonest has: too much if it is stuck."""

    key, shorthand = "top_share", "max"
    min: float = 0.0
    max: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.min <= self.max <= 1:
            raise ValueError("takes shares from 0 to 1")

    def samples(self, column: Column) -> bool:
        return True

    def expected(self) -> str:
        if self.min:
            most = f" and at most {fine_percent(self.max)}" if self.max < 1 else ""
            return f"one value in at least {fine_percent(self.min)}{most} of the filled cells"
        return f"no one value in more than {fine_percent(self.max)} of the filled cells"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        cells = batch.cells[self.column(batch).name]
        column, present = cells.column, f"NOT {cells.column.missing}"
        if not len(cells.values):
            return ["false", "false"]
        top = cells.values[cells.counts.argmax()]
        subject = column.number if cells.ordered else f"({column.value})::VARCHAR"
        return [f"{subject} = {literal(top)}", present]

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        top, present = answers
        if present < FEWEST_VALUES:
            return Measure(0.0, f"only {plural(present, 'value')}")
        share = top / present
        found = f"the commonest in {fine_percent(share)}"
        if share < self.min:
            others = f"({questions[0]}) IS NOT true AND {questions[1]}"
            return Measure(self.min - share, found, present - top, others)
        return Measure(max(0.0, share - self.max), found, top, questions[0])


@dataclass(frozen=True, kw_only=True)
class Distribution(Check):
    """`shares` of the ranges between `edges`, or of `values` and then of all others.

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
        if min(self.shares) < 0 or not 0.9 <= sum(self.shares) <= 1.1:
            raise ValueError("needs shares that add up to 1")

    @property
    def wants(self) -> Kind | None:
        return Kind.NUMBER if self.edges else None

    @property
    def judges_text(self) -> bool:
        return bool(self.quoted)

    @property
    def quoted(self) -> tuple[str, ...]:
        return texts_among(self.values)

    def expected(self) -> str:
        return "the usual distribution"

    def questions(self, batch: Batch) -> Sequence[Rows]:
        """The rows in each bin, but for the last of categories, and then those with any value."""
        column = self.column(batch)
        if self.values:
            return [*(among(column, [value]) for value in self.values), f"NOT {column.missing}"]
        value = ordered(column, Kind.NUMBER).value
        return [*(f"{value} < {literal(edge)}" for edge in self.edges), f"{value} IS NOT NULL"]

    def shift(self, answers: Sequence[int]) -> float:
        """The total variation, from the counts of the rows in `questions`."""
        return sum(max(share - usual, 0) for _, share, usual in self._bins(answers))

    def measure(self, batch: Batch, questions: Sequence[Rows], answers: Sequence[int]) -> Measure:
        if answers[-1] < FEWEST_VALUES:
            return Measure(0.0, f"only {plural(answers[-1], 'value')}")
        bins, moved = self._bins(answers), self.shift(answers)
        at = max(range(len(bins)), key=lambda at: bins[at][1] - bins[at][2])
        (count, share, usual), (label, rows) = (
            bins[at],
            self._bin(self.column(batch), questions, at),
        )
        detail = f"{label} has {percent(share)}, usually {percent(usual)}"
        return Measure(moved, f"{percent(moved)} in other bins", count, rows, detail=detail)

    def _bins(self, answers: Sequence[int]) -> list[tuple[int, float, float]]:
        """Each bin's count, its share and its usual share."""
        counts = [b - a for a, b in pairwise([0, *answers])]
        if self.values:
            counts = [*answers[:-1], answers[-1] - sum(answers[:-1])]
        usual = (share / sum(self.shares) for share in (*self.shares, 0.0))
        return [(n, n / answers[-1], share) for n, share in zip(counts, usual, strict=False)]

    def _bin(self, column: Column, questions: Sequence[Rows], at: int) -> tuple[str, Rows]:
        if at < len(self.values):
            return spell(self.values[at]), questions[at]
        if self.values:
            return "other", f"({among(column, self.values)}) IS NOT true AND {questions[-1]}"
        low, high = (None, *self.edges, None)[at : at + 2]
        rows = f"{questions[at]} AND NOT ({questions[at - 1]})" if at else questions[0]
        return range_label(column, low, high), rows
