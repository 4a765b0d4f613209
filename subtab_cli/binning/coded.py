"""The coded table: every cell replaced by the position of its bin."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import Bins
from subtab_cli.table.batches import batches
from subtab_cli.table.column import Kind
from subtab_cli.table.sample import Sample
from subtab_cli.table.sql import literals
from subtab_cli.table.table import Table

_LONG_CASE = 40


@dataclass(frozen=True, eq=False)
class Coded:
    """`codes` has one line per column and one entry per row."""

    bins: Bins
    codes: Ints

    @property
    def size(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def counts(self) -> list[Ints]:
        """For each column, the number of rows in each of its bins."""
        pairs = zip(self.bins, self.codes, strict=True)
        return [np.bincount(codes, minlength=len(bins)) for bins, codes in pairs]

    def take(self, rows: Ints) -> "Coded":
        return Coded(self.bins, self.codes.take(rows, axis=1))


def code_sample(sample: Sample, bins: Bins) -> Coded:
    """Code the sample's columns that have bins, in the order of the bins."""
    cells = {each.column.name: each for each in sample.cells}
    return Coded(bins, np.stack([each.code(cells[each.column.name]) for each in bins]))


def code_table(table: Table, bins: Bins) -> Iterator[Coded]:
    """Code all rows, in batches in the table's order."""
    if "sample" in vars(table) and table.sample.whole:
        yield code_sample(table.sample, bins)
        return
    type_ = "UTINYINT" if max(map(len, bins)) < 256 else "USMALLINT"
    for codes in batches(table, list(map(_code_sql, bins)), type_):
        yield Coded(bins, codes)


def _code_sql(bins: ColumnBins) -> str:
    """SQL for a row's code. Among many categories, a lookup is far quicker than a CASE."""
    column, other = bins.column, len(bins) - 3
    values = [each.values[0] for each in bins.bins if len(each.values) == 1]
    plain = column.kind is Kind.TEXT and not any("\0" in str(value) for value in values)
    if not plain or not _LONG_CASE < len(values) == other:
        return bins.sql
    found = f"enum_code(try_cast({column.text} AS ENUM({literals(values)})))"
    return f"coalesce({found}, CASE WHEN {column.missing} THEN {other + 2} ELSE {other} END)"
