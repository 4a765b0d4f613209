"""The exact score of a sub-table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from subtab_cli import artifacts
from subtab_cli.api.binning import bins_for
from subtab_cli.binning import BIN_COUNT
from subtab_cli.errors import InputError, UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import note
from subtab_cli.options.reading import Data, Reading
from subtab_cli.preview.evaluation import Evaluation, evaluate_rows, exact_scorer
from subtab_cli.preview.result import SubTable
from subtab_cli.table.opening import open_table
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural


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
    own_targets: list[str] = []
    among = None
    if subtable is not None:
        rows, show, own_targets, among = _parts(subtable)
    with open_table(data, reading) as table:
        if isinstance(subtable, str | Path):
            name = artifacts.name_of(Path(subtable))
            _refuse_other_table(name, rows or (), [*(show or ()), *own_targets], table)
        if type(among) is int and among != table.size:
            note(
                f"the sub-table was chosen from {plural(among, 'row')}, and is scored on "
                f"{table.size:,}; give the --where or --sql that it was made with"
            )
        targets = tuple(table.positions(target or own_targets))
        thresholds = Thresholds(min_support, min_confidence, targets)
        columns = table.positions(show or table.names)
        chosen = bins_for(table, bins, bin_count, thresholds.share(table.size), scan=True)
        scorer = exact_scorer(table, chosen, thresholds, alpha)
        return evaluate_rows(table, chosen, scorer, list(rows or ()), columns)


def _refuse_other_table(
    path: str, rows: Sequence[int], columns: Sequence[str], table: Table
) -> None:
    known = {name.lower() for name in table.names}
    if lacking := [name for name in dict.fromkeys(columns) if name.lower() not in known]:
        raise InputError(
            f"{path} was made for other columns: {table.name} has no {listing(lacking, 3)}"
        )
    if (last := max(rows, default=0)) > table.source_rows:
        raise InputError(f"{path} was made for another table: {table.name} has no row {last}")


def _parts(subtable: SubTable | str | Path) -> tuple[list[int], list[str], list[str], object]:
    """A sub-table's rows, columns and targets, and its table's size if it tells that."""
    if isinstance(subtable, SubTable):
        return subtable.rows, subtable.columns, list(subtable.targets), subtable.total_rows
    with artifacts.opened(Path(subtable), "subtable") as document:
        rows, columns, targets = document["rows"], document["columns"], document.get("targets", [])
        if not _is_list_of(int, rows) or len(set(rows)) < len(rows) or min(rows, default=1) < 1:
            raise ValueError('"rows" must list different row numbers, from 1')
        if not (columns and _is_list_of(str, columns) and _is_list_of(str, targets)):
            raise ValueError('"columns" and "targets" must list names')
        return rows, columns, targets, document.get("total_rows")


def _is_list_of(type_: type, value: object) -> bool:
    return isinstance(value, list) and all(type(each) is type_ for each in value)
