"""Exact counts of rows by many small combinations of codes, in one scan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from subtab_cli.arrays import Array, Ints
from subtab_cli.table.predicates import Condition, condition_sql
from subtab_cli.table.scans.chunks import summed
from subtab_cli.table.sql import literal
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
    table: Table, codings: Sequence[Coding], conditions: Sequence[Condition], cubes: Sequence[Cube]
) -> list[Ints]:
    """Each cube's counts, flat, with the last axis running fastest."""
    shapes = [[codings[axis].size for axis in cube.axes] for cube in cubes]
    flags = [f"coalesce({condition_sql(condition)}, false)" for condition in conditions]
    reads = [*(coding.sql for coding in codings), *flags]
    counts = summed(table, reads, "UTINYINT", partial(_count, len(codings), cubes, shapes))
    return np.split(counts, np.cumsum(list(map(math.prod, shapes)), dtype=int))[:-1]


def _count(codings: int, cubes: Sequence[Cube], shapes: list[list[int]], batch: Array) -> Ints:
    meeting = [np.flatnonzero(flag) for flag in batch[codings:]]
    counts = [np.zeros(0, np.int64)]
    for cube, shape in zip(cubes, shapes, strict=True):
        rows = slice(None) if cube.within is None else meeting[cube.within]
        cells = batch[cube.axes[0]][rows].astype(np.min_scalar_type(math.prod(shape)))
        for axis, size in zip(cube.axes[1:], shape[1:], strict=True):
            cells *= size
            cells += batch[axis][rows]
        counts.append(np.bincount(cells, minlength=math.prod(shape)))
    return np.concatenate(counts)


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
