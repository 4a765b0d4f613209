"""The three questions that `relax` answers: conditions, a point, and a row."""

from collections.abc import Sequence
from dataclasses import replace

from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.tree import Context
from subtab_cli.relaxation.constraints import Request, read_requests
from subtab_cli.relaxation.hierarchies import Library
from subtab_cli.relaxation.nearest import nearest, template, usual_columns
from subtab_cli.relaxation.parse import Condition
from subtab_cli.relaxation.relaxer import Relaxer
from subtab_cli.relaxation.results import Relaxation
from subtab_cli.table.scans.fetch import select_rows
from subtab_cli.table.scans.value_counts import cell_sql


def within_conditions(library: Library, conditions: Sequence[Condition]) -> Library:
    """The library with the trees of the contexts that some conditions name."""
    named = {
        (each.column.name.lower(), each.constants(library.table, "--where"))
        for each in conditions
        if library.dormant and each.column and each.operator == "="
    }
    return library.within(lambda context: (context.column.lower(), (context.value,)) in named)


def relax_conditions(relaxer: Relaxer, conditions: Sequence[Condition]) -> Relaxation:
    requests = read_requests(conditions, relaxer.library, "--where")
    relaxer.note_idle_controls(requests)
    count, reason = relaxer.blame(requests)
    if count >= relaxer.controls.at_least:
        return relaxer.as_asked(requests, count)
    if point := _point(relaxer, requests):
        return nearest(relaxer, point, [r for r in requests if r not in point], reason=reason)
    return relaxer.widen(requests, reason)


def near_point(
    relaxer: Relaxer, point: Sequence[Condition], conditions: Sequence[Condition]
) -> Relaxation:
    library = relaxer.library
    fixed = read_requests(conditions, library, "--where")
    requests = read_requests(point, library, "--near")
    relaxer.note_idle_controls([*requests, *fixed])
    return nearest(relaxer, requests, fixed)


def like_row(
    relaxer: Relaxer, row: int, on: Sequence[str], conditions: Sequence[Condition]
) -> Relaxation:
    table = relaxer.table
    reads = [*map(cell_sql, table.columns), *(column.text for column in table.columns)]
    found = select_rows(table, [row], reads) if 0 < row <= table.source_rows else {}
    if not found:
        raise UsageError(f"no row {row} in {table.name}, which has {table.size:,}")
    cells = dict(zip(table.names, found[row], strict=False))
    contexts = {
        Context(column.name, column.spell(cell) if isinstance(cell, float) else cell)
        for column in table.columns
        if (cell := cells[column.name]) is not None
    }
    library = relaxer.library.within(contexts.__contains__)
    chosen = [table.column(name) for name in on] or usual_columns(library)
    columns = list(dict.fromkeys([*chosen, *map(table.column, relaxer.controls.fixed)]))
    fixed = read_requests(conditions, library, "--where")
    requests = template(columns, cells, row)
    # Distances between categories come from the sample, so exact scales would each cost a scan
    # and make nothing exact. A cap on the level climbs trees, which need all values.
    rough = relaxer.controls.max_level is None and any(
        each.values and each.column and each.column.name not in relaxer.controls.fixed
        for each in requests
    )
    library = replace(library, survey=replace(library.survey.reading(len(columns)), rough=rough))
    relaxer.note_idle_controls([*requests, *fixed])
    result = nearest(replace(relaxer, library=library), requests, fixed, like=row)
    return replace(result, model=found[row][len(cells) :])


def _point(relaxer: Relaxer, requests: Sequence[Request]) -> list[Request]:
    """The requests that may be widened, if they give single numbers in two or more columns.

    A user who gives those columns trees of their own, an order or a level wants the climb.
    """
    controls = relaxer.controls
    free = {r.column: r for r in requests if r.column and r.column.name not in controls.fixed}
    climbs = controls.order or controls.max_level is not None or any(map(relaxer.library.own, free))
    point = list(free.values())
    return point if len(point) > 1 and all(r.is_point for r in point) and not climbs else []
