"""A small, informative sub-table of a large table.

This module must not import NumPy, so that the table's scan can start while NumPy loads.
"""

from typing import TYPE_CHECKING, Protocol, Unpack

from subtab_cli.api.stored import open_binned
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.reading import Data
from subtab_cli.options.subtable import (
    SLOW_METHODS,
    TRANSPOSED_ROWS,
    SubTableOptions,
    check_budget,
    method_name,
)
from subtab_cli.spelling import option
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.storage.examined import MOST_EXAMINED
from subtab_cli.table.table import Table
from subtab_cli.words import listing

if TYPE_CHECKING:
    from subtab_cli.preview.previewer import Fits
    from subtab_cli.preview.result import SubTable


class Screen(Protocol):
    """The room in a terminal."""

    @property
    def rows(self) -> int:
        """The most rows that are shown whole."""

    def fits(self, *, whole: bool) -> "Fits":
        """Picks the columns that fit, for a table that is shown `whole` or with its shapes."""


@public
def subtable(data: Data, **options: Unpack[SubTableOptions]) -> "SubTable":
    """Choose `k` real rows that keep a table's proportions, in the `l` columns that tell most.

    A `target` is `COLUMN` or `COLUMN=VALUE`. It is always shown, with a row of each class, and
    only rules about it count. `label` is the column that names the rows, or `auto` or `none`.
    `transpose` keeps every column, and prints one on each line. Of a large source, only evenly
    spread parts are read, unless you ask for `exact`. Row numbers and the count are always true.

    Other `method`s are `search`, which maximizes the paper's score and is implied by `alpha`, the
    paper's `embedding`, and baselines; a slow one runs for `budget` seconds. With a trained
    `embedding`, the bins that it was trained on are used.
    """
    return fitted_subtable(data, options, screen=None)


def fitted_subtable(data: Data, given: SubTableOptions, screen: "Screen | None") -> "SubTable":
    """`subtable` for the command line, where a `screen` sets the sizes that the user did not."""
    options = with_defaults(SubTableOptions, given)
    method = _checked_method(options, scored="alpha" in given)
    reading = {**given, "needed": [options["label"]]} if _is_glance(options, method) else given
    with open_binned(data, reading, need=_need(options, method, screen)) as table:
        result = _preview(table, data, given, method, screen)
        if table.are_real([*result.rows, *(case.row for case in result.unusual if case.row)]):
            return result
    return fitted_subtable(data, given | {"exact": True}, screen)


def _preview(
    table: Table, data: Data, given: SubTableOptions, method: str, screen: "Screen | None"
) -> "SubTable":
    _ = table.sampled  # runs the scan before the import below waits for NumPy
    from subtab_cli.api.previews import preview_of

    options = with_defaults(SubTableOptions, given)
    if options["where"] and not table.size:
        from subtab_cli.api.emptiness import explain_empty

        explain_empty(table, data, given)
    if "k" not in given and options["transpose"]:
        options["k"] = TRANSPOSED_ROWS
    elif "k" not in given and screen is not None and table.size <= screen.rows:
        options["k"] = max(table.size, 1)
    fitted = screen is not None and "l" not in given
    fits = screen.fits(whole=table.size <= options["k"]) if screen and fitted else None
    return preview_of(table, method, options, fits)


def _need(options: SubTableOptions, method: str, screen: "Screen | None") -> Need:
    # A target's classes are counted on all rows, so that none is missed.
    if method == "head-tail" or options["target"]:
        return Need.ALL_ROWS
    if options["exact"]:
        return Need.SAMPLE
    # A person can be told that a number is an estimate, but a program would use it as it is.
    return Need.SPREAD if screen is None else Need.ESTIMATE


def _is_glance(options: SubTableOptions, method: str) -> bool:
    """Whether a very wide table may be judged by some of its columns: no option needs the rest."""
    about_columns = ("exact", "transpose", "target", "bins", "columns", "types", "where", "sql")
    is_plain = not any(map(options.get, about_columns))
    return is_plain and method == "miniature" and options["l"] <= MOST_EXAMINED


def _checked_method(options: SubTableOptions, *, scored: bool) -> str:
    """The name of the method to use. Raises if another option does not apply to it."""
    trained = options["embedding"] is not None
    implied = "embedding" if trained else "search" if scored else "miniature"
    name = method_name(options["method"] or implied)
    check_budget(options["budget"])
    if trained and name != "embedding":
        raise UsageError(
            f"{option('embedding')} is for {option('method', 'embedding')}, not {name}"
        )
    if trained and options["bins"] is not None:
        note(f"{option('bins')} is left aside: an embedding holds the bins that it was trained on")
    if options["budget"] is not None and name not in SLOW_METHODS:
        raise UsageError(f"{option('budget')} is for the methods {listing(SLOW_METHODS)}")
    return name
