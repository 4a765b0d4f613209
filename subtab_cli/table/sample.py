"""The seeded sample: the rows whose numbers have the smallest hashes.

It depends on the seed and the row numbers alone, so it is the same for any file format, number
of threads and split into parts.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.table.column import Column, Kind
from subtab_cli.table.inference import with_meanings
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table, sample_size

MISSING = -1
INVALID = -2

#: A column with no more distinct values than this is a set of categories, whatever its type.
FEW_VALUES = 10


@dataclass(frozen=True, eq=False)
class Cells:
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

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each value."""
        return np.bincount(self.codes - INVALID, minlength=len(self.values) - INVALID)[-INVALID:]

    @property
    def numbers(self) -> Floats:
        """Each row's value in an ordered column; NaN where it is missing or invalid."""
        return np.append(self.values, [np.nan, np.nan])[self.codes]


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` are ascending row numbers out of `total` rows. `table` holds just those rows."""

    table: Table
    rows: Ints
    total: int

    @property
    def whole(self) -> bool:
        """Whether the sample is the table, so that its figures are exact."""
        return len(self.rows) == self.total

    @cached_property
    def cells(self) -> tuple[Cells, ...]:
        found = _read(self.table, self.table.columns, as_text=False)
        blurred = [cells.column for cells in found if _blurred(cells)]
        exact = {cells.column: cells for cells in _read(self.table, blurred, as_text=True)}
        return tuple(exact.get(cells.column, cells) for cells in found)


def draw(table: Table, size: int | None = None) -> Sample:
    """Sample a table. `Table.sample` keeps the one of the usual size."""
    engine, size = table.engine, size or sample_size(table.width)
    likely = engine.gather(table, f"FROM t WHERE {_likely(size, table.seed, table.size)}")
    kept = engine.keep(f"FROM {likely} ORDER BY {ROW}")
    if table.size > size:
        key = _key(table.seed)
        last = f"SELECT max({key}) FROM ({lowest(f'(SELECT {ROW} FROM {kept})', size, table.seed)})"
        engine.run(f"DELETE FROM {kept} WHERE {key} > ({last})")
    (numbers,) = engine.arrays(f"SELECT {ROW} FROM {kept}")
    small = replace(
        table, source=f"FROM {kept}", source_rows=len(numbers), conditions=(), glance=False
    )
    return Sample(with_meanings(small), numbers, table.size)


def lowest(relation: str, size: int, seed: int, total: int = 0) -> str:
    """A query for the `size` sampled rows of a relation, or of a part, of `total` rows."""
    where = _likely(size, seed, total)
    return f"FROM {relation} WHERE {where} ORDER BY {_key(seed)}, {ROW} LIMIT {size}"


def _key(seed: int) -> str:
    # With one hash, the samples of different seeds would overlap.
    return f"hash(hash({ROW}, {seed}))"


def _likely(size: int, seed: int, total: int) -> str:
    """SQL for the rows that may be sampled: those up to ten deviations past the expected last."""
    share = (size + 10 * math.sqrt(size) + 100) / max(total, 1)
    return f"{_key(seed)} < {int(share * 2**64)}::UBIGINT" if share < 1 else "true"


def _blurred(cells: Cells) -> bool:
    """Whether the cells look like a few categories that doubles cannot name exactly."""
    if not cells.ordered or not 0 < len(cells.values) <= FEW_VALUES:
        return False
    type_ = cells.column.value_type
    if cells.column.kind is Kind.INTEGER:
        return bool(np.abs(cells.values).max() >= 2**53)
    if type_.startswith("DECIMAL"):
        return int(type_[len("DECIMAL(") :].split(",")[0]) > 15
    return type_.endswith("_NS") and bool((cells.values % 86400).any())


def _read(table: Table, columns: Sequence[Column], as_text: bool) -> list[Cells]:
    if not columns:
        return []
    reads = [
        f"coalesce({column.number}, 'nan')"
        if column.kind.ordered and not as_text
        else f"coalesce(({column.value if column.format else column.sql})::VARCHAR, '')"
        for column in columns
    ]
    reads += [column.invalid for column in columns if column.format]
    named = ", ".join(f'{read} AS "#{at}"' for at, read in enumerate(reads))
    arrays = table.engine.arrays(f"SELECT {named} FROM ({table.source})")
    invalid = iter(arrays[len(columns) :])
    found = []
    for column, array in zip(columns, arrays, strict=False):
        values, codes = _code_text(array) if array.dtype == object else _code_numbers(array)
        if column.format:
            codes[next(invalid)] = INVALID
        found.append(Cells(column, values, codes))
    return found


def _code_numbers(numbers: Floats) -> tuple[Array, Ints]:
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
