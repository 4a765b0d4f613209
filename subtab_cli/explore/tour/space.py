"""The rows on which a tour is searched, and the segments that can be cut from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Bits, Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.explore.tour.items import Description, Items
from subtab_cli.explore.tour.measures import Measures, Profiles, diversity
from subtab_cli.mining import bitsets

#: A segment fills its place on the screen from this share of the rows.
AMPLE_SHARE = 0.01
_BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Summary:
    """The segments of one step, with the measures that do not depend on earlier steps."""

    segments: tuple[Description, ...]
    keys: tuple[bytes, ...]
    uniformity: float
    diversity: float
    fullness: float


class Space:
    """A summary has at most `k` segments, each of at least `least` of the coded rows."""

    def __init__(self, coded: Coded, k: int, least: int) -> None:
        self.items, self.size, self.k, self.least = Items.of(coded), coded.size, k, least
        self.ample = max(AMPLE_SHARE * coded.size, least)
        flags = np.empty((len(self.items), coded.size), bool)
        for line, item in zip(flags, self.items.all, strict=True):
            np.equal(coded.codes[item.column], item.code, out=line)
        self._bits, self._flags = bitsets.pack(flags), np.ascontiguousarray(flags.T)
        self._everything = bitsets.pack(np.ones(coded.size, bool))
        self.whole = bitsets.count(self._bits)
        self.measures = Measures(self.items, self.whole)

    def rows(self, segment: Description) -> Bits:
        rows = self._everything
        for item in segment:
            rows = rows & self._bits[item]
        return rows

    def sizes(self, segments: Sequence[Description]) -> list[int]:
        return bitsets.count(np.array([*map(self.rows, segments)])).tolist() if segments else []

    def histograms(self, segments: Sequence[Description]) -> Ints:
        counts = [bitsets.count(self._bits & self.rows(segment)) for segment in segments]
        return np.array(counts, np.int64).reshape(len(segments), len(self.items))

    def split(self, segment: Description, by: Sequence[int] | Ints) -> Ints:
        """The histograms of a segment's parts that hold each item in `by`, all at once."""
        rows = np.flatnonzero(bitsets.unpack(self.rows(segment), self.size))
        counts = np.zeros((len(by), len(self.items)), np.int64)
        for start in range(0, len(rows), _BLOCK_ROWS):
            # Sums of so few ones are exact in single precision, in whatever order BLAS adds.
            flags = self._flags[rows[start : start + _BLOCK_ROWS]].astype(np.float32)
            counts += (flags.take(by, axis=1).T @ flags).astype(np.int64)
        return counts

    def splitters(self, histogram: Ints, least: float) -> Ints:
        """The items that cut a smaller segment, of at least `least` rows, out of a segment."""
        size = histogram[self.items.within(0)].sum()
        return np.flatnonzero(self.items.describing & (histogram >= least) & (histogram < size))

    def fullness(self, sizes: Sequence[int]) -> float:
        """The share of the k places that segments of these sizes fill."""
        return sum(min(size, self.ample) for size in sizes) / (self.ample * self.k)

    def summary(self, segments: Sequence[Description]) -> Summary:
        if not segments:
            return Summary((), (), 0.0, 0.0, 0.0)
        return self.summaries([segments], self.measures.profiles(self.histograms(segments)))[0]

    def summaries(
        self, groups: Sequence[Sequence[Description]], profiles: Profiles
    ) -> list[Summary]:
        """A summary for each group of segments. `profiles` has the groups one after another."""
        uniformity, sizes = profiles.uniformity.tolist(), profiles.sizes.tolist()
        found, own = [], slice(0, 0)
        for group in groups:
            own = slice(own.stop, own.stop + len(group))
            measured = min(uniformity[own]), diversity(profiles.vectors[own])
            keys = tuple(profiles.keys[own])
            found.append(Summary(tuple(group), keys, *measured, self.fullness(sizes[own])))
        return found


def narrowed(segment: Description, item: int) -> Description:
    return tuple(sorted((*segment, item)))
