"""Checking the files that DuckDB opens by itself, for a user's query or a database's view."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from subtab_cli import files
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.listing import check_opened
from subtab_cli.table.sql import literal


@contextmanager
def checking_opened_files(
    engine: Engine, names: Iterable[str] = (), *, reads_log: bool = False
) -> Iterator[None]:
    """Treat the files that DuckDB opens within the block as inputs.

    No output may replace them, and those that may hold wrong rows are refused. DuckDB's log gives
    their paths, even if the query computes them. `names` are the texts in the query that may be
    paths or globs; what they match is protected even if a `LIMIT` leaves it unopened. A query that
    `reads_log` of a versioned table leaves out the deleted rows itself, so nothing is refused.
    """
    engine.run("CALL truncate_duckdb_logs(); CALL enable_logging('FileSystem')")
    try:
        yield
    finally:
        engine.run("CALL disable_logging()")
    opened = _paths(engine, "SELECT DISTINCT path FROM duckdb_logs_parsed('FileSystem')")
    matches = {}
    for name in names:
        with suppress(duckdb.Error):  # the text may be an option's value, such as a delimiter
            matches[_path(name)] = _paths(engine, f"FROM glob({literal(name)})")
    for path in opened.union(*matches.values()):
        files.protect(path)
    if not reads_log:
        check_opened({path for path in opened if not engine.is_scratch(path)}, matches)


def _paths(engine: Engine, query: str) -> set[Path]:
    return {_path(name) for (name,) in engine.run(query)}


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name.removeprefix("file://")))
