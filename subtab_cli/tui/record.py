"""One row with every cell in full."""

from collections.abc import Mapping

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.api.explorer.overview import Row
from subtab_cli.render.cells import MISSING
from subtab_cli.render.explorer.lines import fitted, in_full
from subtab_cli.render.text import plain, printable
from subtab_cli.tui.reader import Reader
from subtab_cli.tui.session import Session

#: The cursor's cell starts at most so many lines down, so that a small screen shows it.
_LOWEST_START = 12


def open_row(session: Session) -> None:
    place, layout = session.place, session.layout
    if (row := place.row) is None:
        return
    names = [name for name in layout.shown if name in row.cells]
    columns = place.overview.columns

    def show(nested: Mapping[str, str]) -> None:
        cells = {name: nested.get(name, row.cells[name].text) for name in names}
        session.views.append(RowView(row, cells, layout.current))

    nested = [name for name in names if columns[name].shape.column.kind == "nested"]
    # An estimated number would fetch the cells of another row.
    if nested and not place.overview.preview.estimated_rows:
        session.request(
            "Reading the row", lambda: place.subset.nested_cells(row.number, nested), show
        )
    else:
        show({})


class RowView(Reader):
    def __init__(self, row: Row, cells: Mapping[str, str | None], current: str) -> None:
        super().__init__()
        self.title, self._cells, self._current = f"row {row.number}", cells, current

    def content(self, width: int) -> list[Text]:
        room = min(max(cell_len(printable(name)) for name in self._cells), width // 3)
        lines: list[Text] = []
        for name, cell in self._cells.items():
            if name == self._current:
                self.top = len(lines) - 1 if len(lines) > _LOWEST_START else 0
            label = plain(name, "bold reverse" if name == self._current else "bold")
            if label.cell_len > room:
                lines.append(label)
                label = Text()
            texts = [Text(MISSING, "dim")] if cell is None else in_full(cell, width - room - 2)
            for text in texts:
                lines.append(Text.assemble(fitted(label, room), "  ", text))
                label = Text()
        return lines
