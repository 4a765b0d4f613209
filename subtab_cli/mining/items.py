"""Items, which are bins that can be part of a rule, with the rows that hold them."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Bits, Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.errors import UsageError
from subtab_cli.mining import bitsets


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
    """Item i is bin `code[i]` of column `column[i]`; `count[i]` of `size` rows hold it."""

    column: Ints
    code: Ints
    count: Ints
    bits: Bits
    size: int

    def __len__(self) -> int:
        return len(self.column)

    def take(self, chosen: Ints) -> "Items":
        parts = (self.column, self.code, self.count)
        column, code, count = (part[chosen] for part in parts)
        return Items(column, code, count, self.bits[chosen], self.size)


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


def gather_items(batches: Iterable[Coded], wanted: Sequence[tuple[int, int]], size: int) -> Items:
    """The rows of the wanted items, from batches that hold `size` rows in all."""
    column, code = np.array(wanted, dtype=np.int64).reshape(-1, 2).T
    bits = np.zeros((len(wanted), -(-size // 64)), np.uint64)
    bytes_ = bits.view(np.uint8)
    done, held = 0, None
    for batch in batches:
        codes = batch.codes if held is None else np.hstack([held, batch.codes])
        # Rows past the last whole byte are packed again with the next batch.
        whole = codes.shape[1] // 8
        for item, (at, own) in enumerate(wanted):
            packed = np.packbits(codes[at] == own, bitorder="little")
            bytes_[item, done : done + len(packed)] = packed
        done, held = done + whole, codes[:, whole * 8 :] if codes.shape[1] % 8 else None
    count = bitsets.supports(bits, np.arange(len(bits))[:, None])
    return Items(column, code, count, bits, size)
