"""Exact counts of rows by many small combinations of codes, in one scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.table.batches import batches
from subtab_cli.table.sql import literal, literals
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class Coding:
    """SQL that gives every row a number from 0 to `size` - 1, which fits in a byte."""

    sql: str
    size: int


class Cube(NamedTuple):
    """Counts by the codings at the positions `axes`, of all rows or `within` one condition."""

    axes: tuple[int, ...]
    within: int | None = None


def count_cubes(
    table: Table, codings: Sequence[Coding], conditions: Sequence[str], cubes: Sequence[Cube]
) -> list[Ints]:
    """Each cube's counts, flat, with the last axis running fastest."""
    sizes = [[codings[axis].size for axis in cube.axes] for cube in cubes]
    counts: list[Ints] = [np.zeros(np.prod(shape), np.int64) for shape in sizes]
    flags = [f"coalesce({condition}, false)" for condition in conditions]
    for batch in batches(table, [*(coding.sql for coding in codings), *flags], "UTINYINT"):
        meeting = [np.flatnonzero(flag) for flag in batch[len(codings) :]]
        for cube, shape, total in zip(cubes, sizes, counts, strict=True):
            rows = slice(None) if cube.within is None else meeting[cube.within]
            cells = batch[cube.axes[0]][rows].astype(np.min_scalar_type(len(total)))
            for axis, size in zip(cube.axes[1:], shape[1:], strict=True):
                cells *= size
                cells += batch[axis][rows]
            total += np.bincount(cells, minlength=len(total))
    return counts


def interval(number: str, cuts: Sequence[float], first: int = 0) -> str:
    """SQL for how many of the ascending cuts are at or below a number, by bisection.

    >>> interval("x", [1.0, 2.5])
    'CASE WHEN x < 2.5 THEN CASE WHEN x < 1 THEN 0 ELSE 1 END ELSE 2 END'
    """
    if not cuts:
        return str(first)
    half = len(cuts) // 2
    below = interval(number, cuts[:half], first)
    above = interval(number, cuts[half + 1 :], first + half + 1)
    return f"CASE WHEN {number} < {literal(float(cuts[half]))} THEN {below} ELSE {above} END"


def lookup(text: str, codes: Mapping[str, int], otherwise: int) -> str:
    """SQL for the code that a text has in a mapping."""
    place = f"list_position([{literals(codes)}]::VARCHAR[], {text})"
    return f"coalesce(([{literals(codes.values())}]::INTEGER[])[{place}], {otherwise})"
