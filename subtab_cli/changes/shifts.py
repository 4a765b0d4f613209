"""Columns whose distributions differ between the sides, everywhere or in one segment."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli.arrays import Flags, Ints
from subtab_cli.changes.distributions import (
    ValueDistribution,
    classes_of,
    distance,
    evidence_each,
    side_by_side,
)
from subtab_cli.changes.effects import describe, segment_words, states
from subtab_cli.changes.results import CategoryChange, ColumnChange
from subtab_cli.changes.sides import Sides
from subtab_cli.notes import track
from subtab_cli.segments.dimensions import Between, Dimension, dimensions_of
from subtab_cli.segments.objectives import Proportion
from subtab_cli.segments.scoring import Clauses, meeting
from subtab_cli.segments.search import FoundSegment, find_segments
from subtab_cli.segments.shift import Shift, shift_evidence
from subtab_cli.table.schema.column import Kind

#: The evidence, in nats, that a change needs beyond what the best of all columns has by chance.
_LEAST_EVIDENCE = 5.0
#: In a large table any change is beyond chance. One is reported if it moves this share of the rows,
LEAST_SIZE = 0.02
#: or multiplies the share of a class, such as the missing cells, by this much.
_LEAST_FACTOR = 3
#: If the rows outside a segment change too, it must hold most of the change, and their change must
#: be under this share of its own.
_MOST_OUTSIDE = 1 / 3
#: If a segment's share, or the rest's, differs by a greater factor, its two sides are unalike.
_MOST_GROWTH = 4
#: A column that changes by this much, as a batch's date does, marks the side and not a segment.
_TELLS_SIDE = 0.8
#: A column with more values than this is not a set of categories, and values always come and go.
MOST_CATEGORIES = 200
#: The columns that are searched for a segment. Each search takes about 0.1 s.
_MOST_SEARCHED = 40

Pair = tuple[ValueDistribution, ValueDistribution]


def overall_change(sides: Sides, at: int, pair: Pair) -> ColumnChange | None:
    """A column's change over all rows, unless chance could give it or it is too small to matter."""
    bins = classes_of(*pair)
    counts = np.array([each.binned(bins) for each in pair])
    least = _LEAST_EVIDENCE + math.log(len(sides.cells))
    size, rows = distance(*counts), (pair[0].rows, pair[1].rows)
    low, high = np.sort(counts / np.array(rows)[:, None], axis=0)
    alone = evidence_each(counts, rows) > least + math.log(len(bins))
    if (size >= LEAST_SIZE and shift_evidence(counts) > least) or (
        alone & (high >= np.minimum(_LEAST_FACTOR * low, low + LEAST_SIZE))
    ).any():
        return ColumnChange(
            pair[1].column.name, describe(sides, at, *pair), size, *states(sides, at, *pair)
        )
    return None


def category_change(sides: Sides, at: int, pair: Pair) -> CategoryChange | None:
    """The values that came and went, if the column is a set of categories and there are some."""
    column, sizes = pair[1].column, [len(each.values) for each in pair]
    repeats = all(2 * len(each.values) <= each.valid and not each.sampled for each in pair)
    if column.kind is not Kind.TEXT or not repeats or not 0 < min(sizes) <= MOST_CATEGORIES:
        return None
    values, (old, new) = side_by_side(*pair)

    def only(own: Ints, other: Ints) -> tuple[tuple[str, int], ...]:
        order = np.argsort(-own, kind="stable")
        order = order[other[order] == 0][:MOST_CATEGORIES]
        return tuple((sides.shown(at, values[i]), int(own[i])) for i in order)

    came, went = only(new, old), only(old, new)
    return CategoryChange(column.name, came, went) if came or went else None


@dataclass(frozen=True)
class _Confined:
    """A segment that a column's change is confined to. A higher `score` explains more."""

    at: int
    segment: FoundSegment
    score: float


def confined_changes(sides: Sides, pairs: Mapping[int, Pair]) -> Iterator[tuple[int, ColumnChange]]:
    """The changes that are confined to a segment, each with its column's position.

    If `a` changes where `b` is high, then `b` also seems to change among some values of `a`. So the
    change that explains most is taken first, and later segments may not test its column.
    """
    classes = [classes_of(*sides.sampled(at)).code(cells) for at, cells in enumerate(sides.cells)]
    dimensions = dimensions_of(
        cells
        for at, cells in enumerate(sides.cells)
        if not sides.hidden(at) and distance(*_counts(classes[at], sides.second)) < _TELLS_SIDE
    )
    order = sorted(range(len(classes)), key=lambda at: -_evidence(classes[at], sides.second))
    searched = order[:_MOST_SEARCHED]
    found = [
        _search(sides, at, classes[at], dimensions)
        for at in track(searched, "Looking for segments", len(searched))
    ]
    while pending := [each for each in found if each]:
        best = max(pending, key=lambda each: each.score)
        name = None
        if change := _confirmed(sides, best, pairs[best.at]):
            yield best.at, change
            name = change.column
        dimensions = [each for each in dimensions if each.name != name]
        found = [
            _search(sides, each.at, classes[each.at], dimensions)
            if name in each.segment.columns
            else each
            for each in pending
            if each is not best
        ]


def _counts(classes: Ints, second: Flags, rows: Flags | bool = True) -> Ints:
    size = int(classes.max()) + 1
    return np.array([np.bincount(classes[own & rows], minlength=size) for own in (~second, second)])


def _evidence(classes: Ints, second: Flags, rows: Flags | bool = True) -> float:
    return float(shift_evidence(_counts(classes, second, rows)))


def _search(
    sides: Sides, at: int, classes: Ints, dimensions: Sequence[Dimension]
) -> _Confined | None:
    name, second = sides.new.names[at], sides.second
    if classes.min() == classes.max():
        return None
    others = [each for each in dimensions if each.name != name]
    shift, least = Shift(classes, second), _LEAST_EVIDENCE + math.log(len(sides.cells))
    found = find_segments(others, shift, most=1, direction=1, largest_share=0.5)
    found = [each for each in found if each.surplus >= least]
    found += _around_new_values(others, classes, second, least)
    gains = [shift.compare(each.rows, shift.known) for each in found]
    if max(gains, default=0) < _LEAST_EVIDENCE:
        return None
    segment = _widest(found[gains.index(max(gains))], classes, second)
    rows = segment.rows
    inside, outside = _counts(classes, second, rows), _counts(classes, second, ~rows)
    shares = inside.sum(axis=1) / (inside + outside).sum(axis=1)
    if any(own.max() > _MOST_GROWTH * own.min() for own in (shares, 1 - shares)):
        return None
    resized = _evidence(rows.astype(int), second)
    if resized > _LEAST_EVIDENCE and not _shows_overall(inside, outside):
        return None
    within, elsewhere = distance(*inside), distance(*outside)
    mostly = elsewhere * (~rows).sum() < within * rows.sum() and elsewhere < _MOST_OUTSIDE * within
    if shift_evidence(outside) > least and elsewhere >= LEAST_SIZE and not mostly:
        return None
    # A segment whose own size changed is more likely the effect of a change than its place.
    return _Confined(at, segment, float(shift_evidence(inside)) - resized)


def _around_new_values(
    dimensions: Sequence[Dimension], classes: Ints, second: Flags, least: float
) -> list[FoundSegment]:
    """The segment that holds the classes which one side nearly lacks, if there are any.

    `Shift` has little to go on there, since such a class tells the side in every segment.
    """
    counts = _counts(classes, second)
    rows = counts.sum(axis=1)
    old, new = counts / rows[:, None]
    changed = evidence_each(counts, tuple(rows)) > least
    for side, grown in ((second, new > _LEAST_FACTOR * old), (~second, old > _LEAST_FACTOR * new)):
        if (grown & changed).any():
            flags = Proportion((grown & changed)[classes] & side, side)
            found = find_segments(dimensions, flags, most=1, direction=1, largest_share=0.5)
            everywhere = np.ones(len(second), bool)
            return [replace(each, rows=meeting(each.clauses, everywhere)) for each in found]
    return []


def _widest(segment: FoundSegment, classes: Ints, second: Flags) -> FoundSegment:
    """The segment without each condition, or end of a range, that leaves changed rows outside."""
    everywhere = np.ones(len(second), bool)

    def contrast(clauses: Clauses) -> float:
        rows = meeting(clauses, everywhere)
        return _evidence(classes, second, rows) - _evidence(classes, second, ~rows)

    clauses = segment.clauses
    while (best := max([*_loosened(clauses), clauses], key=contrast)) is not clauses:
        clauses = best
    return replace(segment, clauses=clauses, rows=meeting(clauses, everywhere))


def _loosened(clauses: Clauses) -> Iterator[Clauses]:
    for at, clause in enumerate(clauses):
        before, after = clauses[:at], clauses[at + 1 :]
        if before or after:
            yield before + after
        if isinstance(clause, Between) and clause.low is not None and clause.high is not None:
            yield (*before, replace(clause, low=None), *after)
            yield (*before, replace(clause, high=None), *after)


def _shows_overall(inside: Ints, outside: Ints) -> bool:
    """Whether at least half of a segment's change is seen in the column as a whole.

    If not, rows have only moved into or out of the segment, as when a category is renamed.
    """
    both = inside + outside
    own, seen = (np.diff(c / c.sum(axis=1, keepdims=True), axis=0)[0] for c in (inside, both))
    expected = own * inside.sum() / both.sum()
    return bool(2 * seen @ expected >= expected @ expected)


def _confirmed(sides: Sides, confined: _Confined, whole: Pair) -> ColumnChange | None:
    """The change as counted on all rows, unless rows entering or leaving the segment explain it."""
    at, segment = confined.at, confined.segment
    (pair,) = sides.counted([at], segment.predicate, segment.rows)
    bins = classes_of(*pair)
    inside, both = (np.array([each.binned(bins) for each in own]) for own in (pair, whole))
    if not any(each.sampled for each in (*pair, *whole)):
        shares = inside.sum(axis=1) / both.sum(axis=1)
        turnover = 1 - shares.min() / shares.max()
        if distance(*inside) <= 2 * turnover and not _shows_overall(inside, both - inside):
            return None
    size = float(segment.rows.mean()) * distance(*inside)
    words, (before, after) = describe(sides, at, *pair), states(sides, at, *pair)
    where, readable = segment.predicate.where, segment_words(segment.clauses)
    return ColumnChange(pair[1].column.name, words, size, before, after, where, readable)
