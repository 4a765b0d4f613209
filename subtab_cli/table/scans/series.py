"""Scans along an ordered column: where it has holes, and what other columns do over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Floats
from subtab_cli.table.scans.sums import SAFE_SCALE
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table

#: The last bits of a mean depend on the order in which threads add. So only this many are kept,
#: counted from the first bit of the largest number, since numbers may cancel out.
_MEAN_BITS = 36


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


def stage_means(table: Table, key: str, stage: str, time: str, number: str) -> list[Array]:
    """Each pair of a text key and a stage, with its first time and the mean of a finite number."""
    parts = table.engine.gather(
        table,
        f'SELECT {key} AS "#key", ({stage})::DOUBLE AS "#stage", min({time}) AS "#time", '
        f'count(*) AS "#n", fsum({number} * {SAFE_SCALE!r}) AS "#sum", '
        f'max(abs({number})) AS "#largest" FROM t '
        f"WHERE {key} IS NOT NULL AND isfinite({time}) AND isfinite({number}) GROUP BY 1, 2",
    )
    *found, means, largest = table.engine.arrays(
        f'SELECT "#key", "#stage", min("#time"), fsum("#sum") / sum("#n"), max("#largest") '
        f"FROM {parts} GROUP BY 1, 2"
    )
    last_bit = np.frexp(largest)[1] - _MEAN_BITS
    # Adding zero turns a negative zero into a plain one.
    return [*found, np.ldexp(np.round(np.ldexp(means / SAFE_SCALE, -last_bit)), last_bit) + 0.0]
