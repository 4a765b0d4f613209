"""The sentences of a diff, which the terminal and Markdown share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from subtab_cli.changes.results import (
    CategoryChange,
    ColumnChange,
    Concentration,
    Diff,
    RowChanges,
    SchemaChange,
    TargetChange,
)
from subtab_cli.render.cells import MISSING
from subtab_cli.words import listing, percent, plural, rounded, shortened

#: The columns of one kind of schema change, and those with new or lost categories, that are named.
_MOST_COLUMNS = 8
_MOST_VALUES, _LONGEST_VALUE = 4, 40
#: A change in a mean is given to at most this many decimals.
_MOST_DECIMALS = 12


@dataclass(frozen=True)
class TargetFigures:
    """Spells a target's levels and changes, all with the same decimals."""

    target: TargetChange

    def level(self, value: float | None) -> str:
        if value is None:
            return MISSING
        return f"{value:.1%}" if self.target.is_rate else rounded(value)

    def change(self, value: float) -> str:
        target = self.target
        scale = 100 if target.is_rate else 1
        parts = [target.new - target.old, *(split.mix for split in target.splits)]
        largest = max(map(abs, parts)) * scale or 1
        decimals = min(max(2 - math.floor(math.log10(largest)), 0), _MOST_DECIMALS)
        return f"{round(value * scale, decimals) + 0.0:+,.{decimals}f}"


def summary(result: Diff) -> Iterator[tuple[str, str]]:
    """The lines at the top, each as a heading word and its text."""
    (old, new), rows = result.sizes, result.rows
    yield "Old", f"{result.names[0]}, {plural(old, 'row')}"
    yield "New", f"{result.names[1]}, {plural(new, 'row')}" + f" ({new - old:+,})" * (new != old)
    yield from (("Schema", line) for line in _schema(result.schema))
    if rows and result.key:
        yield from (("Key", line) for line in _key(result, rows))
    if rows:
        yield from (("Rows", line) for line in _rows(rows))
        if not (result.key or rows.unchanged or result.changes):
            yield "Rows", "none is in both tables (no key)"
    for each in result.categories[:_MOST_COLUMNS]:
        yield "Values", _categories(each)
    if others := [each.column for each in result.categories[_MOST_COLUMNS:]]:
        yield "Values", f"also came or went in {listing(others, _MOST_COLUMNS)}"
    if result.target:
        yield "Target", _target(result.target)
    if result.changes:
        yield "Columns", f"{len(result.changes):,} of {result.compared:,} changed"
    elif not result.differs:
        yield "Same", "no difference"
    elif not rows or rows.added or rows.removed:
        yield "Columns", "no distribution changed notably and beyond chance"


def sentence(change: ColumnChange) -> str:
    """What follows a column's name."""
    if (segment := change.concentration) and change.changed:
        return f"{change.description}, {_segment(segment, change.changed)}"
    return f"{change.description} where {change.segment}" if change.where else change.description


def _segment(segment: Concentration, count: int) -> str:
    held = "all" if segment.count == count else f"{segment.count:,} of them"
    if segment.count == segment.rows == count:
        return f"exactly those where {segment.segment}"
    return f"{held} where {segment.segment} ({percent(segment.count / segment.rows)} of those rows)"


def _schema(changes: Sequence[SchemaChange]) -> Iterator[str]:
    wordings = {
        "added": ("added", "{0.column} ({0.new})"),
        "removed": ("removed", "{0.column}"),
        "renamed": ("likely renamed", "{0.old} → {0.new}"),
        "retyped": ("changed the type of", "{0.column} ({0.old} → {0.new})"),
        "stored": ("changed only the storage of", "{0.column} ({0.old} → {0.new})"),
        "moved": ("changed the order of the columns, such as", "{0.column}"),
    }
    for kind, (verb, form) in wordings.items():
        if own := [form.format(change) for change in changes if change.kind == kind]:
            yield f"{verb} {listing(own, _MOST_COLUMNS)}"


def _key(result: Diff, rows: RowChanges) -> Iterator[str]:
    yield ", ".join(result.key) + " (found, not given)" * result.key_found
    old, new = rows.old_keys, rows.new_keys
    if old.repeated or new.repeated:
        yield (
            f"is not unique: {old.repeated:,} old and {new.repeated:,} new rows repeat an earlier "
            "key. Identical rows were paired first, and the rest in order"
        )
    if old.missing or new.missing:
        yield (
            f"is missing in {old.missing:,} old and {new.missing:,} new rows. "
            "They count as removed or added, unless an identical row is on the other side"
        )


def _rows(rows: RowChanges) -> Iterator[str]:
    if rows.changed is not None:
        counts = f"{rows.added:,} added, {rows.removed:,} removed, {rows.changed:,} changed"
        yield f"{counts}, {rows.unchanged:,} unchanged"
    elif rows.unchanged:
        counts = f"{rows.removed:,} only in the old and {rows.added:,} only in the new"
        yield f"{rows.unchanged:,} in both, {counts} (no key)"
    kinds = (("added", rows.added_in, rows.added), ("removed", rows.removed_in, rows.removed))
    for kind, segment, count in kinds:
        if segment:
            yield f"{count:,} {kind}, {_segment(segment, count)}"


def _categories(change: CategoryChange) -> str:
    def spell(value: str, count: int) -> str:
        return f"'{shortened(value, _LONGEST_VALUE)}' ({plural(count, 'row')})"

    parts = (
        f"{verb} {listing([spell(*each) for each in values], _MOST_VALUES)}"
        for verb, values in (("gained", change.came), ("lost", change.went))
        if values
    )
    return f"{change.column} {'; '.join(parts)}"


def _target(target: TargetChange) -> str:
    spell = TargetFigures(target)
    change = spell.change(target.new - target.old) + " points" * target.is_rate
    chance = ", which chance could give" * (target.within_chance and target.old != target.new)
    what = f"the {'rate' if target.is_rate else 'mean'} of {target.name}"
    words = f"{what} went from {spell.level(target.old)} to {spell.level(target.new)}"
    legend = ". Mix is the part due to the groups' shares, and rate that due to change within them"
    return f"{words} ({change}{chance}){legend * bool(target.splits)}"
