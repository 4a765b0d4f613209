"""Turning what DuckDB raises into subtab's errors."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import duckdb

from subtab_cli import spelling
from subtab_cli.errors import InputError, LimitError, UsageError


class NamedColumns(Protocol):
    """A table, which can explain an unknown column better than DuckDB does."""

    def explain_unknown(self, message: str) -> None: ...


def first_line(error: Exception) -> str:
    """DuckDB's message without its category and its excerpt of the query."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    if "Traceback (most recent call last)" in lines[0]:  # a file system raised it, in Python
        lines = [line for line in lines[1:] if line[:1].isalpha()][-1:] or lines
    hints = [line for line in lines[1:] if line.startswith("Did you mean")]
    return " ".join([re.sub(r"^[\w ]*Error: ", "", lines[0]), *hints])


#: What DuckDB raises when the fault is in a query rather than in a file.
QUERY_FAULTS = (
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.ConversionException,
    duckdb.OutOfRangeException,
    duckdb.ParserException,
)


@contextmanager
def blaming(option: str, table: NamedColumns | None = None) -> Iterator[None]:
    """Report a fault in a query as wrong use of the option that it came from."""
    try:
        yield
    except QUERY_FAULTS as error:
        if table is not None:
            table.explain_unknown(str(error))
        raise UsageError(f"{option}: {first_line(error)}") from error


@contextmanager
def translating(source: str) -> Iterator[None]:
    """Turn what DuckDB raises about a source into subtab's errors."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise LimitError(
            f"out of memory on {source}; raise {spelling.option('memory_limit')}"
        ) from error
    except (*QUERY_FAULTS, duckdb.InternalException):
        raise
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.Error as error:
        raise InputError(f"cannot read {source}: {first_line(error)}") from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise
