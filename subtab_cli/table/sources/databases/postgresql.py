"""PostgreSQL, which also filters and samples a table's rows before it sends them."""

import json
import math
import os
import re
from dataclasses import replace
from functools import cache
from typing import Any

import pyarrow
from adbc_driver_postgresql import StatementOptions

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.databases import postgresql_types
from subtab_cli.table.sources.databases.adbc import Server
from subtab_cli.table.sources.databases.database import CatalogEntry, Operand, Pushdown, quoted
from subtab_cli.table.sources.databases.numbering import NUMBER, numbered, sampled_numbers
from subtab_cli.table.sources.files.contents import TableSize
from subtab_cli.table.table import Table

#: Sending or numbering this many rows takes about a second. Past it, a condition may use an index,
#: and a view is worth running twice: once to count its rows, and once to send the sample.
LARGE_ROWS = 1_000_000
#: Even picking a sample from this many rows takes seconds, so a preview reads only some pages.
HUGE_ROWS = 5_000_000
#: Those pages hold about this many rows. The sample takes one in twenty, so few are neighbours.
PAGE_SAMPLE_ROWS = 600_000
#: A list of tables counts the rows of those below this size, which takes milliseconds each.
_COUNTED_ROWS = 200_000
#: libpq would wait for minutes on a host that does not answer.
_CONNECT_SECONDS = 10
#: If the network fails without a word, these end the wait after a minute and not after hours.
_KEEPALIVES = "keepalives_idle=30&keepalives_interval=10&keepalives_count=3"
#: Small batches keep memory low, and let the server work while the last batch is stored.
_BATCH_BYTES = 4 << 20

# The settings end with the transaction, so they are safe behind a connection pool. The last two
# make a scan give its rows in the same order each time. The time zone stays the server's own,
# since it decides what a view or a query gives for the day of a time.
_BEGIN = """
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL client_encoding = 'UTF8'; SET LOCAL standard_conforming_strings = on;
    SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres';
    SET LOCAL extra_float_digits = 3;
    SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0
"""
# These scans would give a table's rows in the order of an index. A bitmap scan keeps their order.
_INDEXES = "SET LOCAL enable_indexscan = {0}; SET LOCAL enable_indexonlyscan = {0}"
_ENTRIES = """
    SELECT nspname, relname, relkind IN ('v', 'f'), pg_table_is_visible(c.oid), relispartition
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND relispopulated
        AND nspname !~ '^pg_' AND nspname <> 'information_schema'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    ORDER BY 4 DESC, 1, 2
"""
#: What the driver and libpq put before the server's own words.
_PREAMBLE = re.compile(r"^.*?(ERROR|FATAL): +|^.*connection to server .*? failed: |^.*connect: ")
_LOST = re.compile(
    "server closed the connection|terminating connection|no connection to|could not receive"
    "|SSL SYSCALL|connection not open"
)


class PostgreSQL(Server):
    def __init__(self, engine: Engine, url: str) -> None:
        super().__init__(engine, url, "postgresql", _uri(url))
        self._fields = cache(self._describe)

    def _begin(self) -> None:
        self._execute(_BEGIN)

    def entries(self) -> list[CatalogEntry]:
        return [
            CatalogEntry((schema, name), is_view, is_default, is_part=is_partition)
            for schema, name, is_view, is_default, is_partition in self._run(_ENTRIES)
        ]

    def column_names(self, entry: CatalogEntry) -> list[str]:
        return [field.name for field in self._fields(f"TABLE {entry.sql}")]

    def size(self, entry: CatalogEntry) -> TableSize:
        if entry.is_view:
            return super().size(entry)
        estimated = (rows := self._estimate(entry.sql)) > _COUNTED_ROWS
        rows = int(float(f"{rows:.3g}")) if estimated else self.count(entry)
        return TableSize(entry.name, "table", rows, len(self.column_names(entry)), estimated)

    def operands(self, entry: CatalogEntry) -> dict[str, Operand]:
        # In another encoding, a text in the condition could be an error.
        if self._run("SELECT current_setting('server_encoding')") != [("UTF8",)]:
            return {}
        fields = self._fields(f"TABLE {entry.sql}")
        # Only such a collation makes unequal texts equal. Naming another one rules out an index.
        loose = bool(self._run("SELECT 1 FROM pg_collation WHERE NOT collisdeterministic"))
        found = {field.name: postgresql_types.operand(field, collate=loose) for field in fields}
        return {name: operand for name, operand in found.items() if operand}

    def read(self, entry: CatalogEntry, pushdown: Pushdown) -> Table:
        every, name = self._fields(f"TABLE {entry.sql}"), self.name_of(entry)
        fields = [f for f in every if pushdown.columns is None or f.name in pushdown.columns]
        if not fields:
            raise InputError(f"{name} has no columns")
        self._execute(_INDEXES.format("DEFAULT" if entry.is_view else "off"))
        condition = pushdown.condition
        if condition and not entry.is_view:
            if self._estimate(entry.sql) <= LARGE_ROWS:
                part = self._fetch_numbered(fields, entry.sql, condition, name)
                return replace(numbered(part, self.count(entry)), prefiltered=True)
            note(f"{entry.name} is large, so row numbers count only the rows that the server picks")
        table = None
        if pushdown.need >= Need.SAMPLE:
            table = self._sample(entry, fields, len(every), pushdown)
        if table is None:
            cells = [quoted(field.name) for field in fields]
            table = self._fetch(fields, cells, _matching(entry.sql, condition), name)
        return replace(table, prefiltered=bool(condition))

    def _sample(
        self, entry: CatalogEntry, fields: list[Any], width: int, pushdown: Pushdown
    ) -> Table | None:
        """The seeded sample of the matching rows, or of those on random pages. None if few."""
        rows, share = _matching(entry.sql, pushdown.condition), 1.0
        expected = self._estimate(rows)
        if (entry.is_view or pushdown.condition) and expected <= LARGE_ROWS:
            return None
        if pushdown.need >= Need.ESTIMATE and expected > HUGE_ROWS and not entry.is_view:
            # The planner's estimate drifts. A power of two keeps the same pages for the same seed.
            share = 0.5 ** int(math.log2(expected / PAGE_SAMPLE_ROWS))
            pages = f"{entry.sql} TABLESAMPLE SYSTEM ({100 * share}) REPEATABLE ({pushdown.seed})"
            rows = _matching(pages, pushdown.condition)
        ((total,),) = self._run(f"SELECT count(*) FROM {rows}")
        numbers = sampled_numbers(self.engine, total, width, pushdown.seed)
        if numbers is None:
            exact = replace(pushdown, need=Need.SAMPLE)
            return self._sample(entry, fields, width, exact) if share < 1 else None
        listed = f"SELECT unnest('{{{','.join(map(str, numbers))}}}'::bigint[])"
        # As a subplan, the list is hashed once. As a join, it could change the order of the rows.
        is_sampled = f"({NUMBER} IN ({listed})) IS TRUE"
        part = self._fetch_numbered(fields, rows, is_sampled, self.name_of(entry))
        return replace(numbered(part, total, 1 / share), sample_only=True, estimated=share < 1)

    def _fetch_numbered(self, fields: list[Any], rows: str, condition: str, name: str) -> Table:
        """Those of the `rows` that meet a condition, each after its number among all of them."""
        cells = [quoted(field.name) for field in fields]
        every = f"SELECT row_number() OVER () AS {NUMBER}, {', '.join(cells)} FROM {rows}"
        (number,) = self._fields(f"SELECT 1::bigint AS {NUMBER}")
        source = _matching(f"({every}) AS numbered", condition)
        return self._fetch([number, *fields], [NUMBER, *cells], source, name)

    def _query(self, query: str, name: str) -> Table:
        # The aliases tell apart columns of one name, as a join often has.
        if not (fields := self._fields(f"SELECT * FROM ({query}\n) AS query")):
            raise UsageError(f"{name} has no columns")
        aliases = [f"c{at}" for at in range(len(fields))]
        return self._fetch(fields, aliases, f"({query}\n) AS query({', '.join(aliases)})", name)

    def _fetch(self, fields: list[Any], cells: list[str], source: str, name: str) -> Table:
        selected = ", ".join(
            f"{postgresql_types.sent(field, cell)} AS {quoted(field.name)}"
            for field, cell in zip(fields, cells, strict=True)
        )
        options = {StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(_BATCH_BYTES)}
        table = self._stage(f"SELECT {selected} FROM {source}", name, **options)
        return postgresql_types.restored(table, fields)

    def _describe(self, query: str) -> list[Any]:
        """The Arrow fields of a query's result. The query is not run."""
        with self._statement(query) as statement:
            return list(pyarrow.schema(statement.execute_schema()))

    def _estimate(self, rows: str) -> int:
        """The planner's estimate of the number of rows, which covers partitions too."""
        explain = f"EXPLAIN (FORMAT json) SELECT FROM {rows}"
        ((plan,),) = self._run(explain, **{StatementOptions.USE_COPY.value: "false"})
        return int(json.loads(plan)[0]["Plan"]["Plan Rows"])

    def _execute(self, statements: str) -> None:
        for sql in statements.split(";"):
            with self._statement(sql) as statement:
                statement.execute_update()

    def _spelled(self, *path: str) -> str:
        return ".".join(map(quoted, path))

    def _reason(self, error: Exception) -> str:
        if _LOST.search(str(error)):
            return "the connection was lost"
        reason = _PREAMBLE.sub("", super()._reason(error))
        if "no password supplied" in reason:
            return "the server wants a password; set PGPASSWORD or use a password file"
        hint = re.search(r"\nHINT: +(.*?)\.?\n", str(error))
        return f"{reason}; {hint[1]}" if hint else reason


def _matching(relation: str, condition: str | None) -> str:
    """What follows FROM in a query for the rows that meet a condition."""
    return f"{relation} WHERE {condition}" if condition else relation


def _uri(url: str) -> str:
    """The URL as libpq takes it. The user's own parameters come last, and so override ours."""
    login, rest = re.split(r"://([^@/]*@)?", url, maxsplit=1)[1:]
    place, *own = re.split(r"\?(?=\w+=)", rest, maxsplit=1)
    # libpq would take the end of such a password for a host, and send it to the name server.
    if "@" in place:
        raise UsageError("in the password of a URL, write @ as %40 and / as %2F")
    timeout = [] if "PGCONNECT_TIMEOUT" in os.environ else [f"connect_timeout={_CONNECT_SECONDS}"]
    return f"postgresql://{login or ''}{place}?{'&'.join([*timeout, _KEEPALIVES, *own])}"
