"""The result of `diff`."""

from dataclasses import dataclass
from typing import Literal

from subtab_cli.results import Result


@dataclass(frozen=True)
class SchemaChange:
    """`old` and `new` are names for `renamed`, and types otherwise.

    `retyped` is a change of kind, as from numbers to text. `stored` is one within a kind, as from
    INTEGER to BIGINT. `moved` is a change in the order of the columns.
    """

    kind: Literal["added", "removed", "renamed", "retyped", "stored", "moved"]
    column: str
    old: str | None = None
    new: str | None = None


@dataclass(frozen=True)
class ColumnState:
    """A column on one side. The figures are those of a sample if `sampled`."""

    rows: int
    missing: int
    invalid: int
    sampled: bool
    median: str | None = None
    #: Equal-width bars over a range that both sides share.
    histogram: tuple[int, ...] = ()
    #: The categories whose share changed most, the same on both sides, with their counts.
    values: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Concentration:
    """A segment of `rows` rows that holds `count` of some added, removed or changed rows."""

    where: str
    segment: str
    rows: int
    count: int


@dataclass(frozen=True)
class ColumnChange:
    """One column's change. `description` is a sentence without its subject, the column's name."""

    column: str
    description: str
    #: The share of all rows that would need another value to turn one side into the other.
    size: float
    #: The column on each side, within the segment if there is one.
    before: ColumnState
    after: ColumnState
    #: The segment that the change is confined to, as SQL and for a reader.
    where: str | None = None
    segment: str | None = None
    #: With a key, the number of changed cells, and the segment's share of them.
    changed: int | None = None
    concentration: Concentration | None = None


@dataclass(frozen=True)
class CategoryChange:
    """The values that only the new table has, and only the old, with their rows. Most first."""

    column: str
    came: tuple[tuple[str, int], ...]
    went: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class ChangedCell:
    """A cell as exact text. `row` is its row's number in the new table."""

    key: tuple[str | None, ...]
    row: int
    column: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class KeyFaults:
    """On one side, the rows that repeat an earlier row's key, and the rows with no key."""

    repeated: int = 0
    missing: int = 0


@dataclass(frozen=True)
class RowChanges:
    """Exact counts. Without a key only identical rows are paired, and `changed` is None."""

    added: int
    removed: int
    changed: int | None
    unchanged: int
    old_keys: KeyFaults = KeyFaults()
    new_keys: KeyFaults = KeyFaults()
    added_in: Concentration | None = None
    removed_in: Concentration | None = None
    examples: tuple[ChangedCell, ...] = ()


@dataclass(frozen=True)
class GroupShift:
    """A group's share of the rows and its mean on each side, and its part in the whole change."""

    label: str
    shares: tuple[float, float]
    means: tuple[float | None, float | None]
    mix: float
    rate: float


@dataclass(frozen=True)
class MixAndRate:
    """A change in a mean, split by the groups of one column.

    `mix` comes from the groups' changed shares, and `rate` from their changed means.
    """

    column: str
    mix: float
    rate: float
    groups: tuple[GroupShift, ...]


@dataclass(frozen=True)
class TargetChange:
    """The target's mean on each side, or its rate if it `is_rate`."""

    name: str
    is_rate: bool
    old: float
    new: float
    #: Whether two samples of one table could differ by as much.
    within_chance: bool
    splits: tuple[MixAndRate, ...]


@dataclass(frozen=True)
class Diff(Result, view="diff.DiffView"):
    """What changed from one table to another. `changes` has the largest first."""

    names: tuple[str, str]
    sizes: tuple[int, int]
    schema: tuple[SchemaChange, ...]
    changes: tuple[ColumnChange, ...]
    categories: tuple[CategoryChange, ...]
    #: The number of columns that both tables have.
    compared: int
    key: tuple[str, ...] = ()
    #: Whether the key was found rather than given.
    key_found: bool = False
    #: None if large tables with no key are known to differ without pairing their rows.
    rows: RowChanges | None = None
    target: TargetChange | None = None
    #: The columns whose values are hidden.
    masked: tuple[str, ...] = ()

    @property
    def differs(self) -> bool:
        """Whether anything differs but the order of rows and how equal values are stored."""
        rows = self.rows
        if rows is None or rows.added or rows.removed or rows.changed:
            return True
        return any(change.kind != "stored" for change in self.schema)
