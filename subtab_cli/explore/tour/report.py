"""From a pipeline to a `Tour`: exact counts, ground truth, contrasts, words and conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.errors import UsageError
from subtab_cli.explore.conditions import outer_conditions
from subtab_cli.explore.tour.items import Description, ItemIndex
from subtab_cli.explore.tour.pipeline import Pipeline
from subtab_cli.explore.tour.result import ColumnContrast, Lean, Segment, Tour, TourStep, Truth
from subtab_cli.explore.tour.space import SegmentSpace
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import pack_items
from subtab_cli.notes import working
from subtab_cli.spelling import option
from subtab_cli.stats.association import uncertainty_coefficients
from subtab_cli.table.scans.chunks import summed
from subtab_cli.table.scans.counts import count_distinct, count_groups
from subtab_cli.table.sql import literals
from subtab_cli.table.table import Table

#: A column with more values than this is no grouping, and each value costs a count per segment.
MOST_GROUPS = 1000
#: About as many as fit on one line.
MOST_CONTRASTS = 4
#: A column is a contrast if its total variation distance from the whole table exceeds sampling
#: noise by this much. Chosen by experiment.
_MIN_DIFFERENCE = 0.1
#: The weight of a column that an already mentioned one determines. It may still come last.
_REDUNDANT_WEIGHT = 0.01
#: A mean rank this many standard deviations from the table's is called low or high.
_LEAN_DEVIATIONS = 0.25
#: Low, middle and high need at least this many ordered bins.
_LEAN_BINS = 3


@dataclass(frozen=True, eq=False)
class TruthGroups:
    """The values of the ground-truth column. `sql` gives a row's group from 1, or 0 for none."""

    column: str
    names: tuple[str, ...]
    shares: tuple[float, ...]
    sql: str

    @classmethod
    def of(cls, table: Table, name: str) -> "TruthGroups":
        column = table.column(name)
        value = f"({column.value})::VARCHAR"
        if count_distinct(table.filter(f"{value} IS NOT NULL"), [value]) > MOST_GROUPS:
            raise UsageError(f'{option("truth")}: "{column.name}" has over {MOST_GROUPS:,} groups')
        counts = {key: n for (key,), n in count_groups(table, [value]).items() if key is not None}
        sql = f"coalesce(list_position([{literals(counts)}]::VARCHAR[], {value}), 0)"
        return cls(column.name, tuple(counts), tuple(n / table.size for n in counts.values()), sql)

    def discovered(self, counts: Ints) -> str | None:
        """The group that a segment discovers, if any, from its row of `count_segments`.

        That is its commonest group, if the group's share of the segment is at least halfway from
        its share of the table to 1.
        """
        if not counts[1:].any():
            return None
        at = int(counts[1:].argmax())
        return self.names[at] if 2 * counts[at + 1] / counts.sum() >= 1 + self.shares[at] else None


def count_segments(
    table: Table, items: ItemIndex, segments: Sequence[Description], groups: TruthGroups | None
) -> Ints:
    """Count segments over all rows in one scan.

    Each segment gets an array row: its rows in no group, and then its rows in each group.
    """
    width = 1 + len(groups.names) if groups else 1
    if not segments:
        return np.zeros((0, width), np.int64)
    columns = sorted({items.column(item) for segment in segments for item in segment})
    reads = [*(items.bins[column].sql for column in columns), groups.sql if groups else "0"]
    wanted = [
        [(columns.index(items.column(item)), items.pairs[item][1]) for item in segment]
        for segment in segments
    ]
    return summed(table, reads, "USMALLINT", partial(_count, wanted, width))


def _count(segments: list[list[tuple[int, int]]], width: int, batch: Ints) -> Ints:
    """`count_segments` for one batch, which has the codes of each used column and then the groups.

    Here a segment is a list of pairs: a position in the batch, and a code.
    """
    counts, group = np.zeros((len(segments), width), np.int64), batch[-1]
    used = sorted({item for segment in segments for item in segment})
    bits = dict(zip(used, next(pack_items(used, [batch]))[0], strict=True))
    everything = bitsets.pack(np.ones(len(group), bool))
    for own, segment in zip(counts, segments, strict=True):
        rows = np.bitwise_and.reduce([everything, *(bits[item] for item in segment)])
        if width > 1:
            own += np.bincount(group[bitsets.unpack(rows, len(group))], minlength=width)
        else:
            own += bitsets.count(rows)
    return counts


def redundancies(space: SegmentSpace) -> Floats:
    """Theil's U for each two columns: the share of the second's entropy that the first explains."""
    by_column = space.measures.by_column
    shares = space.split((), range(len(space.items))) / space.size
    terms = -shares * np.log(np.maximum(shares, 1e-300))
    return uncertainty_coefficients(by_column(by_column(terms).T))


def contrasts(
    space: SegmentSpace, segment: Description, redundancy: Floats
) -> tuple[ColumnContrast, ...]:
    """The columns in which a segment differs most from the whole table, strongest first.

    A column counts for less the more redundant it is with a condition or an earlier contrast.
    """
    (histogram,) = space.histograms([segment])
    size, overall = histogram[space.items.within(0)].sum(), space.whole / space.size
    gains = np.maximum(histogram / size - overall, 0) * space.items.contrasting
    distance = space.measures.by_column(gains)
    noise = space.measures.by_column(np.sqrt(overall * (1 - overall) / size)) / 2
    strength = np.where(distance - noise >= _MIN_DIFFERENCE, distance - noise, 0)
    mentioned = space.items.columns[list(segment)].tolist()
    for _ in range(MOST_CONTRASTS):
        strength[mentioned] = 0
        if strength.any():
            explained = redundancy[mentioned].max(axis=0, initial=0)
            unexplained = strength * (1 + _REDUNDANT_WEIGHT - explained)
            mentioned.append(int(unexplained.round(9).argmax()))
    return tuple(_contrast(space, histogram, column) for column in mentioned[len(segment) :])


def _contrast(space: SegmentSpace, histogram: Ints, column: int) -> ColumnContrast:
    items, own = space.items, space.items.within(column)
    counts, overall, ranked = histogram[own], space.whole[own] / space.size, items.ranked[own]
    shares = counts / counts.sum()
    top = int(((shares - overall) * items.contrasting[own]).argmax())
    gain = items.names[column], items.label(own[top]), float(shares[top]), float(overall[top])
    if not ranked[top] or ranked.sum() < _LEAN_BINS:
        return ColumnContrast(*gain, None, ())
    lifts = tuple((counts / (overall * counts.sum() + 1))[ranked].round(3).tolist())
    rank = (counts * space.measures.positions[own]).sum() / counts[ranked].sum()
    lean: Lean = "middle" if abs(rank) < _LEAN_DEVIATIONS else "high" if rank > 0 else "low"
    # With uneven bins, or a peak at each end, the word can contradict the lifts. The contrast then
    # names only its bin.
    peak = int(np.argmax(lifts)) / (len(lifts) - 1)
    agrees = {"low": peak <= 0.5, "middle": 0 < peak < 1, "high": peak >= 0.5}[lean]
    return ColumnContrast(*gain, lean, lifts) if agrees else ColumnContrast(*gain, None, ())


class Reporter:
    """Builds `Tour`s, and caches each segment's counts. `where` is the user's own condition."""

    def __init__(
        self, table: Table, space: SegmentSpace, truth: str | None, where: str | None
    ) -> None:
        self.table, self.space = table, space
        self._groups = None if truth is None else TruthGroups.of(table.with_inferred_types(), truth)
        self._outer = outer_conditions(where)
        self._known: dict[Description, Segment] = {}

    @cached_property
    def _redundancy(self) -> Floats:
        return redundancies(self.space)

    def tour(self, pipeline: Pipeline) -> Tour:
        self._count([each for step in pipeline.steps for each in step.summary.segments])
        names, groups = self.space.items.names, self._groups
        seen: set[bytes] = set()
        found: dict[str, None] = {}
        steps = []
        for number, step in enumerate(pipeline.steps, 1):
            summary = step.summary
            pairs = zip(summary.segments, summary.keys, strict=True)
            sets = tuple(replace(self._known[each], new=key not in seen) for each, key in pairs)
            seen.update(summary.keys)
            found |= dict.fromkeys(each.group for each in sets if each.group is not None)
            origin = None if step.place is None else step.place + 1
            attribute = None if step.column is None else names[step.column]
            measures = summary.uniformity, summary.diversity, step.novelty, summary.fullness
            figures = step.utility, *measures, len(found) if groups else None
            steps.append(TourStep(number, step.operator, origin, attribute, *figures, sets))
        return Tour(
            self.table.name,
            self.table.size,
            self.space.size if names else self.table.size,
            tuple(names),
            pipeline.settings["method"],
            pipeline.settings["weights"],
            tuple(steps),
            Truth(groups.column, len(groups.names), tuple(found)) if groups else None,
        )

    def _count(self, segments: list[Description]) -> None:
        items, groups = self.space.items, self._groups
        unknown = [each for each in dict.fromkeys(segments) if each not in self._known]
        with working("counting segments"):
            counted = count_segments(self.table, items, unknown, groups)
        for segment, counts in zip(unknown, counted, strict=True):
            self._known[segment] = Segment(
                tuple(items.phrases(segment)),
                tuple((items.names[items.column(at)], items.label(at)) for at in segment),
                (*self._outer, *(each.where for each in items.predicates(segment))),
                int(counts.sum()),
                contrasts(self.space, segment, self._redundancy),
                new=True,
                group=groups.discovered(counts) if groups else None,
            )
