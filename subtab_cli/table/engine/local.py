"""Where SQL runs: one DuckDB connection with a private scratch folder.

A scan is `merge(map(work, parts))`. `gather` and `counted` are the map: they return a relation
that holds the results of all parts, and the caller merges it with ordinary SQL. Here a table is
one part, and DuckDB's threads share the work.
"""

import copy
import itertools
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import duckdb

from subtab_cli import spelling
from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import working
from subtab_cli.table.engine.errors import blaming, first_line
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, literal

if TYPE_CHECKING:
    import pyarrow

    from subtab_cli.arrays import Array
    from subtab_cli.table.engine.chunks import Chunk, ChunkedArray

    ArrowPacker = Callable[[Iterable[pyarrow.RecordBatch]], Iterable[Chunk]]

BATCH_ROWS = 1 << 17
CHUNKS_SHARE = 0.2
_LONG_QUERY = 150_000
#: In a parse tree as JSON, a subquery that DuckDB turns into a join. IN and ALL parse as ANY.
_JOINED_SUBQUERY = '"subquery_type":"(ANY|EXISTS|NOT_EXISTS)"'
#: A query with such a subquery has one of these words.
_SUBQUERY_WORD = re.compile(r"(?<![a-z_])(in|any|some|all|exists)(?![a-z_])", re.IGNORECASE)

# DuckDB measures its progress only with its own bar on, which would print on stdout.
_SETTINGS = """
    SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET TimeZone = 'UTC';
    SET perfect_ht_threshold = 16
"""


class Scannable(Protocol):
    """What an engine needs to know of the rows that it scans. `Relation` explains each part."""

    @property
    def name(self) -> str: ...
    @property
    def sql(self) -> str: ...
    @property
    def source_rows(self) -> int: ...
    @property
    def split_view(self) -> str | None: ...


@dataclass(frozen=True)
class KeptCounts:
    """A result stored as `relation`. The query `source` gives `ROW` and its `columns`."""

    relation: str
    source: str
    columns: tuple[Column, ...]
    split_view: str | None = None


class Engine:
    def __init__(self, memory_limit: str | None = None, within: str | None = None) -> None:
        """The scratch folder is made `within` a folder, by default the system's temporary one."""
        self._folder = tempfile.TemporaryDirectory(prefix="subtab-", dir=within)
        self._serial = itertools.count()
        self.protocols: dict[str, Any] = {}
        self._closed = False
        #: The tables from `keep` that have no owner, and the number of open `borrowed` blocks.
        self._kept: list[str] = []
        self._borrowers = 0
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "temp_directory": str(self.scratch(".spill")),
            }
        )
        self.run(_SETTINGS)
        # DuckDB counts the cores of the machine or container, not those that we may run on.
        if hasattr(os, "sched_getaffinity"):
            self.run(f"SET threads = {min(self._setting('threads'), len(os.sched_getaffinity(0)))}")
        if memory_limit is not None:
            with blaming(spelling.option("memory_limit")):
                self.run(f"SET memory_limit = {literal(memory_limit)}")

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        if self._closed:
            raise UsageError("the table is closed; use it inside its `with` block")
        return self._connection

    @property
    def memory(self) -> float:
        """The memory limit, in bytes."""
        size, unit = self._setting("memory_limit").split()
        return float(size) * 1024.0 ** "bKMGTP".find(unit[0])

    def can_collect(self, size: int) -> bool:
        """Whether a result of this many bytes may be held in this process, outside DuckDB."""
        return size <= self.memory * CHUNKS_SHARE

    def close(self) -> None:
        self._closed = True
        try:
            self._connection.close()
        finally:
            self._folder.cleanup()

    def afresh(self) -> "Engine":
        """A second session on the same database, which is quicker to open than a new engine.

        It has none of this engine's temporary tables or files. The two share their settings and
        memory, and this one must be closed last.
        """
        other = copy.copy(self)
        other._folder = tempfile.TemporaryDirectory(dir=self._folder.name)
        other._kept = []
        other._connection = self.connection.cursor()
        other.run(_SETTINGS)
        return other

    def outlast(self) -> Callable[[], None]:
        """Keep chunked arrays usable after `close`. Call the returned function to free them."""
        return lambda: None

    def scratch(self, suffix: str = "") -> Path:
        """A new path in the private folder, which goes when the engine closes."""
        return Path(self._folder.name, f"{next(self._serial)}{suffix}")

    def is_scratch(self, path: str | Path) -> bool:
        return Path(path).is_relative_to(self._folder.name)

    def mount(self, protocol: str) -> Any:
        """Let queries read URLs of a protocol through fsspec, and return its file system."""
        if protocol not in self.protocols:
            try:
                from subtab_cli.table.engine.filesystems import file_system

                self.protocols[protocol] = file_system(protocol)
            except (ImportError, ValueError) as error:
                raise UsageError(
                    f"cannot read {protocol}:// ({error}); s3 and https need the extra `remote`, "
                    "a server needs its ADBC driver, and a SQLite file needs only its path"
                ) from error
            self.connection.register_filesystem(self.protocols[protocol])
        return self.protocols[protocol]

    def share(self, query: str) -> str:
        """As `keep`, for a small result that scans on a cluster's workers must also read.

        It lasts as long as the engine, since a condition in a result may refer to it.
        """
        with self.owning():
            return self.keep(query)

    def keep(self, query: str) -> str:
        """Store a query's result, which may spill, and return the name to select from."""
        name = f"kept_{next(self._serial)}"
        self.run(f"CREATE TEMP TABLE {name} AS {query}")
        self._kept.append(name)
        return name

    @contextmanager
    def owning(self) -> Iterator[list[str]]:
        """Collect the names of what the block keeps, which stays until the caller `forget`s it."""
        outer, self._kept = self._kept, []
        try:
            yield self._kept
        finally:
            self._kept = outer

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """For one call on an engine that outlives it. What the call keeps is freed afterwards.

        Such blocks may overlap in any order, so nothing is freed until the last one ends.
        """
        self._borrowers += 1
        try:
            yield
        finally:
            self._borrowers -= 1
            if not self._borrowers:
                self.forget(self._kept)

    def reads_kept(self, sql: str) -> bool:
        """Whether some SQL names a table that exists only in this engine."""
        named = f"contains({literal(sql)}, 'FROM ' || table_name)"
        return bool(self.run(f"SELECT 1 FROM duckdb_tables() WHERE {named}"))

    def forget(self, kept: list[str]) -> None:
        """Free the tables from `keep` that a list names, and empty the list."""
        while kept and not self._closed:
            self._connection.execute(f"DROP TABLE IF EXISTS {kept.pop()}")

    def run(self, query: str) -> list[tuple[Any, ...]]:
        with self._working(), self._planning(query):
            return self.connection.execute(query).fetchall()

    def arrays(self, query: str) -> list["Array"]:
        """A result's columns as arrays. They need distinct names, and NULL makes a masked array."""
        with self._working(), self._planning(query):
            return list(self.connection.execute(query).fetchnumpy().values())

    def _setting(self, name: str) -> Any:
        return self.connection.execute(f"SELECT current_setting('{name}')").fetchall()[0][0]

    @contextmanager
    def setting(self, name: str, value: str | int) -> Iterator[None]:
        """Change one of DuckDB's settings for a block, however that ends."""
        previous = self._setting(name)
        self.connection.execute(f"SET {name} = {literal(value)}")
        try:
            yield
        finally:
            # An unfinished stream may end after the engine has closed.
            with suppress(duckdb.ConnectionException):
                self.connection.execute(f"SET {name} = {literal(previous)}")

    def _without_optimizer(self, name: str) -> AbstractContextManager[None]:
        return self.setting("disabled_optimizers", f"{self._setting('disabled_optimizers')},{name}")

    def _planning(self, query: str) -> AbstractContextManager[None]:
        """Turn off common subexpression elimination, which is quadratic, for a very long query."""
        if len(query) < _LONG_QUERY:
            return nullcontext()
        return self._without_optimizer("common_subexpressions")

    def _working(self) -> AbstractContextManager[None]:
        def done() -> float | None:
            with suppress(duckdb.Error):  # the query may have ended, and the engine closed
                percent = self._connection.query_progress()
                return percent / 100 if percent > 0 else None
            return None

        def cancel() -> None:
            with suppress(duckdb.Error):
                self._connection.interrupt()

        return working("Scanning", done, cancel)

    def single_thread(self) -> AbstractContextManager[None]:
        """For a query whose result would otherwise depend on how threads share the work."""
        return self.setting("threads", 1)

    @contextmanager
    def in_order(self, query: str) -> Iterator[None]:
        """For a row-by-row query that must give its rows in the order of its source.

        On several threads DuckDB loses the order at any join, and it makes a join of a subquery
        and, unless told not to, of a long list after IN.
        """
        with (
            self._without_optimizer("in_clause"),
            self.single_thread() if self._joins_subquery(query) else nullcontext(),
        ):
            yield

    def _joins_subquery(self, query: str) -> bool:
        """Whether DuckDB's parser finds a subquery after IN, ANY, ALL or EXISTS."""
        # On one thread the answer would change nothing. A long query is slow to parse.
        if self._setting("threads") == 1 or not _SUBQUERY_WORD.search(query):
            return False
        tree = f"json_serialize_sql({literal(query)})::VARCHAR"
        found = f"regexp_matches({tree}, {literal(_JOINED_SUBQUERY)})"
        return bool(self.connection.execute(f"SELECT {found}").fetchall()[0][0])

    def describe(self, query: str) -> list[tuple[str, str]]:
        """The names and types of a query's columns."""
        return [(name, type_) for name, type_, *_ in self.run(f"DESCRIBE {query}")]

    def gather(self, table: Scannable, work: str) -> str:
        """A relation with the rows that `work`, a query on `t`, gives for each part."""
        return scan_query(table.sql, work)

    def counted(self, table: Scannable, keys: str, then: str, together: Sequence[str] = ()) -> str:
        """Count the distinct rows of `keys`, a row-by-row query on `t`, and reduce the counts.

        `then` is a query on `counts`, which has the columns of `keys` and their count `n`. It
        may run once for each of several shards of `counts`, so the caller merges its results.
        Rows that agree in the columns `together` share a shard.
        """
        return self.gather(table, counted_query(keys, then))

    def keep_counted(
        self, table: Scannable, keys: str, then: str, together: Sequence[str] = ()
    ) -> KeptCounts:
        """As `counted`, for a result too large to merge. Its row numbers mean nothing."""
        kept = self.keep(f"FROM {self.counted(table, keys, then, together)}")
        columns = tuple(Column(*each) for each in self.describe(f"FROM {kept}"))
        return KeptCounts(kept, f"SELECT 0 AS {ROW}, * FROM {kept}", columns)

    def drop(self, counts: KeptCounts) -> None:
        """Free what `keep_counted` kept."""
        self.run(f"DROP TABLE {counts.relation}")

    def batches(self, table: Scannable, work: str) -> Iterator["pyarrow.RecordBatch"]:
        """Stream the result of `work`, a row-by-row query on `t`, in the table's order.

        Run nothing else on the engine until the stream ends.
        """
        return self.stream(f"FROM {self.gather(table, work)}")

    def stream(self, query: str) -> Iterator["pyarrow.RecordBatch"]:
        try:
            with self.in_order(query), self._working():
                yield from self.connection.sql(query).to_arrow_reader(BATCH_ROWS)
        except OSError as error:  # Arrow passes on DuckDB's errors as this
            raise InputError(first_line(error)) from error

    def chunks(self, table: Scannable, work: str, pack: "ArrowPacker") -> "ChunkedArray":
        """Keep what `pack` makes of each part's `batches`, in a share of the memory or on disk."""
        from subtab_cli.table.engine.chunks import ChunkedArray

        return ChunkedArray(pack(self.batches(table, work)), self.memory * CHUNKS_SHARE)


def scan_query(rows: str, work: str) -> str:
    return f"(WITH t AS NOT MATERIALIZED ({rows}) FROM ({work}))"


def counted_query(keys: str, then: str) -> str:
    return f"WITH counts AS (SELECT *, count(*) AS n FROM ({keys}) GROUP BY ALL) FROM ({then})"
