"""Choosing the bins of a chart's axis, and the marks that the page draws along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from subtab_cli.binning import edges
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.transforms import CYCLES, LENGTH, STORED_TEXT, Transform
from subtab_cli.columns import places
from subtab_cli.columns.semantic_types import SemanticType
from subtab_cli.quality.results import ColumnProfile
from subtab_cli.table.predicates import STEPS
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.crosstabs import Coding
from subtab_cli.table.scans.statistics import TOP, Spread, quantiles
from subtab_cli.table.schema.column import Column, Kind

#: About the most bins in a histogram, in a time series, and along a side of a map.
_BARS, _PERIODS, _MAP_STEPS = 24, 60, 64
#: A map spans at least this many degrees, about 100 metres.
_LEAST_DEGREES = 1e-3
#: Integers get a bar each up to this spread, which covers the days of a month.
_MOST_INTEGER_SPREAD = 31
#: Text whose commonest values hold less than this share of its cells is drawn by its length.
_LEAST_TOP_SHARE = 0.05
#: The values between these quantiles set an axis's range, so that outliers do not.
_LOW_QUANTILE, _HIGH_QUANTILE = 0.01, 0.99
#: Nor do values that lie `_FAR` times the width of the bulk outside it. The bulk is all distinct
#: values but this share at each end.
_FAR, _BULK = 10, 0.1
#: The last second of the year 9999. Later marks cannot be spelled as dates.
_LAST_MOMENT = 253_402_300_799
#: A log scale is used if the high quantile is this many times the median, and the maximum this many
#: times the low quantile. Both were chosen by experiment.
_SKEW_FOR_LOG, _SPAN_FOR_LOG = 12, 200
#: The highest FIPS code of a US state or territory.
_LAST_STATE_CODE = 78

Shape = Literal["ranges", "moments", "steps", "names", "states", "countries"]


@dataclass(frozen=True)
class Axis:
    """A column's `ColumnBins` in the form that the page draws.

    `coding` numbers the bins of valid cells, and then one for each of `extras`: those of invalid,
    missing and infinite that the column has. Ranges and moments lie between their `marks`, where an
    empty mark is an open end. Other shapes have a mark for each bin. Names and places end with a
    bin for all other values.
    """

    column: str
    shape: Shape
    marks: tuple[str, ...]
    extras: tuple[str, ...]
    coding: Coding
    note: str = ""

    @property
    def ordered(self) -> bool:
        return self.shape in ("ranges", "moments", "steps")


@dataclass(frozen=True)
class ColumnAxes:
    """The axes that one column can have."""

    profile: ColumnProfile
    cells: EncodedColumn
    type: SemanticType | None

    def usual(self) -> Axis:
        """The axis of the column's own chart."""
        summary = self.profile.summary
        if summary.spread is not None:
            return self._values(summary.spread) or self._ranges(summary.spread)
        common = sum(count for _, count in summary.top)
        return self._lengths() if 0 < common < _LEAST_TOP_SHARE * summary.valid else self.names(TOP)

    def names(self, most: int) -> Axis:
        """A bin for each of the `most` commonest values."""
        top = [text for text, _ in self.profile.summary.top[:most]]
        bins = ColumnBins.of_values(self.cells.column, top, STORED_TEXT)
        return self._axis("names", [*top, "all others"], bins)

    def cycle(self, name: str) -> Axis:
        """A bin for each month, weekday or hour."""
        bins = ColumnBins.of_cycle(self.cells.column, CYCLES[name])
        return self._axis("steps", bins.labels[: bins.other], bins, f"by {name}")

    def degrees(self, other: "ColumnAxes") -> Axis:
        """A latitude or longitude between two open ends, in the same steps as the `other`."""
        (low, high), (start, end) = self._main_range(), other._main_range()
        step = edges.round_step(max(high - low, end - start, _LEAST_DEGREES) / _MAP_STEPS)
        return self._between(edges.multiples(low, high, step), True, True)

    def places(self) -> Axis | None:
        """States by their name or FIPS code, or countries by their ISO number."""
        name = self.profile.type
        if name == "FIPS code":
            ids = {f"{code:02}": f"{code:02}" for code in range(1, _LAST_STATE_CODE + 1)}
            transform = Transform("state", "VARCHAR", _state_code_sql)
        elif name in ("US state", "country"):
            ids = _state_names() if name == "US state" else _country_numbers()
            transform = Transform(name, "VARCHAR", lambda column: places.folded_sql(column.text))
        else:
            return None
        spellings: dict[str, list[str]] = {id_: [] for id_ in sorted(set(ids.values()))}
        for spelling, id_ in ids.items():
            spellings[id_].append(spelling)
        bins = ColumnBins.of_groups(self.cells.column, list(spellings.values()), transform)
        return self._axis("countries" if name == "country" else "states", [*spellings, ""], bins)

    def _values(self, spread: Spread) -> Axis | None:
        """A bin for each value, if they are few."""
        column, summary = self.cells.column, self.profile.summary
        if column.kind is Kind.INTEGER and spread.high - spread.low <= _MOST_INTEGER_SPREAD:
            values = sorted({spread.low + at for at in range(int(spread.high - spread.low) + 1)})
        elif self.cells.ordered and len(self.cells.values) == summary.distinct <= _BARS // 2:
            values = self.cells.values[np.isfinite(self.cells.values)].tolist()
        else:
            return None
        bins = ColumnBins.of_ranges(column, values[1:])
        return self._axis("steps", list(map(column.spell, values)), bins)

    def _ranges(self, spread: Spread) -> Axis:
        column = self.cells.column
        (low, high), note = self._main_range(), ""
        if column.kind.temporal:
            marks = edges.calendar_marks(low, high, _PERIODS, STEPS.get(column.kind, 1))
        elif (least := self._log_scale_start(spread)) is not None:
            marks, note = edges.log_marks(least, spread.high, _BARS), "log scale"
        else:
            marks = edges.linear_marks(low, high, _BARS, column.kind is Kind.INTEGER)
        last = _LAST_MOMENT if column.kind.temporal else np.inf
        while len(marks) > 2 and (marks[-2] > spread.high or marks[-1] > last):
            marks.pop()
        below, above = spread.low < marks[0], spread.high >= marks[-1]
        return self._between(marks, below, above, note)

    def _main_range(self) -> tuple[float, float]:
        """The minimum and maximum. One that is a far outlier is replaced by a quantile."""
        spread = self.profile.summary.spread
        assert spread is not None
        if not self.cells.ordered or not len(self.cells.values):
            return spread.low, spread.high
        values = np.clip(self.cells.values, spread.low, spread.high)
        # A placeholder such as 9999-12-31 may fill many rows, but is only one distinct value.
        start, end = np.quantile(values, [_BULK, 1 - _BULK], method="nearest").tolist()
        reach = _FAR * (end - start) or np.inf
        near = (values >= start - reach) & (values <= end + reach)
        shares = [_LOW_QUANTILE, _HIGH_QUANTILE]
        low, high = quantiles(values[near], self.cells.counts[near], shares).tolist()
        slack = (high / 2 - low / 2) or np.inf
        return (
            spread.low if low - spread.low <= slack else low,
            spread.high if spread.high - high <= slack else high,
        )

    def _log_scale_start(self, spread: Spread) -> float | None:
        """Where a log scale starts, if equal steps would put most rows into the first bars."""
        if spread.low < 0 or not self.cells.ordered:
            return None
        positive = (self.cells.values > 0) & np.isfinite(self.cells.values)
        if not positive.any():
            return None
        values, counts = self.cells.values[positive], self.cells.counts[positive]
        low, median, high = quantiles(values, counts, [_LOW_QUANTILE, 0.5, _HIGH_QUANTILE]).tolist()
        return low if high > _SKEW_FOR_LOG * median and spread.high > _SPAN_FOR_LOG * low else None

    def _lengths(self) -> Axis:
        texts = map("{:.0f}".format, self.cells.values) if self.cells.ordered else self.cells.values
        sampled = list(map(len, texts)) or [1]
        low, high = np.quantile(sampled, [0, _HIGH_QUANTILE]).tolist()
        if high - low < _BARS // 3:
            # A few bars are wide, so each gets its own label in place of ticks at its edges.
            sizes = list(map(float, range(int(low), int(high) + 2)))
            bins = ColumnBins.of_ranges(self.cells.column, sizes, LENGTH)
            return self._axis("steps", bins.labels[: bins.other + 1], bins, "length")
        marks = edges.linear_marks(low, high, _BARS, whole=True)
        return self._between(marks, marks[0] > 1, True, "length", LENGTH)

    def _between(
        self,
        marks: list[float],
        below: bool,
        above: bool,
        note: str = "",
        transform: Transform | None = None,
    ) -> Axis:
        """A bin between each two marks, and if asked one `below` the first and `above` the last."""
        inner = marks[0 if below else 1 : None if above else -1]
        bins = ColumnBins.of_ranges(self.cells.column, inner, transform)
        shape: Shape = "moments" if self.cells.column.kind.temporal else "ranges"
        spelled = map(bins.subject.spell, marks)
        return self._axis(shape, [*[""] * below, *spelled, *[""] * above], bins, note)

    def _axis(self, shape: Shape, marks: Sequence[str], bins: ColumnBins, note: str = "") -> Axis:
        column, summary = self.cells.column, self.profile.summary
        invalid = self.type.rejects(column) if self.type else column.invalid
        tests = {
            "invalid": self.profile.invalid and invalid,
            "missing": summary.missing and column.missing,
            "infinite": summary.infinite and f"isinf({column.number})",
        }
        extras = tuple(name for name, test in tests.items() if test)
        size, sql = len(marks) - (shape in ("ranges", "moments")), bins.valid_sql
        cases = "".join(f"WHEN {tests[name]} THEN {at} " for at, name in enumerate(extras, size))
        coding = Coding(f"CASE {cases}ELSE {sql} END" if extras else sql, size + len(extras))
        return Axis(column.name, shape, tuple(marks), extras, coding, note)


def _state_code_sql(column: Column) -> str:
    """SQL for a state's two digits. A county's FIPS code has three more after them."""
    text = column.text
    return f"lpad(CASE WHEN length({text}) > 3 THEN left({text}, -3) ELSE {text} END, 2, '0')"


def _state_names() -> dict[str, str]:
    return {spelling: forms["name"] for spelling, forms in places.us_states().items()}


def _country_numbers() -> dict[str, str]:
    import pycountry

    numbers = {country.alpha_2: country.numeric for country in pycountry.countries}
    return {spelling: numbers[forms["code"]] for spelling, forms in places.countries().items()}
