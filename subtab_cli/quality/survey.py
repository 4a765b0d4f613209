"""What the detectors are given: a table, and what is known of each column."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.columns.semantic_types import HigherType
from subtab_cli.quality.results import UNCOUNTED, Finding, Repair, Severity
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.joints import Joint
from subtab_cli.table.scans.statistics import ColumnSummary
from subtab_cli.table.scans.value_counts import ValueCounts
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import among, literal, lookup
from subtab_cli.table.table import Sample, Table

EXAMPLES = 3


@dataclass(eq=False)
class Field:
    """One column. Detectors run in turn, and each leaves alone what an earlier one `claimed`.

    `claimed` holds texts and numbers, `claimed_ranges` SQL for those numbers, and
    `blanks` the texts that stand for no value.
    `blamed_gaps` is SQL for the gaps that a finding has explained. A column is `implied` if
    another, which is not, fixes it in every row.
    """

    cells: EncodedColumn
    tally: ValueCounts
    summary: ColumnSummary
    type: HigherType | None
    claimed: set[str | float] = field(default_factory=set)
    claimed_ranges: list[str] = field(default_factory=list)
    blanks: list[str] = field(default_factory=list)
    blamed_gaps: str | None = None
    implied: bool = False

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
        """Whether the column's numbers name things, as a higher type or leading zeros show."""
        if not self.column.format and not self.type:
            return False
        padded = [text for text in self.texts if text[0] == "0" and text[1:].isdigit()]
        return self.type.bounds is None if self.type else self.rows_of(padded) > self.tallied / 20

    @cached_property
    def texts(self) -> dict[str, int]:
        """The tally's count of each cell as typed, commonest first."""
        texts = self.tally.texts
        return dict(zip(texts, self.tally.counts[: len(texts)].tolist(), strict=True))

    @cached_property
    def tallied(self) -> int:
        return int(self.tally.counts.sum())

    def rows_of(self, texts: Iterable[str]) -> int:
        return sum(map(self.texts.__getitem__, texts))

    @property
    def claimed_numbers(self) -> list[float]:
        return [value for value in self.claimed if isinstance(value, float)]

    def open_texts(self) -> dict[str, int]:
        if not self.claimed:
            return self.texts
        return {text: count for text, count in self.texts.items() if text not in self.claimed}

    def open_numbers(self) -> tuple[Floats, Ints]:
        """The finite values that no detector has claimed, ascending, and their counts."""
        values, counts = self.tally.ascending()
        taken = self.claimed_numbers
        free = ~np.isin(values, taken) if taken else slice(None)
        return values[free], counts[free]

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
        """A finding on the cells with these texts, which it claims unless it is mere info.

        `rule` is SQL that finds them, and their like beyond a tally that is not complete.
        `repair` is SQL, or the right text for some of them. It is `certain` for some texts.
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
        """A finding on the finite values within closed ranges. It claims them as above."""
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


@dataclass(frozen=True, eq=False)
class Survey:
    """`listed` is how many rows or values a finding may list before it is partial."""

    table: Table
    sample: Sample
    fields: tuple[Field, ...]
    listed: int
    joints: Sequence[Joint] = ()

    @property
    def text_fields(self) -> Iterable[Field]:
        return (own for own in self.fields if own.is_text and own.texts)

    @property
    def ordered_fields(self) -> Iterable[Field]:
        """The columns of measures and moments: no codes, and none that doubles blur."""
        return (
            own
            for own in self.fields
            if own.summary.spread and own.cells.ordered and not own.is_code
        )


def _within(number: str, low: float, high: float) -> str:
    if low == high:
        return f"{number} = {literal(low)}"
    above = f"{number} {'>' if np.isinf(low) else '>='} {literal(low)}"
    return f"({above} AND {number} {'<' if np.isinf(high) else '<='} {literal(high)})"


def quoted(text: str, longest: int = 40) -> str:
    return f'"{text}"' if len(text) <= longest else f'"{text[: longest - 1]}…"'
