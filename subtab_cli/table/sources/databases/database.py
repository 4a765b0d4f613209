"""What every kind of database can do, and choosing one of its tables."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from subtab_cli.errors import InputError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.files.contents import Contents, SeveralTablesError, TableSize
from subtab_cli.table.sources.files.paths import pick
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class CatalogEntry:
    """A table or a view. `path` is its name after those of its schema and catalog, if any."""

    path: tuple[str, ...]
    is_view: bool = False
    #: Whether the database finds it by the last part of its path alone.
    is_default: bool = True
    #: Whether it stores a part of another table, as a partition does. It is then not listed.
    is_part: bool = False

    @property
    def name(self) -> str:
        """What users call it."""
        return self.path[-1] if self.is_default else ".".join(self.path[-2:])

    @property
    def sql(self) -> str:
        return ".".join(map(quoted, self.path))


@dataclass(frozen=True)
class Pushdown:
    """The part of a table that a command needs. A database may always give more."""

    #: None stands for all columns.
    columns: Sequence[str] | None = None
    #: SQL on the database's `operands`.
    condition: str | None = None
    #: What is needed of the rows that meet the condition.
    need: Need = Need.ALL_ROWS
    seed: int = 0


@dataclass(frozen=True)
class Operand:
    """The database's SQL for a column's value, which compares there as DuckDB's `type` does."""

    sql: str
    type: str


class Database(ABC):
    """A read-only connection. What it reads is copied to the engine, and outlives it."""

    def __init__(self, engine: Engine, name: str) -> None:
        self.engine, self.name = engine, name
        #: The table that the source names after a colon, which goes before the option `table`.
        self.named_table: str | None = None

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def entries(self) -> list[CatalogEntry]: ...

    @abstractmethod
    def column_names(self, entry: CatalogEntry) -> list[str]: ...

    @abstractmethod
    def count(self, entry: CatalogEntry) -> int:
        """The number of rows."""

    @abstractmethod
    def read(self, entry: CatalogEntry, pushdown: Pushdown) -> Table:
        """The selected rows, with their numbers in the whole table unless those are costly."""

    def query(self, query: str) -> Table | None:
        """The result of a user's query, if the database is a server, which runs it itself."""
        return None

    def operands(self, entry: CatalogEntry) -> dict[str, Operand]:
        """The columns, by name, that the condition of a `Pushdown` may use."""
        return {}

    def size(self, entry: CatalogEntry) -> TableSize:
        """A view is not run or even bound, since that could take long or read other files."""
        if entry.is_view:
            return TableSize(entry.name, "view")
        return TableSize(entry.name, "table", self.count(entry), len(self.column_names(entry)))

    def name_of(self, entry: CatalogEntry) -> str:
        """What messages call a table, which is also a source that names it."""
        return f"{self.name}:{entry.name}"

    def choose(self, wanted: str | None) -> CatalogEntry:
        """The `wanted` table or view, or the only table. A view runs only if it is named."""
        if not (entries := self.entries()):
            raise InputError(f"{self.name} holds no table")
        if (wanted := self.named_table or wanted) is None:
            entries = [entry for entry in entries if not entry.is_part]
            tables = [entry for entry in entries if not entry.is_view]
            if len(tables) != 1:
                raise SeveralTablesError(Contents(self.name, tuple(map(self.size, entries))))
            return tables[0]
        names = {entry.name: entry for entry in entries}
        if wanted not in names and (entry := named(entries, [wanted])):
            return entry
        return names[pick(wanted, list(names), "table", self.name)]


def named(entries: Collection[CatalogEntry], path: Sequence[str]) -> CatalogEntry | None:
    """The entry that a name means, with or without its schema and SQL's quotes."""
    wanted = ".".join(path)
    for fold in (str, str.casefold):
        for entry in entries:
            for parts in (entry.path[-1:] * entry.is_default, entry.path[-2:], entry.path):
                spellings = (".".join(parts), ".".join(map(quoted, parts)))
                mixed = ".".join([*parts[:-1], *map(quoted, parts[-1:])])
                if fold(wanted) in map(fold, (*spellings, mixed)):
                    return entry
    return None


def quoted(name: str) -> str:
    """A name in standard SQL. Each database has its own keywords, so every name gets quotes."""
    return '"' + name.replace('"', '""') + '"'
