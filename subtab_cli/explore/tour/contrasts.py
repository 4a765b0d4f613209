"""What sets a segment apart: the columns in which it differs most from a larger set of rows."""

from dataclasses import replace
from functools import cache

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.result import ColumnContrast, Lean
from subtab_cli.explore.tour.space import SegmentSpace
from subtab_cli.segments.targets import TargetMeasure
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.words import needed_digits, rounded

#: About as many as fit on one line.
MOST_CONTRASTS = 4
#: A column is a contrast if its total variation distance from the baseline exceeds sampling
#: noise by this much. Chosen by experiment.
_MIN_DIFFERENCE = 0.1
#: The weight of a column that an already mentioned one determines. It may still come last.
_REDUNDANT_WEIGHT = 0.01
#: A mean rank this many standard deviations from the table's is called low or high.
_LEAN_DEVIATIONS = 0.25
#: Low, middle and high need at least this many ordered bins.
_LEAN_BINS = 3
#: The significant digits of a median, unless more are needed to tell two apart.
_DIGITS = 3


class Contraster:
    """Finds the contrasts of segments in one space."""

    def __init__(self, space: SegmentSpace) -> None:
        self.space = space
        self._numbers = cache(self._read_numbers)
        self._median = cache(self._find_median)

    def contrasts(self, segment: Description, baseline: Description) -> tuple[ColumnContrast, ...]:
        """The columns in which a segment differs most from a baseline, strongest first.

        A column counts for less the more redundant it is with a condition or an earlier contrast.
        """
        space = self.space
        histogram, base = space.histograms([segment, baseline])
        size, base_size = space.sizes([segment, baseline])
        overall = base / base_size
        gains = np.maximum(histogram / size - overall, 0) * space.items.contrasting
        distance = space.measures.by_column(gains)
        noise = space.measures.by_column(np.sqrt(overall * (1 - overall) / size)) / 2
        # A segment that is much of its baseline cannot be far from it, so the threshold is for the
        # distance from the baseline's other rows.
        least = _MIN_DIFFERENCE * max(1 - size / base_size, _MIN_DIFFERENCE)
        strength = np.where(distance - noise >= least, distance - noise, 0)
        named = list(space.items.by_column(segment))
        chosen: list[ColumnContrast] = []
        strength[named] = 0
        while strength.any() and len(chosen) < MOST_CONTRASTS:
            explained = space.variation.redundancy[named].max(axis=0, initial=0)
            column = int((strength * (1 + _REDUNDANT_WEIGHT - explained)).round(9).argmax())
            found = self._contrast(histogram, base, column)
            chosen.append(replace(found, medians=self._medians(found, column, segment, baseline)))
            named.append(column)
            strength[column] = 0
        return tuple(chosen)

    def _contrast(self, histogram: Ints, base: Ints, column: int) -> ColumnContrast:
        items, own = self.space.items, self.space.items.within(column)
        counts, ranked = histogram[own], items.ranked[own]
        shares, overall = counts / counts.sum(), base[own] / base[own].sum()
        top = int(((shares - overall) * items.contrasting[own]).argmax())
        gain = items.names[column], items.label(own[top]), float(shares[top]), float(overall[top])
        if not ranked[top] or ranked.sum() < _LEAN_BINS:
            return ColumnContrast(*gain, None, ())
        lifts = tuple((counts / (overall * counts.sum() + 1))[ranked].round(3).tolist())
        positions = self.space.measures.positions[own]
        rank = (
            shares @ positions / shares[ranked].sum() - overall @ positions / overall[ranked].sum()
        )
        lean: Lean = "middle" if abs(rank) < _LEAN_DEVIATIONS else "high" if rank > 0 else "low"
        # With uneven bins, or a peak at each end, the word can contradict the lifts. The contrast
        # then names only its bin.
        peak = int(np.argmax(lifts)) / (len(lifts) - 1)
        agrees = {"low": peak <= 0.5, "middle": 0 < peak < 1, "high": peak >= 0.5}[lean]
        return ColumnContrast(*gain, lean, lifts) if agrees else ColumnContrast(*gain, None, ())

    def _medians(
        self, found: ColumnContrast, column: int, segment: Description, baseline: Description
    ) -> tuple[str, str] | None:
        bins = self.space.items.bins[column]
        if found.lean not in ("low", "high") or bins.transform:
            return None
        own, other = self._median(column, segment), self._median(column, baseline)
        if not (own < other if found.lean == "low" else own > other):
            return None
        digits = max(_DIGITS, needed_digits(min(own, other), max(own, other)) - 1)
        texts = _spelled(bins.column, own, digits), _spelled(bins.column, other, digits)
        return texts if texts[0] != texts[1] else None

    def _find_median(self, column: int, segment: Description) -> float:
        """The lower median, which is one of the column's values, or NaN if there is none."""
        numbers = self._numbers(column)[self.space.members(segment)]
        numbers = numbers[np.isfinite(numbers)]
        middle = (len(numbers) - 1) // 2
        return float(np.partition(numbers, middle)[middle]) if len(numbers) else np.nan

    def _read_numbers(self, column: int) -> Floats:
        assert self.space.sample
        return TargetMeasure(self.space.items.bins[column].column).numbers(self.space.sample)


def _spelled(column: Column, number: float, digits: int) -> str:
    """
    >>> [_spelled(Column("x", "DOUBLE"), number, 3) for number in (0.12345, 2013, 54321.5)]
    ['0.123', '2013', '54,322']
    """
    if column.kind.temporal:
        spelled = column.spell(number // 1)
        return spelled.partition(" ")[0] if column.kind is Kind.TIMESTAMP else spelled
    return rounded(number, max(digits, len(f"{abs(number):.0f}")) if abs(number) < 1e4 else digits)
