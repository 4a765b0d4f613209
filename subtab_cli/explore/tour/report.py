"""From a pipeline to a `Tour`: exact counts, ground truth, contrasts, words and conditions."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.errors import UsageError
from subtab_cli.explore.conditions import outer_conditions
from subtab_cli.explore.tour.contrasts import Contraster
from subtab_cli.explore.tour.items import Description, ItemIndex
from subtab_cli.explore.tour.pipeline import WHOLE, Pipeline
from subtab_cli.explore.tour.result import (
    Segment,
    TargetMean,
    Tour,
    TourStep,
    Truth,
)
from subtab_cli.explore.tour.space import SegmentSpace, SegmentSummary
from subtab_cli.explore.tour.target import TourTarget
from subtab_cli.explore.tour.unions import BinUnion, unions_of
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import pack_items
from subtab_cli.notes import working
from subtab_cli.options.summarize import FACET
from subtab_cli.spelling import option
from subtab_cli.table.predicates import And
from subtab_cli.table.scans.chunks import summed
from subtab_cli.table.scans.counts import count_distinct, count_groups
from subtab_cli.table.sql import literals
from subtab_cli.table.table import Table

#: A column with more values than this is no grouping, and each value costs a count per segment.
MOST_GROUPS = 1000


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
        [
            (columns.index(column), tuple(items.pairs[item][1] for item in own))
            for column, own in items.by_column(segment).items()
        ]
        for segment in segments
    ]
    return summed(table, reads, "USMALLINT", partial(_count, wanted, width))


def _count(segments: list[list[tuple[int, tuple[int, ...]]]], width: int, batch: Ints) -> Ints:
    """`count_segments` for one batch, which has the codes of each used column and then the groups.

    Here a segment is a list of conditions: a position in the batch, and the codes allowed there.
    """
    counts, group = np.zeros((len(segments), width), np.int64), batch[-1]
    conditions = {condition for segment in segments for condition in segment}
    used = sorted({(at, code) for at, codes in conditions for code in codes})
    bits = dict(zip(used, next(pack_items(used, [batch]))[0], strict=True))
    met = {
        (at, codes): np.bitwise_or.reduce([bits[at, code] for code in codes])
        for at, codes in conditions
    }
    everything = bitsets.pack(np.ones(len(group), bool))
    for own, segment in zip(counts, segments, strict=True):
        rows = np.bitwise_and.reduce([everything, *(met[each] for each in segment)])
        if width > 1:
            own += np.bincount(group[bitsets.unpack(rows, len(group))], minlength=width)
        else:
            own += bitsets.count(rows)
    return counts


class Reporter:
    """Builds `Tour`s, and caches each segment's counts. `where` is the user's own condition."""

    def __init__(
        self,
        table: Table,
        space: SegmentSpace,
        truth: str | None,
        target: TourTarget | None,
        where: str | None,
    ) -> None:
        self.table, self.space, self._target = table, space, target
        self._groups = None if truth is None else TruthGroups.of(table.with_inferred_types(), truth)
        self._outer = outer_conditions(where)
        self._known: dict[Description, tuple[Ints, TargetMean | None]] = {}
        self._contrasts = cache(Contraster(space).contrasts)
        self._unions = cache(partial(unions_of, space.items))

    def predicate(self, segment: Description) -> And:
        return And(tuple(each.predicate for each in self._unions(segment)))

    def tour(self, pipeline: Pipeline) -> Tour:
        self._count([each for step in pipeline.steps for each in step.summary.segments])
        names, groups = self.space.items.names, self._groups
        seen: set[bytes] = set()
        found: dict[str, None] = {}
        steps = []
        for number, step in enumerate(pipeline.steps, 1):
            summary = step.summary
            baseline: Description = ()
            if step.operator == FACET and step.place is not None and step.place != WHOLE:
                baseline = pipeline.steps[number - 2].summary.segments[step.place]
            sets = self._sets(summary, baseline, seen)
            seen.update(summary.keys)
            found |= dict.fromkeys(each.group for each in sets if each.group is not None)
            origin = None if step.place is None else step.place + 1
            attribute = None if step.column is None else names[step.column]
            measures = summary.uniformity, summary.diversity, step.novelty, summary.fullness
            figures = (
                step.utility,
                *measures,
                round(summary.separation, 9),
                len(found) if groups else None,
            )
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
            self.table.names[self._target.at] if self._target else None,
        )

    def _count(self, segments: list[Description]) -> None:
        items, groups = self.space.items, self._groups
        unknown = [each for each in dict.fromkeys(segments) if each not in self._known]
        with working("counting segments"):
            counted = count_segments(self.table, items, unknown, groups)
            means: Sequence[TargetMean | None] = [None] * len(unknown)
            if self._target and unknown:
                means = self._target.means(list(map(self.predicate, unknown)))
        self._known.update(zip(unknown, zip(counted, means, strict=True), strict=True))

    def _named(self, segments: Sequence[Description]) -> list[list[BinUnion]]:
        """Each segment's conditions. Those that more segments share come first, as in a tree."""
        named = list(map(self._unions, segments))
        columns = Counter(each.column for unions in named for each in unions)
        forms = Counter(each.column for each in {each for unions in named for each in unions})
        return [
            sorted(unions, key=lambda each: (-columns[each.column], forms[each.column]))
            for unions in named
        ]

    def _sets(
        self, summary: SegmentSummary, baseline: Description, seen: Container[bytes]
    ) -> tuple[Segment, ...]:
        segments, found = summary.segments, []
        described = self._named(segments), self._contrasts(segments, baseline), summary.keys
        for segment, unions, contrasts, key in zip(segments, *described, strict=True):
            counts, mean = self._known[segment]
            found.append(
                Segment(
                    tuple(each.words for each in unions),
                    tuple((each.column, each.label) for each in unions),
                    (*self._outer, *(each.predicate.where for each in unions)),
                    int(counts.sum()),
                    contrasts,
                    key not in seen,
                    self._groups.discovered(counts) if self._groups else None,
                    mean,
                )
            )
        return tuple(found)
