"""A sub-table with all that a reader needs beside it."""

from dataclasses import dataclass
from typing import Literal

from subtab_cli.columns.idle import Idle
from subtab_cli.preview.highlights import Highlight
from subtab_cli.preview.score import Score
from subtab_cli.table.scans.fetch import Records, Value

Mark = Literal["", "missing", "invalid", "rare"]


@dataclass(frozen=True)
class SubTable:
    """Real rows and columns of a table of `total_rows` by `total_columns`.

    `shares` says how much of the table each row stands for: 0 if it repeats another's cells.
    `marks` says which cells stand out. If `sampled_rows` is below `total_rows`, shares, rules and
    score are estimates.
    """

    records: Records
    marks: tuple[tuple[Mark, ...], ...]
    shares: tuple[float, ...]
    highlights: tuple[Highlight, ...]
    score: Score
    estimated: bool
    total_rows: int
    total_columns: int
    sampled_rows: int
    label: str | None
    targets: tuple[str, ...]
    idle: tuple[Idle, ...]
    omitted: tuple[str, ...]

    @property
    def rows(self) -> list[int]:
        """The rows' numbers in the source, from 1."""
        return list(self.records.rows)

    @property
    def columns(self) -> list[str]:
        return self.records.names

    @property
    def cells(self) -> list[list[Value]]:
        return self.records.values()
