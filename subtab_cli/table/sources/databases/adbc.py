"""A database server, through its ADBC driver. Only standard SQL is sent to it.

ADBC's DB-API is not used, since it imports pandas, which takes longer than most queries.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pyarrow
from adbc_driver_manager import (
    AdbcConnection,
    AdbcDatabase,
    AdbcInfoCode,
    AdbcStatement,
    Error,
    GetObjectsDepth,
    NotSupportedError,
)

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import working
from subtab_cli.redaction import MASK, redact_url
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.columnar.arrow import read_batches
from subtab_cli.table.sources.databases.database import CatalogEntry, Database, Pushdown, quoted
from subtab_cli.table.sources.files.contents import TableSize
from subtab_cli.table.table import Table

#: The vendors whose SQL takes a name in double quotes for text.
_BACKTICKS = re.compile("mysql|mariadb|bigquery|databricks|spark", re.IGNORECASE)
_SELECT = re.compile(r"(\s|\(|--.*\n|/\*(?s:.*?)\*/)*(SELECT|WITH|VALUES|TABLE|FROM)\b", re.I)
#: The semicolon at a query's end. A comment with a quote in it could be the end of a text.
_END = re.compile(r""";(\s|;|--[^\n'"]*+)*+$""")
_SYSTEM_SCHEMAS = ("information_schema", "pg_catalog")


class Server(Database):
    """All statements run in one transaction, which is never committed."""

    def __init__(self, engine: Engine, url: str, driver: str, uri: str) -> None:
        """`url` is what the user typed, and `uri` what the `driver` is given."""
        super().__init__(engine, redact_url(url))
        self._secrets, self._is_cancelled = _secrets(url, self.name), False
        with self._translating(f"cannot connect to {self.name}"), ExitStack() as stack:
            database = stack.enter_context(_database(driver, uri))
            self._connection = stack.enter_context(AdbcConnection(database))
            self._begin()
            self._stack = stack.pop_all()

    def _begin(self) -> None:
        with suppress(NotSupportedError):
            self._connection.set_autocommit(False)
        with suppress(Error):  # many drivers lack this option
            self._connection.set_options(**{"adbc.connection.readonly": "true"})

    def close(self) -> None:
        with suppress(Error):  # the connection may be lost already
            self._stack.close()

    def entries(self) -> list[CatalogEntry]:
        with self._translating():
            catalogs = pyarrow.table(
                self._connection.get_objects(GetObjectsDepth.TABLES)
            ).to_pylist()
        found = [
            ((catalog["catalog_name"], schema["db_schema_name"], table["table_name"]), table)
            for catalog in catalogs
            for schema in catalog["catalog_db_schemas"] or ()
            if str(schema["db_schema_name"]).lower() not in _SYSTEM_SCHEMAS
            for table in schema["db_schema_tables"] or ()
        ]
        has_one_schema = len({path[:2] for path, _ in found}) == 1
        return [
            CatalogEntry(
                tuple(filter(None, path)), "view" in table["table_type"].lower(), has_one_schema
            )
            for path, table in sorted(found, key=lambda each: list(map(str, each[0])))
        ]

    def column_names(self, entry: CatalogEntry) -> list[str]:
        with self._result(f"SELECT * FROM {self._spelled(*entry.path)} WHERE 1 = 0") as reader:
            return reader.schema.names

    def count(self, entry: CatalogEntry) -> int:
        return int(self._run(f"SELECT count(*) FROM {self._spelled(*entry.path)}")[0][0])

    def size(self, entry: CatalogEntry) -> TableSize:
        """A count could take long and cost money, so the rows are not counted."""
        if entry.is_view:
            return super().size(entry)
        return TableSize(entry.name, "table", None, len(self.column_names(entry)))

    def read(self, entry: CatalogEntry, pushdown: Pushdown) -> Table:
        cells = ", ".join(map(self._spelled, pushdown.columns or ())) or "*"
        return self._stage(f"SELECT {cells} FROM {self._spelled(*entry.path)}", self.name_of(entry))

    def query(self, query: str) -> Table:
        """The result of a user's query, which the server runs."""
        if not _SELECT.match(query):
            raise UsageError(f"{option('sql')} takes one SELECT query")
        return self._query(_END.sub("", query), "the query's result")

    def _query(self, query: str, name: str) -> Table:
        # Some drivers would run a second statement, and dialects differ on where a text ends.
        if ";" in query:
            raise UsageError(f"{option('sql')} takes one SELECT query, with no ; inside it")
        return self._stage(query, name)

    def _spelled(self, *path: str) -> str:
        vendor = ""
        with suppress(NotSupportedError):
            info = pyarrow.table(self._connection.get_info([AdbcInfoCode.VENDOR_NAME]))
            vendor = str(info["info_value"].to_pylist())
        if _BACKTICKS.search(vendor):
            return ".".join(f"`{name.replace('`', '``')}`" for name in path)
        return ".".join(map(quoted, path))

    def _stage(self, query: str, name: str, **options: str) -> Table:
        with self._result(query, **options) as reader:
            return read_batches(self.engine, reader.schema, reader, name)

    def _run(self, query: str, **options: str) -> list[tuple[Any, ...]]:
        with self._result(query, **options) as reader:
            return list(zip(*(c.to_pylist() for c in reader.read_all().columns), strict=True))

    @contextmanager
    def _result(self, query: str, **options: str) -> Iterator[Any]:
        """A stream of a query's rows. The `options` are the driver's own, for a statement."""
        with (
            self._statement(query, **options) as statement,
            working(f"reading {self.name}", cancel=lambda: self._cancel(statement)),
            ThreadPoolExecutor(1) as pool,
        ):
            # The main thread must be free to notice Ctrl-C.
            running = pool.submit(statement.execute_query)
            try:
                stream, _ = running.result()
            finally:
                if not running.done():
                    self._cancel(statement)
            with pyarrow.RecordBatchReader.from_stream(stream) as reader:
                yield reader

    @contextmanager
    def _statement(self, sql: str, **options: str) -> Iterator[AdbcStatement]:
        with self._translating(), AdbcStatement(self._connection) as statement:
            statement.set_options(**options)
            statement.set_sql_query(sql)
            with suppress(NotSupportedError):
                statement.prepare()
            yield statement

    def _cancel(self, statement: AdbcStatement) -> None:
        self._is_cancelled = True
        with suppress(Error):  # the query may have ended, or the driver may be unable to
            statement.cancel()

    @contextmanager
    def _translating(self, failure: str | None = None) -> Iterator[None]:
        """The driver's error is dropped as a cause, since a traceback would print its password."""
        try:
            yield
        except (Error, OSError, pyarrow.ArrowException) as error:
            if self._is_cancelled:
                raise KeyboardInterrupt from None
            reason = self._reason(error)
            for secret in self._secrets:
                reason = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, reason)
            # In standard SQL, these classes of states are faults in the text of a query.
            if failure is None and str(getattr(error, "sqlstate", "")).startswith("42"):
                raise UsageError(f"{self.name}: {reason}") from None
            raise InputError(f"{failure or f'cannot read {self.name}'}: {reason}") from None

    def _reason(self, error: Exception) -> str:
        """The first line of a driver's message, without its status code."""
        return re.sub(r"^[A-Z_]+: (\[[\w ]+\] )?", "", str(error).strip().partition("\n")[0])


def _database(driver: str, uri: str) -> AdbcDatabase:
    """A driver is a Python package, or else a library that ADBC finds by its manifest."""
    if find_spec(package := f"adbc_driver_{driver}"):
        return import_module(package).connect(uri)
    return AdbcDatabase(driver=driver, uri=uri)


def _secrets(url: str, shown: str) -> list[str]:
    """The passwords in a URL, which a driver may quote if it cannot parse them."""
    found = re.findall(r"://[^:/@]*:(.+)@|password=([^&]+)", url, re.IGNORECASE)
    return [secret for pair in found for secret in pair if secret and secret not in shown]
