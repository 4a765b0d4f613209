"""Splitting Parquet files into parts that one task scans: runs of row groups, or of small files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.columnar.parquet_metadata import read_metadata
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.limits import packed
from subtab_cli.table.storage.parquet import read_footers, scan_parquet
from subtab_cli.table.table import Table

PART_CELLS = 20_000_000
PART_ROWS = 2_000_000


def part_rows(rows: int, width: int, wanted: int) -> int:
    """The most rows in one part, chosen so that there are at least `wanted` parts."""
    return max(1, min(PART_ROWS, PART_CELLS // width, -(-rows // wanted)))


def parquet_parts(table: Table, files: Sequence[File], wanted: int) -> list[str]:
    """For each part of the files, a query like the table's source that gives just its rows."""
    size = part_rows(table.source_rows, table.width, wanted)
    parts, before = [], 0
    for run in _runs(table.engine, _with_used_partitions(table, files), size):
        own = scan_parquet(table.engine, run, table.name)
        present = {name.lower() for name in own.names}
        cells = ", ".join(
            f"{column.sql if column.name.lower() in present else 'NULL'}::{column.type} "
            f"AS {column.sql}"
            for column in table.columns
        )
        spans = _spans(table, run[0], size) if own.source_rows > size else [(1, own.source_rows)]
        parts += [
            f"SELECT {ROW} + {before} AS {ROW}, {cells} "
            f"FROM (FROM ({own.source}) WHERE {ROW} BETWEEN {first} AND {last})"
            for first, last in spans
        ]
        before += own.source_rows
    return parts


def _with_used_partitions(table: Table, files: Sequence[File]) -> Sequence[File]:
    """Drop partition keys that clash with a column of any file, so that all parts agree."""
    if not any(file.partitions for file in files):
        return files
    bare = scan_parquet(table.engine, [replace(file, partitions={}) for file in files], table.name)
    own = {name.lower() for name in bare.names}
    return [
        replace(file, partitions={k: v for k, v in file.partitions.items() if k.lower() not in own})
        for file in files
    ]


def _runs(engine: Engine, files: Sequence[File], size: int) -> Iterator[list[File]]:
    """Group neighbouring files into parts. Only files of one schema share a part."""
    rows = [footer.rows for footer in read_footers(engine, files)]
    sized = zip(files, rows, read_metadata(engine, files), strict=True)
    for _, alike in groupby(sized, lambda each: each[2].fields):
        for run in packed(alike, itemgetter(1), size):
            yield [file for file, *_ in run]


def _spans(table: Table, file: File, size: int) -> Iterator[tuple[int, int]]:
    """The first and last row of each run of whole row groups."""
    groups = table.engine.run(
        "SELECT DISTINCT row_group_id, row_group_num_rows "
        f"FROM parquet_metadata({file_list([file.location])}) ORDER BY row_group_id"
    )
    done = 0
    for run in packed((rows for _, rows in groups), int, size):
        yield done + 1, (done := done + sum(run))
