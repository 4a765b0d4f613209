"""Shares and counts of rows, which are written alike in every option.

A number up to 1 is a share, a number above 1 is a count, and `10%` is the share 0.1.
"""

import math

from subtab_cli.errors import UsageError
from subtab_cli.spelling import option

#: What help shows for a share, and for a share or a count. Either lets an option take `10%`.
SHARE, SHARE_OR_COUNT = "SHARE", "SHARE|COUNT"
#: Lets a support or confidence that equals its threshold pass in spite of rounding.
TOLERANCE = 1e-9


def share_or_number(text: str) -> float:
    """The number that the command line's text stands for. Raises ValueError if there is none.

    >>> share_or_number("0.1"), share_or_number("0.7%"), share_or_number("500")
    (0.1, 0.007, 500.0)
    """
    is_percentage = text.endswith("%")
    try:
        # An exponent gives the same float as the share written out would, and division does not.
        number = float(text.replace("%", "e-2") if is_percentage else text)
    except ValueError:
        raise ValueError(f'"{text}" is no number or percentage') from None
    if is_percentage and number > 1:
        raise ValueError(f"{text} is more than all rows")
    return number


def least_rows(amount: float, rows: int) -> int:
    """The fewest out of this many rows that reach a share or a count. It is never below one.

    >>> least_rows(0.1, 30), least_rows(1, 30), least_rows(2, 30), least_rows(0, 30)
    (3, 30, 2, 1)
    """
    return max(1, math.ceil(amount * (1 if amount > 1 else rows) - TOLERANCE))


def refuse_all_rows(keyword: str, amount: float | None) -> None:
    """Raise if a least size is 1. No group reaches all rows, so one row was probably meant."""
    if amount == 1:
        raise UsageError(f"{option(keyword, 1)} means all rows; give 0 to allow any size")
