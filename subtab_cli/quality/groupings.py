"""The ways in which a column's values fall into a few groups, for views and for `--by`."""

import calendar
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.binning.edges import roundest
from subtab_cli.binning.fit import finite_values
from subtab_cli.columns.semantic_types import Conversion, HigherType
from subtab_cli.quality import cuts
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.table.schema.column import Column, Kind

MOST_GROUPS = 12
_DAY = 86400
_YEAR = 365.25 * _DAY


@dataclass(frozen=True, eq=False)
class Grouping:
    """`assign` gives distinct values their positions in `groups`."""

    column: str
    name: str
    groups: Sequence[str]
    assign: Callable[[Array], Ints]

    @property
    def labels(self) -> list[str]:
        return [*self.groups, "invalid", "missing"]

    def words(self, at: int) -> str:
        by = "" if self.name in ("value", "range", "quantile") else f" (by {self.name})"
        group = self.labels[at] if len(self.labels[at]) <= 40 else self.labels[at][:39] + "…"
        sign = "is" if group in ("missing", "invalid", "other") else "="
        if bound := re.fullmatch(r"(<|>=)(-?\d.*)", group):
            sign, group = bound.groups()
        return f"{self.column}{by} {sign} {group}"

    def codes(self, cells: EncodedColumn) -> Ints:
        """Each row's position in `labels`, for any sample of the column."""
        size = len(self.groups)
        return np.append(self.assign(cells.values), [size, size + 1]).astype(np.uint8)[cells.codes]


def groupings(cells: EncodedColumn, type_: HigherType | None = None) -> Iterator[Grouping]:
    """The groupings that suit a column, the plainest first."""
    column = cells.column
    if not cells.ordered or len(cells.values) <= MOST_GROUPS:
        yield _by_value(cells, "value", _spelling(column))
    elif column.kind.temporal:
        yield from _by_calendar(cells)
    else:
        yield from _by_range(cells)
    for name, coarser in type_.groupings.items() if type_ else ():
        yield _by_value(cells, name, _spelling(column, coarser))


def _spelling(column: Column, then: Conversion | None = None) -> Callable[[Array], list[str]]:
    def spell(values: Array) -> list[str]:
        texts = values.tolist() if values.dtype == object else list(map(column.spell, values))
        return [then(text) or "other" for text in texts] if then else texts

    return spell


def _by_value(cells: EncodedColumn, name: str, spell: Callable[[Array], list[str]]) -> Grouping:
    values, counts = cells.values, cells.counts
    if name != "value":
        values, at = np.unique(np.array(spell(values), dtype=object), return_inverse=True)
        counts = np.bincount(at, counts)
    if not cells.ordered or name != "value":
        common = np.argsort(-counts, kind="stable")[:MOST_GROUPS]
        values = values[common[counts[common] > 1] if len(values) > MOST_GROUPS else common]
    groups = spell(values) if name == "value" else values.tolist()
    place = {group: at for at, group in enumerate(groups)}

    def assign(values: Array) -> Ints:
        return np.array([place.get(text, len(groups)) for text in spell(values)], dtype=int)

    return Grouping(cells.column.name, name, [*groups, "other"], assign)


def _by_range(cells: EncodedColumn) -> Iterator[Grouping]:
    values, counts = finite_values(cells)
    low, high = float(values[0]), float(values[-1])
    if 1e-300 < high - low < math.inf:
        step = cuts.step((high - low) / MOST_GROUPS, whole=True)
        yield _ranges(cells.column, "range", cuts.multiples(low, high, step)[1:-1])
    shares = [(at + slack) / 8 for at in range(1, 8) for slack in (-0.25, 0, 0.25)]
    around = quantiles(values, counts, shares).reshape(-1, 3).tolist()
    kind = cells.column.kind
    edges = {roundest(a, b, c, kind) if a < c else b for a, b, c in around}
    edges = {float(math.ceil(edge)) for edge in edges} if kind is Kind.INTEGER else edges
    yield _ranges(cells.column, "quantile", sorted(edges - {low}) or [float(values[1])])


def _ranges(column: Column, name: str, edges: Sequence[float]) -> Grouping:
    ends = [_brief(column.spell(edge)) for edge in edges]
    inner = (f"{low} to <{high}" for low, high in pairwise(ends))
    groups = [f"<{ends[0]}", *inner, f">={ends[-1]}"] if ends else ["all"]
    return Grouping(column.name, name, groups, lambda x: np.searchsorted(edges, x, "right"))


def _brief(number: str) -> str:
    """
    >>> [_brief(text) for text in ("1500000000", "300000000", "2500000", "20000")]
    ['1500M', '300M', '2500000', '20000']
    """
    return re.sub(r"^(-?\d+)000000$", r"\1M", number)


def _whole(seconds: Floats) -> Ints:
    return np.clip(seconds, -1e14, 1e14).astype(np.int64)


def _months(seconds: Floats) -> Ints:
    return _whole(seconds).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)


def _cycle(column: str, name: str, groups: list[str], assign: Callable[[Array], Ints]) -> Grouping:
    """An infinite date has no month, weekday or hour."""
    return Grouping(
        column, name, [*groups, "infinite"], lambda x: np.where(np.isinf(x), len(groups), assign(x))
    )


def _by_calendar(cells: EncodedColumn) -> Iterator[Grouping]:
    column, name = cells.column, cells.column.name
    values, counts = finite_values(cells)
    low, high = quantiles(np.clip(values, -1e14, 1e14), counts, [0.005, 0.995])
    if high - low > 2 * _YEAR:
        first, last = (_months(np.array([low, high])) // 12 + 1970).tolist()
        step = next(n for n in (1, 2, 5, 10, 50, 500, 10**6) if last - first <= n * MOST_GROUPS)
        starts = range(first // step * step + step, last + 1, step)
        spans = [str(year) if step == 1 else f"{year} to {year + step - 1}" for year in starts]
        groups = [f"before {starts.start}", *spans[:-1], *(f"from {year}" for year in starts[-1:])]
        yield Grouping(
            name,
            "year",
            groups,
            lambda x: np.searchsorted(starts, _months(x) // 12 + 1970, "right"),
        )
    elif column.kind is not Kind.TIME:
        marks = np.linspace(low, high, MOST_GROUPS - 1)[1:-1].tolist()
        slack = (high - low) / MOST_GROUPS / 2 or 1
        edges = {roundest(mark - slack, mark, mark + slack, column.kind) for mark in marks}
        yield _ranges(column, "range", sorted(edges))
    if high - low > 90 * _DAY:
        yield _cycle(name, "month", calendar.month_abbr[1:], lambda x: _months(x) % 12)
    if high - low > 7 * _DAY:
        yield _cycle(name, "weekday", calendar.day_abbr[:], lambda x: (_whole(x) // _DAY + 3) % 7)
    if column.kind is not Kind.DATE and (_whole(values) % _DAY).any():
        hours = [f"{hour:02}:00 to {hour + 1:02}:59" for hour in range(0, 24, 2)]
        yield _cycle(name, "hour", hours, lambda x: _whole(x) % _DAY // 7200)
