"""A small, informative sub-table of a large table.

This module must not import NumPy, so that the table's scan can start while NumPy loads.
"""

from typing import TYPE_CHECKING, Unpack

from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.reading import Data
from subtab_cli.options.subtable import SLOW_METHODS, SubTableOptions, check_budget, method_name
from subtab_cli.spelling import option
from subtab_cli.table.opening import open_table
from subtab_cli.words import listing

if TYPE_CHECKING:
    from subtab_cli.preview.previewer import Fits
    from subtab_cli.preview.result import SubTable


@public
def subtable(data: Data, **options: Unpack[SubTableOptions]) -> "SubTable":
    """Choose `k` real rows and `l` real columns that show a table's rules and its variety.

    `target` columns are always shown, and only rules about them count. `label` is the column
    that names the rows, or `auto` or `none`. `alpha` weighs coverage against diversity.

    `method` is `search`, the paper's `embedding`, or a baseline; a slow one runs for `budget`
    seconds. With a trained `embedding`, the bins that it was trained on are used.
    """
    return fitted_subtable(data, options, fits=None)


def fitted_subtable(data: Data, given: SubTableOptions, fits: "Fits | None") -> "SubTable":
    """`subtable` for the command line, which leaves out the columns that `fits` has no room for."""
    options = with_defaults(SubTableOptions, given)
    method = _checked_method(options)
    with open_table(data, given, sample_only=method != "head-tail") as table:
        table.positions(options["target"])  # reports an unknown column before the scan
        _ = table.sampled  # runs the scan before the import below waits for NumPy
        from subtab_cli.api.previews import preview_of

        if options["where"] and not table.size:
            from subtab_cli.api.emptiness import explain_empty

            explain_empty(table, data, given)
        return preview_of(table, method, options, fits)


def _checked_method(options: SubTableOptions) -> str:
    """The name of the method to use. Raises if another option does not apply to it."""
    trained = options["embedding"] is not None
    name = method_name(options["method"] or ("embedding" if trained else "search"))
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
