"""NumPy arrays with an entry for every row of a table, stored in chunks of consecutive rows.

Functions are sent to the chunks and return small results. The chunks can therefore be in memory, on
disk or, in the subclass in `cluster/`, on many machines.
"""

import copy
import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, Self, TypeVar

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.notes import stop_if_asked

T = TypeVar("T")

#: An array, and the number of rows that it stands for.
Chunk = tuple[Array, int]


class PerChunk(list[Any]):
    """An argument that has its own value for each chunk."""


@dataclass(frozen=True)
class _Spilled:
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class ChunkedArray:
    """Chunks in the order of their rows. Those past `room` bytes go to a temporary file."""

    def __init__(self, chunks: Iterable[Chunk], room: float = math.inf) -> None:
        self.sizes: list[int] = []
        self._room, self._lines = room, slice(None)
        self._arrays: list[Array | _Spilled] = []
        for array, size in chunks:
            room -= array.nbytes
            self._arrays.append(array if room >= 0 or not array.size else self._spill(array))
            self.sizes.append(size)

    def map(self, work: Callable[..., T], *arguments: Any) -> Iterator[T]:
        """`work(array, *arguments)` for each chunk. An argument may be `PerChunk` or chunked."""
        for at in range(len(self.sizes)):
            own = (
                each[at] if isinstance(each, PerChunk | ChunkedArray) else each
                for each in arguments
            )
            stop_if_asked()
            yield work(self[at], *own)

    def total(self, work: Callable[..., Array], *arguments: Any) -> Array:
        """The sum of what `map` gives."""
        return added(self.map(work, *arguments))

    def change(self, work: Callable[..., T], *arguments: Any) -> list[T]:
        """As `map`, but `work` may write to its array, which no other method allows."""
        return list(self.map(work, *arguments))

    def lines(self, start: int, stop: int) -> Self:
        """A view of the same chunks, with each array sliced along its first axis."""
        view, first = copy.copy(self), self._lines.start or 0
        view._lines = slice(first + start, first + stop)
        return view

    def zeros(self) -> "ChunkedArray":
        """Chunks of the same shapes."""
        return ChunkedArray(zip(self.map(_zeros), self.sizes, strict=True), self._room)

    def __getitem__(self, at: int) -> Array:
        array = self._arrays[at]
        if isinstance(array, _Spilled):
            # The file is mapped again on each access, so its pages count toward this process's
            # memory only while they are in use.
            mapped = np.memmap(self._file, array.dtype, "r+", array.offset, array.shape)
            array = mapped.view(np.ndarray)
        return array[self._lines]

    def __sizeof__(self) -> int:
        return sum(each.nbytes for each in self._arrays if not isinstance(each, _Spilled))

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(prefix="subtab-")

    def _spill(self, array: Array) -> _Spilled:
        offset = self._file.seek(0, 2)
        self._file.write(np.ascontiguousarray(array).data)
        self._file.flush()
        return _Spilled(offset, array.shape, array.dtype)


def added(arrays: Iterable[Array]) -> Array:
    """The sum of one array or more."""
    rest = iter(arrays)
    return sum(rest, next(rest))


def _zeros(array: Array) -> Array:
    # Unlike `zeros_like`, this takes no memory until it is written to.
    return np.zeros(array.shape, array.dtype)
