"""How much the reader takes on. docs/reading.md states each limit."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from subtab_cli.errors import LimitError, UsageError

MOST_COLUMNS = 10_000
LONGEST_ROW = 32 << 20
LONGEST_OBJECT = 256 << 20
MOST_SHEET_CELLS = 50_000_000

_MOST_SPOOLED_GB = 64
_ALWAYS_UNPACKED = 1 << 30
_GREATEST_RATIO = 200
_OVERRIDE = "SUBTAB_MAX_GB"

RAISE_IT = f"set {_OVERRIDE} to allow more"
T = TypeVar("T")


def most_bytes(packed: int | None = None) -> int:
    """How much may be copied from a stream, or unpacked from this many `packed` bytes."""
    if given := os.environ.get(_OVERRIDE):
        try:
            return int(float(given) * (1 << 30))
        except (ValueError, OverflowError):
            raise UsageError(f'{_OVERRIDE} takes a number, not "{given}"') from None
    most = _MOST_SPOOLED_GB << 30
    return most if packed is None else min(most, max(_ALWAYS_UNPACKED, _GREATEST_RATIO * packed))


def check_width(width: int, name: str) -> None:
    if width > MOST_COLUMNS:
        raise LimitError(f"{name} has {width:,} columns; the limit is {MOST_COLUMNS:,}")


def size_text(size: int) -> str:
    """
    >>> size_text(32 << 20), size_text(3 << 29)
    ('32 MB', '1.5 GB')
    """
    return f"{size / 2**30:.3g} GB" if size >= 1 << 30 else f"{size / 2**20:.4g} MB"


def packed(things: Iterable[T], size: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Group consecutive things so that each group's total size is at most `most`.

    A thing that is larger than that is a group by itself.

    >>> list(packed([1, 2, 9, 3, 1, 1], int, 4))
    [[1, 2], [9], [3, 1], [1]]
    """
    run: list[T] = []
    held = 0
    for thing in things:
        if run and held + size(thing) > most:
            yield run
            run, held = [], 0
        run.append(thing)
        held += size(thing)
    if run:
        yield run
