"""Opening a table with the columns that a stored file knows it by."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os.path import isfile
from typing import Any, cast

from subtab_cli.options.reading import Data, Reading
from subtab_cli.results import Result
from subtab_cli.table.opening import open_table
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.nesting import unflattened, with_fields, with_structs
from subtab_cli.table.table import Table


@contextmanager
def open_binned(
    data: Data,
    options: Mapping[str, Any],
    *,
    need: Need = Need.ALL_ROWS,
    state: Mapping[str, Any] | None = None,
) -> Iterator[Table]:
    """As `open_table`, but a struct is one column if the given `bins` or `embedding` have it so.

    In a session's `state` of version 1, every struct is one column.
    """
    with open_table(data, cast(Reading, options), need=need) as table:
        if not table.structs:
            yield table
        elif state and state["version"] == 1:
            yield unflattened(table)
        else:
            names = _binned_names(options)
            yield with_structs(with_fields(table, names), names)


def _binned_names(options: Mapping[str, Any]) -> list[str]:
    """The columns that have stored bins. A pipe is left alone, since it can be read only once."""
    key = "bins" if options.get("embedding") is None else "embedding"
    stored = options.get(key)
    if stored is None or not (isinstance(stored, Result) or isfile(str(stored))):
        return []
    if key == "embedding":
        from subtab_cli.preview.embedding import read_embedding

        return [bins.column.name for bins in read_embedding(stored).bins]
    from subtab_cli.binning.file import read_bins

    return [bins.column.name for bins in read_bins(stored)]
