"""Near answers for a condition that finds too few rows, for a point, or for a row."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from subtab_cli.api.emptiness import with_columns
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy import file as document
from subtab_cli.hierarchy.fitting import weights_by_name
from subtab_cli.notes import working
from subtab_cli.options.reading import Data, Reading
from subtab_cli.relaxation.constraints import read_requests
from subtab_cli.relaxation.hierarchies import Library
from subtab_cli.relaxation.parse import Condition, mentioned, split
from subtab_cli.relaxation.queries import like_row, near_point, relax_conditions, within_conditions
from subtab_cli.relaxation.relaxer import Relaxer
from subtab_cli.relaxation.results import Controls, Relaxation
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.opening import open_table
from subtab_cli.table.table import Table

Names = str | Sequence[str] | None

#: How many rows are near a point or a row, and how many of a widening's rows are listed.
NEIGHBOURS = 10
LISTED = 20


def relax(
    data: Data,
    *,
    at_least: int | None = None,
    tah: str | Path | None = None,
    like: int | None = None,
    near: Mapping[str, object] | None = None,
    on: Names = None,
    fixed: Names = None,
    order: Names = None,
    weights: Mapping[str, float] | None = None,
    reject: Mapping[str, Sequence[object]] | None = None,
    max_level: int | None = None,
    max_error: float | None = None,
    top: int | None = None,
    **reading: Unpack[Reading],
) -> Relaxation:
    """Widen `where` until it has `at_least` rows, with the least error.

    Or find the rows that are nearest to the point `near`, or most `like` a row in the columns
    `on`; `where` then only filters. Hierarchies come from the file `tah`, or are built. The
    columns in `fixed` stay as asked, and those in `order` give way first. No answer has a value
    in `reject`. With too few rows, the result has a `shortfall`.
    """
    where = reading.pop("where", None)
    pointed = like is not None or bool(near)
    _check(where, like, near, on, order)
    hierarchies = document.load(Path(tah)) if tah else []
    with open_table(data, reading) as opened, blaming("--where"), working("relaxing"):
        table = with_columns(
            opened, mentioned(opened, where) if where else set()
        ).with_inferred_types()
        library = Library.of(table, hierarchies)
        if tah and not library.given and not library.dormant:
            raise UsageError(f"{tah} has no tree of the columns of {table.name}")
        conditions, point = split(table, where) if where else [], _equalities(table, near or {})
        library = within_conditions(library, [*conditions, *point])
        wanted = (NEIGHBOURS if pointed else 1) if at_least is None else at_least
        controls = Controls(
            wanted,
            max(wanted, LISTED) if top is None else top,
            _names(table, fixed),
            _names(table, order),
            weights_by_name(table, weights),
            read_requests(_equalities(table, reject or {}), library, "--reject"),
            max_level,
            max_error,
        )
        relaxer = Relaxer(library, controls)
        relaxer.check_rejected()
        if like is not None:
            return like_row(relaxer, like, _names(table, on), conditions)
        if point:
            return near_point(relaxer, point, conditions)
        return relax_conditions(relaxer, conditions)


def _check(where: str | None, like: int | None, near: object, on: Names, order: Names) -> None:
    if like is not None and near:
        raise UsageError("give --like or --near, not both")
    if like is None and not near and not where:
        raise UsageError("nothing to relax; give --where CONDITION, --like ROW or --near POINT")
    if on and like is None:
        raise UsageError("--on names the columns that --like compares; give both")
    if order and (like is not None or near):
        raise UsageError("--order is for widening --where; use --weight with --like and --near")


def _names(table: Table, names: Names) -> list[str]:
    return [table.names[at] for at in table.positions(names)]


def _equalities(table: Table, values: Mapping[str, object]) -> list[Condition]:
    """For each column, the condition that it has a value, or one of a list of them."""
    lists = {name: v if isinstance(v, list | tuple) else [v] for name, v in values.items()}
    return [
        Condition.among(table.column(name), [str(value) for value in own])
        for name, own in lists.items()
        if own
    ]
