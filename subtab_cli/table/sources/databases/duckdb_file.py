"""A DuckDB database file, which is attached read-only."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from subtab_cli.errors import InputError
from subtab_cli.table.engine.errors import QUERY_FAULTS, first_line
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.databases.database import CatalogEntry, Database, Pushdown, quoted
from subtab_cli.table.sources.files.opened import checking_opened_files
from subtab_cli.table.sql import free_name, literal
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Table


class DuckDBFile(Database):
    def __init__(self, engine: Engine, file: File) -> None:
        super().__init__(engine, file.name)
        # Attach it under DuckDB's default name, the file's stem, since a view may use that name.
        taken = [name for (name,) in engine.run("SELECT database_name FROM duckdb_databases()")]
        self._catalog = free_name(file.path.name.partition(".")[0], [*taken, "main"])
        path = literal(str(file.path.absolute()))
        engine.run(f"ATTACH {path} AS {quoted(self._catalog)} (READ_ONLY, TYPE duckdb)")

    def close(self) -> None:
        self.engine.run(f"DETACH {quoted(self._catalog)}")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Within the block, SQL finds this database's tables by their names."""
        ((before,),) = self.engine.run("SELECT current_database()")
        self.engine.run(f"USE {quoted(self._catalog)}")
        try:
            yield
        finally:
            self.engine.run(f"USE {quoted(before)}")

    def entries(self) -> list[CatalogEntry]:
        found = self.engine.run(
            "SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables "
            f"WHERE table_catalog = {literal(self._catalog)} ORDER BY ALL"
        )
        return [
            CatalogEntry((self._catalog, schema, name), is_view, is_default=schema == "main")
            for schema, name, is_view in found
        ]

    def column_names(self, entry: CatalogEntry) -> list[str]:
        with self._reading():
            return [name for name, _ in self.engine.describe(f"FROM {entry.sql}")]

    def count(self, entry: CatalogEntry) -> int:
        return self.engine.run(f"SELECT count(*) FROM {entry.sql}")[0][0]

    def read(self, entry: CatalogEntry, pushdown: Pushdown) -> Table:
        cells = ", ".join(map(quoted, pushdown.columns or ())) or "*"
        # Only a view reads other files.
        guard = checking_opened_files(self.engine) if entry.is_view else nullcontext()
        with self._reading(), guard:
            return stage(self.engine, f"SELECT {cells} FROM {entry.sql}", self.name_of(entry))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self.in_use():
                yield
        except QUERY_FAULTS as error:
            raise InputError(f"cannot read {self.name}: {first_line(error)}") from error
