"""The rows nearest to a point or to another row.

A climb up a tree can miss a neighbour just across a cut, so every row is measured.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from subtab_cli.columns.roles import Role, role_of
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.domains import Points
from subtab_cli.hierarchy.tree import Hierarchy, Node
from subtab_cli.notes import note
from subtab_cli.relaxation.constraints import Request, box_requests
from subtab_cli.relaxation.hierarchies import Library
from subtab_cli.relaxation.levels import Wish
from subtab_cli.relaxation.relaxer import Relaxer
from subtab_cli.relaxation.results import Cell, Neighbourhood, Relaxation, joined, rank
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, all_of
from subtab_cli.words import listing


def usual_columns(library: Library) -> list[Column]:
    """What rows are compared on: the file's hierarchies, or else the columns that describe rows."""
    table = library.table
    if library.given:
        return [table.columns[at] for at in table.positions(_columns(library.given))]
    describing = [c for c in table.sample.cells if role_of(c) is Role.PLAIN and len(c.values) > 1]
    # An answer needs a value in every column compared, so gaps must leave half of the rows.
    whole, kept = np.ones(len(table.sample.rows), dtype=bool), set()
    for cells in sorted(describing, key=lambda cells: -cells.counts.sum()):
        if 2 * (still := whole & (cells.codes >= 0)).sum() >= len(whole):
            whole = still
            kept.add(cells.column.name)
    return [column for column in table.columns if column.name in kept] or list(table.columns)


def template(columns: Sequence[Column], cells: dict[str, Cell], row: int) -> list[Request]:
    """The requests that a row's cells make, in the columns where it has a finite value."""
    requests = [
        Request.of_cell(column, cell)
        for column in columns
        if (cell := cells[column.name]) is not None
        and (isinstance(cell, str) or math.isfinite(cell))
    ]
    if not requests:
        raise UsageError(f"row {row} has no value to compare; choose columns with --on")
    asked = {request.column for request in requests}
    if lacking := [column.name for column in columns if column not in asked]:
        note(f"not comparing {listing(lacking)}, where row {row} has no value")
    return requests


def nearest(
    relaxer: Relaxer,
    point: Sequence[Request],
    fixed: Sequence[Request] = (),
    *,
    like: int | None = None,
    reason: str | None = None,
) -> Relaxation:
    """The rows nearest to a point that meet the fixed requests, without the row it is `like`."""
    controls = relaxer.controls
    trees = _covering(relaxer, point)
    wishes = [wish for tree in trees for wish in _joint_wishes(relaxer, tree, point)]
    single = [r for r in point if r not in [wish.request for wish in wishes]]
    more, kept = relaxer.wishes(single, reason, needed=not wishes)
    wishes, fixed = [*wishes, *more], [*kept, *fixed]
    reach = [] if controls.max_level is None else list(_reach(relaxer, trees, more, point))
    others = [wish.present for wish in wishes] + ([f"{ROW} <> {like}"] if like else [])
    table = relaxer.meeting([*fixed, *reach]).filter(all_of(others))
    ranked = rank(table, wishes, controls.at_least, relaxer.label)
    means = [total / count for count, total in enumerate(accumulate(ranked.distances), 1)]
    count = sum(controls.max_error is None or mean <= controls.max_error for mean in means)
    cells = ranked.points[:count]
    box = [_around(wish, [line[at] for line in cells]) for at, wish in enumerate(wishes)]
    return Relaxation(
        f"row {like}" if like else joined(point),
        joined([*box, *fixed, *relaxer.barred]),
        count,
        round(means[count - 1], 9) if count else 0.0,
        ranked.first(min(count, controls.limit)),
        tuple(wish.column.name for wish in wishes),
        reason,
        shortfall=relaxer.shortfall(count, count < len(means), fixed),
        sampled=any(wish.domain.sampled for wish in wishes),
        nearest=True,
        like=like,
        neighbourhoods=tuple(_neighbourhoods(relaxer.library, wishes, cells)),
    )


def _columns(trees: Sequence[Hierarchy]) -> list[str]:
    return [name.lower() for tree in trees for name in tree.columns]


def _covering(relaxer: Relaxer, point: Sequence[Request]) -> list[Hierarchy]:
    """The file's joint trees in which the point has every column, and may move in each."""
    free = {
        request.column.name.lower()
        for request in point
        if request.column and request.is_point and request.column.name not in relaxer.controls.fixed
    }
    joint = (tree for tree in relaxer.library.given if len(tree.columns) > 1)
    return [tree for tree in joint if free.issuperset(_columns([tree]))]


def _joint_wishes(relaxer: Relaxer, tree: Hierarchy, point: Sequence[Request]) -> Iterator[Wish]:
    """A tree counts as much as one column, so its own columns share that weight."""
    for axis, name in enumerate(tree.columns):
        column = relaxer.table.column(name)
        weight = relaxer.controls.weights.get(column.name, 1.0) / len(tree.columns)
        yield Wish(next(r for r in point if r.column == column), column, tree.domain, weight, axis)


def _reach(
    relaxer: Relaxer, trees: Sequence[Hierarchy], wishes: Sequence[Wish], point: Sequence[Request]
) -> Iterator[Request]:
    """The conditions that keep answers within the cap on the level."""
    yield from (relaxer.ladder(wish)[-1].request for wish in wishes)
    for tree in trees:
        own = [wish.request.spans[0].low for wish in _joint_wishes(relaxer, tree, point)]
        path = _above(tree.root, [own])
        node = path[max(len(path) - 1 - (relaxer.controls.max_level or 0), 0)]
        yield from box_requests(node, relaxer.library)


def _above(root: Node, points: Sequence[Sequence[float]]) -> list[Node]:
    """The path to the lowest node that holds the nearest value to each point."""
    domain = root.domain
    assert isinstance(domain, Points)
    corners = np.array(points)
    # Nodes are boxes, so the points that are outermost in some column decide.
    outer = corners[np.unique([corners.argmin(axis=0), corners.argmax(axis=0)])]
    return root.path(np.array([domain.nearest(each) for each in outer]))


def _neighbourhoods(
    library: Library,
    wishes: Sequence[Wish],
    cells: Sequence[tuple[Cell, ...]],
) -> Iterator[Neighbourhood]:
    for tree in library.given if cells else ():
        domain = tree.domain
        own = [at for at, wish in enumerate(wishes) if wish.domain is domain]
        if own and isinstance(domain, Points):
            points = [[wishes[at].request.spans[0].low for at in own]]
            points += [[float(line[at] or 0) for at in own] for line in cells]
            node = _above(tree.root, points)[-1]
            yield Neighbourhood(
                tuple(tree.columns), node.label, domain.relative_error(node.members)
            )


def _around(wish: Wish, cells: Sequence[Cell]) -> Request:
    """The least request that holds a wish and some cells of its column."""
    request = wish.request
    if request.values:
        values = dict.fromkeys([*request.values, *map(str, cells)])
        return Request.of_values(wish.column, list(values))
    span = request.spans[0]
    for cell in cells:
        span = span.stretched(float(cell or 0), float(cell or 0))
    return Request.of_spans(wish.column, [span])
