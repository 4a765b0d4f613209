"""The drivers of a column, as entries that lead to their rows."""

from collections.abc import Iterator

from rich.text import Text

from subtab_cli.api.explorer.steps import Step
from subtab_cli.render.drivers import DriversView
from subtab_cli.render.explorer.entry import BLANK, ListEntry, remark, remarks
from subtab_cli.render.text import hanging, plain


class DriverEntries(DriversView):
    def entries(self, width: int) -> Iterator[ListEntry]:
        yield remark(self._title(), "bold", width)
        yield from self._segment_entries(width)
        yield from self._column_entries(width)
        yield from remarks(self._notes(set_aside="leave it out with x"), width)

    def _column_entries(self, width: int) -> Iterator[ListEntry]:
        """A column leads to its rows with the highest level, or else to those with the lowest."""
        if not (columns := self.result.columns):
            return
        lines = list(self._column_lines(width))
        heading, lines = lines[0], lines[-len(self._column_cells()["column"]) :]
        yield from (BLANK, ListEntry([heading]))
        for column, line in zip(columns, lines, strict=False):
            groups = sorted(column.groups, key=lambda group: group.level)
            steps = [Step(group.words, group.where) for group in groups]
            highest, lowest = (steps[-1], steps[0]) if steps else (None, None)
            yield ListEntry([line], highest, lowest, column.name)

    def _segment_entries(self, width: int) -> Iterator[ListEntry]:
        if not self.result.segments:
            return
        heading, *leads = self._leads(self._segment_cells())
        yield from (BLANK, ListEntry([Text(f"{heading}  segment", "bold")]))
        for lead, segment in zip(leads, self.result.segments, strict=True):
            lines = hanging(Text(lead), plain(self._words(segment)), width)
            yield ListEntry(list(lines), Step(segment.words, segment.where))
