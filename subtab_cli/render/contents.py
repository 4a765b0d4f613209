"""The view of a database's list of tables."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass
from typing import Any

from rich.console import RenderableType

from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import plain
from subtab_cli.render.view import View
from subtab_cli.spelling import option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.sources.files.contents import Contents


@dataclass(frozen=True)
class ContentsView(View):
    kind = "tables"
    result: Contents

    def json(self) -> dict[str, Any]:
        return asdict(self.result)

    def records(self) -> Records:
        types = {"name": str, "kind": str, "rows": int, "columns": int, "estimated": bool}
        return Records.of(types, map(astuple, self.result.tables))

    def terminal(self, width: int) -> Iterator[RenderableType]:
        tables = self.result.tables
        rows = [plain("about " * each.estimated + _count(each.rows)) for each in tables]
        columns = [
            GridColumn("name", [plain(each.name) for each in tables]),
            GridColumn("kind", [plain(each.kind, "dim") for each in tables]),
            GridColumn("rows", rows, right=True),
            GridColumn("columns", [plain(_count(each.columns)) for each in tables], right=True),
        ]
        yield plain(self.result.source, "bold")
        yield from grid(columns, width)
        yield plain(f"Pick one with {option('table')}, or join them with {option('sql')}.", "dim")


def _count(count: int | None) -> str:
    return "" if count is None else f"{count:,}"
