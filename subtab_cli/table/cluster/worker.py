"""What a worker does: a task on one part, in a DuckDB session of its own."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow

from subtab_cli.notes import log
from subtab_cli.spelling import current_flags, spelling_flags
from subtab_cli.table.engine.chunks import ChunkedArray
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.parquet import scan_parquet
from subtab_cli.table.storage.staging import write_parquet

if TYPE_CHECKING:
    from subtab_cli.table.engine.local import ArrowPacker

SHARD = '"#shard"'


@dataclass(frozen=True)
class StoredRows:
    """Rows that the workers hold between tasks, as the bytes of a Parquet file."""

    data: bytes
    rows: int

    # Dask uses this size to decide where to keep the rows, and when to spill them.
    def __sizeof__(self) -> int:
        return len(self.data)


#: The relations that a task's query may name. Each is either rows or a query on earlier ones.
Relations = Mapping[str, str | StoredRows | list[pyarrow.Table]]


class WorkerTask:
    """Calls `work(engine, *arguments)` on a worker, whose engine may read URLs of `protocols`.

    This is a plain class because Dask would search a list or dataclass for futures, and copy it.
    """

    def __init__(
        self,
        work: Callable[..., Any],
        arguments: Sequence[Any],
        borrow: Callable[[], AbstractContextManager[Engine]],
        protocols: Sequence[str],
    ) -> None:
        self.work, self.arguments, self.borrow, self.protocols = work, arguments, borrow, protocols
        self.flags = current_flags()

    def __call__(self, relations: Relations) -> Any:
        with spelling_flags(self.flags), self.borrow() as engine:
            for protocol in self.protocols:
                engine.mount(protocol)
            for name, rows in relations.items():
                _define(engine, name, rows)
            return self.work(engine, *self.arguments)


def _define(engine: Engine, name: str, rows: str | StoredRows | list[pyarrow.Table]) -> None:
    if isinstance(rows, list):
        engine.connection.register(name, pyarrow.concat_tables(rows))
        return
    if isinstance(rows, StoredRows):
        (path := engine.scratch(".parquet")).write_bytes(rows.data)
        rows = scan_parquet(engine, [File(path, name)], name).source
    engine.run(f"CREATE TEMP VIEW {name} AS {rows}")


def fetch(engine: Engine, query: str) -> pyarrow.Table:
    with engine.setting("arrow_lossless_conversion", True), engine.in_order(query):
        return engine.connection.sql(query).to_arrow_table()


def store(engine: Engine, query: str, names: Sequence[str] | None = None) -> StoredRows:
    path, _ = write_parquet(engine, query, names)
    return StoredRows(path.read_bytes(), scan_parquet(engine, [File(path, "")], "").size)


def pack(engine: Engine, query: str, packer: "ArrowPacker") -> ChunkedArray:
    return ChunkedArray(packer(engine.stream(query)))


def deal(engine: Engine, query: str, shards: int) -> list[pyarrow.Table]:
    """A query's result, split by its last column, which holds the number of a shard."""
    result = fetch(engine, f"FROM ({query}) ORDER BY {SHARD}")
    found = result.column(-1).value_counts().to_pylist()
    sizes = {entry["values"]: entry["counts"] for entry in found}
    rest, start, dealt = result.remove_column(result.num_columns - 1), 0, []
    for shard in range(shards):
        dealt.append(rest.slice(start, sizes.get(shard, 0)))
        start += sizes.get(shard, 0)
    # Arrow would serialize the whole table behind a slice, so each slice is copied.
    return [_copied(part) for part in dealt]


def _copied(table: pyarrow.Table) -> pyarrow.Table:
    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return pyarrow.ipc.open_stream(sink.getvalue()).read_all()


@contextmanager
def withholding_notes() -> Iterator[list[str]]:
    """Collect this thread's notes for the client, and keep them out of the worker's log."""
    said, thread = [], threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            said.append(record.getMessage())
        return record.thread != thread

    log.addFilter(passes)
    try:
        yield said
    finally:
        log.removeFilter(passes)
