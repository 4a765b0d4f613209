"""Matching the columns of several files by name, and adding those of partition folders."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from subtab_cli.errors import InputError
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sql import literal, unique_names
from subtab_cli.table.storage.file import File
from subtab_cli.words import listing

Key = TypeVar("Key")


def joined_names(files: Sequence[tuple[str, Iterable[str]]]) -> list[str]:
    """Every column's name as it first appears, given each file's name and column names.

    As in SQL, letter case does not matter. Columns that some file lacks are reported.
    """
    headers = [header for _, header in files]
    spelled: dict[str, str] = {}
    for header in headers:
        for name in header:
            spelled.setdefault(name.lower(), name)
    _refuse_case_conflicts(headers)
    shared = set(spelled).intersection(*(map(str.lower, header) for header in headers))
    if partial := [f'"{name}"' for key, name in spelled.items() if key not in shared]:
        lacking = next(file for file, header in files if spelled.keys() - map(str.lower, header))
        absent = f"not every file has {listing(partial, most=3)}"
        message = f"{absent}; those cells are missing, first in {lacking}"
        report_event(EventKind.ABSENT_COLUMNS, len(partial), message)
    return list(spelled.values())


def first_of_each(pairs: Iterable[tuple[Key, File]]) -> dict[Key, File]:
    """The first file with each key, such as a header that many files share."""
    first: dict[Key, File] = {}
    for key, file in pairs:
        first.setdefault(key, file)
    return first


def name_of_files(files: Sequence[File]) -> str:
    """What messages call some of a source's files."""
    return files[0].name + (f" and {len(files) - 1} more" if files[1:] else "")


def _refuse_case_conflicts(headers: Sequence[Iterable[str]]) -> None:
    """Raise if one file has both `a` and `A`, since another's `A` would be matched with `a`."""
    for header in headers:
        lower = set(map(str.lower, header))
        for name in header:
            stem, _, number = name.rpartition("_")
            renamed = number.isdigit() and stem not in header and stem.lower() in lower
            if renamed and any(stem in other for other in headers):
                raise InputError(
                    f'the files cannot be matched: one has both "{stem}" and a column that differs '
                    "from it only by letter case; rename one of the two"
                )


def distinct_names(given: Sequence[str], source: str) -> list[str]:
    """A file's column names, made unique."""
    names = unique_names(given)
    report_renamed(given, names, source)
    return names


def report_renamed(given: Sequence[str], names: Sequence[str], source: str) -> None:
    if renamed := [
        f'"{new}"' for old, new in zip(given, names, strict=False) if old and old != new
    ]:
        message = (
            f"named columns {listing(renamed, most=3)}, since their names were taken in {source}"
        )
        report_event(EventKind.RENAMED_COLUMNS, len(renamed), message)


def partition_cells(file: File, own: Iterable[str]) -> dict[str, str]:
    """SQL for each partition column of a file, except those named like one of its `own`."""
    taken = set(map(str.lower, own))
    values = zip(unique_names(file.partitions), file.partitions.values(), strict=True)
    return {key: f"{literal(value)}::VARCHAR" for key, value in values if key.lower() not in taken}
