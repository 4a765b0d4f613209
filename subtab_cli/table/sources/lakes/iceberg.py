"""An Iceberg table in a folder or in a catalog, through `pyiceberg`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import fsspec
from pyiceberg.catalog import load_catalog
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io.fsspec import FsspecFileIO, FsspecInputFile
from pyiceberg.io.pyarrow import ArrowScan, schema_to_pyarrow
from pyiceberg.manifest import FileFormat
from pyiceberg.schema import sanitize_column_names
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import FileScanTask, ManifestGroupPlanner, StaticTable
from pyiceberg.table.snapshots import Snapshot, ancestors_of

from subtab_cli.errors import InputError, UsageError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.columnar.arrow import read_batches
from subtab_cli.table.sources.lakes.finding import CATALOG, Lake, data_file
from subtab_cli.table.sources.lakes.in_place import DataFiles
from subtab_cli.table.storage.file import File
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A catalog's settings for storage, such as an endpoint or credentials, start with one of these.
_STORAGE_SETTINGS = ("s3.", "client.", "gcs.", "adls.", "hdfs.", "hf.")


class _Files(FsspecFileIO):
    """Opens a table's files through the engine, and so with the usual credentials.

    Iceberg records absolute paths. Those of a table that was copied are read from the copy.
    """

    def __init__(self, engine: Engine, root: str) -> None:
        super().__init__({})
        self._engine, self._root = engine, root
        self.recorded_root = root

    def file(self, location: str) -> File:
        if location.startswith(prefix := f"{self.recorded_root.rstrip('/')}/"):
            location = f"{self._root}/{location.removeprefix(prefix)}"
        return data_file(self._engine, location)

    def new_input(self, location: str) -> FsspecInputFile:
        if url := (file := self.file(location)).url:
            return FsspecInputFile(url, self._engine.mount(url.partition("://")[0]))
        return FsspecInputFile(str(file.path), fsspec.filesystem("file"))


def read_iceberg(engine: Engine, lake: Lake) -> Table | DataFiles:
    table = _from_catalog(engine, lake) if lake.protocol == CATALOG else _from_folder(engine, lake)
    io, metadata = table.io, table.metadata
    snapshot_id = None if lake.version is None else _snapshot(table, lake).snapshot_id
    scan = table.scan(snapshot_id=snapshot_id)
    snapshot = scan.snapshot()
    # A snapshot lists its newest manifest first. Reversed, rows keep their numbers after an append.
    manifests = snapshot.manifests(io)[::-1] if snapshot else []
    tasks = list(ManifestGroupPlanner(metadata, io).plan_files(manifests))
    schema = schema_to_pyarrow(scan.projection(), include_field_ids=False)
    if isinstance(io, _Files) and _is_plain(table, tasks):
        return DataFiles([io.file(task.file.file_path) for task in tasks], schema)
    reader = ArrowScan(metadata, io, scan.projection(), AlwaysTrue())

    def batches() -> Iterator[Any]:
        # Given all the files at once, the library would hold them all in memory.
        for task in tasks:
            yield from (batch.cast(schema) for batch in reader.to_record_batches([task]))

    return read_batches(engine, schema, batches(), lake.name)


def _from_folder(engine: Engine, lake: Lake) -> StaticTable:
    io = _Files(engine, lake.location(lake.root))
    location = lake.location(lake.metadata or _current_metadata(lake, io))
    metadata = FromInputFile.table_metadata(io.new_input(location))
    io.recorded_root = metadata.location
    return StaticTable((lake.name,), metadata, location, io, NoopCatalog("none"))


def _from_catalog(engine: Engine, lake: Lake) -> StaticTable:
    """The table as its catalog has it. The catalog is one that `pyiceberg` is configured with."""
    if len(lake.root.parts) < 2:
        raise UsageError(f"{lake.name} names no table; write {CATALOG}://CATALOG/NAMESPACE.TABLE")
    name, *path = lake.root.parts
    # A SQL catalog would otherwise create its own tables in a database that lacks them.
    catalog = load_catalog(name, init_catalog_tables="false")
    try:
        table = catalog.load_table(".".join(path))
    except (NoSuchTableError, NoSuchNamespaceError):
        raise UsageError(f'no table "{".".join(path)}" in the catalog {name}') from None
    # Only the library can use the catalog's own settings, so it must then read the rows too.
    has_settings = any(key.startswith(_STORAGE_SETTINGS) for key in table.io.properties)
    io = table.io if has_settings else _Files(engine, table.location().rstrip("/"))
    return StaticTable(table.name(), table.metadata, table.metadata_location, io, catalog)


def _is_plain(table: StaticTable, tasks: Sequence[FileScanTask]) -> bool:
    """Whether the data files hold no deleted rows, and their columns can be matched by name."""
    schemas = table.schemas().values()
    fields = [field for schema in schemas for field in schema.fields]
    kinds = {(field.field_id, field.name.lower(), str(field.field_type)) for field in fields}
    is_stable = len(kinds) == len({kind[0] for kind in kinds}) == len({kind[1] for kind in kinds})
    return (
        is_stable
        and table.name_mapping() is None
        and all(field.initial_default is None for field in fields)
        and all(sanitize_column_names(schema) == schema for schema in schemas)
        and all(t.file.file_format == FileFormat.PARQUET and not t.delete_files for t in tasks)
    )


def _current_metadata(lake: Lake, io: _Files) -> Path:
    """The file that the version hint names, or else the one with the highest number."""
    folder = lake.root / "metadata"
    names = lake.store.children(folder)
    numbers = {
        name: int(found[1])
        for name in names
        if (found := re.fullmatch(r"v?(\d+)\b.*\.metadata\.json", name))
    }
    current = max(numbers.values(), default=None)
    if "version-hint.text" in names:
        with io.new_input(lake.location(folder / "version-hint.text")).open() as stream:
            hint = stream.read().decode().strip()
        if named := {hint, f"{hint}.metadata.json"} & names.keys():
            return folder / named.pop()
        current = int(hint) if hint.isdecimal() else current
    latest = [name for name, number in numbers.items() if number == current]
    # A commit that failed, or a table that was dropped and made again, leaves files behind.
    if len(latest) != 1 or list(numbers.values()).count(0) > 1:
        raise InputError(
            f"cannot tell which metadata file of {lake.name} is current; "
            "give the one that its catalog names as the source"
        )
    return folder / latest[0]


def _snapshot(table: StaticTable, lake: Lake) -> Snapshot:
    """The snapshot of a branch or tag, a time, an id or a sequence number."""
    found = table.snapshot_by_name(lake.version or "")
    if found is None and (moment := lake.moment):
        found = table.snapshot_as_of_timestamp(int(moment.timestamp() * 1000))
    elif found is None and (number := lake.number) is not None:
        if number < 0:
            earlier = ancestors_of(table.current_snapshot(), table.metadata)
            found = next(islice(earlier, -number, None), None)
        else:
            # In the first version of the format, every sequence number is 0.
            in_sequence = (s for s in table.snapshots() if s.sequence_number == number > 0)
            found = table.snapshot_by_id(number) or next(in_sequence, None)
    if found is None:
        known = [*table.refs(), *(str(each.snapshot_id) for each in table.snapshots()[::-1])]
        raise UsageError(f"{lake.name}: no such snapshot; there is {listing(known) or 'none'}")
    return found
