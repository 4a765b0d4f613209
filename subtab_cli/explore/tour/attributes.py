"""From a table to the space of its segments: which columns take part, and which rows."""

import math
from collections import defaultdict

import numpy as np

from subtab_cli.binning.coded import Coded, code_sample, code_table
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.idle import idle_columns
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.errors import LimitError
from subtab_cli.explore.tour.items import Items
from subtab_cli.explore.tour.settings import Settings
from subtab_cli.explore.tour.space import Space
from subtab_cli.notes import note
from subtab_cli.stats.information import entropy
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural

MOST_COLUMNS = 60
MOST_ITEMS = 1500
LEAST_SHARE = 0.0025
#: The sample grows until the smallest segment has so many rows in it, as far as memory allows.
_MEASURABLE = 10
_MOST_FLAGS = 50_000_000

_IDLE = {"empty": "empty", "constant": "constant", "recoding": "recoding another column"}


def space_of(table: Table, bins: Bins, settings: Settings) -> Space:
    """`bins` are those of all columns. If none tells rows apart, the space has no items."""
    if not table.size or not (kept := _attributes(table, bins, settings.truth)):
        return Space(Coded((), np.empty((0, table.size and 1), np.uint8)), settings.k, 1)
    coded = code_sample(table.sample, kept)
    if (items := len(Items.of(coded))) > MOST_ITEMS:
        raise LimitError(
            f"a tour takes at most {MOST_ITEMS:,} bins in all, not {items:,}; "
            "lower --bin-count or name fewer --columns"
        )
    least = _least_rows(table.size, settings)
    # A table that is little larger than its sample is cheap to measure exactly.
    wanted = table.size if table.size <= 2 * coded.size else -(-_MEASURABLE * table.size // least)
    wanted = min(wanted, table.size, _MOST_FLAGS // items)
    if wanted > coded.size:
        used = table.select([table.position(each.column.name) for each in kept])
        parts = code_table(used.draw_sample(wanted).table, kept)
        coded = Coded(kept, np.hstack([part.codes for part in parts]))
    sampled = math.ceil(least * coded.size / table.size)
    if coded.size < table.size and sampled < _MEASURABLE:
        sampled = _MEASURABLE
        note(f"segments under about {sampled * table.size // coded.size:,} rows are not searched")
    return Space(coded, settings.k, sampled)


def _least_rows(rows: int, settings: Settings) -> int:
    if (given := settings.min_size) is not None:
        return math.ceil(given * rows if given < 1 else given)
    return max(math.ceil(LEAST_SHARE * rows), min(10, rows // (4 * settings.k)), 2)


def _attributes(table: Table, bins: Bins, truth: str | None) -> Bins:
    """The bins of the columns that describe rows. A note names the others."""
    sample, idle = table.sample, idle_columns(table)
    counts = code_sample(sample, bins).counts
    hidden = None if truth is None else table.position(truth)
    # Of columns that recode each other the first is not idle, and would give the truth away.
    twin = idle[hidden].detail if hidden in idle and idle[hidden].reason == "recoding" else None
    left_out: dict[str, list[str]] = defaultdict(list)
    kept = []
    for at, cells in enumerate(sample.cells):
        if at == hidden:
            continue
        if at in idle:
            left_out[_IDLE[idle[at].reason]].append(cells.column.name)
        elif cells.column.name == twin:
            left_out[_IDLE["recoding"]].append(twin)
        elif (role := role_of(cells)) is not Role.PLAIN:
            left_out["names" if role is Role.NAME else role].append(cells.column.name)
        elif np.count_nonzero(counts[at]) < 2:
            left_out["all in one bin"].append(cells.column.name)
        else:
            kept.append(at)
    if left_out:
        reasons = (f"{listing(names, 4)} ({reason})" for reason, names in left_out.items())
        note(f"left out {'; '.join(reasons)}")
    if len(kept) > MOST_COLUMNS:
        many = plural(len(kept), "column")
        note(f"using the {MOST_COLUMNS} most varied of {many}; choose others with --columns")
        kept = sorted(sorted(kept, key=lambda at: -float(entropy(counts[at])))[:MOST_COLUMNS])
    return tuple(bins[at] for at in kept)
