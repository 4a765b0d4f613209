"""Narrowing a delimited file's rows to those of data, without a footer or a row of totals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from subtab_cli.notes import note
from subtab_cli.table.events import EventKind
from subtab_cli.table.sources.csv.dialect import Layout
from subtab_cli.table.sources.csv.lines import (
    Dialect,
    Record,
    describe_line,
    read_records,
    split_loosely,
)
from subtab_cli.table.sources.text.footer import footer_rows
from subtab_cli.table.sources.text.shapes import Row, value_columns
from subtab_cli.table.sources.text.skipped import kind_of_footer, quote, report_skipped
from subtab_cli.table.sources.text.totals import (
    has_total_label,
    is_total,
    may_be_total,
    resembles_total,
)
from subtab_cli.table.storage.file import File

# These limits were chosen by experiment.
#: The footer is looked for in this many last lines, within this many last bytes.
_TAIL_LINES, _TAIL_BYTES = 20, 1 << 13
#: Rows of up to this many bytes are all read to test whether one of them holds the others' sums.
_SUMMED_BYTES = 1 << 21


def without_footer_and_totals(
    file: File, layout: Layout, head: Sequence[Record], body: Sequence[Row]
) -> Layout:
    """The layout of the data alone. `head` has its first records, and `body` their cells."""
    start, end, dialect = layout.start, layout.end, layout.dialect
    tail, describe = _tail(file, start, end, dialect), partial(describe_line, file)
    rows, whole = [record.cells for record in tail], not head or head[-1].end == end
    is_labelled = all(row[0] for row in body[1:] if any(row))
    ends = [*body[:1], *rows]
    suspect = any(map(may_be_total if is_labelled else has_total_label, ends))
    if suspect and not whole and end - start <= _SUMMED_BYTES:
        records = takewhile(lambda record: record.start < end, read_records(file, start, dialect))
        body, whole = [record.cells for record in records], True
    kept = len(tail) - footer_rows(rows, body, layout.width, whole)
    skipped = list(zip(tail[kept:], rows[kept:], strict=True))
    lines = [(kind_of_footer(row), record.start, row) for record, row in skipped if any(row)]
    report_skipped(lines, "below", describe)
    others = body[1 : len(body) - len(skipped)] if whole else [*body[1:], *rows[:kept]]
    keyed = 0 in value_columns(body[1:])
    if len(body) > 2 and is_total(body[0], others, keyed=keyed, whole=whole):
        report_skipped([(EventKind.TOTAL_ROWS, start, body[0])], "above", describe)
        start, body = head[0].end, body[1:]
    for side, own in ("first", body[:1]), ("last", list(filter(any, rows[:kept]))[-1:]):
        rest = [row for row in body[: len(body) - whole * len(skipped)] if [row] != own]
        if own and all(row[:1] != own[0][:1] for row in rest) and resembles_total(own[0], rest):
            note(f"kept the {side} row, {quote(own[0])}, which may hold totals")
    # Blank lines at the end, or before the footer, need no note.
    while kept and not tail[kept - 1].text.strip(" \r\n\x1a"):
        kept -= 1
    return replace(layout, start=start, end=tail[kept].start if kept < len(tail) else end)


def _tail(file: File, start: int, end: int, dialect: Dialect) -> list[Record]:
    """The last lines from byte `start` to byte `end`, each as a record."""
    begin = max(start, end - _TAIL_BYTES)
    with file.path.open("rb") as stream:
        stream.seek(begin)
        last = stream.read(end - begin).splitlines(keepends=True)[begin > start :][-_TAIL_LINES:]
    lines = [line.decode("latin-1") for line in last]
    # A line with an odd number of quotes may be the end of a cell that spans lines.
    odd = [at for at, line in enumerate(lines) if line.count('"') % 2]
    lines = lines[odd[-1] + 1 :] if odd else lines
    records, position = [], end - sum(map(len, lines))
    for line in lines:
        records.append(Record(split_loosely(line, dialect), position, line))
        position += len(line)
    return records
