"""Telling whether a source is a Delta Lake or Iceberg table, and which version of it is meant."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from subtab_cli import files
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.listing import Store, name_of, table_format
from subtab_cli.table.sources.files.paths import local_path, protocol_of
from subtab_cli.table.storage.file import File

#: The scheme of iceberg://CATALOG/NAMESPACE.TABLE.
CATALOG = "iceberg"
#: A remote name with one of these is not worth the requests that would show it to be no table.
_FILES = re.compile(r"[*?]|\.(parquet|csv|tsv|jsonl|gz|zst|xlsx)$")


@dataclass(frozen=True)
class Lake:
    """A table in the folder `root`. `version` is what followed an @ in its `name`.

    With the protocol `CATALOG`, `root` is instead the name of a catalog and that of a table in it.
    """

    format: str
    name: str
    store: Store
    protocol: str
    root: Path
    version: str | None = None
    #: The metadata file of an Iceberg table, if the user named one.
    metadata: Path | None = None

    def location(self, path: Path) -> str:
        """An absolute path or a URL."""
        return str(path.absolute()) if self.protocol == "file" else f"{self.protocol}://{path}"

    @property
    def moment(self) -> datetime | None:
        """The version, if it is a date or a time. Without a time zone, it is in UTC."""
        if not re.match(r"\d{4}-\d\d-\d\d", self.version or ""):
            return None
        try:
            moment = datetime.fromisoformat(self.version or "")
        except ValueError:
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    @property
    def number(self) -> int | None:
        """The version, if it is a number. A negative one counts back from the latest."""
        found = re.fullmatch(r"v?(\d+)|(-\d+)", self.version or "")
        return int(found[1] or found[2]) if found else None


def find_lake(engine: Engine, source: Any) -> Lake | None:
    """The table that a path or a URL names. A name that exists is never taken for a version."""
    protocol = protocol_of(source)
    if protocol == "file":
        return _find(Store(), "file", local_path(source), name_of(source))
    if protocol == CATALOG:
        path, _, version = source.partition("://")[2].partition("@")
        return Lake("Iceberg", source, Store(), protocol, Path(path), version or None)
    if protocol in (None, "http", "https") or _FILES.search(key := source.partition("://")[2]):
        return None
    from subtab_cli.table.sources.files.remote import opened_bucket

    with opened_bucket(engine, protocol, [key]) as bucket:
        return _find(bucket, protocol, Path(key), name_of(source))


def _find(store: Store, protocol: str, path: Path, name: str) -> Lake | None:
    version = None
    if "@" in str(path) and not store.is_folder(path) and not store.is_file(path):
        before, _, version = str(path).rpartition("@")
        path = Path(before)
    if path.name.endswith(".metadata.json") and path.absolute().parent.name == "metadata":
        root = (path.absolute() if protocol == "file" else path).parent.parent
        return Lake("Iceberg", name, store, protocol, root, version, metadata=path)
    if (format_ := table_format(store, path)) in ("Delta Lake", "Iceberg"):
        return Lake(str(format_), name, store, protocol, path, version)
    return None


def data_file(engine: Engine, location: str) -> File:
    """A Parquet file that a log lists, as a path or a URL."""
    protocol, is_url, rest = location.partition("://")
    if is_url and protocol != "file":
        engine.mount(protocol)
        return File(Path(name_of(location)), name_of(location), url=location)
    path = Path(rest if is_url else location.removeprefix("file:"))
    files.protect(path)
    return File(path, os.fspath(path))
