"""Some of a table's rows, kept at hand, and their cells as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats, Ints
from subtab_cli.table.column import Column, Kind
from subtab_cli.table.inference import with_meanings
from subtab_cli.table.sampling import keep_sample, lowest
from subtab_cli.table.sql import ROW, numbered
from subtab_cli.table.table import Table

MISSING = -1
INVALID = -2

#: A column with no more distinct values than this is a set of categories, whatever its type.
FEW_VALUES = 10
#: Each long list in a condition is a join, and planning slows down with many joins in one query.
_TOGETHER = 40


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


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` are ascending row numbers out of `total` rows. `table` holds just those rows."""

    table: Table
    rows: Ints
    total: int
    #: A sample that holds these rows among others. Its cells are parsed once for all its subsets.
    superset: "Sample | None" = None

    @classmethod
    def of(cls, table: Table, kept: str, total: int) -> "Sample":
        """The rows of a table that a relation holds, in order, out of at least `total`."""
        (rows,) = table.engine.arrays(f"SELECT {ROW} FROM {kept}")
        small = replace(
            table, source=f"FROM {kept}", source_rows=len(rows), conditions=(), sample_only=False
        )
        return cls(small, rows, max(total, len(rows)))

    @property
    def whole(self) -> bool:
        """Whether the sample is the table, so that its figures are exact."""
        return len(self.rows) == self.total

    @cached_property
    def cells(self) -> tuple[EncodedColumn, ...]:
        if self.superset is not None:
            at = self.superset.rows.searchsorted(self.rows)
            by_name = {cells.column.name: cells for cells in self.superset.cells}
            return tuple(by_name[name].take(at) for name in self.table.names)
        found = _read(self.table, self.table.columns, as_text=False)
        blurred = [cells.column for cells in found if _blurred(cells)]
        exact = {cells.column: cells for cells in _read(self.table, blurred, as_text=True)}
        return tuple(exact.get(cells.column, cells) for cells in found)


def draw(table: Table, size: int | None = None) -> Sample:
    """Sample a table, and find what its columns mean. `Table.sample` keeps the usual one."""
    kept = table.sampled if size is None else keep_sample(table, size)
    sample = Sample.of(table, kept, table.size)
    return replace(sample, table=with_meanings(sample.table))


def sample_where(table: Table, condition: str, size: int, total: int = 0) -> Sample:
    """A sample of the `total` rows that meet a condition, whose columns keep their meanings."""
    parts = table.engine.gather(table.filter(condition), lowest("t", size, table.seed, total))
    kept = table.engine.keep(f"FROM ({lowest(parts, size, table.seed)}) ORDER BY {ROW}")
    return Sample.of(table, kept, total)


def sample_with(table: Table, positions: Sequence[int], condition: str) -> Sample:
    """Some columns of a table's sample, with all the other rows that meet a rare condition."""
    sampled = table.sample.table.select(positions)
    more = table.engine.gather(table.select(positions).filter(condition), "FROM t")
    others = f"FROM {more} WHERE {ROW} NOT IN (SELECT {ROW} FROM ({sampled.sql}))"
    kept = table.engine.keep(f"FROM ({sampled.sql} UNION ALL {others}) ORDER BY {ROW}")
    return Sample.of(sampled, kept, table.size)


def flags_in(sample: Sample, conditions: Sequence[str]) -> list[Flags]:
    """For each condition, whether each row of a sample meets it."""
    found: list[Flags] = []
    for start in range(0, len(conditions), _TOGETHER):
        some = conditions[start : start + _TOGETHER]
        named = numbered(f"coalesce({condition}, false)" for condition in some)
        query = f"SELECT {ROW}, {named} FROM ({sample.table.source})"
        rows, *flags = sample.table.engine.arrays(query)
        order = np.argsort(rows, kind="stable")
        found += [each[order] for each in flags]
    return found


def _blurred(cells: EncodedColumn) -> bool:
    """Whether the cells look like a few categories that doubles cannot name exactly."""
    if not cells.ordered or not 0 < len(cells.values) <= FEW_VALUES:
        return False
    type_ = cells.column.value_type
    if cells.column.kind is Kind.INTEGER:
        return bool(np.abs(cells.values).max() >= 2**53)
    if type_.startswith("DECIMAL"):
        return int(type_[len("DECIMAL(") :].split(",")[0]) > 15
    return type_.endswith("_NS") and bool((cells.values[np.isfinite(cells.values)] % 86400).any())


def _read(table: Table, columns: Sequence[Column], as_text: bool) -> list[EncodedColumn]:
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
        # Whole numbers that lie close together are quicker to tick off than to sort.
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
