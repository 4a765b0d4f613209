"""Writing tables, small or large, in the formats that other programs read."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from subtab_cli import files
from subtab_cli.errors import UsageError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.scans.fetch import Records, json_value
from subtab_cli.table.schema.column import Column, Kind, kind_of
from subtab_cli.table.sql import ROW, all_of, literal, unique_names
from subtab_cli.table.storage.staging import portable, restored
from subtab_cli.table.table import Table

if TYPE_CHECKING:
    import pyarrow

_BY_SUFFIX = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
}
# Both patterns are run by Python for records and by DuckDB for tables.
_NEEDS_QUOTES = '[",\r\n]'
_FORMULA = "^[ \n]*[-+=@\t\r＝＋－＠]"
_SIGNED_NUMBER = r"[-+][0-9]+(\.[0-9]+)?"
#: JSON in which NaN or Infinity stands outside a string.
_NOT_STRICT_JSON = r'^([^"]|"([^"\\]|\\.)*")*(NaN|Infinity)'


def table_format(path: Path) -> str:
    """The format that a file's suffix names."""
    if (suffix := path.suffix.lower()) not in _BY_SUFFIX:
        raise UsageError(f"cannot write {path}; end it in .csv, .jsonl, .parquet or .arrow")
    return _BY_SUFFIX[suffix]


def write_table(
    content: Table | Records, path: str | Path, *, escape_formulas: bool = False
) -> None:
    """Write all rows to a file, whole or not at all, in the format that its suffix names."""
    format_ = table_format(Path(path))
    with files.replacing(Path(path)) as draft, draft.open("wb") as out:
        export(content, format_, out, escape_formulas=escape_formulas)


def export(
    content: Table | Records, format_: str, out: BinaryIO, *, escape_formulas: bool = False
) -> None:
    """Write all rows as csv, jsonl, parquet or arrow. A table is streamed, at any size.

    With `escape_formulas`, CSV text that a spreadsheet would run gets an apostrophe in front.
    """
    if format_ in ("parquet", "arrow"):
        with _as_table(content) as table:
            _write_columnar(table, format_, out)
    elif format_ == "csv":
        names = (_csv_cell(column.name, escape_formulas) for column in content.columns)
        out.write(_csv_line(names))
        out.writelines(_csv_lines(content, escape_formulas))
    else:
        out.writelines(_json_lines(content))


def _csv_line(cells: Iterable[str]) -> bytes:
    line = ",".join(cells)
    # Readers skip a line with no cells, which would lose a row whose cells are all missing.
    return (line if line.strip(",") else f'""{line}').encode(errors="backslashreplace") + b"\n"


def _csv_cell(text: str, escape: bool) -> str:
    if escape and re.match(_FORMULA, text) and not re.fullmatch(_SIGNED_NUMBER, text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search(_NEEDS_QUOTES, text) else text


def _csv_sql(column: Column, escape: bool) -> str:
    text = column.text
    if kind_of(column.type).ordered:
        return text
    if escape:
        runs = f"regexp_matches({text}, {literal(_FORMULA)})"
        number = f"regexp_full_match({text}, {literal(_SIGNED_NUMBER)})"
        text = f"if({runs} AND NOT {number}, '''' || {text}, {text})"
    quoted = f"""'"' || replace({text}, '"', '""') || '"'"""
    return f"if(regexp_matches({text}, {literal(_NEEDS_QUOTES)}), {quoted}, {text})"


def _csv_lines(content: Table | Records, escape: bool) -> Iterable[bytes]:
    if isinstance(content, Table):
        cells = ", ',', ".join(_csv_sql(column, escape) for column in content.columns)
        empty = all_of(
            f"coalesce({c.sql}, '') = ''" if c.type == "VARCHAR" else f"{c.sql} IS NULL"
            for c in content.columns
        )
        return _lines(content, f"""if({empty}, '""', ''), {cells}""")
    escapes = [escape and not kind_of(column.type).ordered for column in content.columns]
    return (
        _csv_line(_csv_cell(cell or "", own) for cell, own in zip(row, escapes, strict=True))
        for row in content.cells
    )


def _json_sql(column: Column) -> str:
    """The SQL twin of `json_value`, except that a list or a record stays one."""
    kind, quoted = kind_of(column.type), f"to_json({column.text})::VARCHAR"
    if kind is Kind.BOOLEAN:
        return column.text
    if kind is Kind.NESTED:
        nested = f"to_json({column.sql})::VARCHAR"
        return f"if(regexp_matches({nested}, {literal(_NOT_STRICT_JSON)}), {quoted}, {nested})"
    if kind is Kind.INTEGER:
        exact = f"try_cast({column.sql} AS BIGINT) BETWEEN {-(2**53)} AND {2**53}"
        return f"if({exact}, {column.text}, {quoted})"
    if column.type in ("FLOAT", "DOUBLE"):
        finite, infinite = f"isfinite({column.sql})", f"isinf({column.sql})"
        return f"CASE WHEN {finite} THEN {column.text} WHEN {infinite} THEN {quoted} END"
    return quoted


def _json_lines(content: Table | Records) -> Iterator[bytes]:
    columns = content.columns
    if isinstance(content, Table):
        keys = [literal(json.dumps(column.name, ensure_ascii=False) + ": ") for column in columns]
        cells = [f"coalesce({_json_sql(column)}, 'null')" for column in columns]
        pairs = ", ', ', ".join(map(", ".join, zip(keys, cells, strict=True)))
        yield from _lines(content, f"'{{', {pairs}, '}}'")
        return
    for row in content.cells:
        record = {c.name: json_value(c, cell) for c, cell in zip(columns, row, strict=True)}
        yield json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _lines(table: Table, pieces: str) -> Iterator[bytes]:
    """Lines of output, which DuckDB builds. A batch's text buffer can be written as it is."""
    for batch in table.engine.batches(table, f"SELECT concat({pieces}, chr(10)) AS line FROM t"):
        lines = batch.column(0).cast("large_string")
        _, offsets, text = lines.buffers()
        ends = memoryview(offsets).cast("B").cast("q")
        yield text[ends[lines.offset] : ends[lines.offset + len(lines)]].to_pybytes()


@contextmanager
def _as_table(content: Table | Records) -> Iterator[Table]:
    if isinstance(content, Table):
        yield content
        return
    import pyarrow

    names = unique_names(content.names)
    columns = tuple(Column(own, c.type) for own, c in zip(names, content.columns, strict=True))
    texts = [pyarrow.array([row[at] for row in content.cells], "str") for at in range(len(names))]
    with closing(Engine()) as engine:
        engine.connection.register("records", pyarrow.table(texts, names))
        source = f"SELECT 0 AS {ROW}, {restored(columns)} FROM records"
        yield Table(engine, "the result", source, len(content.cells), len(columns), columns)


def to_arrow(content: Table | Records) -> "pyarrow.Table":
    """All rows in memory, with the types that an Arrow file would have."""
    with _as_table(content) as table:
        return arrow_reader(table).read_all()


def arrow_reader(table: Table) -> "pyarrow.RecordBatchReader":
    import pyarrow

    cells = ", ".join(f"{portable(column)} AS {column.sql}" for column in table.columns)
    nulls = ", ".join(f"NULL::{column.type} AS {column.sql}" for column in table.columns)
    empty = table.engine.connection.sql(f"SELECT {cells} FROM (SELECT {nulls}) LIMIT 0")
    batches = table.engine.batches(table, f"SELECT {cells} FROM t")
    return pyarrow.RecordBatchReader.from_batches(empty.to_arrow_table().schema, batches)


def _write_columnar(table: Table, format_: str, out: BinaryIO) -> None:
    from pyarrow import ipc, parquet

    reader = arrow_reader(table)
    new_file = parquet.ParquetWriter if format_ == "parquet" else ipc.new_file
    with new_file(out, reader.schema) as writer:
        for batch in reader:
            writer.write_batch(batch)
