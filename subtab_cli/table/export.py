"""Writing tables, small or large, in the formats that other programs read."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from subtab_cli.table.column import Column
from subtab_cli.table.records import Records, json_value
from subtab_cli.table.table import Table

Cells = Iterable[Sequence[str | None]]


def export(content: Table | Records, format_: str, out: BinaryIO) -> None:
    """Write all rows to a stream. A table is streamed, so it may be of any size."""
    cells = content.cells if isinstance(content, Records) else _cells(content)
    text = io.TextIOWrapper(out, encoding="utf-8", newline="")
    {"csv": _write_csv, "jsonl": _write_jsonl}[format_](content.columns, cells, text)
    text.detach()


def _cells(table: Table) -> Cells:
    texts = ", ".join(column.text for column in table.columns)
    for batch in table.engine.batches(table, f"SELECT {texts} FROM t"):
        yield from zip(*(array.to_pylist() for array in batch.columns), strict=True)


def _write_csv(columns: Sequence[Column], cells: Cells, out: io.TextIOWrapper) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(column.name for column in columns)
    writer.writerows(cells)


def _write_jsonl(columns: Sequence[Column], cells: Cells, out: io.TextIOWrapper) -> None:
    for row in cells:
        record = {c.name: json_value(c, cell) for c, cell in zip(columns, row, strict=True)}
        out.write(json.dumps(record, ensure_ascii=False) + "\n")
