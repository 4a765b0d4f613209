"""The hooks by which an engine with workers takes over reading. `cluster/` implements them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from subtab_cli.options.reading import Reading
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.storage.file import File
from subtab_cli.table.table import Table


class DistributedEngine(Engine, ABC):
    @abstractmethod
    def split(self, table: Table, files: Sequence[File]) -> Table:
        """A table whose source is these Parquet files, split into parts for the workers."""

    @abstractmethod
    def read_text(
        self, files: Sequence[File], name: str, reading: Reading, sample_only: bool
    ) -> Table | None:
        """The table of these files, if they are delimited text that the workers can read."""

    @abstractmethod
    def query(self, table: Table | None, tree: dict[str, Any]) -> Table | None:
        """The result of a user's query on `t`, or None if it is to run on this machine."""

    @abstractmethod
    def stage(
        self, tables: Sequence[Table], query: str, name: str, names: Sequence[str] | None
    ) -> Table:
        """Store on the workers the result of a row-by-row query on these split tables."""
