"""A column in the explorer's grid: its header, and its cells."""

from collections.abc import Sequence

from rich.text import Text

from subtab_cli.api.explorer.overview import Cell
from subtab_cli.preview.distributions import ColumnDistribution
from subtab_cli.render.cells import sparkline
from subtab_cli.render.shapes import header, shape_number
from subtab_cli.render.text import plain
from subtab_cli.render.view import grid_column
from subtab_cli.words import percent, shortened

#: Text is cut to this width, so that several columns fit in 80. A row can be opened in full.
WIDEST_CELL = 28
#: A header widens its column up to this much.
WIDEST_HEADER = 18


def header_lines(column: ColumnDistribution, *, sampled: bool, compared: bool) -> list[Text]:
    """The type, and two lines on the values. If `compared`, they are the subset and the whole."""
    kind, *values = header(column.shape, sampled=sampled)
    if not compared:
        return [plain(line, "dim", WIDEST_HEADER) for line in (kind, *values)]
    here, whole = _comparison(column) or (values[0], "")
    lines = ((kind, "dim"), (here, "cyan"), (whole, "dim"))
    return [plain(line, style, WIDEST_HEADER) for line, style in lines]


def _comparison(column: ColumnDistribution) -> tuple[str, str] | None:
    """Ranges as two histograms with their medians, or else the value whose share rises most."""
    if column.histograms and column.shape.top:
        here, whole = map(sparkline, column.histograms)
        shape, median = column.shape, column.whole.median
        if shape.column.kind.numeric and median is not None:
            own, overall = (f"≈{shape_number(shape, x)}" for x in (shape.median, median))
            room = max(len(own), len(overall))
            return f"{here} {own:>{room}}", f"{whole} {overall:>{room}}"
        return here, whole
    named = [each for each in column.shares if each.kind != "other" and each.share]
    if not named or column.shape.unique:
        return None
    risen = max(named, key=lambda each: (each.share - each.overall, each.share))
    label = shortened(risen.label, WIDEST_HEADER)
    return f"{percent(risen.share)} {label}", f"{percent(risen.overall)} {label}"


def cell_texts(column: ColumnDistribution, cells: Sequence[Cell]) -> list[Text]:
    """Cells as a preview shows them: rounded alike, with signs for missing and invalid ones."""
    kinds = [column.bins.bins[cell.code].kind for cell in cells]
    texts = [None if k == "missing" else cell.text for cell, k in zip(cells, kinds, strict=True)]
    shape = column.shape
    shown = grid_column(shape.column, texts, grouped=shape.grouped, longest=WIDEST_CELL).cells
    return [
        Text.assemble(("!", "red"), text) if kind == "invalid" else text
        for text, kind in zip(shown, kinds, strict=True)
    ]
