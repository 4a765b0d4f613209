"""Reading files and streams as tables."""

import os
from pathlib import Path
from typing import Any

from subtab_cli.errors import InputError
from subtab_cli.table.engine import Engine
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.sources.parquet import read_parquet
from subtab_cli.table.sources.paths import locate
from subtab_cli.table.table import Table


def source_name(data: Data) -> str:
    """What messages call a source."""
    if data is None:
        return "the query's input"
    names = ["standard input" if name == "-" else name for name in _names(data)]
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def read_source(engine: Engine, data: Data, reading: Reading, *, glance: bool) -> Table:
    name = source_name(data)
    paths = [path for given in _names(data) for path in locate(engine, given)]
    parquet = [_starts_with(path, b"PAR1") for path in paths]
    if all(parquet):
        return read_parquet(engine, paths, name)
    if any(parquet):
        raise InputError(f"{name} mixes Parquet with other formats")
    from subtab_cli.table.sources.delimited import read_delimited

    return read_delimited(engine, paths, name)


def _names(data: Data) -> list[str]:
    given: Any = data if isinstance(data, list | tuple) else [data]
    return [os.fspath(each) for each in given]


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic
