"""What a preview says about each column as a whole, judged mostly on the sample."""

from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.columns.name_hints import names_label_number, names_time
from subtab_cli.columns.roles import Role, are_codes, role_of
from subtab_cli.table.sampling.encoded import FEW_VALUES, INVALID, MISSING, EncodedColumn
from subtab_cli.table.scans.histograms import bar_counts, bar_widths, whole_steps
from subtab_cli.table.scans.statistics import extent, quantiles
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.table import Table

#: A histogram's bars. More would widen every column of numbers.
BARS = 6
_TOP_VALUES = 3
#: Amounts get thousands separators from this size on, which spares years and clock times.
_GROUPED_FROM = 10_000
#: Whole numbers of one length, from this many digits on, are codes if there are this many of them.
#: A few may be sums that happen to be alike.
_CODE_DIGITS, _FEWEST_CODES = 8, 50
#: Ranges are measured on all rows up to this many cells, which takes under a tenth of a second.
_MOST_SCANNED = 10_000_000


@dataclass(frozen=True)
class ColumnShape:
    """Shares are of all rows. `top` has the commonest values, as text, with their shares.

    A column of numbers or dates with more than two values has a `histogram` of equal widths from
    `low` to `high`. Those two and `median` are finite values of `Column.number`.
    """

    column: Column
    role: Role
    missing: float
    invalid: float
    infinite: float
    distinct: int
    #: Whether no value repeats in the sample.
    unique: bool
    #: Whether the rows outside the sample may well hold other values. They may if some value occurs
    #: only once, or if the sample is from a few stretches, between which a sorted column changes.
    may_have_more: bool
    top: tuple[tuple[str, float], ...]
    histogram: tuple[float, ...] = ()
    low: float = 0.0
    median: float = 0.0
    high: float = 0.0
    #: Whether the numbers are amounts that are large enough for thousands separators.
    grouped: bool = False
    #: Whether the numbers are names, of which a median would mean nothing.
    is_code: bool = False


def shapes_of(table: Table) -> tuple[ColumnShape, ...]:
    """Every column's shape. A sample misses the ends of a range, so a scan finds them if cheap."""
    every = table.sample.cells
    ordered = [at for at, cells in enumerate(every) if cells.ordered and len(cells.values)]
    ends = {}
    if ordered and not table.sample.whole and has_exact_ranges(table):
        numbers = (every[at].column.number for at in ordered)
        _, lows, highs = extent(table, [f"if(isfinite({x}), {x}, NULL)" for x in numbers], "true")
        ends = dict(zip(ordered, zip(lows, highs, strict=True), strict=True))
    return tuple(_shape_of(table, cells, ends.get(at)) for at, cells in enumerate(every))


def has_exact_ranges(table: Table) -> bool:
    is_small = table.size * len(table.columns) <= _MOST_SCANNED
    return table.sample.whole or (is_small and not table.sample_only)


def _shape_of(table: Table, cells: EncodedColumn, ends: tuple[float, float] | None) -> ColumnShape:
    column, values, counts = cells.column, cells.values, cells.counts
    rows, role = max(len(cells.codes), 1), role_of(cells)
    common = np.argsort(-counts, kind="stable")[:_TOP_VALUES]
    labels = map(column.spell, values[common].tolist()) if cells.ordered else values[common]
    top = tuple(zip(labels, (counts[common] / rows).tolist(), strict=True))
    missing, invalid = (int((cells.codes == code).sum()) / rows for code in (MISSING, INVALID))
    unique = bool(len(values) == counts.sum() > 1)
    more = not table.sample.whole and bool(
        table.partly_read or table.estimated or (counts == 1).any()
    )
    finite = np.isfinite(values) if cells.ordered else np.zeros(len(values), bool)
    infinite = int(counts[~finite].sum()) / rows if cells.ordered else 0.0
    basics = (column, role, missing, invalid, infinite, len(values), unique, more, top)
    if not finite.any():
        return ColumnShape(*basics)
    values, counts = values[finite], counts[finite]
    if ends is not None:
        unseen = sorted({*ends} - {values[0], values[-1]})
        places = values.searchsorted(unseen)
        values, counts = np.insert(values, places, unseen), np.insert(counts, places, 1)
    low, median, high = quantiles(values, counts, [0, 0.5, 1]).tolist()
    bars = _histogram(column, values, counts) if len(values) > 2 else ()
    is_code = role in (Role.IDENTIFIER, Role.COUNTER) or (
        len(values) > FEW_VALUES and (are_codes(column, median) or _is_named_as_code(column))
    )
    grouped = not is_code and _is_large_amount(column, values)
    return ColumnShape(*basics, bars, low, median, high, grouped, is_code)


def _is_named_as_code(column: Column) -> bool:
    name = column.name
    return column.kind is Kind.INTEGER and names_label_number(name) and not names_time(name)


def _histogram(column: Column, values: Floats, counts: Ints) -> tuple[float, ...]:
    low, high = float(values[0]), float(values[-1])
    bars = min(BARS, (whole_steps(column, low, high) or BARS) + 1)
    heights = bar_counts(values, counts, low, high, bars) / bar_widths(column, low, high, bars)
    return tuple(heights.tolist())


def _is_large_amount(column: Column, values: Floats) -> bool:
    low, high = values[0], values[-1]
    if not column.kind.numeric or not _GROUPED_FROM <= max(-low, high) < 1e15:
        return False
    if names_label_number(column.name):
        return False
    least, most = str(int(low)), str(int(abs(high)))
    if column.kind is not Kind.INTEGER or not _CODE_DIGITS <= len(most) == len(least):
        return True
    are_dates = {least[:2], most[:2]} <= {"19", "20"}  # as in 20240131
    return not are_dates and len(values) < _FEWEST_CODES
