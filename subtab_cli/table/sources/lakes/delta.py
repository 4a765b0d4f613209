"""A Delta Lake table, through `deltalake`."""

from typing import Any
from urllib.parse import unquote

import pyarrow
from deltalake import DeltaTable

from subtab_cli.errors import UsageError
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.columnar.arrow import read_batches
from subtab_cli.table.sources.lakes.finding import Lake, data_file
from subtab_cli.table.sources.lakes.in_place import DataFiles
from subtab_cli.table.table import Table

#: The reader features that leave a data file's rows and names as they are, unless they are in use.
_KNOWN_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}
_KNOWN_FEATURES |= {"deletionVectors", "columnMapping"}
_DELETED = "deletion_vector.cardinality"
#: With several partitions, the library's engine gives the files in the order that they finish.
_IN_ORDER = {"datafusion.execution.target_partitions": 1}


def read_delta(engine: Engine, lake: Lake) -> Table | DataFiles:
    root = lake.location(lake.root)
    table = DeltaTable(root, storage_options=_storage_options(engine, lake))
    if lake.version is not None:
        _load_version(table, lake)
    # The order of the log is newest first. In this one, rows keep their numbers after an append.
    order = [("modification_time", "ascending"), ("path", "ascending")]
    actions = pyarrow.table(table.get_add_actions(flatten=True)).sort_by(order)
    paths = map(unquote, actions["path"].to_pylist())
    files = [data_file(engine, path if ":/" in path else f"{root}/{path}") for path in paths]
    if not _is_plain(table, actions):
        reader = pyarrow.RecordBatchReader.from_stream(table.scan(session_config=_IN_ORDER))
        return read_batches(engine, reader.schema, reader, lake.name)
    partitions = {
        name: actions[f"partition.{name}"].cast(pyarrow.string()).to_pylist()
        for name in table.metadata().partition_columns
        if files
    }
    return DataFiles(files, pyarrow.schema(table.schema().to_arrow()), partitions)


def _is_plain(table: DeltaTable, actions: Any) -> bool:
    """Whether the data files hold no deleted rows, and call the columns by their present names."""
    has_deleted = _DELETED in actions.column_names and any(actions[_DELETED].to_pylist())
    is_mapped = table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
    is_known = _KNOWN_FEATURES.issuperset(table.protocol().reader_features or ())
    # The log writes bytes in an escaped form that only the library reads.
    partitioned = table.metadata().partition_columns
    has_bytes = any(
        f.name in partitioned and f.type.type == "binary" for f in table.schema().fields
    )
    return is_known and not (has_deleted or is_mapped or has_bytes)


def _load_version(table: DeltaTable, lake: Lake) -> None:
    latest = table.version()
    if (moment := lake.moment) is not None:
        table.load_as_version(moment)
        # For a time before the first version, the library gives that version.
        if next(iter(table.history(1)))["timestamp"] > moment.timestamp() * 1000:
            raise UsageError(f"{lake.name}: the table has no version that old")
    elif (number := lake.number) is not None and -latest <= number <= latest:
        table.load_as_version(number if number >= 0 else latest + number)
    else:
        raise UsageError(f"{lake.name}: after @, give a version from 0 to {latest}, or a time")


def _storage_options(engine: Engine, lake: Lake) -> dict[str, str] | None:
    """The library has its own client for S3, which must use the account that the scans use."""
    if lake.protocol not in ("s3", "s3a"):
        return None
    from subtab_cli.table.engine.filesystems import s3_settings

    return s3_settings(engine.mount(lake.protocol), lake.root.parts[0])
