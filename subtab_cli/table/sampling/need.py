"""How much of a source a command needs, which tells a reader what it may leave unread."""

from enum import IntEnum


class Need(IntEnum):
    """Each member allows a reader all that the earlier ones do. It may always give more."""

    #: Every row.
    ALL_ROWS = 0
    #: The seeded sample that every command shares, and the number of rows.
    SAMPLE = 1
    #: A sample that may come from a part of a large source, with true row numbers and a true count.
    SPREAD = 2
    #: The same, but the row numbers and the count may be estimates, and rows must pass
    #: `Table.are_real` before they are shown.
    ESTIMATE = 3
