"""Splitting Parquet files, and row-by-row queries on them, into parts that one task scans."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from subtab_cli.table.sources.parquet import scan_parquet
from subtab_cli.table.sources.paths import File, file_list
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table

#: A part is a run of row groups of one file. It ends once it has so many cells, or fewer if
#: the workers would otherwise stand idle.
PART_CELLS = 20_000_000


def parquet_parts(table: Table, files: Sequence[File], wanted: int) -> list[str]:
    """For each part of the files, a query like the table's source that gives just its rows."""
    size = max(1, min(PART_CELLS // table.width, table.source_rows // wanted))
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
