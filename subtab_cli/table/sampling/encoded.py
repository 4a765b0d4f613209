"""A sample's cells as dictionary-encoded arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.engine.relation import Relation
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import numbered

MISSING = -1
INVALID = -2

#: A column with no more distinct values than this is a set of categories, whatever its type.
FEW_VALUES = 10


@dataclass(frozen=True, eq=False)
class EncodedColumn:
    """One column of a sample.

    `values` are its distinct valid values, ascending: doubles (see `Column.number`) if the
    cells are `ordered`, else exact text. Each row's code is a position in them, or `MISSING`
    or `INVALID`.
    """

    column: Column
    values: Array
    codes: Ints

    @property
    def ordered(self) -> bool:
        return self.values.dtype != object

    @property
    def sql(self) -> str:
        """SQL for a cell in the form of `values`."""
        return self.column.number if self.ordered else f"({self.column.value})::VARCHAR"

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each value."""
        return np.bincount(self.codes - INVALID, minlength=len(self.values) - INVALID)[-INVALID:]

    @property
    def numbers(self) -> Floats:
        """Each row's value in an ordered column; NaN where it is missing or invalid."""
        return np.append(self.values, [np.nan, np.nan])[self.codes]

    def take(self, positions: Ints) -> "EncodedColumn":
        """The cells of some rows, with only the values that those hold."""
        codes = self.codes[positions]
        used = np.unique(codes[codes >= 0])
        renumbered = np.where(codes >= 0, used.searchsorted(codes), codes)
        return EncodedColumn(self.column, self.values[used], renumbered.astype(codes.dtype))


def encode(table: Relation) -> tuple[EncodedColumn, ...]:
    """Every column of a small table, as its distinct values and a code for each row."""
    found = _read(table, table.columns, as_text=False)
    blurred = [cells.column for cells in found if _blurred(cells)]
    exact = {cells.column: cells for cells in _read(table, blurred, as_text=True)}
    return tuple(exact.get(cells.column, cells) for cells in found)


def _blurred(cells: EncodedColumn) -> bool:
    """Whether a column has few values that a double would round, so they must be kept as text."""
    if not cells.ordered or not 0 < len(cells.values) <= FEW_VALUES:
        return False
    type_ = cells.column.value_type
    if cells.column.kind is Kind.INTEGER:
        return bool(np.abs(cells.values).max() >= 2**53)
    if type_.startswith("DECIMAL"):
        return int(type_[len("DECIMAL(") :].split(",")[0]) > 15
    return type_.endswith("_NS") and bool((cells.values[np.isfinite(cells.values)] % 86400).any())


def _read(table: Relation, columns: Sequence[Column], as_text: bool) -> list[EncodedColumn]:
    if not columns:
        return []
    reads = [
        f"coalesce({column.number}, 'nan')"
        if column.kind.ordered and not as_text
        else f"coalesce(({column.value if column.format else column.sql})::VARCHAR, '')"
        for column in columns
    ]
    reads += [column.invalid for column in columns if column.format]
    arrays = table.engine.arrays(f"SELECT {numbered(reads)} FROM ({table.source})")
    invalid = iter(arrays[len(columns) :])
    found = []
    for column, array in zip(columns, arrays, strict=False):
        values, codes = _code_text(array) if array.dtype == object else _code_numbers(array)
        if column.format:
            codes[next(invalid)] = INVALID
        found.append(EncodedColumn(column, values, codes))
    return found


def _code_numbers(numbers: Floats) -> tuple[Array, Ints]:
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if -(2**53) < low <= high < min(low + 4 * len(numbers), 2**53):
        # For integers in a narrow range, counting is quicker than sorting.
        known = np.fmin(numbers, high + 1)
        if (known == np.floor(known)).all():
            steps = (known - low).astype(np.intp)
            present = np.bincount(steps, minlength=int(high - low) + 2)[:-1] > 0
            places = np.append(present.cumsum() - 1, MISSING).astype(np.int32)
            return low + np.flatnonzero(present), places[steps]
    values, codes = np.unique(numbers, return_inverse=True)
    if len(values) and np.isnan(values[-1]):
        values = values[:-1]
        codes[codes == len(values)] = MISSING
    return values, codes.astype(np.int32)


def _code_text(array: Array) -> tuple[Array, Ints]:
    texts = array.tolist()
    # Blanks are as `Column.missing` has them, and quicker to find among the distinct values.
    code = dict.fromkeys(texts, MISSING)
    values = sorted(text for text in code if text.strip(" \t\n\f\r"))
    code.update(zip(values, range(len(values)), strict=True))
    codes = np.fromiter(map(code.__getitem__, texts), np.int32, len(texts))
    return np.array(values, dtype=object), codes
