"""Bounds for a column of numbers or dates: wide enough for drift, too tight for another unit."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.binning.edges import roundest
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.moving import calendar_span, far_from_zero
from subtab_cli.quality.checks.proposal import FEWEST, Proposal, Subject, plainly
from subtab_cli.quality.checks.row_checks import InRange
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Kind

_YEAR = 365.2425 * 86400
#: Changes of unit that bounds should show: the mild one of kilograms to pounds, and cents to euros.
_GROWTH, _SHRINKAGE = 2.2, 100
#: A span is all but empty if it has at most this share of the values.
_SPARSE = 0.04


def propose_ranges(subject: Subject, scope: float, listed: bool) -> Iterator[Proposal]:
    """A column whose values are `listed` needs a range only to keep the rare ones rare."""
    cells = subject.cells
    numbers = cells.numbers[np.isfinite(cells.numbers)]
    if len(numbers) < FEWEST or cells.column.kind is Kind.TIME or np.abs(numbers).max() > 1e300:
        return
    if subject.moving or len(cells.values) == 1:
        if not listed and (bounds := _lasting(cells, numbers)):
            yield Proposal(bounds, scope, novelty=0.005)
        return
    bottom, top = (_same_scale if subject.wandering else _with_room)(numbers, cells)
    if not listed or numbers.min() < bottom or numbers.max() > top:
        bounds = InRange(columns=(subject.name,), min=bottom, max=top)
        yield Proposal(bounds, scope, novelty=0.03 if listed else 0.005)
    shrunk = numbers[numbers != 0] / _SHRINKAGE
    shrunk = shrunk.round() if cells.column.kind is Kind.INTEGER else shrunk
    caught = ~np.isin(shrunk, numbers) if listed else shrunk < bottom
    if len(shrunk) >= FEWEST and caught.mean() < 0.6 and not subject.wandering:
        yield from _clear_of_zero(subject, numbers, shrunk)


def _lasting(cells: EncodedColumn, numbers: Floats) -> InRange | None:
    """The bounds that a column keeps to however far it moves on."""
    columns = (cells.column.name,)
    if cells.column.kind.temporal:
        # Dates move on and old ones get loaded again, but 1970 or 0001 stands for none.
        low, high = np.quantile(numbers, [0.01, 0.99]) / _YEAR + 1970
        year = int(low - max(10, (high - low) / 2)) // 5 * 5
        return InRange(columns=columns, min=date(year, 1, 1)) if 1 < year < 9999 else None
    if span := calendar_span(cells):
        # Only a batch that has the 1s and no 0s suggests that the count starts at 1.
        return InRange(columns=columns, min=1 if numbers.min() == 1 else span[0], max=span[1])
    if far_from_zero(cells):
        digits = len(str(int(numbers.min())))
        return InRange(columns=columns, min=10 ** (digits - 1) // 2, max=10 ** (digits + 1))
    return None


def _same_scale(numbers: Floats, cells: EncodedColumn) -> tuple[float, float]:
    """Round bounds that a wandering column keeps to, unless its unit changes."""
    low, high = np.quantile(numbers, [0.01, 0.99]).tolist()
    room = max(1.5 * (high - low), abs(low), abs(high))
    top = _round(high + room, high + 1.4 * room, cells)
    if low > 0:
        return _round(low / 8, low / 4, cells), top
    return 0 if low == 0 else _round(low - 1.4 * room, low - room, cells), top


def _with_room(numbers: Floats, cells: EncodedColumn) -> tuple[float, float]:
    """Round bounds past all but the last percent at each end, which no outlier can stretch."""
    mode = cells.values[cells.counts.argmax()]
    others = numbers[numbers != mode]
    body = others if 0 < len(others) < len(numbers) / 2 else numbers
    low, middle, upper, high = np.quantile(body, [0.01, 0.5, 0.75, 0.99]).tolist()
    if body is others and np.isfinite(mode):
        low, high = min(low, mode), max(high, mode)
    least = (high - low) / 4 or abs(high) or 1.0
    down, up = max(middle - low, least), max(high - middle, least)
    bottom = _round(low - down, low - 0.6 * down, cells)
    if low > 0 and bottom < low / 3:
        bottom = _round(low / 4, low / 2, cells)
    # Where the tail is short, less room lets a quarter of the values in a smaller unit stick out.
    room = min(max(_GROWTH * upper - high, 0.3 * up), up) if _GROWTH * upper > 0.7 * high else up
    if len(others) < len(numbers) / 5:  # the few values beside the usual one say little of a tail
        room = max(up, high)
    top = _round(high + 0.6 * room, high + room, cells)
    return max(bottom, 0) if low >= 0 else bottom, top


def _clear_of_zero(subject: Subject, numbers: Floats, shrunk: Floats) -> Iterator[Proposal]:
    """Values in a larger unit pile up near zero, which shows if that span is all but empty.

    Zero itself is left out of the span if it is common.
    """
    cells, name = subject.cells, subject.cells.column.sql
    sizes, moved, when = np.abs(numbers), np.abs(shrunk), None
    if (sizes == 0).mean() > _SPARSE:
        sizes, moved, when = sizes[sizes > 0], moved[moved > 0], f"{name} <> 0"
    if not len(moved):
        return
    reach = min(np.quantile(sizes, _SPARSE, method="lower"), 2 * np.quantile(moved, 0.9) or 1)
    if not reach:
        return
    edge = _round(0.6 * reach, reach, cells) or plainly(reach)
    if edge <= reach and (moved < edge).sum() >= 0.5 * len(shrunk):
        condition = f"{name} >= {edge}" + (f" OR {name} <= -{edge}" if numbers.min() < 0 else "")
        check = Holds(columns=(subject.name,), condition=condition, when=when)
        yield Proposal(check, len(sizes) / len(cells.codes), novelty=0.025)


def _round(low: float, high: float, cells: EncodedColumn) -> float:
    if cells.column.kind is Kind.INTEGER:
        low, high = np.floor(low) - 0.5, np.ceil(high)
    near = (low + high) / 2
    return plainly(roundest(low, near, high, cells.column.kind) if low < high else near)
