"""The rows that follow or break a rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.mining.results import RuleRows
from subtab_cli.render.text import markdown_text, plain
from subtab_cli.render.view import View, markdown_table, records_grid
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import plural


@dataclass(frozen=True)
class RuleRowsView(View):
    kind = "rule rows"
    result: RuleRows

    def json(self) -> dict[str, Any]:
        result, records = self.result, self.result.records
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
        records = self.result.records
        return records.numbered() if self.result.unit == "row" else records

    def terminal(self, width: int) -> Iterator[RenderableType]:
        yield plain(str(self.result.rule), "bold")
        if self.result.count:
            yield Text()
            yield from records_grid(self.records(), width, frozen=1)
            yield Text()
        yield plain(self._summary(), "dim")

    def markdown(self) -> str:
        rule = markdown_text(str(self.result.rule))
        return f"{rule}\n\n{markdown_table(self.records())}\n{self._summary()}\n"

    def _summary(self) -> str:
        result, shown = self.result, len(self.result.records.cells)
        verb = "Broken" if result.breaks else "Followed"
        given = f"{result.count:,} of the {plural(result.rule.given, result.unit)} that it is about"
        rest = f" These are the first {shown}; -f csv gives all." if shown < result.count else ""
        return f"{verb} by {given}.{rest}"
