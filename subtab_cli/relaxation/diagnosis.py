"""Which of several conditions leaves no row."""

from collections.abc import Sequence

from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.sql import all_of
from subtab_cli.table.table import Table


def blame(table: Table, texts: Sequence[str], tests: Sequence[str]) -> tuple[int, str | None]:
    """How many rows meet all the `tests`, which the user wrote as `texts`, and why if none does.

    A condition that no row meets is to blame. Else it is the first that leaves none of the rows
    that meet those before it.
    """
    chains = [all_of(tests[: at + 1]) for at in range(1, len(tests))]
    counts = count_where(table, [*tests, *chains])
    alone, together = counts[: len(tests)], counts[:1] + counts[len(tests) :]
    if together[-1]:
        return together[-1], None
    if 0 in alone:
        return 0, f"no row has {texts[alone.index(0)]}"
    at = together.index(0)
    rows = together[at - 1]
    lost = f"leaves none of the {rows:,} rows" if rows > 1 else "rules out the only row"
    return 0, f"{texts[at]} {lost} with {' AND '.join(texts[:at])}"
