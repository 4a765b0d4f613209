"""The bar charts that explain a finding: of its own columns, and of those that go with it."""

from dataclasses import dataclass

import numpy as np

from subtab_cli.quality.causes import Related
from subtab_cli.quality.related import FETCHED, Relations, count_codes
from subtab_cli.quality.results import Finding
from subtab_cli.table.scans.samples import flags_in, sample_where
from subtab_cli.table.table import Table

#: How many of a finding's own columns are drawn.
_OWN = 2


@dataclass(frozen=True)
class Chart:
    """How many rows each bin of a column holds, and how many of those are flagged."""

    column: str
    grouping: str
    labels: tuple[str, ...]
    rows: tuple[int, ...]
    flagged: tuple[int, ...]
    distance: float | None = None


@dataclass(frozen=True)
class Views:
    """A finding's charts. The `primary` ones show its own columns.

    `anomaly` has the columns that best predict which rows are flagged, and `values` those that best
    predict the first primary column. Unless they are `exact`, counts are scaled up from samples.
    """

    primary: tuple[Chart, ...]
    anomaly: tuple[Chart, ...]
    values: tuple[Chart, ...]
    exact: bool


def views_of(table: Table, relations: Relations, finding: Finding, count: int) -> Views:
    """The charts of a finding that flags `count` rows."""
    sample = relations.sample
    flagged = relations.counts(flags_in(sample, [finding.where])[0])
    if flagged[0].sum() < min(count, FETCHED) / 2:
        flagged = count_codes(relations.coded(sample_where(table, finding.where, FETCHED, count)))
    marked = np.rint(flagged * (count / max(flagged[0].sum(), 1))).astype(int)
    rows = np.maximum(np.rint(relations.totals * (table.size / len(sample.rows))), marked)

    def chart(at: int, distance: float | None = None) -> Chart:
        grouping = relations.groupings[at]
        held = np.flatnonzero(rows[at])
        labels = tuple(grouping.labels[group] for group in held)
        counts = tuple(map(int, rows[at, held])), tuple(map(int, marked[at, held]))
        return Chart(grouping.column.name, grouping.name, labels, *counts, distance)

    def charts(related: tuple[Related, ...]) -> tuple[Chart, ...]:
        return tuple(chart(relations.position(each), each.distance) for each in related)

    scaled = marked * (len(sample.rows) / table.size)
    own = [relations.primary(name, scaled) for name in finding.columns[:_OWN]]
    anomaly = finding.related or relations.to_rows(flagged, count / table.size, finding.columns)
    values = relations.to_values(own[0]) if own else ()
    return Views(tuple(map(chart, own)), charts(anomaly), charts(values), sample.whole)
