"""The widening with the least error that gives enough rows.

One scan counts the rows by the lowest rung of each ladder that takes them. Running sums then
give the rows and the error of every combination of rungs at once.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.errors import LimitError
from subtab_cli.hierarchy.domains import Points
from subtab_cli.notes import note
from subtab_cli.relaxation.levels import Rung, Wish, mean_distance
from subtab_cli.relaxation.results import Controls, Step
from subtab_cli.table.scans.fetch import least, select_rows
from subtab_cli.table.scans.value_counts import sum_by
from subtab_cli.table.sql import all_of, lookup
from subtab_cli.table.table import Table

MOST_WIDENINGS = 1 << 20
#: Up to so many possible combinations of values, counting them first is faster.
_MOST_COMBINATIONS = 10_000_000
#: Distances are summed as whole numbers of this many parts.
_PARTS = 10**9

Ladder = Sequence[Rung]
Choice = tuple[int, ...]


@dataclass(frozen=True)
class Widening:
    rungs: tuple[Rung, ...]
    count: int
    error: float
    steps: tuple[Step, ...]
    #: Whether a higher cap on the error would have given enough rows.
    capped: bool


def widen(
    table: Table, wishes: Sequence[Wish], ladders: Sequence[Ladder], controls: Controls
) -> Widening:
    """The best widening within the controls. If none has enough rows, the one with the most."""
    ladders = _within_reach(table, wishes, ladders, controls.at_least)
    counts, errors = _rate(table, wishes, ladders)
    allowed = errors <= (math.inf if controls.max_error is None else controls.max_error)
    enough = allowed & (counts >= min(controls.at_least, counts[allowed].max()))
    places = np.argwhere(_earliest(enough, wishes, controls.order))
    at = tuple(places.T)
    # Of widenings with the same rows the lowest wins, so no climb is kept that adds none.
    choice = tuple(places[np.lexsort((places.sum(axis=1), counts[at], errors[at]))[0]].tolist())
    return Widening(
        tuple(ladder[rung] for ladder, rung in zip(ladders, choice, strict=True)),
        int(counts[choice]),
        float(errors[choice]),
        tuple(_steps(wishes, ladders, choice, counts, controls.order)),
        bool(counts[choice] < controls.at_least <= counts.max()),
    )


def _lowest_rung(ladder: Ladder) -> str:
    """SQL for the place of the first rung that takes a row."""
    requests = [rung.request for rung in ladder]
    listed = {
        value: at for at, each in reversed(list(enumerate(requests))) for value in each.values
    }
    cases = " ".join(
        f"WHEN {each.test} THEN {at}" for at, each in enumerate(requests) if not each.values
    )
    tested = f"CASE {cases} END" if cases else "NULL"
    if not listed or (column := requests[0].column) is None:
        return tested
    found = lookup(column.category, listed, "NULL", "DOUBLE")
    return f"coalesce({found}, {tested})::INTEGER"


def _rate(table: Table, wishes: Sequence[Wish], ladders: Sequence[Ladder]) -> tuple[Ints, Floats]:
    """For each combination of rungs, its rows and their mean distance."""
    variety = math.prod(len(wish.domain.counts) for wish in wishes)
    estimated = any(isinstance(w.domain, Points) and w.domain.sampled for w in wishes)
    repeating = [] if estimated or variety > _MOST_COMBINATIONS else [w.column for w in wishes]
    amount = f"round(({mean_distance(wishes)}) * {_PARTS})::BIGINT"
    *places, rows, amounts = sum_by(table, list(map(_lowest_rung, ladders)), amount, repeating)
    shape = tuple(map(len, ladders))
    counts, sums = np.zeros(shape, dtype=np.int64), np.zeros(shape)
    counts[tuple(places)], sums[tuple(places)] = rows, amounts
    for axis in range(len(shape)):
        counts, sums = counts.cumsum(axis), sums.cumsum(axis)
    return counts, (sums / np.maximum(counts, 1)).round() / _PARTS


def _earliest(enough: Flags, wishes: Sequence[Wish], order: Sequence[str]) -> Flags:
    """The widenings that touch no column later in the order than they must."""
    for count in range(1, len(order) + 1):
        early = enough.copy()
        for axis, wish in enumerate(wishes):
            if wish.column.name not in order[:count]:
                early.swapaxes(0, axis)[1:] = False
        if early.any():
            return early
    return enough


def _steps(
    wishes: Sequence[Wish],
    ladders: Sequence[Ladder],
    choice: Choice,
    counts: Ints,
    order: Sequence[str],
) -> Iterator[Step]:
    """The conditions that were widened: in the order given, or else the most fruitful first."""
    reached = (0,) * len(choice)

    def after(axis: int) -> Choice:
        return (*reached[:axis], choice[axis], *reached[axis + 1 :])

    def turn(axis: int) -> tuple[int, int]:
        name = wishes[axis].column.name
        return order.index(name) if name in order else len(order), -counts[after(axis)]

    while pending := [axis for axis, rung in enumerate(choice) if rung != reached[axis]]:
        reached = after(axis := min(pending, key=turn))
        wish, rung = wishes[axis], ladders[axis][choice[axis]]
        texts = wish.request.text, rung.request.text
        yield Step(wish.column.name, *texts, rung.level, rung.name, int(counts[reached]))


def _within_reach(
    table: Table, wishes: Sequence[Wish], ladders: Sequence[Ladder], rows: int
) -> Sequence[Ladder]:
    """The ladders, with fewer rungs if they have too many combinations to rate them all.

    The rungs that the nearest rows need are the last to go.
    """
    if math.prod(map(len, ladders)) <= MOST_WIDENINGS:
        return ladders
    if 2 ** len(ladders) > MOST_WIDENINGS:
        most = MOST_WIDENINGS.bit_length() - 1
        raise LimitError(f"relax widens at most {most} columns at once; name some in --fixed")
    note("there are too many widenings to try them all; trying those around the nearest rows")
    reachable = table.filter(all_of(ladder[-1].request.test for ladder in ladders))
    nearest = least(reachable, [mean_distance(wishes)], rows)
    needs = select_rows(table, nearest, list(map(_lowest_rung, ladders))).values()
    kept = [sorted({0, *(need[axis] for need in needs)}) for axis in range(len(ladders))]
    while math.prod(map(len, kept)) > MOST_WIDENINGS:
        del max(kept, key=len)[1]
    return [[ladder[at] for at in own] for ladder, own in zip(ladders, kept, strict=True)]
