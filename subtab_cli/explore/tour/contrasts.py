"""What sets a segment apart: the columns in which it differs most from a larger set of rows."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.result import ColumnContrast, Lean
from subtab_cli.explore.tour.space import SegmentSpace
from subtab_cli.explore.tour.unions import unions_of
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.words import needed_digits, rounded

#: About as many as fit on one line.
MOST_CONTRASTS = 4
#: A column is a contrast if its total variation distance from the baseline exceeds sampling
#: noise by this much. Chosen by experiment.
_MIN_DIFFERENCE = 0.1
#: The weight of a column that an already mentioned one determines. It may still come last.
_REDUNDANT_WEIGHT = 0.01
#: The weight of a column's distance from the nearest segment, beside that from the baseline. With
#: more, the columns that mark a whole branch of the map went unmentioned.
_TELLING_APART = 0.4
#: A contrast names the bin that gains most, unless another loses over this many times as much.
_LOSS_RATIO = 2.5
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
        self._median = cache(self._find_median)

    def contrasts(
        self, segments: tuple[Description, ...], baseline: Description
    ) -> list[tuple[ColumnContrast, ...]]:
        """For each segment of a step, the columns in which it differs most from a baseline.

        A column counts for more if it also tells the segment from the one that is most like it.
        """
        space, found = self.space, []
        histograms = space.histograms(segments)
        base = space.histograms([baseline])[0] if baseline else space.whole
        shares = histograms / np.array(space.sizes(segments))[:, None]
        for at, segment in enumerate(segments):
            others = np.delete(shares, at, axis=0) if segments[1:] else shares
            gaps = space.measures.by_column(np.abs(others - shares[at])) / 2
            nearest = gaps[gaps.sum(axis=1).round(9).argmin()]
            columns = self._columns(segment, histograms[at], base, nearest) if segment else []
            plain = ((column, self._contrast(histograms[at], base, column)) for column in columns)
            found.append(
                tuple(
                    replace(each, medians=self._medians(each, column, segment, baseline))
                    for column, each in plain
                )
            )
        return found

    def _columns(
        self, segment: Description, histogram: Ints, base: Ints, apart: Floats
    ) -> list[int]:
        """The columns to mention, strongest first. `apart` is each one's distance to a neighbour.

        A column counts for less the more redundant it is with a condition or an earlier contrast.
        """
        space = self.space
        size, base_size = (each[space.items.within(0)].sum() for each in (histogram, base))
        overall = base / base_size
        gains = np.maximum(histogram / size - overall, 0) * space.items.contrasting
        distance = space.measures.by_column(gains)
        noise = space.measures.by_column(np.sqrt(overall * (1 - overall) / size)) / 2
        # A segment that is much of its baseline cannot be far from it, so its threshold is lower,
        # down to a half.
        least = _MIN_DIFFERENCE * max(1 - size / base_size, 0.5)
        strength = np.where(distance - noise >= least, distance - noise + _TELLING_APART * apart, 0)
        named = list(space.items.by_column(segment))
        chosen: list[int] = []
        strength[[*named, *space.restating, *space.code_ranges]] = 0
        while strength.any() and len(chosen) < MOST_CONTRASTS:
            explained = space.variation.redundancy[named].max(axis=0, initial=0)
            column = int((strength * (1 + _REDUNDANT_WEIGHT - explained)).round(9).argmax())
            chosen.append(column)
            named.append(column)
            strength[column] = 0
        return chosen

    def _contrast(self, histogram: Ints, base: Ints, column: int) -> ColumnContrast:
        items, own = self.space.items, self.space.items.within(column)
        counts, ranked = histogram[own], items.ranked[own]
        shares, overall = counts / counts.sum(), base[own] / base[own].sum()
        changes = (shares - overall) * items.contrasting[own]
        top = int(changes.argmax())
        if -changes.min() > _LOSS_RATIO * changes[top]:
            top = int(changes.argmin())
        (named,) = unions_of(items, (own[top],))
        gain = named.column, named.label, named.words, float(shares[top]), float(overall[top])
        if not ranked[top] or ranked.sum() < _LEAN_BINS or column in self.space.codes:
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
        if not 0 < (other - own if found.lean == "low" else own - other) < np.inf:
            return None
        digits = max(_DIGITS, needed_digits(min(own, other), max(own, other)) - 1)
        texts = _spelled(bins.column, own, digits), _spelled(bins.column, other, digits)
        return texts if texts[0] != texts[1] else None

    def _find_median(self, column: int, segment: Description) -> float:
        """The lower median, which is one of the column's values, or NaN if no double holds it."""
        cells = self._cells[self.space.items.names[column]]
        codes = cells.codes[self.space.members(segment)]
        codes = codes[codes >= 0]
        if not len(codes) or cells.values.dtype == object:
            return np.nan
        middle = (len(codes) - 1) // 2
        return float(cells.values[np.partition(codes, middle)[middle]])

    @cached_property
    def _cells(self) -> dict[str, EncodedColumn]:
        assert self.space.sample
        return {cells.column.name: cells for cells in self.space.sample.cells}


def _spelled(column: Column, number: float, digits: int) -> str:
    """
    >>> [_spelled(Column("x", "DOUBLE"), number, 3) for number in (0.12345, 2013, 54321.5)]
    ['0.123', '2013', '54,322']
    """
    if column.kind.temporal:
        spelled = column.spell(number // 1)
        return spelled.partition(" ")[0] if column.kind is Kind.TIMESTAMP else spelled
    return rounded(number, max(digits, len(f"{abs(number):.0f}")) if abs(number) < 1e4 else digits)
