"""The coded table: every cell replaced by the position of its bin."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import Bins
from subtab_cli.table.engine.chunks import Chunk, ChunkedArray
from subtab_cli.table.scans.chunks import Packer, chunks, summed
from subtab_cli.table.scans.fetch import select_rows
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import literals
from subtab_cli.table.table import Sample, Table

#: With more categories than this, a cast to ENUM is quicker than a CASE. Chosen by experiment.
_LONG_CASE = 40


@dataclass(frozen=True, eq=False)
class Coded:
    """`codes[c, r]` is the position, in `bins[c]`, of the bin of row r."""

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


def code_rows(table: Table, bins: Bins, rows: Sequence[int]) -> dict[int, Sequence[int]]:
    """The codes in each of the rows with these numbers, where there are such rows."""
    if not _is_sampled_whole(table):
        return dict(select_rows(table, rows, [each.sql for each in bins]))
    found = np.isin(table.sample.rows, rows)
    codes = code_sample(table.sample, bins).codes[:, found].T
    return dict(zip(table.sample.rows[found].tolist(), codes.tolist(), strict=True))


def code_table(table: Table, bins: Bins) -> Iterator[Coded]:
    """Code all rows, a chunk at a time. The codes must fit in memory."""
    return (Coded(bins, codes) for codes in coded_slabs(table, bins, _as_they_are).map(np.asarray))


def coded_slabs(table: Table, bins: Bins, pack: Packer) -> ChunkedArray:
    """Code all rows in batches, and store the chunks that `pack` makes from them."""
    if _is_sampled_whole(table):
        return ChunkedArray(pack([code_sample(table.sample, bins).codes]))
    return chunks(table, *_reads(bins), pack)


def count_bins(table: Table, bins: Bins) -> list[Ints]:
    """For each column, the number of all rows in each of its bins."""
    if _is_sampled_whole(table):
        return code_sample(table.sample, bins).counts
    sizes = list(map(len, bins))
    return np.split(summed(table, *_reads(bins), partial(_count, sizes)), np.cumsum(sizes))[:-1]


def _is_sampled_whole(table: Table) -> bool:
    return table.has_sample and table.sample.whole


def _reads(bins: Bins) -> tuple[list[str], str]:
    """SQL for each column's codes, and the smallest type that holds them all."""
    return list(map(_code_sql, bins)), "UTINYINT" if max(map(len, bins)) < 256 else "USMALLINT"


def _as_they_are(batches: Iterable[Ints]) -> Iterator[Chunk]:
    return ((codes, codes.shape[1]) for codes in batches)


def _count(sizes: list[int], batch: Ints) -> Ints:
    pairs = zip(batch, sizes, strict=True)
    return np.concatenate([np.bincount(codes, minlength=size) for codes, size in pairs])


def _code_sql(bins: ColumnBins) -> str:
    """SQL for a row's code. Among many categories, a lookup is far quicker than a CASE."""
    column, other = bins.column, bins.other
    values = [each.values[0] for each in bins.bins if len(each.values) == 1]
    plain = column.kind is Kind.TEXT and not any("\0" in str(value) for value in values)
    if not plain or not _LONG_CASE < len(values) == other:
        return bins.sql
    found = f"enum_code(try_cast({column.text} AS ENUM({literals(values)})))"
    return f"coalesce({found}, CASE WHEN {column.missing} THEN {other + 2} ELSE {other} END)"
