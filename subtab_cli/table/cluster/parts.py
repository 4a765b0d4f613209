"""Splitting Parquet files into parts that one task scans: runs of row groups."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from subtab_cli.table.sources.parquet import scan_parquet
from subtab_cli.table.sources.paths import File, file_list
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table

PART_CELLS = 20_000_000
PART_ROWS = 2_000_000


def part_rows(rows: int, width: int, wanted: int) -> int:
    """How many rows end a part. There are to be `wanted` parts at least."""
    return max(1, min(PART_ROWS, PART_CELLS // width, rows // wanted))


def parquet_parts(table: Table, files: Sequence[File], wanted: int) -> list[str]:
    """For each part of the files, a query like the table's source that gives just its rows."""
    size = part_rows(table.source_rows, table.width, wanted)
    parts, before = [], 0
    for file in files:
        own = scan_parquet(table.engine, [file], table.name)
        present = {name.lower() for name in own.names}
        cells = ", ".join(
            f"{column.sql if column.name.lower() in present else 'NULL'}::{column.type} "
            f"AS {column.sql}"
            for column in table.columns
        )
        parts += [
            f"SELECT {ROW} + {before} AS {ROW}, {cells} "
            f"FROM (FROM ({own.source}) WHERE {ROW} BETWEEN {first} AND {last})"
            for first, last in _runs(table, file, size)
        ]
        before += own.source_rows
    return parts


def _runs(table: Table, file: File, size: int) -> Iterator[tuple[int, int]]:
    """The first and last row of each run of whole row groups."""
    groups = table.engine.run(
        "SELECT DISTINCT row_group_id, row_group_num_rows "
        f"FROM parquet_metadata({file_list([file.location])}) ORDER BY row_group_id"
    )
    ends, done = list(accumulate(rows for _, rows in groups)), 0
    for end in ends:
        if end - done >= size or done < end == ends[-1]:
            yield done + 1, end
            done = end
