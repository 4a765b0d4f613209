"""The engine whose map runs on a Dask cluster.

A table is scanned there if its source has been split into parts. All else, such as the sample
and every merge, runs here.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from itertools import accumulate, islice
from operator import getitem

import duckdb
import pyarrow
from distributed import Future, KilledWorker

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note, track
from subtab_cli.table.cluster.connecting import connected
from subtab_cli.table.cluster.parts import parquet_parts
from subtab_cli.table.cluster.work import SHARD, Worker
from subtab_cli.table.column import Column
from subtab_cli.table.engine import BATCH_ROWS, Engine, first_line, scan_query
from subtab_cli.table.query import is_row_by_row, reads_source
from subtab_cli.table.sources.paths import File
from subtab_cli.table.sql import ROW, identifier, unique_names
from subtab_cli.table.syntax import Node, unparse_query
from subtab_cli.table.table import SAMPLE_ROWS, Table

_MOST_SHARDS = 256


class ClusterEngine(Engine):
    def __init__(self, address: str, memory_limit: str | None = None) -> None:
        super().__init__(memory_limit)
        self._memory_limit = memory_limit
        self._parts: dict[str, list[str]] = {}
        with ExitStack() as stack:
            stack.callback(super().close)
            self._client = stack.enter_context(connected(address, self.scratch()))
            self._threads = max(1, sum(self._client.nthreads().values()))
            self._stack = stack.pop_all()

    def close(self) -> None:
        self._stack.close()

    def split(self, table: Table, files: Sequence[File]) -> None:
        if table.source_rows and not any(map(self.is_scratch, (file.path for file in files))):
            self._parts[table.source] = parquet_parts(table, files, 2 * self._threads)

    def is_split(self, table: Table) -> bool:
        return table.source in self._parts

    def query(self, table: Table | None, tree: Node) -> Table | None:
        """The result of a row-by-row query on `t` stays split, and is stored nowhere."""
        if table is not None and not self.is_split(table):
            return None
        if table is None or not is_row_by_row(self, tree) or not reads_source(tree):
            raise UsageError(
                "this --sql cannot be split among workers: it may only select from t, row by "
                "row, with no join, group, window, sort or limit; run it without --scheduler"
            )
        query = unparse_query(self, tree)

        def over(source: str) -> str:
            rows = f"SELECT * EXCLUDE ({ROW}) FROM ({table.over(source)})"
            return f"WITH t AS NOT MATERIALIZED ({rows}) FROM ({query})"

        described = self.describe(over(table.source))
        names = unique_names(name for name, _ in described)
        types = (type_.replace('"NULL"', "VARCHAR") for _, type_ in described)
        columns = tuple(map(Column, names, types))

        def numbered(source: str, before: int) -> str:
            cells = ", ".join(f"{c.sql}::{c.type} AS {c.sql}" for c in columns)
            return (
                f"SELECT row_number() OVER () + {before} AS {ROW}, {cells} "
                f"FROM ({over(source)}) AS q({', '.join(map(identifier, names))})"
            )

        parts = self._parts[table.source]
        counting = [self._submit(f"SELECT count(*) FROM ({over(part)})") for part in parts]
        *starts, size = accumulate((self._result(f)[0][0].as_py() for f in counting), initial=0)
        source = numbered(table.source, 0)
        self._parts[source] = list(map(numbered, parts, starts))
        return Table(self, "the query's result", source, size, len(columns), columns)

    def gather(self, table: Table, work: str) -> str:
        if not self.is_split(table):
            if not self._parts and table.source_rows > SAMPLE_ROWS:
                note(f"only Parquet files are split among workers; {table.name} is scanned here")
            return super().gather(table, work)
        return self._collect([self._submit(query) for query in self._queries(table, work)])

    def counted(self, table: Table, keys: str, then: str, together: Sequence[str] = ()) -> str:
        """Each part deals its counts to shards by a hash; each shard adds them up and reduces."""
        if not self.is_split(table):
            return super().counted(table, keys, then, together)
        shards = min(len(self._parts[table.source]), _MOST_SHARDS)
        key = ", ".join(together) or "*COLUMNS(* EXCLUDE (n))"
        counts = f"SELECT *, count(*) AS n FROM ({keys}) GROUP BY ALL"
        work = f"SELECT *, hash({key}) % {shards} AS {SHARD} FROM ({counts})"
        dealt = [
            self._client.submit(self._worker.deal, query, shards, pure=False)
            for query in self._queries(table, work)
        ]
        added = "SELECT * EXCLUDE (n), sum(n)::BIGINT AS n FROM inputs GROUP BY ALL"
        reduced = [
            self._submit(
                f"WITH counts AS ({added}) FROM ({then})",
                *self._client.map(getitem, dealt, [shard] * len(dealt)),
            )
            for shard in range(shards)
        ]
        del dealt  # so that the workers can drop each part's counts once they are dealt
        return self._collect(reduced)

    def batches(self, table: Table, work: str) -> Iterator[pyarrow.RecordBatch]:
        if not self.is_split(table):
            yield from super().batches(table, work)
            return
        queries = self._queries(table, work)
        waiting = map(self._submit, queries)
        running = deque(islice(waiting, self._threads))
        for _ in track(queries, "Scanning", len(queries)):
            part = self._result(running.popleft())
            running.extend(islice(waiting, 1))
            # Through DuckDB again, so that the batches have the types that local ones have.
            with self._as_relation(part) as name:
                yield from self.connection.sql(f"FROM {name}").to_arrow_reader(BATCH_ROWS)

    @property
    def _worker(self) -> Worker:
        return Worker(self._memory_limit, tuple(self.protocols))

    def _queries(self, table: Table, work: str) -> list[str]:
        return [f"FROM {scan_query(table.over(part), work)}" for part in self._parts[table.source]]

    def _submit(self, query: str, *inputs: Future) -> Future:
        return self._client.submit(self._worker.run, query, *inputs, pure=False)

    def _result(self, future: Future) -> pyarrow.Table:
        try:
            return future.result()
        except duckdb.IOException as error:
            raise InputError(
                f"a worker cannot read the source ({first_line(error)}); "
                "every worker must see it under the same path or URL"
            ) from error
        except KilledWorker as error:
            raise InputError("workers keep dying on one part; lower --memory-limit") from error
        except (ImportError, TimeoutError, ConnectionError, CancelledError) as error:
            raise InputError(f"the cluster failed: {first_line(error)}") from error

    def _collect(self, futures: list[Future]) -> str:
        """Keep the tasks' results, in their order, as one relation that can spill."""
        kept, total = "", len(futures)
        futures.reverse()
        for _ in track(range(total), "Scanning", total):
            with self._as_relation(self._result(futures.pop())) as name:
                if kept:
                    self.run(f"INSERT INTO {kept} FROM {name}")
                else:
                    kept = self.keep(f"FROM {name}")
        return f"(FROM {kept})"

    @contextmanager
    def _as_relation(self, result: pyarrow.Table) -> Iterator[str]:
        self.connection.register("part", result)
        try:
            yield "part"
        finally:
            self.connection.unregister("part")
