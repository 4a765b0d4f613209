"""The series that are most like one: a line for each, with its course."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from rich.text import Text

from subtab_cli.relaxation.results import SeriesMatch, SimilarSeries
from subtab_cli.render.curves import curve
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import plain, printable
from subtab_cli.render.view import SHORTEST_CUT
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.sql import free_name
from subtab_cli.words import rounded


@dataclass(frozen=True)
class SeriesListing:
    """`measure` is the column whose means the matches hold."""

    found: SimilarSeries
    measure: str

    def json(self) -> dict[str, Any]:
        found = self.found
        return {
            "column": found.column,
            "time": found.time,
            "match": found.match,
            "stages": found.stages,
            "template": _entry(found.template),
            "matches": list(map(_entry, found.matches)),
        }

    def records(self) -> Records:
        column = self.found.column
        types = {column: str, free_name("error", [column]): float, free_name("rows", [column]): int}
        return Records.of(types, ((m.name, m.error, m.count) for m in self.found.matches))

    def grid(self, width: int) -> Iterator[Text]:
        lines = [self.found.template, *self.found.matches]
        errors = ["asked", *(rounded(each.error, 3) for each in self.found.matches)]
        means = [np.array(each.means) for each in lines]
        ranges = [f"{rounded(np.nanmin(m), 3)} to {rounded(np.nanmax(m), 3)}" for m in means]
        names = [plain(each.name) for each in lines]
        columns = [
            GridColumn(printable(self.found.column), names, least=SHORTEST_CUT),
            GridColumn("error", [Text(error, "dim") for error in errors], right=True),
            GridColumn(printable(self.measure), [Text(curve(each)) for each in means]),
            GridColumn("range", list(map(Text, ranges))),
            GridColumn("rows", [Text(f"{each.count:,}") for each in lines], right=True),
        ]
        yield from grid(columns, width)


def _entry(match: SeriesMatch) -> dict[str, Any]:
    means = [None if math.isnan(mean) else float(f"{mean:.10g}") for mean in match.means]
    return {"name": match.name, "error": match.error, "count": match.count, "means": means}
