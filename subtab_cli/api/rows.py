"""Every selected row of a table, written to a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from subtab_cli.api.emptiness import explain_empty
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import public
from subtab_cli.options.reading import Data
from subtab_cli.options.rows import RowsOptions
from subtab_cli.spelling import option
from subtab_cli.table.export import table_format, write_table
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.nesting import unflattened
from subtab_cli.table.scans.paging import sorted_rows
from subtab_cli.table.sources.casting.currencies import with_currencies
from subtab_cli.table.sources.casting.storing import declared_types
from subtab_cli.table.table import Table


@public
def rows(data: Data, output: str | Path, **options: Unpack[RowsOptions]) -> None:
    """Write every selected row, in order, to a .csv, .jsonl, .parquet or .arrow file."""
    with selected_rows(data, options, table_format(Path(output))) as table:
        write_table(table, output)


@contextmanager
def selected_rows(data: Data, options: RowsOptions, format_: str) -> Iterator[Table]:
    """The table that `rows` writes, which is open within the block.

    Structs are written as they are stored. CSV cannot nest, so it gets a column for each leaf.
    It has no types either, so amounts keep their currency there, unless the user gave their type.
    """
    sort, descending = options.get("sort"), options.get("descending", False)
    if descending and sort is None:
        raise UsageError(f"{option('descending')} goes with {option('sort')}")
    with open_table(data, options) as table:
        written = table if format_ == "csv" else unflattened(table)
        if sort is not None:
            key = table.sample.table.column(sort)
            written = sorted_rows(written, key, descending=descending).with_columns(written.columns)
        if format_ == "csv":
            numbers = {name.lower() for name, _ in declared_types(options)}
            written = with_currencies(written, set(map(str.lower, written.names)) - numbers)
        yield written
        if table.conditions and not table.size:
            explain_empty(table, data, options)
