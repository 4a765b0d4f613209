"""Explaining an empty result: which of a query's conditions left it without rows."""

from collections.abc import Sequence

from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.sql import all_of
from subtab_cli.table.table import Table


def blame(table: Table, texts: Sequence[str], tests: Sequence[str]) -> tuple[int, str | None]:
    """The number of rows that meet all conditions and, if it is 0, a sentence that says why.

    `tests` are the conditions' SQL for a scan, and `texts` are the same as the user wrote them. The
    sentence names a condition that no row meets by itself. If there is none, it names the first
    that rules out all the rows that meet the conditions before it.
    """
    prefixes = [all_of(tests[: at + 1]) for at in range(1, len(tests))]
    counts = count_where(table, [*tests, *prefixes])
    alone, together = counts[: len(tests)], counts[:1] + counts[len(tests) :]
    if together[-1]:
        return together[-1], None
    if 0 in alone:
        return 0, f"no row has {texts[alone.index(0)]}"
    at = together.index(0)
    rows = together[at - 1]
    lost = f"leaves none of the {rows:,} rows" if rows > 1 else "rules out the only row"
    return 0, f"{texts[at]} {lost} with {' AND '.join(texts[:at])}"
