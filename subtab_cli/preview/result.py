"""The sub-table that a preview returns, and how its rows' shares and rare cells are computed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.columns.idle import Idle
from subtab_cli.preview.highlights import Highlight
from subtab_cli.preview.score import Score
from subtab_cli.preview.shapes import ColumnShape
from subtab_cli.preview.targets import TargetCounts
from subtab_cli.preview.unusual import Unusual
from subtab_cli.results import Result
from subtab_cli.table.predicates import Predicate, Raw
from subtab_cli.table.scans.fetch import Records, Value
from subtab_cli.table.sql import ROW

Mark = Literal["", "missing", "invalid", "rare"]

#: A cell is rare if its bin holds less than this share of the rows.
RARE = 0.02
#: Shares are estimated from this many rows, which gives a standard error of at most 0.6%.
_ASSIGNED_ROWS = 8192
#: Distances that differ by less than this are tied. It absorbs float32 rounding.
_TIE = 1e-4
#: In SQL, distances are whole numbers of this unit, so that ties are exact.
_UNIT = 0.001
#: In those units, an infinite distance. No sum of finite costs comes near it.
_NEVER = 10**7
#: A prime, and a factor whose powers differ modulo it and scatter neighbouring row numbers.
_LOTS, _LOT_FACTOR = 1009, 389


@dataclass(frozen=True)
class SubTable(Result, view="subtable_html.SubTablePage"):
    """Real rows and columns of a table of `total_rows` by `total_columns`.

    `shares` says how much of the table each row stands for: 0 if it repeats another's cells.
    `marks` flags missing, invalid and rare cells. If `sampled_rows` is below `total_rows`, the
    shares, rules and score are estimates.
    """

    records: Records
    marks: tuple[tuple[Mark, ...], ...]
    shares: tuple[float, ...]
    highlights: tuple[Highlight, ...]
    score: Score
    estimated: bool
    total_rows: int
    total_columns: int
    sampled_rows: int
    label: str | None
    targets: tuple[str, ...]
    idle: tuple[Idle, ...]
    omitted: tuple[str, ...]
    #: What messages call the table.
    name: str = ""
    #: The shape of every column of the table, shown or not.
    shapes: tuple[ColumnShape, ...] = ()
    #: Whether the shapes' ranges are those of all rows.
    exact_ranges: bool = False
    unusual: tuple[Unusual, ...] = ()
    classes: tuple[TargetCounts, ...] = ()
    #: For a sorted result, how many of the rows are its first ones.
    head: int = 0
    transposed: bool = False
    #: Those of the `omitted` columns that were not read, in a very wide table.
    unexamined: tuple[str, ...] = ()
    #: Whether the sample comes from parts of a large source, of which the rest was not read.
    partly_read: bool = False
    #: The columns in the order in which the method preferred them.
    preferred: tuple[str, ...] = ()
    #: Whether `total_rows` and the rows' numbers are estimates, which only a terminal is given.
    estimated_rows: bool = False

    def rows_only(self) -> "SubTable":
        """Without what describes whole columns, which names values that the rows do not hold."""
        return replace(self, shapes=(), unusual=(), classes=())

    @property
    def is_whole(self) -> bool:
        """Whether all of the table's rows are shown."""
        return len(self.records.rows) == self.total_rows

    @property
    def rows(self) -> list[int]:
        """The rows' numbers in the source, from 1."""
        return list(self.records.rows)

    @property
    def columns(self) -> list[str]:
        return self.records.names

    @property
    def cells(self) -> list[list[Value]]:
        return self.records.values()


def rare_bins(coded: Coded, column: int) -> Flags:
    """Which of a column's bins are rare. None is, if most rows are in the bin `other`."""
    counts = coded.counts[column]
    named = np.array([bin_.kind != "other" for bin_ in coded.bins[column].bins])
    return (counts < RARE * coded.size) & (2 * counts[named].sum() >= coded.size)


def shares(
    coded: Coded, rows: Sequence[int], columns: Sequence[int], targets: Sequence[int] = ()
) -> Floats:
    """For each shown row, the share of all rows that are nearer to it than to the others.

    The distance is a weighted Hamming distance on bins, in which a mismatch costs more the rarer
    the shown row's bin is. A mismatch on a rare bin or a target is infinite, so the shares may add
    up to less than 1. `coded` is shuffled, and its first rows are used as a sample.
    """
    if not rows:
        return np.zeros(0)
    assigned = np.array(
        [*range(min(coded.size, _ASSIGNED_ROWS)), *(row for row in rows if row >= _ASSIGNED_ROWS)]
    )
    distance = np.zeros((len(rows), len(assigned)), np.float32)
    for column in columns:
        own = coded.codes[column, list(rows)]
        cost = _mismatch_costs(coded, column, own, is_target=column in targets)
        distance += np.where(own[:, None] != coded.codes[column, assigned], cost[:, None], 0)
    nearest = np.isfinite(distance) & (distance <= distance.min(axis=0) + _TIE)
    # Shown rows outside that sample count too, but only as one row of `coded` each.
    weight = np.ones(len(assigned))
    weight[_ASSIGNED_ROWS:] = _ASSIGNED_ROWS / coded.size
    return (nearest * (weight / np.maximum(nearest.sum(axis=0), 1))).sum(axis=1) / weight.sum()


def nearest_to(coded: Coded, rows: Sequence[int], numbers: Sequence[int], at: int) -> Predicate:
    """The condition for the share of `rows[at]`, in all of `coded`'s columns.

    `numbers` are those of the `rows` in the source. As in `shares`, rows that are equally near to
    several of them are divided evenly, so no row meets the conditions of two.
    """
    terms: list[list[str]] = [[] for _ in rows]
    for column, bins in enumerate(coded.bins):
        codes = coded.codes[column, list(rows)]
        costs = np.minimum(_mismatch_costs(coded, column, codes) / _UNIT, _NEVER)
        for own, code, cost in zip(terms, codes.tolist(), costs.tolist(), strict=True):
            own.append(f"if({bins.holds(code)}, 0, {round(cost)})")
    distances = [
        f"({' + '.join(own)})::BIGINT * {_LOTS} + {_lot(position, number)}"
        for position, (own, number) in enumerate(zip(terms, numbers, strict=True))
    ]
    distance = distances.pop(at)
    return Raw(f"{distance} < least({', '.join([*distances, str(_NEVER * _LOTS)])})")


def _lot(position: int, number: int) -> str:
    """SQL for a number below `_LOTS` that breaks a row's ties. It differs for each shown row.

    The shown row with this `number` draws the lowest, so that it stands for itself.
    """
    factor = pow(_LOT_FACTOR, position + 1, _LOTS)
    return f"if({ROW} = {number}, 0, ({ROW} % {_LOTS - 1} + 1) * {factor} % {_LOTS})"


def _mismatch_costs(coded: Coded, column: int, codes: Ints, *, is_target: bool = False) -> Floats:
    """What it costs another row to lie outside each of some bins."""
    cost = 1 - np.log(coded.counts[column][codes] / coded.size, dtype=np.float32) / 2
    cost[rare_bins(coded, column)[codes] | is_target] = np.inf
    return cost
