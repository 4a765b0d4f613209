"""The names of output formats. The command line reads them at start-up, so imports stay light."""

from collections.abc import Collection
from pathlib import Path

from subtab_cli.errors import one_of

#: The formats that hold one table, and nothing beside it.
TABULAR = ("csv", "jsonl", "parquet", "arrow")
BINARY = ("parquet", "arrow")
#: The formats that every result has.
FORMATS = ("table", "json", "markdown", *TABULAR)
#: The formats that a result has if its view has a method of that name.
OPTIONAL = ("html", "junit", "github", "mermaid", "where")
_BY_SUFFIX = {
    "txt": "table",
    "md": "markdown",
    "ndjson": "jsonl",
    "xml": "junit",
    "mmd": "mermaid",
    "pq": "parquet",
    "feather": "arrow",
    "htm": "html",
}


def suffix_format(path: Path) -> str:
    suffix = path.suffix.lower().removeprefix(".")
    return _BY_SUFFIX.get(suffix, suffix)


def format_named(name: str, known: Collection[str]) -> str:
    """The known format that has this name or suffix, in any case.

    >>> format_named("MD", FORMATS)
    'markdown'
    """
    return one_of(_BY_SUFFIX.get(name.lower(), name.lower()), known, "format")
