"""The options that say which table to read and how. Every public function takes them."""

from collections.abc import Sequence
from typing import TypeAlias, TypedDict

#: A path, a glob or a folder, or several; `-` for standard input; None for a query alone.
Data: TypeAlias = object


class Reading(TypedDict, total=False):
    sql: str | None
    where: str | None
    columns: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    seed: int
    memory_limit: str | None
