"""Items, which are bins that can be part of a rule, with the rows that hold them."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Bits, Ints
from subtab_cli.binning.coded import Coded, coded_slabs
from subtab_cli.binning.fit import Bins
from subtab_cli.errors import UsageError
from subtab_cli.mining import bitsets
from subtab_cli.table.engine.chunks import Chunk, ChunkedArray, Each
from subtab_cli.table.table import Table

#: Chunks of about so many rows bound the working memory of counting.
SLAB_ROWS = 1 << 19


@dataclass(frozen=True)
class Thresholds:
    """What makes an itemset a rule. Both are inclusive.

    With `targets`, which are positions of columns, a rule includes one of them, and its support
    is taken within that item's rows. A support above 1 is a number of rows.
    """

    support: float = 0.1
    confidence: float = 0.6
    targets: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < self.support < math.inf:
            raise UsageError("--min-support must be above 0: a share, or a row count above 1")
        if not 0 <= self.confidence <= 1:
            raise UsageError("--min-confidence must be from 0 to 1")

    def least(self, rows: int) -> int:
        """The fewest out of so many rows that reach the support."""
        return max(1, math.ceil(self.support * (1 if self.support > 1 else rows) - 1e-9))

    def share(self, rows: int) -> float:
        """The support as a share of so many rows."""
        return self.support / max(rows, 1) if self.support > 1 else self.support


@dataclass(frozen=True, eq=False)
class Items:
    """Item i is bin `code[i]` of column `column[i]`; `count[i]` rows hold it.

    Line i of each of the chunks `bits` tells which rows those are.
    """

    column: Ints
    code: Ints
    count: Ints
    bits: ChunkedArray

    @classmethod
    def of(cls, wanted: Sequence[tuple[int, int]], bits: ChunkedArray) -> "Items":
        """Items from their columns and codes, and their rows."""
        column, code = np.array(wanted, dtype=np.int64).reshape(-1, 2).T
        return cls(column, code, bits.total(bitsets.supports, np.arange(len(code))[:, None]), bits)

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def size(self) -> int:
        """The number of rows."""
        return sum(self.bits.sizes)

    @property
    def words(self) -> int:
        """How many words one item's rows take: the cost of a pass over them."""
        return -(-self.size // 64)

    def supports(self, sets: Ints) -> Ints:
        """The number of rows that hold each line of item numbers."""
        return self.bits.total(bitsets.supports, sets) if len(sets) else np.zeros(0, np.int64)

    def in_rows(self, rows: Ints) -> Bits:
        """The items' bits in some ascending rows, which are numbered from 0."""
        starts = np.cumsum([0, *self.bits.sizes[:-1]])
        own = map(np.subtract, np.split(rows, rows.searchsorted(starts[1:])), starts)
        return bitsets.pack(np.hstack(list(self.bits.map(bitsets.flags_at, Each(own)))))


def likely_items(
    sample: Coded, total: int, thresholds: Thresholds, idle: Collection[int] = ()
) -> list[tuple[int, int]]:
    """The column and code of each item that, judging by a sample, may be in a rule.

    The commonest come first. If the sample is all `total` rows, the list is exact.
    """
    whole = sample.size == total
    targets = [sample.counts[target] for target in thresholds.targets]
    rarest = min((int(n) for counts in targets for n in counts if n), default=sample.size)
    if whole:
        least: float = thresholds.least(rarest)
    else:
        # A target's bin may be too rare for the sample, and then any item can be in its rules.
        expected = 0 if targets else thresholds.share(total) * sample.size
        least = expected - 6 * math.sqrt(expected) - 3
    found = [
        (-count, column, code)
        for column, (bins, counts) in enumerate(zip(sample.bins, sample.counts, strict=True))
        if column not in idle
        for code, count in enumerate(counts.tolist())
        if bins.bins[code].in_rules and (count >= least or (count and column in thresholds.targets))
    ]
    return [(column, code) for _, column, code in sorted(found)]


def sample_items(coded: Coded, wanted: Sequence[tuple[int, int]]) -> Items:
    """The wanted items, each a column and a code, in rows that are coded already."""
    return Items.of(wanted, ChunkedArray(pack_items(wanted, [coded.codes])))


def table_items(table: Table, bins: Bins, wanted: Sequence[tuple[int, int]]) -> Items:
    """The wanted items in all rows."""
    with notes.working("Reading the rows of each item"):
        return Items.of(wanted, coded_slabs(table, bins, partial(pack_items, wanted)))


def pack_items(wanted: Sequence[tuple[int, int]], batches: Iterable[Ints]) -> Iterator[Chunk]:
    """Chunks with a line of bits for each wanted item, from batches of codes."""
    parts: list[Bits] = []
    size = 0
    for codes in batches:
        # Bits are appended by whole words, so a batch that ends within one ends its chunk.
        if size >= SLAB_ROWS or size % 64:
            yield np.hstack(parts), size
            parts, size = [], 0
        parts.append(np.zeros((len(wanted), -(-codes.shape[1] // 64)), np.uint64))
        for line, (column, code) in zip(parts[-1].view(np.uint8), wanted, strict=True):
            packed = np.packbits(codes[column] == code, bitorder="little")
            line[: len(packed)] = packed
        size += codes.shape[1]
    yield np.hstack(parts), size
