"""A table that is read once and then answers many questions."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Self, Unpack

from subtab_cli import files
from subtab_cli.options.declare import public
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table import opening
from subtab_cli.table.export import arrow_reader
from subtab_cli.table.opened import Opened
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.table import Table
from subtab_cli.words import plural


@dataclass(eq=False, repr=False)
class OpenTable(Opened):
    """What `open_table` gives. Every function takes it as its `data`, one call at a time.

    `close`, or the end of a `with` block, deletes its scratch files.
    """

    _stack: ExitStack = field(default_factory=ExitStack)

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def columns(self) -> list[str]:
        return self.table.names

    @property
    def size(self) -> int:
        """The number of rows."""
        return self.table.size

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        size = f"{plural(self.size, 'row')} × {plural(len(self.columns), 'column')}"
        return f"<OpenTable {self.name}: {size}>"

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """All rows, for pyarrow, polars and other readers of Arrow streams."""
        return arrow_reader(self.table).__arrow_c_stream__(requested_schema)


@public
def open_table(data: Data, **options: Unpack[Reading]) -> OpenTable:
    """Read a source once, to pass it to many functions in place of the source.

    They share its typed rows and its sample. Their own `sql`, `where`, `columns` and `exclude`
    narrow it further. `data` may be an open table too, which must then stay open.
    """
    return kept_open(data, options)


def kept_open(data: Data, reading: Reading, need: Need = Need.ALL_ROWS) -> OpenTable:
    """`open_table` for a caller that may `need` only a sample."""
    with files.guarding_inputs(), ExitStack() as stack:
        table = stack.enter_context(opening.keep_open(data, reading, need))
        return OpenTable(table, files.protected(), stack.pop_all())


@contextmanager
def scanning(opened: OpenTable) -> Iterator[Table]:
    """The table within, for a block whose errors are then subtab's own."""
    with opening.open_table(opened, {}) as table:
        yield table
