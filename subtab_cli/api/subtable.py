"""A small, informative sub-table of a large table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

from subtab_cli.binning import BIN_COUNT
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table.opening import open_table
from subtab_cli.words import listing

if TYPE_CHECKING:
    from subtab_cli.preview.embedding import Embedding
    from subtab_cli.preview.previewer import Fits
    from subtab_cli.preview.result import SubTable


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
    fits: "Fits | None" = None,
    **reading: Unpack[Reading],
) -> "SubTable":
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
    with open_table(data, reading, sample_only=name != "head-tail") as table:
        targets = tuple(table.positions(target))
        # The scan comes first, so that the command line can load NumPy meanwhile.
        _ = table.sampled
        from subtab_cli.api.previews import preview_of
        from subtab_cli.mining.items import Thresholds

        if reading.get("where") and not table.size:
            from subtab_cli.api.emptiness import explain_empty

            explain_empty(table, data, reading)
        thresholds = Thresholds(min_support, min_confidence, targets)
        return preview_of(
            table, thresholds, k, l, label, alpha, name, embedding, budget, bins, bin_count, fits
        )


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
