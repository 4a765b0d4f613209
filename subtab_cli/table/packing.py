"""Joining small things that follow each other into units of work."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def packed(things: Iterable[T], size: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Runs of things whose sizes add up to `most` at the most. A larger one is a run alone.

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
