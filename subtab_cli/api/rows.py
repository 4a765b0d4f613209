"""Every selected row of a table, written to a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from subtab_cli.api.emptiness import explain_empty
from subtab_cli.options.declare import public
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table.export import table_format, write_table
from subtab_cli.table.opening import open_table
from subtab_cli.table.table import Table


@public
def rows(data: Data, output: str | Path, **options: Unpack[Reading]) -> None:
    """Write every selected row, in order, to a .csv, .jsonl, .parquet or .arrow file."""
    table_format(Path(output))
    with selected_rows(data, options) as table:
        write_table(table, output)


@contextmanager
def selected_rows(data: Data, reading: Reading) -> Iterator[Table]:
    """The table that `rows` writes, which is open within the block."""
    with open_table(data, reading) as table:
        yield table
        if table.conditions and not table.size:
            explain_empty(table, data, reading)
