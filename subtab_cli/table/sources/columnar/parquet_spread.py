"""Choosing the rows to read of large Parquet files, from what their footers say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.spread import LARGE_BYTES, Span
from subtab_cli.table.sources.columnar.parquet_spans import SPAN_COUNTS, affordable_spans
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.parquet import RowSelection, read_footers
from subtab_cli.table.table import FEWEST_SAMPLE_ROWS, Table, sample_size

#: A table of more cells is read in part, however well it is compressed.
LARGE_CELLS = 100_000_000
#: Up to this many cells, and `LARGE_BYTES`, every row group gives some rows.
_MOST_OPENED_CELLS = 500_000_000
#: The sample comes in about this many runs of rows. Single rows would take twice as long to decode.
_BLOCKS = 1000
#: The number of blocks varies by 3%, so a tenth more rows are read than the sample needs.
_SURPLUS = 1.1


@dataclass(frozen=True)
class SpreadPlan:
    """Within the `spans` of the `files`, a `share` of the blocks of `block` rows is read."""

    files: Sequence[File]
    spans: Sequence[Span]
    block: int
    share: float
    seed: int

    def selection(self, run: Sequence[File], same_schema: bool) -> RowSelection:
        """The rows to read of a run of the files."""
        # A file may be named twice, so it is found by identity.
        first = [id(file) for file in self.files].index(id(run[0]))
        own = (span for span in self.spans if first <= span.file < first + len(run))
        return RowSelection(
            [(span.file - first, self._condition(span)) for span in own], same_schema
        )

    def _condition(self, span: Span) -> str:
        """SQL for the rows of a span that are in a block with a small seeded hash."""
        salt = Random(f"{self.seed} {span.file}").getrandbits(62)
        drawn = f"hash(file_row_number // {self.block} + {salt}) < {int(self.share * 2**64)}"
        within = f"file_row_number >= {span.start} AND file_row_number < {span.stop}"
        return f"{within} AND {drawn}::UBIGINT" if self.share < 1 else within


def plan_spread(engine: Engine, files: Sequence[File], width: int, seed: int) -> SpreadPlan | None:
    """The rows to read of a table that is `width` columns wide, or None if it is not large."""
    footers = read_footers(engine, files)
    rows, size = sum(each.rows for each in footers), sum(each.bytes for each in footers)
    if rows <= FEWEST_SAMPLE_ROWS or (size <= LARGE_BYTES and rows * width <= LARGE_CELLS):
        return None
    if (
        size <= LARGE_BYTES
        and rows * width <= _MOST_OPENED_CELLS
        and len(files) <= max(SPAN_COUNTS)
    ):
        spans = [Span(at, 0, each.rows) for at, each in enumerate(footers)]
    else:
        spans = affordable_spans(engine, files, footers, width, seed)
    wanted = sample_size(width)
    share = wanted * _SURPLUS / sum(span.size for span in spans)
    return SpreadPlan(files, spans, max(1, wanted // _BLOCKS), share, seed)


def with_source_numbers(joined: Table, parts: Sequence[Table]) -> Table:
    """Restore the rows' numbers and their count, which joining or retyping samples loses."""
    starts = [0, *accumulate(part.source_rows for part in parts)]
    numbers = " UNION ALL ".join(
        f"SELECT {ROW} + {start} AS number FROM ({part.source})"
        for part, start in zip(parts, starts, strict=False)
    )
    ranked = f"SELECT number, row_number() OVER (ORDER BY number) AS rank FROM ({numbers})"
    cells = ", ".join(f"t.{column.sql}" for column in joined.columns)
    source = (
        f"SELECT n.number AS {ROW}, {cells} FROM ({joined.source}) AS t "
        f"JOIN ({ranked}) AS n ON n.rank = t.{ROW} ORDER BY 1"
    )
    return replace(
        joined.with_source(source), source_rows=starts[-1], sample_only=True, partly_read=True
    )
