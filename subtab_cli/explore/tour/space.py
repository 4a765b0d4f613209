"""The rows and columns on which a tour is searched, and the counting of segments in them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, groupby

import numpy as np

from subtab_cli.arrays import Bits, Flags, Floats, Ints
from subtab_cli.binning.coded import Coded, code_sample, code_table
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.idle import idle_columns
from subtab_cli.columns.name_hints import names_label_number, names_time
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.errors import LimitError
from subtab_cli.explore.tour.items import Description, ItemIndex
from subtab_cli.explore.tour.measures import Measures, SegmentStatistics, diversity
from subtab_cli.explore.tour.target import TourTarget
from subtab_cli.explore.tour.variation import Variation, between
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import pack_items
from subtab_cli.notes import note
from subtab_cli.options.amounts import least_rows
from subtab_cli.options.summarize import MIN_SIZE, TourSettings
from subtab_cli.spelling import option
from subtab_cli.stats.information import entropy
from subtab_cli.table.table import Sample, Table
from subtab_cli.words import listing, plural

#: A segment with this share of the rows adds a whole place to a summary's fullness, and a smaller
#: one adds a part. This keeps a tour from favouring tiny segments.
FULL_SIZE_SHARE = 0.01
#: The part of their separation that segments keep if a column that restates the target tells them
#: apart. It is not 0, so that such steps can still be compared when a user asks for one.
_RESTATED = 0.001
#: Rows for each matrix product, which bounds its memory.
_BLOCK_ROWS = 8192
#: The conditions whose rows are kept: every single item, and a few hundred unions.
_CACHED_CONDITIONS = 2000
#: The cost of a step grows with the square of the number of items, so both are limited.
MOST_COLUMNS, MOST_ITEMS = 60, 1500
#: Measures on fewer rows are mostly noise. The sample grows until the smallest allowed segment has
#: this many rows in it, or until the matrix of rows by items has `_MOST_FLAGS` bytes.
_MIN_SAMPLED_ROWS = 10
_MOST_FLAGS = 50_000_000
#: The default minimum size is at least this many rows, except in a table too small for that.
_MIN_ROWS = 10

_IDLE = {"empty": "empty", "constant": "constant", "recoding": "recoding another column"}


@dataclass(frozen=True)
class SegmentSummary:
    """The segments of one step, with the measures that do not depend on earlier steps.

    `keys` identify the segments' rows, as in `SegmentStatistics`. `separation` is the share of the
    table's variation that lies between the segments: in the target if there is one, and otherwise
    in the columns that do not name them.
    """

    segments: tuple[Description, ...]
    keys: tuple[bytes, ...]
    uniformity: float
    diversity: float
    fullness: float
    separation: float


class SegmentSpace:
    """Counts and measures segments in some coded rows, which may be a sample of the table.

    A summary has at most `k` segments, each with at least `least` of these rows. `sample` holds the
    rows themselves, and `target` their `TourTarget.features`. The `restating` columns give the
    target away.
    """

    def __init__(
        self,
        coded: Coded,
        k: int,
        least: int,
        sample: Sample | None = None,
        target: Floats | None = None,
        restating: Sequence[int] = (),
    ) -> None:
        self.sample, self.target, self.restating = sample, target, frozenset(restating)
        #: Whether these rows are the whole table.
        self.exact = sample is None or sample.whole
        self.items, self.size, self.k, self.least = ItemIndex(coded), coded.size, k, least
        self.full_size = max(FULL_SIZE_SHARE * coded.size, least)
        self._bits, _ = next(pack_items(self.items.pairs, [coded.codes]))
        #: For each row, whether it holds each item.
        self.flags = np.ascontiguousarray(bitsets.unpack(self._bits, coded.size).T)
        self._everything = bitsets.pack(np.ones(coded.size, bool))
        self._rows_of_any = lru_cache(_CACHED_CONDITIONS)(self._union)
        #: The histogram of all rows.
        self.whole = bitsets.count(self._bits)
        self.measures = Measures(self.items, self.whole)

    @cached_property
    def variation(self) -> Variation:
        return Variation(self.measures, self.split((), range(len(self.items))) / self.size)

    @cached_property
    def codes(self) -> frozenset[int]:
        """The columns whose numbers are labels, such as ZIP codes, and so neither high nor low."""
        numeric = (at for at, bins in enumerate(self.items.bins) if bins.column.kind.numeric)
        named = (at for at in numeric if names_label_number(self.items.names[at]))
        return frozenset(at for at in named if not names_time(self.items.names[at]))

    @cached_property
    def code_ranges(self) -> frozenset[int]:
        """Those of the `codes` whose bins are ranges, which mean little to a reader."""
        return frozenset(at for at in self.codes if self.items.bins[at].ranged)

    def rows(self, segment: Description) -> Bits:
        rows = self._everything
        for _, own in groupby(segment, self.items.column):
            rows = rows & self._rows_of_any(tuple(own))
        return rows

    def members(self, segment: Description) -> Flags:
        return bitsets.unpack(self.rows(segment), self.size)

    def sizes(self, segments: Sequence[Description]) -> list[int]:
        return bitsets.count(np.array([*map(self.rows, segments)])).tolist() if segments else []

    def histograms(self, segments: Sequence[Description]) -> Ints:
        """For each segment, how many of its rows hold each item."""
        counts = [bitsets.count(self._bits & self.rows(segment)) for segment in segments]
        return np.array(counts, np.int64).reshape(len(segments), len(self.items))

    def split(self, segment: Description, by: Sequence[int] | Ints) -> Ints:
        """For each item in `by`, the histogram of the segment's rows that hold it."""
        rows = np.flatnonzero(self.members(segment))
        counts = np.zeros((len(by), len(self.items)), np.int64)
        for start in range(0, len(rows), _BLOCK_ROWS):
            # A float32 product is fast, and exact because a block's counts are below 2^24.
            flags = self.flags[rows[start : start + _BLOCK_ROWS]].astype(np.float32)
            counts += (flags.take(by, axis=1).T @ flags).astype(np.int64)
        return counts

    def splitters(self, histogram: Ints, least: float) -> Ints:
        """The items that select some, but not all, of a segment's rows, and at least `least`."""
        size = histogram[self.items.within(0)].sum()
        return np.flatnonzero(self.items.describing & (histogram >= least) & (histogram < size))

    def fullness(self, sizes: Sequence[int]) -> float:
        """The share of the k places that segments of these sizes fill."""
        full = self.full_size
        return sum([size if size < full else full for size in sizes]) / (full * self.k)

    def summary(self, segments: Sequence[Description]) -> SegmentSummary:
        if not segments:
            return SegmentSummary((), (), 0.0, 0.0, 0.0, 0.0)
        return self.summaries([segments], self.measures.statistics(self.histograms(segments)))[0]

    def summaries(
        self, groups: Sequence[Sequence[Description]], statistics: SegmentStatistics
    ) -> list[SegmentSummary]:
        """A summary for each group of segments. `statistics` covers all groups, in order."""
        uniformity, sizes = statistics.uniformity.tolist(), statistics.sizes.tolist()
        found, own = [], slice(0, 0)
        for group, separation in zip(groups, self._separations(groups, statistics), strict=True):
            own = slice(own.stop, own.stop + len(group))
            measured = min(uniformity[own]), diversity(statistics.vectors[own])
            keys = tuple(statistics.keys[own])
            weighed = self.fullness(sizes[own]), separation
            found.append(SegmentSummary(tuple(group), keys, *measured, *weighed))
        return found

    def _separations(
        self, groups: Sequence[Sequence[Description]], statistics: SegmentStatistics
    ) -> list[float]:
        if self.target is None:
            sums = statistics.vectors * self.variation.from_vectors * statistics.sizes[:, None]
        else:
            sums = np.array([self.members(each) @ self.target for each in chain(*groups)])
        starts = np.cumsum([0, *map(len, groups[:-1])])
        shares = between(statistics.sizes, sums, starts) / self.size
        found = []
        for group, own in zip(groups, shares, strict=True):
            named = {frozenset(map(self.items.column, segment)) for segment in group}
            columns = frozenset[int]().union(*named)
            share = own @ self.variation.news(columns) if self.target is None else own.sum()
            if any(self._differ_in(group, column) for column in columns & self.restating):
                share *= _RESTATED
            # Only segments that name different columns can overlap. The factor is squared because
            # the utility takes a root. Without that, most second steps were nested supersets.
            if len(named) > 1:
                share *= self._disjointness(group) ** 2
            found.append(float(share))
        return found

    def _differ_in(self, group: Sequence[Description], column: int) -> bool:
        return len({self.items.by_column(segment).get(column) for segment in group}) > 1

    def _disjointness(self, group: Sequence[Description]) -> float:
        """The rows that are in exactly one of the segments, as a share of their summed sizes."""
        covers = np.array([*map(self.rows, group)])
        earlier = np.bitwise_or.accumulate(covers)
        repeated = np.bitwise_or.reduce(covers[1:] & earlier[:-1])
        return float(bitsets.count(earlier[-1] & ~repeated) / bitsets.count(covers).sum())

    def _union(self, items: Description) -> Bits:
        rows: Bits = np.bitwise_or.reduce(self._bits[list(items)])
        return rows


def space_of(
    table: Table, bins: Bins, settings: TourSettings, target: TourTarget | None
) -> SegmentSpace:
    """The space for a table, given bins for all its columns.

    It has no items if no column divides the rows into groups.
    """
    aside = [target.at] if target else []
    truth = [] if settings["truth"] is None else [table.position(settings["truth"])]
    if not table.size or not (kept := _attributes(table, bins, {*aside, *truth})):
        return SegmentSpace(Coded((), np.empty((0, table.size and 1), np.uint8)), settings["k"], 1)
    sample = table.sample
    coded = code_sample(sample, kept)
    if (items := len(ItemIndex(coded))) > MOST_ITEMS:
        raise LimitError(
            f"a tour takes at most {MOST_ITEMS:,} bins in all, not {items:,}; "
            f"lower {option('bin_count')} or name fewer {option('columns')}"
        )
    least = _least_rows(table.size, settings)
    # A table that is little larger than its sample is cheap to measure exactly.
    wanted = (
        table.size if table.size <= 2 * coded.size else -(-_MIN_SAMPLED_ROWS * table.size // least)
    )
    wanted = min(wanted, table.size, _MOST_FLAGS // items)
    if wanted > coded.size:
        used = table.select([*(table.position(each.column.name) for each in kept), *aside])
        sample = used.draw_sample(wanted)
        parts = code_table(sample.table, kept)
        coded = Coded(kept, np.hstack([part.codes for part in parts]))
    sampled = math.ceil(least * coded.size / table.size)
    if coded.size < table.size and sampled < _MIN_SAMPLED_ROWS:
        sampled = _MIN_SAMPLED_ROWS
        note(f"segments under about {sampled * table.size // coded.size:,} rows are not searched")
    if target is None:
        return SegmentSpace(coded, settings["k"], sampled, sample)
    restating = target.restating([each.column.name for each in kept])
    return SegmentSpace(coded, settings["k"], sampled, sample, target.features(sample), restating)


def _least_rows(rows: int, settings: TourSettings) -> int:
    """The smallest allowed segment, in rows of the whole table."""
    if (given := settings["min_size"]) is not None:
        return least_rows(given, rows)
    return max(math.ceil(MIN_SIZE * rows), min(_MIN_ROWS, rows // (4 * settings["k"])), 2)


def _attributes(table: Table, bins: Bins, hidden: set[int]) -> Bins:
    """The bins of the columns that can describe segments. A note names the columns left out."""
    sample, idle = table.sample, idle_columns(table)
    counts = code_sample(sample, bins).counts
    # If a hidden column recodes an earlier column, that one is not marked as idle. It must be left
    # out too, since it would give the hidden one away.
    twins = {idle[at].detail for at in hidden if at in idle and idle[at].reason == "recoding"}
    left_out: dict[str, list[str]] = defaultdict(list)
    kept = []
    for at, cells in enumerate(sample.cells):
        if at in hidden:
            continue
        if at in idle:
            left_out[_IDLE[idle[at].reason]].append(cells.column.name)
        elif cells.column.name in twins:
            left_out[_IDLE["recoding"]].append(cells.column.name)
        elif (role := role_of(cells)) is not Role.PLAIN:
            left_out["names" if role is Role.NAME else role].append(cells.column.name)
        elif np.count_nonzero(counts[at]) < 2:
            left_out["all in one bin"].append(cells.column.name)
        else:
            kept.append(at)
    if left_out:
        reasons = (f"{listing(names, 4)} ({reason})" for reason, names in left_out.items())
        note(f"left out {'; '.join(reasons)}")
    if len(kept) > MOST_COLUMNS:
        many = plural(len(kept), "column")
        advice = f"choose others with {option('columns')}"
        note(f"using the {MOST_COLUMNS} most varied of {many}; {advice}")
        kept = sorted(sorted(kept, key=lambda at: -float(entropy(counts[at])))[:MOST_COLUMNS])
    return tuple(bins[at] for at in kept)
