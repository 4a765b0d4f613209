"""Arrow files and streams, and the frames of pandas, polars, Arrow and DuckDB."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow
from pyarrow import ipc, types

from subtab_cli.errors import InputError
from subtab_cli.table.engine import Engine
from subtab_cli.table.faults import first_line
from subtab_cli.table.sources.limits import check_width
from subtab_cli.table.sources.parquet import scan_parquet
from subtab_cli.table.sources.paths import File
from subtab_cli.table.sql import unique_names
from subtab_cli.table.staging import stage, write_parquet
from subtab_cli.table.table import Table


def read_arrow(engine: Engine, files: Sequence[File], name: str) -> Table:
    return _read_files(engine, files, name, _open_ipc)


def read_through_arrow(engine: Engine, files: Sequence[File], name: str) -> Table:
    """Parquet files with a type that DuckDB cannot read exactly."""
    return _read_files(engine, files, name, partial(_open_parquet, engine))


def read_frame(engine: Engine, frame: Any, name: str) -> Table:
    """The rows of anything that speaks Arrow, in its order."""
    if not hasattr(frame, "__arrow_c_stream__"):
        frame = frame.collect()  # a lazy frame
    with _refusing(name):
        if type(frame).__module__.partition(".")[0] == "pandas":
            frame = _from_pandas(frame)
        with _registered(engine, pyarrow.RecordBatchReader.from_stream(frame), name) as query:
            return stage(engine, query, name)


def _from_pandas(frame: Any) -> Any:
    """An index counts as columns unless it only numbers the rows.

    What Arrow cannot hold, or holds as bare numbers, becomes text: mixed objects, intervals
    and periods.
    """
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    arrays = [_from_series(series) for _, series in frame.items()]
    return pyarrow.table(arrays, names=list(map(str, frame.columns)))


def _from_series(series: Any) -> Any:
    with suppress(pyarrow.ArrowException, OverflowError, TypeError):
        array = pyarrow.array(series, from_pandas=True)
        if "extension<pandas." not in str(array.type):
            return array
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
) -> Table:
    copies = []
    for file in files:
        with _refusing(file.name), _registered(engine, open_(file), file.name) as query:
            if len(files) == 1 and not file.partitions:
                return stage(engine, query, name)
            copies.append(replace(file, url=None, path=write_parquet(engine, query)[0]))
    return scan_parquet(engine, copies, name)


@contextmanager
def _registered(engine: Engine, reader: Any, name: str) -> Iterator[str]:
    """A query that reads a stream of batches, once."""
    if not reader.schema.names:
        raise InputError(f"{name} has no columns")
    check_width(len(reader.schema), name)
    names = unique_names(reader.schema.names)
    schema = pyarrow.schema(zip(names, map(_readable, reader.schema.types), strict=True))
    batches = (batch.rename_columns(names).cast(schema) for batch in _checked(reader))
    engine.connection.register("batches", pyarrow.RecordBatchReader.from_batches(schema, batches))
    yield "FROM batches"
    engine.connection.unregister("batches")


def _checked(batches: Iterable[Any]) -> Iterator[Any]:
    """DuckDB trusts a batch's offsets, so a damaged file could crash it."""
    for batch in batches:
        batch.validate(full=True)
        yield batch


def _readable(type_: Any) -> Any:
    """The type itself, or one that holds its values if DuckDB does not know it."""
    if types.is_float16(type_):
        return pyarrow.float32()
    if types.is_decimal256(type_):
        fits = type_.precision <= 38
        return pyarrow.decimal128(type_.precision, type_.scale) if fits else pyarrow.string()
    if types.is_list(type_) or types.is_large_list(type_) or types.is_fixed_size_list(type_):
        inner = _readable(type_.value_type)
        return type_ if inner == type_.value_type else pyarrow.large_list(inner)
    if types.is_struct(type_):
        return pyarrow.struct(field.with_type(_readable(field.type)) for field in type_)
    return type_


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, UnicodeError) as error:
        raise InputError(f"cannot read {name}: {first_line(error)}") from error
