"""Widening a condition: finding the generalizations that give enough rows with the least error.

One scan groups the rows by the lowest level at which each constraint accepts them. That gives an
array with one axis for each constraint. Its prefix sums are the row count and the total distance of
every combination of levels.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.domains import DISTANCE_DECIMALS, Points
from subtab_cli.hierarchy.reader import EmptyColumnError
from subtab_cli.notes import note
from subtab_cli.options.tah import is_informed
from subtab_cli.relaxation.constraints import Constraint, conjunction, read_constraints
from subtab_cli.relaxation.diagnosis import blame
from subtab_cli.relaxation.levels import Generalization, Relaxable, has_value, mean_distance
from subtab_cli.relaxation.nearest import nearest
from subtab_cli.relaxation.relaxer import Controls, Relaxer, compared_columns, respelling_step
from subtab_cli.relaxation.results import Relaxation, RelaxationStep
from subtab_cli.relaxation.trimming import trimmed
from subtab_cli.spelling import option
from subtab_cli.table.queries.conjuncts import Conjunct
from subtab_cli.table.scans.fetch import least, select_rows
from subtab_cli.table.scans.value_counts import sum_by
from subtab_cli.table.sql import lookup
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: The most combinations of levels that are rated. Each takes a cell in a few arrays.
MOST_WIDENINGS = 1 << 20
#: If the columns have at most this many combinations of values, it is faster to group the rows by
#: their values first, and to compute each distance once for each group.
_MOST_GROUPS = 10_000_000

#: The generalizations of one constraint, from the narrowest to the widest.
Levels = Sequence[Generalization]
#: For each constraint, a position in its `Levels`.
Combination = tuple[int, ...]


def relax_where(relaxer: Relaxer, conjuncts: Sequence[Conjunct]) -> Relaxation:
    """Answer a condition. If it finds too few rows, respell its values, and then widen it."""
    asked = read_constraints(conjuncts, relaxer.hierarchies, "where")
    relaxer.note_unused_controls(asked)
    count, reason = _count(relaxer, asked)
    constraints, steps = list(asked), []
    for at, each in enumerate(asked if count < relaxer.controls.at_least else []):
        if (meant := relaxer.with_whole_days(relaxer.respelled(each))) is not each:
            constraints[at] = meant
            count, _ = _count(relaxer, constraints)
            steps.append(respelling_step(each, meant, count))
    if count >= relaxer.controls.at_least:
        query = relaxer.acceptable(constraints)
        answers = relaxer.rank(relaxer.table.filter(query), [], relaxer.controls.top, constraints)
        result = Relaxation("", query.where, count, 0.0, answers, compared_columns(constraints))
    elif point := _as_point(relaxer, constraints):
        result = nearest(relaxer, point, [c for c in constraints if c not in point], blame=reason)
        return replace(result, steps=tuple(steps))
    else:
        result = _widen(relaxer, constraints, reason)
    steps += result.steps
    return replace(result, asked=conjunction(asked).where, blame=reason, steps=tuple(steps))


def obstacle(relaxer: Relaxer, conjuncts: Sequence[Conjunct]) -> str | None:
    """Why relaxing a condition that finds no row would find none either, or None if it would.

    This only counts, so that a command can check before it suggests `relax`.
    """
    try:
        asked = read_constraints(conjuncts, relaxer.hierarchies, "where")
        constraints = list(map(relaxer.respelled, asked))
    except UsageError as error:
        return str(error)
    widest = [_widest(relaxer, each) for each in constraints]
    if _count(relaxer, widest)[0]:
        return None
    staying = [each.predicate.where for each in constraints if each in widest]
    return f"{listing(staying)} cannot be widened" if staying else "no row has all these columns"


def _widest(relaxer: Relaxer, constraint: Constraint) -> Constraint:
    """The constraint that takes any value, or the same one if it cannot be widened."""
    if constraint.column is None:
        return constraint
    try:
        if constraint.values:
            relaxer.reader.category_counts(constraint.column)
    except (EmptyColumnError, LimitError):
        return constraint
    return Constraint(has_value(constraint.column))


def _count(relaxer: Relaxer, constraints: Sequence[Constraint]) -> tuple[int, str | None]:
    """The number of answers and, if there are none, the reason."""
    parts = relaxer.acceptable(constraints).parts
    return blame(relaxer.table, [part.where for part in parts], [part.sql for part in parts])


def _as_point(relaxer: Relaxer, constraints: Sequence[Constraint]) -> list[Constraint]:
    """The constraints that are not fixed, if they form a point, and otherwise an empty list.

    A point has a single number in each of two or more columns, and is answered by its nearest rows.
    It is widened instead if the user gave an order, a level limit or a tree for one of its columns.
    """
    controls = relaxer.controls
    free = {c.column: c for c in constraints if c.column and c.column.name not in controls.fixed}
    has_tree = any(map(relaxer.hierarchies.of_column, free))
    if controls.order or controls.max_level is not None or has_tree:
        return []
    point = list(free.values())
    return point if len(point) > 1 and all(each.is_point for each in point) else []


def _widen(relaxer: Relaxer, constraints: Sequence[Constraint], reason: str | None) -> Relaxation:
    controls = relaxer.controls
    relaxables, fixed = relaxer.partition(constraints, reason)
    table = relaxer.table.filter(relaxer.acceptable(fixed))
    levels = _pruned(table, relaxables, list(map(relaxer.levels, relaxables)), controls.at_least)
    counts, errors = _rate(table, relaxables, levels)
    best = _best(counts, errors, relaxables, controls)
    chosen = [own[at] for own, at in zip(levels, best, strict=True)]
    if is_informed(relaxer.reader.options):
        chosen = trimmed(table, relaxables, chosen)
    wider = {each.constraint: own.constraint for each, own in zip(relaxables, chosen, strict=True)}
    query = relaxer.acceptable([wider.get(each, each) for each in constraints])
    count = int(counts[best])
    return Relaxation(
        asked=conjunction(constraints).where,
        where=query.where,
        count=count,
        error=float(errors[best]),
        answers=relaxer.rank(relaxer.table.filter(query), relaxables, controls.top, fixed),
        compared=compared_columns(constraints),
        blame=reason,
        steps=tuple(_steps(relaxables, chosen, best, counts, controls.order)),
        shortfall=relaxer.shortfall(count, fixed, capped=controls.at_least <= counts.max()),
        sampled=any(each.domain.sampled for each in relaxables),
    )


def _lowest_level(levels: Levels) -> str:
    """SQL for the position of the first generalization that accepts a row, or NULL if none does."""
    constraints = [each.constraint for each in levels]
    by_category = {
        value: at for at, each in reversed(list(enumerate(constraints))) for value in each.values
    }
    cases = " ".join(
        f"WHEN {each.predicate.sql} THEN {at}"
        for at, each in enumerate(constraints)
        if not each.values
    )
    tested = f"CASE {cases} END" if cases else "NULL"
    if not by_category or (column := constraints[0].column) is None:
        return tested
    found = lookup(column.category, by_category, "NULL", "DOUBLE")
    return f"coalesce({found}, {tested})::INTEGER"


def _rate(
    table: Table, relaxables: Sequence[Relaxable], levels: Sequence[Levels]
) -> tuple[Ints, Floats]:
    """For each combination of levels, the number of its rows and their mean distance."""
    groups = math.prod(len(each.domain.counts) for each in relaxables)
    estimated = any(isinstance(each.domain, Points) and each.domain.sampled for each in relaxables)
    grouped = [] if estimated or groups > _MOST_GROUPS else [each.column for each in relaxables]
    scale = 10**DISTANCE_DECIMALS
    amount = f"round(({mean_distance(relaxables)}) * {scale})::BIGINT"
    *places, rows, amounts = sum_by(table, list(map(_lowest_level, levels)), amount, grouped)
    shape = tuple(map(len, levels))
    counts, sums = np.zeros(shape, dtype=np.int64), np.zeros(shape)
    counts[tuple(places)], sums[tuple(places)] = rows, amounts
    for axis in range(len(shape)):
        counts, sums = counts.cumsum(axis), sums.cumsum(axis)
    return counts, (sums / np.maximum(counts, 1)).round() / scale


def _best(
    counts: Ints, errors: Floats, relaxables: Sequence[Relaxable], controls: Controls
) -> Combination:
    """The allowed combination with enough rows and the least error, or else with the most rows."""
    allowed = errors <= (math.inf if controls.max_error is None else controls.max_error)
    enough = allowed & (counts >= min(controls.at_least, counts[allowed].max()))
    places = np.argwhere(_in_order(enough, relaxables, controls.order))
    at = tuple(places.T)
    # Ties go to fewer rows and then to lower levels, so a level that adds no row is never chosen.
    return tuple(places[np.lexsort((places.sum(axis=1), counts[at], errors[at]))[0]].tolist())


def _in_order(candidates: Flags, relaxables: Sequence[Relaxable], order: Sequence[str]) -> Flags:
    """The candidates that widen only the shortest possible prefix of the columns in `order`.

    If every candidate widens a column outside `order`, all are kept.
    """
    for count in range(1, len(order) + 1):
        kept = candidates.copy()
        for axis, relaxable in enumerate(relaxables):
            if relaxable.column.name not in order[:count]:
                kept.swapaxes(0, axis)[1:] = False
        if kept.any():
            return kept
    return candidates


def _steps(
    relaxables: Sequence[Relaxable],
    chosen: Sequence[Generalization],
    best: Combination,
    counts: Ints,
    order: Sequence[str],
) -> Iterator[RelaxationStep]:
    """One step for each widened constraint: by `order`, and then the one adding most rows first."""
    reached = (0,) * len(best)

    def after(axis: int) -> Combination:
        return (*reached[:axis], best[axis], *reached[axis + 1 :])

    def priority(axis: int) -> tuple[int, int]:
        name = relaxables[axis].column.name
        return order.index(name) if name in order else len(order), -counts[after(axis)]

    while pending := [axis for axis, at in enumerate(best) if at != reached[axis]]:
        reached = after(axis := min(pending, key=priority))
        relaxable, wider = relaxables[axis], chosen[axis]
        yield RelaxationStep(
            column=relaxable.column.name,
            before=relaxable.constraint.predicate.where,
            after=wider.constraint.predicate.where,
            level=wider.level,
            name=wider.name,
            count=int(counts[reached]),
        )


def _pruned(
    table: Table, relaxables: Sequence[Relaxable], levels: Sequence[Levels], rows: int
) -> Sequence[Levels]:
    """The levels, with some dropped if there are more than `MOST_WIDENINGS` combinations.

    In that case only the levels that the nearest `rows` rows need are kept. If those are still too
    many, the lowest ones above level 0 are dropped too.
    """
    if math.prod(map(len, levels)) <= MOST_WIDENINGS:
        return levels
    if 2 ** len(levels) > MOST_WIDENINGS:
        most = MOST_WIDENINGS.bit_length() - 1
        raise LimitError(
            f"relax widens at most {most} columns at once; name some in {option('fixed')}"
        )
    note("there are too many widenings to try them all; trying those around the nearest rows")
    reachable = table.filter(conjunction([own[-1].constraint for own in levels]))
    nearest_rows = least(reachable, [mean_distance(relaxables)], rows)
    needs = select_rows(table, nearest_rows, list(map(_lowest_level, levels))).values()
    kept = [sorted({0, *(need[axis] for need in needs)}) for axis in range(len(levels))]
    while math.prod(map(len, kept)) > MOST_WIDENINGS:
        del max(kept, key=len)[1]
    return [[own[at] for at in places] for own, places in zip(levels, kept, strict=True)]
