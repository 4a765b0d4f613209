"""When two sets of rows are nearly the same, and when a condition is implied by others.

Both compare counts. `room` is the number of rows that a frequent set can leave out. At a high
support all frequent sets hold nearly all rows, so their differences are measured against it.
"""

import numpy as np

from subtab_cli.arrays import Array, Flags

#: Two sets are nearly the same unless this share of their rows is in only one. At a low support,
#: that is a Jaccard similarity above 0.79.
_LEAST_DIFFERENCE = 0.21
#: A condition is implied unless it excludes this share of the rows that the others leave.
_LEAST_EXCLUDED = 0.05


def nearly_same(first: Array | int, second: Array | int, both: Array, room: int) -> Flags:
    """Whether sets of these sizes, with `both` rows in common, are nearly the same.

    >>> nearly_same(100, 100, np.array([100, 90, 80]), room=900).tolist()
    [True, True, False]
    """
    either = first + second - both
    return either - both < _LEAST_DIFFERENCE * np.clip(either, 1, max(room, 1))


def implied(without: Array | int, with_: Array | int, room: int) -> Flags:
    """Whether a condition adds almost nothing, from the numbers of rows without and with it.

    >>> implied(np.array([100, 100, 100]), np.array([100, 97, 80]), room=900).tolist()
    [True, True, False]
    """
    return without - with_ < _LEAST_EXCLUDED * np.clip(without, 1, max(room, 1))
