"""What a worker does: a task on one part, in a DuckDB session of its own."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow

from subtab_cli.notes import log
from subtab_cli.table.engine.chunks import ChunkedArray
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.parquet import scan_parquet
from subtab_cli.table.storage.staging import write_parquet

if TYPE_CHECKING:
    from subtab_cli.table.engine.local import ArrowPacker

SHARD = '"#shard"'


@dataclass(frozen=True)
class Stored:
    """Rows that the workers hold between tasks, as the bytes of a Parquet file."""

    data: bytes
    rows: int

    def __sizeof__(self) -> int:  # by which Dask places and spills it
        return len(self.data)


#: What a task's query may name. Each is a query on those before it, or else rows.
Relations = Mapping[str, str | Stored | list[pyarrow.Table]]


class WorkerTask:
    """`work(engine, *arguments)`, where the engine may read the URLs of some `protocols`.

    Dask looks into lists and dataclasses, and rebuilds them; what this holds it leaves alone.
    """

    def __init__(
        self,
        work: Callable[..., Any],
        arguments: Sequence[Any],
        borrow: Callable[[], AbstractContextManager[Engine]],
        protocols: Sequence[str],
    ) -> None:
        self.work, self.arguments, self.borrow, self.protocols = work, arguments, borrow, protocols

    def __call__(self, relations: Relations) -> Any:
        with self.borrow() as engine:
            for protocol in self.protocols:
                engine.mount(protocol)
            for name, rows in relations.items():
                _define(engine, name, rows)
            return self.work(engine, *self.arguments)


def _define(engine: Engine, name: str, rows: str | Stored | list[pyarrow.Table]) -> None:
    if isinstance(rows, list):
        engine.connection.register(name, pyarrow.concat_tables(rows))
        return
    if isinstance(rows, Stored):
        (path := engine.scratch(".parquet")).write_bytes(rows.data)
        rows = scan_parquet(engine, [File(path, name)], name).source
    engine.run(f"CREATE TEMP VIEW {name} AS {rows}")


def fetch(engine: Engine, query: str) -> pyarrow.Table:
    with engine.setting("arrow_lossless_conversion", True), engine.in_order(query):
        return engine.connection.sql(query).to_arrow_table()


def store(engine: Engine, query: str, names: Sequence[str] | None = None) -> Stored:
    path, _ = write_parquet(engine, query, names)
    return Stored(path.read_bytes(), scan_parquet(engine, [File(path, "")], "").size)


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
    # A slice would travel with all that it is a slice of.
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
