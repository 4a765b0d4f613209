"""Where to read in a source that is too large to read whole: stratified cluster sampling.

The source is cut into equal strata, by rows or by bytes, and one short span is read from each. So
every part of a sorted or partitioned table is seen in proportion to its size.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

#: A source of more bytes is read in part, and about this much is the most that is fetched of it.
#: Up to here, reading every row takes less time than the rest of a preview.
LARGE_BYTES = 200_000_000


class Span(NamedTuple):
    """Rows or bytes of the file at position `file`, counted from 0. `stop` is not included."""

    file: int
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


def spread_spans(sizes: Sequence[int], count: int, length: int, seed: int) -> list[Span]:
    """`count` spans of one `length` in files of these `sizes`, in order, cut where a file ends.

    Their places within the strata form a Latin hypercube. Equal places would, in a hundred daily
    files, all fall at the same time of day.
    """
    bounds, random = [0, *accumulate(sizes)], Random(seed)
    length = min(length, bounds[-1] // count)
    spans: list[Span] = []
    for stratum, place in enumerate(random.sample(range(count), count)):
        low, high = (bounds[-1] * at // count for at in (stratum, stratum + 1))
        start = low + int((high - low - length) * (place + random.random()) / count)
        spans += _by_file(bounds, start, start + length)
    return spans


def _by_file(bounds: Sequence[int], start: int, stop: int) -> Iterator[Span]:
    while start < stop:
        file = bisect_right(bounds, start) - 1
        end = min(stop, bounds[file + 1])
        yield Span(file, start - bounds[file], end - bounds[file])
        start = end
