"""The engine that runs scans on a Dask cluster.

Only tables that are split into parts (see `partitioning.py`) are scanned by the workers. Other
tables, such as the sample, and the merging of results stay on the client.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import pyarrow
from distributed import Future

from subtab_cli import spelling
from subtab_cli.errors import UsageError
from subtab_cli.notes import note, track, working
from subtab_cli.options.reading import Reading
from subtab_cli.table.cluster import worker
from subtab_cli.table.cluster.chunks import ClusterChunkedArray
from subtab_cli.table.cluster.connecting import connected
from subtab_cli.table.cluster.partitioning import Partitioning
from subtab_cli.table.cluster.parts import parquet_parts
from subtab_cli.table.cluster.shards import ADDED, sharded
from subtab_cli.table.cluster.tasks import Tasks, result, results
from subtab_cli.table.cluster.text import read_text
from subtab_cli.table.engine.chunks import ChunkedArray
from subtab_cli.table.engine.local import KeptCounts, Scannable, counted_query, scan_query
from subtab_cli.table.queries.query import is_row_by_row, reads_source
from subtab_cli.table.queries.syntax import Node, unparse_query
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.staging import columns_of
from subtab_cli.table.table import SAMPLE_ROWS, Table

if TYPE_CHECKING:
    from subtab_cli.table.engine.local import ArrowPacker


class ClusterEngine(DistributedEngine):
    def __init__(self, address: str, memory_limit: str | None = None) -> None:
        super().__init__(memory_limit)
        with ExitStack() as stack:
            stack.callback(super().close)
            limit = self.memory if memory_limit else None
            with working("Reaching the cluster"):
                client, share = stack.enter_context(connected(address, self.scratch(), limit))
            if share:
                self.run(f"SET memory_limit = '{share:.0f}B'")
            self.tasks = Tasks(client, share, self.protocols)
            self.splits = Partitioning(self, self.tasks)
            self._stack = stack.pop_all()

    def can_collect(self, size: int) -> bool:
        return False  # what reaches the client must not grow with the rows

    def close(self) -> None:
        self._stack.close()

    def outlast(self) -> Callable[[], None]:
        # A borrowed engine outlasts the call anyway, and is not the borrower's to close.
        return super().outlast() if self._borrowers else self._stack.pop_all().close

    def split(self, table: Table, files: Sequence[File]) -> Table:
        if not table.source_rows or any(self.is_scratch(file.path) for file in files):
            return table
        parts = parquet_parts(table, files, self.tasks.wanted)
        view = self.splits.view(table.source, [{}] * len(parts), parts)
        return replace(table, source=f"FROM {view}", split_view=view)

    def read_text(
        self, files: Sequence[File], name: str, reading: Reading, sample_only: bool
    ) -> Table | None:
        return read_text(self.splits, files, name, reading, sample_only)

    def query(self, table: Table | None, tree: Node) -> Table | None:
        """Run a user's row-by-row query lazily on each part, without storing its result."""
        if table is not None and not table.split_view:
            return None
        if table is None or not is_row_by_row(tree) or not reads_source(tree):
            raise UsageError(
                f"this {spelling.option('sql')} cannot be split among workers: it may only "
                "select from t, row by row, "
                "with no join, aggregate, window, sort, limit, now() or random(); "
                f"run it without {spelling.option('scheduler')}"
            )
        bare = {"catalog_name": "", "schema_name": "", "qualified_name": {"path": ["t"]}}
        tree = tree | {"from_table": tree["from_table"] | bare}
        rows = f"SELECT * EXCLUDE ({ROW}) FROM ({table.sql})"
        query = scan_query(rows, unparse_query(self, tree))
        columns, parts = columns_of(self, f"FROM {query}"), self.splits.parts(table)
        # Evaluate every cell once now, so that an error in the query is reported as the user's.
        trial = f"SELECT count(*), max(hash(*COLUMNS(*))) FROM {query}"
        counts = results([self.tasks.start(worker.fetch, part, trial) for part in parts])
        relation = f"{query} AS q({', '.join(column.sql for column in columns)})"
        sizes = [found[0][0].as_py() for found in counts]
        return self.splits.numbered(
            parts, sizes, "row_number() OVER ()", relation, columns, "the query's result"
        )

    def stage(
        self, tables: Sequence[Table], query: str, name: str, names: Sequence[str] | None
    ) -> Table:
        # Each task sees one part of one table, and no rows of the others.
        stored = [
            self.tasks.start(worker.store, part, query, names)
            for part in self.splits.in_turn(tables)
        ]
        return self.splits.held(stored, columns_of(self, query, names), name)

    def keep_counted(
        self, table: Scannable, keys: str, then: str, together: Sequence[str] = ()
    ) -> KeptCounts:
        if not table.split_view:
            return super().keep_counted(table, keys, then, together)
        columns = columns_of(self, f"FROM {scan_query(table.sql, counted_query(keys, then))}")
        shards = self._reduced(worker.store, table, keys, then, together)
        held = self.splits.held(shards, columns, table.name)
        return KeptCounts(str(held.split_view), held.source, columns, held.split_view)

    def drop(self, counts: KeptCounts) -> None:
        if counts.split_view:
            self.splits.forget(counts.split_view)
        else:
            super().drop(counts)

    def share(self, query: str) -> str:
        return self.splits.share(query)

    def gather(self, table: Scannable, work: str) -> str:
        if not table.split_view:
            if not self.splits and table.source_rows > SAMPLE_ROWS:
                split = "workers split only Parquet and CSV files that are read whole"
                note(f"{table.name} is scanned here: {split}")
            return super().gather(table, work)
        return self._collect(list(self._scan(worker.fetch, table, work)))

    def counted(self, table: Scannable, keys: str, then: str, together: Sequence[str] = ()) -> str:
        if not table.split_view:
            return super().counted(table, keys, then, together)
        return self._collect(self._reduced(worker.fetch, table, keys, then, together))

    def batches(self, table: Scannable, work: str) -> Iterator[pyarrow.RecordBatch]:
        if not table.split_view:
            yield from super().batches(table, work)
            return
        waiting, parts = self._scan(worker.fetch, table, work), len(self.splits.parts(table))
        running = deque(islice(waiting, self.tasks.threads))
        for _ in track(range(parts), "Scanning", parts):
            rows = result(running.popleft())
            running.extend(islice(waiting, 1))
            # Passing the rows through DuckDB gives them the same Arrow types as in a local scan.
            with self._as_relation(rows) as name:
                yield from self.stream(f"FROM {name}")

    def chunks(self, table: Scannable, work: str, pack: "ArrowPacker") -> ChunkedArray:
        if not table.split_view:
            return super().chunks(table, work, pack)
        return ClusterChunkedArray(
            self.tasks.client, list(self._scan(worker.pack, table, work, pack))
        )

    def _reduced(
        self,
        task: Callable[..., Any],
        table: Scannable,
        keys: str,
        then: str,
        together: Sequence[str],
    ) -> list[Future]:
        """Each part counts its keys, and each shard adds up its share of those counts."""
        counts = list(self._scan(worker.fetch, table, counted_query(keys, "FROM counts")))
        return [
            self.tasks.start(task, {"inputs": inputs}, f"WITH counts AS ({ADDED}) FROM ({then})")
            for inputs in sharded(self.tasks, counts, together)
        ]

    def _scan(
        self, task: Callable[..., Any], table: Scannable, work: str, *more: Any
    ) -> Iterator[Future]:
        """Start a task on each part, lazily: one for each future that the caller takes."""
        query = f"FROM {scan_query(table.sql, work)}"
        return (
            self.tasks.start(task, self.splits.shared(query) | part, query, *more)
            for part in self.splits.parts(table)
        )

    def _collect(self, futures: list[Future]) -> str:
        """Keep the tasks' results, in their order, as one relation that can spill."""
        kept = ""
        for rows in results(futures):
            with self._as_relation(rows) as name:
                if kept:
                    self.run(f"INSERT INTO {kept} FROM {name}")
                else:
                    kept = self.keep(f"FROM {name}")
        return f"(FROM {kept})"

    @contextmanager
    def _as_relation(self, rows: pyarrow.Table) -> Iterator[str]:
        self.connection.register("part", rows)
        try:
            yield "part"
        finally:
            self.connection.unregister("part")
