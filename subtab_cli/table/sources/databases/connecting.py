"""Telling whether a source is a database, and opening it. Each kind is imported on first use."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subtab_cli.errors import needing_extra
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.kinds import SQLITE, is_database
from subtab_cli.table.sources.files.listing import name_of
from subtab_cli.table.sources.files.paths import locate, materialize
from subtab_cli.table.storage.file import File, suffix_of

if TYPE_CHECKING:
    from subtab_cli.table.sources.databases.database import Database

_SCHEME = re.compile(r"(adbc\+)?([a-z][a-z0-9_]*)(?:\+([a-z0-9+]+))?://", re.IGNORECASE)
_POSTGRESQL = ("postgresql", "postgres")
#: The content of a remote or compressed file is looked at only if it has one of these suffixes.
_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".duckdb")


def is_server(source: Any) -> bool:
    """Whether a source is the URL of a database server, rather than of files."""
    if not isinstance(source, str) or not (scheme := _SCHEME.match(source)):
        return False
    driver = scheme[2].lower()
    return bool(scheme[1] or driver in _POSTGRESQL or find_spec(f"adbc_driver_{driver}"))


def is_server_or_table(source: Any) -> bool:
    """Whether a source is a server or a database's table, neither of which is a file's name."""
    return is_server(source) or split_table(source)[1] is not None


def split_table(source: Any) -> tuple[Any, str | None]:
    """A database's source without the `:TABLE` at its end, and that table.

    >>> split_table("postgresql://host:5432/shop:crm.orders?sslmode=require")
    ('postgresql://host:5432/shop?sslmode=require', 'crm.orders')
    >>> split_table("shop.db:orders"), split_table("12:30.csv")
    (('shop.db', 'orders'), ('12:30.csv', None))
    """
    if is_server(source):
        found = re.fullmatch(r"(.+?://[^/?]*/[^:?]*):([^?@]+)(\?.*)?", source)
        return (found[1] + (found[3] or ""), found[2]) if found else (source, None)
    if isinstance(source, str) and not os.path.lexists(source):
        for colon in re.finditer(r":(?=[^/])", source):
            if _may_be_database(before := source[: colon.start()]):
                return before, source[colon.end() :]
    return source, None


def open_database(engine: Engine, source: Any) -> "Database | None":
    """The database that a URL or a path names, if it names one. The caller closes it."""
    source, table = split_table(source)
    if database := _open(engine, source):
        database.named_table = table
    return database


def _may_be_database(source: str | os.PathLike[str]) -> bool:
    path, name = Path(source), name_of(source)
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe can be read only once
        return False
    is_plain = os.access(path, os.R_OK) and is_database(File(path, name))
    return is_plain or suffix_of(Path(name)) in _SUFFIXES


def _open(engine: Engine, source: Any) -> "Database | None":
    if is_server(source):
        return _open_server(engine, source)
    if not isinstance(source, str | os.PathLike) or not _may_be_database(source):
        return None
    first, *others = locate(engine, [source])
    if others or (file := materialize(engine, first)).url or not is_database(file):
        return None
    return open_file(engine, file)


def open_file(engine: Engine, file: File) -> "Database":
    if file.head(len(SQLITE)) == SQLITE:
        from subtab_cli.table.sources.databases.sqlite import SQLiteFile

        return SQLiteFile(engine, file)
    from subtab_cli.table.sources.databases.duckdb_file import DuckDBFile

    return DuckDBFile(engine, file)


def _open_server(engine: Engine, url: str) -> "Database":
    scheme = _SCHEME.match(url)
    assert scheme is not None
    if (driver := scheme[2].lower()) in _POSTGRESQL:
        with needing_extra("postgresql", "reading PostgreSQL"):
            from subtab_cli.table.sources.databases.postgresql import PostgreSQL
        return PostgreSQL(engine, url)
    with needing_extra("adbc", f"reading {driver}"):
        from subtab_cli.table.sources.databases.adbc import Server
    # In flightsql+grpc://host, the driver's own URI has the second scheme.
    return Server(engine, url, driver, f"{scheme[3] or driver}://{url[scheme.end() :]}")
