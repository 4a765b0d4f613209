"""Frequent itemsets from efficient-apriori, the miner of the SubTab paper."""

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Bits, Ints
from subtab_cli.errors import LimitError
from subtab_cli.mining import bitsets
from subtab_cli.mining.frequent import Level, TooMany, frequent_itemsets
from subtab_cli.mining.items import Items

#: It holds some 100 bytes for each item of each row, and intersects sets of Python integers.
MOST_CELLS = 10_000_000
MOST_ITEMSETS = 200_000


def apriori_itemsets(items: Items, least: Ints, longest: int | None) -> list[Level]:
    """What `frequent_itemsets` gives, for tables and results small enough."""
    if max(items.count.sum(), items.size) > MOST_CELLS:
        raise LimitError(f"--miner apriori takes up to {MOST_CELLS:,} cells; use --miner bitset")
    try:  # The library has no limit of its own, and could run for days.
        frequent_itemsets(items, least, longest=longest, limit=MOST_ITEMSETS)
    except TooMany:
        raise TooMany(MOST_ITEMSETS, "itemsets are too many for --miner apriori") from None
    longest = longest or len(items)
    bits = items.in_rows(np.arange(items.size))
    with notes.working("Running efficient-apriori"):
        if len(set(least.tolist())) == 1:
            found = _mine(bits, items.size, int(least[0]), longest, 0)
        else:
            found = {}
            for lead in np.flatnonzero(items.count >= least).tolist():
                within = bits[lead + 1 :] & bits[lead]
                rest = _mine(within, items.size, int(least[lead]), longest - 1, lead + 1)
                found[lead,] = int(items.count[lead])
                found |= {(lead, *others): count for others, count in rest.items()}
    levels = []
    for length in sorted(set(map(len, found))):
        sets = sorted(members for members in found if len(members) == length)
        levels.append(Level(np.array(sets, np.int16), np.array([found[each] for each in sets])))
    return levels


def _mine(
    bits: Bits, size: int, least: int, longest: int, first: int
) -> dict[tuple[int, ...], int]:
    from efficient_apriori import itemsets_from_transactions

    if least > size or not longest:
        return {}
    rows = [(np.flatnonzero(row) + first).tolist() for row in bitsets.unpack(bits, size).T]
    # Half a row less, so that rounding cannot decide an itemset that just reaches the support.
    levels, _ = itemsets_from_transactions(rows, (least - 0.5) / size, max_length=longest)
    return {members: count for level in levels.values() for members, count in level.items()}
