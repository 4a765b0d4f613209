"""Taking the table out of a zip or tar archive, which may also hold a README and the like.

A member is copied to a scratch file of subtab's own naming, so no path in an archive is ever used.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from subtab_cli.errors import InputError, LimitError, UsageError, did_you_mean
from subtab_cli.notes import note
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.streams import spool, unpacked, unpacking
from subtab_cli.table.storage import limits
from subtab_cli.table.storage.file import File, suffix_of
from subtab_cli.words import listing

_ZIP = b"PK\x03\x04"
#: A tar file has this mark after its first member's name, mode, size and so on.
TAR = re.compile(rb".{257}ustar[\0 ]", re.DOTALL)
_HEAD_BYTES = 512
#: A zip with one of these is a workbook.
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
#: What an operating system or a job leaves beside the files that it writes.
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.[^/.]|_SUCCESS$|Thumbs\.db$|desktop\.ini$)")
#: The names of files that describe the data.
_DESCRIPTION = re.compile(
    r"(?i)^metadata|(^|[^a-z])(read_?me|licen[cs]e|copying|notice|changelog|citation|manifest"
    r"|metadata|datapackage|schema|codebook|dictionary|(check|md5|sha\d+)sums?)\.?[a-z]*$"
)
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".data", ".dat", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".pq", ".arrow", ".feather", ".xlsx", ".xls", ".ods", ".duckdb", ".sqlite", ".db"),
}
#: These may be a table or prose. They count as tables only if they are an archive's largest.
_TEXT_SUFFIXES = {"", ".txt", ".log", ".out"}


@dataclass(frozen=True)
class _Member:
    size: int
    open: Callable[[], Any]


def without_archives(
    engine: Engine, files: Sequence[File], reading: Reading
) -> tuple[list[File], Reading]:
    """The files with their tables in the place of archives, and the options that are left.

    The option `table` names members. If it names none in an archive of one table, it is left for
    that file, which may be a database.
    """
    wanted, found, used = reading.get("table"), [], False
    for file in files:
        with _members(file) as members:
            if members is None:
                found.append(file)
                continue
            named = _matching(list(members), wanted) if wanted else []
            used = used or bool(named)
            found += _extract(engine, file, members, named or [_table(file, members, wanted)])
    return found, {**reading, "table": None} if used else reading


@contextmanager
def _members(file: File) -> Iterator[dict[str, _Member] | None]:
    """An archive's regular files by name, without clutter. None if the file is no archive."""
    head = b"" if file.url else file.head(_HEAD_BYTES)
    if head.startswith(_ZIP):
        import zipfile

        with unpacking(file.name), zipfile.ZipFile(file.path) as zipped:
            members = {
                each.filename: _Member(each.file_size, partial(zipped.open, each))
                for each in zipped.infolist()
                if not each.is_dir()
            }
            yield None if _WORKBOOK_PARTS & members.keys() else _without_clutter(members)
    elif TAR.match(head):
        import tarfile

        with unpacking(file.name), tarfile.open(file.path, "r:") as tar:
            own = (each for each in tar if each.isfile())
            yield _without_clutter(
                {each.name: _Member(each.size, partial(tar.extractfile, each)) for each in own}
            )
    else:
        yield None


def _without_clutter(members: Mapping[str, _Member]) -> dict[str, _Member]:
    kept = (name for name in members if not _CLUTTER.search(name))
    return {name.removeprefix("./"): members[name] for name in kept}


def _matching(names: Sequence[str], wanted: str) -> list[str]:
    """The members with this path, name or stem, or that this glob matches."""
    if wanted in names:
        return [wanted]
    spellings = {name: (name, Path(name).name, Path(name).name.partition(".")[0]) for name in names}
    return sorted(
        name
        for name, own in spellings.items()
        if any(fnmatchcase(each.lower(), wanted.lower()) for each in own)
    )


def _table(file: File, members: Mapping[str, _Member], wanted: str | None) -> str:
    """The only member that is a table."""
    if not members:
        raise InputError(f"{file.name} is an archive with no file in it")
    data = [name for name in members if not _DESCRIPTION.search(PurePosixPath(name).name)]
    tables = [name for name in data if suffix_of(Path(name)) in _TABLE_SUFFIXES]
    largest = max((members[name].size for name in tables), default=-1)
    texts = (name for name in data if suffix_of(Path(name)) in _TEXT_SUFFIXES)
    tables = [*tables, *(n for n in texts if members[n].size > largest)] or data or list(members)
    if tables[1:] and wanted:
        hint = did_you_mean(wanted, tables) or f"; it holds {listing(tables, most=8)}"
        raise UsageError(f'no file "{wanted}" in {file.name}{hint}')
    if tables[1:]:
        raise InputError(
            f"{file.name} is an archive of {len(tables):,} files: {listing(tables, most=8)}; "
            f"pick one with {option('table')}, or join several with a glob there"
        )
    if others := [name for name in members if name != tables[0]]:
        note(f"read {tables[0]} in {file.name}, and not {listing(others, most=3)}")
    return tables[0]


def _extract(
    engine: Engine, file: File, members: Mapping[str, _Member], names: Sequence[str]
) -> Iterator[File]:
    packed = file.path.stat().st_size
    room = most = limits.most_bytes(packed)
    for name in names:
        shown = f"{file.name}/{name}"
        with members[name].open() as stream:
            path = unpacked(engine, spool(engine, stream, shown, packed), shown)
        if TAR.match(File(path, shown).head(_HEAD_BYTES)):
            raise InputError(f"{shown} is a tar archive within an archive; unpack it first")
        if (room := room - path.stat().st_size) < 0:
            size = limits.size_text(most)
            raise LimitError(f"{file.name} unpacks to over {size}; {limits.RAISE_IT}")
        yield File(path, shown, file.partitions)
