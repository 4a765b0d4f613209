"""A segment's target and contrasts as a reader sees them."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.explore.tour.result import ColumnContrast, TargetMean, Tour
from subtab_cli.render.cells import readable
from subtab_cli.render.text import plain
from subtab_cli.table.schema.column import Column
from subtab_cli.words import percent

#: A longer label is cut, so that several contrasts fit on a line.
_LONGEST_LABEL = 28


class TargetWording:
    """Writes the rates or means of a tour's target. All means are rounded alike."""

    def __init__(self, tour: Tour) -> None:
        self._column = tour.target
        targets = [each.target for step in tour.steps for each in step.sets if each.target]
        #: Whether the segments' rates are of different values.
        self.several = len({each.value for each in targets}) > 1
        pairs = ((each.mean, each.overall) for each in targets if each.value is None)
        means = [mean for pair in pairs for mean in pair if mean is not None]
        texts = readable(Column("mean", "DOUBLE"), list(map(repr, means)))
        self._means = dict(zip(means, map(str, texts), strict=True))

    def name(self, target: TargetMean) -> str:
        column = self._column
        return f"mean {column}" if target.value is None else f"{column} = {target.value}"

    def level(self, mean: float | None) -> str:
        return "none" if mean is None else self._means.get(mean) or percent(mean)


def contrast_line(indent: str, contrasts: Sequence[ColumnContrast], width: int) -> Text:
    """As many of the contrasts as fit on one line."""
    line = Text.assemble(indent, contrast_text(contrasts[0]))
    for part in map(contrast_text, contrasts[1:]):
        if line.cell_len + 3 + part.cell_len <= width:
            line = Text.assemble(line, "   ", part)
    line.truncate(width, overflow="ellipsis")
    return line


def contrast_text(contrast: ColumnContrast) -> Text:
    """A column's median, or else the share of one bin, with the baseline's in brackets."""
    if contrast.medians:
        own, other = contrast.medians
        name = plain(f"{contrast.column} {'↑' if contrast.lean == 'high' else '↓'}")
    else:
        own, other = percent(contrast.share), percent(contrast.overall)
        name = plain(contrast.words, width=cell_len(contrast.column) + _LONGEST_LABEL).append(":")
    return Text.assemble(name, (f" {own}", "cyan"), (f" ({other})", "dim"))
