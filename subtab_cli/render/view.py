"""A result's forms. Each result has one subclass of `View`."""

import html
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, TextIO

from rich.console import RenderableType

from subtab_cli import artifacts, files
from subtab_cli.errors import UsageError
from subtab_cli.render import formats
from subtab_cli.render.cells import MISSING, readable
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.terminal import render, width_of
from subtab_cli.render.text import markdown_text, plain
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.schema.column import Column

if TYPE_CHECKING:
    import pyarrow

LONGEST_CELL = 60
SHORTEST_CUT = 14


class View(ABC):
    """`records` gives CSV, JSON Lines, Parquet and Arrow.

    Any other format is the method of its name, which returns text. See `formats.OPTIONAL`.
    """

    kind: ClassVar[str]
    version: ClassVar[int] = 1

    @abstractmethod
    def json(self) -> dict[str, Any]:
        """The keys beside `kind` and `version`."""

    @abstractmethod
    def records(self) -> Records:
        """The result as one table."""

    def terminal(self, width: int) -> Iterable[RenderableType]:
        return records_grid(self.records(), width)

    def markdown(self) -> str:
        return markdown_table(self.records())

    def json_text(self) -> str:
        return artifacts.dumps(self.kind, self.json(), self.version)

    def arrow(self) -> "pyarrow.Table":
        from subtab_cli.table.export import to_arrow

        return to_arrow(self.records())

    def text(self) -> str:
        """The terminal form, without colour."""
        return render(self.terminal(width_of(None)), None).decode().rstrip("\n")

    def encoded(self, format_: str, stream: TextIO | None = None) -> bytes:
        """The result in a format that is not tabular. `table` suits the `stream` it will go to."""
        if format_ == "table":
            return render(self.terminal(width_of(stream)), stream)
        text: str = self.json_text() if format_ == "json" else getattr(self, format_)()
        return text.encode()

    def write(self, format_: str, out: BinaryIO, *, escape_formulas: bool = False) -> None:
        """Write the result in any of its formats, as for a file."""
        if format_ in formats.TABULAR:
            from subtab_cli.table.export import export

            export(self.records(), format_, out, escape_formulas=escape_formulas)
        else:
            out.write(self.encoded(format_))

    def formatted(self, name: str, *, escape_formulas: bool = False) -> str:
        if (format_ := formats.format_named(name, self.format_names())) in formats.BINARY:
            raise UsageError(f"{format_} is not text; use save() or to_arrow()")
        self.write(format_, out := io.BytesIO(), escape_formulas=escape_formulas)
        return out.getvalue().decode()

    def save(self, path: Path) -> None:
        known = self.format_names()
        if (format_ := formats.suffix_format(path)) not in known:
            raise UsageError(f"the suffix of {path} names none of the formats {', '.join(known)}")
        with files.replacing(path) as draft, draft.open("wb") as out:
            self.write(format_, out)

    def format_names(self) -> tuple[str, ...]:
        return (*formats.FORMATS, *(name for name in formats.OPTIONAL if hasattr(self, name)))

    def html_fragment(self) -> str:
        """What a notebook shows. These classes keep it from reading dollar signs as mathematics."""
        style = "line-height:1.25;white-space:pre;overflow-x:auto"
        classes = "subtab tex2jax_ignore mathjax_ignore"
        return f'<pre class="{classes}" style="{style}">{html.escape(self.text())}</pre>'


def grid_column(
    column: Column,
    cells: list[str | None],
    note: str = "",
    *,
    grouped: bool | None = None,
    longest: int = LONGEST_CELL,
) -> GridColumn:
    """A column of exact cells for the terminal: rounded, aligned, and plain where missing."""
    shown = [
        plain(MISSING, "dim") if cell is None else plain(cell.rstrip(" "), width=longest)
        for cell in readable(column, cells, grouped)
    ]
    least = None if column.kind.ordered and not column.format else SHORTEST_CUT
    return GridColumn(column.name, shown, right=column.kind.numeric, least=least, note=note)


def records_grid(records: Records, width: int, frozen: int = 0) -> Iterable[RenderableType]:
    columns = [
        grid_column(column, [row[at] for row in records.cells])
        for at, column in enumerate(records.columns)
    ]
    return grid(columns, width, frozen)


def markdown_table(records: Records, bold: Iterable[tuple[int, int]] = ()) -> str:
    """A table with exact cells. `bold` holds the row and column of cells to pick out."""
    rows = [[markdown_text(cell or "") for cell in row] for row in records.cells]
    for row, column in bold:
        rows[row][column] = f"**{rows[row][column].strip() or MISSING}**"
    rule = ["---:" if column.kind.numeric else "---" for column in records.columns]
    lines = [list(map(markdown_text, records.names)), rule, *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
