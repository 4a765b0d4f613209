"""One column as the detectors see it, with what they have found in it so far."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.columns.semantic_types import SemanticType
from subtab_cli.quality.results import UNCOUNTED, Finding, Repair, Severity
from subtab_cli.table.predicates import Interval
from subtab_cli.table.sampling.encoded import MISSING, EncodedColumn
from subtab_cli.table.scans.statistics import ColumnSummary
from subtab_cli.table.scans.value_counts import ValueCounts
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import among, literal, lookup
from subtab_cli.words import shortened

#: How many examples a finding quotes.
EXAMPLES = 3
#: Numbers are codes if more than this share of them have leading zeros. Chosen by experiment.
_PADDED_SHARE = 0.05


@dataclass(eq=False)
class Field:
    """One column, with what earlier detectors have found in it.

    A detector claims the values that it flags, and later detectors skip them, so that one wrong
    cell gives one finding.
    """

    #: The column in the sample.
    cells: EncodedColumn
    #: The count of each value: in all rows if it is `complete`, and otherwise in the sample.
    tally: ValueCounts
    summary: ColumnSummary
    type: SemanticType | None
    #: The claimed texts and numbers, and SQL for the ranges that hold those numbers.
    claimed: set[str | float] = field(default_factory=set)
    claimed_ranges: list[str] = field(default_factory=list)
    #: The texts that stand for a missing value, such as "unknown".
    blanks: list[str] = field(default_factory=list)
    #: SQL for the missing values that a finding has explained.
    blamed_gaps: str | None = None
    #: Whether another column, which is not implied itself, determines this one in every row.
    implied: bool = False
    #: Whether `truth_discovery` has dealt with this column.
    voted: bool = False

    @property
    def column(self) -> Column:
        return self.tally.column

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_text(self) -> bool:
        return self.column.kind is Kind.TEXT

    @property
    def is_dated(self) -> bool:
        return self.column.kind in (Kind.DATE, Kind.TIMESTAMP)

    @cached_property
    def is_code(self) -> bool:
        """Whether the column's numbers are codes, judging by its type or by leading zeros."""
        if self.type:
            return self.type.bounds is None
        if not self.column.format:
            return False
        padded = [text for text in self.texts if text[0] == "0" and text[1:].isdigit()]
        return self.rows_of(padded) > _PADDED_SHARE * self.tallied

    @cached_property
    def texts(self) -> dict[str, int]:
        """The count of each text as it was typed, commonest first."""
        texts = self.tally.texts
        return dict(zip(texts, self.tally.counts[: len(texts)].tolist(), strict=True))

    @cached_property
    def tallied(self) -> int:
        """How many cells the tally counts."""
        return int(self.tally.counts.sum())

    def rows_of(self, texts: Iterable[str]) -> int:
        return sum(self.texts.get(text, 0) for text in texts)

    @property
    def claimed_numbers(self) -> list[float]:
        return [value for value in self.claimed if isinstance(value, float)]

    def open_texts(self) -> dict[str, int]:
        """The texts that no detector has claimed, and their counts."""
        if not self.claimed:
            return self.texts
        return {text: count for text, count in self.texts.items() if text not in self.claimed}

    def open_numbers(self) -> tuple[Floats, Ints]:
        """The finite values that no detector has claimed, ascending, and their counts."""
        values, counts = self.tally.ascending()
        taken = self.claimed_numbers
        free = ~np.isin(values, taken) if taken else slice(None)
        return values[free], counts[free]

    def open_cells(self) -> EncodedColumn:
        """The column in the sample, with the claimed values made missing."""
        cells = self.cells
        if not self.claimed:
            return cells
        taken = np.array([value in self.claimed for value in cells.values.tolist()] + [False] * 2)
        return replace(cells, codes=np.where(taken[cells.codes], MISSING, cells.codes))

    def signature(self, keys: "Sequence[Field]") -> str:
        """SQL that joins the texts of some keys and of this column, where a gap is empty."""
        gap = f"{self.column.missing} OR {among(self.column.text, self.blanks)}"
        own = f"CASE WHEN {gap} THEN '' ELSE {self.column.text} END"
        return " || '→' || ".join([*(key.column.text for key in keys), own])

    def flag_texts(
        self,
        kind: str,
        severity: Severity,
        message: str,
        texts: Sequence[str],
        *,
        rule: str | None = None,
        repair: Mapping[str, str] | str | None = None,
        certain: Collection[str] = (),
        suspect: bool = True,
    ) -> Finding:
        """A finding on the cells with these texts. It claims them, unless it is info.

        `rule` is SQL for such cells. It replaces the list if the tally is not complete, so that
        texts outside the sample are found too. `repair` is SQL for the right value, or maps texts
        to their right spelling. `certain` are the texts that the cleaning query may repair.
        """
        cell = self.column.text
        where = among(cell, texts)
        if rule and not self.tally.complete:
            taken = sorted(text for text in self.claimed if isinstance(text, str))
            where = f"({rule}) AND NOT {among(cell, taken)}" if taken else rule
        count = self.rows_of(texts) if self.tally.complete else UNCOUNTED
        right = repair if isinstance(repair, Mapping) else {}
        examples = tuple(
            f"{quoted(text)} → {quoted(right[text])}" if text in right else quoted(text)
            for text in texts[:EXAMPLES]
        )
        sql = repair if isinstance(repair, str) else lookup(cell, right, cell) if right else None
        suspects = (self.name,) if suspect and severity is not Severity.INFO else ()
        if severity is not Severity.INFO:
            self.claimed.update(texts)
        repairs = {self.name: sql} if sql else {}
        finding = Finding(
            kind, (self.name,), severity, count, message, where, examples, suspects, repairs
        )
        if not sql or not certain:
            return finding

        def part(own: Sequence[str], sure: bool) -> Repair:
            value = lookup(cell, {text: right[text] for text in own}, cell) if right else sql
            return Repair(self.name, among(cell, own), value, sure)

        graded = [part([text for text in texts if text in certain], True)]
        if rule and not self.tally.complete:
            graded += finding.steps
        elif doubtful := [text for text in texts if text not in certain]:
            graded.append(part(doubtful, False))
        return replace(finding, graded=tuple(graded))

    def flag_range(
        self, kind: str, severity: Severity, message: str, ranges: Sequence[tuple[float, float]]
    ) -> Finding:
        """A finding on the finite values in closed ranges. It claims them, unless it is info."""
        values, counts = self.open_numbers()
        inside = np.any([(values >= low) & (values <= high) for low, high in ranges], axis=0)
        number = self.column.number
        where = " OR ".join(_within(number, low, high) for low, high in ranges)
        if self.claimed_ranges:
            where = f"({where}) AND NOT ({' OR '.join(self.claimed_ranges)})"
        count = int(counts[inside].sum()) if self.tally.complete else UNCOUNTED
        flagged = values[inside]
        farthest = flagged[np.argsort(-np.abs(flagged / 2 - np.median(values) / 2), kind="stable")]
        examples = tuple(map(self.column.spell, farthest[:EXAMPLES].tolist()))
        suspects = () if severity is Severity.INFO else (self.name,)
        if suspects:
            self.claimed.update(flagged.tolist())
            self.claimed_ranges += (_within(number, low, high) for low, high in ranges)
        return Finding(kind, (self.name,), severity, count, message, where, examples, suspects)


def _within(number: str, low: float, high: float) -> str:
    """SQL for the finite values from `low` to `high`.

    This compares `Column.number`, as the tally does. A `Range` would round a bound to the column's
    type, and could then hold other rows than were counted.
    """
    interval = Interval(low, high, open_low=math.isinf(low), open_high=math.isinf(high))
    bounds = [("=", low)] if low == high else interval.comparisons()
    return f"({' AND '.join(f'{number} {sign} {literal(edge)}' for sign, edge in bounds)})"


def quoted(text: str, longest: int = 40) -> str:
    return f'"{shortened(text, longest)}"'
