"""The cells of a profile that are probably wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.errors import LimitError
from subtab_cli.quality.results import Profile
from subtab_cli.render.profile import ProfileView
from subtab_cli.render.view import View, records_grid
from subtab_cli.table.scans.fetch import Records, first
from subtab_cli.table.table import Table
from subtab_cli.words import plural

_SHOWN_CELLS = 200
_MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class CellsView(View):
    """The suspect cells of a profile whose table is still open."""

    kind = "profile"
    profile: Profile
    cells: Table
    everything: bool = False

    def json(self) -> dict[str, Any]:
        records = self.records()
        cells = [dict(zip(records.names, row, strict=True)) for row in records.values()]
        return ProfileView(self.profile).json() | {"cells": cells}

    def records(self) -> Records:
        if self.cells.size > _MOST_CELLS:
            raise LimitError(f"{self.cells.size:,} suspect cells are too many; write them as CSV")
        return first(self.cells, _MOST_CELLS)

    def terminal(self, width: int) -> Iterator[RenderableType]:
        total = self.cells.size
        shown = self.records() if self.everything else first(self.cells, _SHOWN_CELLS)
        if total:
            yield from records_grid(shown, width, frozen=2)
            yield Text()
        rest = f"; the first {len(shown.cells)} are shown, and --all or -f csv gives them all"
        yield Text(
            plural(total, "suspect cell") + (rest if len(shown.cells) < total else ""), "dim"
        )
