"""A sub-table with its columns' shapes, its highlighted rules and the columns that it hides."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import islice
from string import ascii_lowercase
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.columns.roles import Role
from subtab_cli.mining.catalog import Item
from subtab_cli.options.subtable import TRANSPOSED_ROWS
from subtab_cli.preview.highlights import Highlight
from subtab_cli.preview.result import Mark, SubTable
from subtab_cli.preview.shapes import ColumnShape
from subtab_cli.render.cells import type_name
from subtab_cli.render.grid import GridColumn, grid, needed_width
from subtab_cli.render.hidden_columns import entries, entry_lines
from subtab_cli.render.shapes import facts, header
from subtab_cli.render.subtable_words import (
    figures_text,
    legend,
    rule_text,
    target_lines,
    title,
    unusual_sentences,
)
from subtab_cli.render.terminal import PIPE_HEIGHT
from subtab_cli.render.text import hanging, markdown_text, plain
from subtab_cli.render.view import View, grid_column, markdown_table
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.schema.column import Column
from subtab_cli.words import listing, plural

_COLOURS = ("cyan", "yellow", "magenta", "green", "blue")
#: The least width of a column of names or of free text. Either says what a row is about.
_SUBJECT_WIDTHS = {Role.NAME: 20, Role.FREE_TEXT: 36}
#: No terminal has room for a longer cell.
_LONGEST_TEXT = 300
#: A top value in a header may be cut to this width, which keeps its share and a few letters.
_TOP_VALUE_WIDTH = 10
#: With `--transpose`, a cell may be cut to this width, and a column's shape to this one.
_TRANSPOSED_CELL, _TRANSPOSED_SHAPE = 9, 22
#: The lines on a screen that are not rows: title, header, legend and the shell's prompt.
_FRAME_LINES = 7
#: However low the terminal is, a result of this many rows is shown whole.
_ALWAYS_WHOLE = 20
#: What is unusual takes at most this many lines.
_UNUSUAL_LINES = 2


def rows_that_fit(height: int) -> int:
    return max(height - _FRAME_LINES, _ALWAYS_WHOLE)


def columns_that_fit(
    width: int,
    with_shapes: bool,
    records: Records,
    shapes: Mapping[str, ColumnShape],
    lines: int = 0,
) -> list[str]:
    """The names of the columns that fit. Each is taken in its turn, if there is room left.

    All are taken if they wrap into blocks of at most this many `lines` together.
    """
    taken = [row_numbers(records)]
    every = [
        _grid_column(
            column,
            [row[at] for row in records.cells],
            shapes[column.name],
            with_shapes,
            sampled=True,
        )
        for at, column in enumerate(records.columns)
    ]
    if lines and len(list(islice(grid(taken + every, width, 1), lines + 1))) <= lines:
        return records.names
    for own in every:
        # The last column may need one more place, for a tag.
        if len(taken) == 1 or needed_width([*taken, own]) < width:
            taken.append(own)
    return [column.name for column in taken[1:]]


@dataclass(frozen=True)
class SubTableView(View):
    kind = "subtable"
    result: SubTable

    def json(self) -> dict[str, Any]:
        result = self.result
        return {
            "rows": result.rows,
            "columns": result.columns,
            "types": [column.kind for column in result.records.columns],
            "cells": result.cells,
            "marks": result.marks,
            "shares": result.shares,
            "rules": [self._rule_json(rule) for rule in result.highlights],
            "score": asdict(result.score),
            "estimated": result.estimated,
            "total_rows": result.total_rows,
            "total_columns": result.total_columns,
            "sampled_rows": result.sampled_rows,
            "partly_read": result.partly_read,
            "label": result.label,
            "targets": result.targets,
            "idle": [asdict(idle) for idle in result.idle],
            "omitted": result.omitted,
            "unexamined": result.unexamined,
        }

    def records(self) -> Records:
        return self.result.records

    def terminal(self, width: int) -> Iterator[RenderableType]:
        result = self.result
        before = [plain(title(result), "bold"), *map(plain, target_lines(result)), Text()]
        after = [plain(keys, "dim")] if (keys := legend(result)) else []
        closing = [*self._unusual(width), *self._hidden(width)]
        # Rules give way before any column goes unnamed or the top scrolls off a screen.
        rows = list(self._rows(width))
        used = len([*before, *rows, *after, *closing])
        shown = replace(self, result=self._with_rules_for(PIPE_HEIGHT - used - 2, width))
        if shown.result.highlights != result.highlights:
            rows = list(shown._rows(width))
        yield from (*before, *rows, *after)
        if rules := list(shown._rules(width)):
            yield from (Text(), *rules)
        yield from closing

    def table(self, width: int, *, with_shapes: bool = False) -> Iterator[Text]:
        """The rows alone, without the lines around them."""
        numbers = replace(row_numbers(self.result.records), name=self._row_heading)
        lines = list(grid([numbers, *self.columns(with_shapes)], width, 1))
        spread = len(self.result.rows) - self.result.head
        if self.result.head and spread:
            lines.insert(-spread, Text("⋮", "dim"))
        return iter(lines)

    def _rows(self, width: int) -> Iterator[Text]:
        if self.result.transposed:
            columns = self._transposed()
            # The default rows give way, so that each column keeps a single line.
            spare = len(self.result.rows) - 1 if len(self.result.rows) <= TRANSPOSED_ROWS else 0
            while spare > 0 and needed_width(columns) > width:
                columns, spare = columns[:-1], spare - 1
            return grid(columns, width, frozen=1)
        return self.table(width, with_shapes=not self.result.is_whole)

    def _transposed(self) -> list[GridColumn]:
        """A line for each column: its name, type and shape, and its cell in each row."""
        result, columns = self.result, self.columns()
        shapes = [self._shapes[column.name] for column in columns]
        told = (", ".join(facts(shape, None, sampled=self._sampled)) for shape in shapes)
        return [
            GridColumn("column", [plain(column.name, "bold") for column in columns], least=20),
            GridColumn("type", [Text(column.note, "dim") for column in columns]),
            GridColumn("values", [plain(each, width=44) for each in told], least=_TRANSPOSED_SHAPE),
            *(
                GridColumn(
                    f"{self._row_heading} {number}",
                    [column.cells[at] for column in columns],
                    least=_TRANSPOSED_CELL,
                    tags=[column.tags[at] for column in columns],
                )
                for at, number in enumerate(result.rows)
            ),
        ]

    def _with_rules_for(self, lines: int, width: int) -> SubTable:
        """The result with the strongest rules that fit in so many lines, and at least one."""
        rules = [] if self.result.is_whole else list(self.result.highlights)
        while True:
            result = replace(self.result, highlights=tuple(rules))
            if len(rules) <= 1 or len(list(replace(self, result=result)._rules(width))) <= lines:
                return result
            rules.remove(min(rules, key=lambda rule: rule.support * rule.lift))

    def _rules(self, width: int) -> Iterator[Text]:
        for at, rule in enumerate(self.result.highlights):
            letter = Text(ascii_lowercase[at], f"bold {_COLOURS[at]}")
            line = Text.assemble(plain(rule_text(rule)), "  ", (figures_text(rule), "dim"))
            yield from hanging(letter, line, width)

    def _unusual(self, width: int) -> list[Text]:
        sentences = [] if self.result.is_whole else unusual_sentences(self.result)
        while sentences:
            lines = list(
                hanging(Text("Unusual:", "bold"), plain("; ".join(sentences) + "."), width)
            )
            if len(lines) <= _UNUSUAL_LINES or len(sentences) == 1:
                return [Text(), *lines]
            sentences.pop()
        return []

    def _hidden(self, width: int) -> list[Text]:
        if not (listed := entries(self.result)):
            return []
        return [Text(), Text(self.hidden_heading(), "dim"), *entry_lines(listed, width)]

    def hidden_heading(self) -> str:
        return f"{plural(len(self.result.idle + self.result.omitted), 'more column')}:"

    def markdown(self) -> str:
        result, numbered = self.result, self.result.records.numbered()
        bold = [(row, column + 1) for row, column in self.highlighted()]
        if result.transposed:
            columns, bold = self._transposed(), []
            lines = zip(*([cell.plain for cell in each.cells] for each in columns), strict=True)
            numbered = Records.of({each.name: str for each in columns}, lines)
        rules = [
            f"- {markdown_text(rule_text(rule))} ({figures_text(rule)}; "
            f"row {listing([str(result.rows[at]) for at in rule.rows])})\n"
            for rule in result.highlights
        ]
        hidden = [f"{entry.name} ({', '.join(entry.facts[:2])})" for entry in entries(result)]
        remarks = [*self.remarks(), f"{self.hidden_heading()} {'; '.join(hidden)}." * bool(hidden)]
        paragraphs = (markdown_text(remark) + "\n" for remark in remarks if remark)
        return "\n".join(
            filter(None, [markdown_table(numbered, bold), "".join(rules), *paragraphs])
        )

    def remarks(self) -> list[str]:
        """The sentences about the whole table, for the forms that wrap text themselves."""
        result = self.result
        unusual = "" if result.is_whole else "; ".join(unusual_sentences(result))
        sentences = [title(result), *target_lines(result), unusual and f"Unusual: {unusual}"]
        return [*(f"{each}." for each in sentences if each), legend(result)]

    def highlighted(self) -> dict[tuple[int, int], int]:
        """For the row and column of each highlighted cell, the position of its rule."""
        return {
            (row, self.result.columns.index(name)): at
            for at, rule in enumerate(self.result.highlights)
            for row in rule.rows
            for name in rule.columns
        }

    def columns(self, with_shapes: bool = False) -> list[GridColumn]:
        """The cells as they are shown, with their signs."""
        result, rule_at = self.result, self.highlighted()
        columns = []
        for at, column in enumerate(result.records.columns):
            marks: list[Mark] = [row[at] for row in result.marks]
            if result.is_whole:
                marks = ["" if mark == "rare" else mark for mark in marks]
            cells = [
                None if mark == "missing" else row[at]
                for row, mark in zip(result.records.cells, marks, strict=True)
            ]
            shape = self._shapes.get(column.name)
            shown = _grid_column(column, cells, shape, with_shapes, sampled=self._sampled)
            tags = [_tag(rule_at.get((row, at)), mark) for row, mark in enumerate(marks)]
            columns.append(replace(shown, tags=tags))
        return columns

    @cached_property
    def _shapes(self) -> dict[str, ColumnShape]:
        return {shape.column.name: shape for shape in self.result.shapes}

    @property
    def _row_heading(self) -> str:
        return "~row" if self.result.estimated_rows else "row"

    @property
    def _sampled(self) -> bool:
        return self.result.sampled_rows < self.result.total_rows

    def _rule_json(self, rule: Highlight) -> dict[str, Any]:
        def entry(item: Item) -> dict[str, str]:
            return {"column": item.column, "bin": item.bin}

        return {
            "if": list(map(entry, rule.premise)),
            "then": [entry(rule.conclusion)],
            "support": rule.support,
            "confidence": rule.confidence,
            "lift": rule.lift,
            "rows": [self.result.rows[at] for at in rule.rows],
        }


def _tag(rule: int | None, mark: Mark) -> Text | None:
    """The sign beside a highlighted, invalid or rare cell, which also works without colour."""
    if rule is not None:
        return Text("ᵃᵇᶜᵈᵉ"[rule], f"bold {_COLOURS[rule]}")
    return {"invalid": Text("!", "red"), "rare": Text("†")}.get(mark)


def row_numbers(records: Records) -> GridColumn:
    return GridColumn("row", [plain(str(row), "dim") for row in records.rows], right=True)


def _grid_column(
    column: Column,
    cells: Sequence[str | None],
    shape: ColumnShape | None,
    with_shape: bool,
    *,
    sampled: bool,
) -> GridColumn:
    if shape is None:
        return grid_column(column, list(cells), type_name(column))
    shown = grid_column(
        column, list(cells), type_name(column), grouped=shape.grouped, longest=_LONGEST_TEXT
    )
    shown = replace(shown, least=_SUBJECT_WIDTHS.get(shape.role, shown.least))
    if not with_shape:
        return shown
    note, *lines = header(shape, sampled=sampled)
    summary = [plain(line, "dim") for line in lines]
    # Cutting a top value loses some letters, but cutting a range or a count would change it.
    least = [
        min(line.cell_len, _TOP_VALUE_WIDTH) if "% " in line.plain else line.cell_len
        for line in summary
    ]
    return replace(shown, note=note, summary=summary, summary_least=max(least))
