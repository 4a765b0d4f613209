"""Arrow files and streams, and the frames of pandas, polars, Arrow and DuckDB."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import ipc, types

from subtab_cli.errors import InputError
from subtab_cli.table.engine.errors import first_line
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.casting.widening import LONGEST_DECIMAL
from subtab_cli.table.sources.columnar.pandas_index import Index, saved_index, with_index
from subtab_cli.table.sources.columnar.pandas_types import text_converter
from subtab_cli.table.sources.files.joining import (
    distinct_names,
    first_of_each,
    joined_names,
    name_of_files,
)
from subtab_cli.table.sql import ROW, identifier
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import check_width
from subtab_cli.table.storage.staging import scan_written, write_parquet
from subtab_cli.table.table import Table

_NANOSECONDS = pyarrow.duration("ns")


@dataclass(frozen=True)
class _Copy:
    """Arrow batches copied to scratch as Parquet. Durations in `nanoseconds` are integers there."""

    file: File
    columns: tuple[Column, ...]
    nanoseconds: tuple[str, ...]
    index: Index


def read_arrow(engine: Engine, files: Sequence[File], name: str) -> list[Table]:
    return _read_files(engine, files, name, _open_ipc)


def read_through_arrow(engine: Engine, files: Sequence[File], name: str) -> list[Table]:
    """Read Parquet files that have a type which DuckDB cannot read exactly."""
    return _read_files(engine, files, name, partial(_open_parquet, engine))


def read_frame(engine: Engine, frame: Any, name: str) -> Table:
    """Read any object that has the Arrow C stream interface, in the order of its rows."""
    if not hasattr(frame, "__arrow_c_stream__"):
        frame = frame.collect()  # a lazy frame
    with _as_input_error(name):
        if type(frame).__module__.partition(".")[0] == "pandas":
            frame = _from_pandas(frame)
        reader = pyarrow.RecordBatchReader.from_stream(frame)
        return read_batches(engine, reader.schema, reader, name)


def read_batches(engine: Engine, schema: Any, batches: Iterable[Any], name: str) -> Table:
    """Read a stream of batches. What the stream raises reaches the caller as it is."""
    return _scan(engine, [_copy(engine, schema, batches, File(Path(), name))], name)


def _from_pandas(frame: Any) -> Any:
    """Convert a pandas frame or series to an Arrow table.

    The index becomes columns, unless it is unnamed integers. A column of mixed Python objects,
    which Arrow cannot hold, becomes text.
    """
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    arrays = [_from_series(series) for _, series in frame.items()]
    return pyarrow.table(arrays, names=list(map(str, frame.columns)))


def _from_series(series: Any) -> Any:
    with suppress(pyarrow.ArrowException, OverflowError, TypeError):
        return pyarrow.array(series, from_pandas=True)
    return pyarrow.array(series.astype(object).map(str, na_action="ignore"), from_pandas=True)


def _open_ipc(file: File) -> Any:
    source = pyarrow.OSFile(str(file.path))
    if file.head(6) != b"ARROW1":
        return ipc.open_stream(source)
    reader = ipc.open_file(source)
    batches = map(reader.get_batch, range(reader.num_record_batches))
    return pyarrow.RecordBatchReader.from_batches(reader.schema, batches)


def _open_parquet(engine: Engine, file: File) -> Any:
    from pyarrow import parquet

    protocol = (file.url or "").partition("://")[0].lower().replace("https", "http")
    reader = parquet.ParquetFile(engine.mount(protocol).open(file.url) if file.url else file.path)
    return pyarrow.RecordBatchReader.from_batches(reader.schema_arrow, reader.iter_batches())


def _read_files(
    engine: Engine, files: Sequence[File], name: str, open_: Callable[[File], Any]
) -> list[Table]:
    """A table for each run of files that have the same columns."""
    copies = []
    for file in files:
        with _as_input_error(file.name):
            reader = open_(file)
            copies.append(_copy(engine, reader.schema, reader, file))
    alike = groupby(copies, lambda c: (c.columns, c.nanoseconds, c.index.run_key(c.file)))
    runs = [list(run) for _, run in alike]
    return [
        _scan(engine, run, name_of_files([copy.file for copy in run]) if runs[1:] else name)
        for run in runs
    ]


def _copy(engine: Engine, given: Any, batches: Iterable[Any], file: File) -> _Copy:
    if not given.names:
        raise InputError(f"{file.name} has no columns")
    check_width(len(given), file.name)
    names, text_converters = (
        distinct_names(given.names, file.name),
        list(map(text_converter, given)),
    )
    nanoseconds = tuple(
        own for own, type_ in zip(names, given.types, strict=True) if type_ == _NANOSECONDS
    )
    schema = pyarrow.schema(
        (own, "string" if convert else "int64" if own in nanoseconds else _readable(type_))
        for own, type_, convert in zip(names, given.types, text_converters, strict=True)
    )

    def readable(batch: Any) -> Any:
        pairs = zip(text_converters, batch.columns, strict=True)
        arrays = [convert(array) if convert else array for convert, array in pairs]
        return pyarrow.record_batch(arrays, names=names).cast(schema)

    path, columns = _write(engine, schema, map(readable, _checked(batches)))
    index = saved_index((given.metadata or {}).get(b"pandas"), given.names)
    return _Copy(replace(file, url=None, path=path), columns, nanoseconds, index)


def _write(engine: Engine, schema: Any, batches: Iterable[Any]) -> tuple[Path, tuple[Column, ...]]:
    """Write batches to scratch. DuckDB would pass on only the text of what they raise."""
    failures: list[BaseException] = []

    def watched() -> Iterator[Any]:
        try:
            yield from batches
        except BaseException as error:
            failures.append(error)
            raise

    engine.connection.register("batches", pyarrow.RecordBatchReader.from_batches(schema, watched()))
    try:
        return write_parquet(engine, "FROM batches")
    except Exception:
        if failures:
            raise failures[0] from None
        raise
    finally:
        engine.connection.unregister("batches")


def _scan(engine: Engine, run: Sequence[_Copy], name: str) -> Table:
    first = run[0]
    own = [column.name for column in first.columns]
    folders = first_of_each((tuple(copy.file.partitions), copy.file) for copy in run)
    joined_names([(file.name, [*own, *keys]) for keys, file in folders.items()])
    table = scan_written(engine, [copy.file for copy in run], first.columns, name)
    table = _with_durations(table, first.nanoseconds)
    return with_index(table, first.index.levels, first.index.hidden)


def _with_durations(table: Table, names: Sequence[str]) -> Table:
    """Columns of nanoseconds as intervals, or as text if an interval would drop digits."""
    if not names:
        return table
    finer = count_where(table, [f"{identifier(name)} % 1000 <> 0" for name in names])
    cells = {column: column.sql for column in table.columns}
    columns = {column.name: column for column in table.columns}
    for name, count in zip(names, finer, strict=True):
        sql = identifier(name)
        clock = f"if({sql} < 0, '-', '') || to_seconds(abs({sql} // 1000000000))::VARCHAR"
        fraction = f"rtrim(rtrim(printf('.%09d', abs({sql} % 1000000000)), '0'), '.')"
        cells[columns[name]] = (
            f"{clock} || {fraction}" if count else f"to_microseconds({sql} // 1000)"
        )
        columns[name] = Column(name, "VARCHAR" if count else "INTERVAL")
    selected = ", ".join(f"{sql} AS {column.sql}" for column, sql in cells.items())
    source = f"SELECT {ROW}, {selected} FROM ({table.source})"
    return replace(table, source=source, columns=tuple(columns.values()))


def _checked(batches: Iterable[Any]) -> Iterator[Any]:
    """Validate each batch, since DuckDB does not and a damaged file could crash it."""
    for batch in batches:
        batch.validate(full=True)
        yield batch


def _readable(type_: Any) -> Any:
    """The type itself, or one that holds the same values if DuckDB cannot read it."""
    if types.is_float16(type_):
        return pyarrow.float32()
    if types.is_duration(type_) and type_.unit in ("s", "ms"):
        # pandas stores the smallest integer behind a NaT, and DuckDB's own conversion overflows.
        return pyarrow.duration("us")
    if types.is_decimal256(type_):
        fits = type_.precision <= LONGEST_DECIMAL
        return pyarrow.decimal128(type_.precision, type_.scale) if fits else pyarrow.string()
    if types.is_list(type_) or types.is_large_list(type_) or types.is_fixed_size_list(type_):
        inner = _readable(type_.value_type)
        return type_ if inner == type_.value_type else pyarrow.large_list(inner)
    if types.is_struct(type_):
        return pyarrow.struct(field.with_type(_readable(field.type)) for field in type_)
    return type_


@contextmanager
def _as_input_error(name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"cannot read {name}: {first_line(error)}") from error
