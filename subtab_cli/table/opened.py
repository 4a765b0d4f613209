"""A table that stays open between calls. `open_table` takes it in place of a source."""

from dataclasses import dataclass

from subtab_cli.files import FileId
from subtab_cli.table.table import Table


@dataclass(eq=False)
class Opened:
    """`inputs` are the files that were read for it, which no later output may replace."""

    table: Table
    inputs: frozenset[FileId]
