"""Splitting the lines of a table that has a vertical bar between cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from subtab_cli.table.sources.drawn.lines import Lines, between, on_screen
from subtab_cli.table.sources.drawn.rules import count_columns, is_rule

#: With `-s`, sqlcmd puts a delimiter where others put a bar, and still pads the cells.
DELIMITED_RULE = re.compile(r"-+([,;\t])-+(?:\1-+)*")
_BOX_BAR = re.compile("[│┃║┆┊╎]")
#: Markdown writes a bar inside a cell as `\|`.
_ASCII_BAR = re.compile(r"(?<!\\)\|")
#: DuckDB counts the rows inside its box.
_SUMMARY = re.compile(r" *\d+ rows|.*\d+ shown\)")
#: A cell's own line breaks, which mysql prints as they are, are followed for this many lines.
_MAX_BROKEN_LINES = 200


@dataclass(frozen=True)
class Ruling:
    """How the lines of one table are divided."""

    bar: re.Pattern[str]
    #: Where the bars of the first line are on the screen.
    places: tuple[int, ...]
    #: Whether that line starts with a border, and whether it ends with one.
    left: bool
    right: bool
    markdown: bool
    #: Whether a rule is above the first line, so that a whole table has one below its last too.
    boxed: bool = False

    @classmethod
    def of(cls, line: str, rule: str = "") -> "Ruling":
        """The frame of a table whose first line, which is not blank, is above this `rule`."""
        bar = _BOX_BAR if _BOX_BAR.search(line) else _ASCII_BAR
        if delimited := DELIMITED_RULE.fullmatch(rule):
            bar = re.compile(delimited[1])
        elif " \t" in line and not bar.search(line):  # helm pads its cells before each tab
            bar = re.compile("\t")
        places = tuple(found.start() for found in bar.finditer(on_screen(line)))
        all_inner = len(places) + 1 == count_columns(rule)
        left, right = (not all_inner and bool(bar.match(line.strip()[at])) for at in (0, -1))
        return cls(bar, places, left, right, markdown="|" in rule and "+" not in rule)

    @property
    def width(self) -> int:
        return len(self.places) + 1 - self.left - self.right

    def split(self, line: str) -> list[str]:
        """A line's cells, with their padding. A bar inside a cell is told by its place."""
        parts = self.bar.split(line)
        if len(parts) != len(self.places) + 1:
            shown = next(filter(self.is_lined_up, (on_screen(line), line)), None)
            parts = between(shown, self.places) if shown else parts
        first = self.left and not parts[0].strip()
        parts = parts[first : len(parts) - (self.right and not parts[-1].strip())]
        return [part.replace("\\|", "|") for part in parts] if self.markdown else parts

    def is_lined_up(self, line: str) -> bool:
        return all(self.bar.match(line, place) for place in self.places)

    def holds(self, line: str) -> bool:
        return bool(self.bar.search(line)) and len(self.split(line)) == self.width

    def body(self, lines: Lines) -> Iterator[list[str]]:
        """The cells of each line down to the end of the table. A rule gives no cells."""
        after_rule = False
        for line in lines:
            is_rule_line = not self.markdown and is_border(line)
            cells = [] if is_rule_line or not self.bar.search(line) else self._cells(line, lines)
            # Only a row may follow a rule. A second rule is the top of another table.
            goes_on = self._is_row(cells) if after_rule else bool(cells) or is_rule_line
            if not goes_on:
                lines.put_back(line)
                break
            after_rule = is_rule_line
            yield cells
        if self.boxed and not after_rule:
            lines.mark_elision()

    def _is_row(self, cells: list[str]) -> bool:
        return len(cells) == self.width and not (self.width == 1 and _SUMMARY.match(cells[0]))

    def _cells(self, line: str, lines: Lines) -> list[str]:
        """The cells of the row that starts on a line, and may go on in the next `lines`."""
        cells, whole = self.split(line), line
        if self.markdown or not self.right or self._is_whole(line, cells):
            return cells
        for count, more in enumerate(lines.peek(_MAX_BROKEN_LINES), 1):
            if is_border(more) or (self._is_whole(more, self.split(more)) and more[0] == line[0]):
                break
            whole = f"{whole}\n{more}"
            if self._is_whole(whole, joined := self.split(whole)):
                lines.skip(count)
                return joined
        return cells

    def _is_whole(self, line: str, cells: list[str]) -> bool:
        return len(cells) >= self.width and bool(self.bar.match(line.rstrip()[-1:]))


def is_border(line: str) -> bool:
    """Whether a line is a rule, and not a row whose cells hold dashes."""
    return is_rule(line) and not re.search(r"[|│┃║] ", line)
