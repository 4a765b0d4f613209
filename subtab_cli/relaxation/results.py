"""What a relaxation may do, and what it found."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from subtab_cli.errors import LimitError, UsageError
from subtab_cli.relaxation.constraints import Request
from subtab_cli.relaxation.levels import Wish, mean_distance, sum_of
from subtab_cli.table.scans.fetch import Records, least, select_rows
from subtab_cli.table.scans.value_counts import cell_sql
from subtab_cli.table.table import Table

MOST_ROWS = 100_000

Cell = float | str | None


@dataclass(frozen=True)
class Controls:
    """Columns go by their exact names. `rejected` holds the values that no answer may have."""

    at_least: int
    limit: int
    fixed: Sequence[str] = ()
    order: Sequence[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    rejected: Sequence[Request] = ()
    max_level: int | None = None
    max_error: float | None = None

    def __post_init__(self) -> None:
        if self.at_least < 1 or self.limit < 1:
            raise UsageError("--at-least and --top must be at least 1")
        if self.limit > MOST_ROWS:
            raise LimitError(f"relax lists at most {MOST_ROWS:,} rows; lower --top")
        if (self.max_level or 0) < 0 or not 0 <= (self.max_error or 0) <= math.inf:
            raise UsageError("--max-level and --max-error must be 0 or more")


@dataclass(frozen=True)
class Step:
    """A condition went `level` climbs up its hierarchy, after which the query had `count` rows."""

    column: str
    before: str
    after: str
    level: int
    name: str | None
    count: int


@dataclass(frozen=True)
class Neighbourhood:
    """The lowest node that holds a point and its answers, with its relative error."""

    columns: tuple[str, ...]
    label: str
    error: float


@dataclass(frozen=True)
class Answers:
    """Rows, best first, each with its distance and the columns in which it is not as asked.

    `points` are the rows' values in the columns compared. `label` is the column that names the
    rows, if one does.
    """

    records: Records
    distances: tuple[float, ...]
    differing: tuple[tuple[str, ...], ...]
    points: tuple[tuple[Cell, ...], ...]
    label: str | None = None

    def first(self, count: int) -> "Answers":
        records = Records(
            self.records.columns, self.records.cells[:count], self.records.rows[:count]
        )
        kept = self.distances[:count], self.differing[:count], self.points[:count]
        return Answers(records, *kept, self.label)


@dataclass(frozen=True)
class Relaxation:
    """`where` is the widened condition. `error` is the mean distance of the `count` answers.

    If they are the `nearest` rows to a point, `where` is the least box around them, and may hold
    others. `shortfall` says why there are fewer than were asked for. If the distances are
    `sampled`, a sample gave their scales or correlations; rows and counts are always exact.
    """

    asked: str
    where: str
    count: int
    error: float
    answers: Answers
    compared: tuple[str, ...]
    blame: str | None = None
    steps: tuple[Step, ...] = ()
    shortfall: str | None = None
    sampled: bool = False
    nearest: bool = False
    like: int | None = None
    #: The cells of the row that the answers are `like`, as exact text.
    model: tuple[str | None, ...] = ()
    neighbourhoods: tuple[Neighbourhood, ...] = ()

    @property
    def rows(self) -> tuple[int, ...]:
        """The numbers of the rows listed, best first."""
        return self.answers.records.rows

    @property
    def expected_error(self) -> float | None:
        """The mean error of the neighbourhoods: what the hierarchies foretell."""
        errors = [each.error for each in self.neighbourhoods]
        return sum(errors) / len(errors) if errors else None


def rank(table: Table, wishes: Sequence[Wish], limit: int, label: str | None) -> Answers:
    """The rows of a table that are nearest to the wishes."""
    distance = mean_distance(wishes) if wishes else "0"
    differs = [f"({wish.request.test}) IS NOT TRUE" for wish in wishes]
    # A row on an open bound is at distance 0, and still comes after those that match.
    ties = (sql for sql, wish in zip(differs, wishes, strict=True) if not wish.request.is_point)
    unmet = sum_of([f"({sql})::INTEGER" for sql in ties] or ["0"])
    rows = least(table, [distance, unmet], limit)
    texts = [column.text for column in table.columns]
    values = [cell_sql(wish.column) for wish in wishes]
    # The rows meet the conditions, which would only keep DuckDB from skipping to them.
    found = select_rows(replace(table, conditions=()), rows, [*texts, distance, *differs, *values])
    lines, width = [found[row] for row in rows], len(texts)
    flags = slice(width + 1, width + 1 + len(wishes))
    return Answers(
        Records(table.columns, tuple(line[:width] for line in lines), tuple(rows)),
        tuple(round(float(line[width]), 9) for line in lines),
        tuple(
            tuple(w.column.name for w, off in zip(wishes, line[flags], strict=True) if off)
            for line in lines
        ),
        tuple(line[flags.stop :] for line in lines),
        label,
    )


def joined(requests: Sequence[Request]) -> str:
    return " AND ".join(request.text for request in requests)
