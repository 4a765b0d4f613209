"""The table that is explored, which is opened for a first look and then read in full."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Self

from subtab_cli.api.command_lines import paths_of
from subtab_cli.api.open_table import OpenTable, kept_open, scanning
from subtab_cli.errors import InputError
from subtab_cli.options.reading import Data, Reading
from subtab_cli.preview.distributions import Overall
from subtab_cli.table.rereading import is_on_disk
from subtab_cli.table.reserve import wants_reserve, with_reserve
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.databases.connecting import is_server
from subtab_cli.table.stamps import Stamp, stamp_of, stamps_of


class ExploredSource:
    """Opening it reads as little as a preview does, if the rest can be read later."""

    def __init__(self, data: Data, reading: Reading) -> None:
        self.data, self.reading = data, reading.copy()
        # A condition cannot be a step if it may name a column that is left out, or if it spares a
        # server from sending a whole table.
        is_remote = any(map(is_server, paths_of(data) or ()))
        is_fixed = is_remote or reading.get("columns") or reading.get("exclude")
        #: The user's `where`, if it is taken out of `reading` to be the first step of the trail.
        self.first_step = None if is_fixed else self.reading.pop("where", None)
        #: Whether reading all rows has shown the first look's row numbers or types to be untrue.
        self.is_revised = False
        self._stack = ExitStack()
        self._overall: dict[str, Overall] = {}
        self._stamps: dict[str, Stamp] = {}
        can_wait = is_on_disk(data) and not reading.get("where")
        #: The table as it is known so far, which may hold only a sample.
        self.known = self._open(Need.ESTIMATE if can_wait else Need.ALL_ROWS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def is_read(self) -> bool:
        return not self.known.table.sample_only

    def read(self) -> OpenTable:
        """The table with all its rows. Raises if they are no longer those that were shown."""
        if any(stamp_of(path) != stamp for path, stamp in self._stamps.items()):
            raise InputError(f"{self.known.name} has changed since it was opened; open it again")
        if not self.is_read:
            first_look, self.known = self.known, self._open(Need.ALL_ROWS)
            first = first_look.table
            if first.estimated or first.columns != self.known.table.columns:
                self.is_revised, self._overall = True, {}
            first_look.close()
            # The first condition on a text column would otherwise wait for the columns' meanings.
            with scanning(self.known) as table:
                _ = table.sample
        return self.known

    @property
    def can_prepare(self) -> bool:
        return wants_reserve(self.known.table)

    def prepare(self) -> None:
        """Do work ahead that makes later steps quicker, and changes no result."""
        if self.can_prepare:
            with scanning(self.known) as table:
                self.known.table = with_reserve(table)

    def overall(self) -> Mapping[str, Overall]:
        """Each column of the whole table, to compare a subset with."""
        if not self._overall:
            self._overall = {c.column.name: Overall(c) for c in self.known.table.sample.cells}
        return self._overall

    def _open(self, need: Need) -> OpenTable:
        opened = self._stack.enter_context(kept_open(self.data, self.reading, need))
        if not opened.table.sample_only:
            self._stamps = stamps_of(opened)
        return opened
