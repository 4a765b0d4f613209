"""JSON and JSON Lines: each record is a row, and each of its keys a column.

DuckDB's own reader would round long integers and guess dates, so values are taken out as text and
typed as those of a CSV file are. Numbers are tagged, and a string stays text unless it is a date
or a time.
"""

import json
import re
from collections.abc import Sequence

import duckdb

from subtab_cli.errors import InputError, LimitError
from subtab_cli.notes import working
from subtab_cli.options.reading import Reading
from subtab_cli.table.engine.errors import first_line
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.schema.column import kind_of
from subtab_cli.table.schema.formats import FORMATS
from subtab_cli.table.schema.tags import TAG
from subtab_cli.table.sources.casting.storing import retype
from subtab_cli.table.sources.files.encoding import as_utf8
from subtab_cli.table.sources.files.joining import distinct_names, joined_names, partition_cells
from subtab_cli.table.sources.json.digits import quote_long_numbers, restore_long_numbers
from subtab_cli.table.sources.json.places import pointer
from subtab_cli.table.sources.json.schema import (
    NUMERIC,
    Structure,
    has_type,
    joint_structure,
    nested_cell,
    typed_parts,
    with_doubles,
)
from subtab_cli.table.sources.json.unwrapping import Documents
from subtab_cli.table.sql import literal, literals
from subtab_cli.table.storage import limits
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Table

_TEMPORAL_FORMATS = [format_ for format_ in FORMATS if kind_of(format_.type).temporal]
#: A malformed file up to this size is parsed again in Python, to find the line of the error.
_MAX_EXPLAINED_BYTES = 16 << 20
#: The number of characters that an error quotes.
_QUOTED_LENGTH = 30
#: The bytes in which to look for the end of the first line.
_HEAD_BYTES = 1 << 16
#: DuckDB's limit on an object is set this far above the file's size, as a margin.
_SPARE_BYTES = 1024


def read_json(engine: Engine, files: Sequence[File], name: str, reading: Reading) -> Table:
    texts = [_without_bom(engine, as_utf8(engine, f, reading.get("encoding"))) for f in files]
    with working(f"reading {name}"):
        records, structure = _records(engine, texts, name, reading)
        if not isinstance(structure, dict):
            records = f"SELECT json_object('value', json) AS json, file FROM ({records})"
            structure = {"value": structure}
        limits.check_width(len(structure), name)
        names = distinct_names(list(structure), name)
        if len(files) > 1:
            _report_absent(engine, records, files, dict(zip(structure, names, strict=True)))
        written = set(map(str.lower, reading.get("as_written", ())))
        columns = {
            own: inner if own.lower() in written else typed_parts(inner)
            for own, inner in zip(names, structure.values(), strict=True)
        }
        cells = {own: _cell(at, inner) for at, (own, inner) in enumerate(columns.items(), 1)}
        scalars = {own: inner for own, inner in columns.items() if isinstance(inner, str)}
        nested = {
            own: inner for own, inner in columns.items() if own not in scalars and has_type(inner)
        }
        choices = {
            own: _TEMPORAL_FORMATS if inner == "VARCHAR" else FORMATS
            for own, inner in scalars.items()
        }
        tagged = [own for own, inner in scalars.items() if inner in {*NUMERIC, "JSON"}]
        for key, sql in _partitions(files, names).items():
            cells[key], choices[key] = sql, FORMATS
        query = f"SELECT {', '.join(cells.values())} FROM ({_split(records, structure)})"
        table = with_doubles(stage(engine, query, name, list(cells)), nested)
        return retype(table, reading, choices, tagged)


def _report_absent(
    engine: Engine, records: str, files: Sequence[File], names: dict[str, str]
) -> None:
    """Report the columns that no record of some file has. `names` has each key's column."""
    keys = f"SELECT DISTINCT file, unnest(json_keys(json)) AS key FROM ({records})"
    headers = []
    for at, own in engine.run(f"SELECT file, list(key) FROM ({keys}) GROUP BY 1 ORDER BY 1"):
        present, file = set(own), files[at]
        columns = [names[key] for key in names if key in present]
        headers.append((file.name, [*columns, *file.partitions]))
    joined_names(headers)


def _without_bom(engine: Engine, file: File) -> File:
    return as_utf8(engine, file, "utf-8-sig") if file.head(3) == b"\xef\xbb\xbf" else file


def _records(
    engine: Engine, files: Sequence[File], name: str, reading: Reading
) -> tuple[str, Structure]:
    """A query for each record and the number of its file, and the records' joint structure."""
    size = max(map(_longest_object, files))
    scan = (
        f"read_json_objects({file_list(file.path for file in files)}, format = 'auto', "
        f"compression = 'uncompressed', hive_partitioning = false, maximum_object_size = {size})"
    )
    records = f"SELECT json, file_index AS file FROM {scan}"
    count, structure = _structure(engine, records, files, name)
    single = count == len(files) and not _is_list_of_values(files[0])
    documents = Documents(
        engine, name, records, count, structure, single, header=not reading.get("no_header")
    )
    if count and (inside := documents.unwrap(reading.get("table"))):
        records = inside
        count, structure = _structure(engine, records, files, name)
    if not count or not structure:
        raise InputError(f"{name} is empty: it holds no records")
    return records, structure


def _is_list_of_values(file: File) -> bool:
    """Whether a file is an array or JSON Lines, so that even its only object may be a record."""
    lines = re.search(r"(?i)\.(jsonl|ndjson)\b", file.name)
    return bool(lines) or file.head(_HEAD_BYTES).lstrip().startswith(b"[")


def _longest_object(file: File) -> int:
    """DuckDB's `maximum_object_size` for a file, which may be one object with all the records."""
    head = file.head(_HEAD_BYTES).lstrip()
    line = head.partition(b"\n")[0].rstrip()
    listed = head.startswith(b"[") or (line.endswith(b"}") and len(line) < len(head) - 2)
    most = limits.LONGEST_ROW if listed else limits.LONGEST_OBJECT
    return min(file.path.stat().st_size + _SPARE_BYTES, most)


def _structure(
    engine: Engine, records: str, files: Sequence[File], name: str
) -> tuple[int, Structure]:
    try:
        return joint_structure(engine, records)
    except duckdb.InvalidInputException as error:
        if "maximum_object_size" in str(error):
            most = limits.size_text(max(map(_longest_object, files)))
            raise LimitError(f"{name} has a JSON object over the limit of {most}") from error
        for file in files:
            _refuse_malformed(file)
        reason = re.sub(r' in file ".*?"| Try .*', "", first_line(error))
        raise InputError(f"cannot read {name}: {reason}") from error
    except RecursionError:
        raise LimitError(f"{name} is nested too deeply") from None


def _refuse_malformed(file: File) -> None:
    """Raise with the line of a small file's syntax error, which DuckDB's message lacks."""
    if file.path.stat().st_size > _MAX_EXPLAINED_BYTES:
        return
    text, position = file.path.read_text(encoding="utf-8"), 0
    try:
        while start := re.compile(r"\S").search(text, position):
            position = json.JSONDecoder().raw_decode(text, start.start())[1]
    except json.JSONDecodeError as error:
        found = text[error.pos : error.pos + _QUOTED_LENGTH].partition("\n")[0]
        where = f'line {error.lineno:,}, at "{found}"' if found else f"line {error.lineno:,}"
        raise InputError(f"{file.name} is not valid JSON: {where}: {error.msg.lower()}") from error
    except RecursionError:
        raise LimitError(f"{file.name} is nested too deeply") from None


def _split(records: str, structure: dict[str, Structure]) -> str:
    """A query for each record's `cells`, as text with all digits, and their `types`."""
    pointers = f"[{literals(map(pointer, structure))}]"
    return (
        f"SELECT json_extract_string({quote_long_numbers('json::VARCHAR')}, {pointers}) AS cells, "
        f"json_type(json, {pointers}) AS types, file FROM ({records})"
    )


def _cell(at: int, structure: Structure) -> str:
    """SQL for a column: text to be typed later, or a list or struct if its values allow one."""
    text = f"cells[{at}]"
    if not isinstance(structure, str):
        if has_type(structure):
            return nested_cell(restore_long_numbers(text, quoted=True), structure)
        return restore_long_numbers(text)
    number = f"ltrim({text}, chr(1)) || {literal(TAG)}"
    if structure == "JSON":  # a mix of types
        numeric = f"types[{at}] IN ({literals(sorted(NUMERIC))})"
        return f"if({numeric}, {number}, {restore_long_numbers(text)})"
    return number if structure in NUMERIC else text


def _partitions(files: Sequence[File], own: list[str]) -> dict[str, str]:
    added = [partition_cells(file, own) for file in files]
    keys = dict.fromkeys(key for cells in added for key in cells)
    return {
        key: f"[{', '.join(cells.get(key, 'NULL') for cells in added)}][file::BIGINT + 1]"
        for key in keys
    }
