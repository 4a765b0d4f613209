"""A chunked array that stays on the workers, where each part is an ordinary `ChunkedArray`."""

import copy
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from operator import attrgetter, getitem
from typing import Any, Self, TypeVar

import numpy as np
from distributed import Client, Future

from subtab_cli.arrays import Array
from subtab_cli.table.cluster.tasks import results, submit
from subtab_cli.table.engine.chunks import ChunkedArray, PerChunk, added

T = TypeVar("T")


class ClusterChunkedArray(ChunkedArray):
    def __init__(self, client: Client, parts: list[Future]) -> None:
        self._client, self._parts = client, parts
        sizes = list(results([submit(client, attrgetter("sizes"), part) for part in parts]))
        self.sizes = list(chain.from_iterable(sizes))
        self._spans = list(pairwise(accumulate(map(len, sizes), initial=0)))

    def map(self, work: Callable[..., T], *arguments: Any) -> Iterator[T]:
        return chain.from_iterable(results(self._call(_mapped, work, *arguments), "Counting"))

    def total(self, work: Callable[..., Array], *arguments: Any) -> Array:
        return added(results(self._call(ChunkedArray.total, work, *arguments), "Counting"))

    def change(self, work: Callable[..., T], *arguments: Any) -> list[T]:
        changed = self._call(_changed, work, *arguments)
        self._parts, found = (
            [submit(self._client, getitem, part, at) for part in changed] for at in range(2)
        )
        return list(chain.from_iterable(results(found, "Counting")))

    def lines(self, start: int, stop: int) -> Self:
        return self._with(self._call(ChunkedArray.lines, start, stop))

    def zeros(self) -> Self:
        return self._with(self._call(ChunkedArray.zeros))

    def _with(self, parts: list[Future]) -> Self:
        other = copy.copy(self)
        other._parts = parts
        return other

    def _call(self, method: Callable[..., Any], *arguments: Any) -> list[Future]:
        """Call a function on each part's chunks, with that part's share of the arguments."""
        calls = []
        for at, (start, stop) in enumerate(self._spans):
            own = [
                PerChunk(each[start:stop]) if isinstance(each, PerChunk) else each
                for each in arguments
            ]
            others = {
                n: a._parts[at] for n, a in enumerate(own) if isinstance(a, ClusterChunkedArray)
            }
            call = _Call(method, [None if n in others else each for n, each in enumerate(own)])
            calls.append(submit(self._client, call, self._parts[at], others))
        return calls


class _Call:
    """Wraps a call so that Dask does not search its list arguments for futures and copy them."""

    def __init__(self, method: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self.method, self.arguments = method, arguments

    def __call__(self, chunks: ChunkedArray, others: dict[int, ChunkedArray]) -> Any:
        return self.method(chunks, *(others.get(n, each) for n, each in enumerate(self.arguments)))


def _mapped(chunks: ChunkedArray, work: Callable[..., T], *arguments: Any) -> list[T]:
    return list(chunks.map(work, *arguments))


def _changed(
    chunks: ChunkedArray, work: Callable[..., T], *arguments: Any
) -> tuple[ChunkedArray, list[T]]:
    """Change a copy of the chunks, since Dask may run a task again on the same inputs."""
    own = ChunkedArray(zip(chunks.map(np.copy), chunks.sizes, strict=True))
    return own, own.change(work, *arguments)
