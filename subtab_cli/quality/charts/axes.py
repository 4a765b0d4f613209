"""How a column's cells fall into the bins of a chart."""

import calendar
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from subtab_cli.columns import places
from subtab_cli.columns.semantic_types import HigherType
from subtab_cli.quality import cuts
from subtab_cli.quality.results import ColumnProfile
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.crosstabs import Coding, interval
from subtab_cli.table.scans.statistics import TOP, Spread, quantiles
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import lookup
from subtab_cli.words import exact

_BARS = 24
_MOMENTS = 60
_DEGREES = 64
#: Text whose commonest values hold less than this share of it is drawn by its length.
_TELLING = 0.05
#: For each cycle of the calendar: its bins, and SQL for the bin of a moment.
CYCLES = {
    "month": (calendar.month_abbr[1:], "month({}) - 1"),
    "weekday": (calendar.day_abbr[:], "isodow({}) - 1"),
    "hour": ([f"{hour:02}h" for hour in range(24)], "hour({})"),
}

Shape = Literal["ranges", "moments", "steps", "names", "states", "countries"]


@dataclass(frozen=True)
class Axis:
    """A column's bins, and after them one for each of `extras`: invalid, missing or infinite.

    Ranges and moments lie between their `marks`, of which an empty one is an open end. Other
    shapes have a mark for each bin; names and places end with a bin for all other values.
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
class Charted:
    """The axes that one column can have."""

    profile: ColumnProfile
    cells: EncodedColumn
    type: HigherType | None

    def usual(self) -> Axis:
        summary = self.profile.summary
        if summary.spread is not None:
            return self._values(summary.spread) or self._ranges(summary.spread)
        common = sum(count for _, count in summary.top)
        return self._lengths() if 0 < common < _TELLING * summary.valid else self.names(TOP)

    def names(self, most: int) -> Axis:
        summary = self.profile.summary
        top = [text for text, _ in summary.top[:most]]
        sql = lookup(
            summary.column.text, {text: at for at, text in enumerate(top)}, str(len(top)), "INTEGER"
        )
        return self._axis("names", [*top, "all others"], sql)

    def cycle(self, name: str) -> Axis:
        marks, sql = CYCLES[name]
        bin_ = f"coalesce({sql.format(self.cells.column.value)}, 0)"
        return self._axis("steps", marks, bin_, f"by {name}")

    def degrees(self, other: "Charted") -> Axis:
        """A latitude or longitude between two open ends, in the same steps as the `other`."""
        (low, high), (start, end) = self._core(), other._core()
        marks = cuts.multiples(low, high, cuts.step(max(high - low, end - start, 1e-3) / _DEGREES))
        return self._between(self.cells.column.number, marks, True, True)

    def places(self) -> Axis | None:
        """States by their name or FIPS code, or countries by their ISO number."""
        name, text = self.profile.type, self.cells.column.text
        if name == "FIPS code":
            ids = {f"{code:02}": f"{code:02}" for code in range(1, 79)}
            key = (
                f"lpad(CASE WHEN length({text}) > 3 THEN left({text}, -3) ELSE {text} END, 2, '0')"
            )
        elif name in ("US state", "country"):
            ids = _state_names() if name == "US state" else _country_numbers()
            key = places.folded_sql(text)
        else:
            return None
        marks = {id_: at for at, id_ in enumerate(sorted(set(ids.values())))}
        sql = lookup(
            key, {spelling: marks[id_] for spelling, id_ in ids.items()}, str(len(marks)), "INTEGER"
        )
        return self._axis("countries" if name == "country" else "states", [*marks, ""], sql)

    def _values(self, spread: Spread) -> Axis | None:
        """A bin for each value, if they are few."""
        column, summary = self.cells.column, self.profile.summary
        if column.kind is Kind.INTEGER and spread.high - spread.low <= 31:
            values = sorted({spread.low + at for at in range(int(spread.high - spread.low) + 1)})
        elif self.cells.ordered and len(self.cells.values) == summary.distinct <= _BARS // 2:
            values = self.cells.values[np.isfinite(self.cells.values)].tolist()
        else:
            return None
        sql = interval(column.number, values[1:])
        return self._axis("steps", list(map(column.spell, values)), sql)

    def _ranges(self, spread: Spread) -> Axis:
        column = self.cells.column
        (low, high), note = self._core(), ""
        if column.kind.temporal:
            marks = cuts.calendar(low, high, _MOMENTS, 86400 if column.kind is Kind.DATE else 1)
        elif (least := self._least_if_skewed(spread)) is not None:
            marks, note = cuts.growing(least, spread.high, _BARS), "log scale"
        else:
            marks = cuts.even(low, high, _BARS, column.kind is Kind.INTEGER)
        while len(marks) > 2 and marks[-2] > spread.high:
            marks.pop()
        below, above = spread.low < marks[0], spread.high >= marks[-1]
        return self._between(column.number, marks, below, above, note, column.spell)

    def _core(self) -> tuple[float, float]:
        """The range, without an end so far out that it would squeeze the rest into a few bars."""
        spread = self.profile.summary.spread
        assert spread is not None
        if not self.cells.ordered or not len(self.cells.values):
            return spread.low, spread.high
        values = np.clip(self.cells.values, spread.low, spread.high)
        low, high = quantiles(values, self.cells.counts, [0.01, 0.99]).tolist()
        slack = (high / 2 - low / 2) or np.inf
        return (
            spread.low if low - spread.low <= slack else low,
            spread.high if spread.high - high <= slack else high,
        )

    def _least_if_skewed(self, spread: Spread) -> float | None:
        """Where a log scale starts, if equal steps would put most rows into the first bars."""
        if spread.low < 0 or not self.cells.ordered:
            return None
        positive = (self.cells.values > 0) & np.isfinite(self.cells.values)
        if not positive.any():
            return None
        values, counts = self.cells.values[positive], self.cells.counts[positive]
        least, middle, most = quantiles(values, counts, [0.01, 0.5, 0.99]).tolist()
        return least if most > 12 * middle and spread.high > 200 * least else None

    def _lengths(self) -> Axis:
        sampled = list(map(len, self.cells.values)) or [1]
        low, high = np.quantile(sampled, [0, 0.99]).tolist()
        length = f"length({self.cells.column.text})"
        if high - low < _BARS // 3:
            # Between two ticks, a wide bar would not show which length it stands for.
            sizes = range(int(low), int(high) + 1)
            labels = [f"<{sizes[0]}", *map(str, sizes), f">{sizes[-1]}"]
            return self._axis("steps", labels, interval(length, [*sizes, sizes.stop]), "length")
        marks = cuts.even(low, high, _BARS, whole=True)
        return self._between(length, marks, marks[0] > 1, True, "length")

    def _between(
        self,
        number: str,
        marks: list[float],
        below: bool,
        above: bool,
        note: str = "",
        spell: Callable[[float], str] = exact,
    ) -> Axis:
        sql = interval(number, marks[0 if below else 1 : None if above else -1])
        shape: Shape = "moments" if self.cells.column.kind.temporal else "ranges"
        return self._axis(shape, [*[""] * below, *map(spell, marks), *[""] * above], sql, note)

    def _axis(self, shape: Shape, marks: Sequence[str], sql: str, note: str = "") -> Axis:
        column, summary = self.cells.column, self.profile.summary
        invalid = self.type.rejects(column) if self.type else column.invalid
        tests = {
            "invalid": self.profile.invalid and invalid,
            "missing": summary.missing and column.missing,
            "infinite": summary.infinite and f"isinf({column.number})",
        }
        extras = tuple(name for name, test in tests.items() if test)
        bins = len(marks) - (shape in ("ranges", "moments"))
        cases = "".join(f"WHEN {tests[name]} THEN {at} " for at, name in enumerate(extras, bins))
        coding = Coding(f"CASE {cases}ELSE {sql} END" if extras else sql, bins + len(extras))
        return Axis(column.name, shape, tuple(marks), extras, coding, note)


def _state_names() -> dict[str, str]:
    return {spelling: forms["name"] for spelling, forms in places.us_states().items()}


def _country_numbers() -> dict[str, str]:
    import pycountry

    numbers = {country.alpha_2: country.numeric for country in pycountry.countries}
    return {spelling: numbers[forms["code"]] for spelling, forms in places.countries().items()}
