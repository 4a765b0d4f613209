"""Scans along an ordered column: where it has holes, and what other columns do over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table


@dataclass(frozen=True, eq=False)
class Periods:
    """`starts` has the first time in each period that has rows.

    `lows` and `highs` have a line for each column, and an entry for each period.
    """

    starts: Floats
    lows: Floats
    highs: Floats


def periods(table: Table, time: str, width: float, numbers: Sequence[str]) -> Periods:
    """The least and greatest of some finite numbers in each period of `width` seconds."""
    ends = [
        f"{end}({number}) FILTER (isfinite({number})) AS {end}{at}"
        for end in ("min", "max")
        for at, number in enumerate(numbers)
    ]
    parts = table.engine.gather(
        table,
        f'SELECT floor({time} / {literal(width)}) AS "#period", min({time}) AS "#start", '
        f"{', '.join(ends)} FROM t WHERE isfinite({time}) GROUP BY 1",
    )
    merged = ", ".join(
        f"coalesce({end}({end}{at}), 'nan') AS {end}{at}"
        for end in ("min", "max")
        for at in range(len(numbers))
    )
    starts, *found = table.engine.arrays(
        f'SELECT min("#start"), {merged} FROM {parts} GROUP BY "#period" ORDER BY 1'
    )
    return Periods(starts, np.array(found[: len(numbers)]), np.array(found[len(numbers) :]))


def holes(table: Table, number: str, step: float, most: int) -> list[tuple[float, float]]:
    """The values on either side of the first `most` gaps of more than `step` in a column."""
    # Values are grouped in blocks, so that each shard can find its own gaps. It returns only the
    # values beside a gap and at the ends of a block.
    block = f"floor(x / {literal(step * 65536)})"
    keys = f"SELECT x, {block} AS block FROM (SELECT {number} AS x FROM t) WHERE isfinite(x)"
    wide = literal(step * 1.5)
    shards = table.engine.counted(
        table,
        keys,
        f"SELECT x, coalesce(lead(x) OVER w - x > {wide}, true) AS ends FROM counts "
        f"WINDOW w AS (PARTITION BY block ORDER BY x) "
        f"QUALIFY ends OR coalesce(x - lag(x) OVER w > {wide}, true)",
        together=["block"],
    )
    return table.engine.run(
        f"SELECT x, lead(x) OVER (ORDER BY x) AS next FROM {shards} "
        f"QUALIFY ends AND next - x > {wide} ORDER BY x LIMIT {most}"
    )
