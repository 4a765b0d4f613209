"""The options that say which table to read and how. Every public function takes them."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypedDict

#: A path, a URL, a glob, a folder or a stream, or several; `-` for standard input; a pandas or
#: polars frame, an Arrow table or a DuckDB relation; None for a query alone.
Data: TypeAlias = object


class Reading(TypedDict, total=False):
    sql: str | None
    where: str | None
    columns: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    seed: int
    memory_limit: str | None
    scheduler: str | None
    sheet: str | None
    table: str | None
    delimiter: str | None
    encoding: str | None
    no_header: bool
    skip: int | None
    null: str | Sequence[str] | None
    decimal: str | None
    date_format: str | None
    #: Each column's type by its name, or entries such as `zip=text`.
    types: Mapping[str, str] | str | Sequence[str] | None
    #: Columns of a text file that keep their text as written, while their meaning is inferred.
    as_written: Sequence[str]


def listed(given: str | Sequence[str] | None) -> list[str]:
    """The values of an option that may repeat."""
    return [given] if isinstance(given, str) else list(given or ())
