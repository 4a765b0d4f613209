"""The exact score of a sub-table."""

from typing import NotRequired, TypedDict, Unpack

from subtab_cli.api.binning import bins_for, with_wanted_values
from subtab_cli.api.stored import open_binned
from subtab_cli.artifacts import Artifact, Stored, name_of
from subtab_cli.errors import InputError, UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.transactions import parse_targets, target_positions
from subtab_cli.notes import note
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.evaluate import EvaluateOptions
from subtab_cli.options.reading import Data, listed
from subtab_cli.preview.score import Evaluation, evaluate_rows, exact_scorer
from subtab_cli.results import Result
from subtab_cli.spelling import option
from subtab_cli.table.scans.nesting import with_structs
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural


class SavedSubTable(TypedDict):
    """The keys of a sub-table's JSON that scoring needs."""

    rows: list[int]
    columns: list[str]
    targets: NotRequired[list[str]]
    total_rows: NotRequired[int | None]


SUBTABLE = Artifact("subtable", SavedSubTable)


@public
def evaluate(
    data: Data, subtable: Stored | None = None, **options: Unpack[EvaluateOptions]
) -> Evaluation:
    """Score a sub-table exactly, over all rows.

    Give a `subtable`, as a result or as the path of its JSON, or the numbers of `rows` and the
    columns to `show`, which are all of them by default. A sub-table's own targets are used
    unless `target` is given.
    """
    own = with_defaults(EvaluateOptions, options)
    rows, show, target = own["rows"], own["show"], own["target"]
    if (subtable is None) == (rows is None) or (subtable is not None and show):
        ways = f"{option('subtable')}, or {option('rows')} with {option('show')}"
        raise UsageError(f"give either {ways}")
    saved = None if subtable is None else _read(subtable)
    with open_binned(data, options) as table:
        if subtable is not None and saved is not None:
            table = with_structs(table, saved["columns"])
            if not isinstance(subtable, Result):
                _refuse_other_table(name_of(subtable), saved, table)
            _note_other_size(saved, table)
            rows, show, target = saved["rows"], saved["columns"], target or saved.get("targets")
        targets = parse_targets(table, listed(target))
        thresholds = Thresholds(
            own["min_support"], own["min_confidence"], target_positions(targets)
        )
        columns = table.positions(show or table.names)
        support = thresholds.share(table.size)
        bins = bins_for(table, own["bins"], own["bin_count"], support, scan=True)
        bins, _ = with_wanted_values(table, bins, targets)
        scorer = exact_scorer(table, bins, thresholds, own["alpha"])
        return evaluate_rows(table, bins, scorer, [] if rows is None else list(rows), columns)


def _read(subtable: Stored) -> SavedSubTable:
    with SUBTABLE.opened(subtable) as saved:
        rows = saved["rows"]
        if len(set(rows)) < len(rows) or min(rows, default=1) < 1:
            raise ValueError('"rows" must list different row numbers, from 1')
        if not saved["columns"]:
            raise ValueError('"columns" must list names')
        return saved


def _refuse_other_table(file: str, saved: SavedSubTable, table: Table) -> None:
    known = {name.lower() for name in table.names}
    named = dict.fromkeys([*saved["columns"], *saved.get("targets", ())])
    if lacking := [name for name in named if name.lower() not in known]:
        raise InputError(
            f"{file} was made for other columns: {table.name} has no {listing(lacking, 3)}"
        )
    if (last := max(saved["rows"], default=0)) > table.source_rows:
        raise InputError(f"{file} was made for another table: {table.name} has no row {last}")


def _note_other_size(saved: SavedSubTable, table: Table) -> None:
    if (size := saved.get("total_rows")) is not None and size != table.size:
        note(
            f"the sub-table was chosen from {plural(size, 'row')}, and is scored on "
            f"{table.size:,}; give the {option('where')} or {option('sql')} that it was made with"
        )
