"""The exact score of a sub-table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from subtab_cli import artifacts
from subtab_cli.api.binning import bins_for
from subtab_cli.binning.fit import BIN_COUNT
from subtab_cli.errors import InputError, UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.preview.evaluation import Evaluation, evaluate_rows, exact_scorer
from subtab_cli.preview.result import SubTable
from subtab_cli.table.opening import open_table
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def evaluate(
    data: Data,
    subtable: SubTable | str | Path | None = None,
    *,
    rows: Sequence[int] | None = None,
    show: str | Sequence[str] | None = None,
    target: str | Sequence[str] = (),
    alpha: float = 0.5,
    min_support: float = 0.1,
    min_confidence: float = 0.6,
    bins: str | Path | None = None,
    bin_count: int = BIN_COUNT,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Score a sub-table exactly, over all rows.

    Give a `subtable`, as a result or as the path of its JSON, or the numbers of `rows` and the
    columns to `show`, which are all of them by default. A sub-table brings its own targets.
    """
    if (subtable is None) == (rows is None) or (subtable is not None and show):
        raise UsageError("give --subtable FILE, or --rows 1,5,7 with --show a,b, or --compare")
    if subtable is not None:
        rows, show, own_targets = _parts(subtable)
        target = target or own_targets
    with open_table(data, reading) as table:
        if isinstance(subtable, str | Path):
            _refuse_other_columns(subtable, show or (), table)
        thresholds = Thresholds(min_support, min_confidence, tuple(table.positions(target)))
        columns = table.positions(show or table.names)
        chosen = bins_for(table, bins, bin_count, thresholds.share(table.size))
        scorer = exact_scorer(table, chosen, thresholds, alpha)
        return evaluate_rows(table, chosen, scorer, list(rows or ()), columns)


def _refuse_other_columns(path: str | Path, columns: Sequence[str], table: Table) -> None:
    known = {name.lower() for name in table.names}
    if lacking := [name for name in columns if name.lower() not in known]:
        raise InputError(
            f"{path} was made for other columns: {table.name} has no {listing(lacking, 3)}"
        )


def _parts(subtable: SubTable | str | Path) -> tuple[list[int], list[str], list[str]]:
    """A sub-table's rows, columns and targets."""
    if isinstance(subtable, SubTable):
        return subtable.rows, subtable.columns, list(subtable.targets)
    with artifacts.opened(Path(subtable), "subtable") as document:
        rows = [int(row) for row in document["rows"]]
        return rows, list(map(str, document["columns"])), list(document.get("targets", ()))
