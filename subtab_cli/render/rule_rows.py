"""The rows that follow or break a rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, BinaryIO

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.mining.results import RuleRows
from subtab_cli.render.formats import TABULAR
from subtab_cli.render.listing import SHOWN
from subtab_cli.render.text import markdown_text, plain
from subtab_cli.render.view import View, markdown_table, records_grid
from subtab_cli.spelling import current_flags
from subtab_cli.table.export import export
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import plural

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True)
class RuleRowsView(View):
    kind = "rule rows"
    result: RuleRows

    def json(self) -> dict[str, Any]:
        result, records = self.result, self._first(RuleRows.IN_JSON)
        return {
            "rule": str(result.rule),
            "breaks": result.breaks,
            "count": result.count,
            "complete": len(records.cells) == result.count,
            **({"rows": records.rows} if result.unit == "row" else {}),
            "columns": records.names,
            "cells": records.values(),
        }

    def records(self) -> Records:
        return self._numbered(self.result.records)

    def arrow(self) -> "pyarrow.Table":
        return super().arrow() if self.result.arrow is None else self.result.arrow

    def write(self, format_: str, out: BinaryIO, *, escape_formulas: bool = False) -> None:
        """A table gets every row of the result, though `records` has only the first of many."""
        rows = self.result.arrow
        if format_ in TABULAR and rows is not None and len(rows) > len(self.result.records.cells):
            with open_table(rows, {}) as table:
                export(table, format_, out, escape_formulas=escape_formulas)
        else:
            super().write(format_, out, escape_formulas=escape_formulas)

    def terminal(self, width: int) -> Iterator[RenderableType]:
        yield plain(str(self.result.rule), "bold")
        if self.result.records.cells:
            yield Text()
            yield from records_grid(self._numbered(self._first(SHOWN)), width, frozen=1)
            yield Text()
        yield plain(self._summary(), "dim")

    def markdown(self) -> str:
        rule = markdown_text(str(self.result.rule))
        table = markdown_table(self._numbered(self._first(SHOWN)))
        return f"{rule}\n\n{table}\n{self._summary()}\n"

    def _first(self, rows: int) -> Records:
        records = self.result.records
        return replace(records, cells=records.cells[:rows], rows=records.rows[:rows])

    def _numbered(self, records: Records) -> Records:
        return records.numbered() if self.result.unit == "row" else records

    def _summary(self) -> str:
        result, shown = self.result, len(self._first(SHOWN).cells)
        verb = "Broken" if result.breaks else "Followed"
        given = f"{result.count:,} of the {plural(result.given, result.unit)} that it is about"
        how = "to_arrow() with no limit" if current_flags() is None else "-f csv"
        rest = f" These are the first {shown}; {how} gives all." if shown < result.count else ""
        return f"{verb} by {given}.{rest}"
