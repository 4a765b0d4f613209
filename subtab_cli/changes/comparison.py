"""Comparing two aligned tables: row by row where there is a key, and column by column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from subtab_cli.changes.concentration import DifferingRows, concentration
from subtab_cli.changes.edits import describe_edits, example
from subtab_cli.changes.effects import states
from subtab_cli.changes.results import CategoryChange, ColumnChange, KeyFaults, RowChanges
from subtab_cli.changes.shifts import (
    LEAST_SIZE,
    MOST_CATEGORIES,
    Pair,
    category_change,
    confined_changes,
    overall_change,
)
from subtab_cli.changes.sides import Sides
from subtab_cli.columns.roles import is_opaque
from subtab_cli.notes import working
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.pairing import Differences, Tolerance, differences
from subtab_cli.table.scans.samples import flags_in
from subtab_cli.table.schema.column import Kind
from subtab_cli.words import plural

#: The columns whose changed cells get a description, a segment and an example. Others get a count.
_MOST_DESCRIBED = 12


@dataclass(frozen=True)
class PairedRows:
    """The differing rows, their counts, and the changed cells of each column that has some."""

    found: Differences
    key: Sequence[int]
    counts: RowChanges
    edited: dict[int, int]


def pair_rows(
    sides: Sides,
    key: Sequence[int],
    faults: Sequence[KeyFaults],
    tolerances: Mapping[int, Tolerance],
) -> PairedRows:
    """Pair the rows by a key, which has these `faults` on each side, or by all their cells."""
    unique = bool(key) and all(each == KeyFaults() for each in faults)
    with working("Pairing rows"):
        found = differences(sides.old, sides.new, sides.sample, key, tolerances, unique=unique)
    flags = [found.changed(at) for at in range(len(found.columns))]
    added, removed, *cells = count_where(found.table, [found.added, found.removed, *flags])
    changed = found.table.size - added - removed
    unchanged = sides.new.size - added - changed
    old, new = faults or (KeyFaults(), KeyFaults())
    counts = RowChanges(added, removed, changed if key else None, unchanged, old, new)
    edited = sorted(((at, n) for at, n in enumerate(cells) if n), key=lambda pair: -pair[1])
    return PairedRows(found, key, counts, dict(edited))


def explained_rows(sides: Sides, paired: PairedRows) -> RowChanges:
    """The counts with examples, and with the segments of the added and the removed rows."""
    found, counts = paired.found, paired.counts
    described = list(paired.edited)[:_MOST_DESCRIBED]
    added = DifferingRows(found.added, counts.added, sides.new)
    removed = DifferingRows(found.removed, counts.removed, sides.old)
    added_in, removed_in = (concentration(sides, found, rows) for rows in (added, removed))
    return replace(
        counts,
        added_in=added_in[1] if added_in else None,
        removed_in=removed_in[1] if removed_in else None,
        examples=tuple(example(sides, found, paired.key, at) for at in described),
    )


def column_changes(
    sides: Sides, paired: PairedRows | None
) -> tuple[list[ColumnChange], list[CategoryChange]]:
    """The changed columns, the largest change first, and the categories that came and went."""
    positions = _worth_counting(sides, paired)
    pairs = dict(zip(positions, sides.counted(positions), strict=True))
    categories = [c for at, pair in pairs.items() if (c := category_change(sides, at, pair))]
    shifts = {at: s for at, pair in pairs.items() if (s := overall_change(sides, at, pair))}
    edits = []
    if paired is not None and paired.key:
        edits = [_edited(sides, paired, at, pairs.get(at)) for at in paired.edited]
        shifts = {at: c for at, c in shifts.items() if at not in [*paired.edited, *paired.key]}
    elif pairs:
        for at, change in confined_changes(sides, pairs):
            shifts[at] = replace(change, size=max(change.size, shifts.get(at, change).size))
    order = sorted(shifts, key=lambda at: (_moved_on(sides, at, pairs[at]), -shifts[at].size, at))
    return [*edits, *(shifts[at] for at in order)], categories


def _worth_counting(sides: Sides, paired: PairedRows | None) -> list[int]:
    """The columns that may have changed. A few added or removed rows can only bring categories."""
    unpaired = paired.counts.added + paired.counts.removed if paired else 0
    many = unpaired >= LEAST_SIZE * min(sides.old.size, sides.new.size)
    if not paired or many or (unpaired and not paired.key):
        return list(range(len(sides.cells)))
    return [
        at
        for at, cells in enumerate(sides.cells)
        if (unpaired or at in paired.edited)
        and cells.column.kind is Kind.TEXT
        and len(cells.values) <= MOST_CATEGORIES
    ]


def _edited(sides: Sides, paired: PairedRows, at: int, pair: Pair | None) -> ColumnChange:
    found, count = paired.found, paired.edited[at]
    words, segment = f"changed in {plural(count, 'row')}", None
    if at in list(paired.edited)[:_MOST_DESCRIBED]:
        words = describe_edits(sides, found, at, count)
        # Another column that changed in the same rows would seem to mark them.
        rows = DifferingRows(found.changed(at), count, sides.new, list(paired.edited))
        if located := concentration(sides, found, rows):
            predicate, segment = located
            (pair,) = sides.counted([at], predicate, *flags_in(sides.sample, [predicate]))
    pair = pair or sides.counted([at])[0]
    size = count / (sides.new.size - paired.counts.added)
    where, readable = (segment.where, segment.segment) if segment else (None, None)
    before, after = states(sides, at, *pair)
    return ColumnChange(
        pair[1].column.name, words, size, before, after, where, readable, count, segment
    )


def _moved_on(sides: Sides, at: int, pair: Pair) -> bool:
    """Whether dates or identifiers merely continue, as they do from one batch to the next."""
    cells = sides.cells[at]
    if not cells.ordered or not (cells.column.kind.temporal or is_opaque(cells)):
        return False
    before, after = pair
    return bool(before.valid and after.valid and after.values[0] >= before.values[-1])
