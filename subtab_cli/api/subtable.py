"""A small, informative sub-table of a large table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

from subtab_cli.api.binning import bins_for
from subtab_cli.binning.fit import BIN_COUNT, fit_bins
from subtab_cli.columns.roles import is_opaque
from subtab_cli.errors import UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import note
from subtab_cli.preview.previewer import Fits, Previewer
from subtab_cli.preview.result import SubTable
from subtab_cli.preview.search import search
from subtab_cli.table.opening import open_table
from subtab_cli.table.reading import Data, Reading
from subtab_cli.table.table import Table
from subtab_cli.words import listing

if TYPE_CHECKING:
    from subtab_cli.preview.embedding import Embedding


def subtable(
    data: Data,
    *,
    k: int = 10,
    l: int = 10,
    target: str | Sequence[str] = (),
    label: str = "auto",
    alpha: float = 0.5,
    min_support: float = 0.1,
    min_confidence: float = 0.6,
    method: str | None = None,
    embedding: "Embedding | str | Path | None" = None,
    budget: float | None = None,
    bins: str | Path | None = None,
    bin_count: int = BIN_COUNT,
    fits: Fits | None = None,
    **reading: Unpack[Reading],
) -> SubTable:
    """Choose k real rows and l real columns that show a table's rules and its variety.

    `target` columns are always shown, and only rules about them count. `label` is the column
    that names the rows, or `auto` or `none`. `alpha` weighs coverage against diversity. `fits`
    tells which of a sub-table's columns there is room for; the others are then left out.

    `method` is `search`, the paper's `embedding`, or a baseline; a slow one runs for `budget`
    seconds. A trained `embedding` brings its own bins.
    """
    name = None
    if (method, embedding, budget) != (None, None, None):
        name = _method_name(method, embedding is not None, bins is not None, budget)
    with open_table(data, reading, glance=name != "head-tail") as table:
        if reading.get("where") and not table.size:
            from subtab_cli.api.relax import explain_empty

            explain_empty(table, data, reading)
        thresholds = Thresholds(min_support, min_confidence, tuple(table.positions(target)))
        if embedding is None:
            chosen = bins_for(table, bins, bin_count, thresholds.share(table.size))
        else:
            from subtab_cli.api.embed import embedding_for

            embedding, chosen = embedding_for(table, embedding)
        if name is None:  # the default's start-up must not pay for the other methods
            result = Previewer(table, chosen, thresholds, alpha, label).preview(k, l, search, fits)
        else:
            from subtab_cli.preview.methods import Setup

            setup = Setup(table, chosen, thresholds, alpha, label)
            result = setup.preview(name, k, l, budget, embedding, fits)
        if label == "auto" and result.label is None:
            _suggest_label(table, result)
        return result


class Choosing(Reading, total=False):
    """The options of `subtable` that hold for every method."""

    k: int
    l: int
    target: str | Sequence[str]
    label: str
    alpha: float
    min_support: float
    min_confidence: float
    bins: str | Path | None
    bin_count: int


def with_defaults(given: Choosing) -> tuple[Choosing, Reading]:
    """The options, with `subtable`'s defaults for those not given, and apart those for reading."""
    own = Choosing.__optional_keys__ - Reading.__optional_keys__
    usual = {name: value for name, value in (subtable.__kwdefaults__ or {}).items() if name in own}
    reading = {name: value for name, value in given.items() if name not in own}
    return cast(Choosing, {**usual, **given}), cast(Reading, reading)


def _suggest_label(table: Table, result: SubTable) -> None:
    """A name that recodes its ID is idle and the ID is opaque, so a reader would see neither."""
    for idle in result.idle:
        if idle.reason == "recoding" and idle.detail in result.omitted:
            own, twin = (table.sample.cells[table.position(n)] for n in (idle.column, idle.detail))
            if is_opaque(twin) and not is_opaque(own):
                note(f'"{idle.column}" recodes an identifier; to see it, name it with --label')
                return


def _method_name(typed: str | None, trained: bool, own_bins: bool, budget: float | None) -> str:
    from subtab_cli.preview.methods import SLOW, check_budget, method_name

    name = method_name(typed or ("embedding" if trained else "search"))
    check_budget(budget)
    if trained and name != "embedding":
        raise UsageError(f"--embedding is for --method embedding, not {name}")
    if trained and own_bins:
        note("--bins is left aside: an embedding holds the bins that it was trained on")
    if budget is not None and name not in SLOW:
        raise UsageError(f"--budget is for the methods {listing(list(SLOW))}")
    return name


def subtable_of(
    table: Table, *, k: int = 5, l: int = 8, show: Sequence[str] = (), fits: Fits | None = None
) -> SubTable:
    """A sub-table of an open table, such as a finding's rows, with the columns `show` in it."""
    thresholds = Thresholds(targets=tuple(table.positions(show)))
    previewer = Previewer(table, fit_bins(table.sample), thresholds, 0.5, "auto")
    return previewer.preview(k, max(l, len(show)), search, fits)
