"""Checks that are judged on the seeded sample, which is the whole of a small batch.

`near` and `one_spelling` compare a batch with itself, so drift that moves all rows passes them.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.quality.checks.check import Batch, CannotRunError, Check, Measure, fine_percent
from subtab_cli.quality.checks.row_checks import FEWEST_VALUES, ordered, spell
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.schema.formats import MISSING_WORDS
from subtab_cli.table.sql import ROW, among
from subtab_cli.words import listing, plural

#: A running median takes this many rows on either side, so two bad rows in five do not move it.
_NEIGHBOURS = 2
#: What programs write in a cell when they have no value for it.
_NO_VALUE = re.compile(r"(?i)\W*(err(or)?|undefined|invalid|\[object object])\W*|#[A-Z/0]+[!?]")


@dataclass(frozen=True, kw_only=True)
class SampleCheck(Check):
    """A check that needs no scan of its own."""

    def needs_sample(self, column: Column) -> bool:
        return True

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        for name in self.reads:
            batch.column(name)
        if self.required_kind:
            ordered(self.column(batch), self.required_kind)
        return []

    def cells(self, batch: Batch) -> dict[str, EncodedColumn]:
        return {name: batch.cells[batch.column(name).name] for name in self.reads}

    def numbers(self, batch: Batch) -> Floats:
        """The column's finite values."""
        numbers = numbers_of(self.cells(batch)[self.columns[0]])
        return numbers[np.isfinite(numbers)]

    def of_flags(self, batch: Batch, flags: Flags) -> Measure:
        """The measure of the flagged rows of the sample."""
        rows, share = list(compress(batch.sampled, flags.tolist())), float(flags.mean())
        if not rows:
            return Measure(0.0, f"no {self.violation}", 0)
        where = f" in a sample of {len(flags):,}" if len(flags) < batch.table.size else ""
        found = f"{plural(len(rows), self.violation)}{where} ({fine_percent(share)})"
        return Measure(share, found, len(rows), among(ROW, rows, "BIGINT"))


def numbers_of(cells: EncodedColumn) -> Floats:
    """Each row's finite number, or else NaN."""
    if not cells.ordered:
        return np.full(len(cells.codes), np.nan)
    numbers = cells.numbers
    return np.where(np.isfinite(numbers), numbers, np.nan)


@dataclass(frozen=True, kw_only=True)
class Median(SampleCheck):
    """Bounds on the median of the values other than zero, which find a column in another unit."""

    key = "median"
    min: float | None = None
    max: float | None = None

    def __post_init__(self) -> None:
        if self.min is None and self.max is None:
            raise ValueError("needs min or max")

    @property
    def required_kind(self) -> Kind:
        return Kind.NUMBER

    def expected(self) -> str:
        bounds = {"at least": self.min, "at most": self.max}
        words = (f"{word} {spell(bound)}" for word, bound in bounds.items() if bound is not None)
        return f"a median of {' and '.join(words)}"

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        numbers = self.numbers(batch)
        if len(numbers := numbers[numbers != 0]) < FEWEST_VALUES:
            return Measure(0.0, f"only {plural(len(numbers), 'value')}")
        median = float(np.median(numbers))
        low = self.min is not None and median < self.min
        if low or (self.max is not None and median > self.max):
            return Measure(1.0, f"a {'lower' if low else 'higher'} one", detail=f"{median:.6g}")
        return Measure(0.0, "one within those bounds")


@dataclass(frozen=True, kw_only=True)
class Distinct(SampleCheck):
    """The most distinct values. A few new categories are drift, but garbled cells add many."""

    key, shorthand = "distinct", "max"
    max: int

    def expected(self) -> str:
        return f"at most {plural(self.max, 'distinct value')}"

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        count = len(self.cells(batch)[self.columns[0]].values)
        return Measure(float(count > self.max), plural(count, "distinct value"))


@dataclass(frozen=True, kw_only=True)
class Near(SampleCheck):
    """Each value must be `within` a distance, or a `factor`, of what its batch suggests.

    That is the median of all rows, or of those with the same value in `by`. With `along`, it is the
    median of the nearest rows in that column's order. With `per`, it is that column's value times
    the median ratio of the two. A `factor` does not judge zeros.
    """

    key = "near"
    factor: float = 1.0
    within: float = 0.0
    by: str | None = None
    along: str | None = None
    per: str | None = None

    def __post_init__(self) -> None:
        if self.factor < 1 or self.within < 0 or (self.factor, self.within) == (1, 0):
            raise ValueError("needs a factor above 1, or within above 0")

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.columns, *filter(None, (self.by, self.along, self.per)))

    @property
    def required_kind(self) -> Kind:
        return Kind.NUMBER

    def expected(self) -> str:
        limits = [spell(self.within)] * (self.within > 0)
        limits += [f"a factor of {spell(self.factor)}"] * (self.factor > 1)
        usual = f"their usual ratio to {self.per}" if self.per else "the batch's median"
        usual = f"their neighbours along {self.along}" if self.along else usual
        return f"values within {' or '.join(limits)} of {usual}" + (
            f", for each {self.by}" if self.by else ""
        )

    def row_sets(self, batch: Batch) -> Sequence[Rows]:
        if self.per and not batch.column(self.per).kind.numeric:
            raise CannotRunError(f'"{self.per}" does not hold numbers')
        return super().row_sets(batch)

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        return self.of_flags(batch, self.outside(*self.compared(self.cells(batch))))

    def compared(self, cells: Mapping[str, EncodedColumn]) -> tuple[Floats, Floats]:
        """Each row's value, and what the batch suggests for it. Either may be NaN."""
        values = numbers_of(cells[self.columns[0]])
        if self.factor > 1:
            values = np.where(values == 0, np.nan, values)
        base = numbers_of(cells[self.per]) if self.per else np.ones(len(values))
        with np.errstate(all="ignore"):
            ratios = values / base
            known = np.flatnonzero(np.isfinite(ratios))
            groups = cells[self.by].codes[known] if self.by else np.zeros(len(known), int)
            order = cells[self.along].codes[known] if self.along else None
            usual = np.full(len(values), np.nan)
            usual[known] = _medians(ratios[known], groups, order)
            return values, usual * base

    def outside(self, values: Floats, usual: Floats) -> Flags:
        with np.errstate(all="ignore"):
            ratio, far = values / usual, np.abs(values - usual) > self.within
            return far & ((ratio > self.factor) | (ratio < 1 / self.factor) | (self.factor == 1))


def _medians(values: Floats, groups: Ints, order: Ints | None) -> Floats:
    """For each value, the median of its group, or of its nearest rows there in some order."""
    # Ties are broken at random, so that the order of the file's rows does not matter.
    ties = np.random.default_rng(0).permutation(len(values))
    ranked = np.lexsort((values, groups) if order is None else (ties, order, groups))
    values, groups = values[ranked], groups[ranked]
    first, end = groups.searchsorted(groups), groups.searchsorted(groups, "right")
    medians = np.empty(len(values))
    if order is None:
        medians[ranked] = values[(first + end) // 2]
        return medians
    # At either end of a group, the window slides inwards, so it keeps its size.
    size = np.minimum(2 * _NEIGHBOURS + 1, end - first)
    start = np.clip(np.arange(len(values)) - _NEIGHBOURS, first, end - size)
    steps = np.arange(2 * _NEIGHBOURS + 1)
    window = values[np.minimum(start[:, None] + steps, len(values) - 1)]
    window[steps >= size[:, None]] = np.inf
    medians[ranked] = np.sort(window)[np.arange(len(values)), size // 2]
    return medians


@dataclass(frozen=True, kw_only=True)
class OneSpelling(SampleCheck):
    """No text may be a damaged form of another in the batch, or stand for no value, as NULL does.

    A damaged form differs from a commoner text only in case, spaces, punctuation or accented
    letters, or is the start of a longer text, at the length at which most rows are cut so.
    """

    key = "one_spelling"

    @property
    def tests_spelling(self) -> bool:
        return True

    def expected(self) -> str:
        return "no other spelling of a value, no value cut short and no placeholder"

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        cells = self.cells(batch)[self.columns[0]]
        if cells.ordered:
            return Measure(0.0, "no text")
        texts, sizes = cells.values.tolist(), cells.counts.tolist()
        damaged = sorted(
            {*_respelled(texts, sizes), *_cut(texts, sizes)}, key=lambda at: -sizes[at]
        )
        measure = self.of_flags(batch, np.isin(cells.codes, damaged))
        examples = listing([f'"{texts[at]}"' for at in damaged], 3) if damaged else ""
        return Measure(measure.share, measure.found, measure.count, measure.rows, detail=examples)


def _respelled(texts: list[str], sizes: list[int]) -> list[int]:
    """The positions of placeholders, and of texts with the letters and digits of a commoner one."""
    seen, found = set(), []
    for at in sorted(range(len(texts)), key=lambda at: -sizes[at]):
        text = texts[at].strip().lower()
        # Signs are kept, since they tell A+ from A-. A text in another script is compared whole.
        plain = re.sub(r"[^a-z0-9+<>-]", "", text)
        folded = plain if 2 * len(plain) > len(text) else text
        if folded in seen or text in MISSING_WORDS or _NO_VALUE.fullmatch(texts[at]):
            found.append(at)
        seen.add(folded)
    return found


def _cut(texts: list[str], sizes: list[int]) -> list[int]:
    """The positions of texts that are the start of a longer one. `texts` are ascending."""
    starts = [at for at in range(len(texts) - 1) if texts[at + 1].startswith(texts[at])]
    rows: Counter[int] = Counter()
    for at in starts:
        rows[len(texts[at])] += sizes[at]
    length = max(rows, key=rows.__getitem__, default=0)
    return [at for at in starts if len(texts[at]) == length]
