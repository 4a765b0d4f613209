"""Reading the tolerances that a user gave."""

import math
from collections.abc import Mapping, Sequence

from subtab_cli.errors import UsageError
from subtab_cli.options.reading import listed
from subtab_cli.spelling import option
from subtab_cli.table.scans.pairing import Tolerance
from subtab_cli.table.table import Table


def read_tolerances(
    table: Table, given: float | Mapping[str, float | str] | str | Sequence[str] | None
) -> dict[int, Tolerance]:
    """Each column's tolerance by its position. One without a name is for all columns of numbers."""
    if isinstance(given, Mapping):
        entries = [(name, str(amount)) for name, amount in given.items()]
    else:
        texts = [str(given)] if isinstance(given, int | float) else listed(given)
        entries = [text.rpartition("=")[::2] for text in texts]
    numbers = [at for at, column in enumerate(table.columns) if column.kind.numeric]
    found = {}
    for names, text in sorted(entries, key=lambda entry: bool(entry[0])):
        tolerance = _parse(text)
        for at in table.positions(names) if names else numbers:
            column = table.columns[at]
            if not (column.kind.numeric if tolerance.relative else column.kind.ordered):
                raise UsageError(f'{option("tolerance")}: "{column.name}" does not hold numbers')
            found[at] = tolerance
    return {at: each for at, each in found.items() if each.amount}


def _parse(text: str) -> Tolerance:
    """
    >>> _parse("2%")
    Tolerance(amount=0.02, relative=True)
    """
    relative = text.endswith("%")
    try:
        amount = float(text.removesuffix("%"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise UsageError(f'{option("tolerance")} takes an amount such as 0.01 or 1%, not "{text}"')
    return Tolerance(amount / 100 if relative else amount, relative)
