"""Listing the files of a path, a folder or a glob, with the same rules on disk and remotely."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from subtab_cli.errors import InputError, did_you_mean
from subtab_cli.redaction import redact_url
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.storage.file import suffix_of
from subtab_cli.words import listing

#: Delta Lake, Iceberg and Hudi do not use these formats, so such files are read even in a table.
_EXPORTS = {
    *(".csv", ".tsv", ".tab", ".psv", ".jsonl", ".ndjson", ".arrow", ".arrows", ".feather"),
    *(".ipc", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
}
_TABLES = {*_EXPORTS, ".parquet", ".pq", ".json"}
#: The bookkeeping files that Spark, Hadoop, Databricks, macOS and Office write beside the data.
_BOOKKEEPING = re.compile(
    r"_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_.*|delta_log)"
    r"|__MACOSX|\.(hive|spark)-staging.*|~\$.*|.*(\.crc|_\$folder\$)"
)
#: The folder that holds a table's log, and the files that must be in it.
_LOGS = {
    "Delta Lake": ("_delta_log", "*"),
    "Hudi": (".hoodie", "*"),
    "Iceberg": ("metadata", "*.metadata.json*"),
}


class Store:
    """The local disk. A subclass gives the same view of a remote file system."""

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path)

    def is_link(self, path: Path) -> bool:
        return os.path.islink(path)

    def children(self, folder: Path) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""
        with os.scandir(folder) as entries:
            return {own.name: own.is_dir() for own in entries if own.is_dir() or own.is_file()}

    def preload(self, folder: Path) -> None:
        """Prepare for a walk through everything below a folder."""

    def resolve(self, path: Path) -> Path:
        """The absolute path, with no symbolic links."""
        return Path(os.path.realpath(path))

    def name(self, path: Path) -> str:
        """What messages call a path."""
        return str(path)


def find(store: Store, paths: Sequence[Path]) -> list[tuple[Path, Path]]:
    """The files to read, in order, as pairs of a root folder and a file.

    Folders such as year=2024 between the two are partitions. A name that exists is never taken as a
    glob.
    """
    if len(paths) == 1 and store.is_file(path := paths[0]):
        _report_versioned(store, path)
        return [(path.parent, path)]
    if len(paths) == 1:
        root, files = _expand(store, paths[0])
        return [(root, file) for file in _without_linked_files(store, files)]
    # The shell may have expanded a glob, and then it has matched bookkeeping files too.
    root = _common_folder(paths)
    data = [path for path in paths if not _is_bookkeeping(path.absolute().relative_to(root))]
    found = {path: [path] for path in data or paths if store.is_file(path)}
    _refuse_versioned(store, found)
    roots = {}
    for path in data or paths:
        if path not in found:
            roots[path], found[path] = _expand(store, path)
    files = [file for path in data or paths for file in found[path]]
    root = _common_folder([*files, *(own / "*" for own in roots.values())])
    return [(root, file) for file in _without_linked_files(store, files)]


def check_opened(opened: set[Path], matches: Mapping[Path, set[Path]]) -> None:
    """Apply the rules of `find` to local files that a query has read by itself.

    `matches` has the files of each path or glob in the query. Bookkeeping files cannot be left
    out of the query, so they are refused.
    """
    store = Store()
    if len(versioned := _in_versioned_tables(store, opened)) > 1:
        _refuse_versioned(store, versioned)
    for name, files in matches.items():
        if files != {name}:
            _refuse_versioned(store, files & opened)
            _refuse_bookkeeping(_glob_root(name), files & opened)
        elif name in versioned:
            _report_versioned(store, name)
    if computed := opened.difference(*matches.values()):
        _refuse_bookkeeping(_common_folder(computed), computed)


def _refuse_bookkeeping(root: Path, files: Iterable[Path]) -> None:
    for file in sorted(files):
        if _is_bookkeeping(Path(os.path.relpath(file, root))):
            raise InputError(
                f"the query reads {file}, which is a temporary or bookkeeping file; "
                "narrow its glob, or give the folder as the source, which skips such files"
            )


def _glob_root(path: Path) -> Path:
    """The part of a path before its first wildcard."""
    return Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))


def _common_folder(paths: Iterable[Path]) -> Path:
    return Path(os.path.commonpath([path.absolute().parent for path in paths]))


def _expand(store: Store, path: Path) -> tuple[Path, list[Path]]:
    """The root of a folder or a glob, and the files to read below it."""
    pattern: tuple[str, ...]
    root, pattern = path, ("*",)
    if not store.is_folder(path):
        root = _glob_root(path)
        pattern = path.parts[len(root.parts) :]
        if not pattern or not store.is_folder(root):
            raise _missing(store, path)
    if pattern in (("*",), ("**",)):
        store.preload(root)
    matches = dict(_matches(store, root, pattern))
    if not matches and root != path:
        raise _missing(store, path)
    # A pattern more specific than * selects its files whatever their suffix.
    chosen = {own for own, is_folder in matches.items() if not is_folder and pattern[-1].strip("*")}
    within = (_files_below(store, own) if inner else [own] for own, inner in matches.items())
    found = _without_linked_folders(store, chain.from_iterable(within))
    _refuse_versioned(store, found or [root / "*"])
    visible = [file for file in found if not _is_private(file.relative_to(root), pattern)]
    tables = [file for file in visible if file in chosen or suffix_of(file) in _TABLES]
    # Hive and Spark may write parts with no suffix.
    tables = tables or [file for file in visible if suffix_of(file) in ("", ".txt")]
    if not tables:
        raise InputError(f"{store.name(path)} holds no tables")
    if skipped := sorted(str(file.relative_to(root)) for file in set(found) - set(tables)):
        message = f"skipped {listing(skipped, most=3)} in {store.name(root)}"
        report_event(EventKind.SKIPPED_FILES, len(skipped), message)
    return root, tables


def _missing(store: Store, path: Path) -> InputError:
    name, near = store.name(path), []
    with suppress(OSError):
        if not glob.has_magic(str(path)):
            near = [store.name(path.parent / own) for own in store.children(path.parent)]
    # File names stand without quotes, since `check` masks quoted text as a cell's value.
    hint = did_you_mean(name, near, quote="")
    return InputError(f"cannot read {name}: no such file{hint}")


def _is_bookkeeping(path: Path) -> bool:
    return any(map(_BOOKKEEPING.fullmatch, path.parts))


def _refuse_versioned(store: Store, files: Iterable[Path]) -> None:
    """Raise if a file is in a Delta Lake, Hudi or Iceberg table, which keeps deleted rows."""
    if table := _versioned_table(store, files):
        remedy = (
            "export it" if table.endswith("Hudi table") else "give its folder as the only source"
        )
        raise InputError(f"{table}, whose files also hold deleted rows; {remedy}")


def _report_versioned(store: Store, file: Path) -> None:
    if table := _versioned_table(store, [file]):
        message = f"{store.name(file)} is one of its files, and may hold rows that it has deleted"
        report_event(EventKind.VERSIONED_FILES, 1, f"{table}; {message}")


def _in_versioned_tables(store: Store, files: set[Path]) -> set[Path]:
    if not _versioned_table(store, files):  # the usual case, which looks at each folder once
        return set()
    return {file for file in files if _versioned_table(store, [file])}


def _versioned_table(store: Store, files: Iterable[Path]) -> str | None:
    """A phrase such as "sales is a Hudi table", if any of the files is in such a table."""
    data = [file for file in files if suffix_of(file) not in _EXPORTS]
    folders = {file.parent for file in data} | {store.resolve(file).parent for file in data}
    above = {own for folder in folders for own in (folder, *folder.parents)}
    for folder in sorted(above):
        if kind := table_format(store, folder):
            return f"{store.name(folder)} is {'an' if kind == 'Iceberg' else 'a'} {kind} table"
    return None


def table_format(store: Store, folder: Path) -> str | None:
    """Delta Lake, Hudi or Iceberg, if a folder holds the log of such a table."""
    kinds = (kind for kind, (log, names) in _LOGS.items() if _holds(store, folder / log, names))
    return next(kinds, None)


def _holds(store: Store, folder: Path, pattern: str) -> bool:
    try:
        return store.is_folder(folder) and (
            pattern == "*" or any(fnmatchcase(name, pattern) for name in store.children(folder))
        )
    except PermissionError:  # one may be allowed to read a file, but not the folders above it
        return False


def _matches(store: Store, folder: Path, pattern: Sequence[str]) -> Iterator[tuple[Path, bool]]:
    """What a pattern matches below a folder, and whether each match is a folder."""
    part, *rest = pattern
    if part == "**":
        for inner in _folders(store, folder) if rest else [folder]:
            yield from _matches(store, inner, rest or ["*"])
        return
    children = {"..": True} if part == ".." else store.children(folder)
    for name in [part] if part in children else children:
        if name != part and (not fnmatchcase(name, part) or _is_ignored(name, part)):
            continue
        if not rest:
            yield folder / name, children[name]
        elif children[name]:
            yield from _matches(store, folder / name, rest)


def _files_below(store: Store, top: Path) -> Iterator[Path]:
    for folder in _folders(store, top):
        for name, is_folder in store.children(folder).items():
            if not is_folder and not _is_ignored(name):
                yield folder / name


def _folders(store: Store, top: Path) -> list[Path]:
    """A folder and all those below it. Symbolic links that form a cycle are not followed."""
    store.preload(top)
    folders = [top]
    for folder in folders:
        passed = {store.resolve(own) for own in (folder, *folder.parents)}
        for name, is_folder in store.children(folder).items():
            if is_folder and not _is_ignored(name) and store.resolve(folder / name) not in passed:
                folders.append(folder / name)
    return folders


def _without_linked_folders(store: Store, files: Iterable[Path]) -> list[Path]:
    """The sorted files. Those in a folder that is also reached through a link appear once."""
    files = sorted(set(files))
    real = {folder: store.resolve(folder) for folder in {file.parent for file in files}}
    kept: dict[Path, Path] = {}
    # Of several paths to a folder, keep the one most like its real path, for its partition names.
    for folder in sorted(real, key=lambda own: (len({*own.parts} - {*real[own].parts}), own)):
        kept.setdefault(real[folder], folder)
    return [file for file in files if kept[real[file.parent]] == file.parent]


def _without_linked_files(store: Store, files: Sequence[Path]) -> list[Path]:
    """The files, without symbolic links to others among them, whose rows would count twice.

    Links that only share a target are kept: git-annex and DVC store equal files in that way.
    """
    links = {file for file in files if store.is_link(file)}
    targets = {store.resolve(file) for file in files if file not in links} if links else set()
    if skipped := {link for link in links if store.resolve(link) in targets}:
        names = listing(sorted(map(store.name, skipped)), most=3)
        message = f"skipped {names}, linked to a file that is read too"
        report_event(EventKind.SKIPPED_FILES, len(skipped), message)
    return [file for file in files if file not in skipped]


def _is_ignored(name: str, part: str = "*") -> bool:
    """Whether a name is skipped with no note. As in a shell, `.*` matches hidden names."""
    return bool(_BOOKKEEPING.fullmatch(name)) or (name[0] == "." and part[0] != ".")


def _is_private(relative: Path, pattern: Sequence[str]) -> bool:
    """Whether a path has a name that starts with `_`, which Hadoop's convention skips.

    Partition folders, and names that the pattern asks for with a leading `_`, are not private.
    """
    asked = [part for part in pattern if part[0] == "_"]
    return any(
        name[0] == "_" and "=" not in name and not any(fnmatchcase(name, own) for own in asked)
        for name in relative.parts
    )


def name_of(source: Any) -> str:
    """What messages call a path, a URL or a stream."""
    if hasattr(source, "read"):
        return name if isinstance(name := getattr(source, "name", None), str) else "the stream"
    return "standard input" if source == "-" else redact_url(os.fspath(source))


def partitions(path: Path, root: Path) -> dict[str, str | None]:
    """The Hive partitions of a file: the KEY=VALUE folders between `root` and it."""
    folders = Path(os.path.relpath(path.parent, root)).parts
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    nothing = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
    return {key: None if value in nothing else value for key, value in pairs}
