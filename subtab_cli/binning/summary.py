"""Bins with their counts over all rows, and each method's relaxation error."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import count_bins
from subtab_cli.binning.file import BINS_FILE, column_entry
from subtab_cli.binning.fit import Bins, finite_values
from subtab_cli.binning.strategies import METHODS, error_of
from subtab_cli.notes import track
from subtab_cli.results import Result
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class BinnedColumn:
    """`counts` has the rows in each bin. Only ranges have a `method` and relaxation errors.

    `error` is that of these bins, and `errors` that of each method at the count asked for.
    """

    bins: ColumnBins
    counts: tuple[int, ...]
    method: str | None
    error: float | None
    errors: Mapping[str, float]

    @property
    def name(self) -> str:
        return self.bins.column.name

    def entry(self) -> dict[str, Any]:
        figures = {"method": self.method, "error": self.error, "errors": dict(self.errors)}
        return column_entry(self.bins, self.counts, **(figures if self.method else {}))


@dataclass(frozen=True)
class Binning(Result, view="bin.BinningView"):
    """The bins of a table's columns. Every `bins=` parameter takes it, or its saved file.

    Counts are exact. Edges and errors come from `sampled_rows` of the `rows`.
    """

    columns: tuple[BinnedColumn, ...]
    rows: int
    sampled_rows: int

    def document(self) -> dict[str, Any]:
        """The keys of the bins file, beside `kind` and `version`."""
        columns = [column.entry() for column in self.columns]
        return {"rows": self.rows, "sampled_rows": self.sampled_rows, "columns": columns}

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the file that `bins=` takes. An existing one is replaced only with `force`."""
        BINS_FILE.save(path, self.document(), force=force)


def summarize_bins(table: Table, bins: Bins, methods: Mapping[str, str], count: int) -> Binning:
    """Count the rows in each bin. `methods` has each column's method, or `file` or `tah`."""
    totals = count_bins(table, bins)
    parts = track(zip(bins, table.sample.cells, totals, strict=True), "Cutting", len(bins))
    columns = tuple(
        BinnedColumn(
            each,
            tuple(total.tolist()),
            methods[each.column.name] if each.ranged else None,
            *_errors(each, cells, count),
        )
        for each, cells, total in parts
    )
    return Binning(columns, table.size, len(table.sample.rows))


def _errors(
    bins: ColumnBins, cells: EncodedColumn, count: int
) -> tuple[float | None, dict[str, float]]:
    """The relaxation error of these bins, and that of each method with `count` ranges."""
    if not (bins.ranged and cells.ordered):
        return None, {}
    values, counts = finite_values(cells)
    if not len(values):
        return None, {}

    def error(edges: list[float]) -> float:
        return float(f"{error_of(values, counts, edges):.6g}")

    methods = METHODS.items() if len(cells.values) > FEW_VALUES else ()
    kind = cells.column.kind
    return error(bins.edges), {n: error(cut(values, counts, count, kind)) for n, cut in methods}
