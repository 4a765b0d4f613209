"""The options that say which table to read and how. Every command that reads one takes them."""

import os
import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeAlias, TypedDict

from subtab_cli import files
from subtab_cli.errors import InputError
from subtab_cli.options.declare import Option


class _ArrowStream(Protocol):
    """A pandas or polars frame, an Arrow table, a DuckDB relation and the like."""

    def __arrow_c_stream__(self, *arguments: Any, **keywords: Any) -> Any: ...


class _LazyFrame(Protocol):
    def collect(self, *arguments: Any, **keywords: Any) -> Any: ...


class _Stream(Protocol):
    def read(self, *arguments: Any, **keywords: Any) -> Any: ...


#: A path, a URL, a glob, a folder, an open stream, or `-` for standard input.
_Source: TypeAlias = str | PathLike[str] | _Stream
#: What to read: one source or several, a frame, or None for a query alone.
Data: TypeAlias = _Source | Sequence[_Source] | _ArrowStream | _LazyFrame | None
#: One text, or several.
Texts: TypeAlias = str | Sequence[str] | None


def _query(given: str) -> str:
    """The text of the file that the command line names, or else the query that it gives."""
    if not os.path.exists(given) and not re.fullmatch(r"\S+\.sql", given, re.IGNORECASE):
        return given
    files.protect(given)
    try:
        query = Path(given).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8")
        raise InputError(f"cannot read the query in {given}: {reason}") from error
    if not query.strip():
        raise InputError(f"{given} holds no query")
    return query


class Reading(TypedDict, total=False):
    sql: Annotated[
        str | None,
        Option(
            metavar="QUERY|FILE",
            parse=_query,
            help="Work on this query's result; the source is t.",
        ),
    ]
    where: Annotated[
        str | None, Option(metavar="CONDITION", help="Keep the rows that meet this SQL condition.")
    ]
    columns: Annotated[
        Texts,
        Option(metavar="A,B", repeats=True, completes="columns", help="Keep only these columns."),
    ]
    exclude: Annotated[
        Texts,
        Option(metavar="A,B", repeats=True, completes="columns", help="Leave these columns out."),
    ]
    seed: Annotated[
        int, Option(metavar="N", default=0, help="The same input and seed give the same output.")
    ]
    memory_limit: Annotated[
        str | None, Option(metavar="SIZE", help="Spill to disk past this, such as 500MB.")
    ]
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS|local",
            words=lambda: ["local"],
            help="Run the scans on a Dask cluster; local starts one here.",
        ),
    ]
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="A workbook's sheet, by name or number.")
    ]
    table: Annotated[
        str | None,
        Option(
            metavar="NAME", help="A table of a database, a list in JSON, or a file in an archive."
        ),
    ]
    delimiter: Annotated[
        str | None, Option(metavar="CHAR", help="What separates cells, such as ';' or tab.")
    ]
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text's encoding, such as cp1252.")
    ]
    no_header: Annotated[bool, Option(help="The first line is a row.")]
    skip: Annotated[
        int | None, Option(metavar="N", minimum=0, help="The header comes after this many lines.")
    ]
    null: Annotated[
        Texts,
        Option(
            metavar="TEXT", repeats=True, help="This text is missing in any column; may repeat."
        ),
    ]
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark in numbers.")]
    date_format: Annotated[
        str | None, Option(metavar="FORMAT", help="How dates are written, such as %d/%m/%y.")
    ]
    #: Each column's type by its name, or entries such as `zip=text`.
    types: Annotated[
        Mapping[str, str] | Texts,
        Option(
            "--type",
            metavar="COLUMN=TYPE",
            repeats=True,
            completes="columns",
            help="text, integer, number, boolean, date, time or timestamp; may repeat.",
        ),
    ]
    as_written: Annotated[
        Sequence[str],
        Option(
            default=(),
            python_only=True,
            help="Columns of a text file that keep their text, while their meaning is inferred.",
        ),
    ]


def listed(given: Texts) -> list[str]:
    """The values of an option that may repeat."""
    return [given] if isinstance(given, str) else list(given or ())
