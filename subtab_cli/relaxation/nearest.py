"""The rows nearest to a point or to another row: CoBase's near-to and similar-to operators.

This is an exact nearest-neighbour search that measures every row. Going up a hierarchy instead
could miss a neighbour that lies just across the boundary of a node.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

import numpy as np

from subtab_cli.columns.roles import Role, role_of
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.domains import DISTANCE_DECIMALS, Points
from subtab_cli.hierarchy.tree import Context, Hierarchy, Node
from subtab_cli.notes import note
from subtab_cli.relaxation.constraints import (
    Constraint,
    conjunction,
    node_constraints,
    read_constraints,
)
from subtab_cli.relaxation.hierarchies import GivenHierarchies
from subtab_cli.relaxation.levels import Relaxable, has_value
from subtab_cli.relaxation.relaxer import Relaxer, respelling_step
from subtab_cli.relaxation.results import Cell, Neighbourhood, Relaxation
from subtab_cli.spelling import option
from subtab_cli.table.queries.conjuncts import Conjunct
from subtab_cli.table.queries.where import narrow
from subtab_cli.table.scans.fetch import least, select_rows
from subtab_cli.table.scans.value_counts import cell_sql
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, all_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: An answer needs a value in every column compared. So by default, columns with many missing cells
#: are left out until this share of the rows has a value in all the others.
_LEAST_COMPLETE_SHARE = 0.5
#: Text without one of these operators is no condition, but most likely the name of a series.
_COMPARISON = re.compile(r"[=<>]|\s(i?like|in|is|between)\b", re.IGNORECASE)


def near_point(
    relaxer: Relaxer, point: Sequence[Conjunct], filters: Sequence[Conjunct]
) -> Relaxation:
    """The rows that pass the filters and are nearest to a point."""
    fixed = read_constraints(filters, relaxer.hierarchies, "where")
    asked = read_constraints(point, relaxer.hierarchies, "near")
    relaxer.note_unused_controls([*asked, *fixed])
    constraints = list(map(relaxer.respelled, asked))
    result = nearest(relaxer, constraints, fixed)
    pairs = zip(asked, constraints, strict=True)
    steps = (respelling_step(typed, meant, result.count) for typed, meant in pairs if meant.typed)
    return replace(result, steps=tuple(steps))


def find_row(table: Table, like: int | str) -> int:
    """The number of the row that the user gave by its number, or by a condition that it meets."""
    with suppress(ValueError):
        return int(like)
    condition = str(like)
    if not _COMPARISON.search(condition):
        raise UsageError(
            f'{option("like")} takes a row\'s number or a condition, not "{like}"; '
            f"for a series, name its column in {option('series')}"
        )
    if not (rows := least(narrow(table, condition, option("like")), [], 2)):
        raise UsageError(f"{option('like')}: no row has {condition}")
    if len(rows) > 1:
        note(f"several rows have {condition}; comparing with the first, row {rows[0]}")
    return rows[0]


def like_row(
    relaxer: Relaxer, row: int, on: Sequence[str], filters: Sequence[Conjunct]
) -> Relaxation:
    """The rows that pass the filters and are most like a row in the columns `on`."""
    table, controls = relaxer.table, relaxer.controls
    reads = [*map(cell_sql, table.columns), *(column.text for column in table.columns)]
    found = select_rows(table, [row], reads) if 0 < row <= table.source_rows else {}
    if not found:
        raise UsageError(f"no row {row} in {table.name}, which has {table.size:,}")
    cells = dict(zip(table.names, found[row], strict=False))
    hierarchies = relaxer.hierarchies.in_contexts(_contexts(table.columns, cells).__contains__)
    chosen = [table.column(name) for name in on] or _default_columns(hierarchies)
    columns = list(dict.fromkeys([*chosen, *map(table.column, controls.fixed)]))
    fixed = read_constraints(filters, hierarchies, "where")
    constraints = _row_constraints(columns, cells, row)
    # Distances between categories come from the sample. If any are compared, the result is
    # approximate anyway, so exact scales of numbers are not worth a scan for each column.
    # `max_level` is an exception, since it needs trees built from all values.
    approximate = controls.max_level is None and any(
        each.values and each.column and each.column.name not in controls.fixed
        for each in constraints
    )
    reader = replace(relaxer.reader, expected=len(columns), approximate=approximate)
    relaxer.note_unused_controls([*constraints, *fixed])
    result = nearest(Relaxer(reader, hierarchies, controls), constraints, fixed, like=row)
    return replace(result, like_cells=found[row][len(cells) :])


def nearest(
    relaxer: Relaxer,
    point: Sequence[Constraint],
    fixed: Sequence[Constraint],
    *,
    like: int | None = None,
    blame: str | None = None,
) -> Relaxation:
    """The rows nearest to a point that meet the fixed constraints, except the row `like`."""
    controls = relaxer.controls
    trees = _joint_trees(relaxer, point)
    joint = [each for tree in trees for each in _joint_relaxables(relaxer, tree, point)]
    covered = {each.constraint for each in joint}
    rest = [each for each in point if each not in covered]
    single, kept = relaxer.partition(rest, blame, required=not joint)
    relaxables, fixed = [*joint, *single], [*kept, *fixed]
    limits = list(_level_limits(relaxer, trees, single, point))
    others = [has_value(each.column).sql for each in relaxables] + (
        [f"{ROW} <> {like}"] if like else []
    )
    table = relaxer.table.filter(relaxer.acceptable([*fixed, *limits])).filter(all_of(others))
    ranked = relaxer.rank(table, relaxables, controls.at_least, fixed)
    means = [total / count for count, total in enumerate(accumulate(ranked.distances), 1)]
    count = sum(controls.max_error is None or mean <= controls.max_error for mean in means)
    points = ranked.points[:count]
    box = [_bounding(each, [line[at] for line in points]) for at, each in enumerate(relaxables)]
    return Relaxation(
        asked=f"row {like}" if like else conjunction(point).where,
        where=relaxer.acceptable([*box, *fixed]).where,
        count=count,
        error=round(means[count - 1], DISTANCE_DECIMALS) if count else 0.0,
        answers=ranked.first(min(count, controls.top)),
        compared=tuple(each.column.name for each in relaxables),
        blame=blame,
        shortfall=relaxer.shortfall(count, fixed, capped=count < len(means)),
        sampled=any(each.domain.sampled for each in relaxables),
        nearest=True,
        like=like,
        neighbourhoods=tuple(_neighbourhoods(relaxer.hierarchies.active, relaxables, points)),
    )


def _contexts(columns: Sequence[Column], cells: Mapping[str, Cell]) -> set[Context]:
    """The contexts that a row with these cells is in."""
    return {
        Context(column.name, column.spell(cell) if isinstance(cell, float) else cell)
        for column in columns
        if (cell := cells[column.name]) is not None
    }


def _default_columns(hierarchies: GivenHierarchies) -> list[Column]:
    """The columns that rows are compared on, unless the user chooses.

    They are those of the given hierarchies, or else all but identifiers, names and constants.
    """
    table = hierarchies.table
    if names := [name.lower() for tree in hierarchies.active for name in tree.columns]:
        return [table.columns[at] for at in table.positions(names)]
    candidates = [c for c in table.sample.cells if role_of(c) is Role.PLAIN and len(c.values) > 1]
    complete, kept = np.ones(len(table.sample.rows), dtype=bool), set()
    for cells in sorted(candidates, key=lambda cells: -cells.counts.sum()):
        still_complete = complete & (cells.codes >= 0)
        if still_complete.sum() >= _LEAST_COMPLETE_SHARE * len(complete):
            complete = still_complete
            kept.add(cells.column.name)
    return [column for column in table.columns if column.name in kept] or list(table.columns)


def _row_constraints(
    columns: Sequence[Column], cells: Mapping[str, Cell], row: int
) -> list[Constraint]:
    """The constraint `column = cell` for each of the columns in which a row has a finite value."""
    constraints = [
        Constraint.of_cell(column, cell)
        for column in columns
        if (cell := cells[column.name]) is not None
        and (isinstance(cell, str) or math.isfinite(cell))
    ]
    if not constraints:
        raise UsageError(f"row {row} has no value to compare; choose columns with {option('on')}")
    compared = {each.column for each in constraints}
    if lacking := [column.name for column in columns if column not in compared]:
        note(f"not comparing {listing(lacking)}, where row {row} has no value")
    return constraints


def _joint_trees(relaxer: Relaxer, point: Sequence[Constraint]) -> list[Hierarchy]:
    """The given joint trees whose columns all have a single number in the point, none fixed."""
    free = {
        each.column.name.lower()
        for each in point
        if each.column and each.is_point and each.column.name not in relaxer.controls.fixed
    }
    joint = (tree for tree in relaxer.hierarchies.active if len(tree.columns) > 1)
    return [tree for tree in joint if free.issuperset(map(str.lower, tree.columns))]


def _joint_relaxables(
    relaxer: Relaxer, tree: Hierarchy, point: Sequence[Constraint]
) -> Iterator[Relaxable]:
    """The point's constraints on a joint tree's columns. Together they weigh as one column."""
    for axis, name in enumerate(tree.columns):
        column = relaxer.table.column(name)
        constraint = next(each for each in point if each.column == column)
        weight = relaxer.controls.weights.get(column.name, 1.0) / len(tree.columns)
        yield Relaxable(constraint, column, tree.domain, weight, axis)


def _level_limits(
    relaxer: Relaxer,
    trees: Sequence[Hierarchy],
    single: Sequence[Relaxable],
    point: Sequence[Constraint],
) -> Iterator[Constraint]:
    """The constraints that keep answers within `max_level` levels of the point, if that is set."""
    if (highest := relaxer.controls.max_level) is None:
        return
    yield from (relaxer.levels(each)[-1].constraint for each in single)
    for tree in trees:
        own = [r.constraint.intervals[0].low for r in _joint_relaxables(relaxer, tree, point)]
        path = _common_path(tree.root, [own])
        yield from node_constraints(path[max(len(path) - 1 - highest, 0)], relaxer.table)


def _common_path(root: Node, points: Sequence[Sequence[float]]) -> list[Node]:
    """The path from the root to the lowest node that holds the nearest member to each point."""
    domain = root.domain
    assert isinstance(domain, Points)
    matrix = np.array(points)
    # Nodes are boxes, so only the points with the least or greatest value of a column matter.
    outermost = matrix[np.unique([matrix.argmin(axis=0), matrix.argmax(axis=0)])]
    return root.path(np.array([domain.nearest(each) for each in outermost]))


def _neighbourhoods(
    trees: Sequence[Hierarchy],
    relaxables: Sequence[Relaxable],
    answers: Sequence[tuple[Cell, ...]],
) -> Iterator[Neighbourhood]:
    """The neighbourhood in each tree of numbers or dates that distances were measured in."""
    for tree in trees if answers else ():
        domain = tree.domain
        own = [at for at, each in enumerate(relaxables) if each.domain is domain]
        if own and isinstance(domain, Points):
            points = [[relaxables[at].constraint.intervals[0].low for at in own]]
            points += [[float(line[at] or 0) for at in own] for line in answers]
            node = _common_path(tree.root, points)[-1]
            error = domain.relative_error(node.members)
            yield Neighbourhood(tuple(tree.columns), node.label, error)


def _bounding(relaxable: Relaxable, cells: Sequence[Cell]) -> Constraint:
    """The narrowest constraint that accepts both what was asked for and some cells."""
    asked = relaxable.constraint
    if asked.values:
        values = dict.fromkeys([*asked.values, *map(str, cells)])
        return Constraint.of_values(relaxable.column, list(values))
    interval = asked.intervals[0]
    for cell in cells:
        interval = interval.stretched(float(cell or 0), float(cell or 0))
    return Constraint.of_intervals(relaxable.column, [interval])
