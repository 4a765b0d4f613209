"""A relaxation: the steps, the widened condition, and the rows with what differs marked."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from rich.text import Text

from subtab_cli.relaxation.results import Relaxation, RelaxationStep
from subtab_cli.render.conditions import condition_lines
from subtab_cli.render.grid import GridColumn, grid, needed_width
from subtab_cli.render.similar_series import SeriesListing
from subtab_cli.render.text import hanging, markdown_text, plain
from subtab_cli.render.view import View, grid_column, markdown_table
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import free_name
from subtab_cli.words import listing, plural, rounded

_MARK = Text("*", "bold yellow")
#: A step's new condition is cut to this length. The `Where` line shows all of it.
_LONGEST_STEP = 70
#: This many compared columns are always shown, and further ones only if they fit. With more than
#: this, the bounding box of the nearest rows is too long to read, and is only in the JSON.
_MOST_COMPARED = 20
#: The `Like` line names this many of the compared columns.
_MOST_NAMED = 8


@dataclass(frozen=True)
class RelaxationView(View):
    kind = "relaxation"
    result: Relaxation

    def json(self) -> dict[str, Any]:
        result, answers = self.result, self.result.answers
        return {
            "asked": result.asked,
            "blame": result.blame,
            "steps": [asdict(step) for step in result.steps],
            "where": result.where,
            "count": result.count,
            "error": result.error,
            "sampled": result.sampled,
            "shortfall": result.shortfall,
            "nearest": result.nearest,
            "compared": result.compared,
            "neighbourhoods": [asdict(each) for each in result.neighbourhoods],
            "expected_error": result.expected_error,
            "series": self._series.json() if self._series else None,
            "rows": result.rows,
            "distances": answers.distances,
            "differing": answers.differing,
            "columns": answers.records.names,
            "cells": answers.records.values(),
        }

    def where(self) -> str:
        return condition_lines([self.result.where])

    def records(self) -> Records:
        """The row's number, its distance as `error`, and its cells. Series get a line each."""
        if self._series:
            return self._series.records()
        answers = self.result.answers
        numbered = answers.records.numbered()
        number, *columns = numbered.columns
        error = Column(free_name("error", numbered.names), "DOUBLE")
        pairs = zip(numbered.cells, answers.distances, strict=True)
        cells = tuple((line[0], repr(distance), *line[1:]) for line, distance in pairs)
        return Records((number, error, *columns), cells, numbered.rows)

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        for lead, sentence in self._explanation():
            yield from hanging(Text(f"{lead:<5}", "bold"), plain(sentence), width)
        hidden: list[str] = []
        if self._series:
            yield Text()
            yield from self._series.grid(width)
        elif result.rows:
            columns, hidden = self._fitting(width)
            yield Text()
            yield from grid(columns, width, frozen=2)
        yield Text()
        marked = ["* differs from what was asked."] if any(result.answers.differing) else []
        unseen = [f"Not shown: {listing(hidden)}."] if hidden else []
        yield plain(self._summary())
        if marked or unseen:
            yield plain(" ".join([*marked, *unseen]), "dim")

    def markdown(self) -> str:
        records = self.records()
        bold = [
            (row, records.names.index(name, 2))
            for row, names in enumerate(self.result.answers.differing)
            for name in names
        ]
        explanation = "".join(
            f"- **{lead}** {markdown_text(text)}\n" for lead, text in self._explanation()
        )
        return f"{explanation}\n{markdown_table(records, bold)}\n{self._summary()}\n"

    @property
    def _series(self) -> SeriesListing | None:
        found = self.result.series
        return SeriesListing(found, self.result.compared[0]) if found else None

    def _explanation(self) -> Iterator[tuple[str, str]]:
        """The lines above the rows, each as a heading word and its text."""
        result = self.result
        if result.blame:
            yield "Empty", result.blame
        if found := result.series:
            by = f"by the {found.match} of {listing(result.compared, _MOST_NAMED)}"
            span = f"{plural(len(found.stages), 'stage')} from {found.stages[0]}"
            yield "Like", f"{result.asked}, {by} over {found.time} ({span})"
        elif result.like:
            yield "Like", f"{result.asked}, by {listing(result.compared, _MOST_NAMED)}"
        elif result.nearest:
            yield "Near", result.asked
        for step in result.steps:
            yield "Widen" if step.level else "Spell", _step(step)
        for each in result.neighbourhoods:
            column = f"{each.columns[0]} " if len(each.columns) == 1 else ""
            yield "Node", f"{column}{each.label} (error {rounded(each.error, 3)})"
        if not result.nearest or len(result.compared) <= _MOST_COMPARED:
            yield "Where", result.where

    def _summary(self) -> str:
        result = self.result
        if not result.count:
            return "No rows."
        if result.series:
            found = f"{len(result.series.matches):,} nearest series, {plural(result.count, 'row')}"
            return f"{found}. Relaxation error {rounded(result.error, 3)}."
        rows = plural(result.count, "nearest row" if result.nearest else "row")
        if len(result.rows) < result.count:
            rows += f", of which {len(result.rows):,} shown"
        if not result.steps and not result.nearest:
            return f"{rows}. Nothing was widened; the relaxation error is 0."
        expected = result.expected_error
        remarks = [] if expected is None else [f"{rounded(expected, 3)} expected from the nodes"]
        remarks += ["distances from a sample"] if result.sampled else []
        aside = f" ({'; '.join(remarks)})" if remarks else ""
        return f"{rows}. Relaxation error {rounded(result.error, 3)}{aside}."

    def _fitting(self, width: int) -> tuple[list[GridColumn], list[str]]:
        """The columns to show, and the names of those left out.

        The label column and the compared columns come first, then as many others as fit.
        """
        result, answers = self.result, self.result.answers
        first = [*([answers.label] if answers.label else []), *result.compared[:_MOST_COMPARED]]
        errors = [rounded(distance, 3) for distance in answers.distances]
        lines = list(
            zip(result.rows, errors, answers.records.cells, answers.differing, strict=True)
        )
        if result.like:
            lines.insert(0, (result.like, "asked", result.like_cells, ()))
        rows, figures, cells, differing = zip(*lines, strict=True)
        every = {
            column.name: replace(
                grid_column(column, [line[at] for line in cells]),
                tags=[_MARK if column.name in names else None for names in differing],
            )
            for at, column in enumerate(answers.records.columns)
        }
        columns = [
            GridColumn("row", [Text(str(row), "dim") for row in rows], right=True),
            GridColumn("error", [Text(figure, "dim") for figure in figures], right=True),
            *(every.pop(name) for name in dict.fromkeys(first)),
        ]
        # Text columns are tried first, since they help most to recognise a row.
        for name in sorted(every, key=lambda name: every[name].least is None):
            if needed_width([*columns, every[name]]) <= width:
                columns.append(every.pop(name))
        return columns, list(every)


def _step(step: RelaxationStep) -> str:
    after = step.after if len(step.after) <= _LONGEST_STEP else step.after[:_LONGEST_STEP] + "…"
    name = f' to "{step.name}"' if step.name else ""
    levels = f"up {plural(step.level, 'level')}{name}, " if step.level else ""
    rows = plural(step.count, "row") if step.count else "no row yet"
    return f"{step.before} → {after} ({levels}{rows})"
