"""Several files as one table: columns match by name, and folders such as year=2024 add some."""

import re
from collections.abc import Iterable, Sequence

from subtab_cli.notes import note
from subtab_cli.table.column import Kind, kind_of
from subtab_cli.table.sources.paths import File
from subtab_cli.table.sql import literal, unique_names
from subtab_cli.words import listing


def joined_names(headers: Sequence[Iterable[str]]) -> list[str]:
    """Every column's name as it first appears. As in SQL, letter case does not matter."""
    spelled: dict[str, str] = {}
    for header in headers:
        for name in header:
            spelled.setdefault(name.lower(), name)
    shared = set(spelled).intersection(*(map(str.lower, header) for header in headers))
    if partial := [f'"{name}"' for key, name in spelled.items() if key not in shared]:
        note(f"not every file has {listing(partial, most=3)}; those cells are missing")
    return list(spelled.values())


def clash(types: Iterable[str]) -> bool:
    """Whether DuckDB, to give one column these types in turn, might change a value.

    >>> clash(["INTEGER", "DOUBLE"]), clash(["BIGINT", "DOUBLE"]), clash(["BOOLEAN", "BIGINT"])
    (False, True, True)
    """
    own = set(types)
    kinds = set(map(kind_of, own))
    if len(own) == 1 or "VARCHAR" in own:
        return False
    if own & {"FLOAT", "DOUBLE"} and any(re.search("BIGINT|HUGEINT|DECIMAL", t) for t in own):
        return True
    if Kind.BOOLEAN in kinds or "TIMESTAMP WITH TIME ZONE" in own or own >= {"FLOAT", "INTEGER"}:
        return Kind.NESTED not in kinds
    return False


def partition_cells(file: File, own: Iterable[str]) -> dict[str, str]:
    """SQL for the columns that a file's folders add. They never replace one of its `own`."""
    taken = set(map(str.lower, own))
    values = zip(unique_names(file.partitions), file.partitions.values(), strict=True)
    return {key: f"{literal(value)}::VARCHAR" for key, value in values if key.lower() not in taken}
