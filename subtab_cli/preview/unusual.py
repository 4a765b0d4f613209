"""What typical rows leave out: copies, gaps, extremes, rare classes and bad cells."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from subtab_cli.columns.roles import Role
from subtab_cli.preview.shapes import ColumnShape
from subtab_cli.table.sampling.encoded import FEW_VALUES, INVALID, MISSING, EncodedColumn
from subtab_cli.table.scans.fetch import select_rows
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.table.table import Sample

#: With fewer rows than this, little can be called unusual.
_FEWEST_ROWS = 30
#: An extreme lies this many times as far from the median as the 5th or 95th percentile does.
_EXTREME = 5
#: A rare class holds at most this share of the rows.
_RARE = 0.01
#: Gaps in a larger share of the rows are visible in the rows that are shown.
_FEW_GAPS = 0.3
#: Rows repeat by chance unless there are this many columns, one with values for this share of rows.
_FEWEST_COLUMNS, _VARIED = 4, 0.2
#: Two columns have their gaps together if they share this much of the rows that either lacks.
_TOGETHER = 0.8


@dataclass(frozen=True)
class Unusual:
    """`count` sampled rows are unusual in `columns`. One of them is `row`, which holds `cell`.

    An extreme that only a scan of all rows found has a count of 0, and no row.
    """

    kind: Literal["repeats", "invalid", "gaps", "extreme", "rare"]
    columns: tuple[str, ...]
    count: int
    row: int | None
    cell: str | None


def unusual(
    sample: Sample, shapes: Sequence[ColumnShape], shown: Collection[int], skipped: Collection[int]
) -> tuple[Unusual, ...]:
    """The most striking case of each kind. Columns that are `shown` are preferred."""
    if len(sample.rows) < _FEWEST_ROWS:
        return ()
    every = sample.cells
    plain = [
        at for at, shape in enumerate(shapes) if shape.role is Role.PLAIN and at not in skipped
    ]

    def case(kind: Literal["invalid", "extreme", "rare"], at: int, code: int) -> Unusual:
        holding = np.flatnonzero(every[at].codes == code)
        row, column = int(sample.rows[holding[0]]), every[at].column
        (cell,) = select_rows(sample.table, [row], [column.text])[row]
        return Unusual(kind, (column.name,), len(holding), row, cell)

    found = _repeats(sample)
    invalid = {at: n for at in plain if (n := np.count_nonzero(every[at].codes == INVALID))}
    if invalid:
        found.append(case("invalid", max(invalid, key=invalid.__getitem__), INVALID))
    found += _shared_gaps(sample, [at for at in plain if 0 < shapes[at].missing <= _FEW_GAPS])
    extremes = [(at in shown, *far, at) for at in plain if (far := _extreme(every[at], shapes[at]))]
    if extremes:
        *_, end, at = max(extremes)
        column, codes = every[at].column, np.flatnonzero(every[at].values == end)
        unsampled = Unusual("extreme", (column.name,), 0, None, column.spell(end))
        found.append(case("extreme", at, int(codes[0])) if len(codes) else unsampled)
    rare = [(at in shown, *each, at) for at in plain if (each := _rare_class(every[at]))]
    if rare:
        *_, code, at = max(rare)
        found.append(case("rare", at, code))
    return tuple(found)


def _repeats(sample: Sample) -> list[Unusual]:
    """The copies of earlier rows, if all rows are at hand and chance would give hardly any."""
    rows = len(sample.rows)
    varied = any(len(cells.values) >= _VARIED * rows for cells in sample.cells)
    unique = any(len(cells.values) == rows for cells in sample.cells)
    if not sample.whole or not varied or unique or len(sample.cells) < _FEWEST_COLUMNS:
        return []
    codes = np.array([cells.codes for cells in sample.cells])
    # Invalid cells share one code, so rows that have any cannot be compared.
    comparable = np.ascontiguousarray(codes[:, (codes != INVALID).all(axis=0)].T)
    copies = len(comparable) - len(set(map(np.ndarray.tobytes, comparable)))
    return [Unusual("repeats", (), copies, None, None)] if copies else []


def _extreme(cells: EncodedColumn, shape: ColumnShape) -> tuple[float, float] | None:
    """How far out a column's most extreme number is, and that number, if it is far out at all."""
    if not cells.ordered or len(cells.values) <= FEW_VALUES:
        return None
    finite = np.flatnonzero(np.isfinite(cells.values))
    values = cells.values[finite] / 2  # halved, so that differences cannot overflow
    low, median, high = quantiles(values, cells.counts[finite], [0.05, 0.5, 0.95]).tolist()
    if not (reach := max(high - median, median - low)):
        return None
    distance, end = max((median - shape.low / 2, shape.low), (shape.high / 2 - median, shape.high))
    return (distance / reach, end) if distance >= _EXTREME * reach else None


def _rare_class(cells: EncodedColumn) -> tuple[int, int] | None:
    """For a few categories with a rare one: minus their number, and the code of the rarest."""
    if cells.ordered or not 1 < len(cells.values) <= FEW_VALUES:
        return None
    code = int(cells.counts.argmin())
    return (-len(cells.values), code) if cells.counts[code] <= _RARE * len(cells.codes) else None


def _shared_gaps(sample: Sample, columns: list[int]) -> list[Unusual]:
    """The largest block of cells that several columns lack in the same rows, if there is one."""
    if len(columns) < 2:
        return []
    gaps = np.array([sample.cells[at].codes == MISSING for at in columns])
    rows = np.flatnonzero(gaps.any(axis=0))
    flags = gaps[:, rows].astype(np.float32)
    both = flags @ flags.T
    together = both >= _TOGETHER * (both.diagonal() + both.diagonal()[:, None] - both)
    sizes = together.sum(axis=1)
    members = np.flatnonzero(together[(both.diagonal() * sizes * (sizes > 1)).argmax()])
    lacking = np.flatnonzero(gaps[members].all(axis=0))
    if len(members) < 2 or not len(lacking):
        return []
    names = tuple(sample.table.names[columns[at]] for at in members.tolist())
    return [Unusual("gaps", names, len(lacking), int(sample.rows[lacking[0]]), None)]
