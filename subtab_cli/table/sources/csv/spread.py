"""Large delimited files as a sample from spread byte ranges, with an estimated number of rows."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from subtab_cli.options.reading import Reading
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.csv.boundaries import UnclearError
from subtab_cli.table.sources.csv.dialect import Layout
from subtab_cli.table.sources.csv.outline import excerpt_file
from subtab_cli.table.sources.csv.ranges import ParsedSpan, RangeReader
from subtab_cli.table.sources.csv.read import read_delimited
from subtab_cli.table.sources.files.encoding import as_utf8
from subtab_cli.table.sources.files.kinds import refuse_foreign_options
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.file import File
from subtab_cli.table.table import Table

#: A smaller sample would say too little of a table.
_FEWEST_ROWS = 100


def read_spread(
    engine: Engine, files: Sequence[File], sizes: Sequence[int], name: str, reading: Reading
) -> Table | None:
    """A sample of files of these `sizes`, or None if they must be read whole."""
    reader = RangeReader(engine, files, sizes, reading)
    try:
        ranges = reader.ranges()
    except UnclearError:
        return None
    range_of_row = [each for each in ranges for _ in each.records]
    if (held := len(range_of_row)) < _FEWEST_ROWS:
        return None
    refuse_foreign_options(reading, {"delimited"}, name)

    def form(each: ParsedSpan) -> tuple[Layout, object]:
        layout = reader.outlines[each.span.file].layout
        return replace(layout, start=0, end=0), files[each.span.file].partitions

    excerpts, layouts = [], []
    for (layout, _), alike in groupby((each for each in ranges if each.records), form):
        run = list(alike)
        excerpt = excerpt_file(engine, files[run[0].span.file], _text(run, layout))
        excerpts.append(as_utf8(engine, excerpt, reading.get("encoding")))
        layouts.append(replace(layout, end=excerpts[-1].path.stat().st_size))
    table = read_delimited(engine, excerpts, name, reading, sample_only=False, layouts=layouts)
    if table.size != held:  # a repair has split or dropped records, so rows lost their ranges
        return None
    # The ranges are evenly spread, so a row's place in the sample gives its place in the table.
    total = held * sum(sizes) // sum(each.span.size for each in ranges)
    numbers = [at * total // held + 1 for at in range(held)]
    source = (
        f"SELECT * REPLACE (({ROW} - 1) * {total} // {held} + 1 AS {ROW}) FROM ({table.source})"
    )
    return replace(
        table.with_source(source),
        source_rows=total,
        sample_only=True,
        partly_read=True,
        estimated=True,
        are_real=lambda rows: reader.prove(range_of_row[bisect_left(numbers, n)] for n in rows),
    )


def _text(ranges: Sequence[ParsedSpan], layout: Layout) -> bytes:
    """The records one after another. The last of a file may have no line end."""
    newline, records = layout.newline.encode(), (own for each in ranges for own in each.records)
    return b"".join(own if own.endswith(b"\n") else own.rstrip(b"\r") + newline for own in records)
