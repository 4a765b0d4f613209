"""Items, which are the bins that can be part of a rule, each with a bitset of its rows."""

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
from subtab_cli.options.amounts import least_rows
from subtab_cli.options.shared import MIN_CONFIDENCE, MIN_SUPPORT
from subtab_cli.spelling import option
from subtab_cli.table.engine.chunks import Chunk, ChunkedArray, PerChunk
from subtab_cli.table.table import Table

#: Chunks of about this many rows bound the working memory of counting.
_CHUNK_ROWS = 1 << 19
#: An item is kept unless its count in the sample is this many standard deviations, and this many
#: rows more, below what the support predicts. A frequent item is then practically never missed.
_MARGIN_DEVIATIONS, _MARGIN_ROWS = 6, 3


@dataclass(frozen=True)
class Thresholds:
    """The least support and confidence of a rule. A support above 1 is a number of rows.

    `targets` are positions of columns. If there are any, a rule must include an item of one, and
    its support is a share of that item's rows.
    """

    support: float = MIN_SUPPORT
    confidence: float = MIN_CONFIDENCE
    targets: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < self.support < math.inf:
            raise UsageError(
                f"{option('min_support')} must be above 0: a share, or a row count above 1"
            )
        if not 0 <= self.confidence <= 1:
            raise UsageError(f"{option('min_confidence')} must be from 0 to 1")

    def least(self, rows: int) -> int:
        """The fewest out of this many rows that reach the support."""
        return least_rows(self.support, rows)

    def share(self, rows: int) -> float:
        """The support as a share of this many rows."""
        return self.support / max(rows, 1) if self.support > 1 else self.support


@dataclass(frozen=True, eq=False)
class Items:
    """Item i is bin `code[i]` of column `column[i]`; `count[i]` rows hold it.

    `bits` is split into chunks of rows. In each chunk, line i is the bitset of item i.
    """

    column: Ints
    code: Ints
    count: Ints
    bits: ChunkedArray

    @classmethod
    def of(cls, wanted: Sequence[tuple[int, int]], bits: ChunkedArray) -> "Items":
        """Items from the column and code of each, and their bitsets."""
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
        """The number of 64-bit words in one item's bitset."""
        return -(-self.size // 64)

    def supports(self, sets: Ints) -> Ints:
        """The number of rows that hold each line of item numbers."""
        return self.bits.total(bitsets.supports, sets) if len(sets) else np.zeros(0, np.int64)

    def in_rows(self, rows: Ints) -> Bits:
        """The items' bitsets, restricted to some rows. Those ascend, and are numbered from 0."""
        starts = np.cumsum([0, *self.bits.sizes[:-1]])
        own = map(np.subtract, np.split(rows, rows.searchsorted(starts[1:])), starts)
        return bitsets.pack(np.hstack(list(self.bits.map(bitsets.flags_at, PerChunk(own)))))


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
        # The sample may miss a rare bin of a target, whose rules can hold any item, so keep all.
        expected = 0 if targets else thresholds.share(total) * sample.size
        least = expected - _MARGIN_DEVIATIONS * math.sqrt(expected) - _MARGIN_ROWS
    found = [
        (-count, column, code)
        for column, (bins, counts) in enumerate(zip(sample.bins, sample.counts, strict=True))
        if column not in idle
        for code, count in enumerate(counts.tolist())
        if bins.bins[code].in_rules and (count >= least or (count and column in thresholds.targets))
    ]
    return [(column, code) for _, column, code in sorted(found)]


def sample_items(coded: Coded, wanted: Sequence[tuple[int, int]]) -> Items:
    """The wanted items, each a column and a code, in rows whose bin codes are in memory."""
    return Items.of(wanted, ChunkedArray(pack_items(wanted, [coded.codes])))


def table_items(table: Table, bins: Bins, wanted: Sequence[tuple[int, int]]) -> Items:
    """The wanted items in all rows."""
    with notes.working("Reading the rows of each item"):
        return Items.of(wanted, coded_slabs(table, bins, partial(pack_items, wanted)))


def pack_items(wanted: Sequence[tuple[int, int]], batches: Iterable[Ints]) -> Iterator[Chunk]:
    """Chunks with a bitset for each wanted item, from batches of bin codes."""
    parts: list[Bits] = []
    size = 0
    for codes in batches:
        # Bits are appended by whole words, so a chunk ends after a partly filled word.
        if size >= _CHUNK_ROWS or size % 64:
            yield np.hstack(parts), size
            parts, size = [], 0
        parts.append(np.zeros((len(wanted), -(-codes.shape[1] // 64)), np.uint64))
        for line, (column, code) in zip(parts[-1].view(np.uint8), wanted, strict=True):
            packed = np.packbits(codes[column] == code, bitorder="little")
            line[: len(packed)] = packed
        size += codes.shape[1]
    yield np.hstack(parts), size
